"""Which nodes of a model are its results."""

from collections.abc import Iterable

from graphviz_core.dialects.tensorflow.housekeeping import result_sinks
from graphviz_core.ir.errors import FoldlensError, no_such
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Ref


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
    names = [name if name in model.main else Ref.parse(name).node for name in asked]
    for name in names:
        if name not in model.main:
            hint = f" Only the signature {model.signature!r} is open; --as-saved opens every node."
            raise FoldlensError(f"{no_such('node', name, model.main.nodes)}{hint if model.signature else ''}")
    return list(dict.fromkeys(names))


def default_fetches(model: Model) -> tuple[str, ...]:
    """The open signature's outputs. Otherwise those of every signature, and the sinks that are results."""
    signatures = [model.signatures[model.signature]] if model.signature else model.signatures.values()
    outputs = [ref.node for s in signatures for ref in s.outputs.values() if ref.node in model.main]
    return tuple(dict.fromkeys(outputs if model.signature and outputs else outputs + result_sinks(model)))
