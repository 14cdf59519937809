"""Random chains of array ops over an input of open sizes: every inferred formula must come true in a run."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from graphviz_core.analysis.shapes.inference import infer
from graphviz_core.dialects.loading import parse
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.declaration import KernelError
from graphviz_core.ops.evaluation import run_kernel
from tests.dialects.tensorflow.ops.truth import Run

# Each step turns the matrix {x}, of {rows} by {columns}, into another. {m} and {n} are any integers.
STEPS = [
    "Transpose({x}, [1, 0])",
    "Reshape({x}, [{m}, -1])",
    "Reshape({x}, [-1, {rows}])",
    "ConcatV2([{x}, {x}], 1)",
    "Tile({x}, [1, Minimum({m}, 3)])",
    "Pad({x}, [[0, {m}], [{n}, 0]])",
    "Slice({x}, [{m}, 0], [-1, {columns}])",
    "StridedSlice({x}, [{m}], [{n}], [1])",
    "StridedSlice({x}, [0, {m}], [0, {n}], [1, -2], ellipsis_mask=1)",
    "StridedSlice({x}, [{m}], [0], [3], end_mask=1)",
    "Split(1, {x}, num_split=2)[1]",
    "SplitV({x}, [{m}, -1], 0, num_split=2)[1]",
    "GatherV2({x}, Range(0, {m}, 2), 1)",
    "SpaceToBatchND({x}, [3], [[0, FloorMod(Neg({columns}), 3)]])",
    "BatchToSpaceND({x}, [2], [[0, {m}]])",
    "OneHot(Range(0, {rows}, 1), {m}, 1.0, 0.0)",
    "Sum({x}, BroadcastGradientArgs([{rows}, 1], Shape({x}))[0], keep_dims=True)",
]
INTEGERS = ["-2", "1", "2", "{rows}", "{columns}", "Sub({rows}, 1)", "Neg({columns})", "FloorDiv({rows}, 2)"]

steps = st.tuples(st.sampled_from(STEPS), st.sampled_from(INTEGERS), st.sampled_from(INTEGERS))


def chain(drawn):
    lines = ["x0 = float32[None, None]"]
    for index, (step, m, n) in enumerate(drawn):
        names = {"x": f"x{index}", "rows": f"s{index}[0]", "columns": f"s{index}[1]"}
        call = step.format(**names, m=m.format(**names), n=n.format(**names))
        lines += [f"s{index} = Unpack(Shape(x{index}), num=2)", f"x{index + 1} = Identity({call})"]
    return parse("\n".join(lines))


def run(inference, dims):
    """The outputs of each node, or nothing if a kernel refuses its inputs."""
    values = {"x0": [Tensor.of(np.ones(dims, np.float32))]}
    for node in inference.order:
        if node.name not in values:
            inputs = [values[ref.node][ref.port] for ref in node.inputs]
            if node.op == "Reshape" and inputs[0].size == 0:
                return {}  # the formula for a -1 takes it that the open sizes beside it are not 0
            try:
                values[node.name] = run_kernel(inference.opset.meaning(node), inputs, [None])
            except KernelError:
                return {}
    return values


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.lists(steps, min_size=1, max_size=3))
def test_formulas_come_true(drawn):
    inference = infer(chain(drawn))
    for dims in [(1, 1), (1, 4), (2, 2), (4, 6), (5, 3)]:
        truth = Run()
        for name, tensors in run(inference, dims).items():
            assert inference.diagnostics == []
            for fact, tensor in zip(inference.outputs[name], tensors, strict=True):
                truth.check(fact, tensor.shape, tensor.array)
