"""The user's own inputs."""

import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import numpy.typing as npt

from graphviz_core.analysis.shapes.inputs import input_nodes
from graphviz_core.ir.dtypes import DType
from graphviz_core.ir.errors import FoldlensError, no_such
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node, Ref, StoredShape
from graphviz_core.ir.tensors import Array, Tensor

Feed = Mapping[str, npt.ArrayLike]

CONVERTIBLE = {"float": "fiub", "complex": "cfiub", "bool": "b", "string": "SU"}  # NumPy's kinds


def read_feed(path: str | Path) -> dict[str, Array]:
    """The arrays of an .npz file, by the names of the inputs that they are for."""
    try:
        with np.lib.npyio.NpzFile(Path(path).open("rb"), own_fid=True) as archive:
            arrays = {name: np.asarray(archive[name]) for name in archive.files}
    except OSError as error:
        raise FoldlensError(f"Cannot read {str(path)!r}: {error.strerror or error}") from error
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise FoldlensError(
            f"{str(path)!r} is not what numpy.savez(file, name=array) writes: {error}"
        ) from error
    if not arrays:
        raise FoldlensError(f"{str(path)!r} holds no array.")
    return arrays


def checked_feed(model: Model, feed: Feed) -> dict[str, Tensor]:
    """By node. An input may also go by the name that the open signature gives it."""
    inputs = {node.name: node for node in input_nodes(model)}
    aliases = model.signatures[model.signature].inputs if model.signature else {}
    tensors = {}
    for key, value in feed.items():
        node = inputs.get(key) or inputs.get(aliases.get(key, Ref.parse(key)).node)
        if node is None or not isinstance(dtype := node.attrs.get("dtype") or node.attrs.get("T"), DType):
            raise no_such("input", key, inputs)
        tensors[node.name] = _tensor_for(node, dtype, np.asarray(value))
    return tensors


def _tensor_for(node: Node, dtype: DType, array: Array) -> Tensor:
    if array.dtype.kind not in CONVERTIBLE.get(dtype.kind, "iub"):
        raise FoldlensError(f"The input {node.name!r} takes {dtype}, and the feed holds {array.dtype}.")
    declared = node.attrs.get("shape")
    if isinstance(declared, StoredShape) and declared.dims is not None:
        pairs = zip(declared.dims, array.shape, strict=False)
        if len(declared.dims) != array.ndim or any(size not in (None, fed) for size, fed in pairs):
            sizes = ",".join("?" if size is None else str(size) for size in declared.dims)
            raise FoldlensError(
                f"The input {node.name!r} is declared as [{sizes}], and the feed is {list(array.shape)}."
            )
    encoded = np.strings.encode(array) if array.dtype.kind == "U" else array
    return Tensor.of(encoded.astype(dtype.numpy), dtype)
