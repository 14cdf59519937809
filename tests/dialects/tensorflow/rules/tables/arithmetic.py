from tests.rules.outcomes import Becomes, Fails, Unknown, rows

AS_IS = Becomes("y = Identity(x, ^c)")
FITS = "x has the shape of the result"
INTEGERS = Fails("the numbers are integers, whose order does not matter")
FINITE = Fails("the numbers cannot be NaN or infinite, or the profile is aggressive")
ABC = "x = float32[3]; a = Const(1.0); b = Const(2.0)"
IMAGE = "x = float32[1, 2, 2, 1]; w = Const(0.5, shape=[1, 1, 1, 2])"
CONV = "k = Conv2D(x, w, strides=[1, 1, 1, 1], padding='SAME')"
BIASED = "b = float32[2]; m = float32[1, 2]; c = Const([3.0, 4.0]); k = BiasAdd(m, b)"

ROWS = [
    *rows(
        "mul-by-one",
        ("x = float32[0]; c = Const([], dtype='float32'); y = Mul(x, c)", Fails("c is not empty")),
        ("x = float32[None, 3]; c = Const(1.0); y = Mul(x, c)", AS_IS),
        ("x = float32[None]; c = OnesLike(x); y = Mul(c, x)", AS_IS),
        ("x = float32[None]; c = Const([1.0, 1.0]); y = Mul(c, x)", Unknown(FITS)),
        ("x = float32[None]; c = Fill(Shape(x), 1.0); y = Mul(c, x)", AS_IS, "safe"),
        (
            "x = VariableV2(shape=[], dtype='float32'); c = Const(1.0); y = Mul(x, c); set = Assign(x, y)",
            Becomes("y = Snapshot(x, ^c)"),
        ),
        ("x = float32[2]; c = Const([1.0, 2.0]); y = Mul(c, x)", Fails("c is all ones")),
        ("x = float32[1]; y = Mul(x, [1.0, 1.0])", Fails(FITS)),
        ("x = uint32[2]; c = Const(1, dtype='uint32'); y = Mul(x, c)", Fails("c is all ones")),
        ("x = uint32[2]; c = Const(1, dtype='uint32'); y = Mul(x, c)", AS_IS, "safe"),
        ("x = complex64[2]; y = Mul(x, 1)", Fails("the numbers are real"), "safe"),
    ),
    *rows(
        "add-zero",
        ("x = float32[None, 2]; c = Const([0.0, -0.0]); y = BiasAdd(x, c)", AS_IS),
        ("x = float32[2]; c = Const(1e-40); y = AddV2(x, c)", AS_IS),
        ("x = float32[2]; c = Const(1e-40); y = AddV2(x, c)", Fails("c is all zeros"), "safe"),
    ),
    *rows(
        "sub-zero",
        ("x = float32[2]; c = Const(0.0); y = Sub(x, c)", AS_IS),
        ("x = float32[2]; y = Sub(0.0, x)", Fails("x is all zeros")),
    ),
    *rows(
        "div-by-one",
        ("x = int32[2]; c = Const(1); y = TruncateDiv(x, c)", AS_IS, "safe"),
        (
            "x = float32[2]; c = Const(1.0); y = TruncateDiv(x, c)",
            Becomes("y = Identity(x, ^c)", caution=True),
        ),
        ("x = float32[2]; y = TruncateDiv(x, 1.0)", Fails("the numbers are whole already"), "safe"),
    ),
    *rows(
        "zero-minus",
        ("x = float32[2]; c = Const(0.0); y = Sub(c, x)", Becomes("y = Neg(x, ^c)"), "safe"),
        ("x = uint8[2]; y = Sub(0, x)", Fails("the numbers have a sign"), "safe"),
    ),
    *rows(
        "neutral-broadcast",
        (
            "x = float32[1]; c = Const([1.0, 1.0]); y = Mul(x, c)",
            Becomes(
                "CF/y-broadcastto_shape-0 = Const([2], ^c)",
                "y = BroadcastTo(x, CF/y-broadcastto_shape-0, ^c)",
            ),
            "safe",
        ),
        ("x = float32[2]; y = Mul(x, [1.0, 1.0])", Fails("x may be smaller than the result")),
        (
            "x = float32[2]; y = BiasAdd(Const(0.0, shape=[1, 2, 2, 2]), x, data_format='NCHW')",
            Fails("it broadcasts along the last axis"),
            "safe",
        ),
    ),
    *rows(
        "or-true",
        ("x = bool[2]; c = Const(True); y = LogicalOr(x, c)", Becomes("y = Const([True, True], ^c, ^x)")),
        ("x = bool[None]; y = LogicalOr(x, True)", Unknown("every size of y is known")),
    ),
    *rows(
        "mul-by-zero",
        ("x = int32[2]; c = Const(0); y = Mul(x, c)", Becomes("y = Const([0, 0], ^c, ^x)"), "safe"),
        ("x = float32[1]; c = Const(0.0); y = Mul(c, x)", Becomes("y = Const([0.0], ^c, ^x)", caution=True)),
        ("x = float32[1]; y = Mul(x, 0.0)", FINITE, "safe"),
        ("x = float32[1]; y = Mul(x, 0.0)", FINITE, "grappler"),
        ("x = complex64[1]; y = Mul(x, 0)", Fails("the numbers are real")),
        ("x = int32[2]; y = Mul(OnesLike(x), 0)", Fails("the other operand is not all ones")),
    ),
    *rows(
        "matmul-by-zero",
        ("x = int32[1, 2]; c = Const([[0], [0]]); y = MatMul(x, c)", Becomes("y = Const([[0]], ^c, ^x)")),
        ("x = float32[1, 2]; y = MatMul(x, [[0.0], [0.0]])", FINITE, "safe"),
    ),
    *rows(
        "zero-over-x",
        ("x = int32[1]; c = Const(0); y = Div(c, x)", Becomes("y = Const([0], ^c, ^x)", caution=True)),
        (
            "x = int32[1]; y = Div(0, x)",
            Fails("the profile is aggressive, since the divisor may be 0"),
            "grappler",
        ),
    ),
    *rows(
        "forward-zeros",
        ("x = int32[None]; c = ZerosLike(x); y = Mul(c, x)", Becomes("y = Identity(c, ^x)"), "safe"),
        ("x = int32[None]; c = Const(0); y = Mul(c, x)", Fails("c has the shape of the result")),
        ("x = complex64[2]; y = Mul(ZerosLike(x), x)", Fails("a size of the complex result is open")),
    ),
    *rows(
        "matmul-by-zero",
        (
            "x = quint8[1, 1]; w = Const([[0]], dtype='quint8'); r = float32[()]; "
            "y = QuantizedMatMul(x, w, r, r, r, r); z = Neg(y[2])",
            Becomes(
                "CF/y-quantized_matmul_max_out = Const(2147483648.0, ^r, ^w, ^x)",
                "z = Neg(CF/y-quantized_matmul_max_out)",
                "y = Const([[0]], ^r, ^w, ^x)",
                caution=True,
            ),
        ),
    ),
    *rows(
        "div-by-const",
        (
            "x = float32[2]; c = Const(255.0); y = RealDiv(x, c)",
            Becomes("CF/y_recip = Reciprocal(c)", "y = Mul(x, CF/y_recip)", caution=True),
        ),
        (
            "x = float32[2]; c = Const(4.0); y = Xdivy(x, c)",
            Becomes("CF/y_recip = Reciprocal(c)", "y = MulNoNan(CF/y_recip, x)"),
        ),
        ("x = int32[2]; y = Div(x, 2)", Fails("the numbers are floats")),
    ),
    *rows(
        "push-const-down",
        (
            f"{ABC}; k = AddV2(a, x); y = AddV2(k, b)",
            Becomes("k = AddV2(b, a)", "y = AddV2(x, k)", caution=True),
        ),
        (f"{ABC}; k = Sub(x, a); y = Sub(k, b)", Becomes("k = Add(a, b)", "y = Sub(x, k)", caution=True)),
        (f"{ABC}; k = Sub(x, a); y = Sub(b, k)", Becomes("k = Add(b, a)", "y = Sub(k, x)", caution=True)),
        (f"{ABC}; k = Div(x, a); y = Mul(k, b)", Becomes("k = Div(b, a)", "y = Mul(x, k)", caution=True)),
        (
            "x = int32[3]; a = Const(2); k = Mul(x, a); y = Mul(k, a)",
            Becomes("k = Mul(a, a)", "y = Mul(x, k)"),
            "safe",
        ),
        (f"{ABC}; y = AddV2(AddV2(a, x), b)", INTEGERS, "safe"),
        (f"{ABC}; k = Mul(a, x); y = AddV2(k, b)", Fails("k is the same kind of op")),
        (f"{ABC}; k = AddV2(a, x); y = AddV2(k, b); z = Neg(k)", Fails("nothing else uses k")),
        (
            f"{ABC}; k = AddV2(a, x); y = AddV2(k, Const(1.0, after=[k]))",
            Fails("the constant does not wait for it"),
        ),
        (f"{ABC}; k = AddV2(a, a); y = AddV2(k, b)", Fails("k cannot fold by itself")),
        (f"{ABC}; y = AddV2(AddV2(a, x), b, device='/gpu:0')", Fails("all five nodes are on one device")),
        ("x = int32[3]; y = Sub(Sub(x, 1), 2)", Fails("the numbers are floats, as it subtracts or divides")),
        (
            "x = float16[3]; y = AddV2(AddV2(x, 1), 2)",
            Fails("the elements are numbers, and not 16-bit floats"),
        ),
        ("x = int32[1]; c = Const([1, 2]); y = AddV2(AddV2(x, x), c)", Fails("c is no larger than x")),
        (
            "x = int32[1]; c = Const(1); k = Add(x, x); y = Add(k, c)",
            Becomes("k = Add(c, x)", "y = Add(x, k)"),
        ),
    ),
    *rows(
        "push-bias-down",
        (f"{BIASED}; y = BiasAdd(k, c)", Becomes("k = BiasAdd(m, c)", "y = BiasAdd(k, b)", caution=True)),
        (f"{BIASED}; y = AddV2(k, 1.0)", Fails("y/y has the rank of an operand that it can replace")),
        (
            "m = float32[1, 2]; c = Const([3.0, 4.0]); y = BiasAdd(BiasAdd(m, c), c)",
            Fails("c, which it replaces, is not a constant"),
        ),
        (
            "m = float32[1, 2]; k = AddV2(m, m); y = BiasAdd(k, [1.0, 2.0])",
            Fails("an operand of k is a vector"),
        ),
        (
            "b = float32[2]; y = BiasAdd(Const([[1.0, 2.0]]), AddV2(b, b))",
            Fails("the constant is not what the bias is added to"),
        ),
    ),
    *rows(
        "group-sum-consts",
        (
            "x = int32[()]; a = Const(1); b = Const(2); y = AddN([a, x, b])",
            Becomes("CF/y_partial_split_2 = AddN(a, b)", "y = AddN(CF/y_partial_split_2, x)"),
            "safe",
        ),
        ("a = Const(1); y = AccumulateNV2([a, a, a], shape=[])", Becomes("y = AddN(a, a, a)")),
        ("x = float32[()]; a = Const(1.0); y = AddN([a, x, a])", INTEGERS, "safe"),
        ("a = Const(1); y = AddN([a, a])", Fails("it has three terms or more")),
        ("a = Const(1); y = AddN([a, a, a])", Fails("some term is not a constant")),
        ("x = int32[()]; y = AddN([x, x, Const(1)])", Fails("two terms or more are constants")),
    ),
    *rows(
        "mul-into-conv",
        (
            f"{IMAGE}; {CONV}; c = Const([2.0, 3.0]); y = Mul(k, c); z = NoOp(after=[k])",
            Becomes(
                "k/merged_input = Mul(w, c)",
                "y = Conv2D(x, k/merged_input)",
                "k is gone",
                "z = NoOp(^y)",
                caution=True,
            ),
        ),
        (
            f"{IMAGE}; {CONV}; y = Mul(k, [[2.0], [3.0]])",
            Fails("the scale is one number, or one for each output channel"),
        ),
        (f"{IMAGE}; {CONV}; y = Mul(k, 2.0); z = Neg(k)", Fails("nothing else reads k")),
        (f"{IMAGE}; {CONV}; y = Mul(k, 2.0, device='/gpu:0')", Fails("all four nodes are on one device")),
        (f"{IMAGE}; y = Mul(x, 2.0)", Fails("x is a convolution")),
        (
            f"x = Const([[[[1.0]]]]); w = Const([[[[2.0]]]]); {CONV}; y = Mul(k, 2.0)",
            Fails("k cannot fold by itself"),
        ),
    ),
]
