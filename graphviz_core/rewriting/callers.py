"""The shapes that a function is called with. Those that its file stores are not checked, and may be wrong."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property, reduce

from graphviz_core.rewriting.graph_rewriter import Record
from graphviz_core.ir.calls import call_order, functions_of
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.models import Function
from graphviz_core.ir.nodes import Node, Ref, StoredShape
from graphviz_core.dialects.tensorflow.ops.calls import Call, Choice, While
from graphviz_core.ops.joining import agreed, partial


class Callers:
    """It takes in each graph once that is folded, so functions must be folded in its `order`."""

    def __init__(self, functions: Mapping[str, Function], main: Record) -> None:
        self._functions = functions
        self._calls: defaultdict[str, list[Sequence[Fact]]] = defaultdict(list)
        self.take_in(main)

    @property
    def order(self) -> list[str]:
        """Callers first."""
        return self._call_order[0][::-1]

    def take_in(self, record: Record) -> None:
        for node in record.scene.graph if self._functions else ():
            for name in functions_of(node, self._functions):
                self._calls[name].append(_passed(node, record))

    def arguments(self, name: str) -> dict[str, StoredShape]:
        """For each argument, the numbers on which all calls agree."""
        names, calls = self._functions[name].arguments, self._calls[name]
        if not calls or name in self._call_order[1] or any(len(call) != len(names) for call in calls):
            return dict.fromkeys(names, StoredShape(None))
        return {
            argument: StoredShape(_shared_numbers(facts))
            for argument, *facts in zip(names, *calls, strict=True)
        }

    @cached_property
    def _call_order(self) -> tuple[list[str], set[str]]:
        return call_order(self._functions)


def _shared_numbers(facts: Sequence[Fact]) -> tuple[int | None, ...] | None:
    dims = reduce(agreed, [partial(fact.shape) for fact in facts])
    return None if dims is None else tuple(size if isinstance(size, int) else None for size in dims)


def _passed(node: Node, record: Record) -> Sequence[Fact]:
    """Nothing, if it is not known what the op passes, as for a dataset."""
    opset = record.scene.opset
    kind, inputs = opset.declaration(node.op), record.known.inputs(node) or ()
    if node.name in record.scene.malformed:
        return ()
    if issubclass(kind, While):  # its condition is inferred last, with what holds on every turn
        name = node.attrs["cond"].name
        condition = record.known.first.bodies.get(node.name, {}).get(name)
        return [condition.fact(Ref(x)) for x in opset.functions[name].arguments] if condition else ()
    if issubclass(kind, Choice):
        return inputs[1:]
    return inputs if issubclass(kind, Call) else ()
