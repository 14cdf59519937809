"""Running graphs. The expected values are worked out by hand from what each graph means."""

import numpy as np
import pytest

from graphviz_core.analysis.interpreter import execution as running
from graphviz_core.analysis.interpreter.execution import Failure, run
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.nodes import Ref
from graphviz_core.ir.tensors import Tensor
from tests.analysis.graphs import counting_loop, model_of

FUNCTIONS = {
    "double": ("a = int32[()]; b = AddV2(a, a)", "b"),
    "negate": ("a = int32[()]; b = Neg(a)", "b"),
    "is_small": ("a = int32[()]; b = Less(a, 100)", "b"),
    "first": ("a = int32[()]; b = int32[()]", "a"),
    "again": ("a = int32[()]; b = PartitionedCall(a, f='again', Tout=['int32'])", "b"),
}
ONE = "Tout=['int32']"
BRANCH = "s = Switch(3, p); no = Neg(s[0]); yes = Square(s[1]); out = Merge(no, yes)"
OPAQUE = "opaque = ParseTensor('', out_type='int32')"
ITEM = "element_dtype='int32'"


def outcome(graph, **feeds):
    feeds = {name: Tensor.of(value) for name, value in feeds.items()}
    return run(model_of(graph, **FUNCTIONS), feeds, ["out"])


def value(graph, **feeds):
    result = outcome(graph, **feeds)
    assert Ref("out") not in result.failures
    return result.values[Ref("out")].array.tolist()


@pytest.mark.parametrize(
    ("graph", "expected"),
    [
        ("x = AddV2([1, 2], 10); out = Sum(x, 0)", 23),
        ("out = PlaceholderWithDefault(4, shape=[])", 4),
        (f"p = Const(True); {BRANCH}", 9),
        (f"p = Const(False); {BRANCH}", -3),
        (
            "s = Switch(3, False); t = ControlTrigger(after=[dead]); dead = Neg(s[1])\n"
            "out = Const(1, after=[t])",
            1,
        ),
        (f"{OPAQUE}; s = Switch(opaque, True); t = Switch(5, True); out = Merge(s[0], t[1])", 5),
        ("check = Assert(True, 1); out = Const(2, after=[check])", 2),
        (counting_loop("start = Const(2)", "new = Mul(old, old)"), 256),
        (counting_loop("start = Const(2)", "new = Mul(old, old)", limit="Const(0)"), 2),
        (counting_loop("start = Const(10)", "new = AddV2(old, i)", limit="Const(5)"), 20),
        (
            counting_loop(
                "start = Const(1)",
                "odd = Equal(i, one); s = Switch(old, odd)\n"
                "a = AddV2(s[0], s[0]); b = Neg(s[1]); new = Merge(a, b)",
            ),
            -4,
        ),
        (f"out = PartitionedCall(4, f='double', {ONE})", 8),
        (f"{OPAQUE}; out = PartitionedCall(4, opaque, f='first', {ONE})", 4),
        (f"out = If(0, 4, then_branch='double', else_branch='negate', {ONE})", -4),
        (f"out = If([0], 4, then_branch='double', else_branch='negate', {ONE})", 8),
        (f"out = Case(-1, 4, branches=['double', 'negate'], {ONE})", -4),
        ("v = VarHandleOp(dtype='float32', shape=[3, 2]); out = VariableShape(v)", [3, 2]),
        ("a = TensorListFromTensor([[1]], [-1]); out = TensorListElementShape(a, shape_type='int32')", [-1]),
        (
            "a = TensorListFromTensor([1, 2], -1); z = ZerosLike(a); s = AddN(a, z, a)\n"
            f"out = TensorListStack(s, -1, {ITEM})",
            [2, 4],
        ),
        ("out = While(3, cond='is_small', body='double')", 192),
        (
            f"a = TensorListReserve([2], 2, {ITEM}); b = TensorListSetItem(a, 1, [5, 6])\n"
            f"out = TensorListStack(b, -1, {ITEM})",
            [[0, 0], [5, 6]],
        ),
        (
            "a = TensorListFromTensor([1, 2], -1); b = TensorListSetItem(a, 0, 9)\n"
            f"out = TensorListGetItem(a, 0, -1, {ITEM}, after=[b])",
            1,
        ),
        (
            f"a = EmptyTensorList(-1, -1, {ITEM}); b = TensorListPushBack(a, 7)\n"
            "c = TensorListPushBack(b, 8)\n"
            f"d = TensorListPopBack(c, -1, {ITEM}); out = TensorListGather(d, [0, 0], -1, {ITEM})",
            [7, 7],
        ),
        (
            "t = TensorArrayV3(2, dtype='int32'); w = TensorArrayScatterV3(t, [1, 0], [5, 6], t[1])\n"
            "out = TensorArrayGatherV3(t, [0, 1], w, dtype='int32')",
            [6, 5],
        ),
        (
            "t = TensorArrayV3(1, dtype='int32'); g = TensorArrayGradV3(t, t[1], source='g')\n"
            "a = TensorArrayWriteV3(g, 0, 2, g[1]); b = TensorArrayWriteV3(g, 0, 3, a)\n"
            "out = TensorArrayReadV3(g, 0, b, dtype='int32')",
            5,
        ),
        (
            "s = StackV2(-1, elem_type='int32'); a = StackPushV2(s, 1); b = StackPushV2(s, 2, after=[a])\n"
            "out = StackPopV2(s, elem_type='int32', after=[b])",
            2,
        ),
    ],
)
def test_values(graph, expected):
    assert value(graph) == expected


def test_a_loop_inside_a_loop():
    inner = """
        k_in = Enter(old, frame_name='inner'); k = Merge(k_in, k_next)
        top = AddV2(old, i); k_top = Enter(top, frame_name='inner', is_constant=True)
        k_less = Less(k, k_top); k_on = LoopCond(k_less); k_switch = Switch(k, k_on)
        k_old = Identity(k_switch[1]); k_one = Const(1, after=[k_old]); k_new = AddV2(k_old, k_one)
        k_next = NextIteration(k_new); new = Exit(k_switch[0])
    """
    assert value(counting_loop("start = Const(10)", inner, limit="Const(4)")) == 10 + 0 + 1 + 2 + 3


def test_the_side_not_taken_is_dead_and_so_is_what_waits_for_it():
    result = outcome(
        f"p = Const(True); {BRANCH.replace('no, yes', 'late, yes')}; late = Const(1, after=[no])"
    )
    assert result.dead == {Ref("s", 0), Ref("no"), Ref("late")}
    assert result.values[Ref("out", 1)].array == 1


def test_any_tensor_can_be_fed_and_then_its_producers_do_not_run():
    result = outcome("x = int32[()]; y = Neg(x); out = Square(y)", y=np.int32(5))
    assert result.values[Ref("out")].array == 25
    assert not result.failures


def test_feeding_a_name_that_does_not_exist_is_refused():
    with pytest.raises(FoldlensError, match="no node named 'ou'"):
        outcome("out = Const(1)", ou=1)


@pytest.mark.parametrize(
    ("graph", "cause", "reason"),
    [
        (f"{OPAQUE}; out = Neg(opaque)", "opaque", "no kernel for ParseTensor"),
        ("x = int32[()]; out = Neg(x)", "x", "given no value"),
        (f"p = bool[()]; {BRANCH}", "p", "given no value"),
        ("x = AddV2([1, 2], [1, 2, 3]); out = Neg(x)", "x", "must be equal"),
        ("v = VariableV2(dtype='int32', shape=[]); out = CountUpTo(v, limit=3)", "out", "no kernel"),
        ("check = Assert(False, 1); out = Const(2, after=[check])", "check", "does not hold"),
        (counting_loop("start = Const(2)", "new = Neg(old)", limit="int32[()]"), "limit", "given no value"),
        (
            counting_loop("start = Const(2)", "new = Neg(old)", limit="Const(99)"),
            "out",
            "limit of 20 iterations",
        ),
        ("out = While(0, cond='is_small', body='double')", "out", "limit of 20 iterations"),
        (f"out = PartitionedCall(4, f='again', {ONE})", "b", "nested more than"),
        (
            f"a = TensorListFromTensor([1], -1); out = TensorListGetItem(a, -1, -1, {ITEM})",
            "out",
            "no element -1",
        ),
    ],
)
def test_a_failure_spreads_with_its_cause(graph, cause, reason, monkeypatch):
    monkeypatch.setattr(running, "MAX_ITERATIONS", 20)
    failure = outcome(graph).failures[Ref("out")]
    assert failure.node == cause
    assert reason in failure.reason


def test_a_failure_does_not_stop_the_rest():
    result = outcome("x = int32[()]; y = Neg(2); out = AddV2(x, y)")
    assert result.values[Ref("y")].array == -2
    assert result.failures[Ref("out")] == Failure("x", "it is an input, and was given no value", False)


@pytest.mark.parametrize(
    "source",
    [
        "{0} = RandomUniform([4], dtype='float32')",
        "{0} = VariableV2(dtype='float32', shape=[4])",
        "{0} = RandomShuffle([1, 2, 3, 4, 5, 6, 7, 8])",
    ],
)
def test_made_up_values_depend_only_on_the_name(source):
    alone = value(f"{source.format('a')}; out = Identity(a)")
    assert alone == value(f"{source.format('b')}; {source.format('a')}; out = Identity(a, after=[b])")
    assert alone != value(f"{source.format('b')}; out = Identity(b)")


def test_a_variable_gathers_the_rows_that_it_reads():
    variable = "v = VarHandleOp(dtype='float32', shape=[3, 2])"
    rows = value(f"{variable}; out = ReadVariableOp(v, dtype='float32')")
    assert value(f"{variable}; out = ResourceGather(v, [2, 0], dtype='float32')") == [rows[2], rows[0]]


def test_random_integers_stay_in_their_range():
    assert set(value("out = RandomUniformInt([50], 5, 8)")) == {5, 6, 7}
