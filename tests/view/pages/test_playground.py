"""The playground: edits, mistakes, where it starts from, and links."""

import base64
import random
import zlib
from functools import partial

import pytest

from graphviz_core.ir.errors import FoldlensError
from graphviz_core.session import Options
from graphviz_core.view.documents import Document
from graphviz_core.view.pages.playground import (
    MAX_CHARACTERS,
    MAX_NODES,
    Playground,
    cutout_text,
    pack,
    sample_text,
    unpack,
)
from graphviz_core.view.pages.samples import samples

FLIP = "x = float32[{size}, 3]\ny = ReverseV2(x, [0])"


@pytest.mark.parametrize(
    ("size", "profile", "holds"), [(2, "safe", False), (None, "safe", None), (1, "grappler", None)]
)
def test_an_edit_names_the_rule_that_stopped_firing(size, profile, holds):
    playground = Playground()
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
    playground = Playground()
    sketch = playground.sketch
    playground.edit(text)
    assert mistake in str(playground.mistake)
    assert (playground.text, playground.sketch) == (text, sketch)


@pytest.mark.parametrize("name", samples())
def test_it_starts_from_any_sample(name):
    playground = Playground()
    playground.start(partial(sample_text, samples()[name]))
    assert playground.mistake is None
    assert set(playground.sketch.history.model.main.nodes) == set(
        Document.open(samples()[name], Options()).model.main.nodes
    )


def test_it_starts_from_a_cut_out_in_which_the_same_rule_fires():
    viewer, playground = Document.open(samples()["rewrites_in_a_row.fl"], Options()).viewer, Playground()
    playground.start(partial(cutout_text, viewer, "head/swap"))
    assert ("trivial-transpose", "head/swap") in [
        (step.rule, step.node) for step in playground.sketch.rewrites
    ]
    assert len(playground.sketch.history.model.main) < 6
    typed = playground.text
    playground.start(partial(cutout_text, viewer, "head/swop"))
    assert "Did you mean 'head/swap'" in str(playground.mistake) and playground.text == typed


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
