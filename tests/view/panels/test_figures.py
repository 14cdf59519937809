"""The figures and words in the panels."""

from graphviz_core.analysis.costs.devices import choose_device
from graphviz_core.dialects.loading import parse
from graphviz_core.view.panels.node import node_panel
from graphviz_core.view.panels.summary import summary_panel
from graphviz_core.view.viewer import ModelViewer
from tests.view.graphs import viewer_of, words_of

TWO_NEGATIONS = "x = float32[1000000]\nearly = Neg(x)\nlate = Neg(early)"


def test_a_time_is_on_the_chosen_device_and_says_so():
    viewer, gpu = viewer_of(TWO_NEGATIONS), choose_device("gpu")  # 8 MB at 500 GB/s
    assert "16 µs on gpu" in words_of(node_panel(viewer.pictures.sides[0], "early", device=gpu))
    summary = words_of(summary_panel(viewer.inspection, viewer.pictures, "seconds", "nodes", "", gpu))
    assert "by Time on gpu" in summary and "16 µs" in summary


def test_only_nodes_that_run_are_ranked():
    viewer = ModelViewer(parse(TWO_NEGATIONS), fetch=["early"])
    summary = words_of(summary_panel(viewer.inspection, viewer.pictures, "ops", "nodes", ""))
    assert "early" in summary and "late" not in summary


def test_a_reason_keeps_the_case_of_the_name_that_it_starts_with():
    viewer = viewer_of("big = Fill([1000, 1000], 2.0)\nwide = Tile(Range(0, 1000, 1), [1000])")
    assert "fold-node needs" in words_of(viewer.answer({"kind": "missed"}))
