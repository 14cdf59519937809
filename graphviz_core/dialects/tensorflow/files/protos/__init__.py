"""TensorFlow's protocol buffers to a model, and back."""
