"""Loops are counted alike in each form. The expected counts are worked out by hand, or by Python's range."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphviz_core as fl
from graphviz_core.analysis.costs.devices import DEFAULT_DEVICE
from graphviz_core.dialects.loading import parse
from graphviz_core.explain.run.stages import Stages
from graphviz_core.view.exports.table import cost_table
from graphviz_core.view.panels.node import node_panel
from graphviz_core.view.picture.annotated_graph import annotate

# A loop's counter is `i`. It sees the constants a and b, the open size n and the input m.
# Its node `work` costs 4 operations.
OUTSIDE = """
x = float32[4]; data = float32[None]; size = Size(data); fed = {dtype}[()]
start = Const({start}, dtype="{dtype}")
first = Const({a}, dtype="{dtype}"); second = Const({b}, dtype="{dtype}")
"""
FUNCTIONAL = """
def test(i: {dtype}, v: float32, a: {dtype}, b: {dtype}, n: int32, m: {dtype}):
    return {condition}
def body(i: {dtype}, v: float32, a: {dtype}, b: {dtype}, n: int32, m: {dtype}):
    work = Neg(v)
    return {step}, work, a, b, n, m
loop = While([start, x, first, second, size, fed], cond=test, body=body)
"""
FRAMED = """
a = Enter(first, frame_name="f", is_constant=True); b = Enter(second, frame_name="f", is_constant=True)
n = Enter(size, frame_name="f", is_constant=True); m = Enter(fed, frame_name="f", is_constant=True)
head = Merge([Enter(start, frame_name="f"), again]); other = Merge([Enter(x, frame_name="f"), worked])
go_on = LoopCond({head_condition})
fork = Switch(head, go_on); other_fork = Switch(other, go_on)
i = Identity(fork[1]); again = NextIteration({step})
work = Neg(other_fork[1]); worked = NextIteration(work)
last = Exit(fork[0]); y = Exit(other_fork[0])
"""
FORMS = {"functional": FUNCTIONAL, "framed": FRAMED}


def loop(form, condition, step="AddV2(i, b)", start=0, a=10, b=1, dtype="int32", more=""):
    parts = {"condition": condition, "head_condition": condition.replace("(i,", "(head,"), "step": step}
    return parse((FORMS[form] + OUTSIDE + more).format(**parts, start=start, a=a, b=b, dtype=dtype))


def costs_of(model):
    """Of every node, by its last name."""
    annotated = annotate(fl.inspect(model))
    return {node.name.rpartition("/")[2]: annotated.cost(node.name) for node in annotated.graph}


def count(model):
    iterations = costs_of(model)["work"].iterations
    return iterations if iterations is None or isinstance(iterations, int) else str(iterations)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("condition", "settings", "expected"),
    [
        ("Less(i, a)", {}, 10),
        ("Less(i, a)", {"a": 10**15, "b": 3, "dtype": "int64"}, 333_333_333_333_334),
        ("Less(i, a)", {"start": 12}, 0),
        ("GreaterEqual(i, b)", {"start": 7, "step": "Sub(i, b)"}, 7),
        ("NotEqual(i, a)", {"a": 2_000_000, "b": 2}, 1_000_000),
        ("LogicalNot(GreaterEqual(i, n))", {}, "batch"),
        ("Less(i, n)", {"b": 2}, "(batch+1)//2"),
        ("Less(i, n)", {"start": 1}, "max(0,batch-1)"),
        ("Less(Mul(i, a), n)", {}, "(batch+9)//10"),
        ("LogicalAnd(Less(i, a), Less(i, n))", {}, "min(10,batch)"),
        ("LogicalNot(LogicalOr(Equal(i, n), Greater(i, a)))", {}, "min(11,batch)"),
        ("LogicalOr(Less(a, b), Less(i, n))", {}, "batch"),
        ("Less(i, a)", {"start": 1, "a": 1000, "b": 2, "step": "Mul(i, b)"}, 10),
        ("Less(i, a)", {"start": -5, "step": "AddV2(Maximum(i, Sub(b, b)), b)"}, 10),
        ("Less(i, a)", {"start": 0.5, "a": 3.0, "b": 0.25, "dtype": "float32"}, 10),
        ("Greater(i, a)", {"start": 120, "a": 0, "dtype": "int8"}, 8),  # it wraps around
        # These may end early, or never.
        ("Less(i, m)", {}, None),
        ("Less(i, a)", {"step": "AddV2(i, m)"}, None),
        ("LogicalAnd(Less(i, a), Less(m, a))", {}, None),
        ("LogicalAnd(Less(i, a), Less(b, n))", {}, None),
        ("LogicalOr(Less(i, a), Less(m, a))", {}, None),
        ("NotEqual(i, n)", {"b": 2}, None),
        ("Less(i, a)", {"b": 0}, None),
        ("Less(i, a)", {"b": -1}, None),
    ],
)
def test_a_loop_is_counted_from_its_condition(form, condition, settings, expected):
    assert count(loop(form, condition, **settings)) == expected


@settings(max_examples=40, derandomize=True, deadline=None)
@given(*[st.integers(-20, 20)] * 2, st.integers(-4, 4).filter(bool), st.booleans(), st.sampled_from([*FORMS]))
def test_a_counter_runs_as_a_range_does(start, stop, step, is_closed, form):
    condition = ("Less" if step > 0 else "Greater") + "Equal" * is_closed + "(i, a)"
    end = stop + is_closed * (1 if step > 0 else -1)
    assert count(loop(form, condition, start=start, a=stop, b=step)) == len(range(start, end, step))


@pytest.mark.parametrize("form", FORMS)
def test_totals_count_every_iteration_and_one_more_test(form):
    known, by_size, unknown = (fl.inspect(loop(form, f"Less(i, {limit})")).totals for limit in "anm")
    assert (known.ops, known.per_iteration, known.unknown_shapes) == (10 * (4 + 1) + 11, False, False)
    assert (str(by_size.formula), by_size.ops, by_size.unknown_shapes) == ("6*batch+1", 7, True)
    assert (unknown.ops, unknown.per_iteration) == (6, True)


@pytest.mark.parametrize("form", FORMS)
def test_time_and_bytes_grow_with_the_iterations(form):
    work = costs_of(loop(form, "Less(i, a)"))["work"]
    assert (work.ops, work.bytes, work.total.ops, work.total.bytes) == (4, 32, 40, 320)
    few, many = (fl.inspect(loop(form, "Less(i, a)", a=a)).totals.seconds() for a in (1000, 2000))
    assert many == pytest.approx(2 * few, rel=0.01)


def test_the_json_has_one_iteration_and_their_number():
    def cost(condition, name="loop"):
        nodes = fl.inspect(loop("functional", condition)).to_json()["nodes"]
        found = next(node["cost"] for node in nodes if node["name"] == name)
        return [found[key] for key in ("ops", "per_iteration", "iterations", "total_ops")]

    assert cost("Less(i, a)") == [6, True, 10, 61]
    assert cost("Less(i, n)") == [6, True, "batch", 7]
    assert cost("Less(i, m)") == [6, True, None, 6]
    assert cost("Less(i, a)", "size") == [0, False, None, 0]


def test_the_panel_and_the_table_show_the_iterations():
    annotated = annotate(fl.inspect(loop("framed", "Less(i, a)", a=1200)))
    shown = str(node_panel(annotated, "work", ""))
    assert all(words in shown for words in ("4.8 kFLOP", "1,200", "4 FLOP"))
    (row,) = csv.DictReader(io.StringIO(cost_table(annotated, ["work"], ["work"], DEFAULT_DEVICE)))
    assert (row["ops"], row["iterations"], row["total_ops"]) == ("4", "1200", "4800")


NESTED = """
def inner_test(j: int32, n: int32, v: float32):
    return Less(j, n)
def inner(j: int32, n: int32, v: float32):
    work = Neg(v)
    return AddV2(j, 1), n, work
def outer_test(i: int32, v: float32):
    return {}
def outer(i: int32, v: float32):
    w = While([0, {}, v], cond=inner_test, body=inner)
    return AddV2(i, 1), w[2]
x = float32[4]
loop = While([0, x], cond=outer_test, body=outer)
"""
BY_DATA = "Less(Sum(v, 0), 1.0)"


@pytest.mark.parametrize(
    ("condition", "limit", "expected", "ops"),
    [
        ("Less(i, 3)", "5", 15, 60),
        ("Less(i, 3)", "i", None, 12),
        ("Less(i, 3)", "Size(Where(Less(v, 0.0)))", None, 12),  # another size in each iteration
        (BY_DATA, "5", None, 20),
        ("Less(i, 0)", "i", 0, 0),
    ],
)
def test_nested_loops_multiply(condition, limit, expected, ops):
    work = costs_of(parse(NESTED.format(condition, limit)))["work"]
    assert (work.iterations, work.total.ops, work.total.per_iteration) == (expected, ops, expected is None)


def test_a_loop_may_be_as_long_as_the_one_before():
    second = "back = While([0, x, loop[0], second, size, fed], cond=test, body=body)"
    inspection = fl.inspect(loop("functional", "Less(i, a)", more=second))
    assert inspection.costs["back"].iterations == 10


@pytest.mark.parametrize("form", FORMS)
def test_a_step_saves_its_operations_in_every_iteration(form):
    model = loop(
        form,
        "Less(i, a)",
        step="AddV2(i, Mul(Size(OnesLike(b)), b))" if form == "functional" else "AddV2(i, Mul(b, b))",
    )
    history = fl.fold(model, fetch="loop" if form == "functional" else "last", profile="deploy")
    before, after = (fl.inspect(each, fetch=history.fetches).totals.ops for each in (model, history.result))
    assert before - after >= 10
    assert Stages(history).effect(1, len(history.steps)).ops == after - before


ONNX = """dialect("onnx", opset=18)
def body(i: int64[()], go: bool[()], j: int64[()], v, n, m):
    work = Neg(v)
    k = Add(j, 1)
    return {again}, k, work
x = float32[4]; data = float32["length"]; size = Size(data); fed = int64[()]; p = bool[()]
y = Loop({limit}, {first}, 0, x, body=body, captured=[size, fed])
"""
FOREVER = 2**63 - 1


@pytest.mark.parametrize(
    ("limit", "first", "again", "expected"),
    [
        (7, True, "go", 7),
        (7, None, "Identity(go)", 7),
        (-1, True, "go", 0),
        (7, False, "go", 0),
        (7, True, "Not(go)", 1),
        ("size", True, "go", "length"),
        (None, True, "Less(i, 4)", 5),
        (3, True, "Less(i, 4)", 3),
        (100, True, "And(go, Less(k, 4))", 4),
        (100, True, "Less(Mul(k, k), 50)", 8),
        (FOREVER, "Less(0, size)", "Less(k, n)", "length"),
        (FOREVER, "Less(0, size)", "Cast(Less(k, n), to=bool)", "length"),
        (FOREVER, True, "Less(k, n)", "max(0,length-1)+1"),
        (FOREVER, "Less(3, size)", "Less(k, n)", None),
        ("fed", True, "go", None),
        ("fed", True, "Less(k, 4)", None),
        (7, "p", "go", None),
        (7, True, "Less(k, m)", None),
        (None, True, "go", None),
    ],
)
def test_an_onnx_loop_has_a_limit_and_a_condition(limit, first, again, expected):
    assert count(parse(ONNX.format(limit=limit, first=first, again=again))) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("y = Scan(x, body=body, num_scan_inputs=1)", "length"),
        ("y = Scan(x, body=body, num_scan_inputs=1, scan_input_axes=[-1])", 6),
        ("y = SequenceMap(SequenceConstruct(x, x, x), body=body)", 3),
    ],
)
def test_a_scan_runs_once_for_each_slice(line, expected):
    body = "def body(v: float32):\n    work = Neg(v)\n    return work"
    assert count(parse(f'dialect("onnx")\n{body}\nx = float32["length", 6]\n{line}')) == expected


@pytest.mark.parametrize(("steps", "counted"), [('Const(4, dtype="int64")', 4), ("int64[()]", 9)])
def test_a_fused_cell_counts_its_steps(steps, counted):
    inputs = f"n = {steps}; x = float32[9, 2, 3]; h = float32[2, 5]; w = float32[8, 20]; p = float32[5]"
    model = parse(f"{inputs}; b = float32[20]; y = BlockLSTMV2(n, x, h, h, w, p, p, p, b)")
    assert fl.inspect(model).costs["y"].ops == counted * 2 * 2 * 8 * 20
