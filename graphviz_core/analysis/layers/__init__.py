"""The model as its author thinks of it: stages, blocks and layers."""
