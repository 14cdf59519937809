"""Made-up values for inputs, variables and random ops. The same name always gives the same value."""

import math
import zlib

import numpy as np

from graphviz_core.ir.dtypes import DType
from graphviz_core.ir.limits import MAX_TENSOR_BYTES
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.declaration import KernelError
from graphviz_core.ops.opset import OpSet


def generator(name: str) -> "np.random.Generator":  # naming it would import it
    return np.random.default_rng(zlib.crc32(name.encode(errors="surrogateescape")))


def seeded(name: str, dtype: DType, shape: tuple[int, ...], low: float = -1, high: float = 1) -> Tensor:
    """Floats between `low` and `high`. Integers are 0 or 1, which suits an index. Raises `KernelError`."""
    if dtype.kind in ("handle", "unknown"):
        raise KernelError(f"no value of type {dtype} can be made up")
    if math.prod(shape) * np.dtype(np.float64).itemsize > MAX_TENSOR_BYTES:
        raise KernelError("the value would take more than 2 GiB")
    if dtype.kind == "string":
        return Tensor.splat(b"", shape, dtype)
    rng = generator(name)
    values = rng.uniform(low, high, shape) if dtype.is_inexact else rng.integers(0, 2, shape)
    return Tensor.of(np.asarray(values).astype(dtype.numpy), dtype)


def seeded_variable(variable: Node, opset: OpSet, *, positive: bool = False) -> Tensor:
    """Weights that keep a signal's scale from layer to layer. Raises `KernelError`."""
    dims, dtype = variable.attrs["shape"].dims, variable.attrs["dtype"].base
    if dims is None or None in dims:
        raise KernelError("the variable has no value, and its shape is not known")
    if positive or len(dims) < 2:  # a vector may hold variances, and a scalar a rate
        return seeded(opset.variable_name(variable), dtype, dims, 0.1, 0.9)
    bound = math.sqrt(3 / max(math.prod(dims[:-1]), 1))
    return seeded(opset.variable_name(variable), dtype, dims, -bound, bound)
