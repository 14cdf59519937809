"""Ops on strings, which are bytes."""

import base64
import re
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from graphviz_core.dialects.tensorflow.registry import declare, op
from graphviz_core.ir.dtypes import INT64
from graphviz_core.ir.facts import GAP, Fact
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Inferred, KernelError, Op, ShapeError, axis_in

INTEGER = re.compile(rb"\s*-?\d+\s*")
DECIMAL = re.compile(rb"\s*-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*|-?inf|nan", re.IGNORECASE)
BASE64 = re.compile(rb"([\w-]{4})*([\w-]{2}(==)?|[\w-]{3}=?)?")
MAX_WIDTH = 1024  # of a formatted number


def each(function: Callable[..., Any], *arrays: Array) -> Array:
    return np.asarray(np.frompyfunc(function, len(arrays), 1)(*arrays), object)


class EachString(Op):
    """Gives one element for each of its first input's."""

    def shape(self, context: ShapeContext, x: Fact, *options: Fact) -> Inferred:
        return x.shape


# These rest on hashes, regular expressions and Unicode tables that only TensorFlow's own libraries match.
for name in (
    *("StringToHashBucket", "StringToHashBucketFast", "StringToHashBucketStrong"),
    *("RegexFullMatch", "RegexReplace", "StaticRegexFullMatch", "StaticRegexReplace"),
    *("UnicodeScript", "UnicodeTranscode"),
):
    declare(name, EachString, family="text")


class Converting(EachString):
    elementwise = True
    convert: ClassVar[Callable[[bytes], bytes]]

    def kernel(self, x: Array) -> Array:
        if self.attrs.get("encoding") and not all(text.isascii() for text in x.flat):
            raise KernelError("foldlens changes the case of ASCII text only")
        return each(type(self).convert, x)


declare("StringLower", Converting, family="text", convert=bytes.lower)
declare("StringUpper", Converting, family="text", convert=bytes.upper)
declare("StringStrip", Converting, family="text", convert=bytes.strip)


@op("EncodeBase64", family="text")
class EncodeBase64(EachString):
    elementwise = True

    def kernel(self, x: Array) -> Array:
        return each(lambda text: base64.urlsafe_b64encode(text).rstrip(b"" if self.attrs["pad"] else b"="), x)


@op("DecodeBase64", family="text")
class DecodeBase64(EachString):
    elementwise = True

    def kernel(self, x: Array) -> Array:
        if not all(BASE64.fullmatch(text) for text in x.flat):
            raise KernelError("the text is not web-safe base64")
        return each(lambda text: base64.urlsafe_b64decode(text + b"=="), x)


@op("StringLength", family="text")
class Length(EachString):
    elementwise = True

    def kernel(self, x: Array) -> Array:
        return each(len if self.attrs["unit"] == "BYTE" else lambda text: len(text.decode()), x)


@op("StringToNumber", family="text")
class ToNumber(EachString):
    elementwise = True

    def kernel(self, x: Array) -> Array:
        (dtype,) = self.dtypes
        spelling, read = (INTEGER, int) if dtype.is_integer else (DECIMAL, float)
        if not all(len(text) < 32 and spelling.fullmatch(text) for text in x.flat):
            raise KernelError(f"the text is not a plain {dtype} number")
        return np.array(each(read, x).tolist(), dtype.numpy).reshape(x.shape)  # refuses what is out of range


@op("AsString", family="text")
class AsString(EachString):
    elementwise = True

    def kernel(self, x: Array) -> Array:
        attrs = self.attrs
        is_float = x.dtype in (np.float32, np.float64)
        has_float_options = attrs["precision"] >= 0 or attrs["scientific"] or attrs["shortest"]
        if (has_float_options and not is_float) or (attrs["scientific"] and attrs["shortest"]):
            raise KernelError("the format does not suit the type")
        if (
            attrs["fill"] not in ("", " ", "+", "-", "0")
            or max(attrs["width"], attrs["precision"]) > MAX_WIDTH
        ):
            raise KernelError("foldlens does not know this format")
        flags = attrs["fill"] + (str(attrs["width"]) if attrs["width"] > 0 else "")
        if x.dtype.kind == "i" or (x.dtype.kind == "u" and not flags):
            return each(lambda number: f"%{flags}d".encode() % number, x)
        if x.dtype.kind == "b" and not flags:
            return each(lambda truth: b"true" if truth else b"false", x)
        if not is_float or not np.isfinite(x).all():  # C libraries differ on the rest
            raise KernelError("foldlens formats only integers, booleans and finite floats")
        precision = f".{attrs['precision']}" if attrs["precision"] >= 0 else ""
        style = "g" if attrs["shortest"] else "e" if attrs["scientific"] else "f"
        return each(lambda number: f"%{flags}{precision}{style}".encode() % number, x)


@op("Substr", family="text")
class Substr(Op):
    def shape(self, context: ShapeContext, x: Fact, start: Fact, length: Fact) -> Inferred:
        context.equate_shapes(start.shape, length.shape)
        return x.shape if start.rank == 0 else context.broadcast(x.dims, start.dims)

    def kernel(self, x: Array, start: Array, length: Array) -> Array:
        if start.shape not in ((), x.shape):
            raise KernelError("foldlens does not broadcast the positions of substrings")
        if self.attrs["unit"] == "BYTE":
            return each(_substring, x, start, length)
        return each(lambda text, *extent: _substring(text.decode(), *extent).encode(), x, start, length)


def _substring(text: Any, start: int, length: int) -> Any:
    if abs(start) > len(text) or length < 0:
        raise KernelError(f"a string of length {len(text)} has no {length} characters from {start}")
    return text[start:][:length]


@op("StringJoin", family="text")
class Join(Op):
    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        # A scalar is joined to every element, and an input of unknown rank may be one.
        shapes = [x.shape for x in inputs if x.rank]
        if shapes:
            return context.equate_shapes(*shapes)
        return () if all(x.rank == 0 for x in inputs) else None

    def kernel(self, *inputs: Array) -> Array:
        separator = _attr_bytes(self.attrs["separator"])
        return each(lambda *parts: separator.join(parts), *inputs)


@op("ReduceJoin", family="text")
class ReduceJoin(Op):
    def shape(self, context: ShapeContext, x: Fact, axes: Fact) -> Inferred:
        keeps = self.attrs["keep_dims"]
        if axes.value is None:
            return (None,) * len(x.dims) if keeps else None
        joined = {axis_in(axis, len(x.dims)) for axis in axes.as_ints()}
        return tuple(
            1 if axis in joined else n for axis, n in enumerate(x.dims) if keeps or axis not in joined
        )

    def kernel(self, x: Array, axes: Array) -> Array:
        joined = [axis_in(int(axis), x.ndim) for axis in axes.flat]
        separator = _attr_bytes(self.attrs["separator"])
        # The first axis that is named varies fastest.
        moved = np.moveaxis(x, joined[::-1], range(-len(joined), 0))
        result = np.empty(moved.shape[: x.ndim - len(joined)], object)
        for index in np.ndindex(result.shape):
            result[index] = separator.join(moved[(*index, ...)].flat)
        return np.expand_dims(result, joined) if self.attrs["keep_dims"] else result


@op("UnsortedSegmentJoin", family="text")
class SegmentJoin(Op):
    def shape(self, context: ShapeContext, x: Fact, segments: Fact, count: Fact) -> Inferred:
        context.equate_shapes(segments.shape, x.dims[: len(segments.dims)])
        return (count.as_size(), *x.dims[len(segments.dims) :])


@op("StringSplit", "StringSplitV2", family="text")
class Split(Op):
    def shape(self, context: ShapeContext, x: Fact, separator: Fact) -> Inferred:
        (rows,), tokens = context.ranked(x, 1), context.fresh()
        context.ranked(separator, 0)
        return [(tokens, 2), (tokens,), Fact.holding(INT64, [rows, GAP])]

    def kernel(self, x: Array, separator: Array) -> list[Array]:
        rows = [self._tokens(text, separator.item()) for text in x]
        indices = [(row, column) for row, tokens in enumerate(rows) for column in range(len(tokens))]
        return [
            np.array(indices, np.int64).reshape(-1, 2),
            np.array([token for tokens in rows for token in tokens], object),
            np.array([len(rows), max(map(len, rows), default=0)]),
        ]

    def _tokens(self, text: bytes, separator: bytes) -> list[bytes]:
        if self.node.op == "StringSplitV2":
            limit = self.attrs["maxsplit"] or -1
            tokens = text.split(separator or None, limit)
            # Unlike Python, TensorFlow keeps what follows the last split at white space even if it is empty.
            return [*tokens, b""] if not separator and len(tokens) == limit else tokens
        if not separator:
            return [bytes([byte]) for byte in text]
        tokens = re.split(b"[" + re.escape(separator) + b"]", text) if text else []
        return [token for token in tokens if token or not self.attrs["skip_empty"]]


@op("StringFormat", family="text")
class Format(Op):
    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        return ()


@op("StringNGrams", family="text")
class NGrams(Op):
    def shape(self, context: ShapeContext, words: Fact, splits: Fact) -> Inferred:
        context.ranked(words, 1)
        return [(None,), context.ranked(splits, 1)]


@op("UnicodeDecode", "UnicodeDecodeWithOffsets", family="text")
class UnicodeDecode(Op):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        characters = (context.fresh(),)
        return [(None if x.rank is None else x.size + 1,), *[characters] * (len(self.dtypes) - 1)]


@op("UnicodeEncode", family="text")
class UnicodeEncode(Op):
    def shape(self, context: ShapeContext, characters: Fact, splits: Fact) -> Inferred:
        context.ranked(characters, 1)
        return (context.ranked(splits, 1)[0] - 1,)


@op("Fingerprint", family="text")
class Fingerprint(Op):
    def shape(self, context: ShapeContext, x: Fact, method: Fact) -> Inferred:
        if x.rank == 0:
            raise ShapeError("A scalar has no rows to take fingerprints of")
        is_64_bits = method.value is not None and method.array.tolist() == b"farmhash64"
        return (x.dims[0] if x.rank else None, 8 if is_64_bits else None)


def _attr_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
