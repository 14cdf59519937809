"""The pass that shortens the ways in which elements are moved and sizes are computed."""

RULES = ""

# Of the shared rules among them, as in `rules/examples.py`
EXAMPLES: dict[str, tuple[str, str, str]] = {}
