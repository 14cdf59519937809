"""Turning what a real optimizer did into steps, from the graph after each of its passes."""
