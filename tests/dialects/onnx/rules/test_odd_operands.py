"""No rule crashes on an ONNX node, however little sense its operands and attributes make."""

import random

import pytest

import graphviz_core as fl
from graphviz_core.dialects.onnx.dtypes import typed_model
from graphviz_core.explain.run.catalogue import catalogue
from tests.rules.odd_models import odd_version, try_everything

TRIALS = 8
ENTRIES = catalogue(dialect_name="onnx")


@pytest.mark.parametrize("name", ENTRIES)
def test_an_odd_example_folds_or_is_left_alone(name):
    rng, example = random.Random(name), fl.parse(ENTRIES[name].rule.example)
    for _ in range(TRIALS):
        try_everything(typed_model(odd_version(example, rng)), "safe")
