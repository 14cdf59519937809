"""Files to a model and back. The only layer that knows protobuf."""
