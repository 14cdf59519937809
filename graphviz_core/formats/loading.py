"""Opening a file as a model."""

import gzip
from dataclasses import replace
from pathlib import Path

from google.protobuf import text_format

from graphviz_core.formats.graphdef import read_graphdef
from graphviz_core.formats.protos import message_class
from graphviz_core.ir.models import Model


def load(
    source: object,
    *,
    name: str | None = None,
    signature: str | None = None,
    freeze: bool = False,
    as_saved: bool = False,
) -> Model:
    """Open a path or the bytes of a file. Raises `FoldlensError` for what is not a graph."""
    path = Path(str(source))
    data = path.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        data = gzip.decompress(data)
    proto = message_class("GraphDef")()
    if "txt" in path.name:
        text_format.Parse(data, proto)
    else:
        proto.ParseFromString(data)
    return replace(read_graphdef(proto), name=name or path.name)
