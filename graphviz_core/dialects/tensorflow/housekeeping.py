"""Telling a model from the nodes that only save, restore and initialize it."""

from graphviz_core.dialects.tensorflow.traits import ASSIGNS, VARIABLES
from graphviz_core.ir.calls import call_order, functions_of
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node

RESTORES = frozenset({"Restore", "RestoreSlice", "RestoreV2"})
SAVES = frozenset({"Save", "SaveSlices", "SaveV2", "MergeV2Checkpoints"})
PROBES = frozenset({"IsVariableInitialized", "VarIsInitializedOp"})
FILLS_A_TABLE = frozenset(
    f"{op}{version}"
    for op in ("InitializeTable", "InitializeTableFromTextFile", "LookupTableImport")
    for version in ("", "V2")
)
INPUTS = frozenset({"Placeholder", "PlaceholderV2", "PlaceholderWithDefault", "IteratorGetNext"})


def housekeeping_nodes(model: Model) -> frozenset[str]:
    """The savers and initializers, with the nodes that only they need."""
    results = result_sinks(model) + [
        ref.node for s in model.signatures.values() for ref in s.outputs.values()
    ]
    chores = model.main.needed_by(set(_sinks(model.main)).difference(results))
    return frozenset(chores and chores - model.main.needed_by(results))


def result_sinks(model: Model) -> list[str]:
    """The nodes that nothing waits for, apart from savers and initializers, unless there are no others."""
    graph = model.main
    sinks = _sinks(graph)
    chores = graph.downstream(users_of_ops(model, SAVES | RESTORES))
    chores.update(users_of_ops(model, FILLS_A_TABLE))
    if any(node.op in VARIABLES for node in graph):
        chores |= _variable_chores(graph, sinks)
    if chores:
        chores |= _groups_of(chores, graph)
    return [name for name in sinks if name not in chores] or sinks


def users_of_ops(model: Model, ops: frozenset[str]) -> list[str]:
    """The nodes of the main graph that are one of these ops, or run a function that has one."""
    library = model.functions
    if not any(node.op in ops for function in library.values() for node in function.body):
        return [node.name for node in model.main if node.op in ops]
    holders: set[str] = set()

    def uses(node: Node) -> bool:
        return node.op in ops or not holders.isdisjoint(functions_of(node, library))

    for name in call_order(library)[0]:
        if any(map(uses, library[name].body)):
            holders.add(name)
    return [node.name for node in model.main if uses(node)]


def _sinks(graph: Graph) -> list[str]:
    waited_for = {ref.node for node in graph for ref in node.inputs}
    waited_for.update(name for node in graph for name in node.control_inputs)
    return [name for name in graph.nodes if name not in waited_for]


def _variable_chores(graph: Graph, sinks: list[str]) -> set[str]:
    """TensorFlow puts a variable's initializer and its spare reads in the variable's own scope."""

    def variable_of(node: Node) -> str | None:
        first = graph.get(node.inputs[0].node) if node.inputs else None
        return first.name if first and first.op in VARIABLES else None

    def is_in_scope(node: Node) -> bool:
        return (variable := variable_of(node)) is not None and node.name.startswith(f"{variable}/")

    def is_constant(node: Node | None) -> bool:
        return node is not None and node.op == "Const"

    chores = {
        node.name
        for node in graph
        if node.op in ASSIGNS and node.inputs
        if is_in_scope(node) or is_constant(graph.get(node.inputs[-1].node))
    }
    for node in map(graph.__getitem__, sinks):
        if node.op in VARIABLES or (node.op in ("Identity", "ReadVariableOp") and is_in_scope(node)):
            chores.add(node.name)
    if probes := [node.name for node in graph if node.op in PROBES]:
        fed = graph.downstream([node.name for node in graph if node.op in INPUTS])
        chores |= graph.downstream(probes) - fed
    return chores


def _groups_of(chores: set[str], graph: Graph) -> set[str]:
    """The NoOps, such as `init`, that wait for nothing but chores."""
    open_inputs = {node.name: len(set(node.producers)) for node in graph if node.op == "NoOp"}
    groups = {name for name, count in open_inputs.items() if not count}
    pending = list(chores | groups)
    while pending:
        for node in graph.consumers(pending.pop()):
            if node.name in open_inputs and node.name not in chores:
                open_inputs[node.name] -= 1
                if not open_inputs[node.name]:
                    groups.add(node.name)
                    pending.append(node.name)
    return groups
