"""A formula that is inferred for open sizes also holds when one of them turns out to be 0."""

from dataclasses import replace

import numpy as np
import pytest

from graphviz_core.analysis.interpreter.runner import NodeRunner
from graphviz_core.analysis.shapes.inference import infer
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.declaration import KernelError
from tests.dialects.tensorflow.ops.table import SUBJECT
from tests.dialects.tensorflow.ops.truth import Run
from tests.dialects.tensorflow.ops.variations import cases_by_op

CASES = cases_by_op()


def emptied(case, size):
    """With 0 in place of each axis of this size, in all but the operands that are indices."""
    inputs = [
        Tensor.of(np.resize(x.array, [0 if n == size else n for n in x.shape]), x.dtype)
        if x.size and not x.dtype.is_integer
        else x
        for x in case.inputs
    ]
    return replace(case, inputs=tuple(inputs))


@pytest.mark.parametrize("op", CASES)
def test_formulas_hold_for_empty_tensors(op):
    for case in CASES[op][:3]:
        for empty in (emptied(case, size) for size in set(case.inputs[0].shape)):
            inference, run = infer(empty.model("open data")), Run()
            try:
                results = NodeRunner(inference.opset).run(inference.graph[SUBJECT], empty.inputs)
            except KernelError:
                continue
            for index, tensor in enumerate(empty.inputs):
                run.check(inference.outputs[f"in{index}"][0], tensor.shape)
            for fact, result in zip(inference.outputs[SUBJECT], results, strict=True):
                run.check(fact, result.shape)
