"""What the rules of the pass `merging` make of the node `y`."""

from tests.rules.outcomes import Becomes, Fails, Row

MERGED = Becomes("y is gone", "z = Sub(a, a)")
NO_TWIN = Fails("an older node has the same op, attributes and inputs")
NO_EQUAL = Fails("an older constant has the same value")
LONG = [1.0] * 99
SIZES = "x = float32[None, 3]; a = Shape(x); y = Shape({}); z = Sub(a, y)"
STEP = "v = VariableV2(shape=[3], dtype='float32'); x = float32[3]; step = AssignAdd(v, x)"
BRANCH = "x = float32[3]; p = bool[()]; s = Switch(x, p)"
GATES = "x = float32[3]; a = Assert(Const(True), [x]); b = Assert(Const(True), [x])"
MANY = "; ".join(f"g{n} = Neg(x); u{n} = Abs(x, after=[y])" for n in range(6))
NOT_IMPLIED = Fails("another input comes after a control input")


def rows(rule, *cases):
    return [Row(rule, graph, expected, "deploy", *fetch) for graph, expected, *fetch in cases]


def pair(a, y):
    return f"x = float32[3]; p = bool[()]; a = {a}; y = {y}; z = Sub(a, y)"


ROWS = [
    *rows(
        "equal-constants",
        (pair("Const(2.0)", "Const(2.0)"), MERGED),
        (pair("Const(nan)", "Const(nan)"), MERGED),
        (pair("Const(1.0, shape=[99])", f"Const({LONG})"), MERGED),
        (pair(f"Const({[*LONG, 2.0]})", f"Const({[*LONG, 2.0]})"), MERGED),
        (pair(f"Const({[*LONG, 2.0]})", f"Const({[*LONG, 3.0]})"), NO_EQUAL),
        (pair(f"Const({[*LONG, 2.0]})", "Const(1.0, shape=[100])"), NO_EQUAL),
        (pair("Const(0.0)", "Const(-0.0)"), NO_EQUAL),
        (pair("Const(2.0)", "Const([2.0])"), NO_EQUAL),
        (pair("Const(2.0)", "Const(2.0, after=[x])"), NO_EQUAL),
        (pair("Const(2.0)", "Const(2.0, device='/cpu:1')"), NO_EQUAL),
        ("a = Const(0); y = Const(0.0); z = Neg(y)", NO_EQUAL),
        ("a = Const(['s']); y = Const(['s']); z = Equal(a, y)", Becomes("y is gone", "z = Equal(a, a)")),
        (pair("Const(2.0)", "Neg(x)"), Fails("it is a constant")),
        (
            "a = Const([1.0]); y = Const([1.0]); z = InplaceAdd(y, [0], a)",
            Fails("no op of the graph writes into a tensor that it reads"),
        ),
    ),
    *rows(
        "common-subexpression",
        (pair("Tanh(x)", "Tanh(x)"), MERGED),
        (pair("Tanh(x)", "Tanh(x, _class=['loc:@p'])"), MERGED),
        (pair("Tanh(x)", "Tanh(x, after=[p])"), NO_TWIN),
        (pair("LeakyRelu(x, alpha=0.1)", "LeakyRelu(x, alpha=0.2)"), NO_TWIN),
        (pair("Tanh(x)", "Tanh(x)"), Becomes("a is gone", "z = Sub(y, y)"), ("y", "z")),
        (pair("Tanh(x)", "Tanh(x)"), Fails("y is neither fetched nor an input"), ("a", "y")),
        (
            "x = float32[3]; p = bool[()]; a = Switch(x, p); y = Switch(x, p); z = Sub(a[1], y[1])",
            Becomes("y is gone", "z = Sub(a:1, a:1)"),
        ),
        (
            "x = float32[3]; a = Neg(x); y = Neg(x); z = Abs(x, after=[y])",
            Becomes("y is gone", "z = Abs(x, ^a)"),
        ),
        (
            "s = int32[1]; a = RandomUniform(s, dtype='float32'); y = RandomUniform(s, dtype='float32')",
            Fails("RandomUniform only computes from its inputs"),
        ),
        (
            pair("Enter(x, frame_name='loop')", "Enter(x, frame_name='loop')"),
            Fails("Enter only computes from its inputs"),
        ),
    ),
    *rows(
        "reuse-sizes",
        (SIZES.format("Relu(x)"), MERGED),
        (SIZES.format("Concat(0, [x, x])"), Fails("an earlier node gives the same sizes")),
        ("x = float32[3]; y = Neg(x)", Fails("its result is made of sizes with formulas")),
        (
            SIZES.format("Relu(x)"),
            Fails("there is one fetch, so every run feeds the same inputs"),
            ("a", "z"),
        ),
        (
            "x = float32[None]; p = bool[()]; s = Switch(x, p); a = Shape(x); y = Shape(s[1]); z = Sub(a, y)",
            Fails("no branch, loop or state lies before it or a"),
        ),
    ),
    *rows(
        "drop-gradient-marker",
        ("x = float32[3]; y = PreventGradient(x)", Becomes("y = Identity(x)")),
        (f"{STEP}; y = StopGradient(v)", Fails("v is not a live variable")),
    ),
    *rows(
        "same-type-cast",
        ("x = int32[3]; y = Cast(x, DstT='int32')", Becomes("y = Identity(x)")),
        ("x = int32[3]; y = Cast(x, DstT='int64')", Fails("x is int64 already")),
    ),
    *rows(
        "bypass-identity-n",
        (
            f"{GATES}; w = Abs(x); y = IdentityN([x, w]); z = Neg(y[1])",
            Becomes("y is gone", "z = Neg(w, ^x)"),
        ),
        (
            f"{BRANCH}; y = IdentityN([x, s[1]]); z = Neg(y[0])",
            Becomes(
                "y is gone", "z = Neg(x, ^ConstantFoldingCtrl/s_1)", "ConstantFoldingCtrl/s_1 = Identity(s:1)"
            ),
        ),
        (
            f"{BRANCH}; y = IdentityN([x, s[1]]); z = Merge([y[0], s[0]])",
            Fails("its users can wait for all of its inputs"),
        ),
    ),
    *rows(
        "skip-unread-work",
        (f"{STEP}; y = Mul(step, x); z = Neg(x, after=[y])", Becomes("y = NoOp(^step, ^x)")),
        (f"{STEP}; y = Mul(step, x); z = Neg(y)", Fails("it is waited for, but not read")),
        (
            f"{STEP}; y = AssignSub(v, x); z = Neg(x, after=[y])",
            Fails("AssignSub only computes, and anchors no branch"),
        ),
        (
            f"{BRANCH}; y = Identity(s[1]); z = Neg(x, after=[y])",
            Fails("Identity only computes, and anchors no branch"),
        ),
    ),
    *rows(
        "bypass-no-op",
        (
            f"{GATES}; y = NoOp(after=[a, b]); z = Neg(x, after=[y])",
            Becomes("y is gone", "z = Neg(x, ^a, ^b)"),
        ),
        (f"x = float32[3]; y = NoOp(after=[g0, g1, g2, g3, g4, g5]); {MANY}", Fails("it saves few edges")),
        (f"{GATES}; y = NoOp(after=[a]); z = Merge([x], after=[y])", Fails("no Merge waits for it")),
    ),
    *rows(
        "drop-implied-control",
        (f"{GATES}; w = Neg(x, after=[a]); y = Abs(w, after=[a, b])", Becomes("y = Abs(w, ^b)")),
        (f"{GATES}; w = NoOp(after=[a]); y = Abs(x, after=[a, w])", Becomes("y = Abs(x, ^w)")),
        (f"{GATES}; w = Merge([Neg(x, after=[a]), x]); y = Abs(w[0], after=[a])", NOT_IMPLIED),
        (f"{GATES}; w = ControlTrigger(after=[a]); y = Abs(x, after=[a, w])", NOT_IMPLIED),
    ),
]
