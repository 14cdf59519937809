"""Working with any protobuf message."""

from collections.abc import Iterable
from typing import TypeVar

from google.protobuf.message import Message

from graphviz_core.ir.errors import FoldlensError

M = TypeVar("M", bound=Message)


def without(message: M, *fields: str) -> M:
    """A copy, made without ever copying these fields, which may hold all of a model's weights."""
    kept = {field.name: value for field, value in message.ListFields() if field.name not in fields}
    return type(message)(**kept)


def require_text(strings: Iterable[object]) -> None:
    """Protobuf gives a string field that is not UTF-8 as bytes."""
    for string in strings:
        if isinstance(string, bytes):
            raise FoldlensError(f"the name {string[:40]!r} is not UTF-8, so the file is damaged")
