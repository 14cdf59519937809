"""Naming the rule behind each change that real TensorFlow made, by replaying the Grappler profiles."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from graphviz_core.explain.diff import Change, Diff
from graphviz_core.explain.remedies import HOUSEKEEPING
from graphviz_core.folding.driver import fold
from graphviz_core.folding.history import History
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor, compact


@dataclass(frozen=True)
class Attribution:
    profile: str  # the one that explains most
    explained: dict[str, str]  # from a node's name to a rule's
    unexplained: list[str]


def attribute(diff: Diff, fetch: Iterable[str] = ()) -> Attribution:
    """By default the fetches are taken to be the sinks of the later graph."""
    after = diff.after.main
    sinks = [node.name for node in after if not after.is_used(node.name)]
    fetches = list(fetch) or [diff.partners[name] for name in sinks if name in diff.partners]
    attributions = []
    for profile in ("grappler", "aggressive", "safe"):
        attributions.append(attribute_to(fold(diff.before, fetches, profile), diff))
        if not attributions[-1].unexplained:
            break
    return min(attributions, key=lambda attribution: len(attribution.unexplained))


def attribute_to(history: History, diff: Diff) -> Attribution:
    rules = {
        change.name: _rule_behind(change, history) for change in diff.changes if change.kind != "reshaped"
    }
    explained = {name: rule for name, rule in rules.items() if rule}
    return Attribution(history.profile.name, explained, [name for name in rules if name not in explained])


def _rule_behind(change: Change, history: History) -> str | None:
    """A change is explained only if the replay touched the node and left it the same way."""
    steps = [history.step(index) for index in history.timeline().steps_touching(change.name)]
    if not steps or not agree(history.result.main.get(change.name), change.new, history.model.main):
        return None
    own = [step for step in steps if step.node == change.name and step.rule not in HOUSEKEEPING]
    return (steps[-1] if change.new is None else (own or steps)[-1]).rule


def agree(ours: Node | None, theirs: Node | None, original: Graph) -> bool:
    """The same op, data inputs and value. The names of nodes that folding added are not compared."""
    if ours is None or theirs is None:
        return ours is theirs
    inputs = [[ref if ref.node in original else None for ref in node.inputs] for node in (ours, theirs)]
    if ours.op != theirs.op or inputs[0] != inputs[1]:
        return False
    return ours.op != "Const" or _close(ours.attrs.get("value"), theirs.attrs.get("value"))


def _close(ours: object, theirs: object) -> bool:
    """Two kernels may round the last digits differently."""
    if not isinstance(ours, Tensor) or not isinstance(theirs, Tensor):
        return ours is theirs
    try:
        if not ours.dtype.is_inexact or (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
            return ours.same_as(theirs)
        tolerance = 1e-4 if ours.dtype.numpy.itemsize > 2 else 1e-2
        a, b = (compact(value.array) for value in (ours, theirs))
        return ours.same_as(theirs) or bool(np.allclose(a, b, tolerance, tolerance * 1e-2, equal_nan=True))
    except FoldlensError:  # unreadable, and then never folded
        return True
