"""The pass that makes one node of those that compute the same."""

RULES = "equal-constants common-subexpression reuse-sizes"

# Of the shared rules among them, as in `rules/examples.py`
EXAMPLES = {
    "equal-constants": (
        "x = float32[2]; a = Constant([1.0, 2.0]); b = Constant({}); y = Mul(Sub(x, a), b)",
        "[1.0, 2.0]",
        "[2.0, 1.0]",
    ),
    "common-subexpression": ("x = float32[3]; a = Elu(x); b = Elu(x, alpha={}); y = Mul(a, b)", "1.0", "0.5"),
    "reuse-sizes": (
        "x = float32['batch']; z = float32[{}]; a = Shape(x); b = Shape(z); y = Add(a, b)",
        "'batch'",
        "'rows'",
    ),
}
