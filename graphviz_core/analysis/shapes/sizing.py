"""Finding shapes that a graph accepts, for the inputs that leave sizes or their rank open."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, product
from typing import TypeAlias

from graphviz_core.analysis.shapes.inference import Inference, Solver
from graphviz_core.analysis.shapes.knowledge import EVERYTHING
from graphviz_core.analysis.shapes.unifier import Unifier
from graphviz_core.analysis.structure.frames import TOP
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node, Ref, StoredShape
from graphviz_core.ir.polynomials import Call, Expr, Symbol
from graphviz_core.ir.shapes import Dims
from graphviz_core.ir.sizes import Size, substitute

Shapes: TypeAlias = dict[str, tuple[int, ...]]
Sizes: TypeAlias = dict[Symbol, int]

BATCH = 2
USUAL_SIZES = (5, 32, 64, 224)  # small ones first, since they run faster
LARGEST_SIZE = 2048  # of those that are searched for one that the formulas allow
MAX_RANK = 5
MAX_ELEMENTS = 2**26  # of an input whose sizes are made up

# Stored shapes describe one run of the graph, and must not decide what else it accepts.
KNOWLEDGE = replace(EVERYTHING, saved_shapes=False)


def accepted_shapes(model: Model, fetches: Iterable[str]) -> Iterator[Shapes]:
    """Whole shapes for the open inputs that the fetches need, best first."""
    inputs = OpenInputs.of(model, fetches)
    for sizes in inputs.accepted_sizes():
        shapes = inputs.shapes(sizes)
        yield {name: shape for name, shape in shapes.items() if _declared(model, name) != shape}


@dataclass(frozen=True)
class OpenInputs:
    """The inputs that some fetches need, each with a rank, and what the graph demands of their sizes."""

    model: Model
    fetches: tuple[str, ...]
    inference: Inference
    equations: Mapping[Expr, int]  # as when a dense layer fixes the size of a flattened image
    unranked: tuple[str, ...] = ()  # the inputs whose rank was chosen
    batches: tuple[int | None, ...] = (BATCH, None, 1)  # for a first axis, best first; `None` is as any other
    usual_sizes: tuple[int, ...] = USUAL_SIZES

    @staticmethod
    def of(
        model: Model, fetches: Iterable[str], fixed: Shapes | None = None, least_rank: int = 0
    ) -> "OpenInputs":
        """An input of unknown rank gets the lowest rank, from `least_rank` on, to which no node objects."""
        found = _inferred(_redeclared(model, fixed or {}), tuple(fetches))
        unranked = []
        for name in found.names:
            if found.inference.fact(Ref(name)).rank is None:
                unranked.append(name)
                ranks = [*range(least_rank, MAX_RANK + 1), *range(least_rank)]
                ranked = (found._with({name: (None,) * rank}) for rank in ranks)
                found = next(filter(found._is_no_worse, ranked), None) or found._with({name: ()})
        return replace(found, unranked=tuple(unranked))

    @cached_property
    def names(self) -> list[str]:
        """An input with a default needs no value, and a handle cannot be given one."""
        needed = self.model.main.needed_by(self.fetches)
        return [
            node.name
            for node in self.model.main
            if self.model.opset.traits(node).input and node.name in needed and not node.inputs
            if self.inference.fact(node.output()).dtype.kind not in ("handle", "unknown")
        ]

    @cached_property
    def symbols(self) -> list[Symbol]:
        sizes = [size for dims in self._dims.values() for size in dims if isinstance(size, Expr)]
        return list(dict.fromkeys(symbol for size in sizes for symbol in sorted(size.symbols, key=str)))

    def shapes(self, sizes: Sizes) -> Shapes:
        def number(size: Size) -> int:
            value = substitute(size, sizes)
            return max(value, 0) if isinstance(value, int) else BATCH

        return {name: tuple(map(number, dims)) for name, dims in self._dims.items()}

    def accepted_sizes(self) -> Iterator[Sizes]:
        """Values of the symbols that bring no shape error, and shrink no tensor to nothing."""
        demanded: Sizes = {}
        tried = []
        for likely in self.likely_sizes():
            while (sizes := likely | demanded) not in tried:
                tried.append(sizes)
                if not sizes or not (objector := self.objector_to(self.shapes(sizes))):
                    yield sizes
                else:
                    demanded = self._size_demanded_by(objector, sizes) | demanded

    def objector_to(self, shapes: Shapes) -> Node | None:
        """The first node that inputs of these shapes would give a shape error."""
        return self._first_objector(self._with(shapes))

    def likely_sizes(self) -> Iterator[Sizes]:
        """Those that the formulas allow. A first axis is taken for a batch, and then for any other size."""
        symbols, formulas, seen = self.symbols, self._formulas(), []
        step = _common_multiple_of_divisors(formulas)

        def is_allowed(sizes: Sizes) -> bool:
            return (
                all(_may_be(substitute(formula, sizes), value) for formula, value in self.equations.items())
                and not any(_is_empty(substitute(formula, sizes)) for formula in formulas)
                and (not sizes or max(map(math.prod, self.shapes(sizes).values())) <= MAX_ELEMENTS)
            )

        for batch in self.batches:
            for candidates, most in (((*self.usual_sizes, step), None), (range(1, LARGEST_SIZE + 1), 1)):
                spread = (
                    {s: batch if batch and s.axis == 0 else size for s in symbols} for size in candidates
                )
                for sizes in islice(filter(is_allowed, spread), most):
                    if sizes not in seen:
                        seen.append(sizes)
                        yield sizes

    @cached_property
    def _dims(self) -> dict[str, Dims]:
        facts = {name: self.inference.fact(Ref(name)) for name in self.names}
        return {name: fact.dims if fact.rank else () for name, fact in facts.items()}

    def _formulas(self) -> set[Expr]:
        """The sizes of the tensors that carry data. A list of axes, say, may well be empty."""
        needed = self.model.main.needed_by(self.fetches)
        facts = [fact for name in needed for fact in self.inference.outputs[name] if fact.dtype.is_inexact]
        return {size for fact in facts if fact.rank for size in fact.dims if isinstance(size, Expr)}

    def _with(self, shapes: Mapping[str, tuple[int | None, ...]]) -> "OpenInputs":
        return _inferred(_redeclared(self.model, shapes), self.fetches)

    def _is_no_worse(self, other: "OpenInputs") -> bool:
        """At some ranks the only size that fits is 0."""
        emptied = any(0 in dims and 0 not in self._dims[name] for name, dims in other._dims.items())
        return not emptied and self._first_objector(other) is None

    def _first_objector(self, other: "OpenInputs") -> Node | None:
        """A node that has a shape error there, and none here."""
        objectors = other._faulty_nodes - self._faulty_nodes
        return next((node for node in self.inference.order if node.name in objectors), None)

    @cached_property
    def _faulty_nodes(self) -> set[str]:
        """Those that are sure to run. A branch may be there for just the sizes that the other rejects."""
        faulty = {found.node for found in self.inference.diagnostics if found.severity == "error"}
        needed, places = self.model.main.needed_by(self.fetches), self.inference.places
        return {name for name in faulty & needed if not places.get(name, TOP).branches}

    def _size_demanded_by(self, node: Node, sizes: Sizes) -> Sizes:
        """Inference learns nothing from a broadcast or a convolution, which accept several sizes.

        So each open size of the node's inputs is tried at the numbers among the others, and at the number
        of elements in one row of its result, which is what a Reshape asks for.
        """
        facts, opset = self.inference.inputs(node), self.inference.opset
        dims = [size for fact in facts if fact.rank for size in fact.dims]
        rows = [fact.dims for fact in self.inference.outputs[node.name] if fact.rank]
        dims += [math.prod(size for size in row if isinstance(size, int)) for row in rows]
        is_convolution = getattr(opset.declaration(node.op), "family", None) == "convolution"
        # The fewest channels make a plain convolution, and a 1 makes a dull broadcast.
        numbers = sorted(
            {size for size in dims if isinstance(size, int) and size}, reverse=not is_convolution
        )
        # A mask's length may have a name of its own, and yet be that of the past plus that of the present.
        sums = [substitute(size, sizes) for size in dims if isinstance(size, Expr) and len(size.terms) > 1]
        numbers += [size for size in sums if isinstance(size, int) and size > 0]
        symbols = [symbol for symbol in sizes if Expr.of(symbol) in dims]
        solver = Solver(opset, Graph({}), KNOWLEDGE)
        for symbol, number in product(symbols, numbers):
            unifier = Unifier()
            unifier.sizes.update((sizes | {symbol: number}).items())
            _, diagnostics = solver.infer_node(node, list(map(unifier.fact, facts)))
            if not any(found.severity == "error" for found in diagnostics):
                return {symbol: number}
        return {}


def _redeclared(model: Model, shapes: Mapping[str, tuple[int | None, ...]]) -> Model:
    nodes = dict(model.main.nodes)
    for name in shapes.keys() & nodes.keys():
        nodes[name] = model.opset.with_declared_shape(nodes[name], StoredShape(shapes[name]))
    return replace(model, main=Graph(nodes))


def _inferred(model: Model, fetches: tuple[str, ...]) -> OpenInputs:
    solver = Solver(model.opset, model.main, KNOWLEDGE)
    inference = solver.solve(fetches)
    return OpenInputs(model, fetches, inference, solver.unifier.formulas)


def _declared(model: Model, name: str) -> tuple[int | None, ...] | None:
    shape = model.main[name].attrs.get("shape")
    return shape.dims if isinstance(shape, StoredShape) else None


def _may_be(size: Size, value: int) -> bool:
    return isinstance(size, Expr) or size == value


def _is_empty(size: Size) -> bool:
    return isinstance(size, int) and size <= 0


def _common_multiple_of_divisors(formulas: Iterable[Expr]) -> int:
    """A size at which every division comes out even, as a Reshape to `[-1, 784]` demands."""
    calls = [atom for formula in formulas for atom in formula.atoms if isinstance(atom, Call)]
    divisors = [call.arguments[1] for call in calls if call.function == "//"]
    return math.lcm(*(divisor for divisor in divisors if isinstance(divisor, int)))
