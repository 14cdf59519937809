"""For each shared rule, an ONNX graph on which it fires and one on which it just fails to."""

# The graph, and what fills its gap for a hit and for a miss.
EXAMPLES = {
    "drop-unused": ("x = float32[3]; half = {}; y = Mul(x, half)", "Sqrt(Constant(0.25))", "Constant(0.5)"),
    "bypass-identity": ("x = float32[3]; same = Identity(x); y = Relu(same); return {}", "y", "y, same"),
    "static-shape": ("x = float32[{}, 3]; s = Shape(x)", "2", "'batch'"),
    "fold-node": (
        "x = float32[3]; variance = {}; scale = Sqrt(variance); y = Mul(x, scale)",
        "Constant(16.0)",
        "float32[1]",
    ),
    "fold-multi-output": (
        "x = float32[2]; w = {}; s = Split(w, [2, 2]); y = Mul(x, s[1])",
        "Constant([1.0, 2.0, 3.0, 4.0])",
        "float32[4]",
    ),
    "known-element": ("x = float32['batch', 8]; size = Gather(Shape(x), {})", "1", "0"),
    "single-split": ("x = float32[4]; y = Split(x, num_outputs={})", "1", "2"),
    "trivial-transpose": (
        "x = float32[1, 4, 2, 1]; y = Transpose(x, perm={})",
        "[3, 1, 2, 0]",
        "[3, 2, 1, 0]",
    ),
    "merge-transposes": (
        "x = float32[2, 3, 4]; t = Transpose(x, perm=[1, 0, 2]); y = Transpose({}, perm=[0, 2, 1])",
        "t",
        "Relu(t)",
    ),
    "unit-tile": ("x = float32[2, 3]; y = Tile(x, {})", "[1, 1]", "[1, 2]"),
    "zero-pad": ("x = float32[2, 3]; y = Pad(x, {})", "[0, 0, 0, 0]", "[0, 0, 0, 1]"),
    "empty-squeeze": ("x = float32[2, {}]; y = Squeeze(x)", "3", "1"),
    "same-shape-reshape": ("x = float32[2, 3]; y = Reshape(x, {})", "[-1, 3]", "[3, 2]"),
    "same-symbolic-shape": (
        "x = float32['batch', 3]; z = float32[{}, 3]; y = Expand(x, Shape(z))",
        "'batch'",
        "'rows'",
    ),
    "constant-reshape-target": (
        "x = float32['batch', {}, 2]; y = Reshape(x, Concat([Constant([2]), Shape(x, end=2)], axis=0))",
        "3",
        "'length'",
    ),
    "merge-reshapes": ("x = float32[2, 6]; r = Reshape(x, [3, 4]); y = Reshape({}, [12])", "r", "Relu(r)"),
    "merge-concats": (
        "x = float32[2, 2]; inner = Concat([x, Relu(x)], axis=0); y = Concat([inner, x], axis={})",
        "0",
        "-2",
    ),
    "reduce-no-axes": ("x = float32[2, 3]; y = ReduceSum(x, noop_with_empty_axes={})", "1", "0"),
    "reduce-single-element": ("x = float32[1, 1]; y = ReduceSum(x, {}, keepdims=0)", "[0]", "[0, 1]"),
    "reduce-unit-dims": ("x = float32[4, {}]; y = ReduceMean(x, [1])", "1", "2"),
    "mul-by-one": ("x = float32['batch', 3]; y = Mul(x, {})", "1.0", "[1.0, 1.0, 2.0]"),
    "add-zero": ("x = float32[2, {}]; y = Add(x, [0.0, 0.0, 0.0])", "3", "1"),
    "sub-zero": ("x = float32[3]; y = Sub(x, {})", "0.0", "1e-30"),
    "div-by-one": ("x = float32[3]; y = Div({})", "x, 1.0", "1.0, x"),
    "zero-minus": ("x = float32[3]; y = Sub({}, x)", "0.0", "1.0"),
    "neutral-broadcast": ("x = float32[{}]; y = Mul(x, Constant(1.0, shape=[2, 3]))", "3", "4, 1, 1"),
    "or-true": ("p = bool[{}]; y = Or(p, True)", "3", "'batch'"),
    "mul-by-zero": ("x = {}[2, 3]; y = Mul(x, 0)", "int64", "float32"),
    "push-const-down": ("x = {}[3]; inner = Add(x, 1); y = Add(inner, 2)", "int64", "float32"),
    "const-select": ("x = float32[3]; y = Where({}, x, Neg(x))", "True", "[True, False, True]"),
}
