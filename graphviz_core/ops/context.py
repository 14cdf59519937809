"""What an op's shape function, its cost and its run may ask of the analysis that calls them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import FunctionRef
from graphviz_core.ir.shapes import Dims, Shape, ShapeError, Unranked, format_shape, minimum_shape
from graphviz_core.ir.sizes import Size, broadcast_size, must_match
from graphviz_core.ir.tensors import Tensor

if TYPE_CHECKING:
    from numpy.random import Generator

    from graphviz_core.ops.handles import Box


class ShapeContext(ABC):
    """What inference offers to the shape function of one node."""

    path: str  # the node's name, after those of the calls that it is in: a name for what it creates
    joined: set[Size | Unranked]  # the unknowns that `join` has made here, which already stand for anything

    # How much inference may know. All but the first are false only when it imitates another optimizer.
    certain: bool  # what is inferred must hold on every run, since the graph is rewritten by it
    arithmetic: bool  # it reasons with formulas over symbols, where else a derived size is a new symbol
    looks_inside: bool  # it follows tensors through functions, lists, stacks and queues
    refines: bool  # it improves on the runtime's own shape functions, where else it copies their oversights

    @abstractmethod
    def fresh(self) -> Size:
        """A new unknown size, born at this node."""

    @abstractmethod
    def fresh_rank(self) -> Unranked:
        """A new shape of unknown rank, born at this node."""

    @abstractmethod
    def unify(self, a: Size, b: Size) -> Size:
        """Demand that two differing sizes are equal, and get the better known. Raises `ShapeError`."""

    @abstractmethod
    def is_nonnegative(self, size: Size) -> bool:
        """True if that can be proved, or if it is the length of an axis that is sure to exist."""

    @abstractmethod
    def reshapes(self, variable: str | None) -> None:
        """Note that this node may give a variable another shape. `None` is any variable with a handle."""

    @abstractmethod
    def assume(self, shape: Unranked, dims: Shape) -> None:
        """Note that the node can only run if this shape of unknown rank is `dims`."""

    @abstractmethod
    def warn(self, message: str) -> None:
        """Put a warning on this node."""

    @abstractmethod
    def remember(self, resource: str, facts: Sequence[Fact]) -> None:
        """Note what this node writes to an array, stack, queue or variable."""

    @abstractmethod
    def recall(self, resource: str) -> list[Sequence[Fact]]:
        """All that is written to it, one entry per writer, anywhere in the graph."""

    @abstractmethod
    def call(self, function: FunctionRef, arguments: Sequence[Fact], *, sure: bool) -> list[Fact]:
        """Infer a function's results. Sizes are learned from its body only if it is `sure` to run.

        Raises `NotKnown` if the body cannot be seen.
        """

    @abstractmethod
    def attempt(self, function: FunctionRef, arguments: Sequence[Fact]) -> tuple[list[Fact], bool]:
        """As `call`, but in place of reporting errors it tells whether the function is free of them."""

    @abstractmethod
    def earlier_invariants(self) -> list[list[Fact | None]]:
        """For a loop inside others to add to: at each visit, what it found of the variables that changed."""

    def may_be_minus_one(self, size: Size) -> bool:
        """Whether a computed size may turn out to be -1, which to some ops means "the rest"."""
        return size == -1 if isinstance(size, int) else self.arithmetic and not self.is_nonnegative(size)

    def ranked(self, x: Fact, rank: int) -> Dims:
        """The sizes of an input that must have this rank."""
        if isinstance(x.shape, Unranked):
            dims = tuple(self.fresh() for _ in range(rank))
            self.assume(x.shape, dims)
            return dims
        if len(x.shape) != rank:
            raise ShapeError(f"Shape {format_shape(x.shape)} must be rank {rank} but is rank {len(x.shape)}")
        return x.shape

    def equate(self, first: Size, *others: Size) -> Size:
        """The one size that all of these must be."""
        for other in others:
            first = first if first == other else self.unify(first, other)
        return first

    def equate_shapes(self, first: Shape, *others: Shape) -> Shape:
        """The one shape that all of these must be."""
        for other in others:
            if isinstance(other, Unranked):
                self.assume(other, first)
            elif isinstance(first, Unranked):
                self.assume(first, other)
                first = other
            elif len(first) != len(other):
                raise ShapeError(f"Shapes must be equal rank, but are {len(first)} and {len(other)}")
            else:
                first = tuple(map(self.equate, first, other))
        return first

    def broadcast(self, first: Dims, *others: Dims) -> Dims:
        for other in others:
            if other and other != first:
                rank = max(len(first), len(other))
                padded = [(1,) * (rank - len(dims)) + dims for dims in (first, other)]
                first = tuple(map(self._broadcast_size, *padded))
        return first

    def _broadcast_size(self, a: Size, b: Size) -> Size:
        if a == b or b == 1:
            return a
        if a == 1:
            return b
        if isinstance(a, int) and isinstance(b, int):
            raise ShapeError(f"Dimensions must be equal, but are {a} and {b}")
        if self.arithmetic and must_match(a, b):
            return self.equate(a, b)
        # An open size may be 1, so it cannot be learned to equal the other.
        if isinstance(a, int) or isinstance(b, int):
            return a if isinstance(a, int) else b
        return broadcast_size(a, b) if self.arithmetic else self.fresh()


@dataclass(slots=True)
class CostContext:
    """What is offered to the cost of one node. It notes whether the count rests on a guess."""

    outputs: Sequence[Fact]
    guessed: bool = False  # part of a shape had to be made up

    def dims(self, x: Fact, rank: int) -> Dims:
        """The sizes of `x` at this rank: its own if it has that rank, else its minimum shape."""
        if x.rank == rank:
            return x.dims
        dims, guessed = minimum_shape(x.shape, rank)
        self.guessed |= guessed
        return dims

    def size(self, x: Fact) -> Size:
        """The number of elements of `x`, which at an unknown rank is at least 1."""
        self.guessed |= x.rank is None
        return 1 if x.rank is None else x.size


class RunContext(Protocol):
    """What the interpreter offers to the run of one node. All of it may raise `KernelError`."""

    def evaluate(self) -> list[Tensor]:
        """What the node's kernel gives."""

    def sample(self) -> list[Tensor]:
        """Outputs of the right shapes, between 0 and 1. The same node always draws the same."""

    def generator(self) -> "Generator":
        """Seeded by the node's name."""

    def variable(self) -> "Box":
        """The variable that the node stands for."""
