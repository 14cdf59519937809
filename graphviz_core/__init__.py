"""See the shapes, costs and constant-folding rewrites of a TensorFlow graph."""
