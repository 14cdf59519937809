"""Giving a model's inputs the sizes that the user asks for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from graphviz_core.analysis.shapes.inference import Solver, infer
from graphviz_core.analysis.shapes.knowledge import CERTAIN, EVERYTHING
from graphviz_core.analysis.shapes.unifier import Contradiction, Unifier
from graphviz_core.ir.errors import FoldlensError, no_such
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node, Ref, StoredShape
from graphviz_core.ir.shapes import Dims, format_shape
from graphviz_core.ops.meanings.joining import numbers_of

InputShapes: TypeAlias = Mapping[str, Sequence[int | None]]


def input_nodes(model: Model) -> list[Node]:
    return [node for node in model.main if model.opset.traits(node).input]


def with_sizes(
    model: Model,
    inputs: InputShapes | None = None,
    dims: Mapping[str, int] | None = None,
    fetches: Iterable[str] = (),
) -> Model:
    """The model with its placeholders redeclared: first by whole shapes, then by the values of symbols.

    Sizes that the inputs' declarations rule out are refused, as are those that the fetches rule out.
    """
    fetches = tuple(fetches)
    if inputs:
        shapes = {_input_named(model, name).name: sizes for name, sizes in inputs.items()}
        unsized, model = model, _redeclared(model, shapes)
        _check_against_consumers(unsized, shapes, fetches)
    if dims:
        model = _redeclared(model, _shapes_for(model, dims, fetches))
    return model


def _input_named(model: Model, name: str) -> Node:
    node = model.main.get(model.find_tensor(name).node)
    if node is None or not model.opset.traits(node).input:
        raise no_such("input", name, [node.name for node in input_nodes(model)])
    return node


def _redeclared(model: Model, shapes: InputShapes) -> Model:
    nodes = dict(model.main.nodes)
    for name, dims in shapes.items():
        nodes[name] = replace(nodes[name], attrs={**nodes[name].attrs, "shape": _narrowed(nodes[name], dims)})
    return replace(model, main=Graph(nodes))


def _check_against_consumers(model: Model, shapes: InputShapes, fetches: Iterable[str]) -> None:
    inference, unifier = infer(model, fetches, CERTAIN), Unifier()
    for name, dims in shapes.items():
        needed = unifier.shape(inference.fact(Ref(name)).shape)
        if isinstance(needed, tuple) and not _fits(dims, needed, unifier):
            raise FoldlensError(
                f"The graph needs the input {name!r} to be {format_shape(needed)}, not {_text(dims)}"
            )


def _fits(dims: Sequence[int | None], needed: Dims, unifier: Unifier) -> bool:
    try:
        unifier.learn_all((a, b) for a, b in zip(dims, needed, strict=False) if a is not None)
    except Contradiction:
        return False
    return len(dims) == len(needed)


def _narrowed(node: Node, dims: Sequence[int | None]) -> StoredShape:
    if any(size is not None and not 0 <= size < 2**63 for size in dims):
        raise FoldlensError(
            f"The input {node.name!r} cannot have the shape {_text(dims)}: a size is out of range"
        )
    declared = node.attrs.get("shape")
    declared = declared if isinstance(declared, StoredShape) else StoredShape(None)
    original = declared.original or declared
    if declared.dims is None:
        return StoredShape(tuple(dims), original)
    pairs = list(zip(declared.dims, dims, strict=False))
    if len(dims) != len(declared.dims) or any(None not in pair and pair[0] != pair[1] for pair in pairs):
        raise FoldlensError(
            f"The input {node.name!r} is declared as {_text(declared.dims)}, not {_text(dims)}"
        )
    return StoredShape(tuple(asked if own is None else own for own, asked in pairs), original)


def _shapes_for(model: Model, dims: Mapping[str, int], fetches: Iterable[str]) -> InputShapes:
    """The shapes of all the inputs, once these sizes and those that are tied to them are fixed."""
    solver, unifier = Solver(model.opset, model.main, EVERYTHING), Unifier()
    inference = solver.solve(fetches)
    for name, size in dims.items():
        symbol = solver.symbols.of_inputs.get(name)
        if symbol is None or symbol.axis is None:
            still_open = [found.text for found in inference.symbols() if found.axis is not None]
            raise no_such("open input size", name, still_open)
        if not 0 <= size < 2**63:
            raise FoldlensError(f"The size {name!r} cannot be {size}: that is out of range")
        needed = unifier.size(inference.fact(Ref(symbol.node)).dims[symbol.axis])
        if not _fits([size], (needed,), unifier):
            raise FoldlensError(f"The graph needs the size {name!r} to be {needed}, not {size}")
    facts = {node.name: inference.fact(node.output()) for node in input_nodes(model)}
    shapes = {name: numbers_of(unifier.shape(fact.shape)) for name, fact in facts.items()}
    return {name: shape for name, shape in shapes.items() if shape and shape != numbers_of(facts[name].shape)}


def _text(dims: Sequence[int | None]) -> str:
    return f"[{','.join('?' if size is None else str(size) for size in dims)}]"
