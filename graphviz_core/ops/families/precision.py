"""The precision that kernels calculate in."""

import numpy as np

from graphviz_core.ir import dtypes
from graphviz_core.ir.tensors import Array


def widened(x: Array) -> Array:
    """Floats of fewer than 32 bits become float32, so that a result is rounded only once."""
    return x.astype(np.float32) if dtypes.from_numpy(x.dtype).is_float and x.itemsize < 4 else x
