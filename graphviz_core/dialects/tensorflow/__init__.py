"""TensorFlow: its files, ops, rules and passes, and running the real one."""
