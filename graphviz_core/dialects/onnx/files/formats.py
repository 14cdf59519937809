"""A ModelProto from the bytes of a file, and back: binary, ONNX's own syntax, protobuf's text, or JSON."""

import re
from collections.abc import Iterable, Iterator, Mapping

import onnx
from google.protobuf import json_format, text_format
from google.protobuf.message import DecodeError, EncodeError
from onnx import ModelProto

from graphviz_core.dialects.onnx.files.external import ExternalData
from graphviz_core.dialects.onnx.files.large_weights import Pieces, put_back
from graphviz_core.dialects.onnx.files.messages import require_text
from graphviz_core.dialects.onnx.files.tensors import DataFileWriter
from graphviz_core.dialects.onnx.files.writing import write_model
from graphviz_core.files.reading import joined
from graphviz_core.files.text import after_comments, decoded, is_text
from graphviz_core.files.writing import too_large
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.limits import MAX_FILE_BYTES
from graphviz_core.ir.models import Model
from graphviz_core.ir.tensors import Tensor

MAX_REASON_LENGTH = 200


def parse_model(data: bytes) -> ModelProto:
    try:
        proto = _parse_text(decoded(data)) if is_text(data) else ModelProto.FromString(data)
    except (DecodeError, UnicodeDecodeError):
        raise FoldlensError(
            "it begins like an ONNX model, but is cut off or damaged. Copy the file again"
        ) from None
    if not proto.HasField("graph") or not proto.opset_import:
        lacks = "no opset" if proto.HasField("graph") else "no graph"
        raise FoldlensError(f"it is an ONNX model with {lacks}. If it is cut off, copy the file again")
    require_text(_names_in(proto))
    return proto


def _names_in(proto: ModelProto) -> Iterator[object]:
    """Apart from those inside its graphs, which are checked as they are read."""
    yield from (each.domain for each in proto.opset_import)
    for function in proto.functions:
        yield from (function.domain, function.name, function.overload, *function.output)


def _parse_text(text: str) -> ModelProto:
    opening = text[after_comments(text) :].lstrip()
    try:
        if opening.startswith("{"):
            return json_format.Parse(text, ModelProto())
        if re.match(r"ir_version\s*:", opening):
            return text_format.Merge(text, ModelProto())
        return onnx.parser.parse_model(text)
    except RecursionError:
        raise FoldlensError("its messages are nested too deeply") from None
    except (
        onnx.parser.ParseError,
        text_format.ParseError,
        json_format.ParseError,
        ValueError,
        IndexError,
        RuntimeError,
    ) as error:
        message = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        raise FoldlensError(
            f"it is not a valid ONNX model: {' '.join(message.split())[:MAX_REASON_LENGTH]}"
        ) from None


def encode(proto: ModelProto) -> bytes:
    try:
        return proto.SerializeToString(deterministic=True)
    except EncodeError:
        raise too_large() from None


def as_binary(model: Model) -> bytes:
    sources = (tensor.source for tensor in tensors_of(model))
    if sum(each.length for each in sources if isinstance(each, ExternalData)) > MAX_FILE_BYTES:
        raise too_large()
    return joined(_in_pieces(model))


def _in_pieces(model: Model) -> Pieces:
    raw_data: dict[int, memoryview] = {}
    pieces = put_back(encode(write_model(model, left_out=raw_data)), raw_data)
    if sum(map(len, pieces)) > MAX_FILE_BYTES:
        raise too_large()
    return pieces


def as_text(model: Model) -> bytes:
    return onnx.printer.to_text(write_model(model)).encode()


def as_files(model: Model, name: str) -> Mapping[str, Iterable[bytes | memoryview]] | None:
    """A model that came with a data file is written with one."""
    if not name.lower().endswith(".onnx"):
        return None
    if not any(isinstance(each.source, ExternalData) for each in tensors_of(model)):
        return {name: _in_pieces(model)}
    data = DataFileWriter(location := f"{name}.data")
    return {location: data, name: [encode(write_model(model, data.place))]}


def tensors_of(model: Model) -> Iterator[Tensor]:
    for graph in (model.main, *(function.body for function in model.functions.values())):
        yield from (value for node in graph for value in node.attrs.values() if isinstance(value, Tensor))
