"""The pass that makes one node of those that compute the same, and drops what hides such twins."""

RULES = """
    drop-gradient-marker same-type-cast bypass-identity-n skip-unread-work bypass-no-op drop-implied-control
    equal-constants common-subexpression reuse-sizes
"""
