"""The models that are nearly all weights."""

import pytest

import graphviz_core as fl
from benchmarks.weights import external_onnx, graphdef


@pytest.mark.parametrize("generate", [graphdef, external_onnx])
def test_a_model_has_its_size_and_something_to_fold(generate, tmp_path):
    model = fl.load(generate(3 << 20, 3, tmp_path))
    assert sum(each.stat().st_size for each in tmp_path.iterdir()) == pytest.approx(3 << 20, rel=0.01)
    assert fl.inspect(model).diagnostics == []
    assert [step.rule for step in fl.fold(model, profile="deploy").steps] == ["bypass-identity"] * 3
