"""The structure of a graph: order, loop frames, branches and fetches."""
