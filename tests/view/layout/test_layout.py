"""Boxes never overlap, wires join their ends, and a failed layout falls back."""

import sys
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphviz_core.view.layout import dot
from graphviz_core.view.layout.boxes import Box, Wire
from graphviz_core.view.layout.nesting import lay_out
from graphviz_core.view.layout.paths import svg_arrow, svg_path
from graphviz_core.view.layout.ranking import rank
from tests.view.graphs import cards_of, viewer_of


def cards(count):
    return [Box(str(index), 200, 60 + 20 * (index % 3), position=index) for index in range(count)]


def overlap(a, b):
    return a.x < b.x + b.width and b.x < a.x + a.width and a.y < b.y + b.height and b.y < a.y + a.height


def touches(point, box):
    return (
        box.x <= point[0] <= box.x + box.width
        and min(abs(point[1] - y) for y in (box.y, box.y + box.height)) < 1e-6
    )


@pytest.mark.parametrize("heads", [(0, 1), (1, 0)])
def test_two_wires_enter_a_frame_without_crossing(heads):
    left, right, *inside = cards(4)
    root = Box("root", children=[left, right, Box("frame", children=inside)])
    lay_out(root, [Wire(left, inside[heads[0]]), Wire(right, inside[heads[1]])])
    assert (left.x < right.x) == (inside[heads[0]].x < inside[heads[1]].x)


def test_a_narrow_frame_sets_many_sources_in_several_rows():
    *sources, reader = boxes = cards(6)
    root = Box("root", children=boxes, abreast=2)
    lay_out(root, [Wire(source, reader) for source in sources])
    assert root.width < 3 * reader.width
    assert all(source.y < reader.y for source in sources)
    assert not any(overlap(*pair) for pair in combinations(boxes, 2))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.integers(0, 3), min_size=2, max_size=24),
    st.lists(st.tuples(st.integers(0, 23), st.integers(0, 23)), max_size=40),
)
def test_any_nesting_with_any_wires(homes, pairs):
    leaves = cards(len(homes))
    root, outer, inner, other = frames = [Box(name) for name in ("root", "outer", "inner", "other")]
    for leaf, home in zip(leaves, homes, strict=True):
        frames[home].children.append(leaf)
    for frame, parent in ((inner, outer), (outer, root), (other, root)):
        parent.children += [frame] * bool(frame.children)
    wires = [Wire(leaves[a], leaves[b]) for a, b in set(pairs) if a != b and max(a, b) < len(leaves)]

    assert lay_out(root, wires)

    for frame in frames:
        assert not any(overlap(a, b) for a, b in combinations(frame.children, 2))
        for box in frame.children:
            assert frame.x - 1e-6 <= box.x and box.x + box.width <= frame.x + frame.width + 1e-6
            assert frame.y <= box.y and box.y + box.height <= frame.y + frame.height
    for wire in wires:
        if wire.points:
            assert touches(wire.points[0], wire.tail) and touches(wire.points[-1], wire.head)
            assert svg_path(wire.points).startswith("M") and svg_arrow(wire.points).endswith("Z")


def test_a_weight_stands_next_to_its_consumer():
    a, b, c, weight = boxes = cards(4)
    assert rank(boxes, [(a, b), (b, c), (weight, c)]) == {a: 0, b: 1, weight: 1, c: 2}


def test_a_cycle_is_broken_at_its_earliest_box():
    a, b, c = boxes = cards(3)
    assert rank(boxes, [(b, c), (c, a), (a, b)]) == {a: 0, b: 1, c: 2}


@pytest.mark.parametrize(("wrap", "is_wide"), [(True, True), (False, False)])
def test_a_long_chain_wraps_into_columns(wrap, is_wide):
    root = Box("root", children=cards(24))
    lay_out(root, list(map(Wire, root.children, root.children[1:])), wrap=wrap)
    assert (root.width > root.height) == is_wide


@pytest.mark.parametrize("program", ["raise SystemExit(1)", "import time; time.sleep(60)"])
def test_a_layout_that_crashes_or_hangs_falls_back_and_says_so(monkeypatch, program):
    worker = dot.Worker()
    worker.command = [sys.executable, "-c", program]
    monkeypatch.setattr(dot, "WORKER", worker)
    monkeypatch.setattr(dot, "TIMEOUT_SECONDS", 0.2)
    dot._centres.cache_clear()
    scene = viewer_of("x = float32[2]\na = Neg(x)\nb = Abs(x)\ny = Mul(a, b)").answer({"kind": "graph"})
    a, b = cards_of(scene)["a"], cards_of(scene)["b"]
    assert "simpler" in scene["notes"][0]
    assert abs(a["x"] - b["x"]) >= a["w"]
