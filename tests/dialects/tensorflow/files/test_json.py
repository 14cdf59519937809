"""Protobuf's JSON form of each message."""

import pytest
from google.protobuf.json_format import MessageToJson

from graphviz_core.dialects.loading import load
from graphviz_core.ir.errors import FoldlensError
from tests.dialects.tensorflow.files.builders import graph_def, meta_graph, saved_model, wiring

TEXT = "x = float32[None, 2]; c = Const([1.5, 2.0]); y = Mul(x, c)"


@pytest.mark.parametrize("build", [graph_def, meta_graph, saved_model])
@pytest.mark.parametrize(
    "options", [{}, {"preserving_proto_field_name": True}, {"sort_keys": True, "indent": None}]
)
def test_it_opens(build, options):
    model = load(MessageToJson(build(TEXT), **options).encode())
    assert wiring(model.main) == {"x": "Placeholder", "c": "Const", "y": "Mul x c"}
    assert model.main["c"].attrs["value"].array.tolist() == [1.5, 2]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"node": [\n{"name": "x"', "line 2, column 13: .* cut off"),
        ('{"node": [{"nom": "x"}]}', "not a valid GraphDef: .*nom"),
        ('{"node": [1]}', "not a valid GraphDef"),
        ('{"node": []}', "no nodes"),
        ('{"node": ' + "[" * 100_000, "nested too deeply"),
        ('{"version": 1, "format": "graph-model"}', r"TensorFlow\.js"),
    ],
    ids=range(6),
)
def test_refusals(text, words):
    with pytest.raises(FoldlensError, match=words):
        load(text.encode())
