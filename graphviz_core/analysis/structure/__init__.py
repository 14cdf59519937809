"""The shape of a graph itself: order, loop frames, branches and fetches."""
