"""The pass that makes one node of several in a row."""

RULES = """
    pad-into-window batch-norm-into-weights scale-into-weights shift-into-bias input-scale-into-weights
    fuse-gemm fuse-layer-norm fuse-rms-norm fuse-gelu fuse-clamp fuse-hard-sigmoid fuse-hard-swish fuse-mish
    fuse-leaky-relu fuse-prelu fuse-softmax fuse-division merge-scales merge-factor-scales fuse-batch-norm
"""

CONVOLUTION = "x = float32[1, 1, 4]; w = Initializer([[[0.5, 1.0]], [[-1.5, 2.0]]])"
PRODUCT = "x = float32[3, 2]; w = Initializer([[1.0, 2.0], [3.0, 4.0]])"

# Of the shared rules among them, as in `rules/examples.py`
EXAMPLES: dict[str, tuple[str, str, str]] = {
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
    "merge-factor-scales": (
        "q = float32[2, 3]; k = float32[3, 2]; a = Mul(q, 0.6); b = Mul(k, {}); y = MatMul(a, b)",
        "0.6",
        "[0.6, 0.7]",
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
