"""Classifiers as ONNX graphs of standard operators."""
