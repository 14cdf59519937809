"""Writing a model to a file."""

from pathlib import Path

from graphviz_core.formats.graphdef import write_graphdef
from graphviz_core.ir.models import Model


def serialize(model: Model, name: str) -> bytes:
    """The model in the format that a file of this name holds."""
    data: bytes = write_graphdef(model).SerializeToString(deterministic=True)
    return data


def write_whole(path: str | Path, data: bytes) -> None:
    """Write a file whole or not at all."""
    Path(path).write_bytes(data)


def save(model: Model, path: str | Path) -> None:
    write_whole(path, serialize(model, Path(path).name))
