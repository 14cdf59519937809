"""Which functions a node uses, and which functions use each other."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from graphviz_core.ir.models import Function, Model
from graphviz_core.ir.nodes import FunctionRef, Node


def functions_of(node: Node, library: Mapping[str, Function]) -> list[str]:
    """The functions that the node runs or names in an attribute, as far as the library has them."""
    return [name for name in [node.op, *functions_named_in(node.attrs.values())] if name in library]


def users(nodes: Iterable[Node], library: Mapping[str, Function]) -> dict[str, str]:
    """Each function that these nodes reach, with the first node that reaches it."""
    found: dict[str, str] = {}
    for node in nodes if library else ():
        pending = functions_of(node, library)
        while pending:
            if (name := pending.pop()) not in found:
                found[name] = node.name
                pending += callees(library[name], library)
    return found


def callees(function: Function, library: Mapping[str, Function]) -> list[str]:
    return list(dict.fromkeys(name for node in function.body for name in functions_of(node, library)))


def call_order(library: Mapping[str, Function]) -> tuple[list[str], set[str]]:
    """Every function, callees first, and those that end up calling themselves."""
    called: dict[str, Iterable[str]] = {
        name: callees(function, library) for name, function in library.items()
    }
    if not any(called.values()):
        return list(library), set()

    import networkx as nx  # slow to import, and most graphs have no nested calls

    calls: nx.DiGraph[str] = nx.DiGraph(called)
    components = nx.condensation(calls)
    groups = [sorted(components.nodes[group]["members"]) for group in nx.topological_sort(components)]
    recursive = {name for group in groups for name in group if len(group) > 1 or name in called[name]}
    return [name for group in reversed(groups) for name in group], recursive


def reachable_functions(model: Model, also: Iterable[str] = ()) -> dict[str, Function]:
    """The functions that the main graph or the functions in `also` lead to, in the library's order."""
    kept = users([*model.main, *(Node("", name) for name in also)], model.functions)
    gradients = [Node("", gradient) for name in kept if (gradient := model.functions[name].gradient)]
    kept |= users(gradients, model.functions)
    return {name: function for name, function in model.functions.items() if name in kept}


def functions_named_in(values: Iterable[Any]) -> Iterator[str]:
    for value in values:
        if type(value) is FunctionRef:
            yield value.name
            yield from functions_named_in(value.attrs.values())
        elif type(value) is tuple and value and type(value[0]) is FunctionRef:
            yield from functions_named_in(value)
