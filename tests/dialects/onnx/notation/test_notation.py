"""ONNX in the notation: what a text means to ONNX's own checker and evaluator, and saving as text."""

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

from graphviz_core.dialects.loading import load, parse
from graphviz_core.dialects.saving import serialize
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.notation import NotationError, format_node, unparse

HEADER = 'dialect("onnx", opset=18)\n'
X = HEADER + 'x = float32["batch", 4]\n'
FEED = np.arange(-2, 6, dtype=np.float32).reshape(2, 4)

BRANCHES = """
def double(v):
    return Mul(v, 2)

def negate(v):
    return Neg(v)

p = Greater(ReduceSum(x, keepdims=False), 0)
y = If(p, then_branch=double, else_branch=negate, captured=[x])
"""
LOOP = """
def step(i: int64[()], go: bool[()], total: float32["batch", 4], outer):
    return go, Add(Add(total, outer), 1)

y = Loop(3, True, x, body=step, captured=[x])
"""

MEANINGS = [
    ("y = Mul(Add(x, 1), 0.5)", [(FEED + 1) / 2]),
    ("y = Clip(x, None, 3)", [np.minimum(FEED, 3)]),
    ("y = Clip(x, max=3)", [np.minimum(FEED, 3)]),
    ("y = Concat(x, Neg(x), axis=0)", [np.concatenate([FEED, -FEED])]),
    ("y = Concat([x, x], axis=1)", [np.hstack([FEED, FEED])]),
    ("y = Slice(x, [0], [4], axes=[1], steps=[2])", [FEED[:, ::2]]),
    ("target = [-1, 2]; y = Reshape(x, target)", [FEED.reshape(-1, 2)]),
    ("y = Cast(x, to=int8)", [FEED.astype(np.int8)]),
    ("y = Where(Less(x, 0), 0, 1.5)", [np.where(FEED < 0, 0, 1.5).astype(np.float32)]),
    ("y = ConstantOfShape(Shape(x), value=[7])", [np.full((2, 4), 7, np.int64)]),
    ("y = QuantizeLinear(x, 0.5, 128)", [(FEED * 2 + 128).astype(np.uint8)]),
    ("w = Initializer(1.0, shape=[4, 1]); y = MatMul(x, w)", [FEED.sum(1, keepdims=True)]),
    ("s = Split(x, [1, 3], axis=1)", [FEED[:, :1], FEED[:, 1:]]),
    ("s = Split(x, axis=1, num_outputs=2); y = Sub(s[1], s[0])", [FEED[:, 2:] - FEED[:, :2]]),
    ("t = TopK(x, [1])", [FEED[:, 3:], np.full((2, 1), 3, np.int64)]),
    ("d = Dropout(x); y = Not(d[1])", [np.zeros((2, 4), bool)]),
    ("a = Neg(x); b = Abs(a); return b, a", [abs(FEED), -FEED]),
    ("def twice(v): return Add(v, v)\ny = twice(twice(x))", [FEED * 4]),
    (BRANCHES, [FEED * 2]),
    (LOOP, [FEED * 4 + 3]),
]


def as_proto(model):
    proto = onnx.load_from_string(serialize(model, "model.onnx"))
    onnx.checker.check_model(proto, full_check=True)
    return proto


@pytest.mark.parametrize(("text", "expected"), MEANINGS)
def test_a_text_computes_what_it_says_also_after_a_round_trip(text, expected):
    model = parse(X + text)
    reread = load(serialize(load(as_proto(model), as_saved=True), "model.fl"))
    for each in (model, reread):
        results = ReferenceEvaluator(as_proto(each)).run(None, {"x": FEED})
        for result, value in zip(results, expected, strict=True):
            np.testing.assert_array_equal(result, value, strict=True)


@pytest.mark.parametrize(
    "text",
    [
        'x = float32["batch", None, 3]\nc = Constant([1, 2])\ny = Resize(x, None, None, c, axes=[1, 2])\n',
        'x = float32[2]\ny = Cast(x, to="int8", outputs=["the result"])\nreturn y, x\n',
        'x = float32[2]\nblock.d = Dropout(x, outputs=2, name="/block/d")\n',
        'w = Initializer([1], dtype="int32")\ny = op("Odd")(w, None, w, k=1, output_dtypes=[int8])\n',
    ],
)
def test_text_as_it_is_written(text):
    assert unparse(parse(f"{HEADER}\n{text}")) == f"{HEADER}\n{text}"


def test_the_interface_and_the_opsets_of_a_file_survive():
    original = onnx.parser.parse_model("""
        <ir_version: 9, opset_import: ["": 13, "ai.onnx.ml": 2, "mine": 4]>
        g (float[N, 2] "in.put", float[2] w) => (float[N, 2] second, int64[M] first) <float[2] w = {1, 2}> {
            ["/a/Scaler"] scaled = ai.onnx.ml.Scaler <offset = [0.0], scale = [2.0]> ("in.put")
            ["/a/Add"] second = Add(scaled, w)
            first = mine.Op(second)
        }""")
    saved = as_proto(load(serialize(load(original), "model.fl")))
    assert saved.opset_import == original.opset_import
    assert (saved.graph.input, saved.graph.output) == (original.graph.input, original.graph.output)
    assert [node.output for node in saved.graph.node] == [node.output for node in original.graph.node]


def test_a_files_calls_are_inlined_unless_it_is_opened_as_saved():
    text = f"{X}def flip(v): return Neg(v)\ny = flip(x)".encode()
    ops = [[node.op for node in load(text, as_saved=as_saved).main] for as_saved in (False, True)]
    assert ops == [["Input", "Neg"], ["Input", "local.flip"]]


def test_what_it_cannot_hold_is_refused():
    weight = onnx.numpy_helper.from_array(np.arange(10_001), "w")
    graph = onnx.helper.make_graph([], "g", [], [onnx.helper.make_empty_tensor_value_info("w")], [weight])
    with pytest.raises(FoldlensError, match=r"at 'w', it holds 10,001 values.*Save it as \.onnx"):
        unparse(load(onnx.helper.make_model(graph)))


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ('dialect("onxn")', 1, "Did you mean 'onnx'"),
        ('dialect("onnx", opset="new")', 1, "the number of an opset"),
        ('dialect("onnx", version=18)', 1, "as in opset=18"),
        ('x = float32[1]\ndialect("onnx")', 2, "before anything else"),
        (X + "y = Conv2D(x, x)", 3, "Did you mean 'Conv'"),
        (X + "y = torch.cat(x, x)", 3, "Did you mean 'Concat'"),
        (X + "y = Gelu(x)", 3, "opset=20"),
        (X + "y = ai.onnx.ml.Binarizer(x)", 3, 'domains={"ai.onnx.ml"'),
        (X + "y = Add(x)", 3, "needs the input 'B'"),
        (X + "y = Add(x, x, x)", 3, "Add(A, B)"),
        (X + "y = Add(x, x, B=x)", 3, "given twice"),
        (X + "y = Concat(x, x)", 3, "needs the attribute 'axis'"),
        (X + "y = Relu(x, after=[x])", 3, "no attribute 'after'"),
        (X + "y = Relu(x)\nz = Neg(y[1])", 3, "cannot have 2 outputs"),
        (X + "y = Reshape(x, [2.5])", 3, "int64 cannot hold 2.5"),
        (X + "n = 1\ny = Add(n, 0.5)", 3, "this is int64, but line 4"),
        (X + "def f(v): return f(v)", 3, "calling itself"),
        (X + 'y = If(True, then_branch="f", else_branch="f")', 3, "no function named 'f'"),
        (X + 'y = op("my.Op")(x, k=shape([1]))', 3, "cannot hold this value for 'k'"),
        (X + 'y = op("my.Op")(x, omitted_inputs=[9])', 3, "is not written"),
        (X + 'y = op("Input")()', 3, "needs the attribute 'dtype'"),
        (X + "def f(v): return v\ny = Neg(f(x)[1])", 4, "returns only 1 result"),
        (X + "def f(): return Neg(x)", 3, "only its own arguments"),
        (X + "def f(v): return v\ny = If(True, x, then_branch=f, else_branch=f)", 4, "captured=["),
    ],
)
def test_a_mistake_is_located(text, line, words):
    with pytest.raises(NotationError) as caught:
        parse(text)
    assert words in caught.value.reason
    assert caught.value.line == line


def test_a_node_is_shown_with_the_names_of_its_file():
    model = parse(X + 'top = Constant(6.0, name="act.top"); y = Clip(x, None, top, name="/act/Clip")')
    assert format_node(model.main["/act/Clip"], model.opset) == "/act/Clip = Clip(x, None, act.top)"


def test_every_suggested_op_exists():
    opset = parse(HEADER).opset
    assert set(opset.notation.synonyms.values()) <= set(opset.op_names())
