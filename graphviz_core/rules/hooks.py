"""What a dialect tells the shared rules: which ops have which interface, and how to make one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar, NamedTuple, TypeAlias

from graphviz_core.ir.dtypes import DType
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor
from graphviz_core.rules.context import Attribute, Operand
from graphviz_core.rules.intents import Become, Source
from graphviz_core.rules.interfaces import Interface

if TYPE_CHECKING:
    from graphviz_core.rules.check import Check
    from graphviz_core.rules.declaration import Rule


class Implementation(NamedTuple):
    interface: type[Interface]
    ops: str  # their names, between spaces
    read: "Callable[[Node, Check], Interface] | None" = None  # by default, its first inputs are the fields


# For the interfaces that `build` does not serve. Each takes the node, the check and the parts.
Builders: TypeAlias = Mapping[type[Interface], Callable[..., Become]]


class DialectHooks(ABC):
    dialect: ClassVar[str]
    index_dtype: ClassVar[DType]  # of a new constant that holds sizes or axes
    max_growth_bytes: ClassVar[int]  # the limit on a new constant that is larger than what it replaces
    size_condition: ClassVar[str] = "the result is no larger than the inputs, or under {limit:,} bytes"
    has_variables: ClassVar[bool] = False
    has_devices: ClassVar[bool] = False
    runs_in_part: ClassVar[bool] = False  # a run may fetch only some results, and feed only what those need
    stores_splats: ClassVar[bool] = False  # a file holds a repeated value only once
    aliasing_ops: ClassVar[frozenset[str]] = frozenset()  # the result is the buffer of the first input
    rounding_ops: ClassVar[frozenset[str]] = frozenset()  # the result is a float, but jumps like an integer
    unevaluated_ops: ClassVar[frozenset[str]] = frozenset()  # although they are pure
    copy_op: ClassVar[str | None] = None  # an identity whose result has a buffer of its own
    no_op: ClassVar[str | None] = None  # it does nothing, but can be waited for

    def __init__(self, implementations: Iterable[Implementation], builders: Builders) -> None:
        self.builders = builders
        self._by_op: dict[str, list[Implementation]] = {}
        self._interfaces: dict[str, set[type]] = {}  # by op, with their base classes
        for each in implementations:
            for op in each.ops.split():
                self._by_op.setdefault(op, []).append(each)
                self._interfaces.setdefault(op, set()).update(each.interface.__mro__)

    # Interfaces

    def implements(self, op: str, *interfaces: type[Interface]) -> bool:
        return op in self._interfaces and not self._interfaces[op].isdisjoint(interfaces)

    def ops_with(self, *interfaces: type[Interface]) -> tuple[str, ...]:
        return tuple(op for interface in interfaces for op in self._by_op if self.implements(op, interface))

    def read(self, node: Node, wanted: type[Interface], check: "Check") -> Interface:
        interface, _, read = next(each for each in self._by_op[node.op] if issubclass(each.interface, wanted))
        return (
            read(node, check) if read else interface(*check.operands(node)[: len(interface.__match_args__)])
        )

    @abstractmethod
    def build(
        self, interface: type[Interface], node: Node, parts: Sequence[Source | Attribute], check: "Check"
    ) -> Become:
        """The node as an op of this interface. `parts` are its data, and then its parameters."""

    def adopt(self, rule: "Rule", *, without: Sequence[str] = (), lookalikes: Sequence[str] = ()) -> "Rule":
        """A shared rule as one of this dialect's, for the ops that have its interfaces."""
        ops = tuple(op for op in self.ops_with(*rule.interfaces) if op not in without)
        return replace(rule, dialect=self.dialect, ops=ops, lookalikes=tuple(lookalikes))

    # Evaluation

    def stored_bytes(self, value: Tensor) -> int:
        return value.nbytes

    def replaced_bytes(self, node: Node, check: "Check") -> int:
        """Of the constants that the node reads, as far as its result may take their place."""
        return sum(x.value.nbytes for x in check.operands(node) if x.value)

    def workspaces(self, node: Node) -> Sequence[int]:
        """The outputs in which a kernel keeps what it likes."""
        return ()

    # Conditions of the dialect's own

    def may_be_random(self, node: Node) -> bool:
        """Although its signature says nothing of state."""
        return False

    @abstractmethod
    def require_worth_evaluating(self, node: Node, inputs: Sequence[Tensor], check: "Check") -> None:
        """The node could be evaluated on these inputs, but there may be a reason to leave it."""

    def can_return(self, x: Operand, check: "Check") -> bool:
        """Whether a function can give this tensor as one more result, with no identity in between."""
        return False

    def require_finite(self, node: Node, check: "Check") -> None:
        """A rule is about to take floats for neither NaN nor infinite."""
        check.fail("the numbers cannot be NaN or infinite", "they are {dtype}", dtype=check.dtype(node))
