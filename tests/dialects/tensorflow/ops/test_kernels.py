"""Kernels, shapes and costs against the answers recorded from TensorFlow. See `table.py`."""

from functools import cache

import ml_dtypes
import numpy as np
import pytest

from graphviz_core.analysis.costs.node_costs import node_cost
from graphviz_core.analysis.shapes.inference import infer
from graphviz_core.dialects.tensorflow.grappler.knowledge import GRAPPLER_AGGRESSIVE
from graphviz_core.dialects.tensorflow.registry import declarations
from graphviz_core.ops.declaration import KernelError
from graphviz_core.ops.evaluation import run_kernel
from tests.dialects.tensorflow.ops.recordings import decode, read_recording
from tests.dialects.tensorflow.ops.table import SUBJECT, VIEWS, load_table, table_names
from tests.dialects.tensorflow.ops.truth import Run

ULPS = {16: 2, 32: 8, 64: 64}  # by the bits of a float; narrower ones must be exact

recording = cache(read_recording)


def cases(*outcomes):
    return pytest.mark.parametrize(
        ("table", "case"),
        [
            pytest.param(table, case, id=f"{table}-{index}-{case.op}")
            for table in table_names()
            for index, case in enumerate(load_table(table))
            if case.outcome in outcomes
        ],
    )


def answer_to(table, case):
    if case.key not in recording(table):
        pytest.fail(f"The recording is stale: run `python scripts/record_kernels.py {table}`", pytrace=False)
    return recording(table)[case.key]


def errors(inference):
    return [found.message for found in inference.diagnostics if found.severity == "error"]


def meaning_of(inference):
    return inference.opset.meaning(inference.graph[SUBJECT])


def compute(case, inference):
    return run_kernel(meaning_of(inference), case.inputs, [fact.shape for fact in inference.outputs[SUBJECT]])


def assert_close(tensor, expected, case):
    """To a few units in the last place. Where terms can cancel, that is the place of the largest result."""
    assert tensor.shape == expected.shape
    if not tensor.dtype.is_inexact:
        np.testing.assert_array_equal(tensor.array, expected)
        return
    limits = ml_dtypes.finfo(expected.dtype)
    tolerance = case.tolerance or ULPS.get(limits.bits, 0) * float(limits.eps)
    sizes = np.abs(expected.astype(np.complex128))
    can_cancel = tensor.dtype.kind == "complex" or not declarations()[case.op].elementwise
    scale = sizes[np.isfinite(sizes)].max(initial=0) if can_cancel else 0
    for part in (np.real, np.imag):  # apart, so that NaN in one part hides nothing in the other
        mine, theirs = (part(array.astype(np.complex128)) for array in (tensor.array, expected))
        np.testing.assert_allclose(mine, theirs, rtol=tolerance, atol=tolerance * scale)


def assert_true(case, inference, answer):
    run = Run()
    for index, tensor in enumerate(case.inputs):
        run.check(inference.outputs[f"in{index}"][0], tensor.shape)
    for port, (fact, shape) in enumerate(zip(inference.outputs[SUBJECT], answer["shapes"], strict=True)):
        if shape is not None:
            run.check(fact, shape)
        if fact.value is not None and "values" in answer:
            assert_close(fact.value, decode(answer["values"][port], shape, fact.dtype), case)


def assert_as_precise(facts, inferred, shapes):
    for fact, theirs, real in zip(facts, inferred, shapes, strict=True):
        if theirs is None or (real is not None and not _fits(theirs, real)):
            continue
        mine = None if fact.rank is None else [size if isinstance(size, int) else None for size in fact.dims]
        assert mine is not None and _fits(theirs, mine), f"inferred {fact}, but TensorFlow infers {theirs}"


def _fits(partial, shape):
    return len(partial) == len(shape) and all(a in (None, b) for a, b in zip(partial, shape, strict=True))


@cases("runs", "not run")
def test_op_agrees_with_tensorflow(table, case):
    answer = answer_to(table, case)
    inference = infer(case.model())
    assert errors(inference) == []
    meaning = meaning_of(inference)

    if "values" in answer and meaning.has("kernel"):
        for tensor, values, shape in zip(
            compute(case, inference), answer["values"], answer["shapes"], strict=True
        ):
            assert_close(tensor, decode(values, shape, tensor.dtype), case)

    if meaning.has("cost") or case.ops is not None:
        cost = node_cost(
            inference.opset, meaning.node, inference.inputs(meaning.node), inference.outputs[SUBJECT]
        )
        assert cost.ops is not None
        assert case.ops in (None, cost.ops)

    for view, inferred in zip(VIEWS, answer["inferred"], strict=True):
        print(f"in the view {view!r}")  # pytest shows this if what follows fails
        inference = infer(case.model(view))
        assert errors(inference) == []
        assert_true(case, inference, answer)
        if inferred is not None:
            assert_as_precise(inference.outputs[SUBJECT], inferred, answer["shapes"])
    assert_true(case, infer(case.model("open data"), knowledge=GRAPPLER_AGGRESSIVE), answer)


@cases("refused")
def test_op_refuses_what_tensorflow_refuses(table, case):
    answer_to(table, case)
    inference = infer(case.model())
    if not errors(inference):
        assert meaning_of(inference).has("kernel")
        with pytest.raises(KernelError):
            compute(case, inference)


@pytest.mark.parametrize("table", table_names())
def test_recording_holds_exactly_the_cases_of_its_table(table):
    is_current = set(recording(table)) == {case.key for case in load_table(table)}
    assert is_current, f"The recording is stale: run `python scripts/record_kernels.py {table}`"
