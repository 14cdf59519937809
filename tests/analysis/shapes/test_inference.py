"""Shapes across a whole graph: learning, branches, loops, calls, containers and diagnostics."""

import re
from dataclasses import replace

import pytest

from graphviz_core.analysis.shapes.inference import infer
from graphviz_core.analysis.shapes.knowledge import CERTAIN, EVERYTHING
from graphviz_core.dialects.tensorflow.grappler.knowledge import GRAPPLER, GRAPPLER_AGGRESSIVE
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node, Ref, StoredShape
from graphviz_core.ir.shapes import format_shape
from tests.analysis.graphs import counting_loop, model_of, with_attrs


def shapes(model, *names, fetches=(), knowledge=EVERYTHING):
    """As text, with the unnamed symbols written a, b, c in the order in which they appear."""
    inference = infer(model_of(model) if isinstance(model, str) else model, fetches, knowledge)
    assert [found for found in inference.diagnostics if found.severity == "error"] == []
    text = " ".join(format_shape(inference.fact(Ref.parse(name)).shape) for name in names)
    letters = {}
    return re.sub(r"\bn\d+", lambda found: letters.setdefault(found[0], "abcdef"[len(letters) % 6]), text)


PRODUCT = "x = float32[None, None]; w = float32[3, 5]; early = Neg(x); y = MatMul(x, w)"
BRANCH = """
    x = float32[None, None]; w = float32[3, 5]; p = bool[()]
    s = Switch(x, p)
    yes = MatMul(s[1], w)
    y = Merge(s[0], yes)
"""


def test_a_consumer_gives_a_size_away():
    assert shapes(PRODUCT, "x", "early", "y") == "[batch,3] [batch,3] [batch,5]"


def test_a_consumer_gives_a_rank_away_to_earlier_nodes():
    graph = "x = Placeholder(dtype='float32'); w = float32[3, 5]; t = Transpose(x, [1, 0]); y = MatMul(x, w)"
    assert shapes(graph, "x", "t") == "[batch,3] [3,batch]"


def test_a_formula_that_cannot_be_solved_is_still_learned():
    graph = "x = float32[None, None]; flat = Reshape(x, [1, -1]); w = float32[6, 2]; y = MatMul(flat, w)"
    assert shapes(graph, "x", "flat") == "[batch,length] [1,6]"


@pytest.mark.parametrize(
    ("default", "declared", "shown", "certain"),
    [
        ("Neg(x)", "[None, 3]", "[2,3]", "[batch,3]"),
        ("0.5", "None", "[]", "[…]"),
        ("[0.5]", "[None]", "[batch]", "[batch]"),
    ],
)
def test_a_default_lends_its_shape_but_never_to_a_rewrite(default, declared, shown, certain):
    graph = f"x = float32[2, 3]; y = PlaceholderWithDefault({default}, shape={declared})"
    assert shapes(graph, "y") == shown
    assert shapes(graph, "y", knowledge=CERTAIN) == certain


def test_nothing_is_learned_from_a_node_that_the_fetches_do_not_need():
    assert shapes(PRODUCT, "x", fetches=["early"]) == "[batch,length]"


def test_nothing_is_learned_from_a_branch():
    assert shapes(BRANCH, "x", "yes", "y", "y:1") == "[batch,length] [batch,5] [batch,a] []"


def test_grappler_learns_from_a_branch():
    assert shapes(BRANCH, "x", knowledge=GRAPPLER_AGGRESSIVE) == "[batch,3]"


def test_grappler_ignores_declared_shapes_by_default():
    assert shapes("x = float32[2, 3]; y = Neg(x)", "y", knowledge=GRAPPLER) == "[…]"


def test_one_contradiction_makes_grappler_forget_all_that_it_learned():
    graph = f"{PRODUCT}; v = float32[4, 5]; z = MatMul(x, v)"
    assert shapes(graph, "x", knowledge=GRAPPLER_AGGRESSIVE) == "[batch,length]"


def test_grappler_keeps_apart_the_sizes_that_two_consumers_give_to_one_input():
    graph = "x = float32[None, 3]; w = Const([[1.0], [2.0], [3.0]]); y = MatMul(x, w); z = MatMul(x, w)"
    assert shapes(graph, "x", "y", "z", knowledge=GRAPPLER) == "[a,3] [a,1] [b,1]"


def test_learning_goes_on_after_both_sides_have_merged():
    graph = """
        x = float32[None, None]; w = float32[3, 5]; p = bool[()]
        s = Switch(x, p); no = Neg(s[0]); m = Merge(no, s[1]); y = MatMul(m, w)
    """
    assert shapes(graph, "x") == "[batch,3]"


def test_nodes_that_look_alike_do_not_share_a_size_that_depends_on_data():
    assert shapes("x = int32[5]; y = int32[5]; u = Unique(x); v = Unique(y)", "u", "v") == "[a] [b]"


GROWING = "axis = Const(0, after=[i]); new = ConcatV2(old, old, axis)"


@pytest.mark.parametrize(
    ("turn", "expected"),
    [
        ("new = Neg(old)", "[batch,4] [batch,4]"),
        (GROWING, "[a,4] [b,4]"),
        ("axis = Const(0, after=[i]); new = ExpandDims(old, axis)", "[…] […]"),
    ],
)
def test_a_loop_keeps_only_what_holds_on_every_turn(turn, expected):
    assert shapes(counting_loop("start = float32[None, 4]", turn), "old", "out") == expected


def test_what_follows_a_loop_narrows_neither_its_start_nor_its_turns():
    # The consumer stands in the file before the loop's body.
    graph = counting_loop("start = float32[None, 4]", f"w = float32[2, 16]; y = MatMul(w, out); {GROWING}")
    assert shapes(graph, "start", "old", "out") == "[batch,4] [a,4] [16,4]"


def test_an_unknown_rank_that_a_loop_changes_is_not_that_of_its_start():
    start = "start = Placeholder(dtype='float32'); w = float32[3, 5]; y = MatMul(start, w)"
    graph = counting_loop(start, "axis = Const(0, after=[i]); new = ExpandDims(old, axis)")
    assert shapes(graph, "start", "old") == "[batch,3] […]"


def test_an_error_on_the_first_turn_of_a_loop_is_reported():
    graph = counting_loop("start = float32[2, 3]", "new = MatMul(old, old)")
    assert [found.node for found in infer(model_of(graph)).diagnostics] == ["new"]


STACK = "s = StackV2(-1, elem_type='float32'); x = float32[None, 4]"
POP = "y = StackPopV2(s, elem_type='float32')"
ARRAY = "n = int32[()]; x = float32[None, 7, 4]; t = TensorArrayV3(5, dtype='float32')"
LIST = "x = float32[None, 7, 4]; t = TensorListFromTensor(x, -1)"
ITEM = "element_dtype='float32'"
VARIABLE = "v = VarHandleOp(dtype='float32', shape=[10, 4]); i = int32[None, 2]"
QUEUE = "x = float32[None, 4]; y = QueueDequeueManyV2(q, 8, component_types=['float32'])"


@pytest.mark.parametrize(
    ("graph", "expected"),
    [
        (f"{STACK}; p = StackPushV2(s, x); {POP}", "[batch,4]"),
        (f"{STACK}; {POP}; p = StackPushV2(s, x)", "[batch,4]"),
        (f"{STACK}; p = StackPushV2(s, x); {POP}; z = float32[2, 4]; q = StackPushV2(s, z)", "[a,4]"),
        (f"{STACK}; {POP}", "[…]"),
        (f"{STACK}; p = StackPushV2(s, x); {POP}; h = resource[()]; q = StackPushV2(h, 1.0)", "[…]"),
        (
            f"{ARRAY}; w = TensorArrayWriteV3(t, n, x, t[1])\n"
            "y = TensorArrayReadV3(t, n, w, dtype='float32')",
            "[batch,7,4]",
        ),
        (
            f"{ARRAY}; i = int32[None]; w = TensorArrayScatterV3(t, i, x, t[1])\n"
            "g = TensorArrayGradV3(t, w, source='g'); y = TensorArrayGatherV3(g, i, g[1], dtype='float32')",
            "[batch,7,4]",
        ),
        (
            f"{ARRAY}; w = TensorArrayWriteV3(t, n, x, t[1]); y = TensorArrayConcatV3(t, w, dtype='float32')",
            "[5*batch,7,4]",
        ),
        (
            f"{ARRAY}; l = int64[5]; w = TensorArraySplitV3(t, x, l, t[1])\n"
            "y = TensorArrayReadV3(t, n, w, dtype='float32')",
            "[a,7,4]",
        ),
        (f"{LIST}; y = TensorListGetItem(t, 0, -1, {ITEM})", "[7,4]"),
        (f"{LIST}; y = TensorListStack(t, -1, {ITEM})", "[batch,7,4]"),
        (
            f"{LIST}; z = float32[7, 4]; u = TensorListPushBack(t, z); y = TensorListStack(u, -1, {ITEM})",
            "[batch+1,7,4]",
        ),
        (f"t = TensorListReserve([-1, 2], 6, {ITEM}); y = TensorListStack(t, [3, -1], {ITEM})", "[6,3,2]"),
        (
            "x = float32[None]; o = OptionalFromValue(x)\n"
            "y = OptionalGetValue(o, output_types=['float32'], output_shapes=[None])",
            "[batch]",
        ),
        (f"{VARIABLE}; y = ReadVariableOp(v, dtype='float32')", "[10,4]"),
        (f"{VARIABLE}; y = ResourceGather(v, i, dtype='float32')", "[batch,2,4]"),
        (f"{VARIABLE}; y = ResourceGatherNd(v, i, dtype='float32')", "[batch]"),
        (
            f"{VARIABLE}; y = Placeholder(dtype='float32'); a = ResourceApplyGradientDescent(v, 0.1, y)",
            "[10,4]",
        ),
        (f"{VARIABLE}; y = float32[5, None, None]; a = ResourceScatterAdd(v, i, y)", "[5,2,4]"),
        ("v = VariableV2(dtype='float32', shape=[3]); y = Assign(v, [1.0], validate_shape=False)", "[1]"),
        ("y = Variable(dtype='float32', shape=[]); a = Assign(y, [1.0, 2.0])", "[2]"),
        (f"q = FIFOQueueV2(component_types=['float32'], shapes=[[3]]); {QUEUE}", "[8,3]"),
        (f"q = FIFOQueueV2(component_types=['float32']); {QUEUE}; e = QueueEnqueueManyV2(q, x)", "[8,4]"),
        # The queue may have been filled in another run, with another batch size.
        (f"q = FIFOQueueV2(component_types=['float32']); {QUEUE}; e = QueueEnqueueV2(q, x)", "[8,a,4]"),
        (
            "t = HashTableV2(key_dtype='string', value_dtype='int32'); k = string[None, 2]\n"
            "y = LookupTableFindV2(t, k, 0)",
            "[batch,2]",
        ),
        (
            "i = resource[()]; y = IteratorGetNext(i, output_types=['int32'], output_shapes=[[None, 3]])",
            "[a,3]",
        ),
    ],
)
def test_shapes_are_carried_through_handles(graph, expected):
    assert shapes(graph, "y") == expected


def test_a_size_that_changes_from_turn_to_turn_is_not_shared_by_two_pops():
    start = "start = float32[1, 4]; s = StackV2(-1, elem_type='float32')"
    turn = f"h = Enter(s, frame_name='loop', is_constant=True); p = StackPushV2(h, old); {GROWING}"
    pops = "y = StackPopV2(s, elem_type='float32'); z = StackPopV2(s, elem_type='float32')"
    assert shapes(counting_loop(start, turn) + pops, "y", "z") == "[a,4] [b,4]"


def test_a_shape_that_is_pushed_is_known_when_it_is_popped():
    graph = """
        x = float32[None, 4]; s = StackV2(-1, elem_type='int32'); dims = Shape(x); p = StackPushV2(s, dims)
        popped = StackPopV2(s, elem_type='int32'); y = Fill(popped, 0.0)
    """
    assert shapes(graph, "y") == "[batch,4]"


FUNCTIONS = {
    "project": ("a = float32[()]; w = Const([[1.0], [2.0], [3.0]]); b = MatMul(a, w)", "b"),
    "same": ("a = float32[()]", "a"),
    "again": ("a = float32[()]; b = PartitionedCall(a, f='again', Tout=['float32'])", "b"),
    "goes_on": ("i = int32[()]; a = float32[()]; b = float32[()]; c = Less(i, 3)", "c"),
    "grow": (
        "i = int32[()]; a = float32[()]; b = float32[()]; j = AddV2(i, 1); c = ConcatV2(a, a, 0)",
        *("j", "c", "b"),
    ),
}
ONE = "Tout=['float32']"


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (f"y = PartitionedCall(x, f='project', {ONE})", "[batch,3] [batch,1]"),
        (f"y = If(p, x, then_branch='project', else_branch='same', {ONE})", "[batch,length] [batch,a]"),
        (f"y = If(True, x, then_branch='project', else_branch='same', {ONE})", "[batch,length] [batch,1]"),
        (f"y = Case(7, x, branches=['project', 'same'], {ONE})", "[batch,length] [batch,length]"),
        (f"y = PartitionedCall(x, f='again', {ONE})", "[batch,length] […]"),
    ],
)
def test_calls_are_inferred_through_their_bodies(call, expected):
    assert (
        shapes(model_of(f"x = float32[None, None]; p = bool[()]; {call}", **FUNCTIONS), "x", "y") == expected
    )


def test_a_function_can_be_called_by_its_name():
    model = model_of("x = float32[None, 3]", **FUNCTIONS)
    model = replace(model, main=Graph.of([*model.main, Node("y", "project", (Ref("x"),))]))
    assert shapes(model, "y") == "[batch,1]"


def test_while_keeps_what_its_body_leaves_alone():
    model = model_of("x = float32[None, 4]; y = While(0, x, x, cond='goes_on', body='grow')", **FUNCTIONS)
    assert shapes(model, "y:0", "y:1", "y:2") == "[] [a,4] [batch,4]"
    assert infer(model).fact(Ref("y")).value is None


def test_grappler_sees_only_the_declared_results_of_a_function():
    graph = f"""
        x = float32[2, 3]; y = PartitionedCall(x, f='project', {ONE})
        z = If(True, x, then_branch='project', else_branch='project', output_shapes=[[None, 1]], {ONE})
    """
    assert shapes(model_of(graph, **FUNCTIONS), "y", "z", knowledge=GRAPPLER_AGGRESSIVE) == "[…] [a,1]"


@pytest.mark.parametrize(
    ("graph", "node", "message"),
    [
        (
            "x = float32[2, 3]; y = MatMul(x, x); z = MatMul(y, x); out = Neg(z)",
            "y",
            r"must be equal, but are 3 and 2 \(x is float32\[2,3\], x is float32\[2,3\]\)",
        ),
        (
            f"x = float32[2, 2]; y = PartitionedCall(x, f='project', {ONE})",
            "y",
            "In project, at b: Dimensions",
        ),
        (f"x = float32[2, 2]; y = PartitionedCall(x, f='absent', {ONE})", "y", "'absent', which is not in"),
        (f"x = float32[2, 2]; y = PartitionedCall(x, x, f='same', {ONE})", "y", "takes 1 arguments, not 2"),
        ("x = float32[2]; p = bool[2]; s = Switch(x, p)", "s", "must be rank 0"),
    ],
)
def test_an_error_is_reported_once_at_its_cause(graph, node, message):
    (found,) = infer(model_of(graph, **FUNCTIONS)).diagnostics
    assert (found.severity, found.node) == ("error", node)
    assert re.search(message, found.message)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ((Ref("absent"),), "'absent' is not in the graph"),
        ((Ref("x", 4),), "no such output"),
        ((Ref("x"), Ref("x")), "takes 1 input, but this node has 2"),
        ((Ref("z"),), "cycle that is not a loop: y, z"),
    ],
)
def test_broken_wiring_is_reported(inputs, message):
    model = model_of("x = float32[2]; y = Neg(x); z = Neg(y)")
    nodes = {**model.main.nodes, "y": replace(model.main["y"], inputs=inputs)}
    (found,) = infer(replace(model, main=Graph(nodes))).diagnostics
    assert found.node == "y"
    assert message in found.message


OPAQUE = "x = string[()]; y = ParseTensor(x, out_type='float32'); z = Neg(y)"


def test_a_saved_shape_is_used_and_marked_where_nothing_else_is_known():
    model = with_attrs(model_of(OPAQUE), "y", _output_shapes=(StoredShape((None, 7)),))
    assert shapes(model, "y", "z") == "[a,7] [a,7]"
    assert infer(model).fact(Ref("z")).saved
    assert shapes(model, "z", knowledge=CERTAIN) == "[…]"


def test_a_stale_shape_never_beats_inference():
    model = with_attrs(
        model_of("x = float32[None, 3]; y = Neg(x)"), "y", _output_shapes=(StoredShape((1, 3)),)
    )
    assert shapes(model, "y") == "[batch,3]"
    assert not infer(model).fact(Ref("y")).saved


@pytest.mark.parametrize(("rows", "severities"), [("None", []), ("3", ["warning"])])
def test_a_saved_shape_teaches_nothing_and_is_never_an_error(rows, severities):
    model = model_of(f"{OPAQUE}; w = float32[{rows}, 2]; out = MatMul(z, w)")
    inference = infer(with_attrs(model, "y", _output_shapes=(StoredShape((1, 7)),)))
    assert inference.fact(Ref("w")).dims[0] != 7
    assert [found.severity for found in inference.diagnostics] == severities


def test_alike_nodes_keep_their_own_unknowns_and_demands():
    graph = """
        p = float32[None, 3]; q = float32[None, 3]; r = float32[None, 3]; s = float32[None, 3]
        same = Mul(p, p); first = Mul(p, q); second = Mul(r, s); same_again = Mul(r, r)
        sum_1 = AddN([first, second]); third = Mul(q, r); fourth = Mul(q, s); sum_2 = AddN([third, fourth])
    """
    inference = infer(model_of(graph), (), GRAPPLER_AGGRESSIVE)
    rows = {name: facts[0].dims[0] for name, facts in inference.outputs.items()}
    assert (rows["same"], rows["same_again"]) == (rows["p"], rows["r"])
    assert (rows["first"], rows["third"]) == (rows["second"], rows["fourth"])
    assert len({rows[name] for name in ("p", "q", "r", "s", "first", "third")}) == 6


def test_alike_handles_stay_apart():
    graph = """
        u = VarHandleOp(shape=[2], dtype='float32', shared_name='u'); to_u = Identity(u)
        v = VarHandleOp(shape=[2], dtype='float32', shared_name='v'); to_v = Identity(v)
        either = Merge(u, v); only_u = Merge(u, u)
    """
    inference = infer(model_of(graph))
    resources = [inference.fact(Ref(name)).resource for name in ("to_u", "to_v", "either", "only_u")]
    assert resources == ["u", "v", None, "u"]
