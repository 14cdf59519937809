"""Writing names, tensors and the values of attributes as Python source."""

import keyword
import math
import re
from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

import numpy as np

from graphviz_core.ir.dtypes import DType
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.nodes import FunctionRef, OpaqueAttr, StoredShape
from graphviz_core.ir.tensors import Array, Tensor, compact
from graphviz_core.ir.wording import only_if
from graphviz_core.notation.literals import likely_dtypes

MAX_WRITTEN_ELEMENTS = 10_000
SHOWN_ELEMENTS = 12
SHOWN_CHARACTERS = 60


def is_word(text: str) -> bool:
    """Python would normalize a name that is not ASCII."""
    return text.isascii() and text.isidentifier() and not keyword.iskeyword(text)


def quote(text: str | bytes) -> str:
    return re.sub(r"""^(b?)'([^'"]*)'$""", r'\1"\2"', repr(text))


def axes_of(shape: StoredShape) -> list[str]:
    sizes = zip_longest(shape.dims or (), shape.names)
    return [quote(name) if name and size is None else str(size) for size, name in sizes]


class Speller:
    """With `short`, a long value is cut and `…` marks the cut. Otherwise every bit is kept."""

    def __init__(self, *, short: bool, integer: DType) -> None:
        self.short = short
        self.integer = integer  # the dtype that whole numbers are read as

    def keywords(
        self, attrs: Mapping[str, Any], plain: Mapping[str, str], reserved: tuple[str, ...]
    ) -> list[str]:
        """The attributes in `plain` have a kind that the reader will know."""
        values = {name: self.attribute(attrs[name], kind_known=name in plain) for name in sorted(attrs)}
        odd = [name for name in values if not is_word(name) or name in reserved]
        table = ", ".join(f"{quote(name)}: {values.pop(name)}" for name in odd)
        return [f"{name}={value}" for name, value in values.items()] + only_if(odd, f"**{{{table}}}")

    def attribute(self, value: Any, *, kind_known: bool) -> str:
        match value:
            case tuple():
                shown = value[:SHOWN_ELEMENTS] if self.short else value
                items = [self.attribute(item, kind_known=kind_known) for item in shown]
                return _listed(items + only_if(len(shown) < len(value), "…"))
            case DType():
                return quote(value.name) if kind_known else value.name
            case StoredShape(dims):
                sizes = "None" if dims is None else _listed(axes_of(value))
                return sizes if kind_known else f"shape({sizes})"
            case Tensor():
                return f"tensor({', '.join(self.tensor(value))})"
            case FunctionRef(name, attrs):
                parts = [quote(name), *self.keywords(attrs, {}, ())]
                return parts[0] if kind_known and not attrs else f"func({', '.join(parts)})"
            case OpaqueAttr(encoded):
                return f"opaque({self._quoted(encoded)})"
            case str():
                return self._quoted(value)
            case float():
                return _real(np.float32(value))
        return repr(value)

    def tensor(self, tensor: Tensor) -> list[str]:
        """The arguments of `Const`: the value, and the dtype and shape where the value does not tell."""
        options = [f"dtype={quote(tensor.dtype.name)}", f"shape={list(tensor.shape)}"]
        try:
            array = tensor.array
        except FoldlensError:
            if self.short:
                return ["…", *options]
            raise
        if not array.size:
            return ["[]", *options[: 1 if tensor.shape == (0,) else 2]]
        if self._repeats(tensor):
            array = compact(array).flat[:1].reshape(())
        if self.short and array.size > SHOWN_ELEMENTS:
            value = _listed([*map(self._element, array.flat[: SHOWN_ELEMENTS // 2]), "…"])
            return [value, *options[self._is_usual(tensor.dtype, array.flat[:1]) :]]
        if array.size > MAX_WRITTEN_ELEMENTS:
            raise FoldlensError(f"it holds {array.size:,} values, and the limit is {MAX_WRITTEN_ELEMENTS:,}")
        needed = [not self._is_usual(tensor.dtype, array), array.shape != tensor.shape]
        return [self._nested(array), *(text for text, keep in zip(options, needed, strict=True) if keep)]

    def _is_usual(self, dtype: DType, array: Array) -> bool:
        """Whether these elements would be read as this dtype without being told."""
        return likely_dtypes(array.ravel().tolist(), self.integer)[0] is dtype

    def _repeats(self, tensor: Tensor) -> bool:
        """Whether the tensor reads better as one element and a shape."""
        stored = compact(tensor.array)
        if tensor.size <= 4 or (self.short and stored.size > MAX_WRITTEN_ELEMENTS):
            return False
        return tensor.same_as(Tensor.splat(stored.flat[:1].reshape(()), tensor.shape, tensor.dtype))

    def _nested(self, array: Array) -> str:
        if array.ndim <= 1:
            return _listed(list(map(self._element, array))) if array.ndim else self._element(array[()])
        return _listed([self._nested(row) for row in array])

    def _element(self, element: Any) -> str:
        if isinstance(element, bytes):
            text = element.decode(errors="replace")
            return self._quoted(text if text.encode() == element else element)
        if isinstance(element, np.complexfloating):
            return f"complex({_real(element.real)}, {_real(element.imag)})"
        return _real(element) if isinstance(element.item(), float) else repr(element.item())

    def _quoted(self, text: str | bytes) -> str:
        if self.short and len(text) > SHOWN_CHARACTERS:
            return f"{quote(text[:SHOWN_CHARACTERS])}…"
        return quote(text)


def _real(number: Any) -> str:
    """The shortest digits that read back as the same NumPy scalar."""
    exact = float(number)
    if math.isnan(exact):
        return "-nan" if math.copysign(1, exact) < 0 else "nan"
    short = float(str(number))
    return repr(short if type(number)(short) == number else exact)


def _listed(items: list[str]) -> str:
    return f"[{', '.join(items)}]"
