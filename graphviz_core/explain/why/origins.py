"""Where the unknowns of a graph come from. A size that is born at a Reshape may still be an input's doing."""

from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import TypeAlias

from graphviz_core.analysis.inspection import Inspection
from graphviz_core.analysis.shapes.inference import Inference, infer
from graphviz_core.analysis.shapes.inputs import with_sizes
from graphviz_core.analysis.shapes.sizing import accepted_shapes
from graphviz_core.analysis.shapes.small_values import is_small
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.facts import GAP, Fact
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.polynomials import Expr, Symbol
from graphviz_core.ir.shapes import is_static

Origin: TypeAlias = Symbol | str  # an open size of an input, or the node at which an unknown starts

MAX_ORIGINS = 8  # that are kept for each node


class Origins:
    """For the main graph as it was loaded."""

    def __init__(self, inspection: Inspection) -> None:
        self._inspection = inspection
        self._inference = inspection.inference
        # For each node, its origins, each with the next node on the way there.
        self._ways: dict[str, dict[Origin, str | None]] = {}
        self._traced = iter(self._inference.order)

    def of(self, name: str) -> list[Origin]:
        """The reasons why this node's rank, sizes or small values are not known."""
        while name not in self._ways and (node := next(self._traced, None)):
            self._ways[node.name] = self._trace(node)
        return list(self._ways.get(name, ()))

    def path(self, name: str, origin: Origin) -> tuple[str, ...]:
        path = [name]
        while step := self._ways.get(path[-1], {}).get(origin):
            path.append(step)
        return (*path, origin.node) if isinstance(origin, Symbol) and origin.node not in path else tuple(path)

    def _trace(self, node: Node) -> dict[Origin, str | None]:
        outputs = self._inference.outputs[node.name]
        if not any(map(_is_open, outputs)):
            return {}
        symbols = sorted({symbol for fact in outputs for symbol in symbols_in(fact)})
        if (
            self._inference.opset.traits(node).input
            and symbols
            and all(symbol.axis is not None for symbol in symbols)
        ):
            return dict.fromkeys(symbols)
        operands = zip(node.inputs, self._inference.inputs(node), strict=True)
        leads = {ref.node: fact for ref, fact in operands if _is_open(fact)}
        needs_data = False
        if leads and not all(is_static(fact.shape) for fact in outputs):
            needs_data = self._needs_data(node)
            # Of the values, only integers make a shape. And if the data decides, no other shape does.
            leads = {
                name: fact
                for name, fact in leads.items()
                if (fact.dtype.is_integer if is_static(fact.shape) else not needs_data)
            }
        ways: dict[Origin, str | None] = {}
        for name in leads:
            ways |= {origin: name for origin in self._ways.get(name, ()) if origin not in ways}
        if needs_data or not ways:
            ways[node.name] = None
        return dict(islice(ways.items(), MAX_ORIGINS))

    def _needs_data(self, node: Node) -> bool:
        """Whether its shape stays open even when its inputs' shapes are known, as that of a Where does."""
        outputs = self._inference.outputs[node.name]
        is_born_here = any(
            fact.rank is None or any(symbol.node == node.name for symbol in symbols_in(fact))
            for fact in outputs
        )
        return (
            is_born_here
            and all(is_static(fact.shape) for fact in self._sized.inputs(node))
            and not all(is_static(fact.shape) for fact in self._sized.outputs[node.name])
        )

    @cached_property
    def _sized(self) -> Inference:
        """With some sizes for the inputs that the graph accepts, if any are found."""
        model, fetches = self._inspection.model, self._inspection.fetches
        with suppress(FoldlensError):
            if shapes := next(accepted_shapes(model, fetches), None):
                return infer(with_sizes(model, shapes, fetches=fetches), fetches)
        return self._inference


def symbols_in(fact: Fact) -> set[Symbol]:
    """Those in its shape, and those in its elements."""
    sizes = [*(fact.dims if fact.rank else ()), *(() if fact.elements is None else fact.elements.flat)]
    return {symbol for size in sizes if isinstance(size, Expr) for symbol in size.symbols}


def _is_open(fact: Fact) -> bool:
    """Its shape is not known, or its value is not and it is small enough to be part of a shape."""
    if not is_static(fact.shape):
        return True
    if fact.value is not None or fact.rank not in (0, 1) or not is_small(fact.shape):
        return False
    return fact.elements is None or any(size is GAP or isinstance(size, Expr) for size in fact.elements.flat)
