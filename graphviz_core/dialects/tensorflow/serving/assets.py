"""Making a served graph find its assets wherever its folder is moved."""

import os
import zlib
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from graphviz_core.dialects.tensorflow.opset import constant_value
from graphviz_core.dialects.tensorflow.preparing.state import FileState
from graphviz_core.files.folders import Folder
from graphviz_core.ir.dtypes import STRING
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.names import Names
from graphviz_core.ir.nodes import Node, StoredShape
from graphviz_core.ir.tensors import Tensor


class Assets(NamedTuple):
    model: Model
    fed: dict[str, str]  # a file's name under `assets/`, by the node that the loader feeds its path
    initializers: list[str]
    files: Folder  # under `assets/`


def with_movable_assets(model: Model, ends: Collection[str], state: FileState) -> Assets:
    """In `model`, each asset is a constant that holds the path which it had."""
    setup = state.contents.setup
    by_path = {os.fsencode(path): setup.asset_names[node] for node, path in setup.assets.items()}
    if not by_path:
        return Assets(model, {}, [], {})
    used = {node.name: by_path[text] for node in model.main if (text := _text(node)) in by_path}
    _refuse_buried_paths(model, used, by_path)
    files = state.contents.asset_files() if used else {}
    nodes, names, per_call = dict(model.main.nodes), Names(model.main.nodes), model.main.needed_by(ends)
    fed, initializers = {}, []
    for name, file in used.items():
        if not any(path == file or path.startswith(f"{file}/") for path in files):
            raise FoldlensError(f"its asset {file!r} is not in its folder")
        path = Node(name, "Const", attrs={"dtype": STRING, "value": Tensor.of(os.fsencode(file), STRING)})
        if name in per_call:  # a loader feeds the path only while it initializes, so a variable keeps it
            path = replace(path, name=names.fresh(f"{name}/path"))
            identity = zlib.crc32(files[file]() if file in files else os.fsencode(file))
            handle, assign, read = _variable(nodes[name], path, f"{name}/{identity:08x}", names)
            nodes |= {node.name: node for node in (handle, assign, read)}
            initializers.append(assign.name)
        nodes[path.name], fed[path.name] = path, file
    return Assets(replace(model, main=Graph(nodes)), fed, initializers, files)


def _variable(constant: Node, value: Node, shared_name: str, names: Names) -> tuple[Node, Node, Node]:
    """Its handle, its assignment, and a read to take the constant's place."""
    name, dtype = constant.name, {"dtype": STRING}
    attrs = {**dtype, "shape": StoredShape(()), "shared_name": shared_name}
    handle = Node(names.fresh(f"{name}/variable"), "VarHandleOp", attrs=attrs)
    assign = Node(
        names.fresh(f"{name}/assign"), "AssignVariableOp", (handle.output(), value.output()), (), dtype
    )
    return handle, assign, Node(name, "ReadVariableOp", (handle.output(),), constant.control_inputs, dtype)


def _refuse_buried_paths(model: Model, used: Collection[str], paths: Collection[bytes]) -> None:
    inner = [node for function in model.functions.values() for node in function.body]
    for node in [*(node for node in model.main if node.name not in used), *inner]:
        if any(path in _text(node) for path in paths):
            raise FoldlensError(
                f"folding has put an asset's path into {node.name!r}. Keep it out with --disable=fold-node"
            )


def _text(node: Node) -> bytes:
    """Of a constant that is one string."""
    value = constant_value(node)
    return bytes(value.array.item()) if value and value.dtype is STRING and not value.shape else b""
