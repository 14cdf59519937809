"""Inference through the body of a loop: what holds in every iteration, and what holds after the last."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from graphviz_core.dialects.onnx.ops.sequence_facts import Elements, is_sequence
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.polynomials import Symbol
from graphviz_core.ir.sizes import Expr, Size, is_positive
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Output
from graphviz_core.ops.meanings.calls import invariant
from graphviz_core.ops.meanings.joining import PartialShape, partial


@dataclass(frozen=True)
class Iteration:
    """Any one of them."""

    initial: Sequence[Fact]
    before: Sequence[Fact]  # the states as it starts
    results: Sequence[Fact]  # the states as it ends, and then the others
    outer: frozenset[Symbol]  # those from outside the loop, which are the same in every iteration

    @staticmethod
    def of(
        context: ShapeContext,
        initial: Sequence[Fact],
        inputs: Iterable[Fact],
        iterate: Callable[[list[Fact]], list[Fact]],
    ) -> "Iteration":
        """`inputs` are all that the body can see. Raises `NotKnown`."""
        outer = frozenset(symbol for fact in inputs for symbol in _symbols_in(fact))
        start = list(initial)
        if any(Elements.of(fact).length == 0 for fact in start):
            # Anything is true of the elements of an empty sequence, so take what the body puts in.
            for slot, (fact, result) in enumerate(zip(initial, iterate(start), strict=False)):
                if Elements.of(fact).length == 0:
                    start[slot] = Elements(0, _steady(Elements.of(result).shape, outer)).fact(fact.dtype)
        # A symbol for each length shows by how much an iteration changes it.
        lengths = [context.fresh() if is_sequence(fact.dtype) else None for fact in start]
        results: list[Fact] = []

        def at_any_length(facts: Sequence[Fact]) -> list[Fact]:
            pairs = zip(facts, lengths, strict=False)
            return [x if n is None else Elements(n, Elements.of(x).shape).fact(x.dtype) for x, n in pairs]

        def step(state: list[Fact]) -> list[Fact]:
            results[:] = iterate(state)
            return at_any_length(results)

        return Iteration(initial, invariant(context, at_any_length(start), step), results, outer)

    def steady(self, fact: Fact) -> PartialShape:
        """The sizes that a tensor of the body has in every iteration."""
        return _steady(partial(fact.shape), self.outer)

    def after(self, count: Size) -> list[Output]:
        """The states after so many iterations."""
        if count == 0:
            return [*self.initial]
        return [
            self._final(*facts, count) for facts in zip(self.initial, self.before, self.results, strict=False)
        ]

    def _final(self, initial: Fact, before: Fact, result: Fact, count: Size) -> Fact:
        last = result if is_positive(count) else before
        if is_sequence(last.dtype):
            first, old, new = (Elements.of(fact).length for fact in (initial, before, result))
            elements = Elements(self._grown(first, old, new, count), Elements.of(last).shape)
            return replace(elements.fact(last.dtype), saved=result.saved)
        if not before.rank or not before.rank == result.rank == initial.rank:
            return last
        grown = [
            self._grown(*sizes, count) for sizes in zip(initial.dims, before.dims, result.dims, strict=True)
        ]
        dims = tuple(size if new is None else new for size, new in zip(last.dims, grown, strict=True))
        return last if dims == last.dims else replace(last.without_value(), shape=dims)

    def _grown(self, first: Size | None, old: Size | None, new: Size | None, count: Size) -> Size | None:
        """A size to which every iteration adds the same."""
        if first is None or old is None or new is None or not _is_steady(new - old, self.outer):
            return None
        return first + (new - old) * count


def _steady(dims: PartialShape, outer: frozenset[Symbol]) -> PartialShape:
    return dims and tuple(size if size is not None and _is_steady(size, outer) else None for size in dims)


def _is_steady(size: Size, outer: frozenset[Symbol]) -> bool:
    return isinstance(size, int) or outer.issuperset(size.symbols)


def _symbols_in(fact: Fact) -> Iterator[Symbol]:
    sizes = [*(fact.dims if fact.rank else ()), *(() if fact.elements is None else fact.elements.flat)]
    yield from (symbol for size in sizes if isinstance(size, Expr) for symbol in size.symbols)
    for held in fact.contents:
        yield from _symbols_in(held)
