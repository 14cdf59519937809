"""ONNX Runtime, which runs a model where it is installed."""
