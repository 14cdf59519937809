"""Reading and writing the notation."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphviz_core.dialects import dialect_named
from graphviz_core.dialects.loading import load, parse
from graphviz_core.dialects.tensorflow.opset import PLAIN_OPS
from graphviz_core.ir import dtypes
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import FunctionRef, Node, Ref, StoredShape
from graphviz_core.ir.tensors import Tensor, compact
from graphviz_core.notation import NotationError, format_node, unparse
from tests.dialects.tensorflow.files.builders import SAMPLES, wiring

X = "x = float32[2]; "
STORABLE = [d for d in dtypes.BY_NAME.values() if not d.is_ref and d.kind not in ("handle", "string")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a.b = Neg(x, after=[x])", {"a/b": "Neg x ^x"}),
        ('n = Neg(x, name="a b:1"); y = Abs(n)', {"a b:1": "Neg x", "y": "Abs a b:1:0"}),
        ("y = Relu(Mul(x, 2))", {"y/Mul/y": "Const", "y/Mul": "Mul x y/Mul/y", "y": "Relu y/Mul"}),
        ("y = Add(Neg(x), Neg(x))", {"y/Neg": "Neg x", "y/Neg_1": "Neg x", "y": "Add y/Neg y/Neg_1"}),
        ("y = Add(x, 1); y.y = Neg(x)", {"y/y_1": "Const", "y": "Add x y/y_1", "y/y": "Neg x"}),
        ("s = Unpack(x, num=2); y = Sub(s[1], s[0])", {"s": "Unpack x", "y": "Sub s:1 s"}),
        ("y = ConcatV2([x, x], 0)", {"y/axis": "Const", "y": "ConcatV2 x x y/axis"}),
        ("y = ConcatV2(x, x, 0)", {"y/axis": "Const", "y": "ConcatV2 x x y/axis"}),
        ("y = Reshape(x, shape=[2])", {"y/shape": "Const", "y": "Reshape x y/shape"}),
        ("n = Size(x); y = Reshape(x, [n])", {"n": "Size x", "y/Pack": "Pack n", "y": "Reshape x y/Pack"}),
        ('y = Neg(node("gone"))', {"y": "Neg gone"}),
        ("y = Mystery(x, x)", {"y": "Mystery x x"}),
        ('y = op("Relu")(x, x)', {"y": "Relu x x"}),
        ("NoOp(after=x)", {"NoOp": "NoOp ^x"}),
    ],
)
def test_wiring(text, expected):
    assert wiring(parse(X + text).main) == {"x": "Placeholder", **expected}


@pytest.mark.parametrize(
    ("text", "attr", "expected"),
    [
        ("y = float32[None, -1, 3]", "shape", StoredShape((None, None, 3))),
        ("y = float32[None]", "shape", StoredShape((None,))),
        ("y = float32[...]", "shape", StoredShape(None)),
        ("y = float32[()]", "shape", StoredShape(())),
        (X + "y = AddN(x, x, x)", "N", 3),
        (X + "y = MatMul(x, x)", "transpose_a", False),
        (X + "y = LeakyRelu(x, alpha=0.1)", "alpha", 0.10000000149011612),
        (X + "y = Cast(x, DstT=int8)", "DstT", dtypes.INT8),
        (X + "y = IdentityN([x, 1])", "T", (dtypes.FLOAT32, dtypes.INT32)),
        (X + "y = Sum(x, int64[1])", "Tidx", dtypes.INT64),
        (X + "y = Relu(Mystery(x))", "T", dtypes.UNKNOWN),
        (X + 'y = PartitionedCall([x], Tout=[float32], f="g")', "f", FunctionRef("g")),
        ("y = Mystery(a=[1, 2.5])", "a", (1.0, 2.5)),
        ('y = Mystery(**{"name": shape([1])})', "name", StoredShape((1,))),
        (
            """
            y = NextIteration(step)
            step = Add(m, 1)
            m = Merge(y, Enter(int64[()], frame_name="loop"))
            """,
            "T",
            dtypes.INT64,
        ),
    ],
)
def test_attributes(text, attr, expected):
    assert parse(text).main["y"].attrs[attr] == expected


@pytest.mark.parametrize(
    ("text", "name", "dtype", "values"),
    [
        ("c = Const([[1], [2]])", "c", "int32", [[1], [2]]),
        ("c = 4294967296", "c", "int64", 4294967296),
        ("c = Const([1, -inf])", "c", "float32", [1.0, -np.inf]),
        ("c = Const([1, 2, 3, 4], shape=[2, 2])", "c", "int32", [[1, 2], [3, 4]]),
        ("c = Const([1 - 2j, -3j])", "c", "complex128", [1 - 2j, -3j]),
        ('c = Const(["é", b"\\xff"])', "c", "string", [b"\xc3\xa9", b"\xff"]),
        ("y = Mul(2, float16[2])", "y/x", "float16", 2.0),
        (X + "y = ReverseV2(x, [0])", "y/axis", "int32", [0]),
        (X + "y = Reshape(x, [])", "y/shape", "int32", []),
        ("y = Range(0, 1.5, 1)", "y/start", "float32", 0.0),
        ("y = Sqrt(4)", "y/x", "float32", 4.0),
        ('y = Neg(1, T="int8")', "y/x", "int8", 1),
    ],
)
def test_constants(text, name, dtype, values):
    value = parse(text).main[name].attrs["value"]
    assert (value.dtype.name, value.array.tolist()) == (dtype, values)


def test_a_splat_is_not_expanded():
    value = parse("c = Const(0.0, shape=[100000, 100000])").main["c"].attrs["value"]
    assert (value.shape, compact(value.array).size) == ((100000, 100000), 1)


@pytest.mark.parametrize(
    ("text", "line", "column", "words"),
    [
        (X + "\ny = Rleu(x)", 2, 5, "Did you mean 'Relu'"),
        ("\n    x = float32[2]\n    y = Relu(xx)", 3, 14, "Did you mean 'x'"),
        ("é = float32[2]; y = Sum(é, 0, keepdims=True)", 1, 31, "Did you mean 'keep_dims'"),
        ("x = flaot32[2]", 1, 5, "Did you mean 'float32'"),
        ("x = float[2]", 1, 5, "Did you mean 'float32'"),
        ("x = i64[2]", 1, 5, "Did you mean 'int64'"),
        (X + "y = Cast(x, DstT=tf.double)", 1, 34, "Did you mean 'float64'"),
        (X + "y = ReduceSum(x, 0)", 1, 21, "Did you mean 'Sum'"),
        (X + "y = tf.math.reduce_mean(x, 0)", 1, 21, "Did you mean 'Mean'"),
        (X + "y = tf.nn.bias_add(x, x)", 1, 21, "Did you mean 'BiasAdd'"),
        (X + "y = np.multiply(x, x)", 1, 21, "Did you mean 'Mul'"),
        ("a = Const(1)\nb = Neg(a)\ny = Greater(b, 0.0)", 1, 11, "this is int32, but line 3"),
        ('a = Const(1, dtype="int32")\ny = Greater(a, 0.0)', 2, 16, "int32 cannot hold 0.0"),
        ("x = float32[2\r\n", 1, 12, "never closed"),
        ("x = float32[-2]", 1, 13, "a size is"),
        (X + "x = Neg(x)", 1, 17, "'x' is taken"),
        ("y = Add(1)", 1, 5, "Add(x, y)"),
        ("y = Cast(1)", 1, 5, "needs the attribute DstT"),
        ("y = AddN([1, 2], N=3)", 1, 5, "N asks for 3"),
        ("y = Mul(int32[2], 2.5)", 1, 19, "int32 cannot hold 2.5"),
        ('y = Const(300, dtype="uint8")', 1, 11, "uint8 cannot hold 300"),
        ("y = Const([[1], [2, 3]])", 1, 17, "one length"),
        ("y = Const([1, 2], shape=[3])", 1, 11, "do not fill"),
        ("y = Const(1, shape=[4611686018427387904, 4])", 1, 11, "too large"),
        (X + "y = x + x", 1, 21, "no arithmetic"),
        ("a, b = Unpack([1, 2], num=2)", 1, 1, "s[0] and s[1]"),
        ("import os", 1, 1, "expected a node"),
        ('y = __import__("os").getcwd()', 1, 5, "expected the name of an op"),
        ('y = Mystery(a=opaque(b"\\xff"))', 1, 15, "not an AttrValue"),
        ("y = " + "Neg(" * 300 + "1" + ")" * 300, 1, 808, "nested too deeply"),
        ("y = " + "Neg(" * 150 + "1" + ")" * 150, 1, 409, "the limit is 100"),
    ],
)
def test_a_mistake_is_located(text, line, column, words):
    with pytest.raises(NotationError) as caught:
        parse(text)
    assert words in caught.value.reason
    assert (caught.value.line, caught.value.column) == (line, column)


def test_the_length_of_the_text_is_limited():
    with pytest.raises(FoldlensError, match="4,000,000 characters"):
        parse("#" * 4_000_001)


@pytest.mark.parametrize(
    "text",
    [
        "x = float32[None, 4]\ny = Relu(x)\n",
        'a = int8[()]\nb = Pack([a, a], axis=-1, after=[a], device="/cpu:0")\n',
        'c = Const([nan, -nan, inf, -0.0, 0.1])\nd = Const(1, dtype="int64", shape=[9, 9])\n',
        'e = Const([], dtype="string", shape=[0, 3])\n',
        'while_.Less = NoOp(name="while/Less")\nn = NoOp(after=[while_.Less])\n',
        'u = op("My Op")(node("gone")[2], f=func("g", T=int8), t=tensor([1]), **{"a b": opaque(b"")})\n',
        'a = Neg(b, T="int8")\nb = Neg(a)\n',
        'y = op("Conv2D")(strides="odd")\n',
    ],
)
def test_text_as_it_is_written(text):
    assert unparse(parse(text)) == text


@pytest.mark.parametrize("name", ["cnn", "conv3d_training", "transformer_block"])
def test_a_real_network_survives(name):
    def described(node):
        attrs = {k: v.array.tobytes() if isinstance(v, Tensor) else v for k, v in node.attrs.items()}
        return node.name, node.op, node.input_names, node.device, attrs

    model = load(SAMPLES / f"{name}.pb")
    assert list(map(described, parse(unparse(model)).main)) == list(map(described, model.main))


@pytest.mark.parametrize("dtype", STORABLE, ids=str)
def test_every_dtype_keeps_its_bits(dtype):
    noise = np.random.default_rng(0).integers(0, 256, 64 * dtype.numpy.itemsize, np.uint8).view(dtype.numpy)
    with np.errstate(invalid="ignore"):
        wide = noise.astype(np.complex128) if dtype.is_inexact else np.array(noise.tolist(), object)
        array = noise[wide == wide] if dtype.is_inexact else wide.astype(dtype.numpy)
    if dtype.name.startswith(("float4", "float6")):  # only the low bits of each byte count
        array = array.astype(np.float32).astype(dtype.numpy)
    node = Node("c", "Const", attrs={"dtype": dtype, "value": Tensor.of(array, dtype)})
    reread = parse(unparse(Model(Graph.of([node]), dialect=dialect_named()))).main["c"].attrs["value"]
    assert (reread.dtype, reread.array.tobytes()) == (dtype, array.tobytes())


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.text() | st.sampled_from(["nan", "bool", "bool_", "if", "a/b", "a.b", "a_b"]), unique=True)
)
def test_any_names_survive(names):
    nodes = [
        Node(name, "Mystery", (Ref(name, 1),), tuple(names[:2]), {name: name}, device=name) for name in names
    ]
    reread = parse(unparse(Model(Graph.of(nodes), dialect=dialect_named()))).main
    assert [(n.name, n.inputs, n.control_inputs, n.attrs, n.device) for n in reread] == [
        (n.name, n.inputs, n.control_inputs, n.attrs, n.device) for n in nodes
    ]


def holding(array):
    value = Tensor.of(array)
    return Model(
        Graph.of([Node("c", "Const", attrs={"dtype": value.dtype, "value": value})]), dialect=dialect_named()
    )


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (holding(np.arange(10_001)), "10,001 values"),
        (holding(np.array([0x7FC00001], np.uint32).view(np.float32)), "would not be read back"),
    ],
)
def test_what_it_cannot_hold_is_refused(model, words):
    with pytest.raises(FoldlensError, match=rf"{words}.*Save it as \.pb"):
        unparse(model)


def test_display_marks_what_it_shortens():
    line = format_node(holding(np.arange(100, dtype=np.int32)).main["c"], PLAIN_OPS)
    assert line == "c = Const([0, 1, 2, 3, 4, 5, …], shape=[100])"
    assert format_node(parse(X + "a.b = Sum(x, 0, keep_dims=True)").main["a/b"], PLAIN_OPS) == (
        "a.b = Sum(x, a.b.reduction_indices, keep_dims=True)"
    )
