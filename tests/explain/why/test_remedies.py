"""A remedy is found wherever some options fold the node, and its flags do fold it."""

import json
from pathlib import Path

import pytest

import graphviz_core as fl
from graphviz_core.cli import main
from graphviz_core.explain.run.stages import Stages
from graphviz_core.explain.why.fate import Why
from graphviz_core.view.panels.fate import remedies_panel

HALVED = "MaxPool({}, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding='VALID')"
IMAGE = f"x = float32[None, None, None, 3]; a = {HALVED.format('x')}; b = {HALVED.format('a')}"
ROWS = "x = float32[...]; rows = Reshape(x, [-1, 28, 28])"


@pytest.fixture
def ask(tmp_path, capsys):
    def ask(graph, *argv):
        Path(tmp_path, "g.fl").write_text(graph)
        assert main(["why", str(tmp_path / "g.fl"), "y", "--json", *argv]) == 0
        return json.loads(capsys.readouterr().out)

    return ask


@pytest.mark.parametrize(
    ("graph", "options", "flags"),
    [
        (f"{IMAGE}; y = Shape(b)", [], {"--dim"}),  # at size 1 nothing is left to pool
        (f"{IMAGE}; y = ReverseV2(b, [1])", [], {"--dim"}),  # it needs height//4 to be 1
        (f"{IMAGE}; y = Shape(b)", ["--profile=grappler"], {"--dim", "--profile"}),
        (
            f"{IMAGE}; y = ReverseV2(b, [2])",
            ["--disable=trivial-reverse"],
            {"--dim", "--enable"},
        ),
        (f"{ROWS}; y = Shape(rows)", [], {"--input"}),
        (f"{ROWS}; z = float32[None, 28, 28]; y = Shape(ConcatV2([rows, z], 0))", [], {"--input", "--dim"}),
        (f"{ROWS}; z = float32[...]; y = Shape(Mul(rows, z))", [], {"--input"}),
        ("x = float32[None]; y = Mul(x, ZerosLike(x))", [], {"--profile"}),
        ("x = float32[2]; y = Neg(Neg(Neg(Const(1.0))))", ["--stop-after=1"], {"--stop-after"}),
        (
            "x = float32[None]; n = Neg(Const(1.0)); y = Shape(x)",
            ["--stop-after=1"],
            {"--dim", "--stop-after"},
        ),
    ],
)
def test_a_remedy_is_found_and_works(ask, graph, options, flags):
    answer = ask(graph, *options)
    assert answer["fate"] == "kept"
    assert {flag.partition("=")[0] for flag in answer["remedies"][0]["argv"]} == flags
    for remedy in answer["remedies"]:
        assert ask(graph, *options, *remedy["argv"])["fate"] != "kept"


def test_sizes_that_shrink_the_data_to_nothing_are_no_remedy():
    model = fl.parse("x = float32[None]; y = Shape(StridedSlice(x, [3], [0], [1], end_mask=1))")
    (remedy,) = fl.fold(model).why("y").remedies
    assert remedy.dims["batch"] > 3


def test_a_shape_n_that_is_folded_in_part_has_a_remedy_for_the_rest():
    model = fl.parse("x = float32[None]; w = float32[2]; y = ShapeN([x, w]); z = AddV2(y[0], y[1])")
    answer = fl.fold(model).why("y")
    assert (answer.fate, [remedy.argv for remedy in answer.remedies]) == ("rewritten", [["--dim=batch=1"]])


def test_sizes_and_freezing_are_tried_together():
    rest = "x = float32[None]; y = Atan2(v, Cast(Size(x), DstT='float32'))"
    history = fl.fold(fl.parse(f"v = VariableV2(shape=[], dtype='float32'); {rest}"))
    (remedy,) = Why(Stages(history), "y", lambda: fl.parse(f"v = Const(3.0); {rest}")).remedies
    assert "--freeze" in remedy.argv
    assert list(remedy.dims) == ["batch"]


def test_the_panel_says_what_was_tried_and_no_more():
    def refuse():
        raise fl.FoldlensError("its weights are missing")

    history = fl.fold(fl.parse("v = VariableV2(shape=[], dtype='float32'); y = Neg(v)"))
    panel = json.dumps(remedies_panel(Why(Stages(history), "y", refuse).remedies))
    assert "None of these made it fold" in panel
    assert "Use the aggressive profile" in panel
    assert "which is refused: its weights are missing" in panel


@pytest.mark.parametrize(
    ("graph", "causes"),
    [
        (f"{ROWS}; y = Shape(Neg(rows))", [("x", "open-rank")]),
        (
            "a = float32[...]; b = float32[...]; y = Shape(Mul(a, b))",
            [("a", "open-rank"), ("b", "open-rank")],
        ),
        ("x = float32[...]; z = float32[6]; y = Shape(Reshape(z, Shape(x)))", [("x", "open-rank")]),
        (
            "x = float32[6]; to = int32[2]; y = Shape(Reshape(x, to))",
            [("to", "input"), ("y/Reshape", "data-size")],
        ),
        (
            "x = float32[None]; half = Mul(Cast(Shape(x), DstT='float32'), 0.5)\n"
            "y = Shape(Fill(Cast(half, DstT='int32'), 0.0))",
            [("x", "open-size")],
        ),
        ("x = float32[None]; u = Unique(x); y = Shape(Reshape(u[0], [-1, 1]))", [("u", "data-size")]),
    ],
)
def test_root_causes_lead_to_where_the_unknown_starts(graph, causes):
    blockers = fl.fold(fl.parse(graph)).why("y").blockers
    assert sorted((cause.node, cause.kind) for cause in blockers) == causes
    assert all((cause.path[0], cause.path[-1]) == ("y", cause.node) for cause in blockers)


def test_an_iterator_can_give_way_to_an_input(ask):
    outputs = "output_types=['float32', 'int32'], output_shapes=[[None, 4], [None]]"
    graph = f"""it = IteratorV2(shared_name='', container='', {outputs})
data = IteratorGetNext(it, {outputs}); y = Shape(Relu(data[0])); z = Neg(data[1])"""
    (remedy,) = ask(graph)["remedies"]
    assert remedy["argv"] == ["--input=data=1,4", "--input=data:1=1"]
    assert ask(graph, *remedy["argv"])["fate"] == "rewritten"


def test_an_input_with_a_default_can_be_given_a_shape(ask):
    graph = "x = float32[8]; fed = PlaceholderWithDefault(Unique(x)[0], shape=[None]); y = Shape(Relu(fed))"
    argv = ask(graph)["remedies"][0]["argv"]
    assert ask(graph, *argv)["fate"] == "rewritten"
