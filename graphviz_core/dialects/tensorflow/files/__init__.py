"""Finding the graph in whatever holds it. Kinds of file are told apart by content, not by name."""
