"""No shape function or cost crashes on odd attributes, ranks or input counts: it reports."""

import random
from dataclasses import replace

import numpy as np
import pytest

from graphviz_core.analysis.costs.node_costs import node_cost
from graphviz_core.analysis.shapes.inference import infer
from graphviz_core.analysis.shapes.knowledge import EVERYTHING
from graphviz_core.dialects import dialect_named
from graphviz_core.dialects.tensorflow.grappler.knowledge import GRAPPLER_AGGRESSIVE
from graphviz_core.dialects.tensorflow.registry import declarations
from graphviz_core.dialects.tensorflow.signatures import signature_of
from graphviz_core.ir import dtypes
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import FunctionRef, Node, StoredShape
from graphviz_core.ir.tensors import Tensor

TRIALS = 12
NUMBERS = [0, 1, 1, 1, 2, 2, 3, -1, -3, 2**31 - 1]
WORDS = ["", "SAME", "VALID", "NHWC", "NCHW", "ij,jk->ik", "\N{SNOWMAN}"]
DTYPES = [dtypes.FLOAT32, dtypes.INT32, dtypes.INT64, dtypes.STRING, dtypes.BOOL]
WINDOWS = ("strides", "ksize", "ksizes", "rates")
KINDS = ["int", "float", "bool", "string", "type", "shape", "tensor", "func", "list(int)"]


def odd_dims(rng):
    return tuple(rng.choice([None, None, 0, 1, 2, 3, 2**40]) for _ in range(rng.randrange(6)))


def odd_tensor(rng, dtype, shape):
    if dtype is dtypes.STRING:
        return Tensor.of(np.resize(np.array(rng.choices([b"", b"1", b"a b"], k=4), object), shape), dtype)
    numbers = NUMBERS[:-1] + [np.nan, np.inf] * dtype.is_inexact
    return Tensor.of(np.resize(rng.choices(numbers, k=4), shape).astype(dtype.numpy), dtype)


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
    """Most of them pass the check of the signature, and so reach the op."""
    attrs = dict(signature.defaults)
    counts = {argument.number_attr for argument in (*signature.inputs, *signature.outputs)}
    for name, kind in signature.attr_kinds.items():
        luck = rng.random()
        if luck < 0.01:
            attrs[name] = odd_attr(rng, rng.choice(KINDS))
        elif luck < 0.05 or (luck < 0.5 and name in attrs):
            continue
        elif name in signature.allowed:
            listed = tuple(rng.choices(signature.allowed[name], k=rng.randrange(1, 3)))
            attrs[name] = listed if kind.startswith("list(") else listed[0]
        elif name in counts:
            attrs[name] = rng.randrange(4)
        elif name in WINDOWS and kind == "list(int)" and luck < 0.8:
            attrs[name] = (1, *rng.choices([1, 2], k=3 if "3D" in signature.name else 2), 1)
        else:
            attrs[name] = odd_attr(rng, kind)
    return attrs


def odd_input(rng, name, dtype, rank, constancy):
    """The inputs of one node often have the same `rank`, which gets them past the op's first checks."""
    small = [(), (), (0,), (1,), (2,), (4,), (2, 2), (0, 2), (rank, 2), (0,) * rank, (1,) * rank, (2,) * rank]
    dtype = rng.choice(DTYPES) if dtype is dtypes.UNKNOWN else dtype
    is_index = dtype in (dtypes.INT32, dtypes.INT64)
    if dtype.kind != "handle" and rng.random() < max(constancy, 0.6 * is_index):
        return Node(name, "Const", attrs={"dtype": dtype, "value": odd_tensor(rng, dtype, rng.choice(small))})
    shape = rng.choice([None, odd_dims(rng), rng.choice(small), tuple(rng.choices([None, 0, 1, 2], k=rank))])
    return Node(name, "Placeholder", attrs={"dtype": dtype, "shape": StoredShape(shape)})


def odd_model(rng, op):
    signature = signature_of(op)
    subject = Node("subject", op, attrs=odd_attrs(rng, signature))
    wanted = signature.input_dtypes(subject.attrs)
    wanted = rng.choices([wanted, wanted[:-1], [*wanted, dtypes.INT32]], [30, 1, 1])[0]
    rank, constancy = rng.randrange(6), rng.choice([0, 0.3, 1])
    inputs = [odd_input(rng, f"in{index}", dtype, rank, constancy) for index, dtype in enumerate(wanted)]
    return Model(
        Graph.of([*inputs, replace(subject, inputs=tuple(node.output() for node in inputs))]),
        dialect=dialect_named(),
    )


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
        for fact in outputs:
            assert fact.elements is None or len(fact.as_sizes()) == fact.size
        node_cost(inference.opset, subject, inference.inputs(subject), outputs)
