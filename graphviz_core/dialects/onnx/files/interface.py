"""Declaring the inputs and outputs of a graph that is being written."""

from collections.abc import Iterator, Sequence
from functools import cache

from onnx import ValueInfoProto, helper

from graphviz_core.analysis.shapes.inference import infer
from graphviz_core.dialects.onnx.files.messages import without
from graphviz_core.dialects.onnx.files.records import stored
from graphviz_core.dialects.onnx.files.value_names import ValueNames
from graphviz_core.dialects.onnx.names import INPUT, OVERRIDABLE
from graphviz_core.dialects.onnx.types import shape_of, type_of
from graphviz_core.dialects.onnx.versions import source_of
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.polynomials import Symbol
from graphviz_core.ir.sizes import Expr
from graphviz_core.ops.meanings.joining import numbers_of


def loose_ends(model: Model) -> list[Ref]:
    """The outputs of the nodes that nothing reads, for a model that lists none."""
    nodes = [
        node
        for node in model.main
        if node.op not in (INPUT, OVERRIDABLE) and not model.main.is_used(node.name)
    ]
    return [node.output(port) for node in nodes for port in range(len(model.opset.output_dtypes(node)))]


def declared_input(node: Node, name: str) -> ValueInfoProto:
    read = stored(node)
    shape = node.attrs.get("shape")
    if read.declared and (shape is None or shape is read.attrs.get("shape")):
        return _renamed(read.declared, name)
    if shape is None:
        dims = node.attrs["value"].shape if "value" in node.attrs else None
    else:
        dims = shape.dims and _named(shape.dims, (shape.original or shape).names)
    return helper.make_value_info(name, type_of(node.attrs["dtype"], dims))


def declared_outputs(model: Model, outputs: Sequence[Ref], names: ValueNames) -> Iterator[ValueInfoProto]:
    """As the file has them. Only a new one, or one that other input sizes have outdated, is inferred."""
    as_read = {value.name: value for value in source_of(model).graph.output}
    is_resized = any(
        node.op == INPUT and node.attrs["shape"] is not stored(node).attrs.get("shape") for node in model.main
    )
    inference = cache(lambda: infer(model, [ref.node for ref in outputs]))
    for ref in outputs:
        declared = as_read.get(name := names.of(ref))
        if declared and not is_resized:
            yield declared
            continue
        fact = inference().fact(ref)
        if declared and (fact.rank is None or fact.saved or fact.dtype.kind == "handle"):
            yield declared
            continue
        given = shape_of(declared.type).names if declared else ()
        dims = numbers_of(fact.shape)
        yield helper.make_value_info(
            name, type_of(fact.dtype, dims and _named(dims, given or _input_sizes(fact)))
        )


def _input_sizes(fact: Fact) -> list[str | None]:
    atoms = [size.atom if isinstance(size, Expr) else None for size in fact.dims]
    return [atom.text if isinstance(atom, Symbol) and atom.axis is not None else None for atom in atoms]


def _named(dims: Sequence[int | None], names: Sequence[str | None]) -> list[int | str | None]:
    if len(names) != len(dims):
        return list(dims)
    return [name if size is None else size for size, name in zip(dims, names, strict=True)]


def _renamed(declared: ValueInfoProto, name: str) -> ValueInfoProto:
    copy = without(declared)
    copy.name = name
    return copy
