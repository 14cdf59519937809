import pytest

import graphviz_core as fl
from graphviz_core.dialects.tensorflow.opset import PLAIN_OPS
from graphviz_core.explain.run.stages import Stages
from graphviz_core.explain.run.steps import group_steps, summarize_rules, tell_step
from graphviz_core.explain.why.cutout import cut_out
from graphviz_core.notation import format_node

CHAIN = "x = float32[2]; a = Const(16.0); b = Sqrt(a); c = Sqrt(b); y = Mul(x, c)"
DEEP_SHAPE = "x = float32[None, 4]; h = Relu(Neg(x)); s = Shape(h); y = Neg(s)"


def why(graph, node, **options):
    return fl.fold(fl.parse(graph), **options).why(node)


def test_a_rewritten_node_has_its_conditions_and_the_steps_before_it():
    answer = why(CHAIN, "c")
    (event,) = answer.events
    assert (answer.fate, event.step.rule) == ("rewritten", "fold-node")
    assert ("b is a constant", "it is 4") in [
        (condition.text, condition.detail) for condition in event.conditions
    ]
    assert [step.node for step in answer.enablers] == ["b"]


def test_a_removed_node_is_found_by_its_old_name():
    answer = why(CHAIN, "a:0")
    assert (answer.fate, answer.remedies) == ("removed", [])
    assert [(step.rule, step.node) for step in answer.enablers] == [("fold-node", "b")]


def test_a_node_that_went_unused_still_says_why_it_had_not_folded():
    answer = why("x = float32[None, 2]; s = Shape(x); y = Reshape(Neg(x), s)", "s")
    assert (answer.fate, answer.misses[0].rule.name) == ("removed", "static-shape")
    assert [(cause.node, cause.kind) for cause in answer.blockers] == [("x", "open-size")]


def test_a_mistyped_node_gets_the_nearest_names():
    with pytest.raises(fl.FoldlensError, match="Did you mean 'block/relu'"):
        why("x = float32[2]; block.relu = Relu(x)", "relu")


def test_the_nearest_miss_comes_first_and_the_blame_leads_to_the_input():
    answer = why(DEEP_SHAPE, "s")
    nearest = answer.misses[0]
    assert (answer.fate, nearest.rule.name, nearest.conditions[-1].holds) == ("kept", "static-shape", None)
    (cause,) = answer.blockers
    assert (cause.kind, cause.path) == ("open-size", ("s", "h", "h/Neg", "x"))


@pytest.mark.parametrize(
    ("graph", "options", "node", "kind"),
    [
        ("x = float32[2]; y = Neg(x)", {}, "x", "input"),
        ("x = float32[...]; y = Shape(Neg(x))", {}, "x", "open-rank"),
        ("x = float32[4]; u = Unique(x); y = Shape(u[0])", {}, "u", "data-size"),
        ("v = VarHandleOp(shape=[], dtype='int32'); y = Neg(ReadVariableOp(v, dtype='int32'))",
         {}, "v", "variable"),
        ("r = RandomUniform([2], dtype='float32'); y = Neg(r)", {}, "r", "stateful"),
        ("m = op('Mystery')(); y = Neg(m, T='int32')", {}, "m", "unknown-op"),
        ("big = Range(0, 99999, 1); y = Neg(big)", {}, "big", "refused"),
        ("x = float32[2]; y = Shape(Neg(x))", {"profile": "grappler"}, "x", "hidden"),
        ("x = float32[None, 4]; n = Gather(Shape(x), 1); y = Shape(Fill(Pack([n, n]), 0))",
         {"profile": "aggressive"}, "n", "hidden"),
    ],
)  # fmt: skip
def test_root_causes(graph, options, node, kind):
    cause = why(graph, "y", **options).blockers[0]
    assert (cause.node, cause.kind) == (node, kind)


@pytest.mark.parametrize(
    ("graph", "options", "argvs"),
    [
        ("x = float32[None, 4]; y = Shape(x)", {}, [["--dim=batch=1"]]),
        (
            "x = float32[None, 4]; y = Shape(x)",
            {"profile": "grappler"},
            [["--dim=batch=1", "--profile=aggressive"]],
        ),
        (
            "x = float32[2]; y = Shape(x)",
            {"profile": "grappler"},
            [["--profile=safe"], ["--profile=aggressive"]],
        ),
        ("x = float32[...]; y = Rank(x)", {}, [["--input=x=1,1"]]),
        ("x = float32[None]; y = Slice(x, [0], [7])", {}, [["--dim=batch=7"]]),
        ("y = Neg(Const(1.0))", {"disable": "fold-node"}, [["--enable=fold-node"]]),
        ("y = Unique(Const([1, 1])); z = Neg(y[0])", {"fetch": ["y", "z"]}, [["--no-fetch=y"]]),
        ("x = float32[None]; y = Neg(x)", {}, []),
        ("x = float32[None]; y = Shape(Unique(x)[0])", {}, []),
    ],
)
def test_only_remedies_that_work_are_offered(graph, options, argvs):
    assert [remedy.argv for remedy in why(graph, "y", **options).remedies] == argvs


def test_a_remedy_that_can_change_results_says_so():
    (remedy,) = why("x = float32[2]; y = Mul(x, 0.0)", "y").remedies
    assert (remedy.profile, remedy.rule) == ("aggressive", "mul-by-zero")
    assert "NaN" in remedy.caution


def test_an_op_that_a_rule_overlooks_is_named():
    misses = why("x = float32[2]; y = MirrorPad(x, [[0, 0]], mode='REFLECT')", "y").misses
    (condition,) = next(miss.conditions for miss in misses if miss.rule.name == "zero-pad")
    assert (condition.text, condition.detail) == ("the op is one of Pad, PadV2", "it is MirrorPad")


def test_missed_folds_are_ranked_by_the_nodes_they_hold_back():
    graph = """x = float32[None, 4]; n = Cast(Size(x), DstT='float32')
v = VariableV2(shape=[], dtype='float32')
both = Mul(Sqrt(n), v); y = Mul(x, both)"""
    missed = fl.fold(fl.parse(graph)).missed_folds()
    assert [(miss.cause.node, miss.nodes, miss.alone) for miss in missed] == [("x", 4, 3), ("v", 1, 0)]


def test_a_long_run_of_removals_is_one_stop():
    unused = "; ".join(f"u{index} = Neg(x)" for index in range(100))
    history = fl.fold(fl.parse(f"x = float32[2]; y = Abs(x); {unused}"), fetch=["y"])
    assert [(group.first, group.last) for group in group_steps(history)] == [(1, 100)]


def test_a_fold_is_told_with_its_removals():
    stages = Stages(fl.fold(fl.parse(CHAIN)))
    assert [(group.first, group.last) for group in group_steps(stages.history)] == [(1, 2), (3, 4)]
    assert [(group.first, group.last) for group in group_steps(stages.history, chains=True)] == [(1, 4)]
    story = tell_step(stages, 1, 2)
    assert [line.sign + format_node(line.node, PLAIN_OPS) for line in story.diff] == [
        "-b = Sqrt(a)",
        "+b = Const(4.0)",
        "-a = Const(16.0)",
    ]
    assert [(value.node, value.is_result) for value in story.values] == [("a", False), ("b", True)]
    assert (story.effect.nodes, story.effect.ops, story.effect.bytes) == (-1, -1, -8)
    assert stages.nodes_left == [5, 5, 4, 4, 3]
    assert [(rule.rule, rule.steps, rule.effect.nodes) for rule in summarize_rules(stages)] == [
        ("fold-node", 2, -2)
    ]


LAYERS = "x = float32[None, 1, 4]; " + "; ".join(
    f"h{n} = Relu({f'h{n - 1}' if n else 'x'})" for n in range(30)
)


@pytest.mark.parametrize("profile", ["safe", "aggressive"])
@pytest.mark.parametrize(
    ("tail", "outcome"),
    [
        ("y = ReverseV2(h29, [1])", "trivial-reverse fires"),
        ("y = ReverseV2(h29, [2])", "trivial-reverse still needs that reversed axis 2 has size 1"),
        ("y = Shape(h29)", "static-shape still needs that every size of h29 is known"),
    ],
)
def test_a_cutout_is_small_and_meets_the_same_fate(profile, tail, outcome):
    cutout = cut_out(Stages(fl.fold(fl.parse(f"{LAYERS}; {tail}; z = Neg(y)"), profile=profile)), "y")
    assert cutout.outcome == outcome
    assert len(cutout.model.main) <= 4


def test_a_cutout_keeps_a_shape_where_default_grappler_can_see_it():
    graph = "x = float32[...]; h = Relu(EnsureShape(x, shape=[1, 4])); y = ReverseV2(h, [0])"
    cutout = cut_out(Stages(fl.fold(fl.parse(graph), profile="grappler")), "y")
    assert fl.fold(cutout.model, profile="grappler").steps[0].rule == "trivial-reverse"


def test_what_was_tried_in_vain_is_listed():
    remedies = why("x = float32[None]; y = Shape(Unique(x)[0])", "y").remedies
    assert remedies.in_vain == ["Use the aggressive profile", "Fix batch at 1", "1 combination of these"]
