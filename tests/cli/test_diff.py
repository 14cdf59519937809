"""`foldlens diff` as a step of CI."""

import json
from pathlib import Path

import onnx
import pytest

from graphviz_core.cli import main
from tests.explain.diff.networks import torch_proto

LAYERS = [(8, seed) for seed in range(5)]


@pytest.fixture
def foldlens(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    onnx.save(torch_proto(LAYERS[1:]), "old.onnx")
    onnx.save(torch_proto(LAYERS), "new.onnx")
    onnx.save(torch_proto(LAYERS[1:], batch=2), "fixed.onnx")

    def run(line, status):
        assert main(line.split()) == status
        out, errors = capsys.readouterr()
        return json.loads(out) if "--json" in line else out + errors

    return run


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("old.onnx old.onnx", 0, "The graphs are the same."),
        ("old.onnx new.onnx", 1, "1 layer added."),
        ("old.onnx new.onnx --max-increase ops=25% --max-increase parameters=64", 0, "Passed"),
        (
            "old.onnx new.onnx --max-increase ops=25% --max-increase parameters=63",
            1,
            "parameters is exceeded",
        ),
        ("old.onnx new.onnx --max-increase peak_bytes=1KiB", 1, "Pass --dim batch=N"),
        ("old.onnx new.onnx --max-increase peak_bytes=1KiB --dim batch=4", 0, "Passed"),
        ("fixed.onnx new.onnx --max-increase peak_bytes=1KiB --dim batch=2", 0, "Passed"),
        ("old.onnx fixed.onnx --max-increase ops=25% --dim batch=2", 1, "Failed: the interface breaks."),
        (
            "old.onnx new.onnx --max-increase ops=25% --verify --engine foldlens",
            1,
            "Failed: a result changed.",
        ),
        ("old.onnx new.onnx --dim size=2", 2, "no open input size named 'size'"),
        ("old.onnx new.onnx --max-increase ops", 2, "as in ops=10%"),
        ("old.onnx new.onnx -o report.pdf", 2, "must end in .md or .html"),
        ("--help", 0, "ops=10%"),
    ],
)
def test_exit_statuses(foldlens, line, status, words):
    assert words in foldlens(f"diff {line}", status)


def test_the_totals_are_those_of_inspect(foldlens):
    report = foldlens("diff old.onnx new.onnx --dim batch=3 --max-increase ops=10% --json", 1)
    old, new = (foldlens(f"inspect {name}.onnx --dim batch=3 --json", 0)["totals"] for name in ("old", "new"))
    assert report["totals"] == {"before": old, "after": new}
    assert report["gate"]["limits"] == [{"name": "ops", "percent": 10, "status": "exceeded", "reason": None}]


def test_the_terminal_and_both_reports_agree_though_the_gate_fails(foldlens):
    printed = foldlens("diff old.onnx new.onnx --max-increase ops=10% -o r.md -o r.html", 1)
    for text in (printed, Path("r.md").read_text("utf-8"), Path("r.html").read_text("utf-8")):
        order = [
            "1 layer added.",
            "+64 (+25.0%)",
            "+136 FLOP (+25.0%)",
            "layers.0",
            "Nodes: 1 rewired, 3 added",
        ]
        places = [text.index(words) for words in order]
        assert places == sorted(places)
        assert "Failed: the limit on ops is exceeded." in text


def test_a_narrow_terminal_breaks_no_shape(foldlens, monkeypatch):
    monkeypatch.setattr("graphviz_core.cli.terminal.PIPED_WIDTH", 80)
    for name, width in (("narrow.fl", 128), ("wide.fl", 256)):
        kernel = f"Const(0.1, shape=[1, 1, 64, {width}])"
        layer = f'projection.Conv2D = Conv2D(x, {kernel}, strides=[1, 1, 1, 1], padding="SAME")'
        Path(name).write_text(f"x = float32[None, 56, 56, 64]\n{layer}", encoding="utf-8")
    table = foldlens("diff narrow.fl wide.fl", 1).partition("Layers")[2].partition("\n\n")[0]
    assert all(whole in table for whole in ("projection", "[batch,56,56,128]", "→ [batch,56,56,256]"))
