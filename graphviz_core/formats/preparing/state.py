"""What a file stores beside its graph: the values of variables, and how tables are filled."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from graphviz_core.formats.containers.contents import Weights
from graphviz_core.formats.preparing.tables import with_filled_tables
from graphviz_core.formats.preparing.variables import checkpoint_keys, shared_name
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node, StoredShape
from graphviz_core.ir.tensors import Tensor

NO_WEIGHTS = (
    "its weights are missing. --freeze needs a SavedModel with its variables folder, "
    "or a graph beside its checkpoint"
)


@dataclass(frozen=True, eq=False)
class FileState:
    """Nothing is read until it is asked for."""

    saved: Model  # with the ops that restore its variables and fill its tables
    open_weights: Callable[[], Weights] | None

    def value_of(self, variable: Node) -> Tensor:
        name = shared_name(variable)
        try:
            value = self._weights.read(*self._keys.get(name, (name, "")))
        except OSError as error:
            raise FoldlensError(f"its weights cannot be read: {error.strerror or error}") from None
        if value.dtype is not variable.attrs.get("dtype") or not _fits(value, variable.attrs.get("shape")):
            held = f"{value.dtype}{list(value.shape)}"
            raise FoldlensError(f"its checkpoint holds {held} for {name!r}, which does not fit that variable")
        return value

    def with_tables(self, model: Model) -> Model:
        return with_filled_tables(model, self.saved)

    @cached_property
    def _weights(self) -> Weights:
        if self.open_weights is None:
            raise FoldlensError(NO_WEIGHTS)
        return self.open_weights()

    @cached_property
    def _keys(self) -> dict[str, tuple[str, str]]:
        return checkpoint_keys(self.saved)


def _fits(value: Tensor, declared: object) -> bool:
    if not isinstance(declared, StoredShape) or not declared.dims:  # old graphs write an unknown shape as []
        return True
    pairs = zip(declared.dims, value.shape, strict=False)
    return len(declared.dims) == len(value.shape) and all(size in (None, held) for size, held in pairs)
