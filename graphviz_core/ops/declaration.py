"""How an op is declared: one class holds its shape function, its kernel and its cost."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Protocol, TypeAlias, TypeVar

from graphviz_core.ir.dtypes import DType
from graphviz_core.ir.facts import Fact, NotKnown
from graphviz_core.ir.nodes import FunctionRef, Node
from graphviz_core.ir.shapes import Dims, Shape, Unranked, format_shape, minimum_shape
from graphviz_core.ir.shapes import ShapeError as ShapeError
from graphviz_core.ir.sizes import Size, broadcast_size, must_match
from graphviz_core.ops.arithmetic import Arithmetic
from graphviz_core.ops.traits import Family

# A shape function gives one of these for an op with one output, and a list of them otherwise.
# `None` is a new unknown: in a tuple a size, and on its own a rank. A Fact passes on a value too.
Output: TypeAlias = tuple[Size | None, ...] | Unranked | Fact | None
Inferred: TypeAlias = Output | list[Output]


class KernelError(Exception):
    """A runtime's kernel would refuse these values, or foldlens cannot compute the result."""


@dataclass(frozen=True, slots=True)
class Cost:
    ops: Size  # a multiply-add counts as 2
    rule: str  # how they are counted, in words: "2 × rows × inner × columns"
    unknown_shapes: bool = False
    note: str | None = None  # for example, where a shape was taken from
    moves_data: bool = True  # false for an op that only relabels a buffer


FREE = Cost(0, "no arithmetic, and no copy", moves_data=False)
COPY = Cost(0, "no arithmetic: it only moves data")


class Context(Protocol):
    """What inference offers to the shape function of the node in hand."""

    path: str  # the node's name, after those of the calls that it is in: a name for what it creates
    certain: bool  # what is inferred must hold on every run, since the graph is rewritten by it

    @property
    def thorough(self) -> bool:
        """False when inference may know only what Grappler knows."""

    def fresh(self) -> Size:
        """A new unknown size, born at this node."""

    def equate(self, a: Size, b: Size) -> Size:
        """Demand that two sizes are equal, and get the better known. Raises `ShapeError`."""

    def may_be_minus_one(self, size: Size) -> bool:
        """Whether a computed size may turn out to be -1, which to some ops means "the rest"."""

    def reshapes(self, variable: str | None) -> None:
        """Note that this node may give a variable another shape. `None` is any variable with a handle."""

    def assume(self, shape: Unranked, dims: Shape) -> None:
        """Note that the node can only run if this shape of unknown rank is `dims`."""

    def warn(self, message: str) -> None:
        """Put a warning on this node."""

    def remember(self, resource: str, facts: Sequence[Fact]) -> None:
        """Note what this node writes to an array, stack, queue or variable."""

    def recall(self, resource: str) -> list[Sequence[Fact]]:
        """All that is written to it, one entry per writer, anywhere in the graph."""

    def call(self, function: FunctionRef, arguments: Sequence[Fact], *, sure: bool) -> list[Fact]:
        """Infer a function's results. Sizes are learned from its body only if it is `sure` to run.

        Raises `NotKnown` if the body cannot be seen.
        """


class Op:
    """What one op means. An instance stands for one node.

    `shape`, `kernel` and `cost` each take one argument per input of the node. Leave out what is not
    modelled, and it is reported as unknown. In `shape` and `cost`, `NotKnown` may be left to rise.
    """

    family: ClassVar[Family]
    elementwise: ClassVar[bool] = False  # each result depends only on the broadcast elements at its place
    rearranges: ClassVar[bool] = False  # every element of every output is a copy of one from input 0
    symbolic: ClassVar[bool] = False  # `elements` works on object arrays of sizes
    costs_any_inputs: ClassVar[bool] = False  # `cost` counts from whatever inputs the node has

    arithmetic = Arithmetic()  # a declaration may state it, or leave it to the op set
    context: Context  # set while `shape` runs
    outputs: Sequence[Fact]  # set while `cost` runs

    def __init__(self, node: Node, dtypes: Sequence[DType]) -> None:
        self.node = node
        self.attrs = node.attrs
        self.dtypes = dtypes  # of the outputs
        self.guessed = False  # `dims_for_cost` had to make up part of a shape

    def shape(self, *inputs: Any, **_: Any) -> Inferred:
        """Facts in, shapes out."""
        raise NotKnown

    def kernel(self, *inputs: Any, **_: Any) -> Any:
        """Arrays in; out comes an array, or a list of them, which is then cast to the output dtypes."""
        raise KernelError(f"foldlens has no kernel for {self.node.op}")

    def cost(self, *inputs: Any, **_: Any) -> Cost | None:
        """Facts in, a count of operations out."""
        return None

    def elements(self, *inputs: Any, **_: Any) -> Any:
        """The kernel for small integer tensors whose elements may be symbolic sizes or GAPs."""
        return self.kernel(*inputs)

    @classmethod
    def has(cls, part: Literal["shape", "kernel", "cost"]) -> bool:
        return getattr(cls, part) is not getattr(Op, part)

    def ranked(self, x: Fact, rank: int) -> Dims:
        """The sizes of an input that must have this rank."""
        if isinstance(x.shape, Unranked):
            dims = tuple(self.context.fresh() for _ in range(rank))
            self.context.assume(x.shape, dims)
            return dims
        if len(x.shape) != rank:
            raise ShapeError(f"Shape {format_shape(x.shape)} must be rank {rank} but is rank {len(x.shape)}")
        return x.shape

    def equate(self, first: Size, *others: Size) -> Size:
        """The one size that all of these must be."""
        for other in others:
            first = first if first == other else self.context.equate(first, other)
        return first

    def equate_shapes(self, first: Shape, *others: Shape) -> Shape:
        """The one shape that all of these must be."""
        for other in others:
            if isinstance(other, Unranked):
                self.context.assume(other, first)
            elif isinstance(first, Unranked):
                self.context.assume(first, other)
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
        if self.context.thorough and must_match(a, b):
            return self.equate(a, b)
        # An open size may be 1, so it cannot be learned to equal the other.
        if isinstance(a, int) or isinstance(b, int):
            return a if isinstance(a, int) else b
        return broadcast_size(a, b) if self.context.thorough else self.context.fresh()

    def dims_for_cost(self, x: Fact, rank: int) -> Dims:
        """The sizes of `x` at this rank: its own if it has that rank, else its minimum shape."""
        if x.rank == rank:
            return x.dims
        dims, guessed = minimum_shape(x.shape, rank)
        self.guessed |= guessed
        return dims

    def size_for_cost(self, x: Fact) -> Size:
        """The number of elements of `x`, which at an unknown rank is at least 1."""
        self.guessed |= x.rank is None
        return 1 if x.rank is None else x.size


def axis_in(axis: int, rank: int) -> int:
    """An axis that may count from the end, as an index from the start."""
    if not -rank <= axis < rank:
        raise ShapeError(f"Axis {axis} is out of range for rank {rank}")
    return axis % rank


OpClass = TypeVar("OpClass", bound=type[Op])


class Registry:
    """The declarations of one dialect, by the names of its ops."""

    def __init__(self) -> None:
        self.declared: dict[str, type[Op]] = {}

    def op(self, *names: str, family: Family) -> Callable[[OpClass], OpClass]:
        """Declare that a class is the meaning of these ops."""

        def register(declaration: OpClass) -> OpClass:
            declaration.family = family
            for name in names:
                assert name not in self.declared, f"{name} is declared twice"
                self.declared[name] = declaration
            return declaration

        return register

    def declare(self, name: str, base: type[Op], *, family: Family, **members: object) -> None:
        """Declare an op as one row of a table: `base`, with these class members filled in."""
        static = {key: staticmethod(each) if callable(each) else each for key, each in members.items()}
        self.op(name, family=family)(type(name, (base,), static))
