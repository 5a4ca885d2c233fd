"""Frozen arrays that predict, how each is fitted, metrics, the model file and ONNX."""
