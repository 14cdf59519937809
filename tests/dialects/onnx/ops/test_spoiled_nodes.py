"""A node with a wrong attribute or input gets a diagnostic, or keeps the shape that its kernel gives."""

import numpy as np
import pytest

from graphviz_core.analysis.costs.graph_costs import GraphCosts
from graphviz_core.analysis.interpreter.execution import run
from graphviz_core.analysis.shapes.inference import infer
from graphviz_core.dialects.loading import load
from graphviz_core.ir.nodes import Ref
from graphviz_core.ir.tensors import Tensor
from tests.dialects.onnx.ops.random_nodes import FAMILIES, Draw, one_node

TRIALS = 25


def spoiled(draw, op, inputs, attrs, opset):
    if attrs and draw.flag():
        name = draw.choice(sorted(attrs))
        old, odd = attrs[name], draw.choice([-7, -1, 0, 9])
        new = [type(old[0])(odd)] * draw.choice([1, len(old), 7]) if isinstance(old, list) else type(old)(odd)
        return op, inputs, attrs | {name: new}, opset
    slot = draw.choice([slot for slot, value in enumerate(inputs) if value is not None])
    shape = draw.choice([inputs[slot].shape, draw.ints(draw.randint(0, 5), 0, 3)])
    odd = np.full(shape, draw.choice([-1, 0, 2]), inputs[slot].dtype)
    return op, [*inputs[:slot], odd, *inputs[slot + 1 :]], attrs, opset


def check(family, seed):
    draw = Draw(seed)
    case = _, (x, *_), _, _ = spoiled(draw, *family(draw))
    proto = one_node(*case)
    declared = proto.graph.input[0].type.tensor_type
    if draw.random() < 0.2:
        declared.ClearField("shape")
    elif draw.flag():
        for axis, size in zip(declared.shape.dim, x.shape, strict=True):
            axis.dim_value = size
    loaded = load(proto)
    inference = infer(loaded)
    assert (GraphCosts(inference).nodes["y"].ops or 0) >= 0, case
    value, fact = run(loaded, {"x0": Tensor.of(x)}, ["y"]).values.get(Ref("y")), inference.fact(Ref("y"))
    if value is not None and fact.rank is not None:
        assert fact.rank == len(value.shape), case
        assert all(a == b for a, b in zip(fact.dims, value.shape, strict=True) if isinstance(a, int)), case


@pytest.mark.parametrize("family", FAMILIES)
def test_a_spoiled_node(family):
    for seed in range(TRIALS):
        check(family, seed)
