"""Nodes with random attributes. Formulas over open sizes, and kernels, must agree with ONNX Runtime."""

import numpy as np
import pytest

from graphviz_core.analysis.costs.graph_costs import GraphCosts
from graphviz_core.analysis.interpreter.execution import run
from graphviz_core.analysis.shapes.inference import infer
from graphviz_core.dialects.loading import load
from graphviz_core.ir.nodes import Ref
from graphviz_core.ir.polynomials import Symbol
from graphviz_core.ir.sizes import substitute
from graphviz_core.ir.tensors import Tensor
from tests.dialects.onnx.ops.random_nodes import FAMILIES, Draw, one_node

pytestmark = pytest.mark.onnxruntime

TRIALS = 40


@pytest.mark.parametrize("seed", range(TRIALS))
@pytest.mark.parametrize("family", FAMILIES)
def test_a_random_node(family, seed):
    import onnxruntime

    case = op, (x, *_), attrs, opset = family(Draw(seed))
    proto, told = one_node(*case), f"{op} {attrs} in opset {opset} on {x.shape}"
    session = onnxruntime.InferenceSession(proto.SerializeToString(), providers=["CPUExecutionProvider"])
    loaded = load(proto)
    inference, ours = infer(loaded), run(loaded, {"x0": Tensor.of(x)}, ["y"])
    sizes = {Symbol(f"size{axis}"): size for axis, size in enumerate(x.shape)}
    assert GraphCosts(inference).nodes["y"].ops is not None, told
    assert [each.reason for each in ours.failures.values()] == [], told
    for port, real in enumerate(session.run(None, {"x0": x})):
        inferred = tuple(substitute(size, sizes) for size in inference.fact(Ref("y", port)).dims)
        assert inferred == real.shape, told
        np.testing.assert_allclose(ours.values[Ref("y", port)].array, real, 1e-3, 1e-4, err_msg=told)
