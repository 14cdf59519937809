"""TensorFlow as the real runtime of its dialect."""

from collections.abc import Collection, Sequence

from graphviz_core.dialects.running.kernels import Run
from graphviz_core.dialects.running.runtime import Grappler, Runtime
from graphviz_core.dialects.tensorflow.grappler.running import record_grappler, run_grappler
from graphviz_core.dialects.tensorflow.housekeeping import FILLS_A_TABLE
from graphviz_core.dialects.tensorflow.runtime.confinement import is_confined
from graphviz_core.dialects.tensorflow.runtime.engine import TensorFlowEngine
from graphviz_core.dialects.tensorflow.runtime.preparing import prepared
from graphviz_core.dialects.tensorflow.runtime.profiles import read_profile
from graphviz_core.dialects.tensorflow.signatures import signature_of
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.recordings import Recording


class TensorFlowRuntime(Runtime):
    name, title = TensorFlowEngine.name, TensorFlowEngine.title
    optimizer, optimizer_title = "grappler", "Grappler"
    how_to_profile = "Run it with `RunOptions(trace_level=FULL_TRACE)`, and save the `run_metadata`"

    def knows(self, op: str) -> bool:
        return signature_of(op) is not None

    def is_confined(self, op: str) -> bool:
        return is_confined(op)

    def obstacle(self, node: Node, main: Graph) -> str | None:
        if "HashTable" in node.op and not any(user.op in FILLS_A_TABLE for user in main.consumers(node.name)):
            return "no constants fill this table. Put an input in place of its lookup, with --input"
        return None

    def prepared(self, cut: Model, whole: Model, fed: Collection[str]) -> Model:
        return prepared(cut, whole, fed)

    def results_of(self, model: Model, node: Node) -> list[Ref]:
        signature = model.opset.signature(node.op)
        labels = signature.output_labels(node.attrs) if signature else [""]
        # A batch norm leaves these to its gradient, in whatever state suits the two.
        return [node.output(n) for n, label in enumerate(labels) if not label.startswith("reserve_space")]

    def engine(self) -> TensorFlowEngine:
        return TensorFlowEngine()

    def record(self, model: Model, fetches: Sequence[str], level: str | None) -> Recording:
        return record_grappler(model, fetches)

    def read_profile(self, data: bytes, model: Model) -> list[Run]:
        return [read_profile(data, model)]

    def grappler(self) -> Grappler:
        self.require()
        return run_grappler
