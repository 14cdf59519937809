"""From a graph to cards, groups and edges."""
