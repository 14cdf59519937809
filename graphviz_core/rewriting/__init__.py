"""Profiles, the driver, commit and history. The only layer that changes a graph."""
