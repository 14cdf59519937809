"""What a file stores beside its graph: the values of variables, assets, and how tables are filled."""

import os
from dataclasses import dataclass, replace
from functools import cached_property

from graphviz_core.dialects.tensorflow.files.contents import Contents, Weights
from graphviz_core.dialects.tensorflow.left_behind import AssetPath
from graphviz_core.dialects.tensorflow.opset import constant_value, shared_name
from graphviz_core.dialects.tensorflow.preparing.tables import with_filled_tables
from graphviz_core.dialects.tensorflow.preparing.variables import Key, checkpoint_keys, initial_values
from graphviz_core.dialects.tensorflow.traits import VARIABLES
from graphviz_core.ir.dtypes import STRING
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.graphs import Graph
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

    contents: Contents

    @property
    def exists(self) -> bool:
        """A SavedModel without variables needs no checkpoint, and may still fill tables."""
        saved = self.contents.model
        return bool(self.contents.open_weights) or (
            saved.is_saved_model and not any(node.op in VARIABLES for node in saved.main)
        )

    def value_of(self, variable: Node) -> Tensor:
        name = shared_name(variable)
        try:
            value = self._initial.get(name) or self._weights.read(*self._keys.get(name, Key(name)))
        except OSError as error:
            raise FoldlensError(f"its weights cannot be read: {error.strerror or error}") from None
        if value.dtype is not variable.attrs.get("dtype") or not _fits(value, variable.attrs.get("shape")):
            held = f"{value.dtype}{list(value.shape)}"
            raise FoldlensError(f"its checkpoint holds {held} for {name!r}, which does not fit that variable")
        return value

    def is_asset(self, value: Tensor) -> bool:
        return value in self._paths.values()

    def with_tables(self, model: Model) -> Model:
        return with_filled_tables(model, self.contents.model)

    def with_assets(self, model: Model) -> Model:
        """TensorFlow feeds each asset's path while it loads. Here the path is a constant."""
        paths = {
            name: Node(name, "Const", attrs={"dtype": STRING, "value": path})
            for name, path in self._paths.items()
            if name in model.main
        }
        return replace(model, main=Graph({**model.main.nodes, **paths})) if paths else model

    def asset_notes(self, frozen: Model) -> list[AssetPath]:
        files = {self._paths[name]: file for name, file in self.contents.setup.assets.items()}
        return [
            AssetPath(
                "warning",
                node.name,
                f"The graph holds only the path of {files[value]}, so that file must be there",
            )
            for node in (frozen.main if files else ())
            if (value := constant_value(node)) is not None and value in files
        ]

    @cached_property
    def _paths(self) -> dict[str, Tensor]:
        assets = self.contents.setup.assets
        return {name: Tensor.of(os.fsencode(path), STRING) for name, path in assets.items()}

    @cached_property
    def _weights(self) -> Weights:
        if self.contents.open_weights is None:
            raise FoldlensError(NO_WEIGHTS)
        return self.contents.open_weights()

    @cached_property
    def _keys(self) -> dict[str, Key]:
        return checkpoint_keys(self.contents.model, self.contents.setup.restore_op)

    @cached_property
    def _initial(self) -> dict[str, Tensor]:
        return initial_values(self.with_assets(self.contents.model), self.contents.setup.init_ops)


def _fits(value: Tensor, declared: object) -> bool:
    if not isinstance(declared, StoredShape) or not declared.dims:  # old graphs write an unknown shape as []
        return True
    pairs = zip(declared.dims, value.shape, strict=False)
    return len(declared.dims) == len(value.shape) and all(size in (None, held) for size, held in pairs)
