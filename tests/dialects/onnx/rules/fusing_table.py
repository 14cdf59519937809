"""What the fusions make of the node `y`, for what is particular to ONNX. A graph may start with its opset."""

from graphviz_core.dialects.onnx.rules.normalizations import LAYER_NORM
from tests.rules.fusions import SHARED, Leaves, fusions, numbers
from tests.rules.outcomes import Fails, Unknown

IMAGE = "x = float32['n', 4, 5]"
NORM = f"y = BatchNormalization(c, {numbers(4)}, [0.5, 0, 1, 2], [1.0, 0, 2, 3], [4.0, 9, 1, 2]{{}})"
NORMALIZED = NORM.format("")
BIAS = "[1.0, 2.0, 3.0, 4.0]"
PER_CHANNEL = "[[1.5], [2.0], [3.0], [4.0]]"
MATRIX = f"x = float32['n', 4]; w = Initializer({numbers(4, 4)})"
X = "x = float32['n', 2, 4]"
CENTRED = (
    f"{X}; m = ReduceMean(x, axes={{0}}); d = Sub(x, m); y = Sqrt(Add(ReduceMean({{1}}, axes={{0}}), 1e-3))"
)
DEVIATION = CENTRED.format([-1], "Pow(d, 2.0)")
ERF = f"{X}; y = Erf(Div(x, 1.4142135))"
CUBIC = f"{X}; y = Tanh(Mul(0.7978846, Add(x, Mul(0.044715, {{}})))); z = Mul(Mul(0.5, x), Add(1.0, y))"
SOFTMAX = f"{X}; y = Exp(Sub(x, ReduceMax(x, axes=[{{0}}]))); z = Div(y, ReduceSum(y, {{1}}[{{0}}]))"
VALID = ", auto_pad='VALID'"
RIM = "Pad(x, [0, 0, 1, 0, 0, 2])"


def rows(rule, *cases):
    def written(graph):
        opset, graph = graph if isinstance(graph, tuple) else (17, graph)
        return f'dialect("onnx", opset={opset})\n{graph}'

    return fusions(rule, *((written(graph), expected) for graph, expected in cases))


def conv(x="x", *, op="Conv", shape=(4, 4, 2), rest=""):
    return f"{op}({x}, Initializer({numbers(*shape)}){rest})"


ROWS = [
    *rows(
        "batch-norm-into-weights",
        (f"{IMAGE}; c = {conv()}; {NORMALIZED}", Leaves("Conv")),
        (
            (9, f"{IMAGE}; c = {conv(shape=(4, 1, 2), rest=f', {BIAS}, group=4')}; {NORMALIZED}"),
            Leaves("Conv"),
        ),
        (f"{IMAGE}; c = {conv(op='ConvTranspose', rest=f', {BIAS}')}; {NORMALIZED}", Leaves("ConvTranspose")),
        (
            f"{IMAGE}; c = {conv(op='ConvTranspose', shape=(4, 2, 3), rest=', group=2')}; {NORMALIZED}",
            Leaves("ConvTranspose"),
        ),
        (f"{MATRIX}; c = Gemm(x, w, [0.5], transB=1); {NORMALIZED}", Leaves("Gemm")),
        (f"{MATRIX}; c = MatMul(x, w); {NORMALIZED}", Leaves("Gemm")),
        (f"{MATRIX}; c = Gemm(x, w, alpha=2.0); {NORMALIZED}", Fails("its alpha and beta are 1")),
        (
            f"x = float32[2, 4, 4]; c = MatMul(x, {numbers(4, 4)}); {NORMALIZED}",
            Fails("the scale is one number, or one for each channel"),
        ),
        (f"{IMAGE}; c = {conv()}; {NORMALIZED}; return y, c", SHARED),
        (f"{IMAGE}; c = {conv()}; {NORM.format(', training_mode=1, outputs=3')}", Fails("y is not training")),
    ),
    *rows(
        "scale-into-weights",
        (f"{IMAGE}; y = Div({conv(rest=f', {BIAS}')}, {PER_CHANNEL})", Leaves("Conv")),
        (
            f"{MATRIX}; q = Add(MatMul(Unsqueeze(x, [0]), w), {BIAS}); y = Mul(MatMul(q, Transpose(x)), 0.3)",
            Leaves("Unsqueeze MatMul Add Transpose MatMul"),
        ),
        (
            f"x = float32[1, 4, 5]; y = Mul({conv()}, {BIAS})",
            Fails("the scale is one number, or one for each channel"),
        ),
    ),
    *rows(
        "shift-into-bias",
        (f"{IMAGE}; y = Sub(2.0, {conv(rest=f', {BIAS}')})", Leaves("Conv")),
        (f"{IMAGE}; y = Add({PER_CHANNEL}, {conv()})", Leaves("Conv")),
        (f"{IMAGE}; c = {conv()}; y = Add(c, [[[[1.0]]]])", Fails("c has the shape of the result")),
    ),
    *rows(
        "input-scale-into-weights",
        (f"{IMAGE}; y = {conv(f'Sub(x, {PER_CHANNEL})', shape=(6, 2, 2), rest=', group=2')}", Leaves("Conv")),
        (
            f"{IMAGE}; s = Mul(x, {PER_CHANNEL}); "
            f"y = {conv('s', op='ConvTranspose', shape=(4, 3, 2), rest=', group=2')}",
            Leaves("ConvTranspose"),
        ),
        (
            f"{MATRIX}; c = Relu(x); {NORMALIZED.replace('y =', 'b =')}; y = Gemm(b, w, {BIAS}, transB=1)",
            Leaves("Relu Gemm"),
        ),
        *(
            (
                f"{IMAGE}; y = {conv('Add(x, 1.0)', **how)}",
                Fails("it does not pad, as the padding would not be shifted"),
            )
            for how in (
                {"rest": ", pads=[0, 1]"},
                {"rest": ", auto_pad='SAME_UPPER'"},
                {"op": "ConvTranspose"},
            )
        ),
    ),
    *rows(
        "pad-into-window",
        (f"{IMAGE}; y = {conv(RIM, rest=', pads=[2, 1], strides=[2]')}", Leaves("Conv")),
        ((10, f"{IMAGE}; y = {conv('Pad(x, pads=[0, 0, 1, 0, 0, 2])', rest=VALID)}"), Leaves("Conv")),
        ((18, f"{IMAGE}; y = {conv('Pad(x, [1, 2], None, [-1])')}"), Leaves("Conv")),
        (f"{IMAGE}; y = AveragePool({RIM}, kernel_shape=[3])", Leaves("AveragePool")),
        (
            f"{IMAGE}; y = AveragePool({RIM}, kernel_shape=[2])",
            Fails("the padding is smaller than the window, as runtimes demand"),
        ),
        (
            f"{IMAGE}; y = AveragePool({RIM}, kernel_shape=[4], pads=[1, 0])",
            Fails("it divides each sum by a whole window"),
        ),
        (
            f"{IMAGE}; y = AveragePool({RIM}, kernel_shape=[4], ceil_mode=1)",
            Fails("it divides each sum by a whole window"),
        ),
        (f"{IMAGE}; y = {conv('Pad(x, [0, 0, 1, 0, 0, 2], 1.0)')}", Fails("it pads with zeros")),
    ),
    *rows(
        "fuse-gemm",
        (f"{MATRIX}; y = Add(x, MatMul(x, w))", Leaves("Gemm")),
        ((7, f"{MATRIX}; y = Add(MatMul(x, w), {BIAS})"), Leaves("Gemm")),
        (f"{MATRIX}; y = Add(Gemm(x, w, alpha=2.0, beta=3.0, transB=1), x)", Leaves("Gemm")),
        (f"{MATRIX}; p = MatMul(x, w); y = Add(p, p)", Fails("one operand is a product with no bias")),
        (f"{X}; y = Add(MatMul(x, {numbers(4, 4)}), {BIAS})", Fails("both factors are matrices")),
        (
            f"{MATRIX}; p = MatMul(x, w); b = float32['m', 4]; y = Add(p, b)",
            Unknown("p has the shape of the result"),
        ),
        (
            "x = float32[2, 1]; "
            "y = Add(MatMul(x, DequantizeLinear(Constant([[1]], dtype='int8'), 0.5)), 1.0)",
            Fails("the weights are not dequantized, since runtimes look for that product"),
        ),
    ),
    *rows(
        "fuse-batch-norm",
        (f"{IMAGE}; y = Div(Sub(x, {PER_CHANNEL}), 3.0)", Leaves("BatchNormalization")),
        (f"{IMAGE}; c = Mul(x, [{PER_CHANNEL}]); {NORMALIZED}", Leaves("BatchNormalization")),
        (
            f"x = float32[4, 4, 1]; y = Add(Mul(x, {numbers(4, 1, 1)}), 1.0)",
            Fails("the constants vary along axis 1, and no other"),
        ),
    ),
    *rows(
        "fuse-layer-norm",
        (f"{DEVIATION}; z = Add({BIAS}, Mul({BIAS}, Div(d, y)))", Leaves("LayerNormalization")),
        (f"{DEVIATION}; z = Add(Div(d, y), [[{BIAS}]])", Leaves("LayerNormalization")),
        (f"{DEVIATION}; z = Add(Mul(Div(d, y), {BIAS}), x)", Leaves("LayerNormalization Add")),
        (f"{DEVIATION}; n = Div(d, y); z = Mul(n, {BIAS}); return z, n", Leaves("LayerNormalization Mul")),
        (
            f"{CENTRED.format([1, 2], 'Mul(d, d)')}; z = Mul(Mul(d, Reciprocal(y)), {numbers(2, 4)})",
            Leaves("LayerNormalization"),
        ),
        (
            f"{CENTRED.format([2], 'Mul(d, d)')}; k = Mul(Reciprocal(y), {BIAS}); "
            f"z = Add(Mul(x, k), Sub({BIAS}, Mul(m, k)))",
            Leaves("LayerNormalization"),
        ),
        ((16, f"{DEVIATION}; z = Div(d, y)"), Fails("the opset has LayerNormalization")),
        (f"{DEVIATION}; z = Div(d, y); other = Neg(m)", SHARED),
        (f"{CENTRED.format([1], 'Mul(d, d)')}; z = Div(d, y)", Fails("it normalizes the last axes")),
        (f"{CENTRED.format([0, 1, 2], 'Mul(d, d)')}; z = Div(d, y)", Unknown("their sizes are known")),
        (f"{CENTRED.format([2], 'Mul(d, x)')}; z = Div(d, y)", Fails(f"it is part of {LAYER_NORM[0]}")),
        (
            f"{DEVIATION}; z = Div(d, y)".replace("float32", "float64"),
            Fails("the numbers are float32 or float16"),
        ),
    ),
    *rows(
        "fuse-rms-norm",
        (
            (
                23,
                f"{X}; y = Sqrt(Add(ReduceMean(Pow(x, 2.0), [-1]), 0.1)); "
                f"z = Mul({BIAS}, Mul(x, Div(1.0, y)))",
            ),
            Leaves("RMSNormalization"),
        ),
        (
            (23, f"{X}; y = Sqrt(Add(ReduceMean(Mul(x, x), [2]), 0.1)); z = Div(x, y)"),
            Leaves("RMSNormalization"),
        ),
    ),
    *rows(
        "fuse-gelu",
        ((20, f"{ERF}; z = Mul(x, Mul(0.5, Add(y, 1.0)))"), Leaves("Gelu")),
        ((20, f"{ERF}; z = Mul(Mul(x, 0.5), Add(1.0, y))"), Leaves("Gelu")),
        ((20, f"{ERF}; z = Mul(x, Add(0.5, Mul(y, 0.5)))"), Leaves("Gelu")),
        ((20, f"{X}; y = Erf(Mul(Neg(x), 0.70710677)); z = Mul(Mul(0.5, x), Sub(1.0, y))"), Leaves("Gelu")),
        ((20, CUBIC.format("Pow(x, 3.0)")), Leaves("Gelu")),
        ((20, CUBIC.format("Mul(x, Mul(x, x))")), Leaves("Gelu")),
        (
            (20, f"{ERF}; z = Mul(x, Mul(0.501, Add(y, 1.0)))"),
            Fails("it is part of 0.5 * x * (1 + Erf(x / 1.4142136))"),
        ),
        (
            (20, f"{ERF}; z = Mul(Relu(x), Mul(0.5, Add(y, 1.0)))"),
            Fails("it is part of 0.5 * x * (1 + Erf(x / 1.4142136))"),
        ),
    ),
    *rows(
        "fuse-hard-sigmoid",
        ((11, f"{X}; y = Clip(Add(x, 3.0), 0.0, 6.0); z = Div(Mul(x, y), 6.0)"), Leaves("HardSigmoid Mul")),
        (f"{X}; y = Clip(Add(x, 3.0), 0.0, 6.0); z = Mul(Mul(x, y), 0.16666667)", Leaves("HardSwish")),
        ((9, f"{X}; y = Clip(Add(Mul(x, 0.7), 0.4), min=0.0, max=1.0)"), Leaves("HardSigmoid")),
    ),
    *rows(
        "fuse-clamp",
        ((9, f"{X}; y = Relu(Clip(x, min=-1.0, max=0.5))"), Leaves("Clip")),
        (f"{X}; y = Max([Clip(x, None, 0.5), Constant(-0.5)])", Leaves("Clip")),
        (f"{X}; y = Relu(Clip(x, None, -1.0))", Fails("they leave a finite range")),
    ),
    *rows(
        "fuse-prelu",
        (f"{X}; y = Where(Less(x, 0.0), Mul(x, {BIAS}), x)", Leaves("PRelu")),
        (f"{X}; y = Where(GreaterOrEqual(x, 0.0), x, Mul(3.0, x))", Leaves("LeakyRelu")),
    ),
    *rows(
        "fuse-softmax",
        ((9, SOFTMAX.format(2, "axes=")), Leaves("Softmax")),
        ((13, SOFTMAX.format(1, "")), Leaves("Softmax")),
        (
            (12, SOFTMAX.format(1, "axes=")),
            Fails("the opset has a Softmax along an axis other than the last"),
        ),
    ),
    *rows("fuse-division", (f"{X}; y = Div(1.0, Exp(x)); z = Mul(y, x)", Leaves("Exp Div"))),
]
