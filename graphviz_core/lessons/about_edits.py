"""Judging how a student has edited a lesson's graph."""

from collections.abc import Iterator

import numpy as np

from graphviz_core.analysis.inspection import Inspection
from graphviz_core.explain.diff.changes import Diff
from graphviz_core.explain.verify import verify_diff
from graphviz_core.ir.errors import no_such
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import Node, Ref, StoredShape
from graphviz_core.ir.wording import plural
from graphviz_core.lessons.answers import read_names
from graphviz_core.lessons.experiments import Experiment, Objection, condition
from graphviz_core.notation import format_node
from graphviz_core.ops.opset import OpSet


def is_sound(test: Experiment) -> Iterator[Objection]:
    """An error shows where two tensors meet, so the edit that leads there is named with it."""
    graph, opset = test.model.main, test.start.opset
    edited = [old.name for old in test.start.main if _is_edited(old, graph.get(old.name), opset)]
    before = Inspection(test.start).inference if edited else test.inspection.inference
    for diagnostic in test.inspection.diagnostics:
        if diagnostic.severity == "error":
            upstream = graph.needed_by([diagnostic.node]) - {diagnostic.node}
            facts = {name: (before.fact(Ref(name)), test.fact(name)) for name in edited if name in upstream}
            causes = [_change_of(name, *pair) for name, pair in facts.items()]
            yield Objection(" ".join([*filter(None, causes), f"`{diagnostic.node}`: {diagnostic.message}"]))


def _change_of(name: str, old: Fact, new: Fact) -> str:
    if old.dtype is not new.dtype:
        forgot_point = old.dtype.is_float and new.dtype.is_integer and new.value is not None
        advice = ": write a float with a decimal point" * forgot_point
        return f"`{name}` was {old.dtype}, and is now {new.dtype}{advice}."
    return f"`{name}` was `{old}`, and is now `{new}`." * (old.shape != new.shape)


def _is_edited(old: Node, new: Node | None, opset: OpSet) -> bool:
    return new is not None and format_node(old, opset) != format_node(new, opset)


def only_changes(test: Experiment, nodes: str) -> Iterator[Objection]:
    """What is written inside a node's line, such as `y/perm`, goes with that node. New nodes are free."""
    allowed = read_names(nodes)
    for name in allowed:
        if name not in test.start.main:
            raise no_such("node", name, test.start.main.nodes)
    for old in test.start.main:
        is_free = any(f"{old.name}/".startswith(f"{name}/") for name in allowed)
        if not is_free and not _is_same(old, test.model.main.get(old.name), test.start.opset):
            yield Objection(f"Leave `{old.name}` as it was: `{format_node(old, test.start.opset)}`")


def one_size_changes(test: Experiment, node: str) -> Iterator[Objection]:
    yield from only_changes(test, node)
    old, new = _declared_sizes(test.start.main[node]), _declared_sizes(test.node(node))
    if len(old) != len(new):
        yield Objection(f"`{node}` must stay an input of rank {len(old)}.")
    elif (count := sum(a != b for a, b in zip(old, new, strict=True))) > 1:
        yield Objection(f"You have changed {plural(count, 'size')} of `{node}`.")


def only_readers(test: Experiment, nodes: str, node: str) -> Iterator[Objection]:
    allowed, graph = read_names(nodes), test.model.main
    others = [user.name for user in graph.consumers(test.node(node).name) if user.name not in allowed]
    if others:
        failed = condition(False, f"only {nodes} may read {node}", f"so does {', '.join(others)}")
        yield Objection(f"`{node}` still has another reader.", [failed])
    elif node in test.inspection.fetches:
        yield Objection(f"`{node}` is a result of the graph, so its caller reads it.")


def same_results(test: Experiment) -> Iterator[Objection]:
    diff = Diff(test.start, test.model)
    if not diff:
        return
    verification = verify_diff(diff, engine="foldlens")
    if change := verification.change:
        old, new = change.shown()
        failed = condition(False, f"{change.tensor.short} still gives {old}", f"it gives {new}")
        yield Objection(f"The two graphs differ on one of the test inputs: {change.trial.name}.", [failed])
    for name, reason in verification.unchecked.items():
        yield Objection(f"`{name}` cannot be compared: {reason}.")


def _is_same(old: Node, new: Node | None, opset: OpSet) -> bool:
    """As it is written. Dtypes do not count, since they follow from those of the inputs."""
    if new is not None and old.op == new.op and opset.traits(old).constant:
        was, now = old.attrs["value"], new.attrs["value"]
        same_numbers = was.same_as(now) or np.array_equal(was.array, now.array)
        return same_numbers and old.input_names == new.input_names
    return new is not None and format_node(old, opset) == format_node(new, opset)


def _declared_sizes(node: Node) -> tuple[int | None, ...]:
    shape = node.attrs.get("shape")
    return (shape.dims or ()) if isinstance(shape, StoredShape) else ()
