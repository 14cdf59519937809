"""Small files of every kind, built in memory."""

import io
import struct
import tarfile
import zipfile
from dataclasses import replace
from pathlib import Path

from google.protobuf import text_format

from graphviz_core.formats.graphdef import write_graphdef
from graphviz_core.formats.notation import parse
from graphviz_core.formats.protos import message_class
from graphviz_core.ir.models import Function

SAMPLES = Path(__file__).parents[2] / "sample_graphs"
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
    """The checksums are left at zero."""
    fields = [{"file_version": "brain.Event:2"}, *events]
    records = [binary(message_class("Event")(wall_time=1.5, **event)) for event in fields]
    return b"".join(struct.pack("<QI", len(record), 0) + record + bytes(4) for record in records)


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
    """The two files of a checkpoint of float32 arrays, with one block of entries."""
    entries, data = {b"": binary(message_class("BundleHeaderProto")(num_shards=1))}, b""
    for key, array in sorted(arrays.items()):
        entry = message_class("BundleEntryProto")(dtype=1, offset=len(data), size=array.nbytes)
        for size in array.shape:
            entry.shape.dim.add(size=size)
        entries[key.encode()], data = binary(entry), data + array.tobytes()
    block = _block(entries)
    if snappy:  # its length, then one literal run
        block = bytes([len(block), 60 << 2, len(block) - 1]) + block
    pointers = _block({b"~": bytes([0, len(block)])})
    footer = bytes([0, 0, len(block) + 5, len(pointers)]).ljust(40, b"\0") + struct.pack(
        "<Q", 0xDB4775248B80FB57
    )
    index = block + bytes([snappy, 0, 0, 0, 0]) + pointers + bytes(5) + footer
    return {f"{prefix}.index": index, f"{prefix}.data-00000-of-00001": data}


def _block(entries):
    rows = [bytes([0, len(key), len(value)]) + key + value for key, value in entries.items()]
    return b"".join(rows) + struct.pack("<II", 0, 1)


def wiring(graph):
    return {node.name: " ".join([node.op, *node.input_names]) for node in graph}
