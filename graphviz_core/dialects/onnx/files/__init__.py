"""ONNX files to a model, and back."""
