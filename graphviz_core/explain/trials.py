"""The inputs that verification runs on: seeded ones, edge values, or the user's own."""

import math
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import numpy.typing as npt

from graphviz_core.analysis.inference import Inference, infer
from graphviz_core.analysis.inputs import input_nodes, with_sizes
from graphviz_core.analysis.seeding import generator, seeded
from graphviz_core.ir.dtypes import DType
from graphviz_core.ir.errors import FoldlensError, no_such
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Ref
from graphviz_core.ir.tensors import Array, Tensor

BATCH = 2
OTHER_OPEN_SIZES = (5, 32, 64, 224, 1)  # tried in turn, until no shape in the graph objects
UNDECLARED_SHAPE = (3,)
MAX_INPUT_ELEMENTS = 2**26


@dataclass(frozen=True)
class Trial:
    name: str
    feeds: dict[str, Tensor]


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


def make_trials(
    model: Model, fetches: Sequence[str], feed: Mapping[str, npt.ArrayLike] | None
) -> list[Trial]:
    """One trial if there is a feed, in which the inputs that it leaves out are seeded."""
    given = _checked_feed(model, feed or {})
    model = with_sizes(model, {name: tensor.shape for name, tensor in given.items()}, fetches=fetches)
    known = _with_small_sizes(model, fetches)
    needed = model.main.needed_by(fetches)
    inputs = {node.name: known.fact(node.output()) for node in input_nodes(model) if node.name in needed}
    with_default = {name for name in inputs if model.main[name].op == "PlaceholderWithDefault"}
    plain = {
        name: _seeded(name, fact)
        for name, fact in inputs.items()
        if name not in with_default and fact.dtype.kind not in ("handle", "unknown")
    }
    if feed:
        return [Trial("your feed", plain | given)]
    return [Trial("seeded inputs", plain), *_edge_trials(plain)]


def _checked_feed(model: Model, feed: Mapping[str, npt.ArrayLike]) -> dict[str, Tensor]:
    dtypes = {node.name: node.attrs.get("dtype") or node.attrs.get("T") for node in input_nodes(model)}
    tensors = {}
    for key, value in feed.items():
        name = key if key in dtypes else Ref.parse(key).node
        if not isinstance(dtype := dtypes.get(name), DType):
            raise no_such("input", key, dtypes)
        array = np.asarray(value)
        if dtype.kind == "string" and array.dtype.kind in "SU":
            array = np.strings.encode(array) if array.dtype.kind == "U" else array
        elif array.dtype.kind not in {"float": "fiub", "complex": "cfiub", "bool": "b"}.get(
            dtype.kind, "iub"
        ):
            raise FoldlensError(f"The input {name!r} takes {dtype}, and the feed holds {array.dtype}.")
        tensors[name] = Tensor.of(array.astype(dtype.numpy), dtype)
    return tensors


def _with_small_sizes(model: Model, fetches: Sequence[str]) -> Inference:
    as_declared = infer(model, fetches)
    symbols = [symbol for symbol in as_declared.symbols() if symbol.axis is not None]
    tried = []
    for size in OTHER_OPEN_SIZES if symbols else ():
        dims = {symbol.text: BATCH if symbol.axis == 0 and size > 1 else size for symbol in symbols}
        try:
            tried.append(infer(with_sizes(model, dims=dims, fetches=fetches), fetches))
        except FoldlensError:  # the graph contradicts these sizes
            continue
        if _errors(tried[-1]) <= _errors(as_declared) and not _has_empty_tensors(tried[-1], as_declared):
            return tried[-1]
    return min(tried, key=_errors, default=as_declared)


def _errors(inference: Inference) -> int:
    return sum(diagnostic.severity == "error" for diagnostic in inference.diagnostics)


def _has_empty_tensors(sized: Inference, as_declared: Inference) -> bool:
    """An image that is too small shrinks to nothing, and then nothing would be compared."""
    pairs = (
        pair
        for name, facts in sized.outputs.items()
        for pair in zip(facts, as_declared.outputs[name], strict=True)
    )
    return any(
        now.rank and then.rank and now.dtype.is_float and now.size == 0 != then.size for now, then in pairs
    )


def _seeded(name: str, fact: Fact) -> Tensor:
    dims = UNDECLARED_SHAPE if fact.rank is None else fact.dims
    shape = tuple(size if isinstance(size, int) else BATCH for size in dims)
    if math.prod(shape) > MAX_INPUT_ELEMENTS:
        limit = f"the limit is {MAX_INPUT_ELEMENTS:,} elements"
        raise FoldlensError(f"The input {name!r} is too large to verify on: {limit}.")
    return seeded(name, fact.dtype, shape, low=-2, high=2)


def _edge_trials(plain: dict[str, Tensor]) -> Iterator[Trial]:
    floats = {name: tensor for name, tensor in plain.items() if tensor.dtype.is_float}
    if not floats:
        return
    edges = {name: _edge_values(tensor.dtype) for name, tensor in floats.items()}

    def trial(title: str, values: Mapping[str, npt.ArrayLike]) -> Trial:
        filled = {name: np.broadcast_to(values[name], tensor.shape) for name, tensor in floats.items()}
        with np.errstate(all="ignore"):
            cast = {name: Tensor.of(array.astype(floats[name].dtype.numpy)) for name, array in filled.items()}
        return Trial(title, plain | cast)

    for label in next(iter(edges.values())):
        yield trial(f"every float is {label}", {name: edges[name][label] for name in floats})
    mixed = {name: generator(name).choice(list(edges[name].values()), floats[name].shape) for name in floats}
    yield trial("edge values, mixed", mixed)


def _edge_values(dtype: DType) -> dict[str, float]:
    limits = dtype.limits
    return {
        "0": 0.0,
        "1": 1.0,
        "-1": -1.0,
        "tiny": float(limits.tiny) ** 0.75,
        "huge": float(limits.max) ** 0.75,
        "NaN": np.nan,
        "infinity": np.inf,
        "-infinity": -np.inf,
    }
