"""Telling the dialect of a file by its content, without importing any."""

import re

from graphviz_core.files.folders import is_named
from graphviz_core.files.text import is_text, opening_of
from graphviz_core.files.unpacking import Unpacked

ONNX_FILE = r".+\.onnx(txt)?"
# `ir_version`, and then another field of a ModelProto. A SavedModel starts with version 1.
ONNX_BINARY = re.compile(rb"\x08[\x02-\x7f][\x12\x1a\x22\x28\x32\x3a\x42]")
ONNX_TEXT = re.compile(
    r"""
    <\s*(ir_version|opset_import|producer_name)\b  # ONNX's own syntax, with its header
    | [\w.]+\s*\([^=]*\)\s*=>                      # and without
    | ir_version\s*: | \{\s*"ir_?[vV]ersion"        # protobuf's text format, and JSON
    | dialect\s*\(\s*["']onnx                       # the notation
    """,
    re.VERBOSE,
)


def recognize(source: object) -> str:
    """What is not ONNX is left to TensorFlow's reader, which says what else it is."""
    if not isinstance(source, Unpacked):
        is_onnx = getattr(getattr(source, "DESCRIPTOR", None), "full_name", "") == "onnx.ModelProto"
    elif isinstance(data := source.content, bytes):
        is_onnx = bool(ONNX_TEXT.match(opening_of(data)) if is_text(data) else ONNX_BINARY.match(data))
    else:
        has_saved_model = any(is_named(path, r"saved_model\.pb(txt)?") for path in data)
        is_onnx = not has_saved_model and any(is_named(path, ONNX_FILE) for path in data)
    return "onnx" if is_onnx else "tensorflow"
