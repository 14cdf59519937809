"""Seeded graphs of layers, scales and shifts, whose results are often read twice."""

import random

import numpy as np
import pytest

import graphviz_core as fl
from tests.rules.fusions import numbers

SEEDS = 120
CONSTANTS = [0.5, -3.0, numbers(2), numbers(2, 1), numbers(2, 1, 1), [[[1.5]]]]
STEPS = [
    *(f"{op}({{x}}, {{c}})" for op in ("Mul", "Div", "Add", "Sub")),
    "Sub({c}, {x})",
    "Neg({x})",
    "Add({x}, {other})",
    "MatMul({x}, {other})",
    "MatMul({x}, [[1.0, 0.5], [-0.25, 2.0]])",
    "Transpose({x}, perm=[0, 2, 1])",
    f"Conv({{x}}, {numbers(2, 2, 1)})",
    f"Conv(Pad({{x}}, [0, 0, 1, 0, 0, 0]), {numbers(2, 1, 2)}, [1.0, 2.0], group=2)",
    f"ConvTranspose({{x}}, {numbers(2, 2, 1)})",
    "BatchNormalization({x}, [2.0, -1.0], [0.5, 0.25], [0.25, 1.0], [4.0, 9.0])",
]


def random_graph(seed):
    choices = random.Random(seed)
    lines = ['dialect("onnx", opset=17)', "v0 = float32[2, 2, 2]"]
    for index in range(1, 10):
        other, constant = choices.randrange(max(index - 3, 0), index), choices.choice(CONSTANTS)
        step = choices.choice(STEPS).format(x=f"v{index - 1}", other=f"v{other}", c=constant)
        lines.append(f"v{index} = {step}")
    return "\n".join(lines)


@pytest.mark.parametrize("batch", range(4))
def test_only_rounding_changes(batch):
    feed = {"v0": np.random.default_rng(batch).normal(size=(2, 2, 2)).astype(np.float32)}
    fired = set()
    for seed in range(batch, SEEDS, 4):
        history = fl.fold(fl.parse(random_graph(seed)), profile="deploy")
        assert history.verify(feed, engine="foldlens").ok, random_graph(seed)
        fired |= {step.rule for step in history.steps}
    assert {"scale-into-weights", "input-scale-into-weights", "merge-scales", "pad-into-window"} <= fired
