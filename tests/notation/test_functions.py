"""Functions in the notation."""

import pytest

from graphviz_core.analysis.interpreter.execution import run
from graphviz_core.dialects.loading import load, parse
from graphviz_core.dialects.saving import serialize
from graphviz_core.dialects.tensorflow.opset import PLAIN_OPS
from graphviz_core.ir.nodes import Ref
from graphviz_core.ir.tensors import Tensor
from graphviz_core.notation import NotationError, unparse

PROGRAM = """
def small(i: int32[()], total: float32):
    return Less(i, 3)

def double(x: float32):
    return Mul(x, 2)

def step(i: int32[()], total: float32):
    return AddV2(i, 1), double(total)

def one(x: float32):
    return 1.0

x = float32[()]
loop = While([0, x], cond=small, body=step)
y = If(Greater(x, 0), [loop[1]], then_branch=double, else_branch=one)
"""


@pytest.mark.parametrize(("x", "y"), [(1.5, 1.5 * 2**3 * 2), (-1.0, 1.0)])
@pytest.mark.parametrize("ending", [".fl", ".pb"])
def test_functions_run_as_they_are_written_also_after_saving(x, y, ending):
    model = load(serialize(parse(PROGRAM), ending.replace(".", "graph.")))
    feeds = {"x": Tensor.of(x, model.main["x"].attrs["dtype"])}
    assert not model.diagnostics
    assert run(model, feeds, ["y"]).values[Ref("y")].array == y


@pytest.mark.parametrize(
    "text",
    [
        "def f(x: float32[2, None], n: int32, u):\n    y = Neg(x)\n    return y, n\n\n",
        "def f():\n    return\n\ndef g(x: int8):\n    a = f()\n    return x\n\nx = int8[1]\ny = g(x)\n",
        '@function(name="a/b", after=[n], stateful=True, gradient="g")\n'
        "def a_b():\n    n = NoOp()\n    return\n\n",
        'def f(a_b: _Arg(T="int8", _note="kept", index=0, name="a/b")):\n    return a_b\n\n',
        "def f(x: int8):\n    y = f(x)\n    return x\n\n",
    ],
)
def test_text_as_it_is_written(text):
    assert unparse(parse(text)) == text


def test_a_function_has_state_if_its_body_has():
    model = parse(
        "def f(): return RandomUniform([1], dtype=float32)\ndef g(): return f()\ndef h(x): return x"
    )
    assert [function.stateful for function in model.functions.values()] == [True, True, False]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("def f(x):\n    y = Neg(x)", 2, "ends with its results"),
        ("def f(x):\n    return x\n    return x", 2, "the last line"),
        ("def f(x):\n    def g(): return\n    return", 2, "inside another"),
        ("def f(x, x): return x", 1, "'x' is taken"),
        ("def f(): return\ndef f(): return", 2, "'f' is taken"),
        ("def Relu(x): return x", 1, "'Relu' is taken"),
        ("def f(x=1): return x", 1, "plain arguments"),
        ("def f(x: Neg(1)): return x", 1, "the type of an argument"),
        ("def f(x) -> float32: return x", 1, "they are inferred"),
        ("@print\ndef f(): return", 1, "expected options"),
        ("@function(stateless=True)\ndef f(): return", 1, "no option 'stateless'"),
        ("c = Const(1)\ndef f(): return c", 2, "no node named 'c'"),
        ("def double(x): return x\ny = PartitionedCall([1], f=duoble)", 2, "Did you mean 'double'"),
    ],
)
def test_a_mistake_is_located(text, line, words):
    with pytest.raises(NotationError, match=words) as caught:
        parse(text)
    assert caught.value.line == line


def test_every_suggested_op_exists():
    assert set(PLAIN_OPS.notation.synonyms.values()) <= set(PLAIN_OPS.op_names())
