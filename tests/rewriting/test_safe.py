"""Graphs whose result `safe` could change by trusting too much. The values are what TensorFlow gives."""

from dataclasses import replace

import numpy as np
import pytest

import graphviz_core as fl
from graphviz_core.analysis.costs.node_costs import node_cost
from graphviz_core.analysis.interpreter.execution import run
from graphviz_core.analysis.shapes.inference import infer
from graphviz_core.analysis.shapes.knowledge import CERTAIN
from graphviz_core.dialects.tensorflow.passes import RULES
from graphviz_core.ir.dtypes import FLOAT32, RESOURCE
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node, Ref, StoredShape
from graphviz_core.ir.tensors import Tensor
from graphviz_core.rewriting.attempts import attempt
from tests.analysis.graphs import model_of, with_attrs

Y = Ref("y")
PAIR = "a = float32[None]; b = float32[None]"
LAST = "n = Sub(Shape(b), 1)"


def folded(model):
    return fl.fold(model, fetch=["y"]).result


@pytest.mark.parametrize(
    ("text", "shapes", "expected"),
    [
        (
            """a = float32[1, None, 3]; axes = BroadcastGradientArgs(Shape(a), Const([3]))
            y = Reshape(Sum(a, axes[1]), [3])""",
            {"a": (1, 2, 3)},
            [2, 2, 2],
        ),
        (
            f"""{PAIR}; c = ConcatV2([a, Const([1.0])], 0); axes = BroadcastGradientArgs(Shape(c), Shape(a))
            y = Sum(Mul(c, a), axes[0], keep_dims=True)""",
            {"a": (0,), "b": (0,)},
            [0],
        ),
        (
            f"""{PAIR}; axes = BroadcastGradientArgs(Shape(a), Const([1]))
            y = Sum(b, axes[1], keep_dims=True)""",
            {"a": (1,), "b": (2,)},
            [1, 1],
        ),
        (
            f"{PAIR}; y = Greater(Size(AddV2(a, ConcatV2([b, Const([1.0])], 0))), 0)",
            {"a": (0,), "b": (0,)},
            False,
        ),
        (f"{PAIR}; {LAST}; y = Sub(Shape(Slice(a, [0], n)), n)", {"a": (4,), "b": (0,)}, [5]),
        (f"{PAIR}; {LAST}; y = Sub(Shape(Reshape(a, n)), n)", {"a": (4,), "b": (0,)}, [5]),
        (
            "a = float32[0, 4, 4]; y = Shape(Reshape(Reshape(a, [-1, 4, 3]), [0, -1]))",
            {"a": (0, 4, 4)},
            [0, 12],
        ),
        (
            "a = float32[0, 4, 4]; y = Reshape(Reshape(a, [-1, 4, 3]), [0, -1])",
            {"a": (0, 4, 4)},
            np.ones((0, 12)),
        ),
        ("a = float32[0, 0]; y = Reshape(a, [0, -1])", {"a": (0, 0)}, np.ones((0, 1))),
        (
            "a = float32[None, None]; y = Reshape(a, Pack([Gather(Shape(a), 0), Const(-1)]))",
            {"a": (0, 0)},
            np.ones((0, 1)),
        ),
    ],
)
def test_the_result_is_kept(text, shapes, expected):
    model = folded(fl.parse("\n".join(map(str.strip, text.splitlines()))))
    feeds = {name: Tensor.of(np.ones(shape), FLOAT32) for name, shape in shapes.items()}
    found = run(model, feeds, ["y"]).values[Y].array
    assert found.shape == np.shape(expected) and np.array_equal(found, expected)


@pytest.mark.parametrize(("a", "b", "size"), [(0, 1, 0), (1, 0, 0), (1, 3, 3), (3, 3, 3), (1, 1, 1)])
def test_the_formula_of_a_broadcast_holds_for_empty_tensors(a, b, size):
    (formula,) = infer(fl.parse(f"{PAIR}; y = Mul(a, b)")).fact(Y).dims
    assert eval(str(formula), {"batch": a, "b_batch": b}) == size


def test_a_rule_sees_the_shape_that_an_earlier_step_gave_and_a_replay_the_one_of_its_time():
    text = (
        "x = float32[None, 1, 3]; axes = BroadcastGradientArgs(Shape(x), Const([1, 3])); s = Sum(x, axes[1])"
    )
    model = with_attrs(fl.parse(f"{text}; y = Reshape(s, [3])"), "s", _output_shapes=(StoredShape((3,)),))
    history = fl.fold(model)
    assert "_output_shapes" not in history.result.main["s"].attrs  # TensorFlow would refuse the stale one
    (step,) = [step.index for step in history.steps if step.rule == "symbolic-gradient-axes"]
    before, after = (
        history.records[None].context_at(index).known.output(Ref("s")) for index in (step - 1, step)
    )
    assert (before.shape, after.shape) == ((3,), (1, 3))


def test_a_regrouped_sum_stays_in_the_branch_of_its_constant():
    history = fl.fold(
        model_of("""
            x = int32[2]; p = bool[()]; s = Switch(x, p); side = Identity(s[1]); c = Const(2, after=[side])
            inner = AddV2(x, 1); y = AddV2(inner, c)""")
    )
    (step,) = [step.index for step in history.steps if step.rule == "push-const-down"]
    plain = [history.records[None].context_at(index).known.is_plain("inner") for index in (step - 1, step)]
    assert plain == [True, False]


HALVE = ("n = int32[()]; x = float32[None]; m = Sub(n, 1); half = Slice(x, [0], [2])", "m", "half")
GOES_ON = ("n = int32[()]; x = float32[None]; more = Greater(n, 0)", "more")
SAME, DOUBLE = ("x = float32[None]", "x"), ("x = float32[None]; two = ConcatV2([x, x], 0)", "two")
FUNCTIONS = {"halve": HALVE, "goes_on": GOES_ON, "same": SAME, "double": DOUBLE}
INPUTS = "x = float32[4]; n = int32[()]"
LIST = "empty = TensorListReserve(-1, 1, element_dtype='float32')"


@pytest.mark.parametrize(
    "text",
    [
        "w = While([n, x], cond='goes_on', body='halve', output_shapes=[[], [2]]); v = Identity(w[1])",
        "v = If(n, [x], Tout=['float32'], then_branch='same', else_branch='double', output_shapes=[[2]])",
        "v = Case(n, [x], Tout=['float32'], branches=['same', 'double'], output_shapes=[[2]])",
        "u = float32[None]; v = PlaceholderWithDefault(u, shape=[2])",
        f"""u = float32[None]; {LIST}; items = TensorListSetItem(empty, 0, u)
v = TensorListGetItem(items, 0, [2], element_dtype='float32')""",
        """r = VariableV2(shape=[2], dtype='float32'); set = Assign(r, x, validate_shape=False)
v = Identity(r, after=[set])""",
        """r = VarHandleOp(shape=[2], dtype='float32'); set = AssignVariableOp(r, x)
v = ReadVariableOp(r, dtype='float32', after=[set])""",
        """r = VarHandleOp(shape=[2], dtype='float32', shared_name='w'); set = AssignVariableOp(r, x)
twin = VarHandleOp(shape=[2], dtype='float32', shared_name='w')
v = ReadVariableOp(twin, dtype='float32', after=[set])""",
        """r = VarHandleOp(shape=[2], dtype='float32')
set = StatefulPartitionedCall([r, x], Tout=['float32'], f='assign')
v = ReadVariableOp(r, dtype='float32', after=[set])""",
    ],
)
def test_a_shape_that_nothing_checks_is_marked_and_never_folded(text):
    assign = (
        "r = resource[()]; x = float32[None]; set = AssignVariableOp(r, x); z = Neg(x, after=[set])",
        "z",
    )
    model = model_of(f"{INPUTS}\n{text}\ny = Shape(Neg(v))", assign=assign, **FUNCTIONS)
    shown = infer(model).fact(Y)
    assert (shown.as_ints(), shown.saved) == ([2], True)
    assert folded(model).main["y"].op == "Shape"


def test_a_scalar_that_follows_from_a_saved_shape_is_marked_too():
    model = model_of("u = float32[None]; y = Squeeze(PlaceholderWithDefault(u, shape=[1]))")
    assert (infer(model).fact(Y).shape, infer(model).fact(Y).saved) == ((), True)


def test_one_reader_of_a_reshaped_variable_teaches_nothing_about_another():
    model = model_of("""
        x = float32[4]; r = VariableV2(shape=[2, 2], dtype='float32'); before = MatMul(r, r)
        set = Assign(r, x, validate_shape=False, after=[before]); y = Rank(r, after=[set])""")
    assert folded(model).main["y"].op == "Rank"


def test_a_variable_keeps_its_shape_if_it_is_only_initialized_and_restored():
    model = model_of("""
        r = VarHandleOp(shape=[2], dtype='float32'); init = AssignVariableOp(r, Const([1.0, 2.0]))
        stored = RestoreV2('file', ['r'], [''], dtypes=['float32'])
        load = AssignVariableOp(r, Identity(stored))
        y = Shape(ReadVariableOp(r, dtype='float32'))""")
    assert infer(model, ["y"], CERTAIN).fact(Y).as_ints() == [2]


@pytest.mark.parametrize(("passed", "op"), [("4", "Const"), ("None", "Shape")])
def test_a_function_is_folded_for_what_it_is_passed_and_not_for_what_it_stores(passed, op):
    text = f"x = float32[{passed}]; y = PartitionedCall([x], Tout=['int32'], f='measure')"
    model = model_of(text, measure=("x = float32[None]; s = Shape(x)", "s"))
    function = model.functions["measure"]
    body = with_attrs(replace(model, main=function.body), "x", _output_shapes=(StoredShape((2,)),)).main
    result = folded(replace(model, functions={"measure": replace(function, body=body)}))
    assert result.functions["measure"].body["s"].op == op
    assert run(result, {"x": Tensor.of(np.ones(4), FLOAT32)}, ["y"]).values[Y].array.tolist() == [4]


def test_the_body_of_a_loop_is_folded_for_every_turn_and_not_for_its_result():
    turn = (
        "n = int32[()]; x = float32[None]; m = Sub(n, 1); s = Size(x); z = Cast(s, DstT='float32')",
        "m",
        "z",
    )
    text = f"{INPUTS}; w = While([n, x], cond='goes_on', body='turn'); y = AddN([w[1], Const(1.0)])"
    model = folded(model_of(text, goes_on=GOES_ON, turn=turn))
    assert model.functions["turn"].body["s"].op == "Size"


def test_a_handle_that_is_an_argument_holds_what_the_file_says():
    model = fl.parse("x = float32[1, 4]; w = resource[()]; y = MatMul(x, ReadVariableOp(w, dtype='float32'))")
    attrs = {
        "T": RESOURCE,
        "index": 0,
        "_handle_dtypes": (FLOAT32,),
        "_handle_shapes": (StoredShape((4, 3)),),
    }
    model = replace(model, main=Graph({**model.main.nodes, "w": Node("w", "_Arg", attrs=attrs)}))
    inference, y = infer(model), model.main["y"]
    assert (inference.fact(Y).shape, inference.fact(Y).saved) == ((1, 3), True)
    assert node_cost(inference.opset, y, inference.inputs(y), inference.outputs["y"]).ops == 24


TABLE = "HashTableV2(key_dtype='int32', value_dtype='int32')"


def test_what_fills_a_table_that_is_kept_is_kept():
    model = model_of(f"""
        used = {TABLE}; fill = LookupTableImportV2(used, [7], [1]); init = NoOp(after=[fill])
        spare = {TABLE}; other = LookupTableImportV2(spare, [7], [2])
        x = int32[None]; y = LookupTableFindV2(used, x, -1)""")
    nodes = folded(model).main.nodes
    assert nodes["init"].control_inputs == ("fill",)
    assert "spare" not in nodes and "other" not in nodes


def test_what_starts_an_iterator_that_is_kept_is_kept():
    yields = "output_types=['int64'], output_shapes=[[]]"
    model = model_of(f"""
        one = Const(1, dtype='int64'); numbers = RangeDataset(one, one, one, {yields})
        iterator = IteratorV2(shared_name='', container='', {yields}); start = MakeIterator(numbers, iterator)
        y = IteratorGetNext(iterator, {yields})""")
    assert "start" in folded(model).main


def test_a_bug_in_a_rule_is_not_blamed_on_the_graph():
    context = fl.fold(fl.parse("x = float32[1]; y = Neg(x)")).records[None].context_at(0)
    broken = replace(RULES["fold-node"], apply=lambda node, check: node.inputs[5])
    with pytest.raises(IndexError) as caught:
        attempt(broken, context.graph["y"], context)
    assert caught.value.__notes__ == ["This is a fault in foldlens, in its rule 'fold-node' at 'y'."]


def test_a_bug_in_a_shape_function_is_not_blamed_on_the_graph(monkeypatch):
    model = fl.parse("x = float32[1]; y = Squeeze(x)")
    monkeypatch.setattr(
        "graphviz_core.dialects.tensorflow.ops.reshapes.Squeeze.shape", lambda self, context, x: x.misspelt
    )
    with pytest.raises(AttributeError) as caught:
        infer(model)
    assert caught.value.__notes__ == [
        "This is a fault in foldlens, in its shape function for Squeeze at 'y'."
    ]
