"""A file of text: protobuf's text format or its JSON form, or the notation."""

import json
import re
from itertools import islice

from google.protobuf import text_format

from graphviz_core.dialects.loading import parse
from graphviz_core.dialects.tensorflow.files.binary import ROUTES, nodes_in
from graphviz_core.dialects.tensorflow.files.contents import Choice, Contents, contents_of
from graphviz_core.dialects.tensorflow.files.protos.graphs import too_many_nodes
from graphviz_core.dialects.tensorflow.files.protos.messages import Proto, message_class, pool
from graphviz_core.files.foreign import OTHER_JSON, foreign_text
from graphviz_core.files.text import SAMPLE_LENGTH, after_comments, decoded, opening_of
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.limits import MAX_NODES

MAX_REASON_LENGTH = 160


def read_text(data: bytes, choice: Choice) -> Contents:
    if any(islice(re.finditer(rb'node(?:_def)?\s*+:?\s*+[{<]|"op"\s*+:', data), MAX_NODES, None)):
        raise too_many_nodes()  # before decoding, which takes as much memory again
    text = decoded(data)
    start = after_comments(text)
    opening = text[start : start + SAMPLE_LENGTH]
    if not opening:
        raise FoldlensError("it is empty")
    reason = foreign_text(opening)
    if (kind := _kind(opening)) and reason in (None, OTHER_JSON):
        message = (_parse_json if opening.startswith("{") else _parse_message)(text, kind)
        if not any(True for _ in nodes_in(message)):
            raise FoldlensError(f"it is a {kind} with no nodes")
        return contents_of(message, choice)
    if reason:
        raise FoldlensError(reason)
    if re.match(r"(?:def\s++|@)?[\w.]++\s*[=(,]", opening):
        return Contents(parse(text))
    line, column = text.count("\n", 0, start) + 1, start - text.rfind("\n", 0, start)
    found = opening.partition("\n")[0][:40]
    raise FoldlensError(
        f"line {line}, column {column}: it is not a TensorFlow graph. "
        f"One begins like `node {{` or `x = float32[2]`, not {found!r}"
    )


def kind_of_text(data: bytes) -> str | None:
    """The message that the text begins like, if any."""
    return _kind(opening_of(data))


def _kind(opening: str) -> str | None:
    """By its first field, as the text format or JSON spells it."""
    first = re.match(r"(\w+)\s*[:{<]", opening) or re.match(r'\{\s*"(\w+)"\s*:', opening)
    for kind in ROUTES:
        fields = message_class(kind).DESCRIPTOR.fields
        if first and any(first[1] in (field.name, field.json_name) for field in fields):
            return kind
    return None


def _parse_message(text: str, kind: str) -> Proto:
    try:
        message = text_format.Merge(text, message_class(kind)(), descriptor_pool=pool())
    except text_format.ParseError as error:
        raise FoldlensError(_located(error.GetLine(), error.GetColumn(), str(error), text)) from None
    except RecursionError:
        raise FoldlensError("its messages are nested too deeply") from None
    except (ValueError, TypeError) as error:  # a value that has the right spelling but does not fit
        raise FoldlensError(f"it is not a valid {kind}: {error}") from None
    return message


def _parse_json(text: str, kind: str) -> Proto:
    from google.protobuf import json_format  # few graphs are in JSON

    try:
        return json_format.ParseDict(json.loads(text), message_class(kind)(), descriptor_pool=pool())
    except json.JSONDecodeError as error:
        raise FoldlensError(_located(error.lineno, error.colno, error.msg, text)) from None
    except RecursionError:
        raise FoldlensError("its messages are nested too deeply") from None
    except (json_format.ParseError, ValueError, TypeError) as error:
        reason = _located(None, None, str(error).partition("\n")[0], text)
        raise FoldlensError(f"it is JSON, but not a valid {kind}: {reason}") from None


def _located(line: int | None, column: int | None, message: str, text: str) -> str:
    """Protobuf's message begins with the place, and may quote a line of many megabytes."""
    reason = re.sub(r"^\d+:\d+ : (?:'.*': )?", "", message)
    if len(reason) > MAX_REASON_LENGTH:
        reason = reason[:MAX_REASON_LENGTH] + "…"
    if (
        line is not None
        and line >= text.rstrip().count("\n") + 1
        and reason.startswith(("Expect", "Unterminated"))
    ):
        reason += " Is the file cut off?"
    return f"line {line}, column {column}: {reason}" if line else reason
