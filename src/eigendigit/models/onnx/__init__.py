"""Writing ONNX graphs, and classifiers as graphs of standard operators."""
