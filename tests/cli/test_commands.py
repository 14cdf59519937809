import json
import re
import subprocess
import sys

import numpy as np
import pytest

import graphviz_core as fl
from graphviz_core.cli import main
from tests.explain import passes

GRAPH = """x = float32[None, 1, 3]
k = Sqrt(Const(16.0))
flip = ReverseV2(x, [1])
size = Shape(flip)
y = Mul(flip, k)
"""
UNSOUND = "x = float32[2]\ny = Mul(x, 0.0)\n"


@pytest.fixture
def foldlens(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "g.fl").write_text(GRAPH)
    (tmp_path / "unsound.fl").write_text(UNSOUND)

    def run(*argv, status=0):
        assert main(argv) == status
        out, err = capsys.readouterr()
        if status == 2:
            return err.splitlines()[-1]
        return json.loads(out) if "--json" in argv else out

    return run


def test_fold_groups_its_savings_by_pass(foldlens, monkeypatch, tmp_path):
    passes.use_two_passes(monkeypatch)
    (tmp_path / "g.fl").write_text(passes.GRAPH)
    folding, computing = foldlens("fold", "g.fl", "--profile=deploy", "--json")["passes"]
    assert (folding["saved"]["nodes"], folding["saved"]["ops"], folding["rounding_steps"]) == (1, 4, 0)
    assert (computing["saved"]["nodes"], computing["saved"]["ops"], computing["rounding_steps"]) == (2, 2, 2)
    printed = foldlens("fold", "g.fl", "--profile=deploy")
    assert re.search(r"\n  mul-by-one .*\ncomputing +4 +2 +2 FLOP.*\n  fold-node +2 +2 +2 FLOP", printed)
    assert "Sign → Const (rounding)" in printed
    assert "(!)" not in printed
    assert "each pass" not in foldlens("fold", "g.fl")


def test_fold_lists_its_steps_and_writes_the_result(foldlens):
    report = foldlens("fold", "g.fl", "--dim=batch=2", "--json", "-o", "out.pb")
    assert (report["version"], report["profile"], report["verify"]) == (1, "safe", None)
    assert (report["before"]["nodes"], report["before"]["ops"]) == (7, 1 + 6)
    assert (report["after"]["nodes"], report["after"]["ops"]) == (4, 6)
    assert (
        report["steps"][0].items() >= {"index": 1, "rule": "fold-node", "node": "k", "changed": ["k"]}.items()
    )
    assert [node.op for node in fl.load("out.pb").main] == ["Placeholder", "Const", "Const", "Mul"]


def test_fold_prints_tables_and_cautions(foldlens):
    out = foldlens("fold", "unsound.fl", "--profile=aggressive")
    assert "Mul → Const (!)" in out
    assert "now gives 0" in out


def test_a_failed_verification_is_a_finding(foldlens):
    report = foldlens("fold", "unsound.fl", "--profile=aggressive", "--verify", "--json", status=1)
    assert report["verify"].items() >= {"ok": False, "first_bad_step": 1, "unchecked": []}.items()
    assert "mul-by-zero at y" in foldlens("fold", "unsound.fl", "--profile=aggressive", "--verify", status=1)
    np.savez("tame.npz", x=[1.0, 2.0])
    assert "Verified" in foldlens("fold", "unsound.fl", "--profile=aggressive", "--feed=tame.npz")


def test_adding_a_remedy_makes_the_node_fold(foldlens):
    answer = foldlens("why", "g.fl", "size", "--json")
    assert answer["fate"] == "kept"
    (condition,) = answer["attempts"][0]["conditions"]
    assert (condition["text"], condition["holds"], condition["blame"]) == (
        "every size of x is known",
        None,
        "x:0",
    )
    assert [blocker["node"] for blocker in answer["blockers"]] == ["x"]
    (remedy,) = answer["remedies"]
    assert foldlens("why", "g.fl", "size", "--json", *remedy["argv"])["fate"] == "rewritten"
    assert "axis 0 of this input is left open" in foldlens("why", "g.fl", "size")
    assert "axis 0 of this input is left open" in foldlens("why", "g.fl")


def test_diff_explains_and_verifies(foldlens):
    assert "are the same" in foldlens("diff", "g.fl", "g.fl")
    foldlens("fold", "g.fl", "--profile=aggressive", "-o", "out.pbtxt")
    report = foldlens("diff", "g.fl", "out.pbtxt", "--explain", "--verify", "--json", status=1)
    assert (report["added"], report["removed"], report["unchanged"]) == ([], ["k/Const"], 4)
    assert report["explained"] == {"k": "fold-node", "k/Const": "fold-node", "flip": "trivial-reverse"}
    assert (report["unexplained"], report["verify"]["ok"]) == ([], True)
    assert "can make 3 of 3 changes" in foldlens("diff", "g.fl", "out.pbtxt", "--explain", status=1)


def test_rules(foldlens):
    (rule,) = foldlens("rules", "unit-tile", "--json")["rules"]
    assert (rule["ops"], rule["profiles"], rule["caution"]) == (
        ["Tile"],
        ["safe", "deploy", "grappler", "aggressive"],
        None,
    )
    assert "✗ every multiple is 1" in foldlens("rules", "unit-tile")
    assert "prune-branch" in foldlens("rules")


def test_rules_are_shown_with_their_pass_in_each_dialect(foldlens):
    (rule,) = foldlens("rules", "same-type-cast", "--json")["rules"]
    passes = {name: each["pass"] for name, each in rule["dialects"].items()}
    assert passes == {"tensorflow": "merging", "onnx": "constant-folding"}
    assert "Pass      fusing" in foldlens("rules", "fuse-gemm")
    tables = dict(part.split("\n", 1) for part in foldlens("rules").split("The pass ")[1:])
    assert list(tables) == ["constant-folding", "merging", "reshaping", "fusing"]
    assert [name for name in tables if "same-type-cast" in tables[name]] == ["constant-folding", "merging"]


@pytest.mark.parametrize(
    ("argv", "cause"),
    [
        (["fold", "missing.pb"], "missing.pb"),
        (["fold", "g.fl", "--fetch=flap"], "Did you mean 'flip'"),
        (["fold", "g.fl", "--disable=unit-tiles"], "Did you mean 'unit-tile'"),
        (["fold", "g.fl", "--dim=bach=1"], "Did you mean 'batch'"),
        (["fold", "g.fl", "--input=x=1,3"], "declared as"),
        (["fold", "g.fl", "--stop-after=-1"], "whole number"),
        (["fold", "g.fl", "-o", "no/such/folder/out.pb"], "out.pb"),
        (["fold", "g.fl", "--feed=g.fl"], "numpy.savez"),
        (["fold", "g.fl", "--rules=g.fl"], "do not load"),
        (["fold", "g.fl", "--no-fetch=y", "--no-fetch=size"], "nothing to fetch"),
        (["fodl", "g.fl"], "Did you mean 'fold'"),
        (["why", "g.fl", "flap"], "Did you mean 'flip'"),
        (["rules", "unit-tiles"], "Did you mean 'unit-tile'"),
    ],
)
def test_a_refusal_names_its_cause_on_the_last_line(foldlens, argv, cause):
    assert cause in foldlens(*argv, status=2)


def test_without_tensorflow_the_comparison_says_how_to_get_it(foldlens, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    assert "foldlens[tensorflow]" in foldlens("fold", "g.fl", "--against-tensorflow", status=2)


@pytest.mark.tensorflow
def test_against_tensorflow(foldlens):
    assert "Every node agrees" in foldlens("fold", "g.fl", "--profile=grappler", "--against-tensorflow")
    argv = [
        "fold",
        "g.fl",
        "--profile=aggressive",
        "--disable=trivial-reverse",
        "--against-tensorflow",
        "--json",
    ]
    (difference,) = foldlens(*argv, status=1)["tensorflow"]["differences"]
    assert (difference["foldlens"]["op"], difference["tensorflow"]["op"]) == ("ReverseV2", "Identity")


@pytest.mark.parametrize("command", [["fold", "--all"], ["why", "--all", "\x1b[2J[bold]x"], ["diff", "g.fl"]])
def test_a_name_cannot_steer_the_terminal(foldlens, tmp_path, command):
    (tmp_path / "odd.fl").write_text(r'y = Neg(Const(1), name="\x1b[2J[bold]x")')
    out = foldlens(command[0], "odd.fl", *command[1:], status=int(command[0] == "diff"))
    assert "\x1b" not in out
    assert r"\x1b[2J[bold]x" in out


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("from graphviz_core.cli import main; main(['--help'])", "numpy"),
        ("from graphviz_core import *", "streamlit"),
        ("from graphviz_core import *", "tensorflow"),
    ],
)
def test_heavy_modules_are_not_imported_needlessly(code, unwanted):
    subprocess.run(
        [sys.executable, "-c", f"import sys; {code}; assert {unwanted!r} not in sys.modules"], check=True
    )
