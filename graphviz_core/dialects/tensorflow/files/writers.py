"""A model as the bytes of a GraphDef."""

from google.protobuf import text_format
from google.protobuf.message import EncodeError

from graphviz_core.dialects.tensorflow.files.protos.graphs import encode_graphdef, write_graphdef
from graphviz_core.files.writing import too_large
from graphviz_core.ir.models import Model


def as_binary(model: Model) -> bytes:
    try:
        return encode_graphdef(model)
    except EncodeError:
        raise too_large() from None


def as_text(model: Model) -> bytes:
    return text_format.MessageToString(write_graphdef(model)).encode()
