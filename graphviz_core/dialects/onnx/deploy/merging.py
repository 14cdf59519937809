"""The pass that makes one node of those that compute the same."""

RULES = ""

# Of the shared rules among them, as in `rules/examples.py`
EXAMPLES: dict[str, tuple[str, str, str]] = {}
