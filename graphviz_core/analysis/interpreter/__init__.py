"""Running a graph on NumPy kernels."""
