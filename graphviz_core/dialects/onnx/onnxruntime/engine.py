"""Running a program in ONNX Runtime, with its optimizer off."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from types import MappingProxyType
from typing import Any

from onnx import ModelProto, TensorProto

from graphviz_core.analysis.structure.fetches import cut_to
from graphviz_core.dialects.onnx.files.external import ExternalData
from graphviz_core.dialects.onnx.files.formats import encode
from graphviz_core.dialects.onnx.files.tensors import LARGE_BYTES, DataFileWriter, tensor_proto
from graphviz_core.dialects.onnx.files.writing import write_model
from graphviz_core.dialects.onnx.onnxruntime.profiles import read_profile
from graphviz_core.dialects.running.child_engine import ChildEngine
from graphviz_core.dialects.running.kernels import Run
from graphviz_core.dialects.running.program import Program
from graphviz_core.ir.dtypes import VARIANT, DType
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.handles import Box, handle_to

MODEL_FILE, DATA_FILE = "model.onnx", "model.data"


class OnnxRuntimeEngine(ChildEngine):
    """Each program gets a folder of its own, so the runtime never sees the folder of the user's model."""

    name, title, description = "onnxruntime", "ONNX Runtime", "ONNX Runtime, with its optimizer off"
    loader = Path(__file__).with_name("process.py")
    environment = MappingProxyType({"ORT_LOAD_CONFIG_FROM_MODEL": "0", "ORT_DISABLE_TELEMETRY": "1"})

    def __init__(self) -> None:
        super().__init__()
        self._folders: dict[int, TemporaryDirectory[str]] = {}  # by slot

    def encode(self, program: Program, slot: int) -> tuple[object, ...]:
        model = replace(cut_to(program.model, program.needed), outputs=tuple(program.reachable))
        folder = self._new_folder(slot)
        proto = write_copy(model, folder, _without_hints)
        inputs = {
            node.name: model.opset.value_name(node, 0) for node in model.main if node.name in program.inputs
        }
        outputs = {str(ref): value.name for ref, value in zip(model.outputs, proto.graph.output, strict=True)}
        graphs = model.main, *(function.body for function in model.functions.values())
        is_random = any("seed" in node.attrs for graph in graphs for node in graph)
        return str(folder / MODEL_FILE), inputs, outputs, is_random

    def decode(self, answer: Any, dtype: DType) -> Tensor:
        """With the dtype that it really has. A sequence, a map or an optional comes as a list of arrays."""
        if isinstance(answer, list):
            return handle_to(Box(list(map(Tensor.of, answer))), dtype if dtype.kind == "handle" else VARIANT)
        return Tensor.of(answer)

    def read_profiles(self, program: Program, slot: int, profiles: list[bytes]) -> list[Run]:
        given = ModelProto.FromString(Path(self._folders[slot].name, MODEL_FILE).read_bytes())
        return [run for profile in profiles for run in read_profile(profile, program.model, given, given)]

    def close(self) -> None:
        super().close()
        while self._folders:
            self._folders.popitem()[1].cleanup()

    def _new_folder(self, slot: int) -> Path:
        if slot in self._folders:
            self._folders.pop(slot).cleanup()
        self._folders[slot] = TemporaryDirectory(prefix="foldlens-", ignore_cleanup_errors=True)
        return Path(self._folders[slot].name)


def write_copy(model: Model, folder: Path, edit: Callable[[ModelProto], ModelProto]) -> ModelProto:
    """As `MODEL_FILE`, with all the data that it needs."""
    data = DataFileWriter(DATA_FILE)

    def write_tensor(tensor: Tensor) -> TensorProto:
        stays_outside = isinstance(tensor.source, ExternalData) and tensor.source.length >= LARGE_BYTES
        return data.place(tensor) if stays_outside else tensor_proto(tensor)

    proto = edit(write_model(model, write_tensor))
    try:
        (folder / MODEL_FILE).write_bytes(encode(proto))
        with (folder / DATA_FILE).open("wb") as file:
            file.writelines(data)
    except OSError as error:
        raise FoldlensError(f"there is no room for a copy of the model: {error.strerror}") from None
    return proto


def _without_hints(proto: ModelProto) -> ModelProto:
    """Stored shapes may be stale. A node gets a name, by which an error can tell where it was."""
    del proto.graph.value_info[:], proto.metadata_props[:], proto.training_info[:]
    for output in proto.graph.output:
        if output.type.tensor_type.elem_type:
            output.type.tensor_type.ClearField("shape")
        elif output.type.HasField("tensor_type"):
            output.ClearField("type")
    taken = {node.name for node in proto.graph.node}
    for node in proto.graph.node:
        if not node.name and (first := next(filter(None, node.output), "")) not in taken:
            node.name = first
    return proto
