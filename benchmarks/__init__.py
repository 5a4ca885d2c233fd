"""Measurements beside peers. Run one as `python -m benchmarks.NAME` from the top of a clone."""
