"""How an op is declared: one class holds its shape function, its kernel and its cost."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeAlias, TypeVar

from graphviz_core.ir.dtypes import DType
from graphviz_core.ir.facts import Fact, NotKnown
from graphviz_core.ir.nodes import OMITTED_INPUTS, Node, with_gaps
from graphviz_core.ir.shapes import ShapeError as ShapeError
from graphviz_core.ir.shapes import Unranked
from graphviz_core.ir.sizes import Size
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.arithmetic import Arithmetic
from graphviz_core.ops.context import CostContext, RunContext, ShapeContext
from graphviz_core.ops.traits import Family

# A shape function gives one of these for an op with one output, and a list of them otherwise.
# `None` is a new unknown: in a tuple a size, and on its own a rank. A Fact passes on a value too.
Output: TypeAlias = tuple[Size | None, ...] | Unranked | Fact | None
Inferred: TypeAlias = Output | list[Output]


class KernelError(Exception):
    """A runtime's kernel would refuse these values, or foldlens cannot compute the result."""


class Unsupported(KernelError):
    """The graph may be right, but running it is beyond foldlens."""


@dataclass(frozen=True, slots=True)
class Cost:
    ops: Size  # a multiply-add counts as 2
    rule: str  # how they are counted, in words: "2 × rows × inner × columns"
    unknown_shapes: bool = False
    note: str | None = None  # for example, where a shape was taken from
    moves_data: bool = True  # false for an op that only relabels a buffer


FREE = Cost(0, "no arithmetic, and no copy", moves_data=False)
COPY = Cost(0, "no arithmetic: it only moves data")


class Op:
    """What one op means. An instance stands for one node.

    `shape`, `kernel` and `cost` each take one argument per input of the node, `shape` and `cost` after
    a context. Leave out what is not modelled, and it is reported as unknown.
    In `shape` and `cost`, `NotKnown` may be left to rise.
    """

    family: ClassVar[Family | None] = None  # none, until it is declared
    elementwise: ClassVar[bool] = False  # each result depends only on the broadcast elements at its place
    rearranges: ClassVar[bool] = False  # every element of every output is a copy of one from input 0
    symbolic: ClassVar[bool] = False  # `elements` works on object arrays of sizes
    writes_variable: ClassVar[bool] = False
    costs_any_inputs: ClassVar[bool] = False  # `cost` counts from whatever inputs the node has
    quantized_inputs: ClassVar[Container[int]] = ()  # the slots at which integers stand for floats
    weight_attributes: ClassVar[tuple[str, ...]] = ()  # lists or tensors of what it has learned

    arithmetic = Arithmetic()  # a declaration may state it, or leave it to the op set

    def __init__(self, node: Node, dtypes: Sequence[DType]) -> None:
        self.node = node
        self.attrs = node.attrs
        self.dtypes = dtypes  # of the outputs

    def shape(self, context: ShapeContext, *inputs: Any, **_: Any) -> Inferred:
        """Facts in, shapes out."""
        raise NotKnown

    def kernel(self, *inputs: Any, **_: Any) -> Any:
        """Arrays in; out comes an array, or a list of them, which is then cast to the output dtypes."""
        raise Unsupported(f"foldlens has no kernel for {self.node.op}")

    def run(self, context: RunContext, *inputs: Any, **_: Any) -> list[Tensor]:
        """Tensors in and out, for an op with state, handles or chance. Only the interpreter calls it."""
        return context.evaluate()

    def cost(self, context: CostContext, *inputs: Any, **_: Any) -> Cost | None:
        """Facts in, a count of operations out."""
        return None

    def doubt(self, inputs: Sequence[Tensor]) -> str | None:
        """As a caveat of its `arithmetic`, for one that depends on the node's attributes."""
        return None

    def elements(self, *inputs: Any, **_: Any) -> Any:
        """The kernel for small integer tensors whose elements may be symbolic sizes or GAPs."""
        return self.kernel(*inputs)

    def choices(self, slot: int, inputs: Sequence[Fact]) -> Size | None:
        """How many values the input at this slot may take, if it is an index. May raise as `shape` does."""
        return None

    def unpacked(self, slot: int, stored: Fact) -> Size:
        """How many numbers one of its `quantized_inputs` stands for: a byte may hold several."""
        return stored.size

    def arguments(self, inputs: Sequence[Any]) -> Sequence[Any]:
        """What the methods above take: `None` stands for an optional input that the node leaves out."""
        return with_gaps(inputs, self.attrs, None) if OMITTED_INPUTS in self.attrs else inputs

    @classmethod
    def has(cls, part: Literal["shape", "kernel", "run", "cost"]) -> bool:
        return getattr(cls, part) is not getattr(Op, part)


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
