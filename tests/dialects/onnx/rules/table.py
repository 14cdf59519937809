"""What each rule makes of the node `y`, for what is particular to ONNX. A graph may start with its opset."""

from tests.rules.outcomes import Becomes, Fails, Row, Unknown

SAME = Becomes("y = Identity(x)")
SMALL = "the result is no larger than the inputs that it replaces, or under 16,384 bytes"
FOLDABLE_BODY = "its body can be folded in every iteration"
NOT_EMPTY = "no result is empty, whose shape runtimes disagree on"
SAME_SHAPE = "x has the shape of the result"
WEIGHT = "x = float32[2]; w = Initializer(0.5, shape=[100, 100])"
KEEPS_TWO = "y = Reshape(x, Concat([Shape(x, end=2), {}], axis=0), allowzero=1)"
SIZES = "x = float32['a', 'b']; s = Shape(x); a = Slice(s, [0], [1]); b = Slice(s, [1], [2])"
CELL = """x = float32[3, 1, 1]; w = Constant(0.5, shape=[1, 4, 1]); h = float32[1, 1, 1]
zeros = Reshape(Constant([0.0]), [1, 1, 1])"""
BRANCHES = """
def both(v):
    k = Initializer([1.0, 2.0])
    a = Add(v, k)
    return a, v
def other(v):
    return Neg(v), Abs(v)
def one(v):
    n = Neg(v)
    return n
def broken(v):
    return op("Add")(v)
x = float32[2]
"""


def rows(rule, *cases):
    def written(graph):
        opset, graph = graph if isinstance(graph, tuple) else (18, graph)
        return f'dialect("onnx", opset={opset})\n{graph}'

    return [Row(rule, written(graph), expected, "safe") for graph, expected in cases]


def loop(step, start="Constant([1.0])", count=3):
    body = f"def step(i, go, v):\n    return go, {step}"
    return f"{body}\nstart = {start}; y = Loop({count}, True, start, body=step)"


ROWS = [
    *rows(
        "fold-node",
        ("y = Div(Constant([-9, 9]), 2)", Becomes("y = Constant([-4, 4])")),
        ("y = RandomUniformLike(Constant([1.0]))", Fails("RandomUniformLike has no state or side effect")),
        ("y = Softmax(Constant([0.0, -inf]))", Becomes("y = Constant([1.0, 0.0])")),
        ("y = Pad(Constant([1, 2, 3, 4]), [-1, 2], mode='wrap')", Becomes("y = Constant([2, 3, 4, 2, 3])")),
        ("y = Pad(Constant([1, 2, 3]), [-4, 2], 9)", Becomes("y = Constant([9])")),
        ("y = ScatterElements(Constant([1, 2, 3]), [-1], [7])", Becomes("y = Constant([1, 2, 7])")),
        ("y = ScatterElements(Constant([1, 2, 3]), [-1, 2], [7, 8])", Fails("its kernel runs")),
        ("y = Dropout(Constant([1.0]), 0.5, True)", Fails("its kernel runs")),
        (
            "y = DequantizeLinear(Constant([1, 2], dtype='int8'), 0.5)",
            Fails("it does not dequantize weights"),
        ),
        ("y = Expand(Constant(1.0), [10, 100])", Becomes("y = Constant(float32[10, 100])")),
        ("y = Expand(Constant(1.0), [100, 100])", Fails(SMALL)),
        ("y = ConstantOfShape([100000, 100000])", Fails(SMALL)),
        (f"{WEIGHT}; y = Transpose(w)", Becomes("y = Constant(float32[100, 100])")),
        (f"{WEIGHT}; y = Transpose(w); i = int64[3]; z = Gather(w, i)", Fails(SMALL)),
        (f"{WEIGHT}; y = Transpose(w); z = Neg(w)", Fails(SMALL)),
        (
            f"{WEIGHT}; y = Slice(w, [0], [50]); z = Slice(w, [50], [100])",
            Becomes("y = Constant(float32[50, 100])"),
        ),
    ),
    *rows(
        "fold-multi-output",
        (
            "y = Split(Constant([1, 2]), [1, 1]); return y[1], y[0]",
            Becomes(
                "CF/y-folded-0 = Constant([1])",
                "CF/y-folded-1 = Constant([2])",
                "y = Identities(CF/y-folded-0, CF/y-folded-1)",
            ),
        ),
    ),
    *rows(
        "static-shape",
        ("x = float32[2, 3, 4]; y = Shape(x, start=-2)", Becomes("y = Constant([3, 4])")),
        ("x = float32[0, 3]; y = Size(x)", Becomes("y = Constant(0)")),
        (
            "x = float32['n']; r = Relu(x, _output_shapes=[[1]]); y = Shape(r)",
            Unknown("every size of r is known"),
        ),
    ),
    *rows("known-element", ("x = float32['n', 3]; y = Shape(x, start=1)", Becomes("y = Constant([3])"))),
    *rows(
        "const-if",
        (
            f"{BRANCHES}y = If([False], then_branch=broken, else_branch=one, captured=[x])",
            Becomes("n = Neg(x)", "y = Identity(n)"),
        ),
        (
            f"{BRANCHES}y = If(True, then_branch=both, else_branch=other, captured=[x]); z = Mul(y[0], y[1])",
            Becomes("k = Initializer()", "a = Add(x, k)", "z = Mul(a, x)", "y = Identities(a, x)"),
        ),
        (
            f"{BRANCHES}y = If(True, then_branch=broken, else_branch=one, captured=[x])",
            Fails("return/Add, in its then_branch, is well formed"),
        ),
    ),
    *rows(
        "inference-dropout",
        ("x = float32[2]; y = Dropout(x)", SAME),
        ((10, "x = float32[2]; y = Dropout(x, ratio=0.5, outputs=2); z = Neg(y[0])"), SAME),
        ("x = float32[2]; y = Dropout(x); z = Not(y[1])", Fails("nothing needs its mask")),
        ("x = float32[2]; y = Dropout(x); return y[1]", Fails("nothing needs its mask")),
        ("x = float32[2]; t = bool[()]; y = Dropout(x, None, t)", Fails("t is a constant")),
    ),
    *rows(
        "same-type-cast",
        ("x = int8[2]; z = int8[5]; y = CastLike(x, z)", SAME),
        ("x = int8[2]; y = Cast(x, to=uint8)", Fails("x is uint8 already")),
        ((19, "x = float8_e5m2[2]; y = Cast(x, to=float8_e5m2)"), Fails("it has more than 8 bits")),
    ),
    *rows("known-cast-type", ("x = int8[2]; z = float32[5]; y = CastLike(x, z)", Becomes("y = Cast(x)"))),
    *rows("single-operand", ("x = float32[2]; y = Mean([x])", SAME)),
    *rows(
        "full-slice",
        (f"x = float32['n', 3]; y = Slice(x, [0, 0], [{2**63 - 1}, 3])", SAME),
        ((9, "x = float32['n', 3]; y = Slice(x, starts=[0], ends=[5], axes=[1])"), SAME),
        ("x = float32[3]; y = Slice(x, [0], [-1])", Fails("its end, -1, is not before the end of axis 0")),
        ("x = float32[3]; y = Slice(x, [1], [3])", Fails("it starts at 0 on every axis")),
        ("x = float32[3]; y = Slice(x, [0], [3], None, [2])", Fails("every step is 1")),
    ),
    *rows(
        "same-symbolic-shape",
        ("x = float32['n', 3]; y = Reshape(x, [0, 3])", SAME),
        ("x = float32[3]; y = Slice(x, [-1], [-10], [0], [-1])", Fails("it reverses no axis")),
        ("x = float32['n']; z = float32['m']; y = Expand(x, Shape(z))", Unknown(SAME_SHAPE)),
    ),
    *rows(
        "zero-pad",
        ((10, "x = float32[2]; y = Pad(x, pads=[0, 0], mode='edge')"), SAME),
        ("x = float32[2]; y = Pad(x, [1, -1])", Fails("every padding is 0")),
    ),
    *rows(
        "trivial-transpose",
        ("x = float32[1, 3, 1]; y = Transpose(x)", SAME),
        ("x = float32[3, 3]; y = Transpose(x)", Fails("axis 0, which moves, has size 1")),
    ),
    *rows(
        "merge-transposes",
        ("x = float32[2, 3, 4]; y = Transpose(Transpose(x), perm=[1, 0, 2])", Becomes("y = Transpose(x)")),
    ),
    *rows(
        "reduce-no-axes",
        ("x = float32[()]; y = ReduceMax(x)", SAME),
        ("x = float32[2]; y = ReduceSum(x, Constant([], dtype='int64'))", Fails("the list of axes is empty")),
    ),
    *rows(
        "reduce-unit-dims",
        ((11, "x = float32[2, 1]; y = ReduceSum(x, axes=[-1])"), SAME),
        ("x = float32[2, 1]; y = ReduceSum(x)", Fails("reduced axis 0 has size 1")),
    ),
    *rows(
        "merge-reshapes",
        (
            "x = float32[2, 3, 4]; y = Reshape(Flatten(x), [0, 6, 2])",
            Becomes("y = Reshape(x, y/shape)"),
        ),
        (
            "x = float32[2, 3, 4]; y = Reshape(Flatten(x, axis=2), [0, 2, 2])",
            Unknown("a 0 in the target, which copies a size, finds the same one in x"),
        ),
    ),
    *rows(
        "constant-reshape-target",
        (
            "x = float32[0, 3]; z = float32[0, 1]; y = Reshape(x, Shape(z))",
            Fails("no other size is 0"),
        ),
    ),
    *rows(
        "copy-reshape-sizes",
        (
            "x = float32['b', 's', 6]; " + KEEPS_TWO.format([-1, 3]),
            Becomes("CF/y_shape = Constant([0, 0, 2, 3])", "y = Reshape(x, CF/y_shape)"),
        ),
        (
            "x = float32['b', 's', 0]; " + KEEPS_TWO.format([3, 0]),
            Fails("no size is a real 0, for which it needs allowzero"),
        ),
    ),
    *rows(
        "name-output",
        (
            "x = float32[2]; r = LeakyRelu(x, alpha=0.5); y = Identity(r); z = Neg(r)",
            Becomes("y = LeakyRelu(x)", "z = Neg(y)", "r is gone"),
        ),
        (
            "x = float32[2]; r = Neg(x); y = Identity(r); return r, y",
            Fails("r is neither fetched nor an input"),
        ),
        ("x = float32[2]; s = Split(x, [1, 1]); y = Identity(s[1])", Fails("s has one output")),
    ),
    *rows(
        "merge-unsqueezes",
        (
            "x = float32['a', 'b']; y = Unsqueeze(Unsqueeze(x, [-1, 0]), [2])",
            Becomes("CF/y/Unsqueeze_axes = Constant([0, 2, 4])", "y = Unsqueeze(x, CF/y/Unsqueeze_axes)"),
        ),
        (
            (11, "x = float32[2]; y = Unsqueeze(Unsqueeze(x, axes=[0]), axes=[0])"),
            Becomes("y = Unsqueeze(x)"),
        ),
        (
            "x = float32[2]; u = Unsqueeze(x, [0]); y = Unsqueeze(u, [0]); z = Neg(u)",
            Fails("nothing else reads u"),
        ),
    ),
    *rows(
        "merge-into-reshape",
        ("x = float32['a', 'b']; y = Squeeze(Unsqueeze(x, [1]), [1])", SAME),
        (
            "x = float32['a', 1, 3]; s = Squeeze(x, [1]); y = Unsqueeze(s, [0])",
            Becomes("CF/s_shape = Constant([1, -1, 3])", "y = Reshape(x, CF/s_shape)"),
        ),
        ("x = float32[2, 2]; y = Transpose(Flatten(x))", Fails("y keeps the order of the elements")),
        (
            "x = float32['a', 1, 'b']; y = Unsqueeze(Squeeze(x, [1]), [0])",
            Unknown("at most one size of the result is open"),
        ),
        ("x = float32[0, 1, 3]; y = Unsqueeze(Squeeze(x, [1]), [0])", Fails("no size of the result is 0")),
    ),
    *rows(
        "pick-sizes",
        (
            f"{SIZES}; y = Concat([b, a], axis=0)",
            Becomes("CF/y_axes = Constant([1, 0])", "y = Gather(s, CF/y_axes)"),
        ),
        (f"{SIZES}; y = Concat([a, b], axis=0)", Becomes("y = Identity(s)")),
        (f"{SIZES}; y = Concat([a, [7]], axis=0)", Fails("a Shape before it has all of those sizes")),
        (f"{SIZES}; y = Gather(s, 0)", Fails("it takes several steps to get them")),
    ),
    *rows(
        "split-without-sequence",
        (
            "x = float32[5]; y = SplitToSequence(x, 2); z = SequenceAt(y, -1)",
            Becomes("CF/y_split = Constant([2, 2, 1])", "y = Split(x, CF/y_split)", "z = Identity(y:2)"),
        ),
        (
            (11, "x = float32[5]; y = SplitToSequence(x, [1, 4]); z = SequenceAt(y, 0)"),
            Becomes("y = Split(x)", "z = Identity(y)"),
        ),
        (
            "x = float32['n']; y = SplitToSequence(x, 2); z = SequenceAt(y, 0)",
            Unknown("the size of x on its axis is known"),
        ),
        (
            "x = float32[4]; y = SplitToSequence(x, 2); z = SequenceLength(y)",
            Fails("only SequenceAt reads it"),
        ),
    ),
    *rows(
        "zero-initial-state",
        (
            f"{CELL}; y = LSTM(x, w, w, initial_h=zeros, initial_c=h, hidden_size=1, outputs=1)",
            Becomes("y = LSTM(x, w, w, h)"),
        ),
        (
            f"{CELL}; y = LSTM(x, w, w, initial_h=h, hidden_size=1, outputs=1)",
            Fails("it is given an initial state of zeros"),
        ),
    ),
    *rows(
        "fold-loop",
        (loop("Add(v, v)"), Becomes("y = Constant([8.0])")),
        (loop("Add(v, v)", start="float32[1]"), Fails("start is a constant")),
        (loop("Add(v, v)", start="Constant(1.0, shape=[0])"), Fails(NOT_EMPTY)),
        (loop("Tile(v, [32])"), Fails(SMALL)),
        (loop("RandomUniformLike(v)"), Fails(FOLDABLE_BODY)),
        (loop("Floor(Log(Exp(v)))"), Fails(FOLDABLE_BODY)),
        (loop("Neg(v)", count=10**9), Fails(FOLDABLE_BODY)),
    ),
    *rows("add-zero", ("x = bool[2]; y = Xor(x, False)", SAME)),
    *rows("or-true", ("x = bool[200, 200]; y = Or(x, True)", Fails("the result is under 16,384 bytes"))),
    *rows(
        "mul-by-one",
        ("x = float32['n']; y = Mul(x, ConstantOfShape(Shape(x), value=[1.0]))", SAME),
        ("x = float32['n']; y = Mul(x, ConstantOfShape(Shape(x)))", Fails("y/ConstantOfShape is all ones")),
    ),
    *rows(
        "neutral-broadcast",
        ((7, "x = float32[1]; y = Add(x, [0.0, 0.0])"), Fails("the model's opset has Expand")),
    ),
]
