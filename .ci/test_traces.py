"""Traces of the reference's ONNX models, against what ONNX Runtime saves when nobody looks on."""

import gzip
import os
from collections import Counter
from functools import cache
from pathlib import Path

import onnx
import onnxruntime
import pytest
from onnxruntime.capi._pybind_state import get_all_operator_schema

import graphviz_core as fl

MODELS = sorted((Path(os.environ["FOLDLENS_REFERENCE"]) / "onnx" / "models").glob("*.onnx.gz"))
assert MODELS


def saved_by_a_session(path, level, target):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = getattr(
        onnxruntime.GraphOptimizationLevel, f"ORT_ENABLE_{level.upper()}"
    )
    options.optimized_model_filepath, options.log_severity_level = str(target), 3
    onnxruntime.InferenceSession(gzip.decompress(path.read_bytes()), options, ["CPUExecutionProvider"])
    return onnx.load(target)


def contents(graph, outer):
    """What each node computes from what, and what the outputs are, without the names of inner values."""
    values = outer | {each.name: (place, bool(outer)) for place, each in enumerate(graph.input)}
    values |= {each.name: tensor(each) for each in graph.initializer}
    nodes = Counter()
    for node in graph.node:
        inputs = [values[name] for name in node.input if name]
        key = hash((node.domain, node.op_type, *attributes(node, values), *inputs))
        values |= {name: hash((key, port)) for port, name in enumerate(node.output)}
        nodes[node.op_type, key] += 1
    return frozenset(nodes.items()), tuple(values[each.name] for each in graph.output)


def tensor(proto):
    return hash((proto.data_type, *proto.dims, onnx.numpy_helper.to_array(proto).tobytes()))


def attributes(node, values):
    """A writer may leave out an attribute that has its default."""
    defaults = defaults_of(node.domain, node.op_type)
    for each in sorted(node.attribute, key=lambda each: each.name):
        if each.type == each.GRAPH:
            yield contents(each.g, values)
        elif each.SerializeToString() not in defaults:
            yield (
                each.name,
                tensor(each.t) if each.type == each.TENSOR else str(onnx.helper.get_attribute_value(each)),
            )


@cache
def defaults_of(domain, op):
    schemas = [each for each in get_all_operator_schema() if (each.domain, each.name) == (domain, op)]
    return [each._default_value for schema in schemas for each in schema.attributes.values()]


CASES = [(path, "extended") for path in MODELS]
CASES += [(path, level) for path in MODELS if "qdq" in path.name for level in ("basic", "all")]


@pytest.mark.parametrize(("path", "level"), CASES, ids=lambda value: getattr(value, "name", value))
def test_a_trace_ends_in_what_a_normal_session_saves(path, level, tmp_path):
    trace = fl.trace(path, using="onnxruntime", level=level)
    assert trace.is_complete
    assert [index for each in trace.passes for index in each.steps] == [step.index for step in trace.steps]
    assert [each.name for each in trace.passes if "does not know" in each.purpose] == []
    fl.save(trace.result, tmp_path / "ours.onnx")
    ours, theirs = (
        onnx.load(tmp_path / "ours.onnx"),
        saved_by_a_session(path, level, tmp_path / "theirs.onnx"),
    )
    assert [each.name for each in ours.graph.output] == [each.name for each in theirs.graph.output]
    assert contents(ours.graph, {}) == contents(theirs.graph, {})
    if path.name == "bert.onnx.gz":
        fusions = [step for step in trace.steps if step.pass_name.startswith("LayerNormFusion")]
        assert [trace.result.main[step.node].op for step in fusions] == ["LayerNormalization"] * 25
