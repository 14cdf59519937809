"""Filling a served graph's tables and iterators once, when TensorFlow loads it."""

from collections.abc import Collection
from dataclasses import replace

from graphviz_core.analysis.structure.fetches import cut_to
from graphviz_core.dialects.tensorflow.housekeeping import FILLS_A_TABLE, users_of_ops
from graphviz_core.dialects.tensorflow.initializers import CONTAINERS, FILLERS
from graphviz_core.dialects.tensorflow.left_behind import FIXED_TABLES, MUTABLE_TABLES, has_checkpoint
from graphviz_core.dialects.tensorflow.opset import shared_name
from graphviz_core.dialects.tensorflow.preparing.freezing import freeze
from graphviz_core.dialects.tensorflow.preparing.inlining import FLOW_OPS, inline_calls
from graphviz_core.dialects.tensorflow.preparing.state import FileState
from graphviz_core.dialects.tensorflow.traits import ASSIGNS, PLACEHOLDERS
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.names import Names, renamed_node
from graphviz_core.ir.nodes import Node


def with_initializers(model: Model, ends: Collection[str], state: FileState) -> tuple[Model, list[str]]:
    """What the `ends` need, with the nodes that must run first, which are also listed.

    Those come from the file, since opening a signature and folding may both have dropped them.
    """
    model = cut_to(_not_waiting_for(model, _constant_fillers(model)), ends)
    containers = [node for node in model.main if node.op in CONTAINERS]
    if not containers:
        return model, []
    setup, fillers = _setup(state, model)
    filled = {shared_name(setup.main[name]) for name in setup.main.needed_by(fillers)}
    fills_itself = model.main.needed_by(users_of_ops(model, FILLERS))
    for node in containers:
        if node.op in MUTABLE_TABLES:
            if has_checkpoint(model):
                raise FoldlensError(f"the table {node.name!r} is mutable, and its entries cannot be written")
        elif shared_name(node) not in filled and node.name not in fills_itself:
            raise FoldlensError(f"nothing in the file fills {node.name!r} ({node.op}) on loading")
    return _joined(model, setup, fillers)


def _constant_fillers(model: Model) -> set[str]:
    """A frozen graph runs these on every call, at the cost of a pass over the table."""
    graph = model.main

    def is_fixed(node: Node) -> bool:
        is_plain = node.op not in FLOW_OPS and not model.opset.traits(node).input
        return node.op in FIXED_TABLES or (is_plain and model.opset.is_pure(node))

    return {
        node.name
        for node in graph
        if node.op in FILLS_A_TABLE and all(is_fixed(graph[name]) for name in graph.needed_by(node.producers))
    }


def _not_waiting_for(model: Model, names: Collection[str]) -> Model:
    if not names:
        return model
    nodes = [
        replace(node, control_inputs=tuple(name for name in node.control_inputs if name not in names))
        for node in model.main
    ]
    return replace(model, main=Graph.of(nodes))


def _setup(state: FileState, served: Model) -> tuple[Model, list[str]]:
    """The file's own fillers for the containers that are served, inlined and frozen."""
    saved = state.with_assets(state.contents.model)
    setup = inline_calls(cut_to(saved, state.contents.setup.init_ops or users_of_ops(saved, FILLERS)))
    # Freezing gives each variable the value that these would.
    setup = _not_waiting_for(setup, {node.name for node in setup.main if node.op in ASSIGNS})
    graph = setup.main
    per_call = graph.downstream(node.name for node in graph if node.op in PLACEHOLDERS)
    candidates = [
        n for n in graph if n.op in FILLERS and n.name not in per_call and n.name not in served.main
    ]
    used = {shared_name(node) for node in served.main if node.op in CONTAINERS}
    while True:  # an iterator's dataset may use a table in its turn
        reached = graph.downstream(n.name for n in graph if n.op in CONTAINERS and shared_name(n) in used)
        fillers = [node.name for node in candidates if node.name in reached]
        needed = {
            shared_name(graph[name]) for name in graph.needed_by(fillers) if graph[name].op in CONTAINERS
        }
        if needed <= used:
            return freeze(cut_to(setup, fillers), state, fillers, fillers), fillers
        used |= needed


def _joined(model: Model, setup: Model, fillers: list[str]) -> tuple[Model, list[str]]:
    """The two have only their containers in common: folding may have changed any other node."""
    names = Names(model.main.nodes)
    new = {
        node.name: node.name if node.op in CONTAINERS else names.fresh(f"initializers/{node.name}")
        for node in setup.main
    }
    added = [
        model.opset.with_mentions(renamed_node(node, lambda n: new.get(n, n)), new.get) for node in setup.main
    ]
    main = Graph({**{node.name: node for node in added}, **model.main.nodes})
    functions = {**setup.functions, **model.functions}
    return replace(model, main=main, functions=functions), [new[name] for name in fillers]
