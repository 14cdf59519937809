"""A TensorBoard event file: records of Event messages, of which a few hold a graph."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from google.protobuf.message import DecodeError

from graphviz_core.formats.containers.binary import parse_binary
from graphviz_core.formats.containers.contents import Choice, Contents, contents_of
from graphviz_core.formats.protos import Proto, message_class
from graphviz_core.formats.wire import fields
from graphviz_core.ir.errors import FoldlensError

# A record is a length, its checksum, that many bytes, and their checksum.
LENGTH_BYTES, HEADER_BYTES, FOOTER_BYTES = 8, 12, 4
TRACE_PLUGIN = "graph_run_metadata_graph"  # what `tf.summary.trace_export` writes
FUNCTION_GRAPHS, PRE_OPTIMIZATION_GRAPH = 4, 2  # the fields of its RunMetadata that lead to the graph


class NoGraphLogged(FoldlensError):
    def __init__(self) -> None:
        super().__init__(
            "no graph was logged in it, or the log is cut off before the graph. "
            "Write one with tf.summary.graph, or open the SavedModel"
        )


def is_event_file(data: bytes) -> bool:
    """The first record is under 4 GiB, and begins with the tag of an event's time."""
    return data[4:LENGTH_BYTES] == bytes(4) and data.startswith(b"\x09", HEADER_BYTES)


def read_events(data: bytes, choice: Choice) -> Contents:
    """The first GraphDef in the log, or else its first graph of another kind."""
    found: tuple[bytes | memoryview, str] | None = None
    for event in _events(memoryview(data)):
        if graph := event.graph_def:
            found = graph, "GraphDef"
            break
        found = found or next(_other_graphs(event), None)
    if found is None:
        raise NoGraphLogged
    contents = contents_of(parse_binary(found[0], (found[1],)), choice)
    return replace(contents, model=replace(contents.model, container="event file"))


def _events(data: memoryview) -> Iterator[Proto]:
    """A run that was killed leaves its last record cut off, or filled with zeros."""
    start = HEADER_BYTES
    while length := int.from_bytes(data[start - HEADER_BYTES :][:LENGTH_BYTES], "little"):
        if start + length > len(data):
            return
        with suppress(DecodeError):
            yield message_class("Event").FromString(data[start : start + length])
        start += length + FOOTER_BYTES + HEADER_BYTES


def _other_graphs(event: Proto) -> Iterator[tuple[bytes | memoryview, str]]:
    if meta_graph := event.meta_graph_def:
        yield meta_graph, "MetaGraphDef"
    for value in event.summary.value:
        if value.metadata.plugin_data.plugin_name == TRACE_PLUGIN:
            for run in value.tensor.string_val:
                for function in _field(memoryview(run), FUNCTION_GRAPHS):
                    yield from ((graph, "GraphDef") for graph in _field(function, PRE_OPTIMIZATION_GRAPH))


def _field(message: memoryview, wanted: int) -> list[memoryview]:
    return [value for number, value in fields(message) if number == wanted]
