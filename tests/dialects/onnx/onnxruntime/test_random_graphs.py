"""On random graphs, inferred shapes come true in ONNX Runtime, and folding changes no result.

Among further seeds, about one in 200 meets a quirk of the runtime. It runs some invalid nodes until a
constant shows it their shapes, and the stacks of a loop with no iteration get whatever sizes it inferred.
"""

from contextlib import suppress
from functools import cache

import numpy as np
import pytest

import graphviz_core as fl
from graphviz_core.analysis.interpreter.execution import run
from graphviz_core.analysis.shapes.inference import infer
from graphviz_core.analysis.shapes.knowledge import CERTAIN
from graphviz_core.dialects.onnx.files.writing import write_model
from graphviz_core.ir.sizes import substitute

pytestmark = pytest.mark.onnxruntime

SEEDS = range(60)
TOLERANCES = {"float": 1e-5, "float16": 2e-2}
SIZES = [(3, 2), (1, 1), (2, 5), (4, 1), (0, 2), (2, 0)]  # n and m


@cache
def graph_of(seed, has_moves=False):
    from tests.dialects.onnx.onnxruntime.random_graphs import RandomGraph

    return RandomGraph(seed, has_moves)


def session_of(proto):
    from tests.dialects.onnx.onnxruntime.sessions import unoptimized

    return unoptimized(proto)


def runs(graph, proto):
    """The sizes, feeds and results of each run that the runtime accepts."""
    session, accepted = session_of(proto), []
    for n, m in SIZES:
        for special in (False, True):
            feeds = graph.feeds(n, m, special=special)
            with suppress(Exception):
                accepted.append(({"n": n, "m": m}, feeds, session.run(None, feeds)))
    assert accepted
    return accepted


@pytest.mark.parametrize("seed", SEEDS)
def test_shapes_come_true(seed):
    graph = graph_of(seed)
    model = fl.load(proto := graph.proto(graph.values))
    inference = infer(model, knowledge=CERTAIN)
    errors = [found for found in inference.diagnostics if found.severity == "error"]
    # A body may be wrong, and yet never run.
    assert all(model.main[error.node].op == "Loop" for error in errors), (errors, graph.lines)
    for sizes, _, results in runs(graph, proto):
        known = {symbol: sizes[symbol.text] for symbol in inference.symbols() if symbol.text in sizes}
        for ref, result in zip(model.outputs, results, strict=True):
            fact = inference.fact(ref)
            claim = f"{ref} is {fact}, but {result.shape} at {sizes}", graph.lines
            assert fact.rank in (None, result.ndim), claim
            for size, real in zip(fact.dims if fact.rank else (), result.shape, strict=False):
                value = substitute(size, known)
                assert value == real or not isinstance(value, int), claim


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("profile", "has_moves"), [("safe", False), ("deploy", False), ("deploy", True)])
def test_folding_changes_no_result(seed, profile, has_moves):
    graph = graph_of(seed, True) if has_moves else graph_of(seed)
    proto = graph.proto(graph.values[::-3])
    folded = write_model(fl.fold(fl.load(proto), profile=profile).result)
    assert [value.name for value in folded.graph.output] == graph.values[::-3]
    session, tolerance = session_of(folded), TOLERANCES[graph.type]
    for sizes, feeds, results in runs(graph, proto):
        for before, after in zip(results, session.run(None, feeds), strict=True):
            np.testing.assert_allclose(
                after, before, tolerance, tolerance, err_msg=f"{sizes} {graph.lines}", strict=True
            )


@pytest.mark.parametrize("seed", SEEDS)
def test_our_kernels_give_the_same_or_refuse(seed):
    graph = graph_of(seed)
    model, tolerance = fl.load(proto := graph.proto(graph.values)), TOLERANCES[graph.type]
    for sizes, feeds, results in runs(graph, proto):
        tensors = {name: fl.Tensor.of(array) for name, array in feeds.items()}
        ours = run(model, tensors, [ref.node for ref in model.outputs]).values
        assert ours
        for ref, result in zip(model.outputs, results, strict=True):
            if ref in ours:
                claim = f"{ref} at {sizes} {graph.lines}"
                assert ours[ref].shape == result.shape, claim
                if not np.isfinite(result).all() or not np.isfinite(ours[ref].array).all():
                    break  # what becomes of a NaN is left open
                np.testing.assert_allclose(
                    ours[ref].array, result, tolerance, tolerance, err_msg=claim, strict=True
                )
