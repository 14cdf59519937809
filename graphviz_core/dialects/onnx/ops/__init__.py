"""What ONNX's ops mean, a file for each family. What none declares is left to the `onnx` package."""
