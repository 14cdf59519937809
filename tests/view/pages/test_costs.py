"""What the Costs page shows: its scopes, tables, totals and charts."""

from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphviz_core.analysis.costs.devices import Device
from graphviz_core.analysis.inspection import Inspection
from graphviz_core.dialects.loading import parse
from graphviz_core.view.pages.costs import charts, headline
from graphviz_core.view.pages.costs.sheet import CostSheet
from graphviz_core.view.pages.costs.tables import alive_table, cost_table
from graphviz_core.view.pages.costs.treemap import HEIGHT, WIDTH, Box, squarify, treemap
from graphviz_core.view.picture.measures import Amount

DEVICE = Device("toy", ops_per_second=100, bytes_per_second=100)

# The products cost 2·2·10·10 = 400 and 2·2·10·30 = 1,200, and the Relu 60.
NETWORK = """
x = float32[2, 10]
w = float32[10, 10]
v = float32[10, 30]
net.small.product = MatMul(x, w)
net.large.inner.product = MatMul(net.small.product, v)
net.large.act = Relu(net.large.inner.product)
"""


def sheet_of(text, fetch=()):
    return CostSheet(Inspection(parse(text), fetch), DEVICE)


def ranked(sheet, kind, measure="ops", scope=None):
    entries = sheet.costliest(sheet.entries(kind, scope or sheet.home), measure)
    return [(entry.name, sheet.amounts(entry)[measure].value) for entry in entries]


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("scope", [("large/", 1260), ("small/", 400)]),
        ("node", [("net/large/inner/product", 1200), ("net/small/product", 400), ("net/large/act", 60)]),
        ("op", [("MatMul", 1600), ("Relu", 60)]),
    ],
)
def test_the_costliest_come_first(kind, expected):
    assert [entry for entry in ranked(sheet_of(NETWORK), kind) if entry[1]] == expected


def test_the_scopes_inside_a_single_layer_are_listed_only_from_there():
    sheet = sheet_of("x = float32[4]\na.b.c.y = Relu(x)\na.b.d.e.z = Relu(a.b.c.y)")
    assert sheet.home is sheet.root
    assert [name for name, _ in ranked(sheet, "scope")] == ["c/", "d/"]
    assert [name for name, _ in ranked(sheet, "scope", scope=sheet.trail("d/")[-1])] == ["d/e/"]


@pytest.mark.parametrize("scope", ["large/", "large/gone/", "net/large/"])
def test_a_trail_goes_as_far_as_the_layer_exists_by_its_path_or_the_files(scope):
    assert [layer.name for layer in sheet_of(NETWORK).trail(scope)] == ["", "large/"]


def test_times_are_those_of_the_device():
    # The small product moves 4·(20 + 100 + 20) = 560 bytes, which takes longer than its 400 operations.
    assert dict(ranked(sheet_of(NETWORK), "node", "seconds"))["net/small/product"] == pytest.approx(5.6)


def test_what_the_results_do_not_need_is_left_out_and_said_to_be():
    sheet = sheet_of(NETWORK, ["net/small/product"])
    assert ranked(sheet, "op") == [("MatMul", 400)]
    assert headline.caveats(sheet.inspection) == ["Left out: 3 nodes that the results do not need."]


def test_an_unknown_cost_is_not_zero_and_makes_its_total_a_lower_bound():
    sheet = sheet_of("x = float32[4]\ny = Relu(x)\nz = Mystery(y)")
    entries = sheet.costliest(sheet.entries("node", sheet.root), "ops")
    table = cost_table(sheet, "node", entries, sheet.root, "ops")
    assert table.texts["Node"] == ["y", "z", "x"]
    assert [amount.value for amount in table.amounts["Operations"][1]] == [4, None, 0]
    assert table.shares["Share"] == [1, None, 0]
    assert headline.figures(sheet.inspection, DEVICE)["Operations"].text == "≥ 4 FLOP"
    assert "The cost of Mystery is unknown." in headline.caveats(sheet.inspection)


def test_a_graph_with_no_known_cost_has_no_totals_and_no_charts():
    sheet = sheet_of("z = Mystery()")
    figures = headline.figures(sheet.inspection, DEVICE)
    assert {figures[name].text for name in ("Operations", "Bytes moved", "Time on toy", "Peak memory")} == {
        "unknown"
    }
    assert charts.treemap_chart(sheet, sheet.home, "ops") is None
    assert charts.roofline_chart(sheet, sheet.home) is None
    assert charts.memory_chart(sheet.inspection) is None


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [(200, 150, "−25.0%"), (200, 202, "+1.0%"), (200, 200, ""), (0, 5, ""), (None, 5, ""), (5, None, "")],
)
def test_the_change_after_folding(before, after, expected):
    assert headline.change(headline.Figure(before, ""), headline.Figure(after, "")) == expected


def test_a_filter_that_names_an_op_finds_only_that_op():
    sheet = sheet_of("x = float32[4]\na = Relu(x)\nb = Relu6(a)")
    nodes = sheet.entries("node", sheet.root)
    assert [entry.name for entry in sheet.matching(nodes, "Relu")] == ["a"]
    assert [entry.name for entry in sheet.matching(nodes, "rel")] == ["a", "b"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.integers(1, 1000), min_size=1, max_size=20), st.integers(20, 600), st.integers(20, 600))
def test_boxes_fill_their_room_in_proportion(weights, width, height):
    boxes = list(squarify(sorted(weights, reverse=True), Box(0, 0, width, height)))
    areas = [weight / sum(weights) * width * height for weight in sorted(weights, reverse=True)]
    assert [box.width * box.height for box in boxes] == pytest.approx(areas)
    assert all(box.x + box.width <= width + 1e-6 and box.y + box.height <= height + 1e-6 for box in boxes)
    for a, b in combinations(boxes, 2):
        across = min(a.x + a.width, b.x + b.width) - max(a.x, b.x)
        down = min(a.y + a.height, b.y + b.height) - max(a.y, b.y)
        assert min(across, down) < 1e-6


def test_a_large_scope_opens_in_the_treemap():
    sheet = sheet_of(NETWORK)
    tiles = {tile.entry.name: tile for tile in treemap(sheet, sheet.home, "ops")}
    assert list(tiles) == ["large/", "net/small/product", "net/large/inner/product", "net/large/act"]
    large = tiles["large/"]
    assert large.is_open
    assert large.box.width * large.box.height == pytest.approx(WIDTH * HEIGHT * 1260 / 1660)


def test_a_dot_of_the_roofline_stands_for_nodes_that_cost_the_same():
    sheet = sheet_of("x = float32[10]\na = Relu(x)\nb = Relu(a)")
    (dot,) = charts.roofline_chart(sheet, sheet.root)["layer"][0]["data"]["values"]
    assert (dot["x"], dot["y"], dot["Bound by"], dot["Name"]) == (10 / 80, 12.5, "memory", "a and 1 other")


def test_charts_stay_small_on_a_long_graph_and_keep_its_peak():
    chain = "\n".join(f"n{index + 1} = Relu(n{index})" for index in range(3000))
    sheet = sheet_of(f"n0 = float32[4]\n{chain}\nspike = Tile(n1501, [50])\nsum = Sum(spike, [0])")
    columns = charts.memory_chart(sheet.inspection)["layer"][0]["data"]["values"]
    assert len(columns) <= charts.MOST_POINTS
    assert max(column["y"] for column in columns) == 800 + 16 + 16  # the spike, its input and `n3000`
    assert sum(tile.merged for tile in treemap(sheet, sheet.root, "ops")) == 3000
    assert alive_table(sheet).amounts["Size"][1][0] == Amount(800, exact=True)
