"""The playground: edits, mistakes, where it starts from, and links."""

import base64
import random
import zlib
from functools import partial

import pytest

from graphviz_core.dialects import DIALECTS, dialect_named
from graphviz_core.dialects.loading import load
from graphviz_core.explain.run.catalogue import catalogue
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.session import Options
from graphviz_core.view.documents import Document
from graphviz_core.view.pages.graph_links import pack, unpack
from graphviz_core.view.pages.playground import Playground, cutout_text, first_graph, sample_text
from graphviz_core.view.pages.samples import samples
from graphviz_core.view.pages.sketches import MAX_CHARACTERS, MAX_NODES, Sketch

FLIP = "x = float32[{size}, 3]\ny = ReverseV2(x, [0])"


@pytest.mark.parametrize(
    ("size", "profile", "holds"), [(2, "safe", False), (None, "safe", None), (1, "grappler", None)]
)
def test_an_edit_names_the_rule_that_stopped_firing(size, profile, holds):
    playground = Playground(dialect_named())
    playground.start(lambda: FLIP.format(size=1))
    assert playground.lost == []
    playground.edit(FLIP.format(size=size), profile)
    (miss,) = playground.lost
    assert (miss.rule.name, miss.node.name, miss.conditions[-1].holds) == ("trivial-reverse", "y", holds)


@pytest.mark.parametrize(
    ("text", "mistake"),
    [
        (
            "x = float32[3]\ny = Rleu(x)",
            "line 2, column 5: there is no op named 'Rleu'. Did you mean 'Relu'?",
        ),
        ("x = float32[3]\ny = Sum(x, 0, keepdims=True)", "Did you mean 'keep_dims'?"),
        ("import os", "expected a node"),
        ("x = " + "Neg(" * 300 + "1.0" + ")" * 300, "nested too deeply"),
        ("# nothing yet", "from 1 to"),
        ("\n".join(f"c{n} = Const(1)" for n in range(MAX_NODES + 1)), "to 2,000 nodes"),
        ("#" * (MAX_CHARACTERS + 1), "the limit here is 300,000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_keeps_the_text_and_the_last_good_drawing(text, mistake):
    playground = Playground(dialect_named())
    sketch = playground.sketch
    playground.edit(text)
    assert mistake in str(playground.mistake)
    assert (playground.text, playground.sketch) == (text, sketch)


@pytest.mark.parametrize(
    "entry",
    [entry for name in DIALECTS for entry in catalogue((), name).values()],
    ids=lambda entry: f"{entry.dialect.name}-{entry.rule.name}",
)
def test_a_rules_example_opens_without_an_error_and_lists_the_rule(entry):
    sketch = Sketch(entry.rule.example, entry.example_profile)
    assert [problem for problem in sketch.problems() if problem.diagnostic.severity == "error"] == []
    assert entry.rule.name in [step.rule for step in sketch.steps]


@pytest.mark.parametrize("name", DIALECTS)
def test_a_dialects_own_texts_have_no_problem(name):
    dialect = dialect_named(name)
    for text in (first_graph(dialect), dialect.opset().notation.cheat_sheet):
        sketch = Sketch(text)
        assert (sketch.model.dialect, list(sketch.problems())) == (dialect, [])


def test_a_problem_has_its_line_and_the_op_that_was_meant():
    text = 'x = float32[2]\n\ny = Relu(\n  MatMul(x, x))\nz = multiply(x, x, name="a/b")'
    found = {each.diagnostic.node: (each.line, each.meant) for each in Sketch(text).problems()}
    assert found == {"y/MatMul": (3, None), "a/b": (5, "Mul")}


def test_no_typed_text_is_lost_to_a_start_or_to_an_undo():
    playground = Playground(dialect_named())
    playground.edit("first = (")
    for size in range(20):
        playground.start(partial(FLIP.format, size=size))
    playground.edit("second = float32[1]")
    playground.undo()
    assert playground.text == "first = ("
    playground.undo()
    assert playground.text == "second = float32[1]"


def test_a_download_is_of_the_text_or_is_refused():
    playground = Playground(dialect_named())
    playground.edit('dialect("onnx")\nx = float32[2]\ny = Neg(x)', "aggressive")
    assert playground.profile == "safe"
    assert list(load(playground.download("graph.onnx")).main.nodes) == ["x", "y"]
    playground.edit("y = Rleu(x)")
    assert playground.download("graph.fl") == b"y = Rleu(x)"
    with pytest.raises(FoldlensError, match="Rleu"):
        playground.download("graph.pbtxt")


@pytest.mark.parametrize("name", samples())
def test_it_starts_from_any_sample(name):
    playground = Playground(dialect_named())
    playground.start(partial(sample_text, samples()[name]))
    assert playground.mistake is None
    assert set(playground.sketch.history.model.main.nodes) == set(
        Document.open(samples()[name], Options()).model.main.nodes
    )


def test_it_starts_from_a_cut_out_in_which_the_same_rule_fires():
    viewer, playground = (
        Document.open(samples()["rewrites_in_a_row.fl"], Options()).viewer,
        Playground(dialect_named()),
    )
    playground.start(partial(cutout_text, viewer, "head/swap"))
    assert ("trivial-transpose", "head/swap") in [(step.rule, step.node) for step in playground.sketch.steps]
    assert len(playground.sketch.history.model.main) < 6
    typed = playground.text
    playground.start(partial(cutout_text, viewer, "head/swop"))
    assert "Did you mean 'head/swap'" in str(playground.refusal) and playground.text == typed


@pytest.mark.parametrize("text", ["", "x = float32[3]", "# größe & 100% ✓\n" * 50])
def test_a_link_gives_back_its_graph(text):
    assert unpack(pack(text)) == text
    assert pack(text).replace("-", "").replace("_", "").isalnum()


def test_a_graph_that_does_not_compress_has_no_link():
    assert pack(random.Random(0).randbytes(8_000).hex()) is None


def packed(data):
    return base64.urlsafe_b64encode(zlib.compress(data)).decode()


@pytest.mark.parametrize(
    "link",
    ["", "é", "AAAA", "A" * 9_000, pack("x = float32[3]")[:-6], packed(b"\xff"), packed(b" " * 4_000_000)],
    ids=range(7),
)
def test_a_damaged_or_swollen_link_is_refused(link):
    with pytest.raises(FoldlensError, match="damaged, cut short or too large"):
        unpack(link)
