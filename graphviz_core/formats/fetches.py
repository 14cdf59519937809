"""Which nodes of a model are its results."""

from collections.abc import Iterable

from graphviz_core.ir.errors import no_such
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Ref


def choose_fetches(model: Model, asked: Iterable[str] = ()) -> tuple[str, ...]:
    """The nodes that were asked for (`name` or `name:port`), or else the model's own results."""
    names = [name if name in model.main else Ref.parse(name).node for name in asked]
    for name in names:
        if name not in model.main:
            raise no_such("node", name, model.main.nodes)
    return tuple(dict.fromkeys(names)) or default_fetches(model)


def default_fetches(model: Model) -> tuple[str, ...]:
    waited_for = {name for node in model.main for name in node.producers}
    return tuple(node.name for node in model.main if node.name not in waited_for)
