"""Running a graph in real TensorFlow."""
