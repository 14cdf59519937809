"""TensorFlow's conventions in the notation."""
