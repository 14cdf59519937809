"""An SVG shows what the canvas does."""

from xml.etree import ElementTree

import pytest

from graphviz_core.analysis.costs.devices import choose_device
from graphviz_core.view.exports.pictures import svg
from tests.view.graphs import viewer_of

# Each Neg reads and writes 4,000 bytes, which takes 8 µs at 1 GB/s.
SCOPED = "x = float32[1000]\nnet.a = Neg(x)\nnet.b = Neg(net.a)\nout.c = Neg(net.b)\nout.d = Neg(out.c)"


def picture(text, measure="ops", selected=None, opened=None):
    scene = viewer_of(text).pictures.scene(opened=opened, device=choose_device("1,1"))
    return ElementTree.fromstring(svg(scene, measure, selected))


def texts_in(root):
    return [element.text for element in root.iterfind(".//{*}text")]


def test_it_has_the_chosen_measure_with_its_totals_and_legend():
    texts = texts_in(picture(SCOPED, "seconds"))
    assert {"8 µs", "2 nodes · 16 µs", "32 µs on custom", "0 to 8 µs on custom", "Elementwise"} <= set(texts)
    assert not any("FLOP" in text for text in texts)


@pytest.mark.parametrize(("size", "style"), [("4", "strip"), ("None", "strip bound")])
def test_a_card_that_costs_something_has_a_strip(size, style):
    cards = picture(f"x = float32[{size}]\ny = Neg(x)").iterfind(".//{*}g[{*}title]")
    strips = {card.findtext("{*}title"): len(card.findall(f"{{*}}path[@class='{style}']")) for card in cards}
    assert strips == {"x": 0, "y": 1}


@pytest.mark.parametrize(("selected", "expected"), [(None, []), ("x", ["x"]), ("c", ["y"])])
def test_the_selected_card_is_marked(selected, expected):
    root = picture("x = float32[4]\nc = Const(1.0)\ny = Mul(x, c)", selected=selected)
    marked = root.findall(".//{*}rect[@class='selected']/..")
    assert [card.findtext("{*}title") for card in marked] == expected
