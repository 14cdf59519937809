"""ONNX Runtime as the real runtime of its dialect."""

import zlib
from collections.abc import Collection, Sequence
from dataclasses import replace

from onnx import ModelProto

from graphviz_core.analysis.structure.fetches import with_results
from graphviz_core.dialects.onnx.files.records import stored
from graphviz_core.dialects.onnx.files.writing import write_model
from graphviz_core.dialects.onnx.names import INITIALIZER, OVERRIDABLE
from graphviz_core.dialects.onnx.onnxruntime.confinement import is_built_in, is_confined
from graphviz_core.dialects.onnx.onnxruntime.engine import OnnxRuntimeEngine
from graphviz_core.dialects.onnx.onnxruntime.optimizing import record_optimizer
from graphviz_core.dialects.onnx.onnxruntime.profiles import read_profile
from graphviz_core.dialects.onnx.signatures import RANDOM_OPS
from graphviz_core.dialects.running.kernels import Run
from graphviz_core.dialects.running.runtime import Runtime
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.recordings import Recording

SEEDS = 2**24  # most ops keep their seed in a float


class OnnxRuntime(Runtime):
    name, title = OnnxRuntimeEngine.name, OnnxRuntimeEngine.title
    optimizer, optimizer_title = name, title
    levels, default_level = ("basic", "extended", "all"), "extended"
    how_to_profile = "Set `enable_profiling` in the session’s options, run it, and call `end_profiling()`"

    def knows(self, op: str) -> bool:
        return is_built_in(op)

    def is_confined(self, op: str) -> bool:
        return is_confined(op)

    def prepared(self, cut: Model, whole: Model, fed: Collection[str]) -> Model:
        library = {
            name: replace(function, body=Graph.of(map(_repeatable, function.body)))
            for name, function in cut.functions.items()
        }
        return replace(cut, main=Graph.of(map(_repeatable, cut.main)), functions=library)

    def results_of(self, model: Model, node: Node) -> list[Ref]:
        """The graph's outputs if it makes any, and else all that the file does not leave out."""
        listed = [ref for ref in dict.fromkeys(model.outputs) if ref.node == node.name]
        left_out = [port for port, name in enumerate(stored(node).outputs) if not name]
        return listed or [ref for ref in super().results_of(model, node) if ref.port not in left_out]

    def engine(self) -> OnnxRuntimeEngine:
        return OnnxRuntimeEngine()

    def record(self, model: Model, fetches: Sequence[str], level: str | None) -> Recording:
        return record_optimizer(with_results(model, fetches), level or self.default_level)

    def read_profile(self, data: bytes, model: Model) -> list[Run]:
        inlined = model.source if isinstance(model.source, ModelProto) and model.source.graph.node else None
        inlined = inlined or write_model(model)  # as it would be saved, if it was written in the notation
        saved = model.contents if isinstance(model.contents, ModelProto) else inlined
        return read_profile(data, model, saved, inlined)


def _repeatable(node: Node) -> Node:
    """A weight with its stored value, and a random op seeded by its name."""
    if node.op == OVERRIDABLE:
        return replace(
            node, op=INITIALIZER, attrs={key: x for key, x in node.attrs.items() if key != "shape"}
        )
    seed = zlib.crc32(node.name.encode(errors="surrogateescape")) % SEEDS
    if node.op in RANDOM_OPS:
        return replace(node, attrs={"seed": float(seed), **node.attrs})
    may_train = node.op == "Dropout" and len(node.inputs) > 1
    return replace(node, attrs={"seed": seed, **node.attrs}) if may_train else node
