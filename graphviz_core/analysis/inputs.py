"""Giving a model's inputs the sizes that the user asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from graphviz_core.analysis.inference import infer
from graphviz_core.analysis.symbols import INPUT_OPS
from graphviz_core.ir.errors import FoldlensError, no_such
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node, Ref, StoredShape
from graphviz_core.ir.shapes import Shape
from graphviz_core.ir.sizes import Size, Symbol, substitute

InputShapes: TypeAlias = Mapping[str, Sequence[int | None]]


def input_nodes(model: Model) -> list[Node]:
    return [node for node in model.main if node.op in INPUT_OPS]


def with_sizes(
    model: Model, inputs: InputShapes | None = None, dims: Mapping[str, int] | None = None
) -> Model:
    """The model with its placeholders redeclared: first by whole shapes, then by the values of symbols."""
    if inputs:
        model = _redeclared(model, inputs)
    if dims:
        model = _redeclared(model, _shapes_for(model, dims))
    return model


def _redeclared(model: Model, shapes: InputShapes) -> Model:
    known = {node.name: node for node in input_nodes(model)}
    changed = {}
    for name, dims in shapes.items():
        node = known.get(name) or known.get(Ref.parse(name).node)
        if node is None:
            raise no_such("input", name, known)
        changed[node.name] = replace(node, attrs={**node.attrs, "shape": _narrowed(node, dims)})
    return replace(model, main=Graph({**model.main.nodes, **changed}))


def _narrowed(node: Node, dims: Sequence[int | None]) -> StoredShape:
    if any(size is not None and not 0 <= size < 2**63 for size in dims):
        raise FoldlensError(
            f"The input {node.name!r} cannot have the shape {_text(dims)}: a size is out of range"
        )
    declared = node.attrs.get("shape")
    if not isinstance(declared, StoredShape) or declared.dims is None:
        return StoredShape(tuple(dims))
    pairs = list(zip(declared.dims, dims, strict=False))
    if len(dims) != len(declared.dims) or any(None not in pair and pair[0] != pair[1] for pair in pairs):
        raise FoldlensError(
            f"The input {node.name!r} is declared as {_text(declared.dims)}, not {_text(dims)}"
        )
    return StoredShape(tuple(asked if own is None else own for own, asked in pairs))


def _shapes_for(model: Model, dims: Mapping[str, int]) -> InputShapes:
    inference = infer(model)
    symbols = {symbol.text: symbol for symbol in inference.symbols() if symbol.axis is not None}
    for name in dims:
        if name not in symbols:
            raise no_such("open input size", name, symbols)
    values = {symbols[name]: size for name, size in dims.items()}
    shapes = {node.name: _filled(inference.fact(node.output()).shape, values) for node in input_nodes(model)}
    return {name: shape for name, shape in shapes.items() if shape}


def _filled(shape: Shape, values: Mapping[Symbol, Size]) -> list[int | None]:
    sizes = [substitute(size, values) for size in shape] if isinstance(shape, tuple) else []
    return [size if isinstance(size, int) else None for size in sizes]


def _text(dims: Sequence[int | None]) -> str:
    return f"[{','.join('?' if size is None else str(size) for size in dims)}]"
