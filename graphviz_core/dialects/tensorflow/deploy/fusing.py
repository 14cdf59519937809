"""The pass that makes one node of several in a row."""

RULES = ""
