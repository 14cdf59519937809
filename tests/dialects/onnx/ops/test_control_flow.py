"""The shapes, costs and values of If, Loop, Scan, sequences and optionals."""

import numpy as np
import pytest

import graphviz_core as fl
from graphviz_core.analysis.costs.graph_costs import GraphCosts
from graphviz_core.analysis.interpreter.execution import run
from graphviz_core.analysis.shapes.inference import infer
from graphviz_core.analysis.shapes.knowledge import CERTAIN
from tests.dialects.onnx.files.models import model
from tests.dialects.onnx.ops.control_flow_cases import CASES, ROWS, Case, X, loop


def spelled(fact):
    is_formula = [
        isinstance(size, int) or {symbol.text for symbol in size.symbols} == {"n"} for size in fact.dims
    ]
    return ",".join(str(size) if known else "?" for size, known in zip(fact.dims, is_formula, strict=True))


def errors(inference):
    return [found.message for found in inference.diagnostics if found.severity == "error"]


def assert_equal(values, expected):
    for value, array in zip(values, expected, strict=True):
        np.testing.assert_array_equal(value, array, strict=True)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_shapes(case):
    loaded = fl.load(case.proto)
    inference = infer(loaded)
    assert not errors(inference)
    assert [spelled(inference.fact(ref)) for ref in loaded.outputs] == list(case.shapes.values())


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_values(case):
    loaded = fl.load(case.proto)
    ran = run(loaded, {"x": fl.Tensor.of(X)}, [ref.node for ref in loaded.outputs])
    assert not ran.failures
    assert_equal([ran.values[ref].array for ref in loaded.outputs], case.values())


@pytest.mark.onnxruntime
@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_onnx_runtime_gives_the_expected_values(case):
    from tests.dialects.onnx.onnxruntime.sessions import unoptimized

    assert_equal(unoptimized(case.proto).run(None, {"x": X}), case.values())


SQUEEZE_IF_ONE = (
    ROWS
    + """ p = {}
    y = If(p) <then_branch = a () => (float[?] r) {{ r = Squeeze(x, first_axis) }},
        else_branch = b () => (float[?, ?] r) {{ r = Identity(x) }}>"""
)


@pytest.mark.parametrize(("condition", "is_error"), [("Equal(n, one)", False), ("Identity(yes)", True)])
def test_only_a_branch_that_must_run_has_errors(condition, is_error):
    proto = Case(SQUEEZE_IF_ONE.format(condition), {"y": ""}, list).proto
    proto.graph.input[0].type.tensor_type.shape.dim[0].dim_value = 4
    assert bool(errors(infer(fl.load(proto)))) == is_error


def test_no_rewrite_rests_on_the_rows_of_a_loop_that_may_not_run():
    nodes = ROWS + loop(
        ' y, z = Loop(n, "", ten)', "float v", "float w, float[?, 3] s", "w = Neg(v)  s = Neg(x)"
    )
    loaded = fl.load(Case(nodes, {"z": ""}, list).proto)
    assert spelled(infer(loaded).fact(loaded.outputs[0])) == "n,n,3"
    assert spelled(infer(loaded, knowledge=CERTAIN).fact(loaded.outputs[0])) == "n,?,3"


def test_a_choice_costs_its_costlier_branch_and_a_loop_its_body():
    text = """g (float[5] x, bool p, int64 n) => (float[5] y, float[5] z) {
        y = If(p) <then_branch = a () => (float[5] r) { r = Neg(x) },
            else_branch = b () => (float[5] r) { t = Add(x, x)  r = Mul(t, x) }>
        z = Loop(n, "", x) <body = b (int64 i, bool c, float[5] v) => (bool c, float[5] w) { w = Add(v, x) }>
    }"""
    costs = GraphCosts(infer(fl.load(model(text)))).nodes
    assert [(costs[name].ops, costs[name].per_iteration) for name in "yz"] == [(10, False), (5, True)]


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("q = SequenceConstruct(x)  y = SequenceAt(q, two)", "no position 2"),
        ("q = SplitToSequence(x, zero)  y = SequenceLength(q)", "parts of length 0"),
        (loop('y, z = Loop(two, "", x)', "float v", "float w", "w = Neg(v)"), "do not suit"),
        (
            "y = Scan(x) <num_scan_inputs = 2, body = b (float v) => (float w) { w = Neg(v) }>",
            "cannot scan 2",
        ),
    ],
)
def test_a_malformed_node_is_an_error_and_fails_to_run(nodes, message):
    loaded = fl.load(Case(nodes, {"y": ""}, list).proto)
    assert message in errors(infer(loaded))[0]
    assert message in run(loaded, {"x": fl.Tensor.of(X)}, ["y"]).failures[loaded.outputs[0]].reason
