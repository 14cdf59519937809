"""What the picture of a graph shows."""

import json

import pytest

from graphviz_core.dialects import dialect_named
from graphviz_core.dialects.loading import load
from graphviz_core.ir import dtypes
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Function, Model
from graphviz_core.ir.nodes import FunctionRef, Node, Ref, StoredShape
from graphviz_core.view.pages.samples import samples
from graphviz_core.view.picture.drawing import MAX_CARDS
from graphviz_core.view.viewer import ModelViewer
from tests.view.graphs import cards_of, chain, viewer_of

TRAINING = """
x = float32[2, 2]
w = VariableV2(shape=[2, 2], dtype="float32")
w.Assign = Assign(w, Const(0.0, shape=[2, 2], name="w/zeros"))
dense.MatMul = MatMul(x, w)
dense.Relu = Relu(dense.MatMul)
gradients.dense.Relu_grad.ReluGrad = ReluGrad(dense.Relu, dense.Relu)
gradients.dense.MatMul_grad.MatMul = MatMul(x, gradients.dense.Relu_grad.ReluGrad)
train = ApplyGradientDescent(w, 0.1, gradients.dense.MatMul_grad.MatMul)
"""


def draw(text, **view):
    return viewer_of(text).answer({"kind": "graph", **view})


def layers(names):
    return [f"{name}.{part}" for name in names for part in "abcd"]


def test_a_card_has_its_shape_its_cost_and_its_constants():
    scene = draw("x = float32[2, 3]\ny = MatMul(x, Const(1.0, shape=[3, 5]))\nz = Sum(y, [0, 1])")
    cards = cards_of(scene)
    assert list(cards) == ["x", "y", "z"]
    assert (cards["y"]["dtype"], cards["y"]["shape"]) == ("f32", "[2,5]")
    assert cards["y"]["costs"]["ops"] == {"text": "60 FLOP", "share": 1, "exact": True}
    assert [row["value"] for name in "yz" for row in cards[name]["rows"]] == ["f32 [3,5]", "[0, 1]"]
    assert [edge["label"]["text"] for edge in scene["panes"][0]["edges"]] == ["2×3", "2×5"]


def test_a_row_has_the_name_of_its_argument_and_not_of_its_constant():
    cards = cards_of(draw('a = float32[2]\nb = RealDiv(a, Const(8.0, name="b/x"))'))
    assert [row["label"] for row in cards["b"]["rows"]] == ["y"]


def test_a_constant_behind_an_identity_belongs_to_the_card_that_reads_it():
    cards = cards_of(draw("c = Const(1.0)\nread = Identity(c)\ny = Neg(read)"))
    assert {name: card["constants"] for name, card in cards.items()} == {"y": ["c", "read"]}


def test_a_constant_with_two_consumers_has_a_card():
    assert "c" in cards_of(draw("c = Const(1.0)\na = Neg(c)\nb = Abs(c)"))


def test_zero_open_and_unknown_costs_differ():
    x = Node("x", "Placeholder", attrs={"dtype": dtypes.FLOAT32, "shape": StoredShape((None, 3))})
    nodes = [x, Node("y", "Neg", (Ref("x"),), attrs={"T": dtypes.FLOAT32}), Node("z", "Mystery", (Ref("y"),))]
    cards = cards_of(ModelViewer(Model(Graph.of(nodes), dialect=dialect_named())).answer({"kind": "graph"}))
    assert [cards[name]["costs"]["ops"] for name in "xyz"] == [
        None,
        {"text": "≥ 3 FLOP", "share": 1, "exact": False},
        {"text": "? FLOP", "share": None, "exact": False},
    ]


def test_ports_are_named_and_control_edges_marked():
    scene = draw("x = float32[()]\np = bool[()]\ns = Switch(x, p)\na = Neg(s[0])\nb = Abs(s[1], after=[p])")
    edges = {(edge["from"], edge["to"]): edge for edge in scene["panes"][0]["edges"]}
    assert [edges["node:s", f"node:{name}"]["label"]["text"] for name in "ab"] == ["false", "true"]
    assert edges["node:p", "node:b"]["control"]


def test_a_closed_scope_has_its_sums_and_its_worst_problem():
    text = chain(["a.one", "a.two", "b.one"]) + "\nb.bad = Reshape(b.one, [5])"
    cards = cards_of(draw(text, opened=[]))
    assert (cards["a"]["count"], cards["a"]["costs"]["ops"]["text"]) == ("2 nodes", "8 FLOP")
    assert (cards["a"]["problem"], cards["b"]["problem"]) == (None, "error")


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (layers(["model.net.first", "model.net.second"]), ["x", "first", "second"]),
        (layers(f"conv{i}_{part}" for i in range(3) for part in "vwxyz"), ["x", "conv0", "conv1", "conv2"]),
        (layers(f"h{i}" for i in range(30)), ["x", "h0", "h1 … h28", "h29"]),
    ],
)
def test_wrappers_open_and_crowds_are_grouped(names, expected):
    assert list(cards_of(draw(chain(names), opened=[]))) == expected


def test_the_bare_nodes_between_two_scopes_are_one_card_named_after_their_ops():
    names = [*layers(["first"]), *(f"Neg_{index}" for index in range(14)), *layers(["second"])]
    assert list(cards_of(draw(chain(names), opened=[]))) == ["x", "first", "14× Neg", "second"]


def test_many_numbered_inputs_are_one_card():
    past = [f"past{index}" for index in range(6)]
    text = "\n".join(
        [
            *(f"{name} = float32[2]" for name in ["x", *past]),
            *(f"{a}_{b} = Mul(x, {a})" for a in past for b in "uvwxyz"),
        ]
    )
    assert list(cards_of(draw(text, opened=[])))[:2] == ["x", "past…"]


def test_a_group_is_not_made_if_a_path_would_leave_it_and_return():
    names = [f"{stem}_{index}x" for index in range(8) for stem in ("a1", "b1")]
    assert len(cards_of(draw(chain(names), opened=[]))) == 17


@pytest.mark.parametrize("source", [lambda index: f"n{index - 1}" if index else "x", lambda index: "x"])
def test_a_large_graph_with_no_scopes_is_cut_up_and_every_node_can_be_reached(source):
    viewer = viewer_of("\n".join(["x = float32[4]", *(f"n{i} = Neg({source(i)})" for i in range(3000))]))
    scene = viewer.answer({"kind": "graph"})
    assert 5 <= len(cards_of(scene)) <= 60
    for index in range(0, 3000, 140):
        scene = viewer.answer({"kind": "graph", "opened": scene["opened"], "reveal": [f"n{index}"]})
        assert f"n{index}" in cards_of(scene)
        assert len(scene["panes"][0]["cards"]) <= MAX_CARDS
    assert "closed" in scene["notes"][0]


def test_a_node_with_very_many_edges_gets_stubs():
    scene = draw("\n".join(["x = float32[4]", *(f"n{i} = Neg(x)" for i in range(20))]))
    assert ["path" in edge for edge in scene["panes"][0]["edges"]] == [False] * 20


def test_gradients_stand_beside_their_layer_and_can_be_set_aside():
    scene = draw(TRAINING, opened=[])
    (pane,) = scene["panes"]
    forward, backward = sorted((c for c in pane["cards"] if c["label"] == "dense"), key=lambda c: c["x"])
    assert forward["y"] == backward["y"]
    assert [frame["label"] for frame in pane["frames"]] == ["gradients", "optimizer"]
    assert scene["title"].endswith("2 set aside")
    assert draw(TRAINING, aside=["gradients", "optimizer"], opened=[])["panes"][0]["frames"] == []
    assert draw(TRAINING, reveal=["w/Assign"])["aside"] == []


@pytest.mark.parametrize(("reach", "expected"), [("inputs", "xab"), ("consumers", "bcd")])
def test_isolating(reach, expected):
    assert list(cards_of(draw(chain("abcd"), focus={"node": "b", "reach": reach}))) == list(expected)


def test_a_function_opens_in_place_with_the_shapes_of_its_call():
    float32 = {"T": dtypes.FLOAT32}
    body = [
        Node("in", "_Arg", attrs={**float32, "index": 0}),
        Node("neg", "Neg", (Ref("in"),), attrs=float32),
        Node("out", "_Retval", (Ref("neg"),), attrs={**float32, "index": 0}),
    ]
    types = {"Tin": (dtypes.FLOAT32,), "Tout": (dtypes.FLOAT32,), "f": FunctionRef("f")}
    x = Node("x", "Placeholder", attrs={"dtype": dtypes.FLOAT32, "shape": StoredShape((7,))})
    main = Graph.of([x, Node("call", "PartitionedCall", (Ref("x"),), attrs=types)])
    viewer = ModelViewer(
        Model(main, {"f": Function("f", Graph.of(body), ("in",), ("out",))}, dialect=dialect_named())
    )
    assert list(cards_of(viewer.answer({"kind": "graph", "opened": []}))) == ["x", "call"]
    scene = viewer.answer({"kind": "graph", "opened": ["node:call"]})
    assert cards_of(scene)["neg"]["shape"] == "[7]"
    assert scene["panes"][0]["frames"][0]["costs"]["ops"]["text"] == "7 FLOP"


@pytest.mark.parametrize("name", samples())
def test_every_sample_and_each_of_its_steps_can_be_drawn(name):
    viewer = ModelViewer(load(samples()[name].content))
    stops = viewer.answer({"kind": "run"})["stops"]
    questions = [{"kind": "graph"}, {"kind": "graph", "whole": True}]
    for question in questions + [{"kind": "step", "index": stop["index"]} for stop in stops]:
        scene = json.loads(json.dumps(viewer.answer(question), allow_nan=False))
        assert scene["panes"][0]["cards"]


def test_a_link_to_a_group_at_another_depth_opens_the_nearest_one():
    scene = draw(chain(layers(["first", "second", "third"])), opened=["4:second/b"])
    assert [frame["label"] for frame in scene["panes"][0]["frames"]] == ["second"]


def test_a_group_that_the_file_has_no_name_for_is_marked():
    names = [*layers(["first"]), *(f"Neg_{index}" for index in range(14)), *layers(["second"])]
    cards = cards_of(draw(chain(names), opened=[]))
    assert [cards[name]["inferred"] for name in ("first", "14× Neg")] == [False, True]


def test_a_variable_is_a_row_of_the_card_that_reads_it_and_counts_there():
    text = """
    x = float32[2, 3]
    w = VarHandleOp(shape=[3, 5], dtype="float32")
    y = MatMul(x, ReadVariableOp(w, dtype="float32"))"""
    card = cards_of(draw(text))["y"]
    assert [row["value"] for row in card["rows"]] == ["var f32 [3,5]"]
    assert card["costs"]["parameters"]["text"] == "15 params"
