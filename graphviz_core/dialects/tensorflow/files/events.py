"""A TensorBoard event file: records of Event messages, of which a few hold a graph."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from google.protobuf.message import DecodeError

from graphviz_core.dialects.tensorflow.files.binary import nodes_in, parse_binary
from graphviz_core.dialects.tensorflow.files.checksums import CHECKSUM_BYTES, WrongChecksum, checked
from graphviz_core.dialects.tensorflow.files.contents import Choice, Contents, contents_of
from graphviz_core.dialects.tensorflow.files.protos.messages import Proto, message_class
from graphviz_core.dialects.wire import fields
from graphviz_core.files.foreign import EXPORT_KERAS
from graphviz_core.ir.dtypes import RESOURCE
from graphviz_core.ir.errors import Diagnostic, FoldlensError, no_such
from graphviz_core.ir.models import Model, Signature
from graphviz_core.ir.names import Names
from graphviz_core.ir.wording import only_if, plural

# A record is a length, its checksum, that many bytes, and their checksum.
LENGTH_BYTES, HEADER_BYTES = 8, 12
TRACE_PLUGIN = "graph_run_metadata_graph"  # what `tf.summary.trace_export` writes
KERAS_PLUGIN = "graph_keras_model"  # what Keras' TensorBoard callback writes
FUNCTION_GRAPHS, PRE_OPTIMIZATION_GRAPH = 4, 2  # the fields of a RunMetadata that lead to the graph
MOST_NAMED = 6


class NoGraphLogged(FoldlensError):
    def __init__(self, *, has_layers: bool = False) -> None:
        self.has_layers = has_layers
        super().__init__(
            f"Keras logged only its layers in it, and no graph. {EXPORT_KERAS}"
            if has_layers
            else "no graph was logged in it, or the log is cut off before the graph. "
            "Write one with tf.summary.graph, or open the SavedModel"
        )


def is_event_file(data: bytes) -> bool:
    """The first record is under 4 GiB, and begins with the tag of an event's time."""
    return data[4:LENGTH_BYTES] == bytes(4) and data.startswith(b"\x09", HEADER_BYTES)


def read_events(data: bytes, choice: Choice) -> Contents:
    """The first GraphDef in the log, else the traced function that is the model, else the first MetaGraph."""
    log = _Log(data)
    if log.graphs or log.traces:
        contents = _chosen_graph(log, choice)
    elif log.meta_graph:
        contents = contents_of(parse_binary(log.meta_graph, ("MetaGraphDef",)), choice)
    elif log.is_damaged:
        raise FoldlensError("it is damaged before any graph: a checksum is wrong. Copy the file again")
    else:
        raise NoGraphLogged(has_layers=log.has_layers)
    model = contents.model
    notes = _warning(model, "A later record of the log has a wrong checksum, so the rest was not read")
    diagnostics = model.diagnostics + (notes if log.is_damaged else ())
    return replace(contents, model=replace(model, container="event file", diagnostics=diagnostics))


class _Log:
    """The graphs of a log, each once however often it was written, with the tag that it was written under."""

    def __init__(self, data: bytes) -> None:
        self.graphs: dict[bytes, str] = {}
        self.traces: dict[bytes, str] = {}
        self.meta_graph = b""
        self.has_layers = False
        self.is_damaged = False
        try:
            for record in _records(memoryview(data)):
                with suppress(DecodeError):
                    self._add(message_class("Event").FromString(record))
        except WrongChecksum:  # TensorFlow reads no further either
            self.is_damaged = True

    def _add(self, event: Proto) -> None:
        if graph := event.graph_def:
            self.graphs[graph] = "graph"
        self.meta_graph = self.meta_graph or event.meta_graph_def
        for value in event.summary.value:
            plugin = value.metadata.plugin_data.plugin_name
            self.has_layers |= plugin == KERAS_PLUGIN
            for run in value.tensor.string_val if plugin == TRACE_PLUGIN else ():
                for function in _field(memoryview(run), FUNCTION_GRAPHS):
                    for traced in filter(None, _field(function, PRE_OPTIMIZATION_GRAPH)):
                        self.traces.setdefault(bytes(traced), value.tag)


def _records(data: memoryview) -> Iterator[memoryview]:
    """A run that was killed leaves its last record cut off, or filled with zeros."""
    start = 0
    while start + HEADER_BYTES <= len(data) and any(data[start : start + HEADER_BYTES]):
        length = int.from_bytes(checked(data, start, start + LENGTH_BYTES), "little")
        end = start + HEADER_BYTES + length
        if end + CHECKSUM_BYTES > len(data):
            return
        yield checked(data, start + HEADER_BYTES, end)
        start = end + CHECKSUM_BYTES


def _chosen_graph(log: _Log, choice: Choice) -> Contents:
    """Several graphs are offered as signatures. Each is whole as it is, so none lists inputs or outputs."""
    tags = log.graphs | log.traces
    if len(tags) == 1:
        return contents_of(_parsed(next(iter(tags))), choice)
    names = Names(tags.values())  # a bare tag counts as taken, so that every graph gets a number
    graphs = {names.fresh(tag): graph for graph, tag in tags.items()}
    if choice.signature is not None and choice.signature not in graphs:
        raise no_such("signature", choice.signature, graphs)
    is_chosen = choice.signature or log.graphs
    ranks = {} if is_chosen else {name: _rank(_parsed(graph)) for name, graph in graphs.items()}
    ranked = sorted(ranks, key=ranks.__getitem__, reverse=True)
    name = choice.signature or next(iter(ranked or graphs))
    model = contents_of(_parsed(graphs[name]), choice).model
    others = [f"{other} ({plural(ranks[other][1], 'node')})" for other in ranked[1 : MOST_NAMED + 1]]
    message = (
        f"The trace holds {len(graphs):,} functions, and {name} looks most like the model. "
        f"--signature opens another: {', '.join(others + only_if(len(ranked) > MOST_NAMED + 1, '…'))}"
    )
    notes = _warning(model, message) if ranked else ()
    signatures = dict.fromkeys(graphs, Signature({}, {}))
    return Contents(replace(model, signatures=signatures, signature=name, diagnostics=notes))


def _warning(model: Model, message: str) -> tuple[Diagnostic, ...]:
    """It is about the whole file, so it goes on the first node."""
    return tuple(Diagnostic("warning", node.name, message) for node in islice(model.main, 1))


def _rank(graph: Proto) -> tuple[bool, int]:
    """A trace has every initializer and eager op too. The model is the largest that maps data to a result."""
    takes_data = any(node.op == "_Arg" and node.attr["T"].type != RESOURCE.number for node in graph.node)
    has_result = any(node.op == "_Retval" for node in graph.node)
    return takes_data and has_result, sum(1 for _ in nodes_in(graph))


def _parsed(graph: bytes) -> Proto:
    return parse_binary(graph, ("GraphDef",))


def _field(message: memoryview, wanted: int) -> list[memoryview]:
    return [value for number, value in fields(message) if number == wanted]
