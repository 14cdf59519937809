"""What a rule can see: the graph at one step, and what the pass knows about it."""

from collections.abc import Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias

from graphviz_core.analysis.interpreter.evaluation import predictor
from graphviz_core.analysis.shapes.inference import Solver
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.opset import OpSet

if TYPE_CHECKING:
    import numpy.typing as npt

    from graphviz_core.rules.hooks import DialectHooks


class Malformed(Exception):
    """A rule came upon a node that a runtime would refuse, and so does not fire."""

    def __init__(self, name: str) -> None:
        self.name = name


class Known(Protocol):
    """Inferred facts. They are asked for by node, since those that are inferred only once go stale."""

    def inputs(self, node: Node) -> Sequence[Fact] | None:
        """`None` if the profile has no shapes for this node."""

    def input(self, node: Node, slot: int) -> Fact: ...

    def output(self, ref: Ref) -> Fact: ...

    def is_doubtful(self, ref: Ref) -> bool:
        """Whether its shape was learned from a node that may never run."""

    def is_plain(self, name: str) -> bool:
        """Whether the node runs exactly once, with no state or side effect at it or before it."""

    def first_to_hold(self, sizes: Fact) -> Sequence[str]:
        """In the order of a run, the first few nodes that were inferred to give these. Some may be gone."""


class Twins(Protocol):
    def older_twin(self, node: Node) -> str | None:
        """The oldest node with the same op, inputs, attributes and device, unless that is this one."""


@dataclass(frozen=True)
class RuleContext:
    graph: Graph
    known: Known
    twins: Twins
    opset: OpSet
    hooks: "DialectHooks"
    profile: str  # its name, for messages
    exact: bool  # the profile keeps every value
    quirks: AbstractSet[Enum]  # the habits of another optimizer that the pass copies
    prefix: str  # for the names of new nodes
    fetches: AbstractSet[str]
    preserved: AbstractSet[str]  # the fetches, the inputs and whatever else must keep its name
    constant_arguments: Mapping[str, Tensor]  # of a function, if every call passes the same
    malformed: Mapping[str, str]  # the nodes that a runtime would refuse, each with the reason
    updates_in_place: bool  # some op writes into a buffer that others may share
    overwrites_values: bool  # and does so to a plain tensor, which is no variable

    @cached_property
    def predictor(self) -> Solver:
        """It remembers its answers, and each layer of a network folds the same few computations."""
        return predictor(self.opset)

    def node(self, name: str) -> Node:
        """A node that a rule may take to fit its signature. Raises `Malformed`."""
        if name in self.malformed:
            raise Malformed(name)
        return self.graph[name]

    def constant(self, name: str) -> Tensor | None:
        """The value of a constant that is well formed, or of an argument that is always given one."""
        if name in self.malformed:
            return None
        return self.opset.constant_value(self.graph.get(name)) or self.constant_arguments.get(name)


class Operand:
    """One data input of a node."""

    __slots__ = ("_context", "consumer", "ref", "slot")

    def __init__(self, context: RuleContext, consumer: Node, slot: int) -> None:
        self._context = context
        self.consumer = consumer
        self.slot = slot
        self.ref = consumer.inputs[slot]

    @property
    def value(self) -> Tensor | None:
        """If its producer is a constant."""
        return self._context.constant(self.ref.node)

    @property
    def producer(self) -> Node:
        return self._context.node(self.ref.node)

    @property
    def fact(self) -> Fact:
        return self._context.known.input(self.consumer, self.slot)


class Attribute(NamedTuple):
    """A parameter that the node itself holds, and so always a constant."""

    name: str
    value: Tensor

    @staticmethod
    def of(name: str, value: "npt.ArrayLike") -> "Attribute":
        return Attribute(name, Tensor.of(value))


Parameter: TypeAlias = Operand | Attribute  # such as a list of axes, which a dialect may keep as either
