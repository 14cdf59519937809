"""The pass that shortens the ways in which elements are moved and sizes are computed."""

RULES = ""
