import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

import graphviz_core as fl
from graphviz_core.dialects.onnx.files.writing import write_model
from graphviz_core.explain.run.catalogue import catalogue
from tests.dialects.onnx.rules.table import ROWS
from tests.rules.outcomes import Becomes

ENTRIES = catalogue(dialect_name="onnx")


def assert_stands_in(model):
    """The folded file has the same interface, passes the checker, and computes the same values."""
    before, after = write_model(model), write_model(fl.fold(model).result)
    onnx.checker.check_model(after, full_check=True)
    assert (after.graph.input, after.opset_import) == (before.graph.input, before.opset_import)
    assert [each.name for each in after.graph.output] == [each.name for each in before.graph.output]
    feed = {each.name: value_for(each.type.tensor_type) for each in before.graph.input}
    results = (ReferenceEvaluator(proto).run(None, feed) for proto in (before, after))
    for wanted, found in zip(*results, strict=True):
        np.testing.assert_array_equal(found, wanted, strict=True)


def value_for(declared):
    shape = [axis.dim_value if axis.HasField("dim_value") else 2 for axis in declared.shape.dim]
    numbers = np.arange(np.prod(shape, dtype=int)).reshape(shape) - 1
    return np.asarray(numbers).astype(onnx.helper.tensor_dtype_to_np_dtype(declared.elem_type))


def name_of(row):
    return f"{row.rule}: {row.graph[-70:]}"


@pytest.mark.parametrize("row", ROWS, ids=name_of)
def test_outcome(row):
    assert row.outcome() == row.expected


@pytest.mark.parametrize(
    "row",
    [row for row in ROWS if isinstance(row.expected, Becomes) and "=broken" not in row.graph],
    ids=name_of,
)
def test_the_result_stands_in_for_the_model(row):
    assert_stands_in(fl.parse(row.graph.replace('def broken(v):\n    return op("Add")(v)\n', "")))


@pytest.mark.parametrize("entry", ENTRIES.values(), ids=ENTRIES.keys())
def test_a_rule_fires_on_its_example_and_not_on_its_near_miss(entry):
    def fired(graph):
        return {step.rule for step in entry.fold(graph).steps}

    assert entry.rule.name in fired(entry.rule.example)
    assert entry.rule.name not in fired(entry.rule.near_miss)
    assert not entry.missed_condition.holds
    assert_stands_in(fl.parse(entry.rule.example))


def test_no_condition_speaks_of_tensorflow():
    conditions = [each for entry in ENTRIES.values() for each in (*entry.conditions, entry.missed_condition)]
    conditions += [condition for row in ROWS for condition in row.conditions()]
    words = " ".join(f"{condition.text} {condition.detail}" for condition in conditions)
    foreign = ("Grappler", "TensorFlow", "aggressive", "control", "device", "variable", "anchor", "{")
    assert [word for word in foreign if word in words] == []
