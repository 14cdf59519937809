"""A step requeues every node at which a rule has read what the step changed, however far away that is."""

import itertools

import graphviz_core as fl
from graphviz_core.rewriting.working_graph import WorkingGraph


def fired(rule, text, fetch=()):
    history = fl.fold(fl.parse(text), fetch=fetch, rules=[rule])
    assert fl.fold(history.result, fetch=history.fetches, rules=[rule]).steps == []
    return [step.node for step in history.steps if step.rule == rule.name]


@fl.rule("far-constant", ops=["Exp"])
def far_constant(node, check):
    for _ in range(4):
        x = check.operands(node)[-1]
        node = x.producer
    check.constant(x)
    return fl.Forward(x)


@fl.rule("only-negations-beside", ops=["Exp"])
def only_negations_beside(node, check):
    (x,) = check.operands(node)
    others = {user.op for user in check.readers(x.producer)} - {"Exp"}
    check.require(others == {"Neg"}, "all other readers negate")
    return fl.Forward(x)


def test_a_rule_fires_once_a_constant_appears_four_nodes_upstream():
    text = "x = float32[2]; k = Sqrt(Const(4.0)); y = Exp(Atan2(x, Atan2(x, Atan2(x, k))))"
    assert fired(far_constant, text) == ["y"]


def test_a_rule_fires_once_the_last_of_many_consumers_changes():
    negations = "; ".join(f"n{index} = Neg(x)" for index in range(20))
    assert fired(only_negations_beside, f"x = float32[2]; y = Exp(x); {negations}; last = Sub(0.0, x)") == [
        "y"
    ]
    assert fired(only_negations_beside, f"x = float32[2]; y = Exp(x); {negations}; last = Sub(1.0, x)") == []


def test_a_rule_that_walks_the_whole_graph_is_tried_again_after_any_step():
    def once_no_root_is_left(ops_in):
        @fl.rule("no-roots", ops=["Exp"])
        def no_roots(node, check):
            check.require("Sqrt" not in ops_in(check.graph), "the graph has no Sqrt")
            return fl.Forward(node.inputs[0])

        return fired(no_roots, "x = float32[2]; y = Exp(x); apart = Sqrt(Const(4.0))")

    assert once_no_root_is_left(lambda graph: [node.op for node in graph]) == ["y"]
    assert once_no_root_is_left(lambda graph: [op for _, op in graph.digraph.nodes(data="op")]) == ["y"]


def test_a_rule_fires_once_a_node_that_it_asked_for_by_name_has_gone():
    @fl.rule("after-four", ops=["Exp"])
    def after_four(node, check):
        check.require("four" not in check.scene.graph and check.is_safe, "it has gone")
        return fl.Forward(node.inputs[0])

    assert fired(after_four, "x = float32[2]; y = Exp(x); four = Const(4.0); apart = Sqrt(four)") == ["y"]


def test_the_consumers_of_a_shared_no_op_are_not_listed_for_each_of_them(monkeypatch):
    def consumers_listed(count):
        listed, consumers = [], WorkingGraph.consumers
        text = "x = float32[2]; idle = Abs(x)\n"
        text += "a = Assert(True, [x]); b = Assert(True, [x]); gate = NoOp(after=[a, b])\n"
        text += "\n".join(f"y{index} = Neg(x, after=[gate, idle])" for index in range(count))
        with monkeypatch.context() as patch:
            patch.setattr(
                WorkingGraph, "consumers", lambda *args: listed.extend(found := consumers(*args)) or found
            )
            result = fl.fold(fl.parse(text)).result
        assert result.main["y0"].control_inputs == ("gate",)
        return len(listed)

    assert consumers_listed(200) <= 4 * consumers_listed(50)


def last_condition(history, rule):
    return next(miss for miss in history.why("y").misses if miss.rule.name == rule).conditions[-1]


def test_why_says_that_folding_stopped_early_only_if_it_did():
    model = fl.parse("x = float32[2]; y = Exp(x); z = Neg(Const(1.0))")
    calls = itertools.count()

    @fl.rule("moody", ops=["Exp"])
    def moody(node, check):
        check.require(next(calls) > 0, "it has been asked before")
        return fl.Forward(node.inputs[0])

    @fl.rule("eager", ops=["Exp"], needs_constants=True)
    def eager(node, check):
        return fl.Forward(node.inputs[0])

    assert last_condition(fl.fold(model, rules=[moody]), "moody").detail == "it declined here while folding"
    assert last_condition(fl.fold(model, rules=[eager]), "eager").text == "every input is a constant"
    assert (
        last_condition(fl.fold(model, rules=[moody], stop_after=0), "moody").detail == "it was stopped early"
    )
