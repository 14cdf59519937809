"""What the panel says, and the pictures of steps."""

import threading

import pytest

from graphviz_core.dialects.loading import parse
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.rewriting.driver import fold
from graphviz_core.session import ModelFile, Options
from graphviz_core.view.documents import Document
from graphviz_core.view.viewer import ModelViewer
from tests.view.graphs import cards_of, viewer_of, words_of

FOLDS = "x = float32[2]\na = Const([1.0, 2.0])\nb = Neg(a)\ny = Mul(x, b)"
OPEN_BATCH = "x = float32[None, 4]\nr = Relu(x)\ns = Shape(r)\ny = Fill(s, 1.5)"


def test_a_step_shows_its_removals_and_moves_no_card():
    scene = viewer_of(FOLDS).answer({"kind": "step", "index": 1})
    before, after = cards_of(scene, 0), cards_of(scene, 1)
    assert [before[name]["status"] for name in "aby"] == ["removed", "changed", None]
    assert (after["a"]["ghost"], after["b"]["op"]) == ("removed", "Const")
    assert all(
        (before[name]["x"], before[name]["y"]) == (after[name]["x"], after[name]["y"]) for name in before
    )
    assert [pane["note"] for pane in scene["panes"]] == ["4 nodes", "3 nodes"]
    assert "b = Const([-1.0, -2.0])" in words_of(scene["sections"])


def test_a_diff_leaves_out_the_many_control_inputs_that_stay():
    inputs = "; ".join(f"{name} = float32[2]" for name in "abcdex")
    viewer = viewer_of(f"{inputs}; same = Identity(e); y = Neg(x, after=[a, b, c, d, same])")
    scene = viewer.answer({"kind": "step", "index": 1})
    assert "- y = Neg(x, after=[same])  # and after 4 more" in words_of(scene["sections"])


def test_a_ranking_leaves_out_the_scope_that_all_its_nodes_share():
    viewer = viewer_of("x = float32[4]; net.a.one.Neg = Neg(x); net.a.two.Abs = Abs(net.a.one.Neg)")
    panel = viewer.answer({"kind": "summary", "measure": "ops", "ranking": "nodes"})
    (ranking,) = [block for section in panel["sections"] for block in section if block["type"] == "ranking"]
    assert [item["name"] for item in ranking["items"]] == ["one", "two"]


def test_a_closed_viewer_stops_folding():
    viewer = ModelViewer(parse(FOLDS))
    viewer.close()
    assert "Folding was stopped" in viewer.answer({"kind": "run"})["refusal"]


def test_a_node_is_seen_as_it_is_at_a_step():
    viewer = viewer_of(FOLDS)
    badges = [
        viewer.answer({"kind": "node", "name": "b", "step": [n, None]})["sections"][0][0]["badge"]
        for n in (0, 1)
    ]
    assert badges == ["Neg", "Const"]


def test_a_symbol_has_its_origin_and_a_cost_its_formula():
    words = words_of(viewer_of(OPEN_BATCH).answer({"kind": "node", "name": "r"}))
    assert "batch is from its axis 0 x" in words
    assert "4*batch FLOP" in words


def test_a_constant_has_statistics_of_its_finite_values():
    viewer = viewer_of("c = Const([0.0, 0.0, 1.0, 1.0, 2.0, 2.0, 4.0, 6.0, 2.0, nan])")
    panel = viewer.answer({"kind": "node", "name": "c"})
    (histogram,) = [
        block for section in panel["sections"] for block in section if block["type"] == "histogram"
    ]
    assert (sum(histogram["counts"]), histogram["low"], histogram["high"]) == (9, "0", "6")
    assert all(words in words_of(panel) for words in ("std. 2 ± 1.826", "zeros 2 (20.0%)", "NaN: 1 (10.0%)"))


def test_a_remedy_from_the_panel_makes_the_node_fold():
    document = Document.open(ModelFile("open.fl", OPEN_BATCH.encode()), Options())
    fate = document.viewer.answer({"kind": "fate", "name": "s"})
    assert {"node:x", "node:r", "node:s"} <= set(fate["lit"])
    assert "Needs: every size of r is known" in words_of(fate)
    (section,) = document.viewer.answer(fate["later"])["sections"]
    argv = next(block for block in section if block["type"] == "buttons")["items"][0]["action"]["apply"]
    fixed = document.reopened(document.options.extended(argv))
    assert "static-shape" in [step.rule for step in fixed.viewer.history.steps]
    assert fixed.command() == "foldlens view open.fl --dim=batch=1"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("relu", ["r"]),
        ("S", ["s"]),
        ("int32", ["s"]),
        ("batch, 4", ["x", "r", "y"]),
        ("fill batch×4", ["y"]),
        ("i32", ["s"]),
        ("f32 batchx4", ["x", "r", "y"]),
        ("zz", []),
    ],
)
def test_search(text, expected):
    (section,) = viewer_of(OPEN_BATCH).answer({"kind": "search", "text": text})["sections"]
    names = [row["name"] for block in section for row in block.get("items", ())]
    assert names[: len(expected) or None] == expected


def test_the_graph_is_drawn_while_folding_goes_on():
    model, release = parse(FOLDS), threading.Event()
    viewer = ModelViewer(model, folder=lambda progress: release.wait() and fold(model))
    assert "pending" in viewer.answer({"kind": "run"}, patience=0)
    assert "y" in cards_of(viewer.answer({"kind": "graph"}, patience=0))
    release.set()
    assert viewer.answer({"kind": "run"})["total"] == 2


@pytest.mark.parametrize("question", [{"kind": "step", "index": 99}, {"kind": "node", "name": "gone"}])
def test_what_is_not_there_is_refused(question):
    assert viewer_of(FOLDS).answer(question)["refusal"].startswith("There is no")


@pytest.mark.parametrize(
    "options", [Options(fetch=["gone"]), Options(disable=["gone"]), Options(dims={"gone": 1})]
)
def test_options_that_do_not_fit_are_refused_at_once(options):
    with pytest.raises(FoldlensError, match="named 'gone'"):
        Document.open(ModelFile("folds.fl", FOLDS.encode()), options)


@pytest.mark.parametrize("ranking", ["nodes", "scopes"])
def test_only_what_the_fetches_need_is_ranked(ranking):
    text = "x = float32[4, 4]; a.one = Relu(x); a.two = Neg(a.one); b.big = MatMul(x, x); b.y = Neg(b.big)"
    document = Document.open(ModelFile("two.fl", text.encode()), Options(fetch=["a/two"]))
    panel = document.viewer.answer({"kind": "summary", "measure": "ops", "ranking": ranking})
    (ranked,) = (block for section in panel["sections"] for block in section if block["type"] == "ranking")
    assert [item["percent"] for item in ranked["items"]] == {"nodes": ["50.0%"] * 2, "scopes": ["100.0%"]}[
        ranking
    ]
