"""ONNX graphs for the shared rules whose own example and near miss are not ONNX as they stand."""

CONVOLUTION = "x = float32[1, 1, 4]; w = Initializer([[[0.5, 1.0]], [[-1.5, 2.0]]])"
PRODUCT = "x = float32[3, 2]; w = Initializer([[1.0, 2.0], [3.0, 4.0]])"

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
    "zero-pad": ("x = float32[2, 3]; y = Pad(x, {})", "[0, 0, 0, 0]", "[0, 0, 0, 1]"),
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
    "div-by-one": ("x = float32[3]; y = Div({})", "x, 1.0", "1.0, x"),
    "neutral-broadcast": ("x = float32[{}]; y = Mul(x, Constant(1.0, shape=[2, 3]))", "3", "4, 1, 1"),
    "or-true": ("p = bool[{}]; y = Or(p, True)", "3", "'batch'"),
    "mul-by-zero": ("x = {}[2, 3]; y = Mul(x, 0)", "int64", "float32"),
    "push-const-down": ("x = {}[3]; inner = Add(x, 1); y = Add(inner, 2)", "int64", "float32"),
    "const-select": ("x = float32[3]; y = Where({}, x, Neg(x))", "True", "[True, False, True]"),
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
    "collapse-moves": (
        "x = float32[2, 4, 5, 6]; t = Transpose(Reshape(x, [-1, 5, 6]), perm=[0, 2, 1]); y = Reshape(t, {})",
        "[-1, 4, 6, 5]",
        "[-1, 4, 5, 6]",
    ),
    "sink-transposes": ("x = float32[2, 3]; y = Transpose({}(Transpose(x)))", "Relu", "Softmax"),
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
    "batch-norm-into-weights": (
        f"{CONVOLUTION}; conv = Conv(x, w); "
        "norm = BatchNormalization(conv, [2.0, 3.0], [0.5, 0.25], [0.25, 1.0], [4.0, 9.0]); y = {}",
        "Relu(norm)",
        "Add(norm, conv)",
    ),
    "scale-into-weights": (
        PRODUCT + "; product = MatMul(x, w); y = Mul(product, {})",
        "[2.0, 3.0]",
        "[[2.0], [3.0], [4.0]]",
    ),
    "input-scale-into-weights": (
        CONVOLUTION + "; shifted = Sub(x, 0.5); y = Conv(shifted, w, pads={})",
        "[0, 0]",
        "[1, 1]",
    ),
    "pad-into-window": (
        CONVOLUTION + "; padded = Pad(x, [0, 0, 1, 0, 0, 1], mode={}); y = Conv(padded, w)",
        "'constant'",
        "'edge'",
    ),
    "merge-scales": (
        "x = float32[3]; inner = Div(x, 255.0); y = Mul(inner, 2.0); z = {}(y)",
        "Relu",
        "Floor",
    ),
    "fuse-clamp": (
        "x = float32[3]; positive = Relu(x); y = Min([positive, {}])",
        "Constant(6.0)",
        "Constant([4.0, 5.0, 6.0])",
    ),
    "fuse-leaky-relu": ("x = float32[3]; y = Max([x, Mul(x, {})])", "0.2", "2.0"),
    "fuse-softmax": (
        "x = float32[2, 3]; e = Exp(Sub(x, ReduceMax(x, [1]))); y = Div(e, ReduceSum(e, [1])); return {}",
        "y",
        "y, e",
    ),
}
