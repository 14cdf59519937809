"""Every speed and memory target of foldlens, as a ratio of two things measured side by side."""
