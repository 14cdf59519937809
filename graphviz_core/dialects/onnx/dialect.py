"""ONNX as a dialect."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from graphviz_core.dialects.dialect import Dialect, Opening
from graphviz_core.dialects.onnx import loading
from graphviz_core.dialects.onnx.checks import check_model
from graphviz_core.dialects.onnx.files.formats import as_binary, as_files, as_text
from graphviz_core.dialects.onnx.files.interface import loose_ends
from graphviz_core.dialects.onnx.files.records import stored
from graphviz_core.dialects.onnx.opset import OnnxOps
from graphviz_core.dialects.onnx.versions import NEWEST_VERSIONS, versions_of
from graphviz_core.ir.errors import Diagnostic, FoldlensError
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Ref
from graphviz_core.ops.opset import OpSet
from graphviz_core.rewriting.passes import Profile
from graphviz_core.rules.declaration import Rule

if TYPE_CHECKING:
    from graphviz_core.dialects.running.runtime import Runtime


class Onnx(Dialect):
    name, title = "onnx", "ONNX"
    why_variable = "this initializer is also an input, so a caller may feed another value"
    why_stateful = "{op} is random, so it differs from run to run"
    freezing = "Make constants of the initializers that are also inputs"

    def read(self, source: object, opening: Opening) -> Model:
        return loading.read(source, opening)

    def check(self, model: Model) -> Iterable[Diagnostic]:
        return check_model(model)

    @property
    def writers(self) -> Mapping[str, Callable[[Model], bytes]]:
        return {".onnx": as_binary, ".onnxtxt": as_text}

    def files(self, model: Model, name: str) -> Mapping[str, Iterable[bytes | memoryview]] | None:
        return as_files(model, name)

    @cached_property
    def runtime(self) -> "Runtime":
        from graphviz_core.dialects.onnx.onnxruntime.runtime import OnnxRuntime

        return OnnxRuntime()

    def versions(self, model: Model) -> list[str]:
        return [f"{domain or 'opset'} {version}" for domain, version in sorted(versions_of(model).items())]

    def converted(self, model: Model, opset: int) -> Model:
        from graphviz_core.dialects.onnx.converting import converted  # few runs need it

        return converted(model, opset)

    def opset(self, model: Model | None = None) -> OpSet:
        return OnnxOps(model.functions, versions_of(model)) if model else OnnxOps({}, NEWEST_VERSIONS)

    def result_sinks(self, model: Model) -> list[str]:
        return list(dict.fromkeys(ref.node for ref in loose_ends(model)))

    def find_tensor(self, graph: Graph, text: str) -> Ref:
        """A node's name, or a value's."""
        makers = () if text in graph else (node for node in graph if text in stored(node).outputs)
        return next(
            (node.output(stored(node).outputs.index(text)) for node in makers),
            super().find_tensor(graph, text),
        )

    @cached_property
    def rules(self) -> Mapping[str, Rule]:
        from graphviz_core.dialects.onnx.passes import RULES  # `inspect` needs none

        return RULES

    @cached_property
    def profiles(self) -> Mapping[str, Profile]:
        from graphviz_core.dialects.onnx.passes import PROFILES

        return {profile.name: profile for profile in PROFILES}

    def profile(self, name: str, disable: Iterable[str] = (), own_rules: Iterable[Rule] = ()) -> Profile:
        if name in ("grappler", "aggressive"):
            raise FoldlensError(
                f"The {name} profile copies TensorFlow’s optimizer, and this is an ONNX model. "
                f"Use {' or '.join(self.profiles)}."
            )
        return super().profile(name, disable, own_rules)


DIALECT = Onnx()
