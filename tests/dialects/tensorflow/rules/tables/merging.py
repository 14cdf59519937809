"""What the rules of the pass `merging` make of the node `y`."""

from tests.rules.outcomes import Becomes, Fails, Row

MERGED = Becomes("y is gone", "z = Sub(a, a)")
NO_TWIN = Fails("an older node has the same op, attributes and inputs")
NO_EQUAL = Fails("an older constant has the same value")
LONG = [1.0] * 99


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
]
