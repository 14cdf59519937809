"""The recorder through which a rule states its conditions. The code that decides also explains."""

from collections.abc import Sequence
from enum import Enum
from typing import NoReturn, TypeVar

from graphviz_core.ir.dtypes import DType
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.shapes import Dims, can_exist, is_static
from graphviz_core.ir.sizes import Size, equal
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.declaration import axis_in
from graphviz_core.rules.conditions import Condition, Lack
from graphviz_core.rules.context import Attribute, Operand, Parameter, RuleContext
from graphviz_core.rules.intents import Become, Source
from graphviz_core.rules.interfaces import Interface
from graphviz_core.rules.quirks import Quirk

Matched = TypeVar("Matched", bound=Interface)


class Miss(Exception):
    """A condition did not hold, so the rule does not fire here."""


class Check:
    def __init__(self, context: RuleContext, *, recording: bool = False) -> None:
        self.context = context
        self.graph = context.graph
        self.hooks = context.hooks
        self.prefix = context.prefix
        self.recording = recording
        self.conditions: list[Condition] = []
        self.caution: str | None = None
        self.pattern: tuple[str, ...] = ()

    @property
    def is_safe(self) -> bool:  # this and `scene` are the names by which users' rules know them
        return self.context.exact

    @property
    def scene(self) -> RuleContext:
        return self.context

    def has_quirk(self, quirk: Enum) -> bool:
        return quirk in self.context.quirks

    # Interfaces

    def implements(self, node: Node, *interfaces: type[Interface]) -> bool:
        """Whether it has any of these."""
        return self.hooks.implements(node.op, *interfaces)

    def match(self, node: Node, interface: type[Matched]) -> Matched:
        found = self.hooks.read(node, interface, self) if self.implements(node, interface) else None
        if not isinstance(found, interface):
            self.fail("{node} is a {kind}", "it is {op}", node=node, kind=interface.__name__, op=node.op)
        return found

    def build(self, interface: type[Interface], node: Node, *parts: Source | Attribute) -> Become:
        """The node becomes the dialect's op for this interface, on these data and then parameters."""
        if builder := self.hooks.builders.get(interface):
            return builder(node, self, *parts)
        return self.hooks.build(interface, node, parts, self)

    # Looking at the graph

    def operands(self, node: Node) -> list[Operand]:
        return [Operand(self.context, node, slot) for slot in range(len(node.inputs))]

    def result(self, node: Node, port: int = 0) -> Fact:
        return self.context.known.output(Ref(node.name, port))

    def dtype(self, node: Node) -> DType:
        return self.context.opset.output_dtypes(node)[0]

    def readers(self, node: Node, port: int | None = None) -> list[Node]:
        """The nodes that read an output, or any output, once for each input that does."""
        return [
            self.context.node(user.name)
            for user in self.graph.consumers(node.name)
            for ref in user.inputs
            if ref.node == node.name and port in (None, ref.port)
        ]

    # Stating conditions

    def require(
        self,
        holds: bool | None,
        template: str,
        found: str = "",
        /,
        *,
        blame: Parameter | Ref | None = None,
        lacks: Lack | None = None,
        open_sizes: tuple[Size, ...] = (),
        **values: object,
    ) -> None:
        """Go on only if this holds. `template` and `found` are filled in from `values`."""
        if self.recording:
            ref = blame.ref if isinstance(blame, Operand) else blame if isinstance(blame, Ref) else None
            self.conditions.append(Condition(holds, template, found, values, ref, lacks, open_sizes))
        if not holds:
            raise Miss

    def fail(self, template: str, found: str = "", /, **values: object) -> NoReturn:
        if self.recording:
            self.conditions.append(Condition(False, template, found, values))
        raise Miss

    def found(self, pattern: Sequence[Node]) -> None:
        """These nodes are what the rule would fuse, so "why not?" brings it up at each of them."""
        if self.recording:
            self.pattern = tuple(dict.fromkeys(node.name for node in pattern))

    def exact_if(self, holds: bool | None, template: str, *, otherwise: str) -> None:
        """An exact profile requires this. Any other goes on without it, with a caution."""
        if self.context.exact:
            self.require(holds, template)
        elif not holds:
            self.caution = otherwise

    def constant(self, operand: Parameter) -> Tensor:
        if isinstance(operand, Attribute):
            return operand.value
        value = operand.value
        if not self.recording and value is None:
            raise Miss
        found = "it is {value}" if value else "it comes from {op}"
        self.require(
            value is not None,
            "{x} is a constant",
            found,
            blame=operand,
            lacks="constant",
            x=operand,
            value=value,
            op=operand.producer.op,
        )
        assert value is not None
        return value

    def integers(self, operand: Parameter) -> list[int]:
        """The elements of a constant such as a list of axes."""
        return Fact.constant(self.constant(operand)).as_ints()

    def scalar(self, operand: Parameter) -> int:
        """The one element of a constant such as an index or a predicate."""
        return Fact.constant(self.constant(operand)).as_int()

    def as_tensor(self, sizes: object, dtype: DType) -> Tensor:
        """One size, or several, for a new constant."""
        value = Fact.holding(dtype, sizes).value
        if value is None:
            self.fail("the answer fits in {dtype}", "it is {answer}", dtype=dtype, answer=sizes)
        return value

    def ranked(self, tensor: Operand | Node) -> Dims:
        """The shape of an operand or of a node's result, whose rank must be known."""
        ref, fact = self._look_up(tensor)
        self._require_known(fact.rank is not None, "the rank of {x} is known", ref, fact)
        return fact.dims

    def static(self, tensor: Operand | Node) -> tuple[int, ...]:
        """The same, and every size must be known."""
        ref, fact = self._look_up(tensor)
        self._require_known(is_static(fact.shape), "every size of {x} is known", ref, fact)
        assert is_static(fact.shape)
        if not can_exist(fact.shape):
            self.fail("a tensor can have the shape of {x}", "it is {fact}", x=ref, fact=fact)
        return fact.shape

    def size_is(self, x: Operand, axis: int, size: Size, template: str) -> None:
        """`template` may use `{x}`, `{axis}` and `{size}`."""
        actual = x.fact.dims[axis_in(axis, len(x.fact.dims))]
        holds = equal(actual, size)
        self.require(
            holds,
            template,
            "{x} is {fact}",
            blame=x,
            lacks="shape" if holds is None else None,
            open_sizes=(actual,),
            x=x,
            axis=axis,
            size=size,
            fact=x.fact,
        )

    def same_shape(self, x: Operand, node: Node) -> None:
        """The operand must already have the shape of the node's result."""
        holds = shapes_agree(x.fact, self.result(node))
        is_open = not is_static(x.fact.shape)
        self.require(
            holds,
            "{x} has the shape of the result",
            "{x} is {fact} and the result is {result}",
            blame=x if is_open or holds is False else node.output(),
            lacks="shape" if holds is None else None,
            x=x,
            fact=x.fact,
            result=self.result(node),
        )

    def expendable(self, node: Node) -> None:
        preserved = node.name in self.context.preserved
        found = (
            ("it is fetched" if node.name in self.context.fetches else "it is preserved") if preserved else ""
        )
        template = "{node} is neither fetched nor an input"
        self.require(not preserved, template, found, blame=node.output(), node=node)

    def once(self, name: str) -> None:
        """Grappler tells that it has been here before from the node that it added."""
        if self.has_quirk(Quirk.ADDS_ONCE):
            self.require(name not in self.graph, "Grappler has not added {name} already", name=name)

    def _look_up(self, tensor: Operand | Node) -> tuple[Ref, Fact]:
        if isinstance(tensor, Operand):
            return tensor.ref, tensor.fact
        return tensor.output(), self.result(tensor)

    def _require_known(self, known: bool, template: str, ref: Ref, fact: Fact) -> None:
        self.require(known or None, template, "{x} is {fact}", blame=ref, lacks="shape", x=ref, fact=fact)


def shapes_agree(a: Fact, b: Fact) -> bool | None:
    """Whether two tensors have one shape on every run, on none, or neither (`None`)."""
    if a.rank is None or b.rank is None:
        return None
    if a.shape == b.shape:
        return True
    if a.rank != b.rank or any(equal(*pair) is False for pair in zip(a.dims, b.dims, strict=True)):
        return False
    return None
