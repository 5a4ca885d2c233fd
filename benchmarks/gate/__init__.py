"""The gate: how well `ed.read` reads every labelled set of real paper. See docs/accuracy.md."""
