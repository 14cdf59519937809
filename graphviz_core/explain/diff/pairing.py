"""Opening a second graph as the first was opened, so that an option alone makes no difference."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from graphviz_core.analysis.shapes.new_inputs import with_inputs
from graphviz_core.analysis.shapes.symbols import Symbols
from graphviz_core.analysis.structure.fetches import choose_fetches
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Ref


def sized_alike(
    model: Model,
    inputs: Mapping[str, Sequence[int | None]],
    dims: Mapping[str, int],
    fetch: Sequence[str] = (),
) -> Model:
    """With those of the other graph's sizes that fit this one, and cut at the same inner tensors."""
    fetches = choose_fetches(model, [name for name in fetch if name in model.main])
    # The inner tensors go together, since cutting at one output of a node may take away its others.
    inner = {name: shape for name, shape in inputs.items() if _is_inner(model, name)}
    others = [
        {name: shape} for name, shape in inputs.items() if name not in inner and not Ref.parse(name).port
    ]
    for shapes in (inner, *others):
        with suppress(FoldlensError):
            model = with_inputs(model, shapes, None, fetches)
    for name, size in dims.items():
        with suppress(FoldlensError):
            model = with_inputs(model, None, {name: size}, fetches)
    return model


def input_sizes(model: Model) -> Collection[str]:
    """The names of the open sizes of its inputs."""
    return Symbols(model.main, model.opset).of_inputs.keys()


def _is_inner(model: Model, name: str) -> bool:
    node = model.main.get(Ref.parse(name).node)
    return node is not None and not model.opset.traits(node).input
