"""The rewrites. A rule states its conditions and returns an intent; it never edits a graph."""
