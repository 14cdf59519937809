"""Reading variables from a checkpoint, in either of TensorFlow's two formats."""

import posixpath
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from google.protobuf.message import DecodeError

from graphviz_core.dialects.tensorflow.files import slices
from graphviz_core.dialects.tensorflow.files.checksums import CHECKSUM_BYTES, WrongChecksum, checksum
from graphviz_core.dialects.tensorflow.files.contents import Weights
from graphviz_core.dialects.tensorflow.files.protos.messages import Proto, message_class
from graphviz_core.dialects.tensorflow.files.protos.tensors import read_tensor, unpack
from graphviz_core.dialects.tensorflow.files.slices import Extents
from graphviz_core.dialects.tensorflow.files.sorted_tables import read_table
from graphviz_core.dialects.wire import CutOff
from graphviz_core.files.folders import Folder
from graphviz_core.files.foreign import foreign_text
from graphviz_core.ir import dtypes
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.tensors import Array, Tensor, fits_an_array


def find_checkpoint(folder: Folder, prefix: str) -> Callable[[], Weights] | None:
    """What opens the checkpoint whose files' names begin so, if there are any."""
    endings = [path.removeprefix(prefix) for path in folder if path.startswith(prefix)]
    if any(ending.startswith((".index", ".data-")) for ending in endings):
        return partial(Checkpoint, folder, prefix)
    shards = [prefix + ending for ending in endings if re.fullmatch(r"(-\d{5}-of-\d{5})?", ending)]
    return partial(OldCheckpoint, folder, shards) if shards else None


class _Entry(NamedTuple):
    dtype: dtypes.DType
    shape: tuple[int, ...]
    slices: list[tuple[Extents, Callable[[tuple[int, ...]], Array]]]  # each is read, given its own shape


class _Reader(ABC):
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._file = cache(self._read_file)

    def read(self, key: str, part: str = "") -> Tensor:
        entry = self._entry(key)
        if entry is None:
            raise FoldlensError(f"its checkpoint has no value for {key!r}")
        if not fits_an_array(entry.dtype, entry.shape):
            raise FoldlensError(f"its checkpoint is damaged: {key!r} has an impossible shape")
        boxes = [(slices.box_of(extents, entry.shape), read) for extents, read in entry.slices]
        stored = [(box, partial(read, tuple(map(len, box)))) for box, read in boxes]
        array = slices.assembled(slices.box_of(slices.parse_extents(part), entry.shape), stored)
        if array is None:
            raise FoldlensError(f"its checkpoint holds only a part of {key!r}")
        return Tensor.of(array, entry.dtype)

    @abstractmethod
    def _entry(self, key: str) -> _Entry | None: ...

    def _read_file(self, path: str) -> memoryview:
        if path not in self._folder:
            raise FoldlensError(f"its weights are missing: there is no {path}")
        data = self._folder[path]()
        if data.startswith(b"version https://") and (reason := foreign_text(data[:64].decode("latin-1"))):
            raise FoldlensError(f"{posixpath.basename(path)}: {reason}")
        return memoryview(data)

    def _table(self, path: str) -> dict[bytes, memoryview]:
        data = self._file(path)
        with _reading(path):
            return dict(read_table(data))


class Checkpoint(_Reader):
    """An index of entries, and files of raw data."""

    def __init__(self, folder: Folder, prefix: str) -> None:
        super().__init__(folder)
        self._prefix, self._index = prefix, f"{prefix}.index"
        self._entries = self._table(self._index)
        self._header = self._message("BundleHeaderProto", b"")
        if self._header.endianness:
            raise FoldlensError("its checkpoint is big-endian. Save it again on a little-endian machine")

    def _entry(self, key: str) -> _Entry | None:
        if (encoded := key.encode(errors="surrogateescape")) not in self._entries:
            return None
        entry = self._message("BundleEntryProto", encoded)
        dtype = dtypes.BY_NUMBER.get(entry.dtype, dtypes.UNKNOWN)
        parts = [
            (extents, slices.slice_key(key, extents)) for extents in map(slices.read_extents, entry.slices)
        ]
        readers = [(extents, partial(self._array, at, dtype)) for extents, at in parts or [([], encoded)]]
        return _Entry(dtype, tuple(dim.size for dim in entry.shape.dim), [*readers])

    def _message(self, kind: str, key: bytes) -> Proto:
        with _reading(self._index):
            return message_class(kind).FromString(self._entries[key])

    def _array(self, key: bytes, dtype: dtypes.DType, shape: tuple[int, ...]) -> Array:
        entry = self._message("BundleEntryProto", key)
        path = f"{self._prefix}.data-{entry.shard_id:05}-of-{self._header.num_shards:05}"
        content = self._file(path)[entry.offset : entry.offset + entry.size]
        with _reading(path):
            if len(content) != entry.size:
                raise CutOff
        array = unpack(content, dtype, shape, gap=CHECKSUM_BYTES)
        with _reading(path):
            if checksum(_as_summed(content, array) if dtype.kind == "string" else content) != entry.crc32c:
                raise WrongChecksum
        return array


class OldCheckpoint(_Reader):
    """The V1 format: each shard is one table, which lists its tensors and holds their slices."""

    def __init__(self, folder: Folder, paths: list[str]) -> None:
        super().__init__(folder)
        self._tables = {path: self._table(path) for path in paths}
        self._entries: dict[str, _Entry] = {}
        for path in paths:
            for meta in self._message(path, b"").meta.tensor:
                dtype = dtypes.BY_NUMBER.get(meta.type, dtypes.UNKNOWN)
                shape = tuple(dim.size for dim in meta.shape.dim)
                entry = self._entries.setdefault(meta.name, _Entry(dtype, shape, []))
                for extents in map(slices.read_extents, meta.slice):
                    key = slices.slice_key(meta.name, extents)
                    entry.slices.append((extents, partial(self._array, path, key, dtype)))

    def _entry(self, key: str) -> _Entry | None:
        return self._entries.get(key)

    def _message(self, path: str, key: bytes) -> Proto:
        with _reading(path):
            return message_class("SavedTensorSlices").FromString(self._tables[path][key])

    def _array(self, path: str, key: bytes, dtype: dtypes.DType, shape: tuple[int, ...]) -> Array:
        values = self._message(path, key).data.data  # it has neither a dtype nor a shape of its own
        values.dtype = dtype.number
        values.tensor_shape.CopyFrom(type(values.tensor_shape)(dim=[{"size": size} for size in shape]))
        return read_tensor(values).array


def _as_summed(content: memoryview, strings: Array) -> bytes:
    """Strings are stored as varint lengths, a checksum and their bytes. Each length is summed as a uint32."""
    lengths = np.array([len(string) for string in strings.flat], "<u4")
    return lengths.tobytes() + content[-(CHECKSUM_BYTES + int(lengths.sum())) :]


@contextmanager
def _reading(path: str) -> Iterator[None]:
    try:
        yield
    except WrongChecksum as error:
        raise FoldlensError(f"its weights are damaged: {error} in {path}. Copy the file again") from None
    except (FoldlensError, DecodeError, KeyError, OSError):
        raise FoldlensError(f"its weights cannot be read: {path} is cut off or damaged") from None
