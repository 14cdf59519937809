"""Converting a model to another opset, with the `onnx` package."""

import re
from dataclasses import replace

from onnx import ModelProto, TensorProto, helper, version_converter

from graphviz_core.dialects.onnx.files.external import DataFile, ExternalData
from graphviz_core.dialects.onnx.files.reading import read_model
from graphviz_core.dialects.onnx.files.tensors import tensor_proto
from graphviz_core.dialects.onnx.files.writing import write_model
from graphviz_core.dialects.onnx.library import LIBRARY_ERRORS
from graphviz_core.dialects.onnx.names import unqualified
from graphviz_core.dialects.onnx.opset import OWN_SIGNATURES
from graphviz_core.dialects.onnx.signatures import OLDEST_OPSET, standard_schema
from graphviz_core.dialects.onnx.versions import FIRST_IR_WITH_DEFAULTS, NEWEST_VERSIONS, versions_of
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.tensors import Tensor
from graphviz_core.rewriting.validity import malformed_nodes

MAX_REASON_LENGTH = 200


def converted(model: Model, opset: int) -> Model:
    """Data in a file beside the model stays there, unread."""
    if not OLDEST_OPSET <= opset <= NEWEST_VERSIONS[""]:
        raise FoldlensError(f"--opset must be from {OLDEST_OPSET} to {NEWEST_VERSIONS['']}, not {opset}.")
    old = versions_of(model).get("")
    if old in (opset, None):  # with none, it has no op that the opset would bear on
        return model
    files: dict[str, DataFile | None] = {}

    def in_place(tensor: Tensor) -> TensorProto:
        if not isinstance(tensor.source, ExternalData):
            return tensor_proto(tensor)
        files[tensor.source.location] = tensor.source.file
        return tensor.source.proto

    try:
        _require_well_formed(model, "")  # the converter takes that for granted, and would crash
        new = read_model(_converted(write_model(model, in_place), opset), files.get)
        _require_well_formed(new, "afterwards, ")
    except (FoldlensError, version_converter.ConvertError, *LIBRARY_ERRORS) as error:
        reason = re.sub(r"^.*failed: ", "", " ".join(str(error).split()))[:MAX_REASON_LENGTH].rstrip(".")
        raise FoldlensError(f"Cannot convert {model.name} from opset {old} to {opset}: {reason}.") from None
    return replace(model, main=new.main, functions=new.functions, outputs=new.outputs, source=new.source)


def _converted(proto: ModelProto, opset: int) -> ModelProto:
    if proto.functions:
        raise FoldlensError("the onnx package does not convert functions, so leave out --as-saved")
    if proto.ir_version < FIRST_IR_WITH_DEFAULTS:  # from then on, they would be inputs that can be fed
        weights = {tensor.name for tensor in proto.graph.initializer}
        inputs = [value for value in proto.graph.input if value.name not in weights]
        del proto.graph.input[:]
        proto.graph.input.extend(inputs)
    needed = helper.find_min_ir_version_for([helper.make_opsetid("", opset)])
    proto.ir_version = max(proto.ir_version, needed, FIRST_IR_WITH_DEFAULTS)
    result = version_converter.convert_version(proto, opset)
    for part in ("input", "output", "value_info"):  # it adds the shapes that it inferred
        result.graph.ClearField(part)
        getattr(result.graph, part).extend(getattr(proto.graph, part))
    return result


def _require_well_formed(model: Model, when: str) -> None:
    opset, versions = model.opset, versions_of(model)
    for graph in (model.main, *(function.body for function in model.functions.values())):
        for name, fault in malformed_nodes(graph, opset, ()).items():
            raise FoldlensError(f"{when}the node {name!r} is malformed. {fault}")
        for op in sorted({node.op for node in graph} - OWN_SIGNATURES.keys() - model.functions.keys()):
            if not unqualified(op)[0] and not standard_schema(op, versions):
                raise FoldlensError(f"{when}{op} is not an op of the model's opset")
