"""The large initializers of a binary model bypass protobuf, which copies all that it parses or writes."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TypeAlias

from onnx import GraphProto, ModelProto, TensorProto

from graphviz_core.dialects.wire import SIZED, Field, field_header, located_fields
from graphviz_core.ir.errors import FoldlensError

LARGE_BYTES = 16 << 10
LARGE_FILE_BYTES = 16 << 20  # a smaller one is not worth walking through

GRAPH = ModelProto.GRAPH_FIELD_NUMBER
INITIALIZER = GraphProto.INITIALIZER_FIELD_NUMBER
RAW_DATA = TensorProto.RAW_DATA_FIELD_NUMBER

RawData: TypeAlias = Mapping[int, memoryview]  # by the place of the initializer in the main graph
Pieces: TypeAlias = Sequence[bytes | memoryview]
Edit: TypeAlias = Callable[[int, memoryview], Pieces | None]  # of the field at a place; `None` keeps it


def set_aside(data: bytes) -> tuple[bytes, RawData]:
    """The file without their bytes, and those as views of `data`."""
    raw_data: dict[int, memoryview] = {}

    def without_data(place: int, tensor: memoryview) -> Pieces | None:
        match _numbered(tensor, RAW_DATA) if len(tensor) >= LARGE_BYTES else []:
            case [field]:
                raw_data[place] = tensor[field.start : field.end]
                return [tensor[: field.tag], tensor[field.end :]]
        return None

    with suppress(FoldlensError):  # the parser will say what is wrong
        if len(data) > LARGE_FILE_BYTES and len(_numbered(memoryview(data), GRAPH)) == 1:
            pieces = _with_initializers(data, without_data)
            return b"".join(pieces) if raw_data else data, raw_data
    return data, {}


def put_back(data: bytes, raw_data: RawData) -> Pieces:
    """The other way round."""

    def with_data(place: int, tensor: memoryview) -> Pieces | None:
        if place not in raw_data:
            return None
        later = (field.tag for field in located_fields(tensor) if field.number > RAW_DATA)
        at = next(later, len(tensor))  # where protobuf would write it
        return [tensor[:at], field_header(RAW_DATA, len(raw_data[place])), raw_data[place], tensor[at:]]

    return _with_initializers(data, with_data) if raw_data else [data]


def _with_initializers(model: bytes, edit: Edit) -> Pieces:
    return _edited(memoryview(model), GRAPH, lambda _, graph: _edited(graph, INITIALIZER, edit))


def _edited(message: memoryview, number: int, edit: Edit) -> Pieces:
    pieces: list[bytes | memoryview] = []
    done = 0
    for place, field in enumerate(_numbered(message, number)):
        if (new := edit(place, message[field.start : field.end])) is not None:
            pieces += [message[done : field.tag], field_header(number, sum(map(len, new))), *new]
            done = field.end
    return [*pieces, message[done:]]


def _numbered(message: memoryview, number: int) -> list[Field]:
    return [field for field in located_fields(message) if field.number == number and field.wire_type == SIZED]
