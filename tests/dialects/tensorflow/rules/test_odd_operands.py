"""No rule crashes on a node that fits its signature, however little sense its operands make."""

import random

import pytest

import graphviz_core as fl
from graphviz_core.explain.run.catalogue import catalogue
from tests.rules.odd_models import odd_version, try_everything

TRIALS = 8


def test_no_constant_is_made_of_a_shape_that_no_tensor_can_have():
    model = fl.parse(f"x = int32[{2**40}, {2**40}]; zeros = ZerosLike(x); y = Mul(zeros, x)")
    assert "Const" not in {node.op for node in fl.fold(model).result.main}


@pytest.mark.parametrize("name", catalogue())
def test_an_odd_example_folds_or_is_left_alone(name):
    rng, example = random.Random(name), fl.parse(catalogue()[name].rule.example)
    for trial in range(TRIALS):
        try_everything(odd_version(example, rng), "aggressive" if trial % 2 else "safe")
