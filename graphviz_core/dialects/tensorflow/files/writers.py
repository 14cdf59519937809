"""A model as the bytes of a GraphDef."""

from collections.abc import Iterator

from google.protobuf import text_format
from google.protobuf.message import EncodeError

from graphviz_core.dialects.tensorflow.files.protos.graphs import encode_graphdef, write_graphdef
from graphviz_core.files.reading import joined
from graphviz_core.files.writing import too_large
from graphviz_core.ir.limits import MAX_FILE_BYTES
from graphviz_core.ir.models import Model


def as_binary(model: Model) -> bytes:
    return joined(in_pieces(model))


def in_pieces(model: Model) -> Iterator[bytes | memoryview]:
    size = 0
    try:
        for piece in encode_graphdef(model):
            if (size := size + len(piece)) > MAX_FILE_BYTES:
                raise too_large()
            yield piece
    except EncodeError:
        raise too_large() from None


def as_text(model: Model) -> bytes:
    return text_format.MessageToString(write_graphdef(model)).encode()
