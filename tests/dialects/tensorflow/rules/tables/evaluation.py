from tests.rules.outcomes import Becomes, Fails, Unknown, rows

SIZE_LIMIT = Fails("the result is no larger than the inputs, or under 102,400 bytes")
HALVES = "y = Split(0, Const([1, 2]), num_split=2)"
ARRAY = "dtype='float32'); y = TensorArraySizeV3(a[0], a[1])"

ROWS = [
    *rows(
        "fold-node",
        ("y = AddV2(Const(2), Const(3))", Becomes("y = Const(5)")),
        ("x = bool[()]; c = Const(2, after=[x]); y = Neg(c)", Becomes("y = Const(-2, ^x)")),
        ("y = Mul(Const(1e-20), 1e-20)", Becomes("y = Const(0.0)", caution=True)),
        (
            "y = Mul(Const(1e-20), 1e-20)",
            Fails("no number is denormal, which some implementations take for zero"),
            "safe",
        ),
        ("y = Range(0, 25599, 1)", Becomes("y = Const(int32[25599])")),
        ("y = Range(0, 25600, 1)", SIZE_LIMIT),
        ("y = Tile(Const([1.0]), [25600])", Becomes("y = Const(float32[25600])")),
        ("y = Tile(Const([1.0]), [25601])", SIZE_LIMIT),
        ("y = Tile(Const([1.0, 2.0]), [4000000000])", SIZE_LIMIT, "safe"),
        ("y = Neg(Const(1.0, shape=[99999, 99999]))", Becomes("y = Const(float32[99999, 99999])")),
        ("x = int32[()]; y = Neg(x)", Fails("x is a constant")),
        ("y = RandomUniform([2], dtype='float32')", Fails("RandomUniform has no state or side effect")),
        ("y = op('Mystery')(Const(1))", Fails("foldlens knows what Mystery does")),
        ("y = LoopCond(True)", Fails("LoopCond computes plain values from its inputs")),
        ("y = FloorDiv(Const(1), 0)", Fails("its kernel runs")),
        ("y = AddV2(Const([1, 2]), [1, 2, 3])", Fails("its inputs go together")),
        ("y = StringLength(Const('fold'))", Fails("no input is a string")),
        ("y = StringLength(Const('fold'))", Becomes("y = Const(4)"), "safe"),
        ("y = SparseToDense([0], [2], Const(1), 0)", Fails("Grappler does not shun the name SparseToDense")),
        ("y = Reciprocal(Const(2))", Fails("its kernel runs")),
        ("y = Neg(Const(1), _tpu_replicate='a')", Fails("it is not marked for a TPU")),
        (
            "y = Neg(Const(1), _grappler_do_not_remove=True); z = Abs(y)",
            Fails("y is neither fetched nor an input"),
        ),
        ("y = Neg(Const(1)); z = Const(0)", Fails("its result is in use"), "safe", ["z"]),
        (HALVES, Fails("it has one output")),
    ),
    *rows(
        "fold-multi-output",
        (f"{HALVES}; z = Neg(y[1])", Becomes("CF/y-folded-1 = Const([2])", "z = Neg(CF/y-folded-1)")),
        (
            "y = Switch(Const(7), True); live = Neg(y[1]); dead = Neg(y[0])",
            Becomes("CF/y-folded-1 = Const(7)", "live = Neg(CF/y-folded-1)"),
        ),
        ("y = Switch(Const(7), True); dead = Neg(y[0])", Fails("a live output is in use")),
        (HALVES, Fails("y is neither fetched nor an input")),
        ("y = Neg(Const(1))", Fails("it has several outputs")),
    ),
    *rows(
        "fold-merge",
        (
            "x = int32[()]; y = Merge([x, Const(7)]); z = AddV2(y[0], y[1])",
            Becomes(
                "CF/y_const = Const(7, ^y)", "CF/y_index = Const(1, ^y)", "z = AddV2(CF/y_const, CF/y_index)"
            ),
        ),
        (
            "x = int32[()]; y = Merge([x, Const(7, after=[x])])",
            Fails("an input is a constant with no control input"),
        ),
        ("y = Merge([Const('a')]); z = Identity(y[0])", Fails("no input is a string")),
        ("y = Merge([Const(7)]); z = NoOp(after=[y])", Fails("an output is in use")),
        (
            "y = Merge([Const(7)]); z = Neg(y[0]); ConstantFolding.y_const = Const(7)",
            Fails("Grappler has not added ConstantFolding/y_const already"),
        ),
    ),
    *rows(
        "inferred-value",
        ("a = Const(2); y = Pack([a, a])", Becomes("y = Const([2, 2], ^a)")),
        (
            "x = int32[None]; s = Shape(x); y = ConcatV2([s, s], 0); z = AddN([x, [1, 2]])",
            Fails("shape inference has found its value"),
        ),
        ("a = Const(-1); y = Pack([a, a])", Fails("shape inference has found its value")),
        ("a = Const([-1]); y = ConcatV2([a, a], 0)", Fails("shape inference has found its value")),
    ),
    *rows(
        "known-element",
        (
            "x = PlaceholderWithDefault(False, shape=[]); y = LogicalNot(x)",
            Unknown("inference knows its value, although its inputs vary"),
            "safe",
        ),
        (
            "x = bool[None, 8]; s = Shape(x); i = Const(1); y = Gather(s, i)",
            Becomes("y = Const(8, ^i, ^s)"),
            "safe",
        ),
        (
            "x = bool[None, 8]; y = Gather(Shape(x), 0)",
            Unknown("inference knows its value, although its inputs vary"),
            "safe",
        ),
        ("y = Neg(Const(1.0))", Fails("its result is made of whole numbers"), "safe"),
        ("y = Identity(Const(1))", Fails("Identity is a plain computation"), "safe"),
    ),
    *rows(
        "static-shape",
        ("x = float32[2, 3]; y = Shape(x)", Becomes("y = Const([2, 3], ^x)")),
        ("x = float32[2]; y = Shape(x, _tpu_replicate='a')", Becomes("y = Const([2], ^x)")),
        (
            "x = PlaceholderWithDefault([1.0], shape=[None]); y = Shape(x)",
            Unknown("every size of x is known"),
            "safe",
        ),
        ("x = float32[2, 3]; y = Size(x)", Becomes("y = Const(6, ^x)")),
        ("x = float32[None, 3]; y = Rank(x)", Becomes("y = Const(2, ^x)")),
        (
            "x = float32[2]; p = bool[()]; s = Switch(x, p); y = Shape(s[1])",
            Becomes("ConstantFoldingCtrl/s_1 = Identity(s:1)", "y = Const([2], ^ConstantFoldingCtrl/s_1)"),
        ),
        ("x = float32[2, 3]; y = Shape(x)", Unknown("every size of x is known"), "grappler"),
        ("x = float32[None, 3]; y = Shape(x)", Unknown("every size of x is known")),
        ("x = float32[...]; y = Rank(x)", Unknown("the rank of x is known")),
        ("x = float32[0, 3]; y = Shape(x)", Fails("the first size is not 0")),
        ("x = float32[0, 3]; y = Shape(x)", Becomes("y = Const([0, 3], ^x)"), "safe"),
        ("x = float32[65536, 65536]; y = Size(x)", Fails("the answer fits in int32")),
        *(
            (
                "x = float32[1, None]; p = bool[()]; m = MatMul(Switch(x, p)[1], [[1.0]]); y = Shape(x)",
                *outcome,
            )
            for outcome in [
                (Becomes("y = Const([1, 1], ^x)", caution=True), "aggressive"),
                (Unknown("every size of x is known"), "safe"),
            ]
        ),
    ),
    *rows(
        "static-shape-n",
        (
            "a = bool[None]; b = bool[3]; y = ShapeN([a, b]); z = AddV2(y[0], y[1])",
            Becomes("CF/y-matshapes-1 = Const([3], ^y)", "z = AddV2(y, CF/y-matshapes-1)"),
        ),
        (
            "a = bool[None]; b = bool[3]; y = ShapeN([a, b]); z = Neg(y[0])",
            Unknown("every size of a is known"),
        ),
        ("a = bool[3]; y = ShapeN([a, a])", Fails("an output is in use")),
    ),
    *rows(
        "tensor-array-size",
        (f"a = TensorArrayV3(5, {ARRAY}", Becomes("y = Const(5, ^a)")),
        (f"a = TensorArrayV3(0, {ARRAY}", Fails("the size is not 0")),
        (f"a = TensorArrayV3(5, dynamic_size=True, {ARRAY}", Fails("a cannot grow")),
        ("h = resource[2]; y = TensorArraySizeV3(h, 0.0)", Fails("the handle comes straight from its array")),
    ),
    *rows(
        "fill-to-const",
        ("y = Fill([9999, 9999], 1.0)", Becomes("y = Const(float32[9999, 9999], ^y/dims, ^y/value)")),
        ("v = float32[()]; y = Fill([2], v)", Fails("v is a constant")),
    ),
    *rows(
        "like-to-const",
        ("x = int32[2]; y = OnesLike(x)", Becomes("y = Const([1, 1], ^x)")),
        ("x = int32[2]; y = ZerosLike(x)", Becomes("y = Const([0, 0], ^x)")),
        ("x = int32[None]; y = ZerosLike(x)", Unknown("every size of y is known")),
        ("x = complex64[2]; y = ZerosLike(x)", Fails("the elements are real numbers or booleans")),
    ),
]
