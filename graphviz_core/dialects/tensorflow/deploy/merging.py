"""The pass that makes one node of those that compute the same."""

RULES = "equal-constants common-subexpression"
