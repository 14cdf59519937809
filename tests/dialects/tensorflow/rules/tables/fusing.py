"""What the fusions make of the node `y`."""

from tests.rules.fusions import SHARED, Leaves, fusions, numbers
from tests.rules.outcomes import Fails, Unknown

IMAGE = "x = float32[1, 4, 4, 2]"
SAME, VALID = (f"strides=[1, 1, 1, 1], padding='{mode}'" for mode in ("SAME", "VALID"))
FILTER = f"Const({numbers(2, 2, 2, 2)})"
CONV = f"{IMAGE}; c = Conv2D(x, {FILTER}, {SAME})"
NORM = "FusedBatchNormV3(c, [2.0, -3.0], [0.5, 0.25], [0.25, 1.0], [4.0, 9.0], is_training={})"
NORMALIZED = f"y = {NORM.format(False)}; z = Relu(y)"
WEIGHTS = f"w = Const({numbers(2, 3)})"
PRODUCT = f"x = float32[4, 2]; {WEIGHTS}; p = MatMul(x, w)"
LARGE = f"x = float32[4, 20]; w = Const({numbers(20, 20)})"
SCALED = "x = float32[4, 2]; s = {}; " + f"{WEIGHTS}; y = MatMul(s, w)"
PER_CHANNEL = Fails("the scale is one number, or one for each channel")
NO_COPY = Fails("changing w adds at most 1,024 bytes to the file")
WHOLE = Fails("it neither works on sizes, nor is rounded or compared next")


def padded(amounts, op="Conv2D", window=VALID, pad="Pad(x, {})"):
    return f"{IMAGE}; p = {pad.format(amounts)}; y = {op}(p, {FILTER}, {window})"


def softmax(axes):
    return (
        f"x = float32[3, 3]; y = Exp(Sub(x, Max(x, {axes}, keep_dims=True))); "
        f"z = RealDiv(y, Sum(y, {axes}, keep_dims=True))"
    )


STRIDED = "strides=[1, 2, 2, 1], padding='VALID'"
NOT_SAME = Fails("it is a Conv2D, or the padding is just what SAME gives")
AFTER = [[0, 0], [0, 1], [0, 1], [0, 0]]
RIM = [[0, 0], [1, 2], [0, 1], [0, 0]]
ROWS = [
    *fusions(
        "batch-norm-into-weights",
        (f"{CONV}; {NORMALIZED}", Leaves("Conv2D BiasAdd Relu")),
        (
            f"{IMAGE}; c = BiasAdd(Conv2D(x, {FILTER}, {SAME}), [1.0, 2.0]); {NORMALIZED}",
            Leaves("Conv2D BiasAdd Relu"),
        ),
        (
            f"x = float32[1, 4, 4, 1]; c = DepthwiseConv2dNative(x, {numbers(2, 2, 1, 2)}, {SAME}); "
            + NORMALIZED,
            Leaves("DepthwiseConv2dNative BiasAdd Relu"),
        ),
        (
            f"x = float32[1, 4, 4, 3]; w = Const({numbers(2, 2, 2, 3)}); "
            f"c = Conv2DBackpropInput([1, 4, 4, 2], w, x, {SAME}); {NORMALIZED}",
            Leaves("Conv2DBackpropInput BiasAdd Relu"),
        ),
        (f"{CONV}; {NORMALIZED}; other = Neg(c)", SHARED),
        (f"{CONV}; y = {NORM.format(True)}; z = Relu(y)", Fails("y is not training")),
        (f"{CONV}; {NORMALIZED}; other = Neg(y[1])", Fails("nothing needs the other outputs of y")),
        (
            f"{IMAGE}; c = Relu(x); {NORMALIZED}",
            Fails("c comes from a convolution or a product with weights"),
        ),
        (
            f"{IMAGE}; w = float32[1, 1, 2, 2]; c = Conv2D(x, w, {SAME}); {NORMALIZED}",
            Fails("w is a constant"),
        ),
    ),
    *fusions(
        "scale-into-weights",
        (f"{PRODUCT}; y = Mul([2.0, 3.0, 4.0], p)", Leaves("MatMul")),
        (
            f"x = float32[4, 3]; {WEIGHTS}; y = RealDiv(MatMul(x, w, transpose_b=True), [2.0, 3.0])",
            Leaves("MatMul"),
        ),
        (
            f"{PRODUCT}; y = Neg(Transpose(Sub([1.0, 2.0, 3.0], p), [1, 0]))",
            Leaves("MatMul Sub Transpose Identity"),
        ),
        (
            f"x = float32[1, 4, 4, 4]; y = Mul(Conv2D(x, {numbers(1, 1, 2, 4)}, {SAME}), {numbers(4)})",
            Leaves("Conv2D"),
        ),
        ("x = float32[4, 99]; w = Const(0.5, shape=[99, 99]); y = Mul(MatMul(x, w), 3.0)", Leaves("MatMul")),
        (
            f"x = float32[4, 99]; w = Const(0.5, shape=[99, 99]); y = Mul(MatMul(x, w), {numbers(99)})",
            NO_COPY,
        ),
        (f"{LARGE}; y = Mul(MatMul(x, w), 3.0); z = MatMul(Neg(x), w)", NO_COPY),
        (f"{PRODUCT}; y = Mul(p, {numbers(4, 1)})", PER_CHANNEL),
        (f"{PRODUCT}; y = Mul(p, [[[2.0]]])", Fails("p has the shape of the result")),
        (
            f"{PRODUCT}; gram = MatMul(p, p, transpose_b=True); y = Mul(gram, 2.0)",
            Fails("gram comes from a convolution or a product with weights"),
        ),
        (f"{PRODUCT}; y = Mul(MatMul(Transpose(p, [1, 0]), p), 2.0)", SHARED),
        (f"{PRODUCT}; y = RealDiv(2.0, p)", Fails("it scales or shifts floats by a constant")),
        (f"{PRODUCT}; y = RealDiv(p, 0.0)", Fails("the new constants are in the range of float32")),
        (f"{PRODUCT}; y = Mul(p, 2.0, device='/cpu:1')", Fails("the pattern is on one device")),
        (
            f"{PRODUCT}; t = Transpose(p, [1, 0]); y = Mul(t, {numbers(4)})",
            Fails("the scale is one number, as it must pass t"),
        ),
        (
            "x = float32[4, 2]; w = Const(1.0, shape=[2, 0]); y = Mul(MatMul(x, w), 2.0)",
            Fails("w has at least 2 axes, and is not empty"),
        ),
    ),
    *fusions(
        "input-scale-into-weights",
        (SCALED.format("Mul(x, [2.0, 3.0])"), Leaves("MatMul")),
        (
            f"{IMAGE}; y = DepthwiseConv2dNative(Mul(x, [2.0, 3.0]), {FILTER}, {SAME})",
            Leaves("DepthwiseConv2dNative"),
        ),
        (f"x = float32[2, 2]; {WEIGHTS}; y = MatMul(Mul(x, [2.0, 3.0]), w, transpose_a=True)", PER_CHANNEL),
        (SCALED.format("AddV2(x, 1.0)"), Fails("MatMul takes a bias, for the shift")),
        (SCALED.format("Relu(x)"), Fails("it has weights, and its input is scaled or shifted by a constant")),
        (
            SCALED.format("Mul(Mul(x, Erf(x)), 0.5)"),
            Fails("it is not the end of a formula, such as a Gelu, that a runtime may fuse"),
        ),
    ),
    *fusions(
        "pad-into-window",
        (padded(RIM), Leaves("Conv2D")),
        (padded(AFTER, "DepthwiseConv2dNative", pad="PadV2(x, {}, 0.0)"), Leaves("DepthwiseConv2dNative")),
        (padded(AFTER, window=STRIDED), Leaves("Conv2D")),
        (padded(AFTER, "DepthwiseConv2dNative", STRIDED), NOT_SAME),
        (
            padded(AFTER, "DepthwiseConv2dNative", STRIDED).replace("1, 4, 4", "1, 5, 5"),
            Leaves("DepthwiseConv2dNative"),
        ),
        (padded(AFTER, "DepthwiseConv2dNative", STRIDED).replace("1, 4, 4", "1, None, 5"), NOT_SAME),
        (padded(RIM) + "; z = Relu(BiasAdd(y, [1.0, 2.0]))", Leaves("Conv2D BiasAdd Relu")),
        (
            padded(
                RIM,
                window="strides=[1, 2, 2, 1], padding='EXPLICIT', explicit_paddings=[0, 0, 1, 0, 2, 0, 0, 0]",
            ),
            Leaves("Conv2D"),
        ),
        (padded(RIM, window=SAME), Fails("its own padding is fixed")),
        (padded(RIM, pad="PadV2(x, {}, 1.0)"), Fails("it pads with zeros")),
        (padded(RIM, pad="MirrorPad(x, {}, mode='REFLECT')"), Fails("p is padded")),
        (padded([[1, 0], *RIM[1:]]), Fails("only the axes that it slides over are padded")),
        (padded([[0, 0], [-1, 0], *RIM[2:]]), Fails("no padding is negative")),
    ),
    *fusions(
        "merge-scales",
        ("x = float32[3]; y = Mul(RealDiv(Neg(x), 3.0), 2.0)", Leaves("Mul")),
        ("x = float32[2, 3]; y = Sub(BiasAdd(x, [1.0, 2.0, 3.0]), 0.5)", Leaves("BiasAdd")),
        ("x = float32[3]; y = Sub(1.0, Mul(AddV2(x, 2.0), 3.0))", Leaves("Mul Add")),
        (
            "x = float32[3]; y = AddV2(Mul(x, 2.0), 3.0)",
            Fails("it follows another of its kind, or a scale and a shift"),
        ),
        (
            "x = float32[3]; y = AddV2(Sub(2.0, x), 3.0)",
            Fails("it follows another of its kind, or a scale and a shift"),
        ),
        ("x = float32[3]; y = Sub(AddV2(x, 12582912.0), 12582912.0)", Fails("no large shift is taken back")),
        ("x = float32[3]; y = Mul(RealDiv(x, 3.0), 9.0); z = Cast(AddV2(y, 1.0), DstT=int32)", WHOLE),
        ("n = int32[2]; y = Mul(RealDiv(Cast(n, DstT=float32), 3.0), 9.0)", WHOLE),
        (
            "x = float32[2, 2]; y = Mul(Mul(x, [2.0, 3.0]), [[4.0], [5.0]])",
            Fails("the constants do not grow by broadcasting"),
        ),
        (
            "x = float16[3]; y = Mul(Mul(x, 300.0), 300.0)",
            Fails("the new constants are in the range of float16"),
        ),
    ),
    *fusions(
        "merge-factor-scales",
        ("q = float32[2, 2]; y = MatMul(Mul(q, 0.6), RealDiv(Relu(q), 3.0))", Leaves("Mul Relu MatMul")),
        (
            "q = float32[2, 2]; s = Mul(q, 0.6); y = MatMul(s, s)",
            Fails("each factor has a constant scale of its own"),
        ),
        (
            "q = float32[2, 2]; s = Mul(q, 0.6); y = MatMul(s, Neg(s))",
            Fails("each factor has a constant scale of its own"),
        ),
        ("q = float32[2, 2]; y = MatMul(Mul(q, 0.6), Mul(q, [1.0, 2.0]))", Fails("each scale is one number")),
        (
            "q = float16[2, 2]; y = MatMul(Mul(q, 0.6), Mul(q, 0.7))",
            Fails("the numbers have over 16 bits, and so room to spare"),
        ),
    ),
    *fusions(
        "fuse-clamp",
        ("x = float32[9]; y = Maximum(0.0, Minimum(x, 6.0))", Leaves("Relu6")),
        ("x = float32[9]; y = Relu(Relu6(x))", Leaves("Relu6")),
        ("x = float32[9]; y = Minimum(Relu(x), 5.0)", Fails("the range is 0 to 6")),
        ("x = float32[9]; y = Minimum(Relu(x), -1.0)", Fails("they leave a finite range")),
        ("x = float32[9]; y = Minimum(x, 6.0)", Fails("it is the second of two bounds")),
        ("x = float32[9]; b = Const([[6.0]]); y = Minimum(Relu(x), b)", Fails("b is one number")),
        ("x = int32[9]; y = Minimum(Relu(x), 6)", Fails("the numbers are float32 or float16")),
    ),
    *fusions(
        "fuse-leaky-relu",
        ("x = float32[9]; y = Maximum(Mul(0.2, x), x)", Leaves("LeakyRelu")),
        ("x = float32[9]; y = Relu(x); z = Sub(y, Mul(0.3, Relu(Neg(x))))", Leaves("LeakyRelu")),
        ("x = float32[9]; y = Maximum(Mul(2.0, x), x)", Fails("the slope is over 0 and at most 1")),
        ("x = float32[9]; y = Maximum(Mul(0.2, x), Abs(x))", Fails("it is part of Maximum(x, slope * x)")),
    ),
    *fusions(
        "fuse-softmax",
        (softmax([1]), Leaves("Softmax")),
        (softmax([0]), Fails("that is the last axis")),
        (softmax([0, 1]), Fails("it works along one axis")),
    ),
    *fusions(
        "fuse-rsqrt",
        ("x = float32[3]; y = Sqrt(Exp(x)); z = Reciprocal(y)", Leaves("Exp Rsqrt")),
        ("x = float32[3]; y = Sqrt(Exp(x)); z = RealDiv([1.0], y)", Leaves("Exp Rsqrt")),
        ("x = float32[3]; y = Sqrt(x); z = RealDiv([[1.0]], y)", Fails("no number has more axes than x")),
        (
            "x = Placeholder(dtype=float32); y = Sqrt(x); z = RealDiv([1.0], y)",
            Unknown("the rank of x is known"),
        ),
    ),
    *fusions(
        "fuse-squared-difference",
        ("x = float32[3]; y = Sub(x, Exp(x)); z = Mul(y, y)", Leaves("Exp SquaredDifference")),
        ("x = float32[3]; y = Sub(x, Exp(x)); z = Pow(y, 3.0)", Fails("it is part of (x - y) ** 2")),
    ),
]
