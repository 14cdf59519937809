"""Writing a SavedModel that TensorFlow can load and serve."""
