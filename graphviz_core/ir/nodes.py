"""Nodes, the tensors that they read, and the values of their attributes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias, TypeVar

# An attribute is an int, float, bool, str, DType, Tensor, StoredShape, FunctionRef or
# OpaqueAttr, or a tuple of one of those. The op's signature says which.
Attrs: TypeAlias = Mapping[str, Any]

# In every dialect, a constant has the attributes `dtype` and `value`, and an input has `dtype` and `shape`.
# A name that starts with an underscore is about the node and not its op, as this one is.
SAVED_SHAPES = "_output_shapes"  # a StoredShape for each output, which no runtime checks
OMITTED_INPUTS = "omitted_inputs"  # the places of optional inputs that are left out before the last one

T = TypeVar("T")
G = TypeVar("G")


class Ref(NamedTuple):
    """One output of a node."""

    node: str
    port: int = 0

    @staticmethod
    def parse(text: str) -> "Ref":
        """Only digits after the last colon are a port: a name may hold colons of its own."""
        name, colon, port = text.rpartition(":")
        is_port = colon and port.isascii() and port.isdigit() and len(port) < 10
        return Ref(name, int(port)) if is_port else Ref(text)

    @property
    def short(self) -> str:
        """As a GraphDef writes it, with port 0 left out."""
        needs_port = self.port or (":" in self.node and Ref.parse(self.node).node != self.node)
        return str(self) if needs_port else self.node

    def __str__(self) -> str:
        return f"{self.node}:{self.port}"


_node_of = itemgetter(0)


@dataclass(frozen=True, slots=True)
class StoredShape:
    """A shape as an attribute holds it. `None` is an unknown size, or in `dims` an unknown rank."""

    dims: tuple[int | None, ...] | None
    # What the file declared, if the user has narrowed it since. Open sizes are named after that.
    original: "StoredShape | None" = field(default=None, compare=False, repr=False)
    names: tuple[str | None, ...] = ()  # by axis, if the file names open sizes. One name is one size


@dataclass(frozen=True, slots=True)
class FunctionRef:
    name: str
    attrs: Attrs = field(default_factory=dict, hash=False)


@dataclass(frozen=True, slots=True)
class OpaqueAttr:
    """A value that foldlens does not understand, kept so that it can be written back."""

    encoded: bytes


@dataclass(frozen=True, slots=True, eq=False)
class Node:
    """One op in a graph. `attrs` includes the defaults that the file left out.

    `source` is the file's own record of the node. It survives `dataclasses.replace`, so that saving
    keeps the fields that foldlens does not model.
    """

    name: str
    op: str
    inputs: tuple[Ref, ...] = ()
    control_inputs: tuple[str, ...] = ()
    attrs: Attrs = field(default_factory=dict)
    device: str = ""
    source: object = field(default=None, repr=False)
    producers: tuple[str, ...] = field(init=False, repr=False)  # by data or control. A name may repeat

    def __post_init__(self) -> None:
        object.__setattr__(self, "producers", (*map(_node_of, self.inputs), *self.control_inputs))

    @property
    def input_names(self) -> list[str]:
        """The inputs as a GraphDef lists them: `x`, `split:1`, `^init`."""
        return [ref.short for ref in self.inputs] + [f"^{name}" for name in self.control_inputs]

    def output(self, port: int = 0) -> Ref:
        return Ref(self.name, port)


def with_gaps(inputs: Sequence[T], attrs: Attrs, gap: G) -> list[T | G]:
    """Something for each of a node's inputs, with `gap` in the places of those that it leaves out."""
    spread: list[T | G] = list(inputs)
    for slot in attrs.get(OMITTED_INPUTS, ()):
        spread.insert(slot, gap)
    return spread
