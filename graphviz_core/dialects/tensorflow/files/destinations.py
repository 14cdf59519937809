"""Files that a graph must not replace, since they hold more than a graph."""

import re
from contextlib import suppress
from pathlib import Path

from graphviz_core.dialects.tensorflow.files.binary import parse_binary
from graphviz_core.dialects.tensorflow.files.events import is_event_file
from graphviz_core.dialects.tensorflow.files.text import kind_of_text
from graphviz_core.files.folders import in_archive
from graphviz_core.files.foreign import TABLE_MAGIC
from graphviz_core.files.reading import gunzipped, read_file
from graphviz_core.files.text import is_text
from graphviz_core.ir.errors import FoldlensError

SAVED_MODELS = ("saved_model.pb", "saved_model.pbtxt")
BESIDE_A_SAVED_MODEL = (*SAVED_MODELS, "fingerprint.pb", "keras_metadata.pb")
HEAD_BYTES = 4096
# A first field that holds a name and then an op, as only a binary GraphDef's does.
FIRST_NODE = re.compile(rb"(?:\n[\x80-\xff]*+[\0-\x7f]){2}[ -~]++\x12[\1-\x7f][A-Za-z_]")


def what_would_be_lost(target: Path) -> str | None:
    """What the file is, if it is a part of a model that a GraphDef cannot stand in for."""
    others = [target.with_name(name) for name in SAVED_MODELS if name != target.name]
    if target.name.lower() in BESIDE_A_SAVED_MODEL and any(path.exists() for path in others):
        return "part of a SavedModel"
    with suppress(FoldlensError, OSError):  # what cannot be read is no model
        with target.open("rb") as file:
            is_plain = FIRST_NODE.match(file.read(HEAD_BYTES))  # spares reading an earlier result
        return None if is_plain else _container(gunzipped(read_file(target)))
    return None


def _container(data: bytes) -> str | None:
    if in_archive(data) is not None:
        return "an archive"
    if is_event_file(data):
        return "an event file"
    if data.endswith(TABLE_MAGIC):
        return "a checkpoint"
    kind = kind_of_text(data) if is_text(data) else parse_binary(data).DESCRIPTOR.name
    return None if kind in (None, "GraphDef") else f"a {kind}"
