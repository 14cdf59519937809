"""Running a program in real TensorFlow, with its optimizers off."""

import zlib
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from graphviz_core.analysis.interpreter.execution import Failure
from graphviz_core.dialects.running.child_engine import ChildEngine, needed_arrays
from graphviz_core.dialects.running.child_process import ChildProcess
from graphviz_core.dialects.running.engine import Outcome
from graphviz_core.dialects.running.kernels import Run
from graphviz_core.dialects.running.program import Program
from graphviz_core.dialects.saving import serialize
from graphviz_core.dialects.tensorflow.runtime.profiles import read_profile
from graphviz_core.ir.calls import users
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor

# Quiet, and with the plain CPU kernels, which give the same answers on every machine.
ENVIRONMENT = {"TF_CPP_MIN_LOG_LEVEL": "3", "TF_ENABLE_ONEDNN_OPTS": "0", "CUDA_VISIBLE_DEVICES": "-1"}
ONEDNN_OPS = ("_Mkl", "_FusedDepthwise", "_FusedConv3D", "_FusedBatchNormEx")  # how their names begin
PLAIN_FUSIONS = frozenset({"BiasAdd", "FusedBatchNorm", "Relu", "Relu6", "Elu", "LeakyRelu"})


class TensorFlowEngine(ChildEngine):
    name, title, description = "tensorflow", "TensorFlow", "TensorFlow, with its optimizers off"
    loader = Path(__file__).with_name("process.py")
    environment = ENVIRONMENT
    _has_onednn = False

    def run(self, program: Program, feeds: Mapping[str, Tensor], seconds: float) -> Outcome:
        self._choose_kernels(program)
        return super().run(program, feeds, seconds)

    def profile(
        self, program: Program, feeds: Mapping[str, Tensor], seconds: float
    ) -> tuple[str, list[Run]] | Failure:
        self._choose_kernels(program)
        return super().profile(program, feeds, seconds)

    def read_profiles(self, program: Program, slot: int, profiles: list[bytes]) -> list[Run]:
        return [read_profile(profile, program.model) for profile in profiles]

    def encode(self, program: Program, slot: int) -> tuple[object, ...]:
        graph = serialize(_for_tensorflow(program.model, program.needed), "graph.pb")
        return graph, needed_arrays(program.variables, program), list(map(str, program.reachable))

    def _choose_kernels(self, program: Program) -> None:
        """Some of Grappler's fusions have no plain kernel. From the first of them on, oneDNN is used."""
        if not self._has_onednn and any(map(_needs_onednn, program.model.main)):
            self.close()
            self._child = ChildProcess(self.title, self.loader, ENVIRONMENT | {"TF_ENABLE_ONEDNN_OPTS": "1"})
            self._has_onednn = True


def _needs_onednn(node: Node) -> bool:
    steps = node.attrs.get("fused_ops")
    return node.op.startswith(ONEDNN_OPS) or (
        isinstance(steps, tuple) and not PLAIN_FUSIONS.issuperset(steps)
    )


def _for_tensorflow(model: Model, needed: Collection[str]) -> Model:
    main = Graph.of(_on_the_cpu(node) for node in model.main if node.name in needed)
    library = {name: model.functions[name] for name in users(main, model.functions)}
    bodies = {name: Graph.of(map(_on_the_cpu, function.body)) for name, function in library.items()}
    return replace(
        model, main=main, functions={name: replace(library[name], body=bodies[name]) for name in library}
    )


def _on_the_cpu(node: Node) -> Node:
    """With no hints, which may be stale or call for a compiler, and with a random op seeded by its name."""
    attrs = {name: value for name, value in node.attrs.items() if not name.startswith("_")}
    if (attrs.get("seed"), attrs.get("seed2")) == (0, 0):
        attrs |= {"seed": 1, "seed2": zlib.crc32(node.name.encode(errors="surrogateescape"))}
    return replace(node, attrs=attrs, device="")
