"""Small files of every kind, built in memory."""

import io
import struct
import tarfile
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from google.protobuf import text_format

from graphviz_core.dialects.loading import parse
from graphviz_core.dialects.tensorflow.files.checksums import checksum
from graphviz_core.dialects.tensorflow.files.protos.graphs import write_graphdef
from graphviz_core.dialects.tensorflow.files.protos.messages import message_class
from graphviz_core.ir.models import Function

SAMPLES = Path(__file__).parents[4] / "sample_graphs"
RELU = "x = float32[None, 2]; y = Relu(x)"


def message(kind, text):
    return text_format.Parse(text, message_class(kind)())


def function(name, text, control_results=()):
    body = parse(text).main
    arguments, results = (tuple(node.name for node in body if node.op == op) for op in ("_Arg", "_Retval"))
    return Function(name, body, arguments, results, control_results)


def graph_def(text=RELU, functions=()):
    return write_graphdef(replace(parse(text), functions={f.name: f for f in functions}))


def meta_graph(text=RELU, functions=(), **signatures):
    """A signature is given as its input tensors and its output tensors."""
    meta = message_class("MetaGraphDef")(graph_def=graph_def(text, functions))
    meta.meta_info_def.tags.append("serve")
    for name, (inputs, outputs) in signatures.items():
        for side, tensors in (("inputs", inputs), ("outputs", outputs)):
            for tensor in tensors:
                info = getattr(meta.signature_def[name], side)[tensor]
                info.name, info.dtype = tensor, 1
                info.tensor_shape.dim.add(size=-1)
    return meta


def saved_model(*args, **signatures):
    metas = [meta_graph(*args, **signatures)]
    return message_class("SavedModel")(saved_model_schema_version=1, meta_graphs=metas)


def binary(proto):
    return proto.SerializeToString(deterministic=True)


def as_text(proto):
    return text_format.MessageToString(proto).encode()


def event_file(*events):
    fields = [{"file_version": "brain.Event:2"}, *events]
    records = [binary(message_class("Event")(wall_time=1.5, **event)) for event in fields]
    return b"".join(_summed(struct.pack("<Q", len(record))) + _summed(record) for record in records)


def _summed(data):
    return data + struct.pack("<I", checksum(data))


def summary(plugin, data=b""):
    value = {
        "tag": "t",
        "metadata": {"plugin_data": {"plugin_name": plugin}},
        "tensor": {"string_val": [data]},
    }
    return {"summary": {"value": [value]}}


def trace(*texts):
    def in_field(tag, data):  # a bytes field under another tag
        return tag + binary(message_class("TensorProto")(tensor_content=data))[1:]

    run = b"".join(in_field(b"\x22", in_field(b"\x12", binary(graph_def(text)))) for text in texts)
    return event_file(summary("graph_run_metadata_graph", run))


def zipped(files):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return out.getvalue()


def write_files(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    return root


def checkpoint(prefix, arrays, *, snappy=False):
    """The two files of a checkpoint of float32 arrays. A list of arrays is stored as slices of rows."""
    entry_of = message_class("BundleEntryProto")
    entries, data = {b"": binary(message_class("BundleHeaderProto")(num_shards=1))}, b""
    for key, value in arrays.items():
        parts = {key.encode(): value}
        if isinstance(value, list):
            parts, whole, start = {}, entry_of(dtype=1, shape=_shape(np.concatenate(value))), 0
            for rows in value:
                whole.slices.add(extent=[{"start": start, "length": len(rows)}])
                parts[b"\0%s\0\1\1\1%c%c" % (key.encode(), 0x80 + start, 0x80 + len(rows))] = rows
                start += len(rows)
            entries[key.encode()] = binary(whole)
        for name, array in parts.items():
            entry = entry_of(dtype=1, shape=_shape(array), offset=len(data), size=array.nbytes)
            entry.crc32c = checksum(array.tobytes())
            entries[name], data = binary(entry), data + array.tobytes()
    return {f"{prefix}.index": _table(entries, snappy), f"{prefix}.data-00000-of-00001": data}


def old_checkpoint(name, vector):
    """The one file of a V1 checkpoint that holds a float32 vector."""
    slices, whole = message_class("SavedTensorSlices"), {"extent": [{}]}
    listed = slices(meta={"tensor": [{"name": name, "type": 1, "shape": _shape(vector), "slice": [whole]}]})
    values = slices(data={"name": name, "slice": whole, "data": {"float_val": vector.tolist()}})
    return _table({b"": binary(listed), b"\0%s\0\1\1\1\x80\x7f" % name.encode(): binary(values)})


def _shape(array):
    return {"dim": [{"size": size} for size in array.shape]}


def _table(entries, snappy=False):
    """With one block of entries."""
    block = _block(dict(sorted(entries.items())))
    if snappy:  # its length, then one literal run
        block = bytes([len(block), 60 << 2, len(block) - 1]) + block
    pointers = _block({b"~": _varint(0) + _varint(len(block))})
    footer = (bytes(2) + _varint(len(block) + 5) + _varint(len(pointers))).ljust(40, b"\0")
    blocks = [block + bytes([snappy]), pointers + b"\0"]
    return b"".join(map(_summed, blocks)) + footer + struct.pack("<Q", 0xDB4775248B80FB57)


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + _varint(number // 128)


def _block(entries):
    rows = [bytes([0, len(key), len(value)]) + key + value for key, value in entries.items()]
    return b"".join(rows) + struct.pack("<II", 0, 1)


def wiring(graph):
    return {node.name: " ".join([node.op, *node.input_names]) for node in graph}
