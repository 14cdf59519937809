"""The pass that shortens the ways in which elements are moved and sizes are computed."""

RULES = """
    collapse-moves sink-transposes sink-reshapes transpose-into-product merge-casts rejoin-split
    drop-empty-parts slice-one-part slices-to-split merge-slices constant-expand-target
"""

# Of the shared rules among them, as in `rules/examples.py`
EXAMPLES = {
    "collapse-moves": (
        "x = float32[2, 4, 5, 6]; t = Transpose(Reshape(x, [-1, 5, 6]), perm=[0, 2, 1]); y = Reshape(t, {})",
        "[-1, 4, 6, 5]",
        "[-1, 4, 5, 6]",
    ),
    "sink-transposes": ("x = float32[2, 3]; y = Transpose({}(Transpose(x)))", "Relu", "Softmax"),
    "sink-reshapes": ("x = float32[6, 4]; y = Reshape({}(Reshape(x, [2, 3, 4])), [6, 4])", "Relu", "Softmax"),
    "merge-casts": ("x = {}[3]; y = Cast(Cast(x, to=float32), to=float64)", "float16", "float64"),
    "rejoin-split": (
        "x = float32[4, 2]; s = Split(x, [1, 3]); y = Concat({}, axis=0)",
        "[s[0], s[1]]",
        "[s[1], s[0]]",
    ),
    "drop-empty-parts": (
        "x = float32[2, 3]; past = float32[{}, 3]; y = Concat([past, x], axis=0)",
        "0",
        "'past'",
    ),
}
