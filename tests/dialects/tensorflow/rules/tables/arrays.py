from tests.rules.outcomes import Becomes, Fails, Unknown, rows

AS_IS = "y = Identity(x, ^c)"
SLICED = "y = Identity(x, ^y/begin, ^y/end, ^y/strides)"
NESTED = "x = float32[2, 2]; r = Relu(x); y = ConcatV2([x, r], 0)"
GRADIENT = "y = BroadcastGradientArgs(Shape(a), Shape(b))"
VARIABLE = "x = VariableV2(shape=[2, 3], dtype='float32')"

ROWS = [
    *rows(
        "trivial-transpose",
        ("x = float32[1, 4, 2, 1]; c = Const([3, 1, 2, 0]); y = Transpose(x, c)", Becomes(AS_IS)),
        ("x = float32[1, 4, 2, 1]; c = Const([3, 1, 2, 0]); y = Shuffle(x, c)", Becomes(AS_IS)),
        ("x = float32[None, 2]; c = Const([0, 1]); y = Transpose(x, c)", Becomes(AS_IS)),
        ("x = float32[1, 3]; y = Transpose(x, [1, 0])", Fails("axis 1, which moves, has size 1")),
        ("x = float32[1, None]; y = Transpose(x, [1, 0])", Unknown("axis 1, which moves, has size 1")),
        (
            "x = float32[...]; y = Shuffle(x, [0]); z = Const(0)",
            Unknown("the rank of x is known"),
            "safe",
            ["z"],
        ),
        ("x = float32[1, 1]; c = int32[2]; y = Transpose(x, c)", Fails("c is a constant")),
        ("x = float32[1, 1]; y = Transpose(x, [0])", Fails("the permutation lists all 2 axes")),
        ("x = float32[1, 1]; c = Const([0, 0]); y = Transpose(x, c)", Fails("c is a permutation")),
    ),
    *rows(
        "trivial-shuffle",
        ("x = float32[()]; y = RandomShuffle(x)", Becomes("y = Identity(x)")),
        ("x = float32[1, 5]; y = RandomShuffle(x)", Becomes("y = Identity(x)")),
        ("x = float32[5, 1]; y = RandomShuffle(x)", Fails("the first axis of x has size 1")),
        ("x = float32[None, 1]; y = RandomShuffle(x)", Unknown("the first axis of x has size 1")),
        ("x = float32[...]; y = RandomShuffle(x)", Unknown("the rank of x is known")),
    ),
    *rows(
        "trivial-reverse",
        ("x = float32[1, 2, 1]; c = Const([0, 2]); y = ReverseV2(x, c)", Becomes(AS_IS)),
        ("x = float32[2, 1]; c = Const([-1], dtype='int64'); y = ReverseV2(x, c)", Becomes(AS_IS)),
        (
            "v = VariableV2(shape=[1], dtype='float32'); x = Identity(v); c = Const([0]); "
            "y = ReverseV2(x, c); u = AssignAdd(v, [1.0], after=[y])",
            Becomes("y = Snapshot(x, ^c)"),
            "safe",
        ),
        ("x = float32[2, 3]; y = ReverseV2(x, [0])", Fails("reversed axis 0 has size 1")),
        ("x = float32[None, 3]; y = ReverseV2(x, [0])", Unknown("reversed axis 0 has size 1")),
        ("x = float32[...]; y = ReverseV2(x, [0])", Unknown("the rank of x is known")),
        ("x = float32[1]; c = int32[1]; y = ReverseV2(x, c)", Fails("c is a constant")),
        ("x = float32[1]; y = ReverseV2(x, [5])", Fails("the node is well formed")),
    ),
    *rows(
        "merge-transposes",
        (
            "x = bool[2, 3, 4]; a = Const([1, 0, 2]); b = Const([0, 2, 1]); "
            "y = Transpose(Transpose(x, a), b)",
            Becomes("CF/y_perm = Const([1, 2, 0], ^a, ^b)", "y = Transpose(x, CF/y_perm)"),
        ),
        ("x = bool[2, 3]; y = Transpose(x, [1, 0])", Fails("x is a Transpose too")),
        (f"{VARIABLE}; y = Transpose(Transpose(x, [1, 0]), [1, 0])", Fails("x is not a live variable")),
        (
            "x = bool[2, 3]; y = Transpose(Transpose(x, [1, 0]), [0])",
            Fails("both permutations have one length"),
        ),
    ),
    *rows(
        "single-split",
        ("x = float32[4]; c = Const(0); y = Split(c, x, num_split=1)", Becomes(AS_IS)),
        ("x = float32[4]; y = Split(0, x, num_split=2)", Fails("it splits into one part")),
    ),
    *rows(
        "unit-tile",
        ("x = float32[...]; c = Const([1, 1]); y = Tile(x, c)", Becomes(AS_IS)),
        ("x = float32[...]; y = Tile(x, [1, 2])", Fails("every multiple is 1")),
    ),
    *rows(
        "zero-pad",
        ("x = float32[2]; c = Const([[0, 0]]); y = Pad(x, c)", Becomes(AS_IS)),
        ("x = float32[2]; y = Pad(x, [[0, 1]])", Fails("every padding is 0")),
    ),
    *rows(
        "single-pack",
        (
            "i = float32[3]; x = Relu(i); y = Pack([x], axis=1)",
            Becomes("CF/y_const_axis = Const(1, ^x)", "y = ExpandDims(x, CF/y_const_axis)"),
        ),
        ("x = float32[3]; y = Pack([x])", Fails("x is not an input of the graph")),
        ("x = float32[3]; y = Pack([x, x])", Fails("it packs one tensor")),
    ),
    *rows(
        "same-shape-reshape",
        ("x = bool[0, 0]; c = Const([0, -1]); y = Reshape(x, c)", Becomes(AS_IS, caution=True)),
        ("x = bool[0, 0]; y = Reshape(x, [0, -1])", Fails("the -1 does not stand for a second 0"), "safe"),
        ("x = float32[2, 3]; c = Const([-1, 3]); y = Reshape(x, c)", Becomes(AS_IS)),
        ("x = float32[2, 3]; y = Reshape(x, [3, 2])", Fails("the target is the shape of x")),
        ("x = float32[None, 3]; y = Reshape(x, [-1, 3])", Unknown("every size of x is known")),
    ),
    *rows(
        "empty-squeeze",
        ("x = float32[2, 3]; y = Squeeze(x)", Becomes("y = Identity(x)")),
        ("x = float32[2, 1]; y = Squeeze(x)", Fails("every axis is longer than 1")),
    ),
    *rows(
        "same-symbolic-shape",
        ("x = float32[None, 3]; c = Const([-1, 3]); y = Reshape(x, c)", Becomes(AS_IS), "safe"),
        ("x = float32[None, 3]; c = Shape(x); y = BroadcastTo(x, c)", Becomes(AS_IS), "safe"),
        ("x = float32[None, 3]; y = Reshape(x, [-1, 1])", Fails("x has the shape of the result"), "safe"),
        (
            "x = float32[None]; z = float32[None]; y = BroadcastTo(x, Shape(z))",
            Unknown("x has the shape of the result"),
            "safe",
        ),
    ),
    *rows(
        "constant-reshape-target",
        (
            "x = bool[None, 2, 3]; t = Pack([Gather(Shape(x), 0), Const(-1)]); y = Reshape(x, t)",
            Becomes("CF/y_shape = Const([-1, 6], ^t)", "y = Reshape(x, CF/y_shape)"),
            "safe",
        ),
        (
            "x = bool[None, None]; y = Reshape(x, Shape(x))",
            Unknown("at most one size of the result is open"),
            "safe",
        ),
        ("x = bool[None, 0]; y = Reshape(x, Shape(x))", Fails("no other size is 0"), "safe"),
        ("x = bool[None]; y = Reshape(x, [-1])", Fails("the target is not a constant yet"), "safe"),
    ),
    *rows(
        "merge-reshapes",
        (
            "x = bool[6]; a = Const([2, 3]); b = Const([3, 2]); y = Reshape(Reshape(x, a), b)",
            Becomes("y = Reshape(x, b, ^a)"),
        ),
        ("x = bool[6]; y = Reshape(x, [2, 3])", Fails("x is a reshape too")),
        (f"{VARIABLE}; y = Reshape(Reshape(x, [6]), [3, 2])", Fails("x is not a live variable")),
        (
            "x = bool[0, 4]; r = Reshape(x, [-1, 3]); y = Reshape(r, [0, -1])",
            Unknown("the target has no -1 beside a 0, which depends on the shape of r"),
            "safe",
        ),
    ),
    *rows(
        "full-slice",
        ("x = bool[None, 3]; y = Slice(x, [0, 0], [-1, 3])", Becomes("y = Identity(x, ^y/begin, ^y/size)")),
        ("x = bool[3]; y = Slice(x, [1], [-1])", Fails("it starts at 0 on every axis")),
        ("x = bool[3]; y = Slice(x, [0], [2])", Fails("the 2 elements that it takes are all of axis 0")),
    ),
    *rows(
        "full-strided-slice",
        ("x = bool[2, 3]; y = StridedSlice(x, [0], [2], [1])", Becomes(SLICED)),
        ("x = bool[None]; y = StridedSlice(x, [0], [0], [1], end_mask=1)", Becomes(SLICED), "safe"),
        ("x = bool[2]; y = StridedSlice(x, [0], [0], [1], ellipsis_mask=1)", Becomes(SLICED), "safe"),
        (
            "x = bool[2]; y = StridedSlice(x, [0], [0], [1], ellipsis_mask=1)",
            Fails("its end, 0, is the end of axis 0"),
        ),
        (
            "x = bool[3]; y = StridedSlice(x, [0, 0], [3, 1], [1, 1], ellipsis_mask=1)",
            Becomes(SLICED, caution=True),
        ),
        (
            "x = bool[3]; y = StridedSlice(x, [0, 0], [3, 1], [1, 1], ellipsis_mask=1)",
            Fails("its end, 1, is the end of axis 0"),
            "safe",
        ),
        ("x = bool[2]; y = StridedSlice(x, [0], [2], [2])", Fails("on axis 0 it starts at 0, with stride 1")),
        (
            "x = bool[1]; y = StridedSlice(x, [0], [1], [1], shrink_axis_mask=1)",
            Fails("it neither adds nor removes an axis"),
        ),
    ),
    *rows(
        "merge-concats",
        (
            f"{NESTED}; c = Const(0); z = ConcatV2([x, y], c)",
            Becomes("z = ConcatV2(x, x, r, c)", "y = NoOp()"),
        ),
        (f"{NESTED}; z = ConcatV2([x, y], -2)", Fails("both name the axis by the same number")),
        (f"{NESTED}; z = Neg(y)", Fails("its only user is another ConcatV2")),
        (f"{NESTED}; z = ConcatV2([x, x], 0, after=[y])", Fails("that user joins it to others")),
        (
            "c = Const([1]); y = ConcatV2([c, c], 0); z = ConcatV2([y, c], 0)",
            Fails("it cannot fold by itself"),
        ),
        (
            f"{NESTED}; a = Neg(x, device='/task:0'); b = Neg(x, device='/task:1'); "
            "z = ConcatV2([a, b, y], 0)",
            Fails("the parts are on one task"),
        ),
    ),
    *rows(
        "group-concat-consts",
        (
            "x = int32[1]; a = Const([1]); c = Const(0); y = ConcatV2([x, a, a], c)",
            Becomes("CF/y_partial_split_1 = ConcatV2(a, a, c)", "y = ConcatV2(x, CF/y_partial_split_1, c)"),
        ),
        (
            "x = int32[1]; a = Const([1]); y = ConcatV2([a, x, a], 0)",
            Fails("two constants or more stand side by side"),
        ),
        ("a = Const([1]); y = ConcatV2([a, a], 0)", Fails("it has three parts or more")),
        ("a = Const([1]); y = ConcatV2([a, a, a], 0)", Fails("some part is not a constant")),
    ),
    *rows(
        "reduce-no-axes",
        ("x = float32[...]; c = Const([], dtype='int32'); y = Sum(x, c)", Becomes(AS_IS)),
        ("x = float32[...]; y = Sum(x, [0])", Fails("the list of axes is empty")),
    ),
    *rows(
        "reduce-unit-dims",
        ("x = float32[4, 1]; c = Const([-1]); y = Mean(x, c, keep_dims=True)", Becomes(AS_IS)),
        ("x = float32[None, 1]; c = Const([1]); y = Max(x, c, keep_dims=True)", Becomes(AS_IS), "safe"),
        ("x = float32[None, 1]; y = Max(x, [1], keep_dims=True)", Unknown("every size of x is known")),
        ("x = float32[4, 1]; y = Mean(x, [1])", Fails("it keeps the reduced axes")),
        ("x = float32[4, 1]; y = Mean(x, [0], keep_dims=True)", Fails("reduced axis 0 has size 1")),
    ),
    *rows(
        "reduce-single-element",
        (
            "x = float32[1, 1]; c = Const([0]); y = Sum(x, c)",
            Becomes("CF/y_shape_const = Const([1], ^c)", "y = Reshape(x, CF/y_shape_const)"),
        ),
        ("x = float32[1]; y = Sum(x, [0])", Fails("the result is not a scalar")),
        ("x = float32[2, 1]; y = Sum(x, [0])", Fails("x has one element")),
        ("x = float32[1, 1]; y = Sum(x, [0], keep_dims=True)", Fails("it drops the reduced axes")),
    ),
    *rows(
        "full-reduction-axes",
        (
            "x = float32[None, 3]; c = int32[2]; y = Sum(x, c)",
            Becomes("CF/y-reduction_indices = Const([0, 1], ^c)", "y = Sum(x, CF/y-reduction_indices)"),
        ),
        ("x = float32[None, 3]; c = int32[1]; y = Sum(x, c)", Fails("it is sure to reduce every axis")),
        ("x = float32[()]; c = int32[0]; y = Sum(x, c)", Fails("x is not a scalar")),
        ("x = float32[3]; y = Sum(x, [0])", Fails("the axes are not a constant yet")),
    ),
    *rows(
        "broadcast-gradient-axes",
        (
            f"a = float32[2, 3]; b = float32[3]; {GRADIENT}; z = Neg(y[1])",
            Becomes("CF/y-bcastargs-1 = Const([0], ^y)", "z = Neg(CF/y-bcastargs-1)"),
        ),
        (
            f"a = float32[None, 3]; b = float32[3]; {GRADIENT}",
            Unknown("the sizes at axis 0, counted from the left, are known or the same"),
        ),
        (f"a = float32[2]; b = float32[3]; {GRADIENT}", Fails("they broadcast")),
    ),
    *rows(
        "symbolic-gradient-axes",
        (
            f"a = bool[None]; b = bool[1]; g = int32[None]; {GRADIENT}; z = Sum(g, y[1], keep_dims=True)",
            Unknown("what is summed has size 1 wherever both shapes have"),
            "safe",
        ),
        (
            f"a = float32[None, 3]; b = float32[3]; {GRADIENT}; z = Sum(a, y[1], keep_dims=True)",
            Becomes("CF/y-bcastargs-1 = Const([0], ^y)", "z = Sum(a, CF/y-bcastargs-1)"),
            "safe",
        ),
        (
            f"a = float32[None]; b = float32[None]; {GRADIENT}; z = Sum(a, y[1], keep_dims=True)",
            Unknown("no open size of a used side may have been broadcast"),
            "safe",
        ),
        (
            f"a = float32[None, 3]; b = float32[3]; {GRADIENT}; z = Sum(a, y[0])",
            Fails("only sums read the axes, and each keeps its axes or is reshaped"),
            "safe",
        ),
        ("s = int32[None]; y = BroadcastGradientArgs(s, s)", Unknown("s is a shape of known rank"), "safe"),
    ),
]
