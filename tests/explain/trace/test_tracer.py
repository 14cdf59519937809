"""Rows of graphs, each of which stands for what one pass of an optimizer leaves."""

import random
from dataclasses import replace

import pytest

import graphviz_core as fl
from graphviz_core.ir.models import Model
from graphviz_core.ir.recordings import OptimizerFailed, RealPass, Recording

LAYERS = """
x = float32[1, 2]; w = Const([[1.0, 2.0], [3.0, 4.0]]); b = Const([1.0, -9.0])
m1 = MatMul(x, w); s1 = BiasAdd(m1, b); r1 = Relu(s1)
m2 = MatMul(r1, w); s2 = BiasAdd(m2, b); r2 = Relu(s2)
"""
FUSED = """
x = float32[1, 2]; w = Const([[1.0, 2.0], [3.0, 4.0]]); b = Const([1.0, -9.0])
r1 = _FusedMatMul(x, w, b, fused_ops=["BiasAdd", "Relu"])
r2 = _FusedMatMul(r1, w, b, fused_ops=["BiasAdd", "Relu"])
"""


def row(*texts, **options):
    return fl.trace(
        [replace(fl.parse(text), name=f"g{place}") for place, text in enumerate(texts)], **options
    )


def told(trace):
    return [(step.node, step.title, step.rule) for step in trace.steps]


def test_two_fusions_in_a_row_are_two_steps():
    trace = row(LAYERS, FUSED)
    assert told(trace) == [(name, "MatMul + BiasAdd + Relu → _FusedMatMul", None) for name in ("r1", "r2")]
    assert sorted(trace.steps[0].removed) == ["m1", "s1"]
    assert [node.op for node in trace.at(1).main if node.inputs] == [
        "_FusedMatMul",
        "MatMul",
        "BiasAdd",
        "Relu",
    ]
    assert trace.verify(engine="foldlens").ok


def test_a_shared_constant_does_not_join_changes_and_goes_with_the_last():
    before = "x = float32[2]; two = Const(2.0); a = Pow(x, two); b = Pow(a, two)"
    trace = row(before, "x = float32[2]; a = Square(x); b = Square(a)")
    assert [(step.node, step.removed) for step in trace.steps] == [("a", ()), ("b", ("two",))]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (
            "k = Sqrt(Const(16.0)); y = Mul(x, k)",
            "k = Const(4.0); y = Mul(x, k)",
            ("Sqrt → Const", "fold-node"),
        ),
        ("k = Sqrt(Const(16.0)); y = Mul(x, k)", "k = Const(5.0); y = Mul(x, k)", ("Sqrt → Const", None)),
        ("m = Mul(x, 1.0); y = Neg(m)", "y = Neg(x)", ("Mul bypassed", "mul-by-one")),
        ("m = Mul(x, 2.0); y = Neg(m)", "y = Neg(x)", ("Mul bypassed", None)),
        ("m = Mul(x, 1.0); y = Neg(m)", "m = Identity(x); y = Neg(m)", ("Mul → Identity", "mul-by-one")),
        ("m = Mul(x, 1.0); y = Neg(m)", "m = Abs(x); y = Neg(m)", ("Mul → Abs", None)),
        ("m = Abs(x); y = Neg(x)", "y = Neg(x)", ("Abs removed", "drop-unused")),
        ("m = Abs(x); y = Sub(x, m)", "m = Abs(x); y = Sub(m, x)", ("Sub with its operands swapped", None)),
        (
            "y = LeakyRelu(x, alpha=0.1)",
            "y = LeakyRelu(x, alpha=0.3)",
            ("LeakyRelu with another alpha", None),
        ),
    ],
)
def test_a_rule_is_named_only_if_it_makes_the_same_change(before, after, expected):
    trace = row(f"x = float32[2]; {before}", f"x = float32[2]; {after}", fetch="y")
    assert [(step.title, step.rule) for step in trace.steps] == [expected]
    if trace.steps[0].rule:
        assert trace.replay(trace.steps[0]).fires


def test_a_node_that_hands_an_operand_to_its_reader_changes_in_the_same_step():
    before = "x = float32[2]; a = Sub(1.0, x); y = AddV2(a, 2.0)"
    trace = row(before, "x = float32[2]; a = Const(3.0); y = Sub(a, x)")
    assert [sorted(step.changed) for step in trace.steps] == [["a", "y"]]


def test_a_rename_is_no_step_and_a_node_answers_to_each_of_its_names():
    trace = row(LAYERS, LAYERS.replace("m1", "product"), FUSED)
    assert [(each.name, len(each.steps)) for each in trace.passes] == [("g1", 0), ("g2", 2)]
    assert trace.why("product").to_json() == trace.why("m1").to_json()


def onnx_text(body, outputs="float[4] y"):
    return fl.load(
        f'<ir_version: 8, opset_import: ["": 18]> g (float[4] x) => ({outputs}) {{ {body} }}'.encode()
    )


def test_outputs_keep_their_names_when_one_node_takes_over_from_two(tmp_path):
    bounds = "a = Constant<value_ints=[0]>() b = Constant<value_ints=[2]>() c = Constant<value_ints=[4]>()"
    before = onnx_text(f"{bounds} y = Slice(x, a, b) z = Slice(x, b, c)", "float[2] y, float[2] z")
    trace = fl.trace([before, onnx_text("y, z = Split<num_outputs=2>(x)", "float[2] y, float[2] z")])
    assert [step.title for step in trace.steps] == ["2 Slice → Split"]
    fl.save(trace.result, tmp_path / "out.onnx")
    written = fl.load(tmp_path / "out.onnx")
    assert [written.tensor_name(ref) for ref in written.outputs] == ["y", "z"]
    assert trace.verify(engine="foldlens").compared == ["y:0", "z:0"]


def test_a_change_inside_a_branch_is_a_step_in_that_function():
    branch = "c = Constant<value=bool {{1}}>() y = If(c) <then_branch = t () => (float[4] a) {{ {} }}, "
    branch += "else_branch = e () => (float[4] b) {{ b = Abs(x) }}>"
    trace = fl.trace([onnx_text(branch.format(body)) for body in ("n = Neg(x) a = Relu(n)", "a = Relu(x)")])
    assert [(step.function, step.title) for step in trace.steps] == [("y/then_branch", "Neg bypassed")]
    assert trace.verify(engine="foldlens").first_bad_step == 1


@pytest.mark.parametrize("planted", [1, 2, 3, 4])
def test_the_wrong_graph_in_a_row_is_blamed_and_the_step_in_it(planted):
    def graph(done):
        lines = [
            f"t{n} = Mul(t{n - 1}, Sqrt(Const(4.0)))" if n > done else f"t{n} = AddV2(t{n - 1}, t{n - 1})"
            for n in range(1, 9)
        ]
        if done >= 2 * planted:
            lines[2 * planted - 2] = lines[2 * planted - 2].replace("AddV2", "Maximum")
        return "\n".join(["t0 = float32[2]", *lines])

    verification = row(*map(graph, range(0, 9, 2))).verify(engine="foldlens")
    assert (verification.first_bad_pass, verification.change.step.node) == (
        f"g{planted}",
        f"t{2 * planted - 1}",
    )


def test_a_result_that_a_later_graph_lacks_is_not_verified():
    verification = row("x = float32[2]; y = Neg(x); z = Abs(x)", "x = float32[2]; y = Neg(x)").verify(
        engine="foldlens"
    )
    assert (verification.ok, list(verification.unchecked)) == (False, ["z"])


def test_sizes_apply_to_every_graph_of_a_row():
    assert not row("x = float32[None]; y = Neg(x)", "x = float32[None]; y = Neg(x)", inputs={"x": [3]}).steps


def test_stopping_early():
    trace = row(LAYERS, FUSED, stop_after=1)
    assert (len(trace.steps), trace.is_complete, trace.result.main["r2"].op) == (1, False, "Relu")


def test_the_passes_before_a_failure_are_kept():
    def snapshots(report):
        yield RealPass("fusing", "Fuses."), fl.parse(FUSED)
        raise OptimizerFailed("It crashed.")

    trace = fl.trace(replace(fl.parse(LAYERS), recording=Recording("a tool", "", snapshots)))
    assert (len(trace.steps), trace.is_complete, trace.warnings) == (2, False, ["It crashed."])


def test_graphs_of_two_dialects_are_refused():
    with pytest.raises(fl.FoldlensError, match="of one kind"):
        fl.trace([fl.parse(LAYERS), onnx_text("y = Neg(x)")])


def random_graph(rng: random.Random) -> Model:
    names, lines = ["x"], ["x = float32[2]"]
    for name in rng.sample("abcdefghij", rng.randint(1, 9)):
        op, count = rng.choice([("Neg", 1), ("Identity", 1), ("AddV2", 2), ("Mul", 2), ("Const", 0)])
        inputs = rng.choices(names, k=count) or [str(float(rng.randint(0, 2)))]
        waits = f", after=[{rng.choice(names)}]" * (rng.random() < 0.3)
        lines.append(f"{name} = {op}({', '.join(inputs)}{waits})")
        names.append(name)
    return fl.parse("\n".join(lines))


def census(model):
    """What the graph computes and waits for, whatever its nodes are called."""

    def formula(node):
        value = model.opset.constant_value(node)
        inputs = [formula(model.main[ref.node]) for ref in node.inputs]
        waits = sorted({formula(model.main[name]) for name in node.control_inputs})
        return f"{node.op}({value and value.array}, {inputs}, {waits})"

    return sorted(map(formula, model.main))


@pytest.mark.parametrize("seed", range(150))
def test_any_row_has_whole_graphs_at_each_step_and_its_own_after_each_pass(seed):
    rng = random.Random(seed)
    graphs = [random_graph(rng) for _ in range(3)]
    trace = fl.trace(graphs)
    for step in trace.steps:
        graph = trace.at(step.index).main
        assert all(name in graph for node in graph for name in node.producers)
        assert set(trace.fetches_at(step.index)) <= set(graph.nodes)
        assert trace.why(step.node).to_json()["attempts"]
    for each, graph in zip(trace.passes, graphs[1:], strict=True):
        assert census(trace.at(each.steps.stop - 1)) == census(graph)
