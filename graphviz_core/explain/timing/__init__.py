"""Measured time: running a model in its real runtime, and placing a profile's times on its nodes."""
