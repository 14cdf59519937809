"""What a container holds: the model as saved, and what is needed to cut it down or freeze it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Protocol

from google.protobuf.message import DecodeError

from graphviz_core.dialects.tensorflow.files.protos.attributes import read_shape
from graphviz_core.dialects.tensorflow.files.protos.graphs import read_graphdef
from graphviz_core.dialects.tensorflow.files.protos.messages import Proto, message_class
from graphviz_core.files.folders import Folder
from graphviz_core.ir import dtypes
from graphviz_core.ir.models import Model, Signature
from graphviz_core.ir.nodes import Attrs, Ref
from graphviz_core.ir.tensors import Tensor

INIT_SIGNATURE = "__saved_model_init_op"
INTERNAL_SIGNATURES = (INIT_SIGNATURE, "__saved_model_train_op")
INIT_COLLECTIONS = ("saved_model_main_op", "legacy_init_op")  # where TensorFlow 1 names the init op
ASSETS_COLLECTION = "saved_model_assets"
SPARSE_PARTS = ("indices", "values", "dense_shape")


class Weights(Protocol):
    def read(self, key: str, part: str = "") -> Tensor:
        """`part` picks a slice, as a RestoreV2 op spells it. Raises `FoldlensError`."""


@dataclass(frozen=True)
class Setup:
    """What TensorFlow runs and feeds when it loads a MetaGraph."""

    restore_op: str = ""
    init_ops: tuple[str, ...] = ()
    assets: Mapping[str, str] = field(default_factory=dict)  # a file's path, by the node that is fed it
    asset_names: Mapping[str, str] = field(default_factory=dict)  # the same, within `assets/`


@dataclass(frozen=True)
class Contents:
    model: Model
    declared_inputs: Mapping[Ref, Attrs] = field(default_factory=dict)  # `dtype` and `shape`
    open_weights: Callable[[], Weights] | None = None
    setup: Setup = field(default_factory=Setup)
    signature_defs: Mapping[str, Proto] = field(default_factory=dict)
    asset_files: Callable[[], Folder] = dict  # those under `assets/`


@dataclass(frozen=True)
class Choice:
    """What decides between the MetaGraphs of a SavedModel, or the graphs of a log."""

    signature: str | None = None
    as_saved: bool = False


def contents_of(message: Proto, choice: Choice, *, is_small: bool = False) -> Contents:
    kind = message.DESCRIPTOR.name
    if kind == "GraphDef":
        return Contents(read_graphdef(message, is_small=is_small))
    meta = _choose_meta_graph(list(message.meta_graphs), choice) if kind == "SavedModel" else message
    signatures, protos = {}, {}
    declared: dict[Ref, Attrs] = {}
    for name in sorted(set(meta.signature_def) - set(INTERNAL_SIGNATURES)):
        protos[name] = deepcopy(meta.signature_def[name])  # a part would keep the whole file in memory
        inputs, outputs = (dict(plain_tensors(side)) for side in _sides(meta.signature_def[name]))
        signatures[name] = Signature(_refs(inputs), _refs(outputs))
        declared |= {Ref.parse(info.name): _declared(info) for info in inputs.values()}
    model = read_graphdef(meta.graph_def, meta.meta_info_def.stripped_op_list.op, is_small=is_small)
    model = replace(model, signatures=signatures, container=kind)
    return Contents(model, declared, setup=_setup(meta), signature_defs=protos)


def _setup(meta: Proto) -> Setup:
    init_ops = [name for key in INIT_COLLECTIONS for name in meta.collection_def[key].node_list.value]
    init_ops += [info.name for info in meta.signature_def[INIT_SIGNATURE].outputs.values()]
    assets = list(meta.asset_file_def)
    for packed in meta.collection_def[ASSETS_COLLECTION].any_list.value:
        with suppress(DecodeError):
            assets.append(message_class("AssetFileDef").FromString(packed.value))
    names = {Ref.parse(asset.tensor_info.name).node: asset.filename for asset in assets}
    return Setup(
        Ref.parse(meta.saver_def.restore_op_name).node,
        tuple(Ref.parse(name).node for name in init_ops),
        {node: f"assets/{name}" for node, name in names.items()},
        names,
    )


def _choose_meta_graph(metas: list[Proto], choice: Choice) -> Proto:
    def preference(meta: Proto) -> tuple[bool, bool]:
        return choice.signature in list(meta.signature_def), "serve" in meta.meta_info_def.tags

    return metas[0] if choice.as_saved else max(metas, key=preference)


def _sides(signature: Proto) -> Iterator[list[tuple[str, Proto]]]:
    for side in (signature.inputs, signature.outputs):
        yield [(key, side[key]) for key in sorted(side)]


def plain_tensors(infos: list[tuple[str, Proto]]) -> Iterator[tuple[str, Proto]]:
    """A sparse or ragged value is several plain tensors."""
    for key, info in infos:
        match info.WhichOneof("encoding"):
            case "name":
                yield key, info
            case "coo_sparse":
                for part in SPARSE_PARTS:
                    yield f"{key}/{part}", type(info)(name=getattr(info.coo_sparse, f"{part}_tensor_name"))
            case "composite_tensor":
                parts = enumerate(info.composite_tensor.components)
                yield from plain_tensors([(f"{key}/{index}", part) for index, part in parts])


def _refs(infos: Mapping[str, Proto]) -> dict[str, Ref]:
    return {key: Ref.parse(info.name) for key, info in infos.items()}


def _declared(info: Proto) -> Attrs:
    if not info.HasField("tensor_shape"):
        info.tensor_shape.unknown_rank = True
    dtype = dtypes.BY_NUMBER.get(info.dtype, dtypes.UNKNOWN)
    return {"dtype": dtype.base, "shape": read_shape(info.tensor_shape)}
