"""Opening a second graph as the first was opened, so that an option alone makes no difference."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from graphviz_core.analysis.inputs import with_sizes
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model


def sized_alike(model: Model, inputs: Mapping[str, Sequence[int | None]], dims: Mapping[str, int]) -> Model:
    """With those of the other graph's sizes that fit this one."""
    for name, shape in inputs.items():
        with suppress(FoldlensError):
            model = with_sizes(model, inputs={name: shape})
    for name, size in dims.items():
        with suppress(FoldlensError):
            model = with_sizes(model, dims={name: size})
    return model
