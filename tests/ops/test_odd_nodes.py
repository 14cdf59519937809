"""No shape function or cost crashes on odd attributes, ranks or input counts: it reports."""

import random
from dataclasses import replace

import numpy as np
import pytest

from graphviz_core.analysis.costs import node_cost
from graphviz_core.analysis.inference import infer
from graphviz_core.analysis.knowledge import EVERYTHING, GRAPPLER_AGGRESSIVE
from graphviz_core.ir import dtypes
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import FunctionRef, Node, StoredShape
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.opset import declarations
from graphviz_core.ops.signatures import signature_of

TRIALS = 6
NUMBERS = [0, 1, 1, 1, 2, 2, 3, -1, -3, 2**31 - 1]
WORDS = ["", "SAME", "VALID", "NHWC", "NCHW", "ij,jk->ik", "\N{SNOWMAN}"]
DTYPES = [dtypes.FLOAT32, dtypes.INT32, dtypes.INT64, dtypes.STRING, dtypes.BOOL]
KINDS = ["int", "float", "bool", "string", "type", "shape", "tensor", "func", "list(int)"]


def odd_dims(rng):
    return tuple(rng.choice([None, None, 0, 1, 2, 3, 2**40]) for _ in range(rng.randrange(6)))


def odd_tensor(rng, dtype):
    shape = rng.choice([(), (), (0,), (1,), (2,), (4,), (2, 2)])
    return Tensor.of(np.resize(rng.choices(NUMBERS, k=4), shape), dtype)


def odd_attr(rng, kind):
    if kind.startswith("list("):
        return tuple(odd_attr(rng, kind[len("list(") : -1]) for _ in range(rng.choice([0, 1, 2, 4, 4, 5])))
    return {
        "int": rng.choice(NUMBERS),
        "float": rng.choice([0.0, 0.5, -1.0, float("nan"), float("inf")]),
        "bool": rng.random() < 0.5,
        "string": rng.choice(WORDS),
        "type": rng.choice(DTYPES),
        "shape": StoredShape(rng.choice([None, odd_dims(rng)])),
        "tensor": Tensor.of(rng.choices(NUMBERS, k=2), dtypes.INT32),
        "func": FunctionRef("missing"),
    }[kind]


def odd_attrs(rng, signature):
    attrs = dict(signature.defaults)
    for name, kind in signature.attr_kinds.items():
        luck = rng.random()
        if luck < 0.03:
            attrs[name] = odd_attr(rng, rng.choice(KINDS))
        elif luck < 0.8 and name in signature.allowed and not kind.startswith("list("):
            attrs[name] = rng.choice(signature.allowed[name])
        elif luck < 0.4 or (luck < 0.97 and name not in attrs):
            attrs[name] = odd_attr(rng, kind)
    return attrs


def odd_input(rng, name, dtype):
    if dtype in (dtypes.INT32, dtypes.INT64) and rng.random() < 0.7:
        return Node(name, "Const", attrs={"dtype": dtype, "value": odd_tensor(rng, dtype)})
    shape = StoredShape(None if rng.random() < 0.15 else odd_dims(rng))
    return Node(name, "Placeholder", attrs={"dtype": dtype, "shape": shape})


def odd_model(rng, op):
    signature = signature_of(op)
    subject = Node("subject", op, attrs=odd_attrs(rng, signature))
    wanted = signature.input_dtypes(subject.attrs)
    wanted = rng.choices([wanted, wanted[:-1], [*wanted, dtypes.INT32]], [8, 1, 1])[0]
    inputs = [odd_input(rng, f"in{index}", dtype) for index, dtype in enumerate(wanted)]
    return Model(Graph.of([*inputs, replace(subject, inputs=tuple(node.output() for node in inputs))]))


@pytest.mark.parametrize("op", sorted(filter(signature_of, declarations())))
def test_odd_node_gets_a_fact_for_each_output_and_no_negative_size(op):
    rng = random.Random(op)
    for trial in range(TRIALS):
        model = odd_model(rng, op)
        subject = model.main["subject"]
        inference = infer(model, knowledge=EVERYTHING if trial % 3 else GRAPPLER_AGGRESSIVE)
        outputs = inference.outputs["subject"]
        assert len(outputs) == len(inference.opset.output_dtypes(subject))
        sizes = [size for fact in outputs if fact.rank for size in fact.dims]
        assert not any(isinstance(size, int) and size < 0 for size in sizes)
        node_cost(inference.opset, subject, inference.inputs(subject), outputs)
