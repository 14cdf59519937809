"""What may be given to ONNX Runtime."""

from collections.abc import Collection

from graphviz_core.dialects.onnx.opset import OWN_SIGNATURES
from graphviz_core.dialects.onnx.signatures import standard_schema
from graphviz_core.dialects.onnx.versions import NEWEST_VERSIONS
from graphviz_core.dialects.running.engine import Engine
from graphviz_core.dialects.running.runtime import Runtime
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model


class OnnxRuntime(Runtime):
    name, title = "onnxruntime", "ONNX Runtime"

    def knows(self, op: str) -> bool:
        return standard_schema(op, NEWEST_VERSIONS) is not None

    def is_confined(self, op: str) -> bool:
        return self.knows(op) or op in OWN_SIGNATURES

    def prepared(self, cut: Model, whole: Model, fed: Collection[str]) -> Model:
        return cut

    def engine(self) -> Engine:
        raise FoldlensError("foldlens cannot run ONNX Runtime. Use --engine foldlens.")
