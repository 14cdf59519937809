"""Every kind of file opens, whatever its name, and anything else is refused by name."""

import gzip
import re

import pytest

from graphviz_core.dialects.loading import load
from graphviz_core.dialects.tensorflow.files import binary as binary_reader
from graphviz_core.files import reading
from graphviz_core.ir.errors import FoldlensError
from tests.dialects.tensorflow.files.builders import (
    RELU,
    as_text,
    binary,
    checkpoint,
    event_file,
    graph_def,
    meta_graph,
    saved_model,
    tarred,
    wiring,
    write_files,
    zipped,
)

GRAPH, META, SAVED = binary(graph_def()), binary(meta_graph()), binary(saved_model())
EVENTS = event_file({"step": 1}, {"graph_def": GRAPH}, {"step": 2})
EXPECTED = {"x": "Placeholder", "y": "Relu x"}
LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:0a\nsize 9\n"
FILES = {
    "graph": (GRAPH, "GraphDef"),
    "graph text": (as_text(graph_def()), "GraphDef"),
    "meta": (META, "MetaGraphDef"),
    "meta text": (as_text(meta_graph()), "MetaGraphDef"),
    "saved": (SAVED, "SavedModel"),
    "saved text": (as_text(saved_model()), "SavedModel"),
    "events": (EVENTS, "event file"),
    "events cut off": (EVENTS[:-9], "event file"),
    "events with a meta graph": (event_file({"meta_graph_def": META}) + bytes(40), "event file"),
    "notation": (RELU.encode(), "notation"),
    "zip": (zipped({"m/saved_model.pb": SAVED, "__MACOSX/m/._saved_model.pb": b"\0"}), "SavedModel"),
    "tar": (tarred({"./m/1/saved_model.pb": SAVED, "./m/frozen.pb": b"no"}), "SavedModel"),
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("kind", FILES)
def test_content_decides(kind, pack, tmp_path):
    data, container = FILES[kind]
    path = tmp_path / "modèle final.pb.txt"
    path.write_bytes(pack(data))
    for model in (load(path), load(pack(data), name=path.name)):
        assert (wiring(model.main), model.container, model.name) == (EXPECTED, container, path.name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("text", [as_text(graph_def()).decode(), RELU], ids=["pbtxt", "fl"])
def test_text_as_people_save_it(text, newline, encoding):
    assert wiring(load(f"# café\n\n{text}".replace("\n", newline).encode(encoding)).main) == EXPECTED


@pytest.mark.parametrize(
    "files",
    [
        {"saved_model.pb": SAVED, "keras_metadata.pb": b"\n\0"},
        {"saved_model.pb": GRAPH},
        {"1/saved_model.pbtxt.gz": gzip.compress(as_text(saved_model()))},
        {"model.ckpt.meta": META, "checkpoint": b"model_checkpoint_path: 'a'"},
        {
            "train/events.out.tfevents.1.host": event_file({"graph_def": binary(graph_def("old = NoOp()"))}),
            "train/events.out.tfevents.2.host": EVENTS,
            "validation/events.out.tfevents.3.host": event_file({"step": 1}),
            "validation/events.out.tfevents.4.host": b"",
        },
    ],
)
def test_folders(files, tmp_path):
    assert wiring(load(write_files(tmp_path, files)).main) == EXPECTED


def test_an_archive_writes_nothing(tmp_path, monkeypatch):
    (inside := tmp_path / "inside").mkdir()
    monkeypatch.chdir(inside)
    for pack in (zipped, tarred):
        assert wiring(load(pack({"../escaped": b"!", "saved_model.pb": SAVED})).main) == EXPECTED
    assert list(tmp_path.rglob("*")) == [inside]


def test_a_graphdef_object():
    assert wiring(load(graph_def()).main) == EXPECTED


REFUSALS = {
    "it is empty": b" \n# nothing\n",
    "git lfs pull": LFS,
    "HTML": b"<!DOCTYPE html><title>404</title>",
    "label map": b"item {\n id: 1\n name: 'face'\n}",
    "training configuration": b"model { ssd {} }",
    "Keras .h5": b"\x89HDF\r\n\x1a\n\0\0",
    "Keras .keras": zipped({"config.json": b"{}", "model.weights.h5": b""}),
    "Keras model in JSON": b'{"class_name": "Sequential"}',
    "TensorFlow.js": b'{"format": "graph-model"}',
    "TFLite": b"\x1c\0\0\0TFL3\0\0",
    "PyTorch": zipped({"archive/data.pkl": b""}),
    "weights but no graph": checkpoint("a", {})["a.index"],
    "checkpoint, which holds": b'model_checkpoint_path: "model.ckpt"',
    "begins like a TensorFlow graph, but is cut off": GRAPH[: len(GRAPH) // 2],
    "is cut off or damaged. Copy": SAVED[:-5],
    "gzip data is cut off": gzip.compress(GRAPH)[:-12],
    "archive is cut off": zipped({"saved_model.pb": SAVED})[:-30],
    "no graph was logged": EVENTS[:80],
    "2 graphs ('1/saved_model.pb', '2/saved_model.pb')": zipped(
        {"1/saved_model.pb": SAVED, "2/saved_model.pb": SAVED}
    ),
    "saved_model.pb: it is a Git LFS": zipped({"saved_model.pb": LFS}),
    "holds no saved_model.pb": zipped({"notes.txt": b""}),
    "with no nodes": b"versions { producer: 1 }",
    "not a TensorFlow graph (": bytes(range(256)),
    "line 2, column 1: it is not a TensorFlow graph": b"\nDear reader",
    'line 2, column 3: Message type "tensorflow.NodeDef" has no field named "nmae"': b'node {\n  nmae: "a" }',
    "Is the file cut off?": b'node {\n  name: "a"\n',
    "line 1, column 18: this is not UTF-8": 'node { name: "café" }'.encode("latin-1"),
    "line 1, column 5: there is no op named 'Rleu'": b"y = Rleu(1)",
    "nested too deeply": b"node { " + b"attr { value { func { " * 2000,
    "pass a path, bytes": 7,
}


@pytest.mark.parametrize("words", REFUSALS)
def test_refusals(words):
    with pytest.raises(FoldlensError, match=f"^Cannot open upload: .*{re.escape(words)}.*\\Z"):
        load(REFUSALS[words], name="upload")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("gone", "No such file"),
        ("a", "checkpoint"),
        ("a.data-00000-of-00001", "checkpoint"),
        ("", "checkpoint"),
    ],
)
def test_refused_paths(name, words, tmp_path):
    with pytest.raises(FoldlensError, match=words):
        load(write_files(tmp_path, checkpoint("a", {})) / name)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: zipped({"graph.pb": data})])
def test_the_limit_on_bytes_holds_after_unpacking(pack, monkeypatch):
    monkeypatch.setattr(reading, "MAX_FILE_BYTES", 10_000)
    with pytest.raises(FoldlensError, match="GiB, which is the limit"):
        load(pack(bytes(10_001)))


def test_a_large_gzip_file_is_measured_and_then_read(monkeypatch):
    monkeypatch.setattr(reading, "CHUNK_BYTES", 8)
    monkeypatch.setattr(reading, "TRUSTED_CHUNKS", 2)
    assert wiring(load(gzip.compress(GRAPH)).main) == EXPECTED


def test_the_limit_on_nodes():
    with pytest.raises(FoldlensError, match="more than 1,000,000 nodes"):
        load(b"\n\x03\n\x01a" * 1_000_001)
    with pytest.raises(FoldlensError, match="more than 1,000,000 nodes"):
        load(b"node {}\n" * 1_000_001)


@pytest.mark.parametrize("wrap", [graph_def, meta_graph, saved_model])
def test_a_large_file_is_counted_before_it_is_built(wrap, monkeypatch):
    data = binary(wrap("NoOp();" * 200))
    monkeypatch.setattr(binary_reader, "SAFE_TO_BUILD_BYTES", 0)
    assert len(load(data).main) == 200
    monkeypatch.setattr(binary_reader, "MAX_NODES", 100)
    with pytest.raises(FoldlensError, match="nodes, which is the limit"):
        load(data)


def test_a_long_chain():
    proto = graph_def("n0 = float32[2]")
    for index in range(1, 100_000):
        proto.node.add(name=f"n{index}", op="Neg", input=[f"n{index - 1}"]).attr["T"].type = 1
    model = load(binary(proto))
    assert (len(model.main), model.diagnostics) == (100_000, ())
