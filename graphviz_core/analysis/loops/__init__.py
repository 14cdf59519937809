"""How often loops run, where the graph fixes that."""
