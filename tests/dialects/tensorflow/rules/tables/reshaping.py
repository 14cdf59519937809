"""What the rules of the pass `reshaping` make of the node `y`."""

from tests.dialects.tensorflow.rules.tables.merging import rows
from tests.rules.outcomes import Becomes, Fails

NOT_ONE = Fails("together they do what one transpose or one constant reshape does")
TURNED = "x = float32[2, 3]; p = Const([1, 0]); t = Transpose(x, p)"
BACK = "y = Transpose(e, p)"
FOLDED = "x = float32[6, 4]; s = Const([2, 3, 4]); r = Reshape(x, s)"
PARTS = "x = float32[4, 2]; s = Split(0, x, num_split=2); axis = Const({}); y = ConcatV2({}, axis)"


def cast(given, middle, wanted):
    return f"x = {given}[3]; c = Cast(x, DstT='{middle}'); y = Cast(c, DstT='{wanted}')"


ROWS = [
    *rows(
        "collapse-moves",
        (
            "x = float32[None, None]; a = Const(1); y = Squeeze(ExpandDims(x, a), squeeze_dims=[1])",
            Becomes("y = Identity(x, ^a)"),
        ),
        (
            "x = float32[None, 1, 3]; a = Const(0); y = ExpandDims(Squeeze(x, squeeze_dims=[1]), a)",
            Becomes("y = Reshape(x, Reshaping/y_shape, ^a)", "Reshaping/y_shape = Const([1, -1, 3], ^a)"),
        ),
        (
            "x = float32[1, 2, 3]; p = Const([2, 1, 0]); s = Const([3, 1, 2]); "
            "y = Reshape(Transpose(x, p), s)",
            Becomes("y = Transpose(x, Reshaping/y_perm, ^p, ^s)", "Reshaping/y_perm = Const([2, 0, 1], ^s)"),
        ),
        (f"{TURNED}; y = Reshape(t, [2, 3])", NOT_ONE),
        (f"{TURNED}; y = Reshape(t, [6])", NOT_ONE),
        ("x = float32[None, None, 1]; y = ExpandDims(Squeeze(x, squeeze_dims=[2]), 0)", NOT_ONE),
        (
            f"{TURNED}; y = Reshape(t, [3, 2]); z = Neg(t)",
            Fails("it alone reads another reshape or transpose"),
        ),
    ),
    *rows(
        "sink-transposes",
        (
            f"{TURNED}; c = Const([1.0, 2.0]); e = Mul(t, c); {BACK}",
            Becomes(
                "Reshaping/e = Mul(x, Reshaping/c_transposed, ^p)",
                "Reshaping/c_transposed = Const([[1.0], [2.0]], ^c)",
                "y = Transpose(Reshaping/e, Reshaping/y_perm)",
                "Reshaping/y_perm = Const([0, 1], ^p)",
            ),
        ),
        (f"{TURNED}; e = Softmax(t); {BACK}", Fails("e comes from an elementwise op")),
        (f"{TURNED}; e = BiasAdd(t, [1.0, 2.0]); {BACK}", Fails("e comes from an elementwise op")),
        (
            f"{TURNED}; w = float32[3, 2]; e = Mul(t, w); {BACK}",
            Fails("only transposes, constants and scalars enter those ops"),
        ),
        (f"{TURNED}; e = Relu(t); {BACK}; z = Neg(e)", Fails("nothing else reads those ops")),
        (
            "x = float32[2, 2, 2]; e = Sub(Transpose(x, [1, 0, 2]), Transpose(x, [0, 2, 1])); "
            "y = Transpose(e, [1, 0, 2])",
            Fails("those transposes have one permutation"),
        ),
        (
            f"{TURNED}; y = Transpose(Relu(t), [0, 1]); z = Neg(t)",
            Fails("it undoes those moves, or nothing else reads them"),
        ),
        (
            f"{TURNED}; c = Const([[[2.0]]]); y = Transpose(Mul(t, c), [0, 2, 1])",
            Fails("those transposes have one permutation"),
        ),
    ),
    *rows(
        "sink-reshapes",
        (
            f"{FOLDED}; b = Const([1.0, 2.0, 3.0, 4.0]); e = BiasAdd(r, b); "
            "k = Const([6, 4]); y = Reshape(e, k)",
            Becomes("Reshaping/e = BiasAdd(x, b, ^s)", "y = Identity(Reshaping/e, ^k)"),
        ),
        (
            f"{FOLDED}; e = Relu(r); k = Const([24]); y = Reshape(e, k)",
            Becomes("Reshaping/e = Relu(x, ^s)", "y = Reshape(Reshaping/e, k)"),
        ),
        (
            f"{FOLDED}; y = Reshape(Mul(r, [[1.0], [2.0], [3.0]]), [6, 4])",
            Fails("each constant spans only axes that stay"),
        ),
        (
            f"{FOLDED}; w = float32[24]; y = Reshape(Mul(r, Reshape(w, s)), [6, 4])",
            Fails("those reshapes all make [2,3,4] of [6,4]"),
        ),
        (f"{FOLDED}; y = ExpandDims(Relu(r), 0)", Fails("it has a target that means the same for x")),
    ),
    *rows(
        "transpose-into-product",
        (f"{TURNED}; y = MatMul(x, t)", Becomes("y = MatMul(x, x, ^p)", caution=True)),
        (f"{TURNED}; y = MatMul(x, Neg(t))", Fails("a factor comes from a transpose of its last two axes")),
        (f"{TURNED}; y = BatchMatMulV2(t, x)", Becomes("y = BatchMatMulV2(x, x, ^p)", caution=True)),
        (
            "x = complex64[2, 3]; y = BatchMatMulV2(x, Transpose(x, [1, 0]))",
            Fails("the numbers are real, since it would also conjugate"),
        ),
    ),
    *rows(
        "merge-casts",
        (cast("int32", "int64", "int32"), Becomes("y = Identity(x)")),
        (cast("bool", "int32", "float32"), Becomes("y = Cast(x)")),
        (cast("int16", "float32", "float16"), Becomes("y = Cast(x)")),
        (cast("int32", "float32", "int32"), Fails("float32 holds every int32")),
        (cast("int64", "float64", "int64"), Fails("float64 holds every int64")),
        (cast("int8", "uint16", "int32"), Fails("uint16 holds every int8")),
        (cast("bfloat16", "float16", "float32"), Fails("float16 holds every bfloat16")),
        (cast("int32", "float64", "int8"), Fails("a cast to int8 is the same from both")),
    ),
    *rows(
        "rejoin-split",
        (PARTS.format(0, "[s[0], s[1]]"), Becomes("y = Identity(x, ^axis, ^s)")),
        (PARTS.format(0, "[s[1], s[0]]"), Fails("it joins all the parts of s in order")),
        (PARTS.format(1, "[s[0], s[1]]"), Fails("x has the shape of the result")),
    ),
    *rows(
        "drop-empty-parts",
        (
            "x = float32[2, 3]; e = float32[2, 0]; a = Const(-1); y = ConcatV2([x, e, x], a)",
            Becomes("y = ConcatV2(x, x, a, ^e)"),
        ),
        ("x = float32[0, 3]; y = ConcatV2([x, x], 1)", Fails("some of its parts are empty, but not all")),
    ),
]
