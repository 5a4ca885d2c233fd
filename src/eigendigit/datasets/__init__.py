"""Labelled images to train on: formats, downloads and batches."""
