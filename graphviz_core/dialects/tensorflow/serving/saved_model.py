"""A model as the files of a SavedModel: one graph without variables, its signatures, and its assets."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from google.protobuf.message import DecodeError, EncodeError

from graphviz_core.analysis.structure.fetches import default_fetches
from graphviz_core.dialects.dialect import Bundle
from graphviz_core.dialects.tensorflow.files.checks import check_model
from graphviz_core.dialects.tensorflow.files.contents import INIT_COLLECTIONS, Contents
from graphviz_core.dialects.tensorflow.files.protos.messages import message_class
from graphviz_core.dialects.tensorflow.files.writers import as_binary
from graphviz_core.dialects.tensorflow.left_behind import AssetPath, LeftBehind
from graphviz_core.dialects.tensorflow.preparing.state import FileState
from graphviz_core.dialects.tensorflow.serving.assets import Assets, with_movable_assets
from graphviz_core.dialects.tensorflow.serving.initializing import with_initializers
from graphviz_core.dialects.tensorflow.serving.signatures import served_signatures, signature_defs
from graphviz_core.dialects.tensorflow.traits import PLACEHOLDERS, VARIABLES
from graphviz_core.files.reading import read_file
from graphviz_core.files.writing import too_large
from graphviz_core.ir.calls import users
from graphviz_core.ir.dtypes import RESOURCE
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model, Signature
from graphviz_core.ir.names import Names
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.wording import plural, printable

GRAPH_FILE = "saved_model.pb"
OWN_FILES = "foldlens_files"  # a collection, by which a later run knows that it may replace the folder


def saved_model(model: Model) -> Bundle:
    """Raises `FoldlensError` for a model that would not work when loaded."""
    saved = model.contents if isinstance(model.contents, Contents) else Contents(model)
    state = FileState(saved)
    model = state.with_assets(model)
    _refuse_state(model)
    signatures = served_signatures(model, saved)
    ends = [
        ref.node for each in signatures.values() for ref in (*each.outputs.values(), *each.inputs.values())
    ]
    served, fillers = with_initializers(model, ends, state)
    for fault in check_model(served):
        if fault.severity == "error":
            raise FoldlensError(f"TensorFlow would not load {fault.node!r}: {fault.message}")
    assets = with_movable_assets(served, ends, state)
    files = {f"assets/{name}": read for name, read in assets.files.items()}
    files[GRAPH_FILE] = partial(_encode, assets, fillers, signatures, saved, [GRAPH_FILE, *files])
    return Bundle(files, [printable(f"{each}.") for each in dict.fromkeys(_lacks(assets, signatures))])


def own_files(folder: Path) -> list[str]:
    """Those that foldlens wrote there, if it wrote the folder."""
    with suppress(OSError, DecodeError, FoldlensError):
        if (folder / GRAPH_FILE).is_file():
            metas = message_class("SavedModel").FromString(read_file(folder / GRAPH_FILE)).meta_graphs
            return [os.fsdecode(name) for m in metas for name in m.collection_def[OWN_FILES].bytes_list.value]
    return []


def _refuse_state(model: Model) -> None:
    needed = model.main.needed_by(model.fetches or default_fetches(model))
    nodes = [node for node in model.main if node.name in needed]
    called = users(nodes, model.functions)
    inner = [node for name in called for node in model.functions[name].body]
    if variables := sum(node.op in VARIABLES for node in (*nodes, *inner)):
        proviso = "" if model.stored else ", if their checkpoint is beside the graph"
        raise FoldlensError(
            f"the graph has {plural(variables, 'variable')}, and no checkpoint is written. "
            f"--freeze makes them constants{proviso}"
        )
    for node in nodes:
        if node.op == "_Arg" or (node.op in PLACEHOLDERS and node.attrs.get("dtype") is RESOURCE):
            raise FoldlensError(
                f"the graph is the body of a function, and no caller can feed {node.name!r}. "
                "Open the model that it belongs to"
            )


def _encode(
    assets: Assets, fillers: list[str], signatures: Mapping[str, Signature], saved: Contents, files: list[str]
) -> bytes:
    model, whole = assets.model, message_class("SavedModel")(saved_model_schema_version=1)
    meta = whole.meta_graphs.add(
        meta_info_def={"tags": ["serve"]}, signature_def=signature_defs(model, signatures, saved)
    )
    if first := (*assets.initializers, *fillers):
        init = Node(Names(model.main.nodes).fresh("initialize"), "NoOp", control_inputs=first)
        model = replace(model, main=Graph.of([*model.main, init]))
        meta.collection_def[INIT_COLLECTIONS[0]].node_list.value.append(init.name)
    for node, file in assets.fed.items():
        meta.asset_file_def.add(tensor_info={"name": f"{node}:0"}, filename=file)
    meta.collection_def[OWN_FILES].bytes_list.value.extend(map(os.fsencode, files))
    meta.graph_def.MergeFromString(as_binary(model))
    try:
        return bytes(whole.SerializeToString(deterministic=True))
    except EncodeError:
        raise too_large() from None


def _lacks(assets: Assets, signatures: Mapping[str, Signature]) -> Iterator[str]:
    model = assets.model
    if others := [repr(name) for name in model.signatures if name not in signatures]:
        subject = "signatures {} are" if others[1:] else "signature {} is"
        yield f"The {subject.format(', '.join(others))} left behind: only what is fetched is written"
    from_assets = model.main.downstream(assets.fed)
    for node in model.main:
        if node.op.startswith("InitializeTableFromTextFile") and node.name not in from_assets:
            yield f"The file that {node.name!r} reads is no asset, so it must stay where it is"
    for note in model.diagnostics:
        if isinstance(note, LeftBehind) and not isinstance(note, AssetPath):
            yield note.message
