"""Batch sources, picture decoding, a reader for each data format, and downloads."""
