"""The sizes and shapes for the inputs that are worth trying as a remedy."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice

from graphviz_core.analysis.inspection import Inspection
from graphviz_core.analysis.shapes.inference import Inference, infer
from graphviz_core.analysis.shapes.new_inputs import with_inputs
from graphviz_core.analysis.shapes.sizing import BATCH, LARGEST_SIZE, USUAL_SIZES, accepted_shapes
from graphviz_core.analysis.shapes.symbols import Symbols
from graphviz_core.explain.why.causes import Cause
from graphviz_core.explain.why.remedy import Remedy
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.nodes import Ref, StoredShape
from graphviz_core.ir.polynomials import Expr
from graphviz_core.ir.shapes import Dims
from graphviz_core.ir.sizes import substitute
from graphviz_core.ir.wording import only_if, plural, short_name
from graphviz_core.rewriting.attempts import Attempt

GUESSED_RANKS = (2, 4, 1, 3)  # for an input that declares none, the commonest first
MOST_ACCEPTED = 2  # sets of sizes; each costs a folding run
MOST_NAMED = 4  # sizes or inputs in one remedy's words


class SizeRemedies:
    """The plainest first: what a rule asks for, then all ones, then sizes that the network takes."""

    def __init__(self, inspection: Inspection, misses: Sequence[Attempt], causes: Sequence[Cause]) -> None:
        self._inspection = inspection
        self._model, self._fetches = inspection.model, inspection.fetches
        self._wanted = [dims for miss in misses if (dims := _sizes_wanted_by(miss))]
        self._symbols = [cause.symbol.text for cause in causes if cause.symbol]
        self._unranked = [cause.node for cause in causes if cause.kind == "open-rank"]
        self._blamed = {cause.node for cause in causes if cause.kind in ("open-size", "open-rank")}
        self._causes = causes

    def __iter__(self) -> Iterator[Remedy]:
        seen: list[list[str]] = [[]]
        for remedy in self._candidates():
            if remedy.argv not in seen:
                seen.append(remedy.argv)
                yield remedy

    def _candidates(self) -> Iterator[Remedy]:
        yield from filter(self._is_accepted, (_remedy(dims, {}) for dims in self._wanted))
        ones = [
            _remedy(dict.fromkeys(self._symbols, 1), dict.fromkeys(self._unranked, (1,) * rank))
            for rank in (GUESSED_RANKS if self._unranked else [0])
        ]
        yield from islice(filter(self._is_accepted, ones), 1)
        # Where no open size is to blame, one set is enough to show that it was not a hidden one.
        for shapes in islice(
            accepted_shapes(self._model, self._fetches), MOST_ACCEPTED if self._blamed else 1
        ):
            single = {name: _one_example(shape) for name, shape in shapes.items()}
            shapes = single if self._is_accepted(self._from_shapes(single)) else shapes
            blamed = {name: shape for name, shape in shapes.items() if name in self._blamed}
            every = self._from_shapes(shapes)
            demanding = [_remedy({**every.dims, **dims}, every.inputs) for dims in self._wanted]
            yield from (self._from_shapes(blamed), every, *filter(self._is_accepted, demanding))

        for tensors in (self._inputs_with_defaults(), self._outputs_of_readers()):
            facts = {ref.short: self._inspection.inference.fact(ref) for ref in tensors}
            ranked = {name: fact.dims for name, fact in facts.items() if fact.rank is not None}
            fillings = (
                _remedy({}, {name: _filled(dims, size) for name, dims in ranked.items()})
                for size in (1, *USUAL_SIZES)
            )
            yield from islice(filter(self._is_accepted, fillings), 1)

    def _inputs_with_defaults(self) -> list[Ref]:
        """Those on a path of blame. They need no value, so `accepted_shapes` gives them no shape."""
        nodes = (self._model.main.get(name) for cause in self._causes for name in cause.path)
        return [node.output() for node in nodes if node and self._model.opset.traits(node).has_default]

    def _outputs_of_readers(self) -> list[Ref]:
        graph = self._model.main
        readers = [
            cause.node
            for cause in self._causes
            if cause.node in graph and self._model.opset.traits(graph[cause.node]).streams
        ]
        read = {
            ref
            for name in readers
            for user in graph.consumers(name)
            for ref in user.inputs
            if ref.node == name
        }
        return sorted(read, key=lambda ref: (ref.node, ref.port))

    def _from_shapes(self, shapes: Mapping[str, tuple[int, ...]]) -> Remedy:
        """By the names of the open sizes where an input declares them, as a user would set them."""
        stored = {name: self._model.main[name].attrs.get("shape") for name in shapes}
        declared = {
            name: shape.dims
            for name, shape in stored.items()
            if isinstance(shape, StoredShape) and shape.dims
        }
        dims = {
            text: shapes[symbol.node][symbol.axis]
            for text, symbol in Symbols(self._model.main, self._model.opset).of_inputs.items()
            if symbol.node in declared
            and symbol.axis is not None
            and declared[symbol.node][symbol.axis] is None
        }
        return _remedy(dims, {name: shape for name, shape in shapes.items() if name not in declared})

    def _is_accepted(self, remedy: Remedy) -> bool:
        with suppress(FoldlensError):  # a size that the graph contradicts
            if remedy.argv:
                sized = infer(
                    with_inputs(self._model, remedy.inputs, remedy.dims, self._fetches), self._fetches
                )
                return _faulty(sized) <= _faulty(self._inspection.inference)
        return False


def _sizes_wanted_by(miss: Attempt) -> dict[str, int]:
    """If the rule needs `height//8` to be 1, that is a height of 8."""
    condition = miss.conditions[-1]
    wanted = condition.values.get("size")
    for formula in condition.open_sizes:
        if isinstance(wanted, int) and isinstance(formula, Expr):
            symbols = sorted(symbol for symbol in formula.symbols if symbol.axis is not None)
            for size in (wanted, *range(1, LARGEST_SIZE + 1)):
                if substitute(formula, dict.fromkeys(symbols, size)) == wanted:
                    return {symbol.text: size for symbol in symbols}
    return {}


def _filled(dims: Dims, size: int) -> tuple[int, ...]:
    """An open first axis is taken for a batch."""
    return tuple(own if isinstance(own, int) else size if axis else 1 for axis, own in enumerate(dims))


def _one_example(shape: tuple[int, ...]) -> tuple[int, ...]:
    """More rules fire on a batch of 1."""
    return (1, *shape[1:]) if shape[:1] == (BATCH,) else shape


def _faulty(inference: Inference) -> set[str]:
    """The nodes with a shape error, and those whose data has shrunk to nothing."""
    return {found.node for found in inference.diagnostics if found.severity == "error" and found.node} | {
        name
        for name, facts in inference.outputs.items()
        if any(fact.dtype.is_inexact and fact.rank and 0 in fact.dims for fact in facts)
    }


def _remedy(dims: Mapping[str, int], inputs: Mapping[str, Sequence[int]]) -> Remedy:
    by_size = {size: [name for name in dims if dims[name] == size] for size in dims.values()}
    sizes = ", ".join(f"{' and '.join(names)} at {size}" for size, names in by_size.items())
    shapes = " and ".join(f"{short_name(name)} as {list(shape)}" for name, shape in inputs.items())
    words = ", and ".join(
        [
            *only_if(
                inputs, f"declare {shapes if len(inputs) <= MOST_NAMED else plural(len(inputs), 'shape')}"
            ),
            *only_if(dims, f"fix {sizes if len(dims) <= MOST_NAMED else plural(len(dims), 'open size')}"),
        ]
    )
    return Remedy(words[:1].upper() + words[1:], dims, inputs)
