"""Where Grappler's inference knows less, or more, than is true, the mimicking profiles must follow it.

Each row gives a graph and the shapes of some of its nodes. `*` is an unknown rank, and letters are open
sizes, in order of appearance. Real Grappler is held to the same rows.
"""

import re

import pytest

from graphviz_core.analysis.shapes.inference import infer
from graphviz_core.dialects.loading import parse
from graphviz_core.dialects.tensorflow.files.writers import as_binary
from graphviz_core.dialects.tensorflow.grappler.knowledge import GRAPPLER
from graphviz_core.ir.nodes import Ref

FLOAT = "dtype='float32'"
SQUARE = "y = EnsureShape(k, shape=[3, 3])"
STEPS = "strides=[1, 1, 1, 1]"
POINT = f"x:[?,?,?,?]; w = Const(1.0, shape=[1, 1, 2, 2]); y = Conv2D(x, w, {STEPS}, padding="
POOL = f"(x, ksize=[1, 1, 1, 1], {STEPS}, padding='VALID')"
WRITE_AND_READ = f"f = TensorArrayWriteV3(a[0], 0, x, a[1]); y = TensorArrayReadV3(a[0], 0, f, {FLOAT})"
QUEUE = "e = QueueEnqueueV2(q, [x]); y = QueueDequeueV2(q, component_types=['float32'])"
VARIABLE = f"x:[?,?]; v = VarHandleOp(shape=[2, 3], {FLOAT})"

ROWS = [
    # An unknown rank is followed through one input, and not through two.
    (f"x = float32[...]; k = Neg(x); {SQUARE}", "x", "[3,3]"),
    (f"x = float32[...]; k = Mul(x, 2.0); {SQUARE}", "x", "*"),
    (f"x = float32[...]; k = BiasAdd(x, [1.0, 2.0, 3.0]); {SQUARE}", "x", "*"),
    (f"x = float32[...]; k = Einsum([x], equation='ab->ba'); {SQUARE}", "x", "*"),
    ("x:[?,3]; z = float32[...]; y = ConcatV2([z, x], 1)", "x z y", "[a,3] * [a,b]"),
    ("x:[?,3]; z = float32[...]; y = BiasAdd(x, z)", "z", "[3]"),
    ("z = float32[...]; y = Fill([2], z)", "z", "[]"),
    ("x = float32[...]; k = Transpose(x, [1, 0]); y = EnsureShape(x, shape=[2, 3])", "x", "[a,b]"),
    # Which of two equal symbols is passed on decides what later broadcasts know.
    ("x:[?]; z:[?]; y = Mul(AddN([z, x]), z)", "z y", "[a] [a]"),
    ("x:[?]; z:[?]; y = Mul(AddN([z, x]), x)", "z y", "[a] [b]"),
    ("x:[?]; y = Mul(EnsureShape(x, shape=[None]), x)", "x y", "[a] [b]"),
    (f"{POINT}'SAME')", "x y", "[a,b,c,d] [a,b,c,2]"),
    (f"{POINT}'VALID')", "x y", "[a,b,c,d] [a,e,f,2]"),
    (f"x:[?,?,?,?]; y = MaxPool{POOL}", "x y", "[a,b,c,d] [a,e,f,g]"),
    (f"x:[?,?,?,?]; y = AvgPool{POOL}", "x y", "[a,b,c,d] [a,e,f,d]"),
    ("x:[?]; y = StridedSlice(x, [0], [0], [1])", "x y", "[a] [b]"),
    ("x:[?,?]; p = int32[...]; k = Neg(p); y = Transpose(x, EnsureShape(k, shape=[None]))", "k", "[a]"),
    # It takes for granted what need not be so.
    ("x:[?,3]; z:[2,3]; y = SoftmaxCrossEntropyWithLogits(x, z)", "x y", "[2,3] [2]"),
    ("x:[?,3]; z:[?,3]; y = Equal(x, z, incompatible_shape_error=False)", "y", "[a,3]"),
    ("x:[?,3]; z:[2,3]; y = Equal(x, z, incompatible_shape_error=False)", "y", "*"),
    ("x:[2,3]; y = PlaceholderWithDefault(x, shape=[None, 3])", "y", "[2,3]"),
    ("x:[2]; y = Tile(PlaceholderWithDefault(x, shape=[None]), [2])", "y", "[a]"),
    # Containers and variables.
    (f"x:[3]; a = TensorArrayV3(2, {FLOAT}, identical_element_shapes=True); {WRITE_AND_READ}", "y", "[3]"),
    (f"x:[3]; a = TensorArrayV3(2, {FLOAT}, element_shape=[None]); {WRITE_AND_READ}", "y", "*"),
    (
        "x:[?,?]; l = TensorListFromTensor(x, [3]); y = TensorListGetItem(l, 0, -1, element_dtype='float32')",
        "x y",
        "[a,3] *",
    ),
    ("x:[3]; y = StackPushV2(StackV2(2, elem_type='float32'), x)", "y", "[3]"),
    (f"x:[2,3]; q = FIFOQueueV2(component_types=['float32']); {QUEUE}", "y", "[2,3]"),
    (f"x:[?,3]; q = FIFOQueueV2(component_types=['float32'], shapes=[[2, 3]]); {QUEUE}", "y", "[a,3]"),
    (f"{VARIABLE}; y = ResourceApplyGradientDescent(v, 1.0, x)", "x", "[2,3]"),
    (f"{VARIABLE}; y = ResourceApplyAdagrad(v, v, 1.0, x)", "x", "[a,b]"),
]


def model_of(graph):
    """`x:[?,3]` is an input behind an EnsureShape, since Grappler ignores what an input declares."""

    def declared(found):
        name, sizes = found[1], found[2].replace("?", "None")
        return f"{name}_in = float32[...]; {name} = EnsureShape({name}_in, shape=[{sizes}])"

    return parse(re.sub(r"(\w):\[(.*?)\]", declared, graph))


def spelled(shapes):
    letters = {}

    def size_text(size):
        is_number = isinstance(size, int) and size >= 0
        return str(size) if is_number else letters.setdefault(size, "abcdefgh"[len(letters)])

    return " ".join("*" if dims is None else f"[{','.join(map(size_text, dims))}]" for dims in shapes)


@pytest.mark.parametrize(("graph", "names", "expected"), ROWS)
def test_foldlens_infers(graph, names, expected):
    inference = infer(model_of(graph), ["y"], GRAPPLER)
    facts = [inference.fact(Ref(name)) for name in names.split()]
    assert spelled(None if fact.rank is None else fact.dims for fact in facts) == expected


@pytest.mark.tensorflow
@pytest.mark.parametrize(("graph", "names", "expected"), ROWS)
def test_grappler_infers(graph, names, expected):
    from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef
    from tensorflow.python.grappler.item import Item

    meta_graph = MetaGraphDef()
    meta_graph.graph_def.ParseFromString(as_binary(model_of(graph)))
    meta_graph.collection_def["train_op"].node_list.value.append("y")
    properties = Item(meta_graph).GetOpProperties()
    shapes = [properties[name][0].shape for name in names.split()]
    assert (
        spelled(None if shape.unknown_rank else [dim.size for dim in shape.dim] for shape in shapes)
        == expected
    )
