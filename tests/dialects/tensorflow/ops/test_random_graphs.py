"""Random graphs with open sizes: every shape that is inferred comes true when the kernels run."""

import random
from dataclasses import replace

import pytest

from graphviz_core.analysis.shapes.inference import infer
from graphviz_core.analysis.shapes.knowledge import EVERYTHING
from graphviz_core.dialects import dialect_named
from graphviz_core.dialects.tensorflow.grappler.knowledge import GRAPPLER_AGGRESSIVE
from graphviz_core.ir.dtypes import FLOAT32, INT32
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node, Ref, StoredShape
from graphviz_core.ops.declaration import KernelError
from graphviz_core.ops.evaluation import run_kernel
from tests.dialects.tensorflow.ops.table import SUBJECT, case, noise
from tests.dialects.tensorflow.ops.truth import Run

GRAPHS = 80
ATTEMPTS = 60
MAX_ELEMENTS = 2000


class Builder:
    """Grows a graph one node at a time, and keeps a node only if it runs on the values so far."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.nodes = []
        self.values = {}
        for rank in (1, 2, 2, 3, 4):
            self.add_input([self.rng.choice([0, 1, 1, 2, 2, 3, 3, 3, 4, 4, 5, 6]) for _ in range(rank)])
        for _ in range(ATTEMPTS):
            self.try_to_add(*self.rng.choice(RECIPES)(self))

    def add_input(self, shape):
        declared = tuple(size if self.rng.random() < 0.4 else None for size in shape)
        attrs = {"dtype": FLOAT32, "shape": StoredShape(declared if self.rng.random() < 0.9 else None)}
        self.add(Node("", "Placeholder", attrs=attrs), case("Identity", noise(*shape)).inputs)

    def add(self, node, values):
        node = replace(node, name=f"n{len(self.nodes)}")
        self.nodes.append(node)
        self.values |= {node.output(port): value for port, value in enumerate(values)}
        return node.output()

    def try_to_add(self, op, inputs, attrs=None):
        trial = case(op, *(self.values[x] if isinstance(x, Ref) else x for x in inputs), **attrs or {})
        inference = infer(trial.model())
        subject, outputs = inference.graph[SUBJECT], inference.outputs[SUBJECT]
        is_small = all(fact.rank is not None and fact.rank < 6 for fact in outputs) and not any(
            isinstance(fact.size, int) and fact.size > MAX_ELEMENTS for fact in outputs
        )
        if inference.diagnostics or not is_small:
            return
        try:
            results = run_kernel(inference.opset.meaning(subject), trial.inputs, [x.shape for x in outputs])
        except KernelError:
            return
        refs = [
            x if isinstance(x, Ref) else self.add(inference.graph[ref.node], [value])
            for x, ref, value in zip(inputs, subject.inputs, trial.inputs, strict=True)
        ]
        self.add(replace(subject, inputs=tuple(refs)), results)

    def pick(self, dtype, rank, otherwise):
        computed = {node.name for node in self.nodes if node.op != "Const"}
        fitting = [
            ref
            for ref, value in self.values.items()
            if ref.node in computed and value.dtype is dtype and rank in (None, len(value.shape))
        ]
        return self.rng.choice(fitting) if fitting else otherwise

    def data(self, rank=None):
        return self.pick(FLOAT32, rank, 1.0)

    def sizes(self):
        return self.pick(INT32, 1, [2, 3])

    def size(self):
        return self.pick(INT32, 0, 2)

    def number(self, low=-2, high=2):
        return self.rng.randint(low, high)

    def one_of(self, names):
        return self.rng.choice(names.split())

    def window(self):
        return {"strides": [1, self.number(1, 3), self.number(1, 2), 1], "padding": self.one_of("SAME VALID")}


RECIPES = [
    lambda b: (b.one_of("Relu Softmax ZerosLike Shape Shape Size"), [b.data()]),
    lambda b: ("Shape", [b.data()]),
    lambda b: (b.one_of("AddV2 Mul AddN ReluGrad BatchMatMulV2"), [b.data(), b.data()]),
    lambda b: ("MatMul", [b.data(2), b.data(2)], {"transpose_b": b.number() > 0}),
    lambda b: ("Einsum", [b.data(), b.data(2)], {"equation": "...i,ji->...j"}),
    lambda b: (b.one_of("Sum Max"), [b.data(), b.number()], {"keep_dims": b.number() > 0}),
    lambda b: ("TopKV2", [b.data(), b.size()]),
    lambda b: ("ConcatV2", [b.data(2), b.data(2), b.number()]),
    lambda b: ("Split", [b.number(), b.data()], {"num_split": 2}),
    lambda b: ("ExpandDims", [b.data(), b.number()]),
    lambda b: ("Squeeze", [b.data()], {"squeeze_dims": b.rng.choice([[], [0], [-1]])}),
    lambda b: ("Transpose", [b.data(3), b.rng.sample(range(3), 3)]),
    lambda b: ("Pad", [b.data(2), [[b.number(0), b.number(0)], [0, 1]]]),
    lambda b: ("Reshape", [b.data(), b.rng.choice([[-1], [-1, 2], [3, -1, 1], b.sizes()])]),
    lambda b: (b.one_of("Tile BroadcastTo"), [b.data(), b.sizes()]),
    lambda b: ("Fill", [b.sizes(), 1.0]),
    lambda b: ("GatherV2", [b.data(), b.sizes(), b.number()]),
    lambda b: ("StridedSlice", [b.data(), [b.number(-4, 4)], [b.number(-4, 4)], [b.rng.choice([1, 2, -1])]]),
    lambda b: ("StridedSlice", [b.data(), [0], b.sizes(), [1]], {"begin_mask": 1}),
    lambda b: ("Slice", [b.data(2), [b.number(0), 0], [-1, b.number(-1)]]),
    lambda b: ("MaxPool", [b.data(4)], {"ksize": [1, 2, b.number(1, 3), 1], **b.window()}),
    lambda b: ("Conv2D", [b.data(4), noise(2, b.number(1, 3), b.number(1, 3), 2)], b.window()),
    lambda b: ("StridedSlice", [b.sizes(), [b.number()], [0], [1]], {"shrink_axis_mask": 1}),
    lambda b: (b.one_of("Prod Sum Min Cumsum"), [b.sizes(), 0]),
    lambda b: (b.one_of("AddV2 Sub Mul FloorDiv FloorMod Div Maximum Minimum"), [b.sizes(), b.number()]),
    lambda b: (b.one_of("Sub FloorDiv FloorMod Mod Maximum Less Equal"), [b.size(), b.size()]),
    lambda b: ("Pack", [b.size(), b.rng.choice([-1, b.size()])]),
    lambda b: ("Range", [b.number(), b.size(), b.number(1, 3)]),
]


@pytest.mark.parametrize("seed", range(GRAPHS))
def test_inferred_shapes_come_true(seed):
    built = Builder(seed)
    for knowledge in (EVERYTHING, GRAPPLER_AGGRESSIVE):
        inference = infer(Model(Graph.of(built.nodes), dialect=dialect_named()), knowledge=knowledge)
        assert [found for found in inference.diagnostics if found.severity == "error"] == []
        run = Run()
        for ref, value in built.values.items():
            node, fact = inference.graph[ref.node], inference.fact(ref)
            print(ref, node.op, node.input_names, inference.inputs(node), "gives", fact, value)
            run.check(fact, value.shape, value.array)
            if fact.value is not None:
                assert fact.value.same_as(value)
