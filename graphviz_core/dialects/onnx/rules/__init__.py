"""The rules for ops that only ONNX has, or that mean something else there."""
