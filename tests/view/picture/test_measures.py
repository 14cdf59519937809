"""Parameters as a measure: on cards, in the ranking, on the Costs page and in the CSV."""

import csv

from graphviz_core.analysis.costs.devices import DEFAULT_DEVICE
from graphviz_core.view.exports.files import export
from graphviz_core.view.pages.costs.sheet import CostSheet
from tests.view.graphs import cards_of, viewer_of, words_of

# The weights have 3·5 = 15 and 5·8 = 40 elements.
DENSE = """
x = float32[2, 3]
small = MatMul(x, Const(1.0, shape=[3, 5], name="v"))
large = MatMul(small, Const(2.0, shape=[5, 8], name="w"))
act = Relu(large)
"""
SHAPELESS = 'w = VariableV2(shape=None, dtype="float32")\ny = Neg(w)'


def parameters_on_cards(text):
    cards = cards_of(viewer_of(text).answer({"kind": "graph"}))
    return {name: cost["text"] for name, card in cards.items() if (cost := card["costs"]["parameters"])}


def test_a_weight_that_is_a_row_counts_for_the_card_that_reads_it():
    assert parameters_on_cards(DENSE) == {"small": "15 params", "large": "40 params"}


def test_a_variable_of_no_shape_has_unknown_parameters():
    assert list(parameters_on_cards(SHAPELESS).values()) == ["? params"]
    rows = csv.DictReader(export(viewer_of(SHAPELESS), "costs.csv").decode().splitlines())
    assert {row["name"]: row["parameters"] for row in rows} == {"w": "", "y": "0"}


def test_parameters_rank_the_panel_and_the_costs_page():
    viewer = viewer_of(DENSE)
    words = words_of(viewer.answer({"kind": "summary", "measure": "parameters", "ranking": "nodes"}))
    assert words.index("40 params") < words.index("15 params")
    sheet = CostSheet(viewer.inspection, DEFAULT_DEVICE)
    first, *_ = sheet.costliest(sheet.entries("node", sheet.root), "parameters")
    assert sheet.share(first, "parameters") == 40 / 55
