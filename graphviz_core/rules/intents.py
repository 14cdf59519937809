"""What a rule asks for. `rewriting.commit` carries it out, and looks after control edges and names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from graphviz_core.ir.models import Function
from graphviz_core.ir.nodes import Attrs, Ref
from graphviz_core.ir.tensors import Tensor
from graphviz_core.rules.context import Operand

# Something to wait for: a tensor, which may be one branch of a Switch, or a node by its name.
Gate: TypeAlias = Operand | Ref | str

# What happens to the inputs that a node no longer reads. They become control inputs ("wait"), pass on
# their own control inputs ("inherit"), or are let go ("forget").
Dropped: TypeAlias = Literal["wait", "inherit", "forget"]


@dataclass(frozen=True, eq=False)
class New:
    """A node to add, given wherever a tensor is expected. A name that is taken gets a number."""

    name: str
    op: str
    inputs: Sequence["Source"] = ()
    attrs: Attrs = field(default_factory=dict)
    after: Sequence[Gate] = ()


@dataclass(frozen=True, eq=False)
class NewConstant:
    name: str
    value: Tensor
    after: Sequence[Gate]


Addition: TypeAlias = New | NewConstant
Source: TypeAlias = Operand | Ref | Addition


def new_constant(name: str, value: Tensor, after: Sequence[Gate]) -> NewConstant:
    """A constant has no data input, so only `after` holds it inside a loop or a branch."""
    return NewConstant(name, value, after)


@dataclass(frozen=True)
class Forward:
    """The node passes one tensor on unchanged."""

    source: Source
    op: str | None = None  # by default, the plain identity


@dataclass(frozen=True)
class Constant:
    """The node becomes this value."""

    value: Tensor
    dropped: Dropped = "wait"


@dataclass(frozen=True)
class Become:
    """The node keeps its name and its control inputs, and is otherwise replaced."""

    op: str
    inputs: Sequence[Source]
    attrs: Attrs | None = None  # by default, those that it has
    after: Sequence[Gate] = ()
    dropped: Dropped = "wait"
    keeps_controls: bool = True
    regroups: bool = False  # its operands are no longer those that shapes were inferred for
    node: str | None = None  # by default, the one that the rule fired on
    sharpens: bool = False  # inference can now tell more about its shape, and those after it


@dataclass(frozen=True)
class Redirect:
    """Those who read these outputs of the node read something else instead."""

    sources: Mapping[int, Source]
    after: Sequence[Gate] = ()  # what each of them also waits for from now on
    controls: Sequence[Gate | Addition] | None = None  # what those who wait for the node wait for instead
    node: str | None = None
    alters: bool = False  # the readers' own results may change, though not those of the nodes after them


@dataclass(frozen=True)
class Remove:
    """These nodes go. Nothing that stays may still read them."""

    nodes: Sequence[str]


@dataclass(frozen=True)
class Inline:
    """The nodes of a function take the node's place. It is for a dialect without control edges."""

    function: Function
    arguments: Sequence[Ref]


Intent: TypeAlias = Forward | Constant | Become | Redirect | Remove | Inline
Rewrite: TypeAlias = Intent | list[Intent]
