from dataclasses import replace
from pathlib import Path

import pytest

import graphviz_core as fl
from graphviz_core.dialects.onnx.onnxruntime import optimizing
from graphviz_core.dialects.onnx.onnxruntime.engine import OnnxRuntimeEngine

SAMPLES = Path(__file__).parents[4] / "sample_graphs"

# It logs as the runtime does. Its pass First makes a Relu of a Tanh, and then there is trouble.
STAND_IN = """
import os, threading
from pathlib import Path

def optimize(path, target, log, data_file, level, disabled):
    if {at_once}:
        return "no such kernel"
    Path(log).write_text("GraphTransformer Idle modified: 0\\nGraphTransformer First modified: 1\\n")
    if not disabled:
        {trouble}
    data = Path(path).read_bytes()
    Path(target).write_bytes(data if "First" in disabled else data.replace(b"Tanh", b"Relu"))
"""


def model_of(body):
    header = '<ir_version: 8, opset_import: ["": 18, "com.microsoft": 1]>'
    return fl.load(f"{header} g (float[4] x) => (float[4] y) {{ {body} }}".encode())


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    def trace(trouble, at_once=False):
        (tmp_path / "runtime.py").write_text(STAND_IN.format(trouble=trouble, at_once=at_once))
        monkeypatch.setattr(OnnxRuntimeEngine, "loader", tmp_path / "runtime.py")
        model = model_of("y = Tanh(x)")
        return fl.trace(replace(model, recording=optimizing.record_optimizer(model, "basic")))

    return trace


@pytest.mark.parametrize(
    ("trouble", "message"),
    [("os._exit(1)", "crashed"), ("return 'bad node'", "refused this model: bad node")],
)
def test_a_failure_leaves_the_passes_that_were_finished(stand_in, trouble, message):
    trace = stand_in(trouble)
    assert trace.failure == f"ONNX Runtime {message}, after its pass First."
    assert [(step.pass_name, step.title) for step in trace.steps] == [("First", "Tanh → Relu")]


def test_a_runtime_that_hangs_is_stopped(stand_in, monkeypatch):
    monkeypatch.setattr(optimizing, "SECONDS_TO_OPTIMIZE", 0)
    with pytest.raises(fl.FoldlensError, match="gave no answer within 0 seconds"):
        stand_in("threading.Event().wait()")


def test_a_model_that_does_not_load_is_refused(stand_in):
    with pytest.raises(fl.FoldlensError, match="ONNX Runtime refused this model: no such kernel"):
        stand_in("pass", at_once=True)


def test_an_op_that_may_load_a_file_is_never_given_to_it():
    with pytest.raises(fl.FoldlensError, match="EPContext at 'y' may reach outside"):
        optimizing.record_optimizer(model_of("y = com.microsoft.EPContext(x)"), "basic")


@pytest.mark.onnxruntime
def test_each_rule_of_a_bundle_is_a_pass_and_a_level_decides_which_run():
    model = model_of("a = Identity(x) b = Cast<to=1>(a) s = Sigmoid(b) m = Mul(b, s) y = Neg(m)")
    basic = [("EliminateIdentity", "bypass-identity"), ("CastElimination", "same-type-cast")]
    for level, expected in (("basic", basic), (None, [*basic, ("QuickGeluFusion", None)])):
        trace = fl.trace(model, using="onnxruntime", level=level)
        assert [(step.pass_name, step.rule) for step in trace.steps] == expected


@pytest.mark.onnxruntime
def test_what_the_highest_level_writes_has_shapes_and_costs_and_runs():
    trace = fl.trace(SAMPLES / "cnn.onnx", using="onnxruntime", level="all", dims={"batch": 2})
    totals = fl.inspect(trace.result).totals
    assert not totals.unmodelled and not totals.unknown_shapes
    assert trace.verify().ok


@pytest.mark.onnxruntime
def test_the_pass_that_breaks_an_empty_batch_is_found():
    """It reshapes to [0, -1], where -1 cannot be worked out from no elements."""
    assert fl.trace(SAMPLES / "cnn.onnx", using="onnxruntime").verify().first_bad_pass == "ReshapeFusion"
