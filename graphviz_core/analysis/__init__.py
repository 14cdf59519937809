"""Facts about a whole graph: order, frames, shapes, costs, memory, and running it."""
