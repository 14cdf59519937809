"""`foldlens inspect`, as tables and as JSON."""

import json

import pytest

from graphviz_core.cli import main

DENSE = """
x = float32[None, 4]
dense.w = VariableV2(dtype="float32", shape=[4, 3])
dense.y = MatMul(x, dense.w)
found = Where(dense.y)
"""
MISMATCH = "x = float32[2, 4]\ny = MatMul(x, x, name='[red]y\\x1b[2J')"


@pytest.fixture
def run(tmp_path, capsys):
    def inspect(text, *options):
        (tmp_path / "graph.fl").write_text(text, "utf-8")
        status = main(["inspect", str(tmp_path / "graph.fl"), *options])
        return status, *capsys.readouterr()

    return inspect


def test_json(run):
    status, out, _ = run(DENSE, "--json", "--device", "1,2")
    report = json.loads(out)
    node = report["nodes"][2]
    assert (status, report["version"], node["outputs"][0]["shape"]) == (0, 1, ["batch", 3])
    expected = {"ops": 24, "bytes": 76, "seconds": 76 / 2e9, "unknown_shapes": True, "formula": "24*batch"}
    assert {key: node["cost"][key] for key in expected} == expected
    assert report["symbols"] == {"batch": {"input": "x", "axis": 0}, "n1": None}
    assert report["born_at"] == {"batch": "x", "n1": "found"}
    assert (report["totals"]["parameters"], report["by_scope"]["dense"]["ops"]) == (12, 24)
    assert report["totals"]["peak_bytes"] == max(report["memory"]["curve"].values()) == 48 + 12 + 16


def test_tables_mark_what_is_only_a_minimum(run):
    _, out, _ = run(DENSE)
    assert "≥ 24 FLOP" in out and "--dim batch=N" in out and "float32[batch,3]" in out
    _, out, _ = run(DENSE, "--dim", "batch=10", "--fetch", "dense/y")
    assert "240 FLOP" in out and "≥ 240 FLOP" not in out and "--dim" not in out


def test_all_lists_nodes_that_cost_nothing(run):
    assert "VariableV2" not in run(DENSE)[1]
    assert "VariableV2" in run(DENSE, "--all")[1]


def test_top_limits_the_rows(run):
    chain = "n0 = float32[8]\n" + "".join(f"n{i + 1} = Neg(n{i})\n" for i in range(6))
    for top in (2, 5):
        table = run(chain, "--top", str(top))[1].partition("Costliest nodes")[2].partition("\n\n")[0]
        assert table.count(" Neg ") == top


def test_a_narrow_terminal_gets_two_lines_for_each_node(run, monkeypatch):
    monkeypatch.setattr("graphviz_core.cli.terminal.PIPED_WIDTH", 80)
    assert "\nMatMul float32[batch,3] " in run(DENSE)[1]


def test_a_diagnostic_fails_only_under_strict_and_names_stay_text(run):
    status, out, _ = run(MISMATCH)
    assert (status, run(MISMATCH, "--strict")[0]) == (0, 1)
    assert "Dimensions must be equal" in out and "[red]y\\x1b[2J" in out and "\x1b" not in out


def test_a_mistyped_device_is_refused(run):
    status, out, err = run(DENSE, "--device", "gpuu")
    assert (status, out) == (2, "")
    assert "Did you mean 'gpu'" in err
