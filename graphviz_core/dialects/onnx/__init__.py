"""ONNX: its files, its ops and its passes. Nothing imports this until an ONNX model is opened."""
