"""What a function is called with. The shapes that its file stores are not checked, and may be wrong."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property, reduce

from graphviz_core.ir.calls import call_order, functions_of
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Function
from graphviz_core.ir.nodes import Node, Ref, StoredShape
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.meanings.joining import agreed, partial
from graphviz_core.rewriting.facts_over_time import FactsOverTime, Passed
from graphviz_core.rewriting.passes import Pass
from graphviz_core.rewriting.record import Record
from graphviz_core.rules.context import RuleContext


class Callers:
    """It takes in each graph once that is folded, so functions must be folded in its `order`."""

    def __init__(self, functions: Mapping[str, Function], under: Pass) -> None:
        self._functions = functions
        self._calls: defaultdict[str, list[Sequence[Fact]]] = defaultdict(list)
        self._pass = under

    @property
    def order(self) -> list[str]:
        """Callers first."""
        return self._call_order[0][::-1]

    def take_in(self, graph: Graph, record: Record) -> None:
        for node in graph if self._functions else ():
            for name in functions_of(node, self._functions):
                self._calls[name].append(_passed(node, record.contexts[self._pass], record.facts[self._pass]))

    def arguments(self, name: str) -> dict[str, Passed]:
        """For each argument, that on which all calls agree."""
        names, calls = self._functions[name].arguments, self._calls[name]
        if not calls or name in self._call_order[1] or any(len(call) != len(names) for call in calls):
            return dict.fromkeys(names, Passed(StoredShape(None)))
        sees_values = self._pass.sees_passed_constants
        return {
            argument: Passed(
                StoredShape(_shared_numbers(facts)), _shared_value(facts) if sees_values else None
            )
            for argument, *facts in zip(names, *calls, strict=True)
        }

    @cached_property
    def _call_order(self) -> tuple[list[str], set[str]]:
        return call_order(self._functions)


def _shared_value(facts: Sequence[Fact]) -> Tensor | None:
    first, *others = (fact.value for fact in facts)
    with suppress(FoldlensError):  # the file that holds a value may be missing
        if first and all(value and value.same_as(first) for value in others):
            return first
    return None


def _shared_numbers(facts: Sequence[Fact]) -> tuple[int | None, ...] | None:
    dims = reduce(agreed, [partial(fact.shape) for fact in facts])
    return None if dims is None else tuple(size if isinstance(size, int) else None for size in dims)


def _passed(node: Node, context: RuleContext, facts: FactsOverTime) -> Sequence[Fact]:
    """Nothing, if it is not known what the op passes, as for a dataset."""
    opset = context.opset
    traits, inputs = opset.traits(node), facts.inputs(node) or ()
    if node.name in context.malformed:
        return ()
    if traits.loop:  # the function that is inferred last gets what holds in every iteration
        name = opset.loop_condition(node) or node.attrs["body"].name
        inferred = facts.first.bodies.get(node.name, {}).get(name)
        return [inferred.fact(Ref(x)) for x in opset.functions[name].arguments] if inferred else ()
    if traits.choice:
        return inputs[1:]
    return inputs if traits.call else ()
