"""Folding whole ONNX models, and asking why."""

import json

import onnx
import pytest

import graphviz_core as fl
from graphviz_core.cli import main
from graphviz_core.dialects.onnx.files.writing import write_model

DEFAULTS = """
<ir_version: 8, opset_import: ["": 18]>
g (float[2] x, float[2] gain) => (float[2] y) <float[2] gain = {2, 3}> {
    [square] squared = Mul(gain, gain)
    y = Mul(x, squared)
}"""
FLATTEN = """
<ir_version: 8, opset_import: ["": 18]>
g (float[batch, 4] x) => (float[batch, 4] y, float[batch, 4] same) {
    r = Relu(x)
    sizes = Shape(r)
    zeros = ConstantOfShape(sizes)
    root = Constant<value = float {4}>()
    two = Sqrt(root)
    y = Max(zeros, two)
    same = Identity(y)
}"""
BODIES = """
<ir_version: 8, opset_import: ["": 18]>
g (float[3] x, int64 n, bool p) => (float[3] y) <float four = {4}> {
    y = Loop(n, , x) <body = body (int64 i, bool go, float[?] v) => (bool again, float[?] next) {
        again = Identity(go)
        next = If(p) <
            then_branch = yes () => (float[?] a) {
                count = Size(v)
                factor = Cast<to = 1>(count)
                a = Mul(v, factor)
            },
            else_branch = no () => (float[?] b) {
                two = Sqrt(four)
                scaled = Mul(v, two)
                b = Identity(scaled)
            }
        >
    }>
}"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in {"defaults": DEFAULTS, "flatten": FLATTEN, "bodies": BODIES}.items():
        (tmp_path / f"{name}.onnxtxt").write_text(text)

    def command(line, status=0):
        assert main(line.split()) == status
        printed = capsys.readouterr()
        return json.loads(printed.out) if "--json" in line else printed.out + printed.err

    return command


def ops_in(graph):
    bodies = [attribute.g for node in graph.node for attribute in node.attribute if attribute.HasField("g")]
    own = [node.op_type for node in graph.node if node.op_type != "Constant"]
    return own + [op for body in bodies for op in ops_in(body)]


def checked(path):
    onnx.checker.check_model(proto := onnx.load(path), full_check=True)
    return proto


def test_an_initializer_that_is_an_input_is_the_cause_and_freezing_the_remedy(run):
    why = run("why defaults.onnxtxt squared --json")
    assert (why["node"], why["fate"]) == ("square", "kept")
    assert [(each["node"], each["reason"]) for each in why["blockers"]] == [
        ("gain", "this initializer is also an input, so a caller may feed another value")
    ]
    assert [(each["argv"], each["rule"]) for each in why["remedies"]] == [(["--freeze"], "fold-node")]
    assert [each.cause.node for each in fl.fold(fl.load("defaults.onnxtxt")).missed_folds()] == ["gain"]
    run("fold defaults.onnxtxt --freeze -o frozen.onnx")
    assert [each.name for each in checked("frozen.onnx").graph.input] == ["x"]


def test_an_open_size_is_the_cause_and_fixing_it_the_remedy(run):
    why = run("why flatten.onnxtxt sizes --json")
    assert [(each["node"], each["kind"]) for each in why["blockers"]] == [("x", "open-size")]
    assert [each["argv"] for each in why["remedies"]] == [["--dim=batch=1"]]


def test_a_random_op_is_named_as_the_cause():
    history = fl.fold(fl.parse("dialect('onnx'); noise = RandomNormal(shape=[2]); y = Neg(noise)"))
    assert [cause.reason for cause in history.why("y").blockers] == [
        "RandomNormal is random, so it differs from run to run"
    ]


@pytest.mark.parametrize("profile", ["grappler", "aggressive"])
def test_grappler_is_refused(run, profile):
    assert "this is an ONNX model. Use safe" in run(f"fold flatten.onnxtxt --profile={profile}", status=2)


def test_bodies_fold_with_the_shapes_and_constants_around_them(run):
    run("fold bodies.onnxtxt -o folded.onnx --verify")
    assert ops_in(checked("folded.onnx").graph) == ["Loop", "If", "Mul", "Mul"]


@pytest.mark.parametrize(("node", "ops"), [("sizes", ["Shape"]), ("two", ["Sqrt"])])
def test_a_cut_out_is_a_valid_model(run, node, ops):
    run(f"export flatten.onnxtxt --around {node} -o part.onnx")
    assert ops_in(checked("part.onnx").graph) == ops


def test_diff_attributes_a_fold_to_its_rule(run):
    run("fold flatten.onnxtxt -o folded.onnx")
    assert [each.name for each in checked("folded.onnx").graph.output] == ["y", "same"]
    assert "fold-node" in run("diff flatten.onnxtxt folded.onnx --explain", status=1)


def test_a_users_rule_is_tried_only_on_its_dialect():
    def twice(node, check):
        left, right = check.operands(node)
        check.require(left.ref == right.ref, "both operands are the same tensor")
        two = fl.new_constant("two", fl.Tensor.of(2, check.dtype(node)), after=[left])
        return fl.Become("Mul", [left, two])

    model = fl.parse("dialect('onnx'); x = float32[2]; y = Add(x, x)")
    history = fl.fold(model, rules=[fl.rule("twice", dialect="onnx", ops=["Add"])(twice)])
    assert (history.result.main["y"].op, history.warnings) == ("Mul", [])
    assert history.verify().ok
    history = fl.fold(model, rules=[fl.rule("twice", ops=["Add"])(twice)])
    assert history.steps == []
    assert 'declares dialect="onnx"' in history.warnings[0]


def test_the_catalogue_has_each_rule_in_each_of_its_dialects(run):
    rules = {rule["name"]: rule for rule in run("rules --json")["rules"]}
    assert rules["unit-tile"]["dialects"]["onnx"]["example"].startswith('dialect("onnx")')
    assert {name: each["ops"] for name, each in rules["const-select"]["dialects"].items()} == {
        "tensorflow": ["Select", "SelectV2"],
        "onnx": ["Where"],
    }
    assert list(rules["inference-dropout"]["dialects"]) == ["onnx"]
    assert run("rules unit-tile").count("def unit_tile") == 1


def test_an_inlined_value_shares_its_name_with_none_in_another_body():
    branches = """<then_branch = yes () => (float[2] t) { t = Neg(x) },
        else_branch = no () => (float[2] t) { t = Abs(x) }>"""
    text = f"""<ir_version: 8, opset_import: ["": 18]>
        g (float[2] x, bool p) => (float[2] y) <bool always = {{1}}> {{
            kept = If(p) {branches}
            inlined = If(always) {branches}
            y = Add(kept, inlined)
        }}"""
    graph = write_model(fl.fold(fl.load(onnx.parser.parse_model(text))).result).graph
    outer = {name for node in graph.node for name in node.output}
    inner = {
        name for node in graph.node for each in node.attribute for body in each.g.node for name in body.output
    }
    assert ops_in(graph).count("If") == 1
    assert "t" in outer
    assert not outer & inner
