"""The parts of a training graph that are not the model itself, and can be set aside."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node

GRADIENTS, OPTIMIZER, HOUSEKEEPING = "gradients", "optimizer", "savers and initializers"
ROLES = (GRADIENTS, OPTIMIZER, HOUSEKEEPING)

_GRAD_SUFFIX = re.compile(r"_grad(?:_\d+)?(?:/|$)")
_GRADIENT_SCOPE = re.compile(r"(?:^|/)(?:gradients|gradient_tape)(?:_\d+)?/")


def find_roles(graph: Graph, order: Sequence[Node], housekeeping: Iterable[str]) -> dict[str, str]:
    """The role of each node that has one, in run order."""
    roles = dict.fromkeys(housekeeping, HOUSEKEEPING)
    training: dict[str, str] = {}
    for node in order:
        if node.name in roles:
            continue
        if "gradient" in node.name and _GRADIENT_SCOPE.search(node.name):
            training[node.name] = GRADIENTS
        elif training and not training.keys().isdisjoint(node.producers):
            training[node.name] = OPTIMIZER
    if training:
        _claim_the_scopes_of_updates(graph, training, roles)
        _claim_what_only_training_reads(graph, order, training, roles)
    roles |= training
    return {node.name: roles[node.name] for node in order if node.name in roles}


def _claim_the_scopes_of_updates(
    graph: Graph, training: dict[str, str], housekeeping: dict[str, str]
) -> None:
    scopes = defaultdict(list)
    for name in graph.nodes.keys() - housekeeping.keys():
        scopes[name.partition("/")[0]].append(name)
    for names in scopes.values():
        if sum(training.get(name) == OPTIMIZER for name in names) > len(names) / 3 and not any(
            training.get(name) == GRADIENTS for name in names
        ):
            training |= {name: OPTIMIZER for name in names if name not in training}


def _claim_what_only_training_reads(
    graph: Graph, order: Sequence[Node], training: dict[str, str], housekeeping: dict[str, str]
) -> None:
    """The optimizer's slots and settings, and sums that stand between two gradients."""
    for node in reversed(order):
        if node.name in housekeeping or training.get(node.name) == GRADIENTS:
            continue
        readers = {
            training.get(user.name) for user in graph.consumers(node.name) if user.name not in housekeeping
        }
        if readers == {OPTIMIZER}:
            training[node.name] = OPTIMIZER
        elif GRADIENTS in readers and node.name in training:
            training[node.name] = GRADIENTS


def differentiated(name: str) -> str:
    """The name in the model that a gradient's node is named after, if there is one."""
    origin, *own = _GRAD_SUFFIX.split(without_gradient_scope(name))
    return origin if own or "gradient_tape" in name else ""


def without_gradient_scope(name: str) -> str:
    return _GRADIENT_SCOPE.split(name)[-1]
