"""The cases of the tables again, with other dtypes and with awkward numbers."""

from dataclasses import replace

import numpy as np

from graphviz_core.dialects.tensorflow.registry import declarations
from graphviz_core.dialects.tensorflow.signatures import signature_of
from graphviz_core.ir import dtypes
from graphviz_core.ir.tensors import Tensor
from tests.dialects.tensorflow.ops.table import load_table, table_names

NUMERIC = """float16 bfloat16 float32 float32 float32 float64 complex64 complex128
    int8 uint8 int16 uint16 int32 uint32 int64 uint64 bool"""
FIXED_DTYPE = ("DataFormatDimMap", "_FusedConv2D")  # of axes, and with other inputs for other dtypes
LENGTHS = (0, 1, 1, 3, 70)  # the last fills vector registers, and leaves a rest


def cases_by_op():
    found = {}
    for table in table_names():
        for case in load_table(table):
            has_kernel = declarations()[case.op].has("kernel") and not signature_of(case.op).stateful
            if case.outcome == "runs" and case.inputs and has_kernel:
                found.setdefault(case.op, []).append(case)
    return found


def varied(case, rng):
    signature, attrs = signature_of(case.op), dict(case.attrs)
    typed = [name for name in ("T", "SrcT", "DstT") if str(attrs.get(name)) in NUMERIC.split()]
    if case.op in FIXED_DTYPE:
        typed = []
    for name in typed:
        allowed = signature.allowed.get(name, dtypes.BY_NAME.values())
        choices = [kind for kind in NUMERIC.split() if dtypes.BY_NAME[kind] in allowed]
        attrs[name] = dtypes.BY_NAME[rng.choice(choices)]
    if "Truncate" in attrs:
        attrs["Truncate"] = bool(rng.integers(2))
    is_data = [arg.type_attr in typed for arg in signature.inputs for _ in arg.dtypes(attrs)]
    length = (rng.choice(LENGTHS),) if declarations()[case.op].elementwise is True else None
    mood, inputs = rng.integers(6), []
    for old, dtype, redrawn in zip(case.inputs, signature.input_dtypes(attrs), is_data, strict=True):
        shape = old.shape if length is None or not old.size else length
        if (redrawn or dtype.is_inexact) and (old.shape != shape or rng.random() < 0.8):
            inputs.append(Tensor.of(numbers(rng, dtype, shape, mood), dtype))
        else:
            kept = np.resize(old.array.real if dtype.kind != "complex" else old.array, shape)
            inputs.append(Tensor.of(kept.astype(dtype.numpy), dtype))
    return replace(case, inputs=tuple(inputs), attrs=attrs)


def numbers(rng, dtype, shape, mood):
    if dtype.kind == "complex":
        part = dtypes.FLOAT32 if dtype is dtypes.COMPLEX64 else dtypes.FLOAT64
        pairs = numbers(rng, part, (*shape, 2), mood)
        return pairs.view(dtype.numpy).reshape(shape)
    if dtype is dtypes.BOOL:
        return rng.random(shape) < 0.5
    limits = dtype.limits
    if dtype.is_integer:
        usual = rng.integers(1 if mood % 2 else -9, 10, shape)
        odd = np.array(
            [limits.min, limits.max, limits.max // 2 + 1, 1, 31, 64, 0 if mood == 2 else 3], dtype.numpy
        )
        odd = np.append(odd, np.array(-1).astype(dtype.numpy))
    else:
        tiny, huge = float(limits.tiny), float(limits.max)
        usual = [
            rng.normal(0, 3, shape),
            rng.random(shape),
            rng.integers(-6, 7, shape) / 2,
            rng.normal(0, 1, shape) * 10.0 ** rng.integers(-9, 10),
            rng.normal(0, 1, shape) * 10.0 ** rng.integers(-3, 4, shape),
            rng.integers(0, 3, shape),
        ][mood]
        kinds = [[np.nan], [np.inf, -np.inf], [0.0, -0.0, 1.0], [tiny / 4, -tiny / 4], [tiny, tiny**0.5 / 3]]
        kinds += [[huge, -huge], [huge**0.5 * 3], [1e8, -1e8], [88.5, -88.5, -100.0, 20.0, -20.0]]
        odd = np.concatenate([kinds[index] for index in rng.integers(len(kinds), size=rng.integers(1, 3))])
    is_odd = rng.random(shape) < rng.choice([0, 0.1, 0.5])
    usual, odd = (np.asarray(array).astype(dtype.numpy) for array in (usual, rng.choice(odd, shape)))
    return np.where(is_odd, odd, usual)
