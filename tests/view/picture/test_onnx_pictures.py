"""An ONNX model is drawn and described in ONNX's terms."""

from onnx import parser

from graphviz_core.analysis.costs.devices import DEFAULT_DEVICE
from graphviz_core.cli import main
from graphviz_core.dialects.loading import load
from graphviz_core.view.pages.costs.sheet import CostSheet
from graphviz_core.view.panels.node import node_panel
from graphviz_core.view.viewer import ModelViewer
from tests.view.graphs import cards_of, words_of

HEADER = '<ir_version: 10, opset_import: ["": 18]>'
WEIGHTS = """
g (float[n, 4] x) => (float[n, 2] logits)
<int8[4, 2] packed = {1, 2, 3, 4, 5, 6, 7, 8}, float scale = {0.5}, float[2, 2] w = {1, 2, 3, 4}> {
    [unpack] unpacked = DequantizeLinear(packed, scale)
    ["/a/MatMul"] first = MatMul(x, unpacked)
    ["/a/Mul"] scaled = Mul(first, scale)
    [flip] flipped = Transpose(w)
    ["/b/MatMul"] second = MatMul(scaled, flipped)
    ["/b/Div"] logits = Div(second, scale)
}"""
BRANCHES = """
g (float[2] x, float[2] other, bool c) => (float[2] y) <float[2] w = {1, 2}> {
    [choose] y = If(c) <
        then_branch = t () => (float[2] product) { [times] product = Mul(x, w) },
        else_branch = e () => (float[2] negated) { [minus] negated = Neg(other) }
    >
}"""


def viewer_of(text):
    return ModelViewer(load(parser.parse_model(HEADER + text)))


def rows_by_node(scene):
    cards = scene["panes"][0]["cards"]
    return {card["node"]: [(row["label"], row["value"]) for row in card["rows"]] for card in cards}


def test_weights_are_rows_however_they_are_stored_or_shared():
    scene = viewer_of(WEIGHTS).pictures.scene()
    assert rows_by_node(scene) == {
        "x": [],
        "/a/MatMul": [("B", "i8→f32 [4,2]")],
        "/a/Mul": [("B", "0.5")],
        "/b/MatMul": [("B via Transpose", "f32 [2,2]")],
        "/b/Div": [("B", "0.5")],
    }
    assert [(frame["label"], frame["count"]) for frame in scene["panes"][0]["frames"]] == [
        ("a", "3 nodes"),
        ("b", "3 nodes"),
    ]
    assert scene["title"] == "6 nodes"


def test_the_treemap_has_the_same_scopes():
    sheet = CostSheet(viewer_of(WEIGHTS).inspection, DEFAULT_DEVICE)
    assert [entry.name for entry in sheet.entries("scope", sheet.root)] == ["a/", "b/"]


def test_a_branch_opens_with_what_it_reads_from_outside():
    scene = viewer_of(BRANCHES).pictures.scene()
    frames = {frame["label"] for frame in scene["panes"][0]["frames"]}
    assert frames == {"choose", "then_branch", "else_branch"}
    inside = [card for card in scene["panes"][0]["cards"] if card["node"].startswith("choose/then_branch/")]
    assert [(card["op"], card["label"]) for card in inside] == [
        ("argument", "x"),
        ("Mul", "times"),
        ("result", "product"),
    ]
    assert cards_of(scene)["times"]["rows"][0]["value"] == "[1, 2]"


def test_the_panels_have_value_names_and_the_opset_and_nothing_of_ours():
    viewer = viewer_of(WEIGHTS)
    node = words_of(node_panel(viewer.pictures.sides[0], "/b/Div"))
    assert "logits" in node and "Attributes" not in node
    summary = words_of(viewer.answer({"kind": "summary", "measure": "ops", "ranking": "nodes"}))
    assert "logits" in summary and "opset 18" in summary
    assert "Grappler" not in words_of(viewer.answer({"kind": "whole"}))
    assert "/b/Div" in words_of(viewer.index.search("logits"))


def test_the_tables_of_inspect_do_too(tmp_path, capsys):
    (tmp_path / "model.onnxtxt").write_text(HEADER + WEIGHTS)
    assert main(["inspect", str(tmp_path / "model.onnxtxt"), "--all"]) == 0
    printed = capsys.readouterr().out
    assert "ONNX · opset 18 · 6 nodes" in printed and "logits" in printed
    assert "Initializer" not in printed and "Input " not in printed.replace("Inputs", "")
