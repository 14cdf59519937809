"""What the Compare page shows of two graphs."""

import json

import pytest
from onnx import TensorProto, helper

from graphviz_core.dialects.loading import parse
from graphviz_core.dialects.saving import serialize
from graphviz_core.explain.diff.attribution import plain_replays
from graphviz_core.explain.diff.changes import Diff
from graphviz_core.explain.diff.review import Review
from graphviz_core.session import ModelFile, Options
from graphviz_core.view.documents import Document
from graphviz_core.view.pages.comparison import Comparison, change_table, compare
from tests.explain.diff.networks import keras, torch_proto

FOLDABLE = "x = float32[None, 2]\ntwo = Const(2.0)\nfour = Square(two)\ny = Mul(x, four)"


def document(text, **options):
    return Document.open(ModelFile("open.fl", text.encode()), Options(**options))


def comparing(before, after):
    return Comparison(Review(Diff(before, after)), replays=plain_replays(before))


def rows(comparison):
    columns = change_table(comparison.diff, comparison.changes, comparison.attribution.result()).texts
    return list(zip(*columns.values(), strict=True))


def words(comparison, kind, **arguments):
    return json.dumps(comparison.answer({"kind": kind, **arguments}), ensure_ascii=False)


def test_the_open_graph_against_its_folded_result_names_each_rule():
    comparison = compare(document(FOLDABLE), "open", "folded")
    assert rows(comparison) == [
        ("four", "folded", "Square → Const", "fold-node", "value: 4 · cost: 1 FLOP → 0 FLOP"),
        ("two", "pruned", "Const", "fold-node", ""),
    ]
    assert comparison.statuses == {"four": "changed", "two": "removed"}
    assert "can make 2 of 2 changes" in words(comparison, "explanation")
    assert "Verified: no difference" in words(comparison, "verify")


@pytest.mark.parametrize(
    ("before", "after", "kind", "details"),
    [
        ("y = LeakyRelu(a, alpha=0.5)", "y = LeakyRelu(a, alpha=0.25)", "edited", "alpha: 0.5 → 0.25"),
        ("y = Sub(a, a)", "y = Sub(a, b)", "rewired", "inputs: none → b"),
        ("y = Sub(a, b)", "y = Sub(b, a)", "rewired", "inputs: a, b → b, a"),
        ("y = Const(1)", "y = Const(2)", "edited", "value: int32[] 1 → int32[] 2"),
    ],
)
def test_a_change_that_folding_did_not_make(before, after, kind, details):
    comparison = comparing(*(parse(f"a = float32[2]\nb = float32[2]\n{text}") for text in (before, after)))
    ((name, found, _, rule, told),) = rows(comparison)
    assert (name, found, rule, told) == ("y", kind, "not explained", details)
    assert "No replay" in words(comparison, "explanation")


def test_a_node_panel_has_the_change_in_shape_and_cost():
    comparison = comparing(*(parse(f"x = float32[{size}]\ny = Relu(x)") for size in (2, 3)))
    panel = words(comparison, "node", name="y")
    for line in ("- shape: float32[2]", "+ shape: float32[3]", "- cost: 2 FLOP", "+ cost: 3 FLOP"):
        assert line in panel


def test_verify_finds_a_changed_result():
    comparison = comparing(*(parse(f"x = float32[2]\ny = Mul(x, {factor})") for factor in (2.0, 3.0)))
    assert '"tone": "error"' in words(comparison, "verify")


def test_an_upload_takes_those_of_the_open_sizes_that_fit_it():
    opened = document(FOLDABLE, dims={"batch": 8})
    assert not compare(opened, "open", ModelFile("same.fl", FOLDABLE.encode())).diff
    assert compare(opened, "open", ModelFile("other.fl", b"z = Const(1)")).diff.added == ["z"]


def test_an_upload_is_opened_as_the_open_graph_was():
    proto = torch_proto([(8, 1)])
    proto.graph.input.append(helper.make_tensor_value_info("onnx::MatMul_1", TensorProto.FLOAT, [8, 8]))
    source = ModelFile("m.onnx", proto.SerializeToString())
    assert not compare(Document.open(source, Options(freeze=True)), "open", source).diff


def test_a_rename_is_no_change():
    comparison = comparing(parse("x = float32[2]\nold = Relu(x)"), parse("x = float32[2]\nnew = Relu(x)"))
    assert "the same, apart from names" in words(comparison, "summary", measure="ops", ranking="nodes")
    assert "It was named old." in words(comparison, "node", name="new")


@pytest.mark.parametrize(
    ("kind", "text", "names"), [(None, "", ["four", "two"]), ("pruned", "", ["two"]), (None, "SQU", ["four"])]
)
def test_changes_are_found_by_kind_name_or_op(kind, text, names):
    assert [change.name for change in compare(document(FOLDABLE), "open", "folded").find(kind, text)] == names


@pytest.mark.parametrize(
    ("options", "told"),
    [
        (
            {"disable": ["bypass-identity", "fold-node"]},
            "safe profile (without bypass-identity, fold-node) can",
        ),
        ({"stop_after": 2}, "safe profile (up to step 2) can"),
        ({"fetch": ["same", "y"], "dims": {"batch": 3}}, "safe profile can"),
    ],
)
def test_our_own_download_is_replayed_with_the_options_that_made_it(options, told):
    opened = document(
        f"{FOLDABLE}\nsame = Mul(x, 1.0)\nz = Reshape(same, Shape(x))\nout = Relu(z)", **options
    )
    comparison = compare(
        opened, "open", ModelFile("folded.pb", serialize(opened.viewer.history.result, "folded.pb"))
    )
    attribution = comparison.attribution.result()
    assert attribution.explained
    assert attribution.unexplained == []
    assert told in words(comparison, "explanation")


def test_renumbered_layers_are_drawn_beside_their_counterparts():
    comparison = comparing(keras([(8, 1), (8, 2), (8, 3)]), keras([(8, 2), (8, 3)]))
    before, after = comparison.pictures.sides
    gone = [name for name, status in comparison.statuses.items() if status == "removed"]
    assert {before.path(name).partition("/")[0] for name in gone} == {"dense (old)"}
    assert set(before.graph.nodes) - set(gone) == set(after.graph.nodes)
    panel = words(comparison, "node", name="dense/Relu", step=0)
    assert "It is renamed to dense/Relu." in panel
    assert '"name": "dense_1/MatMul", "action": {"node": "dense/MatMul"}' in panel
