"""The maths that the dialects share: shapes, kernels and costs over typed parameters, not attributes."""
