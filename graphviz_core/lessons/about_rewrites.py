"""Judging claims about what folding does. Each judge yields its objections, so a true claim has none."""

from collections.abc import Container, Iterable, Iterator, Sequence

from graphviz_core.explain.why.remedies import deciding_step
from graphviz_core.ir.errors import FoldlensError, no_such
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.lessons.answers import read_names
from graphviz_core.lessons.experiments import TRACE, Experiment, Objection, condition
from graphviz_core.rules.context import Operand


def first_rewrite(test: Experiment, answer: str, choices: Sequence[str] = ()) -> Iterator[Objection]:
    history = test.history
    own = deciding_step(history, test.node(answer).name)
    if own is None:
        yield test.tell_fate(answer)
    elif any(not step.is_housekeeping for step in history.steps[: own.index - 1]):
        early = history.attempt(history.rule_named(own.label), test.node(answer), 0)
        reason = "another node comes first" if early.fires else f"`{own.rule}` cannot fire on it yet"
        yield Objection(f"`{answer}` is rewritten later, at step {own.index}: {reason}.", early.conditions)


def rewrites(test: Experiment, answer: str, choices: Sequence[str] = ()) -> Iterator[Objection]:
    rewritten = [node.name for node in test.model.main if deciding_step(test.history, node.name)]
    yield from map(test.tell_fate, _misjudged(test, answer, choices, rewritten))


def removes(test: Experiment, answer: str, choices: Sequence[str] = ()) -> Iterator[Objection]:
    left = test.history.result.main
    for name in _misjudged(
        test, answer, choices, [gone for gone in test.model.main.nodes if gone not in left]
    ):
        if name in left and test.profile == TRACE:
            found = condition(False, f"{name} is gone", f"its op is {left[name].op} in the last graph")
            yield Objection(f"`{name}` is still there after the last pass.", [found])
        elif name in left:
            tried = test.history.attempt(test.model.dialect.pruning_rule, left[name], len(test.history.steps))
            yield Objection(f"`{name}` is still there after folding.", tried.conditions)
        else:
            yield test.tell_fate(name)


def waits_for(test: Experiment, node: str, answer: str, choices: Sequence[str] = ()) -> Iterator[Objection]:
    """Of the folded graph. A node waits for its control inputs, and for all that those need."""
    left = test.history.result.main
    if test.node(node).name not in left:
        yield test.tell_fate(node)
        return
    controls = left[node].control_inputs
    awaited = left.needed_by(controls)
    for name in _misjudged(test, answer, choices, awaited):
        evidence = condition(
            name in awaited,
            f"{node} has a control edge that leads back to {name}",
            f"its control inputs: {', '.join(controls) or 'none'}",
        )
        verb = "waits" if name in awaited else "does not wait"
        yield Objection(f"After folding, `{node}` {verb} for `{name}`.", [evidence])


def fate(test: Experiment, node: str, answer: str) -> Iterator[Objection]:
    if test.why(node).fate != answer:
        yield test.tell_fate(node)


def fires(test: Experiment, rule: str, node: str) -> Iterator[Objection]:
    if rule not in test.model.dialect.rules:
        raise no_such("rule", rule, test.model.dialect.rules)
    if any((step.rule, step.node) == (rule, node) for step in test.history.steps):
        return
    misses = [miss for miss in test.why(node).misses if miss.rule.name == rule]
    if test.fateful_step(node):
        yield test.tell_fate(node)
    elif misses:
        yield Objection(f"`{rule}` does not fire at `{node}`.", misses[0].conditions)
    else:
        yield Objection(f"`{rule}` is not a rule for `{node}`, whose op is `{test.node(node).op}`.")


def stopped_by(
    test: Experiment, rule: str, node: str, answer: str, choices: Sequence[str] = ()
) -> Iterator[Objection]:
    """The answer is a node that the failed condition names."""
    miss = next((each for each in test.why(node).misses if each.rule.name == rule and not each.fires), None)
    if miss is None:
        raise FoldlensError(f"{rule!r} is not a rule that fails at {node!r}.")
    failed = miss.conditions[-1]
    if test.node(answer).name not in _nodes_among(failed.values.values()):
        unexplained = condition(False, failed.text)  # its detail would name the answer
        yield Objection(f"`{answer}` is not what stops `{rule}`.", [*miss.conditions[:-1], unexplained])


def first_pass(test: Experiment, node: str, answer: str, choices: Sequence[str] = ()) -> Iterator[Objection]:
    """Removing a node counts as rewriting it."""
    step = test.fateful_step(test.node(node).name)
    if step is None or step.pass_name != answer:
        taken = [each for each in test.history.steps if each.pass_name == answer and each.kind != "prunes"]
        places = ", ".join(dict.fromkeys(each.node for each in taken))
        found = f"its steps are at {places}" if places else "it takes no step here"
        failed = condition(False, f"{answer} is the first to rewrite {node}", found)
        text = f"`{node}` is left to another pass." if step else f"No pass rewrites `{node}`."
        yield Objection(text, [failed])


def final_op(test: Experiment, node: str, answer: str, choices: Sequence[str] = ()) -> Iterator[Objection]:
    left = test.history.result.main.get(test.node(node).name)
    if left is None or left.op != answer:
        told = test.tell_fate(node)
        yield told._replace(text=f"It does not end as `{answer}`. {told.text}")


def _nodes_among(values: Iterable[object]) -> Iterator[str]:
    for value in values:
        match value:
            case Node(name=name) | Ref(node=name) | Operand(ref=Ref(node=name)):
                yield name
            case list() | tuple():
                yield from _nodes_among(value)


def _misjudged(test: Experiment, answer: str, choices: Sequence[str], truth: Container[str]) -> list[str]:
    """The nodes that were named and should not have been, and the other way round."""
    named = read_names(answer)
    if stray := [name for name in named if choices and name not in choices]:
        raise FoldlensError(f"{stray[0]!r} is not one of the choices.")
    return [name for name in choices or named if (test.node(name).name in truth) != (name in named)]
