"""Running one op's kernel on constant tensors, without ever expanding a splat that can stay one."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from graphviz_core.ir.dtypes import UNKNOWN, DType
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.limits import MAX_TENSOR_BYTES
from graphviz_core.ir.shapes import Shape, is_static
from graphviz_core.ir.tensors import Array, Tensor, compact
from graphviz_core.ops.declaration import KernelError, Op, ShapeError, Unsupported

# What NumPy raises for an index out of range, a singular matrix, or sizes that do not fit or are too large.
BAD_VALUES = (IndexError, MemoryError, OverflowError, ValueError)


def run_kernel(meaning: Op, inputs: Sequence[Tensor], shapes: Sequence[Shape]) -> list[Tensor]:
    """The outputs, whose `shapes` inference has predicted. Raises `KernelError`."""
    if UNKNOWN in meaning.dtypes:
        raise Unsupported("the dtype of its result is not known")
    try:
        arrays = [tensor.array for tensor in inputs]
        static = [shape for shape in shapes if is_static(shape)]
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            if len(static) == len(shapes) and (repeated := _run_on_splats(meaning, arrays, static)):
                return repeated
            _check_sizes(static, meaning.dtypes)
            only_picks = len(static) == len(shapes) and meaning.rearranges
            if not only_picks and any(array.nbytes > MAX_TENSOR_BYTES for array in arrays):
                raise KernelError("an input would take more than 2 GiB")
            results = _as_list(meaning.kernel(*meaning.arguments(arrays)))
            return [_as_tensor(*pair) for pair in zip(results, meaning.dtypes, strict=True)]
    except (ShapeError, FoldlensError, *BAD_VALUES) as error:
        raise KernelError(str(error)) from error


def _run_on_splats(meaning: Op, arrays: list[Array], shapes: list[tuple[int, ...]]) -> list[Tensor] | None:
    if not arrays or not all(math.prod(shape) > 1 for shape in shapes):
        return None
    if meaning.elementwise and all(compact(array).size == 1 for array in arrays):
        elements = _as_list(meaning.kernel(*meaning.arguments(list(map(compact, arrays)))))
    elif meaning.rearranges and compact(arrays[0]).size == 1 and math.prod(shapes[0]) > 1024:
        # A small result is left to the kernel, which also checks the other inputs.
        elements = [compact(arrays[0])] * len(shapes)
    else:
        return None
    return [
        Tensor.splat(_as_tensor(element, dtype).array.reshape(()), shape, dtype)
        for element, shape, dtype in zip(elements, shapes, meaning.dtypes, strict=True)
    ]


def _check_sizes(shapes: list[tuple[int, ...]], dtypes: Sequence[DType]) -> None:
    widest = max((dtype.numpy.itemsize for dtype in dtypes), default=1)
    if sum(map(math.prod, shapes)) * widest > MAX_TENSOR_BYTES:
        raise KernelError("the result would take more than 2 GiB")


def _as_list(result: Any) -> list[Any]:
    return result if isinstance(result, list) else [result]


def _as_tensor(result: Any, dtype: DType) -> Tensor:
    # NumPy's own byte strings drop trailing zero bytes, so strings go straight to objects.
    array = np.asarray(result, object if dtype.numpy.hasobject else None)
    return Tensor.of(array.astype(dtype.numpy, copy=False), dtype)
