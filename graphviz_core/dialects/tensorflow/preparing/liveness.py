"""Which nodes of a graph can run at all, and which of them its results depend on."""

import operator
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache

from graphviz_core.dialects.tensorflow.signatures import signature_of
from graphviz_core.ir.dtypes import BOOL
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.tensors import Tensor

SWITCHES = ("Switch", "RefSwitch")
MERGES = ("Merge", "RefMerge")
BACK_EDGES = ("NextIteration", "RefNextIteration")
KEEP_A_VALUE = ("Identity", "StopGradient", "Squeeze", "ReadVariableOp", *SWITCHES)
PREDICATES: dict[str, Callable[..., int]] = {
    "LogicalNot": operator.not_,
    "LogicalAnd": operator.and_,
    "LogicalOr": operator.or_,
    "Equal": operator.eq,
    "NotEqual": operator.ne,
    "Less": operator.lt,
    "LessEqual": operator.le,
    "Greater": operator.gt,
    "GreaterEqual": operator.ge,
}
READS = ("ReadVariableOp", "ResourceGather", "ResourceGatherNd", "VariableShape", "VarIsInitializedOp")
WRITES = ("Assign", "Apply", "SparseApply", "Scatter", "StridedSliceAssign", "CountUpTo", "Rng")
MAX_STEPS = 100  # from a predicate back to its constants, so that a cycle ends


@cache
def is_write(op: str) -> bool:
    """Whether all that the op does is to update the variables that it is given."""
    signature = signature_of(op)
    takes_variable = signature is not None and (signature.stateful or signature.has_ref_input)
    return takes_variable and op.removeprefix("Resource").startswith(WRITES)


def fixed_choice(graph: Graph, ref: Ref, value_of: Callable[[Node], Tensor | None]) -> int | None:
    """The predicate or branch index that a tensor always holds. `value_of` knows constants and variables."""
    steps = iter(range(MAX_STEPS))

    def scalar(ref: Ref) -> int | bytes | None:
        node = graph.get(ref.node)
        if node is None or next(steps, None) is None:
            return None
        if (value := value_of(node)) is not None:
            is_exact = value.dtype.is_integer or value.dtype.kind in ("bool", "string")
            return value.array.item() if is_exact and not value.shape else None
        if node.op in KEEP_A_VALUE and node.inputs:
            return scalar(node.inputs[0])
        is_test = node.op == "Cast" and node.attrs.get("DstT") is BOOL
        if not (compute := operator.truth if is_test else PREDICATES.get(node.op)):
            return None
        operands = [scalar(operand) for operand in node.inputs]
        with suppress(TypeError):  # the node is malformed
            return None if None in operands else compute(*operands)
        return None

    return int(found) if isinstance(found := scalar(ref), int) else None


def dead_nodes(graph: Graph, value_of: Callable[[Node], Tensor | None]) -> set[str]:
    """Those on the side of a Switch that its fixed predicate never takes."""
    pending = [
        reader
        for node in graph
        if node.op in SWITCHES and len(node.inputs) == 2
        if (taken := fixed_choice(graph, node.inputs[1], value_of)) is not None
        for reader in graph.consumers(node.name)
        for ref in reader.inputs
        if ref == node.output(int(not taken))
    ]
    dead: set[str] = set()
    dead_inputs: Counter[str] = Counter()
    while pending:
        node = pending.pop()
        dead_inputs[node.name] += 1
        if node.name not in dead and dead_inputs[node.name] >= _ways_in(graph, node):
            dead.add(node.name)
            for reader in graph.consumers(node.name):
                edges = sum(ref.node == node.name for ref in reader.inputs)
                pending += [reader] * (edges if reader.op in MERGES else 1)
    return dead


def _ways_in(graph: Graph, node: Node) -> int:
    """A Merge runs if any input arrives, though a loop's back edge cannot be the first."""
    if node.op not in MERGES:
        return 1
    return sum(ref.node not in graph or graph[ref.node].op not in BACK_EDGES for ref in node.inputs)


def used_nodes(graph: Graph, results: Iterable[str], dead: set[str]) -> set[str]:
    """Those whose values reach a result or a predicate."""
    pending = list(_with_groups(graph, results))
    pending += [n.inputs[-1].node for n in graph if n.op in (*SWITCHES, "_SwitchN") and n.inputs]
    used: set[str] = set()
    while pending:
        name = pending.pop()
        if name not in used and name not in dead and name in graph:
            used.add(name)
            pending += [ref.node for ref in graph[name].inputs]
    return used


def _with_groups(graph: Graph, results: Iterable[str]) -> set[str]:
    """A fetched NoOp, such as a training step, is fetched for all that it waits for."""
    results = set(results)
    return results | graph.needed_by(name for name in results if name in graph and graph[name].op == "NoOp")
