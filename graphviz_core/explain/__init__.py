"""Why and why not, diff and verify."""
