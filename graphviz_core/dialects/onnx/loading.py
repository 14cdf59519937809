"""From a file to the model that was asked for: with local functions inlined, and perhaps frozen."""

from dataclasses import replace

from onnx import FunctionProto, GraphProto, ModelProto, inliner

from graphviz_core.analysis.structure.fetches import choose_fetches, cut_to, with_results
from graphviz_core.dialects.dialect import Opening
from graphviz_core.dialects.loading import parse
from graphviz_core.dialects.onnx.files.external import Neighbours, among, beside, no_neighbours
from graphviz_core.dialects.onnx.files.formats import encode, parse_model
from graphviz_core.dialects.onnx.files.large_weights import set_aside
from graphviz_core.dialects.onnx.files.reading import read_model
from graphviz_core.dialects.onnx.files.writing import write_model
from graphviz_core.dialects.onnx.library import LIBRARY_ERRORS
from graphviz_core.dialects.onnx.names import INITIALIZER, INPUT, OVERRIDABLE
from graphviz_core.dialects.recognition import ONNX_FILE
from graphviz_core.files.folders import is_named, only_graph, shallowest
from graphviz_core.files.reading import gunzipped
from graphviz_core.files.text import decoded, is_text, opening_of
from graphviz_core.files.unpacking import Unpacked
from graphviz_core.ir.calls import call_order, functions_of
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.limits import MAX_NODES
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor


def read(source: object, opening: Opening) -> Model:
    if opening.signature is not None:
        raise FoldlensError("an ONNX model has no signatures, so leave out --signature")
    if (
        isinstance(source, Unpacked)
        and isinstance(data := source.content, bytes)
        and is_text(data)
        and opening_of(data).startswith("dialect")
    ):
        model = parse(decoded(data))
        if not opening.as_saved and any(
            isinstance(f.source, FunctionProto) for f in model.functions.values()
        ):
            _require_finite(model)
            model = read_model(_inlined(write_model(model)), no_neighbours)
    else:
        whole, neighbours = _open(source)
        rest, raw_data = (whole, {}) if is_text(whole) else set_aside(whole)
        model = read_model(proto := parse_model(rest), neighbours, raw_data)
        if proto.functions and not opening.as_saved:
            _require_finite(model)
            calls = ModelProto(graph=GraphProto(node=proto.graph.node), functions=proto.functions)
            model = read_model(_inlined(proto), neighbours, raw_data)
            model = replace(model, contents=calls)  # a profile names these
    if opening.fetch:
        fetches = choose_fetches(model, opening.fetch)
        inputs = [node.name for node in model.main if node.op == INPUT]
        model = with_results(cut_to(model, [*fetches, *inputs]), fetches)
    if opening.freeze:
        return replace(model, main=Graph.of(map(_frozen, model.main)))
    has_defaults = any(node.op == OVERRIDABLE for node in model.main)
    return replace(model, stored=Defaults()) if has_defaults else model


def _open(source: object) -> tuple[bytes, Neighbours]:
    if not isinstance(source, Unpacked):
        assert isinstance(source, ModelProto)
        return encode(source), no_neighbours  # a copy, since the caller may change theirs
    if isinstance(source.content, bytes):
        return source.content, beside(source.path) if source.path else no_neighbours
    folder = source.content
    name = only_graph(shallowest([path for path in folder if is_named(path, ONNX_FILE)]))
    return gunzipped(folder[name]()), beside(source.path / name) if source.path else among(folder, name)


def _inlined(proto: ModelProto) -> ModelProto:
    try:
        return inliner.inline_local_functions(proto)
    except LIBRARY_ERRORS as error:
        raise FoldlensError(f"its functions cannot be inlined ({error}). Open it with --as-saved") from None


def _require_finite(model: Model) -> None:
    """Counted before any node is made."""
    order, recursive = call_order(model.functions)
    if recursive:
        raise FoldlensError(f"its function {min(recursive)!r} calls itself. Open it with --as-saved")
    sizes: dict[str, int] = {}

    def size(graph: Graph) -> int:
        return sum(1 + sum(sizes[name] for name in functions_of(node, model.functions)) for node in graph)

    for name in order:
        sizes[name] = size(model.functions[name].body)
    if size(model.main) > MAX_NODES:
        raise FoldlensError(
            f"inlining its calls gives more than {MAX_NODES:,} nodes, the limit. Open it with --as-saved"
        )


def _frozen(node: Node) -> Node:
    if node.op != OVERRIDABLE:
        return node
    return replace(
        node, op=INITIALIZER, attrs={name: value for name, value in node.attrs.items() if name != "shape"}
    )


class Defaults:
    """The values of the initializers that are also inputs, which the graph itself holds."""

    def value_of(self, variable: Node) -> Tensor:
        value: Tensor = variable.attrs["value"]
        return value

    def is_asset(self, value: Tensor) -> bool:
        return False

    def with_tables(self, model: Model) -> Model:
        return model
