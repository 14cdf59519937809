"""Whatever `safe` folds is what TensorFlow computes, but for the sign of zero and last digits."""

import zlib

import numpy as np
import pytest

from graphviz_core.dialects import dialect_named
from graphviz_core.dialects.tensorflow.arithmetic import EXACT
from graphviz_core.dialects.tensorflow.registry import declarations
from graphviz_core.dialects.tensorflow.signatures import signature_of
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.rewriting.driver import fold
from tests.dialects.tensorflow.ops.table import SUBJECT
from tests.dialects.tensorflow.ops.variations import cases_by_op, varied

pytestmark = pytest.mark.tensorflow

CASES = cases_by_op()
TRIALS = 10
LAST_DIGITS = {"float16": 4e-3, "bfloat16": 3e-2, "float32": 1e-4, "float64": 1e-9}


def folded(case):
    """The constants that `safe` puts in place of the outputs, or `None` if it leaves the node."""
    readers = [
        Node(f"out{port}", "Identity", (Ref(SUBJECT, port),), attrs={"T": dtype})
        for port, dtype in enumerate(signature_of(case.op).output_dtypes(case.attrs))
    ]
    model = Model(Graph.of([*case.model().main.nodes.values(), *readers]), dialect=dialect_named())
    graph = fold(model, [node.name for node in readers]).result.main
    if all(graph[node.name].op == "Const" for node in readers):
        return [graph[node.name].attrs["value"] for node in readers]
    return None


def differs(case, mine, theirs):
    """For each element. Where results are sums, the largest sets the scale of the last digits."""
    if not mine.dtype.is_inexact:
        return np.asarray(mine.array != theirs)
    ours, theirs = mine.array.astype(np.complex128), theirs.astype(np.complex128)
    scale = np.where(np.isfinite(theirs), np.abs(theirs), 0)
    if not declarations()[case.op].elementwise:
        scale = scale.max(initial=0)
    if case.op in EXACT and mine.dtype.is_float:
        scale = 0
    slack = LAST_DIGITS.get(str(mine.dtype.limits.dtype), 0) * scale
    if mine.dtype.name == "float16":
        slack = slack + 2.0**-24  # its denormal numbers have fewer digits
    is_same = (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
    return ~(is_same | (np.abs(ours - theirs) <= slack))


def fault(case):
    from tests.dialects.tensorflow.ops import oracle

    if (results := folded(case)) is None:
        return None
    try:
        expected = oracle.run(case.model())
    except oracle.REFUSALS as error:
        message = str(getattr(error, "message", error))
        has_no_kernel = any(words in message for words in oracle.NOT_HERE)
        return None if has_no_kernel else f"TensorFlow refuses it: {message}"
    for port, (mine, theirs) in enumerate(zip(results, expected, strict=True)):
        if mine.shape != theirs.shape:
            return f"output {port} has the shape {mine.shape}, not {theirs.shape}"
        if (wrong := differs(case, mine, theirs)).any():
            given = [(x.array[wrong] if x.shape == wrong.shape else x.array).ravel()[:3] for x in case.inputs]
            return f"output {port} has {mine.array[wrong][:3]}, not {theirs[wrong][:3]}, from {given}"
    return None


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("op", CASES)
def test_safe_folds_only_to_what_tensorflow_computes(op):
    rng = np.random.default_rng(zlib.crc32(op.encode()))
    for trial in range(TRIALS):
        case = varied(CASES[op][trial % len(CASES[op])], rng)
        assert fault(case) is None, case.attrs
