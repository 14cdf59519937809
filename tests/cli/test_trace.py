import json
from pathlib import Path

import pytest

import graphviz_core as fl
from graphviz_core.cli import main
from graphviz_core.dialects.running.runtime import Runtime
from tests.dialects.tensorflow.grappler.test_dumps import dump_run
from tests.explain.trace.test_tracer import FUSED, LAYERS


@pytest.fixture
def foldlens(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in {"a.fl": LAYERS, "b.fl": FUSED, "c.fl": FUSED.replace("-9.0", "9.0")}.items():
        Path(name).write_text(text)

    def run(line, status=0):
        assert main(line.split()) == status
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in line else out + err

    return run


def test_a_row_of_files(foldlens):
    report = foldlens("trace a.fl b.fl c.fl --verify --engine foldlens --json -o out.pb", status=1)
    assert [(each["name"], each["nodes"], each["steps"]) for each in report["passes"]] == [
        ("b.fl", {"before": 9, "after": 5}, 2),
        ("c.fl", {"before": 5, "after": 5}, 1),
    ]
    assert (report["verify"]["first_bad_pass"], report["steps"][0]["rule"]) == ("c.fl", None)
    assert report.keys() >= foldlens("fold a.fl --json").keys()
    assert not fl.diff(fl.load("out.pb"), fl.load("c.fl"))
    assert "2 steps  MatMul + BiasAdd + Relu → _FusedMatMul" in foldlens("trace a.fl b.fl")


def test_why_takes_the_same_sources(foldlens):
    assert "Step 1: b.fl fused it into r1" in foldlens("why a.fl b.fl m1")
    assert foldlens("why a.fl b.fl --json")["unfused"] == []
    dump_run(Path("dumps"), 12)
    assert '{"disable_model_pruning": True}' in foldlens("why dumps a11")


def test_export_takes_the_same_sources(foldlens):
    foldlens("export a.fl b.fl --step 1 -o half.fl")
    assert [fl.load("half.fl").main[name].op for name in ("r1", "r2")] == ["_FusedMatMul", "Relu"]
    assert not foldlens("export a.fl b.fl --around m2 -o part.fl --json")["cutout"]["tried"]
    assert sorted(node.op for node in fl.load("part.fl").main if node.inputs) == ["BiasAdd", "MatMul", "Relu"]


def test_a_scope_of_nothing_but_arguments_can_be_drawn(foldlens):
    Path("args.fl").write_text("\n".join(f"unknown_{n} = _Arg(T=resource, index={n})" for n in range(40)))
    assert "Wrote args.html" in foldlens("export args.fl -o args.html")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("trace a.fl", "Add --with grappler"),
        ("trace a.fl --with onnxruntime", "Use --with grappler"),
        ("trace a.fl --with grappler --level all", "leave out --level"),
        ("trace a.fl b.fl --level all", "Name one with --with"),
        ("trace a.fl b.fl --with grappler", "leave out --with"),
        ("trace a.fl b.fl missing.pb -o out.pb", "Cannot open missing.pb"),
        ("why a.fl m1 --with grappler --profile aggressive", "leave out --profile"),
        ("trace a.fl --with grappler", "pip install 'foldlens[tensorflow]'"),
    ],
)
def test_refusals(foldlens, monkeypatch, line, message):
    monkeypatch.setattr(Runtime, "is_installed", False)
    assert message in foldlens(line, status=2)
    assert not Path("out.pb").exists()


@pytest.mark.onnxruntime
def test_a_cut_out_repeats_the_fusion(foldlens):
    Path("m.onnxtxt").write_text(
        '<ir_version: 8, opset_import: ["": 18]> g (float[4] x) => (float[4] y)'
        "{ a = Exp(x) b = Sin(a) s = Sigmoid(b) m = Mul(b, s) c = Neg(m) d = Cos(c) y = Abs(d) }"
    )
    assert foldlens("export m.onnxtxt --with onnxruntime --around s -o part.onnx --json")["cutout"]["tried"]
    assert {"a", "y"}.isdisjoint(fl.load("part.onnx").main.nodes)
    assert foldlens("why part.onnx s --with onnxruntime --json")["pass"] == "QuickGeluFusion"
