from dataclasses import replace

import pytest

from graphviz_core.dialects.loading import parse
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Function
from graphviz_core.rewriting.driver import fold
from tests.rules.outcomes import sketch

CHAIN = "x = float32[2]; a = Const(16.0); b = Sqrt(a); c = Sqrt(b); y = Mul(x, c)"


def sketches(model):
    return [sketch(node.name, node) for node in model.main]


def story(history):
    return [(step.rule, step.node) for step in history.steps]


def test_safe_removes_a_node_as_soon_as_it_is_unused():
    history = fold(parse(CHAIN))
    assert story(history) == [
        ("fold-node", "b"),
        ("drop-unused", "a"),
        ("fold-node", "c"),
        ("drop-unused", "b"),
    ]
    assert [step.cause for step in history.steps] == [None, 1, None, 3]


def test_grappler_folds_first_and_removes_afterwards():
    history = fold(parse(CHAIN), profile="grappler")
    assert story(history) == [
        ("fold-node", "b"),
        ("fold-node", "c"),
        ("drop-unused", "a"),
        ("drop-unused", "b"),
    ]


def test_grappler_removes_one_layer_of_unused_nodes_in_each_round():
    history = fold(parse("x = float32[2]; a = Neg(x); b = Neg(a); y = Abs(x)"), ["y"], "grappler")
    assert [(step.node, step.round) for step in history.steps] == [("b", 1), ("a", 2)]


def test_every_step_can_be_seen_and_the_model_is_left_alone():
    model = parse(CHAIN)
    history = fold(model)
    assert history.at(0) is model
    assert [len(history.at(step).main) for step in range(5)] == [5, 5, 4, 4, 3]
    assert [user.name for user in history.at(2).main.consumers("b")] == ["c"]
    assert history.at(3).main.consumers("b") == []
    assert sketches(history.result) == ["x = Placeholder()", "c = Const(2.0)", "y = Mul(x, c)"]
    with pytest.raises(FoldlensError, match="no step 5: this run has 4 steps"):
        history.at(5)


def test_stop_after_and_disable():
    stopped = fold(parse(CHAIN), stop_after=1)
    assert (story(stopped), stopped.is_complete) == ([("fold-node", "b")], False)
    assert fold(parse(CHAIN), stop_after=4).is_complete
    assert fold(parse(CHAIN), disable=["fold-node"]).steps == []
    assert len(fold(parse(CHAIN), disable=["drop-unused"]).result.main) == 5
    with pytest.raises(FoldlensError, match="Did you mean 'fold-node'"):
        fold(parse(CHAIN), disable=["fold-nod"])


def test_grappler_does_not_refresh_its_shapes():
    graph = "x = float32[2]; y = AddV2(AddV2(x, 1.0), -1.0)"
    assert fold(parse(graph), profile="aggressive").result.main["y"].op == "AddV2"


def test_safe_removes_the_shape_chain_of_a_flatten():
    graph = """x = float32[None, 2, 3]; n = StridedSlice(Shape(x), [0], [1], [1], shrink_axis_mask=1)
y = Reshape(x, Pack([n, Const(6)]))"""
    assert sketches(fold(parse(graph)).result) == [
        "x = Placeholder()",
        "y = Reshape(x, CF/y_shape)",
        "CF/y_shape = Const([-1, 6])",
    ]


def test_safe_infers_again_once_a_branch_is_gone():
    graph = (
        """x = float32[4]; s = Switch(x, True); m = Merge([Tile(s[0], [2]), Neg(s[1])]); y = Shape(m[0])"""
    )
    assert sketches(fold(parse(graph)).result) == ["x = Placeholder()", "y = Const([4])"]


def test_safe_infers_again_once_a_branch_is_simpler():
    """The target becomes [-1], which shows that `r` is as long as `a`."""
    graph = """x = float32[None]; z = float32[None]; p = bool[()]; a = Switch(x, p); b = Switch(z, p)
r = Reshape(a[1], Shape(b[1])); same = Equal(Shape(r), Shape(a[1]))"""
    result = fold(parse(graph), ["same"]).result
    assert result.main["same"].attrs["value"].array.tolist() == [True]
    assert fold(result, ["same"]).steps == []


def test_safe_keeps_a_read_of_a_variable_before_its_update():
    graph = """v = VariableV2(shape=[2], dtype='float32'); loss = Square(v)
step = AssignSub(v, OnesLike(loss))"""
    result = fold(parse(graph), ["loss", "step"]).result.main
    assert "loss" in result.needed_by(["step"])


@pytest.mark.parametrize("profile", ["safe", "grappler", "aggressive"])
def test_a_fault_stops_one_fold_and_not_the_run(profile):
    graph = """bad = FloorDiv(Const(1), 0); clash = AddV2(Const([1, 2]), [1, 2, 3])
odd = op('Mystery')(Const(1))
lost = Neg(node('gone'), T='int32'); good = Neg(Const(1))"""
    history = fold(parse(graph), profile=profile)
    assert [step.node for step in history.steps if step.rule == "fold-node"] == ["good"]
    assert bool(history.warnings) == (profile != "safe")


def test_a_cycle_is_left_alone():
    assert (
        fold(parse("a = Reshape(b, [2], T='bool'); b = Reshape(a, [1, 2], T='bool'); y = Size(b)"))
        .result.main["a"]
        .op
        == "Reshape"
    )


def test_inputs_stay_feedable():
    graph = "unused = float32[2]; gain = PlaceholderWithDefault(1.0, shape=[]); y = Neg(gain)"
    assert {"unused", "gain"} <= set(fold(parse(graph), ["y"]).result.main.nodes)


def test_the_result_names_no_node_that_has_gone():
    graph = "x = float32[2]; same = Identity(x); y = Neg(same, _class=['loc:@same', 'loc:@x'])"
    assert fold(parse(graph)).result.main["y"].attrs["_class"] == ("loc:@x",)


def test_a_taken_name_gets_a_number():
    graph = "x = float32[2]; ConstantFolding.y_recip = Neg(x); y = RealDiv(x, 4.0)"
    assert (
        fold(parse(graph), profile="grappler").result.main["y"].inputs[1].node == "ConstantFolding/y_recip_1"
    )


@pytest.mark.parametrize("profile", ["safe", "grappler"])
def test_the_bodies_of_called_functions_fold_and_the_others_are_dropped(profile):
    body = parse("""a = _Arg(T='float32', index=0); k = Neg(Const(2.0)); r = _Retval(Mul(a, k), index=0)
check = Assert(True, [a])""").main
    functions = {name: Function(name, body, ("a",), ("r",)) for name in ("used", "unused")}
    model = replace(
        parse("x = float32[2]; y = PartitionedCall([x], Tout=['float32'], f='used')"), functions=functions
    )
    history = fold(model, profile=profile)
    assert {step.function for step in history.steps} == {"used"}
    assert list(history.result.functions) == ["used"]
    folded = history.result.functions["used"].body
    assert sketch("k", folded["k"]) == "k = Const(-2.0)"
    assert "check" in folded


def test_a_long_chain_folds_without_recursion():
    lines = ["v0 = Const(1)", *(f"v{index} = Neg(v{index - 1})" for index in range(1, 3000))]
    assert sketches(fold(parse("\n".join(lines))).result) == ["v2999 = Const(-1)"]
