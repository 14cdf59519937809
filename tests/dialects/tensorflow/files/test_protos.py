"""Tensors, nodes and functions, from their protos and back."""

from dataclasses import replace

import pytest

from graphviz_core.dialects.loading import load
from graphviz_core.dialects.saving import serialize
from graphviz_core.dialects.tensorflow.files.protos.graphs import write_graphdef
from graphviz_core.dialects.tensorflow.files.protos.messages import message_class
from graphviz_core.dialects.tensorflow.files.protos.tensors import read_tensor, write_tensor
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import StoredShape
from graphviz_core.ir.tensors import Tensor, compact
from tests.dialects.tensorflow.files.builders import SAMPLES, binary, message, wiring

THREE = "tensor_shape { dim { size: 3 } }"
LIBRARY = """
    node { name: "call" op: "f" input: "call" }
    library { function {
      signature {
        name: "f" input_arg { name: "x" type: DT_FLOAT } output_arg { name: "top" type: DT_INT32 }
        control_output: "effect"
      }
      node_def { name: "k" op: "Const" attr { key: "dtype" value { type: DT_INT32 } } }
      node_def { name: "top" op: "TopKV2" input: "x" input: "k:output:0" }
      node_def { name: "odd" op: "Custom" input: "top:values:0" input: "^k" }
      node_def { name: "sum" op: "AddV2" input: "odd:second:0" input: "top:indices:0" }
      ret { key: "top" value: "sum:z:0" }
      control_ret { key: "effect" value: "odd" }
      arg_attr {
        key: 0 value { attr { key: "_output_shapes" value { list { shape { dim { size: 5 } } } } } }
      }
    } gradient { function_name: "f" gradient_func: "g" } }
"""


@pytest.mark.parametrize(
    ("text", "values"),
    [
        (r'DT_INT16 tensor_content: "\001\000\377\377\000\001"', [1, -1, 256]),
        ("DT_FLOAT float_val: [1, 2]", [1, 2, 2]),
        ("DT_DOUBLE", [0, 0, 0]),
        ("DT_HALF half_val: [15360, 49152]", [1, -2, -2]),
        ("DT_BFLOAT16 half_val: [16256, 49152]", [1, -2, -2]),
        (r'DT_FLOAT8_E4M3FN float8_val: "\070\300"', [1, -2, -2]),
        (r'DT_FLOAT8_E5M2 tensor_content: "\074\300\000"', [1, -2, 0]),
        ("DT_COMPLEX64 scomplex_val: [1, 2, 3, 4]", [1 + 2j, 3 + 4j, 3 + 4j]),
        ("DT_COMPLEX128 dcomplex_val: [1, 2]", [1 + 2j] * 3),
        ("DT_QINT8 int_val: [-128, 127]", [-128, 127, 127]),
        ("DT_INT4 int_val: [-8, 7]", [-8, 7, 7]),
        ("DT_UINT64 uint64_val: 18446744073709551615", [2**64 - 1] * 3),
        ("DT_UINT32 uint32_val: 4294967295", [2**32 - 1] * 3),
        ("DT_INT64 int64_val: [1, 2, 3, 4]", [1, 2, 3]),
        ("DT_BOOL bool_val: [false, true]", [False, True, True]),
        (r'DT_STRING string_val: ["a", "b\000"]', [b"a", b"b\0", b"b\0"]),
        (r'DT_STRING tensor_content: "\001\000\002abc"', [b"a", b"", b"bc"]),
        ("DT_STRING", [b""] * 3),
    ],
)
def test_every_encoding(text, values):
    tensor = read_tensor(message("TensorProto", f"dtype: {text} {THREE}"))
    assert tensor.array.tolist() == values
    write_tensor(Tensor.of(tensor.array, tensor.dtype), rewritten := message_class("TensorProto")())
    assert read_tensor(rewritten).array.tolist() == values


def test_an_empty_tensor_and_a_splat():
    empty = "dtype: DT_FLOAT tensor_shape { dim { size: 0 } dim { size: 2 } }"
    assert read_tensor(message("TensorProto", empty)).array.shape == (0, 2)
    splat = "dtype: DT_FLOAT tensor_shape { dim { size: 1000000000000 } } float_val: 7"
    assert compact(read_tensor(message("TensorProto", splat)).array).tolist() == [7]


@pytest.mark.parametrize(("producer", "dims"), [(0, None), (21, None), (22, ())])
def test_an_old_placeholder_has_no_scalar_shape(producer, dims):
    text = 'node { name: "x" op: "Placeholder" attr { key: "shape" value { shape {} } } }'
    model = load(f"{text} versions {{ producer: {producer} }}".encode())
    assert model.main["x"].attrs["shape"] == StoredShape(dims)


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*.pb")), ids=lambda path: path.name)
def test_saving_gives_the_same_bytes(path):
    assert serialize(load(path), "a.pb") == path.read_bytes()
    assert serialize(load(path.with_suffix(".pbtxt")), "a.pb") == path.read_bytes()


def test_saving_keeps_unknown_fields_and_leaves_defaults_out():
    unknown = b"\xf8\x07\x2a"  # field 127
    proto = message(
        "GraphDef", 'node { name: "a" op: "MatMul" device: "/gpu:1" } versions { min_consumer: 3 }'
    )
    proto.node[0].MergeFromString(unknown)
    proto.MergeFromString(unknown)
    model = load(binary(proto))
    assert model.main["a"].attrs["transpose_a"] is False
    assert serialize(model, "a.pb") == binary(proto)

    changed = replace(model.main["a"], attrs={**model.main["a"].attrs, "transpose_b": True})
    proto.node[0].attr["transpose_b"].b = True
    assert serialize(replace(model, main=Graph.of([changed])), "a.pb") == binary(proto)


def test_a_function_body_is_a_graph():
    function = load(LIBRARY.encode(), as_saved=True).functions["f"]
    assert wiring(function.body) == {
        "x": "_Arg",
        "k": "Const",
        "top": "TopKV2 x k",
        "odd": "Custom top ^k",
        "sum": "AddV2 odd top:1",
        "top_RetVal": "_Retval sum",
    }
    assert function.body["x"].attrs["_output_shapes"] == (StoredShape((5,)),)
    assert (function.arguments, function.results, function.control_results) == (
        ("x",),
        ("top_RetVal",),
        ("odd",),
    )


def test_functions_are_written_from_the_model():
    model, expected = load(LIBRARY.encode(), as_saved=True), message("GraphDef", LIBRARY)
    assert write_graphdef(model) == expected
    assert not write_graphdef(replace(model, functions={})).library.function

    function = model.functions["f"]
    body = Graph({**function.body.nodes, "sum": replace(function.body["sum"], op="Merge")})
    expected.library.function[0].node_def[3].op = "Merge"
    expected.library.function[0].ret["top"] = "sum:output:0"
    assert write_graphdef(replace(model, functions={"f": replace(function, body=body)})) == expected


def constant(tensor, dtype="DT_FLOAT"):
    attrs = f'attr {{ key: "dtype" value {{ type: {dtype} }} }} attr {{ key: "value" value {{ {tensor} }} }}'
    return f'node {{ name: "a" op: "Const" {attrs} }}'


@pytest.mark.parametrize(
    ("text", "node", "words"),
    [
        ('node { name: "a" op: "NoOp" } node { name: "a" op: "NoOp" }', "a_1", "as it does an earlier node"),
        ('node { name: "café 1" op: "NoOp" }', "café 1", "TensorFlow rejects this name"),
        ('node { name: "a" op: "Relu" }', "a", "lacks: T"),
        ('node { name: "a" op: "Relu" attr { key: "T" value { i: 1 } } }', "a", "'T' is malformed"),
        (constant(f'tensor {{ dtype: DT_FLOAT {THREE} tensor_content: "abc" }}'), "a", "3 bytes of data"),
        (constant("tensor { dtype: DT_FLOAT tensor_shape { dim { size: -1 } } }"), "a", "the shape [-1]"),
        (constant("tensor { dtype: DT_INT32 }"), "a", "declared as float32"),
    ],
)
def test_a_malformed_node_is_a_diagnostic(text, node, words):
    (found,) = load(text.encode()).diagnostics
    assert found.node == node
    assert words in found.message
