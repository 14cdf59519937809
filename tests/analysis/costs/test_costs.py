"""Costs of nodes and of graphs: bytes, roofline, loops, branches, functions, parameters and memory."""

from dataclasses import replace

import pytest
from onnx import parser

from graphviz_core.analysis.costs.devices import DEVICES, Device, choose_device
from graphviz_core.analysis.costs.node_costs import node_cost
from graphviz_core.analysis.inspection import Inspection
from graphviz_core.dialects.loading import load, parse
from graphviz_core.ir.dtypes import BOOL, FLOAT32
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Function
from graphviz_core.ir.nodes import FunctionRef, Node, Ref

SQUARE = "x = float32[10, 10]\n"  # 400 bytes; MatMul with itself is 2,000 operations, Neg is 100
VARIABLE = "v = VarHandleOp(dtype='float32', shape=[1000, 8])\n"


def inspect(text, *fetch):
    return Inspection(parse(text), fetch)


@pytest.mark.parametrize(
    ("text", "read", "written"),
    [
        (SQUARE + "y = MatMul(x, x)", 800, 400),
        (SQUARE + "y = Cast(x, DstT='float16')", 400, 200),
        (SQUARE + "y = Reshape(x, [100])", 0, 0),
        ("t = float32[1000, 8]\ni = int32[2]\ny = GatherV2(t, i, 0)", 64 + 8 + 4, 64),
        (VARIABLE + "i = int32[2]\ny = ResourceGather(v, i, dtype='float32')", 64 + 8, 64),
        (VARIABLE + "x = float32[1000, 8]\ny = AssignVariableOp(v, x)", 32000, 32000),
        (SQUARE + "v = VariableV2(dtype='float32', shape=[10, 10])\ny = AssignAdd(v, x)", 800, 400),
        ("s = string[3]\ny = ConcatV2([s, s], 0)", None, None),
    ],
)
def test_bytes(text, read, written):
    cost = inspect(text).costs["y"]
    assert (cost.bytes_read, cost.bytes_written) == (read, written)


def test_open_sizes_give_formulas_and_counts_at_the_minimum_shape():
    cost = inspect("x = float32[None, 4]\nw = float32[4, 3]\ny = MatMul(x, w)").costs["y"]
    assert (cost.ops, str(cost.formula), cost.unknown_shapes) == (24, "24*batch", True)
    assert (cost.bytes, str(cost.bytes_formula), cost.unknown_bytes) == (76, "28*batch+48", True)


def test_a_workspace_leaves_the_bytes_exact():
    inspection = inspect("x = float32[1, 2, 2, 3]\nv = float32[3]\ny = FusedBatchNormV3(x, v, v, v, v)")
    assert (inspection.costs["y"].bytes_written, inspection.memory.peak_bytes) == (96, 156)
    assert inspection.totals.is_exact and inspection.memory.is_exact


def test_the_minimum_shape_holds_one_window():
    text = "x = float32[1, None, 3, 1]\nw = float32[3, 3, 1, 8]\n"
    cost = inspect(text + "y = Conv2D(x, w, strides=[1, 1, 1, 1], padding='VALID')").costs["y"]
    assert (cost.ops, str(cost.formula)) == (144, "144*height-288")


def test_nodes_that_differ_only_in_a_value_do_not_share_a_cost():
    pool = "MaxPoolV2(x, [1, {0}, {0}, 1], [1, 1, 1, 1], padding='SAME')"
    costs = inspect(f"x = float32[1, 4, 4, 1]\na = {pool.format(2)}\nb = {pool.format(3)}").costs
    assert (costs["a"].ops, costs["b"].ops) == (16 * 3, 16 * 8)


@pytest.mark.parametrize(
    ("device", "seconds", "bound"),
    [(Device("a", 100, 1200), 20, "compute"), (Device("b", 2000, 100), 12, "memory")],
)
def test_roofline(device, seconds, bound):
    cost = inspect(SQUARE + "y = MatMul(x, x)").costs["y"]
    assert (cost.seconds(device), cost.bound(device)) == (seconds, bound)


def test_a_count_too_large_for_a_float_is_unknown():
    cost = inspect(f"x = float32{[10**18] * 20}\ny = Neg(x)").costs["y"]
    assert (cost.ops, cost.seconds(), cost.output_bytes) == (None, None, None)


def test_choosing_a_device():
    assert choose_device("GPU") is DEVICES["gpu"]
    assert choose_device("2000, 0.5") == Device("custom", 2e12, 5e8)


@pytest.mark.parametrize("text", ["gpuu", "", "5", "1,2,3", "0,1", "-1,1", "nan,1", "1,inf", "a,b"])
def test_a_bad_device_is_refused(text):
    with pytest.raises(FoldlensError, match="device"):
        choose_device(text)


def with_node(model, node, **changes):
    return replace(model, main=Graph.of([*model.main, node]), **changes)


def test_an_unmodelled_op_is_unknown_and_listed():
    inspection = Inspection(with_node(parse(SQUARE + "n = Neg(x)"), Node("y", "MyOp", (Ref("n"),))))
    cost, totals = inspection.costs["y"], inspection.totals
    assert (cost.ops, cost.bytes, cost.seconds()) == (None, None, None)
    assert (totals.ops, totals.unmodelled, totals.is_exact) == (100, ("MyOp",), False)


def test_totals_by_scope_and_op():
    inspection = inspect(SQUARE + "a.b.m = MatMul(x, x)\na.n = Neg(a.b.m)\nc.n = Neg(x)", "c/n")
    assert {scope: totals.ops for scope, totals in inspection.by_scope.items()} == {
        "a": 2100,
        "a/b": 2000,
        "c": 100,
    }
    assert {op: totals.ops for op, totals in inspection.by_op.items()} == {
        "Placeholder": 0,
        "MatMul": 2000,
        "Neg": 200,
    }
    assert (inspection.totals.ops, inspection.fetched.ops) == (2200, 100)
    assert inspection.totals.seconds(Device("d", 100, 400)) == 20 + 2 + 2


BRANCHES = f"""{SQUARE}
p = bool[()]
s = Switch(x, p)
no.a = Neg(s[0])
yes.a = MatMul(s[1], s[1])
y = Merge([no.a, yes.a])
"""


def test_two_branches_are_not_added_up():
    inspection = inspect(BRANCHES)
    assert (inspection.totals.ops, inspection.totals.skips_branches) == (2000, True)
    assert inspection.by_scope["no"].ops == 100
    assert len({"no/a", "yes/a"} & set(inspection.memory.order)) == 1


def test_an_outer_branch_is_weighed_by_its_own_worst_case():
    inspection = inspect(f"""{SQUARE}
p = bool[()]
q = bool[()]
s = Switch(x, p)
t = Switch(s[0], q)
a = MatMul(t[0], t[0])
b = MatMul(t[1], t[1])
inner = Merge([a, b])
c = MatMul(s[1], s[1])
d = Neg(c)
y = Merge([inner, d])
""")
    assert inspection.totals.ops == 2100


LOOP = f"""{SQUARE}
p = bool[()]
w = Neg(x)
go = Enter(p, frame_name="loop", is_constant=True)
kept = Enter(w, frame_name="loop", is_constant=True)
start = Enter(x, frame_name="loop")
state = Merge([start, again], T="float32")
condition = LoopCond(go)
s = Switch(state, condition)
product = MatMul(s[1], kept)
negated = Neg(product)
again = NextIteration(negated)
y = Exit(s[0])
"""


def test_a_loop_is_costed_per_iteration():
    inspection = inspect(LOOP)
    assert [inspection.costs[name].per_iteration for name in ("w", "product", "y")] == [False, True, False]
    assert (inspection.totals.ops, inspection.totals.per_iteration) == (2200, True)


def test_a_constant_of_a_loop_lives_through_it():
    memory = inspect(LOOP).memory
    assert Ref("w") in [live.tensor for live in memory.alive]
    assert (memory.peak_node, memory.peak_bytes, memory.is_exact) == ("negated", 4 * 400 + 1, False)


def function(name, text, result=FLOAT32):
    """From a graph with the input `x` and the output `y`."""
    body = [node for node in parse(SQUARE + text).main if node.name != "x"]
    argument = Node("x", "_Arg", attrs={"T": FLOAT32, "index": 0})
    returned = Node("result", "_Retval", (Ref("y"),), attrs={"T": result, "index": 0})
    return Function(name, Graph.of([argument, *body, returned]), ("x",), ("result",))


def running(op, inputs, **attrs):
    functions = [
        function("cheap", "y = Neg(x)"),
        function("same", "y = Identity(x)"),
        function("dear", "a = MatMul(x, x)\nb = Neg(a)\ny = AddV2(a, b)"),
        function("go_on", "s = Sum(x, [0, 1])\ny = Less(s, 1.0)", BOOL),
    ]
    types = {"T": (FLOAT32,), "Tin": (FLOAT32,), "Tout": (FLOAT32,), "output_shapes": ()}
    node = Node("y", op, tuple(map(Ref, inputs)), attrs=types | attrs)
    model = parse(SQUARE + "p = bool[()]\ni = int32[()]")
    return Inspection(with_node(model, node, functions={found.name: found for found in functions}), ["y"])


CHEAP, DEAR = FunctionRef("cheap"), FunctionRef("dear")


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "ops", "per_iteration"),
    [
        ("PartitionedCall", "x", {"f": DEAR}, 2200, False),
        ("cheap", "x", {}, 100, False),
        ("If", "px", {"then_branch": CHEAP, "else_branch": DEAR}, 2200, False),
        ("Case", "ix", {"branches": (CHEAP, DEAR, CHEAP)}, 2200, False),
        ("While", "x", {"cond": FunctionRef("go_on"), "body": DEAR}, 2200 + 100 + 1, True),
        ("PartitionedCall", "x", {"f": FunctionRef("missing")}, None, False),
    ],
)
def test_functions_are_costed_through_their_bodies(op, inputs, attrs, ops, per_iteration):
    cost = running(op, inputs, **attrs).costs["y"]
    assert (cost.ops, cost.per_iteration) == (ops, per_iteration)


def test_what_a_loop_hands_through_takes_no_more_memory():
    memory = running("While", "x", cond=FunctionRef("go_on"), body=FunctionRef("same")).memory
    assert 400 < memory.peak_bytes < 800  # the condition needs a few scalars


def test_a_call_takes_the_time_and_the_memory_of_its_body():
    inspection = running("PartitionedCall", "x", f=DEAR)
    assert inspection.costs["y"].seconds(Device("d", 100, 400)) == 20 + 2 + 3
    assert (inspection.memory.peak_bytes, inspection.memory.function_bytes) == (4 * 400, 2 * 400)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("w = Const([[1.0, 2.0], [3.0, 4.0]])\ny = Mul(w, 2.0)", 4),
        (SQUARE + "y = Reshape(x, [5, 20])", 0),
        (VARIABLE + "y = ReadVariableOp(v, dtype='float32')", 8000),
        ("v = VariableV2(dtype='float32', shape=[2])\ny = Assign(v, [1.0, 2.0])", 2),
        ("y = VariableV2(dtype='int64', shape=[])", 0),
    ],
)
def test_parameters(text, expected):
    assert inspect(text, "y").totals.parameters == expected


@pytest.mark.parametrize(
    ("text", "curve", "alive"),
    [
        ("a = Neg(x)\ny = Neg(a)", [400, 800, 800], ["x", "a"]),
        ("a = Neg(x)\nb = Neg(a)\ny = AddV2(x, b)", [400, 800, 1200, 1200], ["x", "a", "b"]),
        ("a = Identity(x)\nb = Identity(a)\ny = Neg(b)", [400, 400, 400, 800], ["x", "y"]),
        ("unused = Neg(x)\ny = Neg(x)", [400, 800], ["x", "y"]),
        ("s = Shape(x)\ny = Neg(s)", [400, 408, 16], ["x", "s"]),
        ("c = Const(2.0)\ny = Mul(x, c)", [404, 404, 804], ["x", "y"]),
        (
            "a = Neg(x)\nlate = float32[10, 10]\ny = AddV2(a, late)",
            [800, 1200, 800, 1200],
            ["x", "a", "late"],
        ),
    ],
)
def test_memory(text, curve, alive):
    memory = inspect(SQUARE + text, "y").memory
    assert (memory.curve, memory.peak_bytes, memory.is_exact) == (curve, max(curve), True)
    assert [live.tensor.node for live in memory.alive] == alive


def test_an_empty_graph_costs_nothing():
    totals = Inspection(replace(parse(SQUARE), main=Graph({}))).to_json()["totals"]
    assert (totals["ops"], totals["peak_bytes"]) == (0, 0)


def test_a_pointwise_node_that_has_lost_its_inputs_has_no_exact_cost():
    model = load(
        parser.parse_model('<ir_version: 10, opset_import: ["": 18]> g (float[2] x) => (y) { y = Neg(x) }')
    )
    damaged = replace(model.main["y"], inputs=())
    assert node_cost(model.opset, damaged, [], [Fact.unknown()]).unknown_shapes
