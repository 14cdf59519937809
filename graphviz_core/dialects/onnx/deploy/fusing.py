"""The pass that makes one node of several in a row."""

RULES = ""

# Of the shared rules among them, as in `rules/examples.py`
EXAMPLES: dict[str, tuple[str, str, str]] = {}
