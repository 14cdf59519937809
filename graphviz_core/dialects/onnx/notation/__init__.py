"""ONNX's conventions in the notation."""
