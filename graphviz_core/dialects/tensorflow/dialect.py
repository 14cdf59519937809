"""TensorFlow as a dialect."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from graphviz_core.dialects.dialect import Bundle, Dialect, Opening
from graphviz_core.dialects.tensorflow import housekeeping, initializers, left_behind, loading
from graphviz_core.dialects.tensorflow.files.checks import check_model
from graphviz_core.dialects.tensorflow.files.destinations import what_would_be_lost
from graphviz_core.dialects.tensorflow.files.writers import as_binary, as_text, in_pieces
from graphviz_core.dialects.tensorflow.opset import TensorFlowOps
from graphviz_core.dialects.tensorflow.stored_values import StoredValues
from graphviz_core.ir.errors import Diagnostic
from graphviz_core.ir.models import Model
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.opset import OpSet
from graphviz_core.rewriting.passes import Profile
from graphviz_core.rules.declaration import Rule

if TYPE_CHECKING:
    from graphviz_core.dialects.running.runtime import Runtime


class TensorFlow(Dialect):
    name, title = "tensorflow", "TensorFlow"
    folder_format = "SavedModel"

    def read(self, source: object, opening: Opening) -> Model:
        return loading.read(source, opening)

    def check(self, model: Model) -> Iterable[Diagnostic]:
        return check_model(model)

    @property
    def writers(self) -> Mapping[str, Callable[[Model], bytes]]:
        return {".pb": as_binary, ".pbtxt": as_text}

    def files(self, model: Model, name: str) -> Mapping[str, Iterable[bytes | memoryview]] | None:
        return {name: in_pieces(model)} if name.lower().endswith(".pb") else None

    def bundle(self, model: Model) -> Bundle:
        from graphviz_core.dialects.tensorflow.serving.saved_model import (
            saved_model,  # few commands write one
        )

        return saved_model(model)

    def own_files(self, folder: Path) -> list[str]:
        from graphviz_core.dialects.tensorflow.serving.saved_model import own_files

        return own_files(folder)

    def what_would_be_lost(self, target: Path) -> str | None:
        return what_would_be_lost(target)

    def left_behind(self, model: Model) -> list[str]:
        return left_behind.left_behind(model)

    def stored_values(self, model: Model) -> Mapping[str, Callable[[], list[Tensor]]]:
        return StoredValues(model).readers()

    @cached_property
    def runtime(self) -> "Runtime":
        from graphviz_core.dialects.tensorflow.runtime.runtime import TensorFlowRuntime  # few commands run

        return TensorFlowRuntime()

    def opset(self, model: Model | None = None) -> OpSet:
        return TensorFlowOps(model.functions if model else {})

    def result_sinks(self, model: Model) -> list[str]:
        return housekeeping.result_sinks(model)

    def housekeeping(self, model: Model) -> frozenset[str]:
        return housekeeping.housekeeping_nodes(model)

    def initializers(self, model: Model, fetches: Iterable[str]) -> set[str]:
        return initializers.initializers(model, fetches)

    @cached_property
    def rules(self) -> Mapping[str, Rule]:
        from graphviz_core.dialects.tensorflow.passes import RULES  # `inspect` needs none

        return RULES

    @cached_property
    def profiles(self) -> Mapping[str, Profile]:
        from graphviz_core.dialects.tensorflow.passes import PROFILES

        return {profile.name: profile for profile in PROFILES}


DIALECT = TensorFlow()
