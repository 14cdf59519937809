"""Event files that hold several graphs, or none."""

import pytest

from graphviz_core.dialects.loading import load
from graphviz_core.ir.errors import FoldlensError
from tests.dialects.tensorflow.files.builders import (
    binary,
    event_file,
    graph_def,
    summary,
    trace,
    write_files,
)

INITIALIZER = "h = _Arg(T=resource, index=0); AssignVariableOp(h, Neg(Neg(Neg(Neg(Const(1.0))))))"
EAGER_OP = "a = _Arg(T=float32, index=0); _Retval(Abs(a), index=0)"
MODEL = "x = _Arg(T=float32, index=0); y = Relu(Tanh(x)); _Retval(y, index=0)"


def ops(model):
    return {node.op for node in model.main}


def test_a_trace_opens_at_the_model_and_offers_the_rest():
    log = trace(INITIALIZER, EAGER_OP, EAGER_OP, MODEL)
    model = load(log)
    assert ("Tanh" in ops(model), model.signature) == (True, "t_3")
    assert list(model.signatures) == ["t_1", "t_2", "t_3"]
    assert "t_2 (3 nodes), t_1 (7 nodes)" in model.diagnostics[0].message
    other = load(log, signature="t_1")
    assert ("AssignVariableOp" in ops(other), other.diagnostics) == (True, ())
    with pytest.raises(FoldlensError, match="no signature named 't_4'"):
        load(log, signature="t_4")


def test_one_function_needs_no_choice():
    model = load(trace(MODEL, MODEL))
    assert (model.signatures, model.diagnostics) == ({}, ())


def test_a_later_graph_is_offered():
    log = event_file(*({"graph_def": binary(graph_def(text))} for text in (EAGER_OP, MODEL)))
    assert ("Abs" in ops(load(log)), "Tanh" in ops(load(log, signature="graph_2"))) == (True, True)


def test_keras_logs_only_its_layers(tmp_path):
    logs = {
        "train/tfevents.1": event_file(summary("graph_keras_model")),
        "validation/tfevents.2": event_file(),
    }
    for source in (write_files(tmp_path, logs), tmp_path / "train/tfevents.1"):
        with pytest.raises(FoldlensError, match=r"Keras logged only its layers.*model\.export"):
            load(source)
