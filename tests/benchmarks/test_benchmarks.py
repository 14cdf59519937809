"""The parts of the benchmarks that do not depend on a clock."""

import sys

import pytest

import graphviz_core as fl
from benchmarks.generated import generate, nested_loops
from benchmarks.plan import open_graphs
from benchmarks.processes import run_in_turns
from benchmarks.ratios import Ratio
from benchmarks.report import print_table

MIB = 2**20


@pytest.mark.parametrize(
    ("target", "goal", "ratio", "verdict"),
    [
        (0.5, "at most", "0.25×", "met"),
        (0.2, "at most", "0.25×", "MISSED"),
        (3, "as fast", "4× as fast", "met"),
        (5, "as fast", "4× as fast", "MISSED"),
        (1, "at least", "0.25×", "MISSED"),
    ],
)
def test_a_verdict_is_on_the_ratio_of_medians(target, goal, ratio, verdict, capsys):
    print_table([Ratio("Fold", "net", "them", "seconds", [1, 2, 90], [7, 8, 9], target, goal)], {}, 3)
    cells = [cell.strip() for cell in capsys.readouterr().out.splitlines()[-1].split("|")]
    assert (cells[6], cells[8]) == (ratio, verdict)


@pytest.mark.parametrize(
    ("form", "results", "readers"), [("deep", 1, 2), ("wide", 60, 2), ("fan-out", 1, 84)]
)
def test_a_generated_graph_has_its_form_and_something_to_fold(form, results, readers, tmp_path):
    model = fl.load(generate(form, 420, tmp_path).path)
    inspection = fl.inspect(model)
    assert len(model.main) == pytest.approx(420, abs=3)
    assert (inspection.diagnostics, len(inspection.fetches)) == ([], results)
    assert max(len(model.main.consumers(node.name)) for node in model.main) == readers
    assert len(fl.fold(model).result.main) < len(model.main)


def test_nested_loops_have_something_to_fold_at_every_depth(tmp_path):
    model = fl.load(nested_loops(4, tmp_path).path)
    assert fl.inspect(model).diagnostics == []
    assert {step.function for step in fl.fold(model).steps} >= {"body0", "body1", "body2", "body3"}


def test_a_peak_is_that_of_the_command_and_not_of_its_parent():
    ballast = b"x" * (200 * MIB)
    commands = [[sys.executable, "-c", f"b'x' * {size}"] for size in (1, 100 * MIB)]
    small, large = (usage.peak_bytes[0] for usage in run_in_turns(commands, 1))
    assert small < 100 * MIB < large < len(ballast)


def test_a_command_that_reaches_its_limit_is_stopped_and_not_run_again():
    commands = [[sys.executable, "-c", code] for code in ("pass", "import signal; signal.pause()")]
    quick, endless = run_in_turns(commands, 2, [None, 0.2])
    assert [(len(usage.seconds), usage.was_stopped) for usage in (quick, endless)] == [(2, False), (1, True)]


def test_an_onnx_model_stays_one(tmp_path):
    (tmp_path / "net.fl").write_text('dialect("onnx")\nx = float32[2]\ny = Neg(x)')
    (graph,) = open_graphs([tmp_path / "net.fl"], [], tmp_path)
    assert (graph.dialect, graph.path.suffix, graph.nodes) == ("onnx", ".onnx", 1)


def test_a_command_that_fails_gives_no_figure():
    with pytest.raises(fl.FoldlensError, match=r"status 1\. broken"):
        run_in_turns([[sys.executable, "-c", "raise SystemExit('broken')"]], 1)


def test_a_fetch_applies_to_the_graphs_that_have_it(tmp_path):
    paths = [tmp_path / "a.fl", tmp_path / "b.fl"]
    paths[0].write_text("x = float32[2]\nmiddle = Neg(x)\ny = Neg(middle)")
    paths[1].write_text("x = float32[2]\nz = Neg(x)")
    assert [graph.fetches for graph in open_graphs(paths, ["middle"], tmp_path)] == [("middle",), ("z",)]
    with pytest.raises(fl.FoldlensError, match="None of the graphs"):
        open_graphs(paths, ["midle"], tmp_path)
