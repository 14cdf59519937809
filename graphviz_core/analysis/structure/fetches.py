"""Which nodes of a model are its results, and cutting it down to what they need."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from graphviz_core.ir.calls import reachable_functions
from graphviz_core.ir.errors import FoldlensError, no_such
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model


def choose_fetches(model: Model, asked: Iterable[str] = (), without: Iterable[str] = ()) -> tuple[str, ...]:
    """The nodes that were asked for (`name` or `name:port`), or else the model's own results."""
    unwanted = _nodes_named(model, without)
    fetches = tuple(
        name for name in _nodes_named(model, asked) or default_fetches(model) if name not in unwanted
    )
    if unwanted and not fetches:
        raise FoldlensError("--no-fetch leaves nothing to fetch. Name another node with --fetch.")
    return fetches


def _nodes_named(model: Model, asked: Iterable[str]) -> list[str]:
    names = [model.find_tensor(name).node for name in asked]
    for name in names:
        if name not in model.main:
            hint = f" Only the signature {model.signature!r} is open; --as-saved opens every node."
            raise FoldlensError(f"{no_such('node', name, model.main.nodes)}{hint if model.signature else ''}")
    return list(dict.fromkeys(names))


def default_fetches(model: Model) -> tuple[str, ...]:
    """The open signature's outputs. Otherwise those of every signature, and the sinks that are results."""
    if declared := [ref.node for ref in model.outputs if ref.node in model.main]:
        return tuple(dict.fromkeys(declared))
    outputs = [
        ref.node for s in model.open_signatures for ref in s.outputs.values() if ref.node in model.main
    ]
    return tuple(
        dict.fromkeys(outputs if model.signature and outputs else outputs + model.dialect.result_sinks(model))
    )


def with_results(model: Model, fetches: Sequence[str]) -> Model:
    """Where a file lists its outputs, they become those of these nodes."""
    model = replace(model, fetches=tuple(fetches))
    if not model.outputs:
        return model
    kept = [ref for ref in model.outputs if ref.node in fetches]
    listed = {ref.node for ref in kept}
    added = [model.main[name] for name in fetches if name not in listed and name in model.main]
    ports = [node.output(port) for node in added for port in range(len(model.opset.output_dtypes(node)) or 1)]
    return replace(model, outputs=(*kept, *ports))


def cut_to(model: Model, ends: Iterable[str]) -> Model:
    """The model without the nodes and functions that these nodes can do without."""
    needed = model.main.needed_by(ends)

    def surviving(name: str) -> str | None:
        return name if name in needed else None

    main = Graph.of(model.opset.with_mentions(node, surviving) for node in model.main if node.name in needed)
    return replace(model, main=main, functions=reachable_functions(replace(model, main=main)))
