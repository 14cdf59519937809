"""The data model: models, graphs, nodes, dtypes, tensors and symbolic sizes."""
