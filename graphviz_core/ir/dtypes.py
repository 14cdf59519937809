"""The element types of tensors."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Literal

import numpy as np

Kind = Literal["float", "int", "uint", "complex", "bool", "string", "quantized", "handle", "unknown"]

REF_OFFSET = 100  # TensorFlow numbers a reference to type n as n + 100


@dataclass(frozen=True, eq=False)
class DType:
    """There is one object per type, so `is` and `==` agree."""

    number: int  # in TensorFlow's DataType enum
    name: str
    kind: Kind
    stored_as: type | str  # a NumPy type, or the name of one in ml_dtypes

    @cached_property
    def numpy(self) -> np.dtype[Any]:
        """Strings are `bytes` objects, and quantized types are their plain integers."""
        return np.dtype(
            getattr(_ml_dtypes(), self.stored_as) if isinstance(self.stored_as, str) else self.stored_as
        )

    @cached_property
    def limits(self) -> Any:
        """NumPy's `finfo` or `iinfo`."""
        library = _ml_dtypes() if isinstance(self.stored_as, str) else np
        return library.finfo(self.numpy) if self.is_inexact else library.iinfo(self.numpy)

    @property
    def is_float(self) -> bool:
        return self.kind == "float"

    @property
    def is_integer(self) -> bool:
        return self.kind in ("int", "uint")

    @property
    def is_inexact(self) -> bool:
        return self.kind in ("float", "complex")

    @property
    def is_ref(self) -> bool:
        return self.number > REF_OFFSET and self.kind != "unknown"

    @property
    def base(self) -> "DType":
        """The type that a reference points to, or this type itself."""
        return BY_NUMBER[self.number - REF_OFFSET] if self.is_ref else self

    @property
    def itemsize(self) -> int | None:
        """Bytes per element, where that is fixed."""
        return None if self.kind in ("string", "handle", "unknown") else self.numpy.itemsize

    def __repr__(self) -> str:
        return self.name


def _ml_dtypes() -> Any:
    import ml_dtypes  # few graphs need it

    return ml_dtypes


BY_NUMBER: dict[int, DType] = {}
BY_NAME: dict[str, DType] = {}


def _define(number: int, name: str, kind: Kind, stored_as: type | str) -> DType:
    for dtype in (
        DType(number + REF_OFFSET, f"{name}_ref", kind, stored_as),
        DType(number, name, kind, stored_as),
    ):
        BY_NUMBER[dtype.number] = BY_NAME[dtype.name] = dtype
    return dtype


FLOAT32 = _define(1, "float32", "float", np.float32)
FLOAT64 = _define(2, "float64", "float", np.float64)
INT32 = _define(3, "int32", "int", np.int32)
UINT8 = _define(4, "uint8", "uint", np.uint8)
INT16 = _define(5, "int16", "int", np.int16)
INT8 = _define(6, "int8", "int", np.int8)
STRING = _define(7, "string", "string", object)
COMPLEX64 = _define(8, "complex64", "complex", np.complex64)
INT64 = _define(9, "int64", "int", np.int64)
BOOL = _define(10, "bool", "bool", np.bool_)
QINT8 = _define(11, "qint8", "quantized", np.int8)
QUINT8 = _define(12, "quint8", "quantized", np.uint8)
QINT32 = _define(13, "qint32", "quantized", np.int32)
BFLOAT16 = _define(14, "bfloat16", "float", "bfloat16")
QINT16 = _define(15, "qint16", "quantized", np.int16)
QUINT16 = _define(16, "quint16", "quantized", np.uint16)
UINT16 = _define(17, "uint16", "uint", np.uint16)
COMPLEX128 = _define(18, "complex128", "complex", np.complex128)
FLOAT16 = _define(19, "float16", "float", np.float16)
RESOURCE = _define(20, "resource", "handle", object)
VARIANT = _define(21, "variant", "handle", object)
UINT32 = _define(22, "uint32", "uint", np.uint32)
UINT64 = _define(23, "uint64", "uint", np.uint64)
_define(24, "float8_e5m2", "float", "float8_e5m2")
_define(25, "float8_e4m3fn", "float", "float8_e4m3fn")
_define(26, "float8_e4m3fnuz", "float", "float8_e4m3fnuz")
_define(27, "float8_e4m3b11fnuz", "float", "float8_e4m3b11fnuz")
_define(28, "float8_e5m2fnuz", "float", "float8_e5m2fnuz")
_define(29, "int4", "int", "int4")
_define(30, "uint4", "uint", "uint4")
_define(31, "int2", "int", "int2")
_define(32, "uint2", "uint", "uint2")
_define(33, "float4_e2m1fn", "float", "float4_e2m1fn")

# TensorFlow lacks these, so they have no number.
_UNNUMBERED = {
    name: DType(0, name, "float", name) for name in ("float8_e8m0fnu", "float6_e2m3fn", "float6_e3m2fn")
}

UNKNOWN = DType(0, "unknown", "unknown", object)


@cache  # NumPy is slow to give a name
def from_numpy(numpy: np.dtype[Any]) -> DType:
    """NumPy and ml_dtypes name their types as TensorFlow does."""
    return STRING if numpy.hasobject else BY_NAME.get(numpy.name) or _UNNUMBERED[numpy.name]
