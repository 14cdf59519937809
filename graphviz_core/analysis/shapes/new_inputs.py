"""Inputs that the file does not declare: inner tensors, and sizes in place of fixed ones."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from graphviz_core.analysis.shapes.inference import Inference, infer
from graphviz_core.analysis.shapes.inputs import InputShapes, input_nodes, with_sizes
from graphviz_core.analysis.structure.fetches import cut_to
from graphviz_core.analysis.structure.frames import TOP, place_of
from graphviz_core.ir.calls import users
from graphviz_core.ir.dtypes import UNKNOWN, DType
from graphviz_core.ir.errors import Diagnostic, FoldlensError, no_such
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model, Signature
from graphviz_core.ir.names import Names, rewired
from graphviz_core.ir.nodes import Node, Ref, StoredShape
from graphviz_core.ir.wording import only_if

Sizes = Sequence[int | None]


def with_inputs(
    model: Model, inputs: InputShapes | None, dims: Mapping[str, int] | None, fetches: Sequence[str]
) -> Model:
    """As `with_sizes`, but an inner tensor becomes an input, and a size replaces a declared one."""
    asked = {_tensor_named(model, name): sizes for name, sizes in (inputs or {}).items()}
    inner = {ref: sizes for ref, sizes in asked.items() if not model.opset.traits(model.main[ref.node]).input}
    shapes = {ref.node: sizes for ref, sizes in asked.items() if ref not in inner}
    model = _reopened(model, shapes)
    if inner:
        model, moved = _cut_at(model, inner, fetches, also=shapes)
        shapes |= {moved[ref].node: sizes for ref, sizes in inner.items()}
    return with_sizes(model, shapes, dims, fetches)


def _tensor_named(model: Model, name: str) -> Ref:
    ref = model.find_tensor(name)
    if ref.node not in model.main:
        inputs = [node.name for node in input_nodes(model)]
        raise no_such("input", name, [*inputs, *(other for other in model.main.nodes if other not in inputs)])
    return ref


def _reopened(model: Model, shapes: InputShapes) -> Model:
    """With each declared size left open where another is asked for."""
    nodes, notes = {}, []
    for name, sizes in shapes.items():
        node = model.main[name]
        declared = node.attrs.get("shape")
        if isinstance(declared, StoredShape) and declared.dims and len(declared.dims) == len(sizes):
            kept = tuple(
                own if new in (own, None) else None for own, new in zip(declared.dims, sizes, strict=True)
            )
            if kept != declared.dims:
                shape = StoredShape(kept, declared.original or declared)
                nodes[name] = replace(node, attrs={**node.attrs, "shape": shape})
                notes += _copies_of_shape(model, name, declared.dims)
    if not nodes:
        return model
    model = replace(
        model, main=Graph({**model.main.nodes, **nodes}), diagnostics=(*model.diagnostics, *notes)
    )
    return _without_saved_shapes(model, nodes)


def _copies_of_shape(model: Model, name: str, dims: Sizes) -> list[Diagnostic]:
    """An exporter writes the shape of a fixed input as a constant, and no link to the input is left."""
    message = f"This constant equals the shape that {name!r} was saved with, and does not follow --input"
    notes = []
    for node in model.main if len(dims) > 1 else ():
        value = model.opset.constant_value(node)
        if value and value.dtype.is_integer and value.shape == (len(dims),):
            with suppress(FoldlensError):  # a malformed constant has a diagnostic of its own
                notes += only_if(
                    value.array.tolist() == list(dims), Diagnostic("warning", node.name, message)
                )
    return notes


def _cut_at(
    model: Model, inner: Mapping[Ref, Sizes], fetches: Sequence[str], also: Iterable[str]
) -> tuple[Model, dict[Ref, Ref]]:
    """Only what the fetches still need is kept, and `also` these nodes. Returns where each tensor went."""
    known = infer(model, fetches)
    names = Names(model.main.nodes)
    moved = {ref: Ref(names.fresh(f"{ref.node}_{ref.port}")) for ref in inner}
    # Output 0 keeps its node's name, unless another output of that node is still needed.
    apart = Graph.of(rewired(node, moved) for node in model.main)
    fed = {ref.node for ref in inner if not ref.port}
    needed = apart.needed_by(name for name in fetches if name not in fed)
    read = {ref.node for name in needed for ref in apart[name].inputs}
    moved |= {Ref(name): Ref(name) for name in fed - read}
    if missed := [name for name in fetches if name in fed & read]:
        raise FoldlensError(f"{missed[0]!r} is fetched, so give --input for each of its outputs that is read")
    nodes = {node.name: rewired(node, moved) for node in model.main}
    nodes |= {new.node: _placeholder(known, old, new.node, len(inner[old])) for old, new in moved.items()}
    cut = cut_to(replace(model, main=Graph(nodes)), [*fetches, *also, *(ref.node for ref in moved.values())])
    resized = [moved[ref].node for ref, sizes in inner.items() if _differs(known, ref, sizes)]
    notes = tuple(note for note in cut.diagnostics if note.node in cut.main)
    cut = replace(cut, signatures=_signatures(cut, moved), diagnostics=notes)
    return _without_saved_shapes(cut, resized), moved


def _placeholder(known: Inference, ref: Ref, name: str, rank: int) -> Node:
    outputs = known.outputs.get(ref.node, ())
    if known.opset.signature(known.graph[ref.node].op) and ref.port >= len(outputs):
        reason = f"its node has no output {ref.port}"
    elif place_of(known.graph, known.places, ref, known.opset) != TOP:
        reason = "it lies inside a loop or a branch"
    elif (dtype := _dtype(known, ref)).kind == "unknown":
        reason = "its dtype is unknown"
    else:
        fed = known.opset.new_input(name, dtype.base, StoredShape((None,) * rank))
        return known.opset.named_after(fed, known.graph[ref.node], ref.port)
    raise FoldlensError(f"{ref.short!r} cannot be an input: {reason}")


def _dtype(known: Inference, ref: Ref) -> DType:
    """A custom op does not say what it makes, but a node that reads it may."""
    expected = [
        dtype
        for node in known.graph.consumers(ref.node)
        if (signature := known.opset.signature(node.op))
        for read, dtype in zip(node.inputs, signature.input_dtypes(node.attrs), strict=False)
        if read == ref
    ]
    return next((dtype for dtype in [known.fact(ref).dtype, *expected] if dtype.kind != "unknown"), UNKNOWN)


def _differs(known: Inference, ref: Ref, sizes: Sizes) -> bool:
    fact = known.fact(ref)
    return fact.rank != len(sizes) or any(
        isinstance(old, int) and old != new for old, new in zip(fact.dims, sizes, strict=True)
    )


def _signatures(model: Model, moved: Mapping[Ref, Ref]) -> Mapping[str, Signature]:
    if not model.signature:
        return model.signatures
    old = model.signatures[model.signature]
    inputs = {key: ref for key, ref in old.inputs.items() if ref.node in model.main}
    outputs = {key: moved.get(ref, ref) for key, ref in old.outputs.items()}
    new = Signature(inputs | {ref.node: ref for ref in moved.values()}, outputs)
    return {**model.signatures, model.signature: new}


def _without_saved_shapes(model: Model, resized: Iterable[str]) -> Model:
    """The shapes that the file recorded for all that follows from these nodes no longer hold."""
    stale, unshaped = model.main.downstream(resized), model.opset.without_saved_shapes
    called = users((model.main[name] for name in stale), model.functions)
    functions = {
        name: replace(function, body=Graph.of(map(unshaped, function.body))) if name in called else function
        for name, function in model.functions.items()
    }
    main = Graph.of(unshaped(node) if node.name in stale else node for node in model.main)
    return replace(model, main=main, functions=functions)
