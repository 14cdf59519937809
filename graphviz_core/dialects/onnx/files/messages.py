"""Copying a part of a protobuf message."""

from typing import TypeVar

from google.protobuf.message import Message

M = TypeVar("M", bound=Message)


def without(message: M, *fields: str) -> M:
    """A copy, made without ever copying these fields, which may hold all of a model's weights."""
    return type(message)(
        **{field.name: value for field, value in message.ListFields() if field.name not in fields}
    )
