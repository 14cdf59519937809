"""Verifying ONNX models, in ONNX Runtime and on foldlens's own kernels."""

import sys
import tempfile

import numpy as np
import onnx
import pytest

import graphviz_core as fl
from graphviz_core.cli import main
from graphviz_core.dialects.onnx.onnxruntime.engine import OnnxRuntimeEngine
from graphviz_core.explain.verify import verify_diff
from graphviz_core.rules.declaration import rule
from graphviz_core.rules.intents import Forward
from tests.dialects.onnx.files.models import LOOP, WEIGHT, dense, external, model

in_onnx_runtime = pytest.mark.onnxruntime


@pytest.fixture(params=["foldlens", pytest.param("onnxruntime", marks=in_onnx_runtime)])
def engine(request):
    return request.param


def compared(before, after, engine, **options):
    models = (fl.load(model(side) if isinstance(side, str) else side) for side in (before, after))
    return verify_diff(fl.diff(*models), engine=engine, **options)


TABLE = """g (int64[b, 4] ids) => (float[b, 4] y) <float[9] t = {{0, 1, 2, 3, 4, 5, {}, 7, 8}}> {{
    y = Gather(t, ids) }}"""
RATE = """g (float[2] x, int64 rate) => (float[2] y) <int64 usual = {{16000}}> {{
    p = Equal(rate, usual)
    y = If(p) <then_branch = a () => (float[2] r) {{ r = {}(x) }},
        else_branch = b () => (float[2] r) {{ r = Relu(x) }}>
}}"""
CACHE = """g (float[b, new] x, float[b, past] cache, float[b, total] mask) => (float[b, total] y) {{
    all = Concat <axis = 1> (cache, x)  y = {}(all, mask) }}"""
SEQUENCE = "g (float[n] x) => (seq(float[n]) y) {{ t = Neg(x)  y = SequenceConstruct({}) }}"
DEFAULT = "g (float[2] x, float[2] w) => (float[2] y) <float[2] w = {{1, {}}}> {{ y = Mul(x, w) }}"
RANDOM = "g (float[n] x) => (float[n] y) {{ r = RandomUniformLike(x)  y = {}(x, r) }}"
TEXT = 'g (string[n] x) => (string[?] y) <string[1] end = {{"{}"}}> {{ y = Concat <axis = 0> (x, end) }}'
PAIRS = {
    "one row of a table": (TABLE.format(6), TABLE.format(-6)),
    "the branch for one sample rate": (RATE.format("Neg"), RATE.format("Identity")),
    "a mask over a cache": (CACHE.format("Add"), CACHE.format("Sub")),
    "an element of a sequence": (SEQUENCE.format("x, t"), SEQUENCE.format("x, x")),
    "the length of a sequence": (SEQUENCE.format("x, t"), SEQUENCE.format("x, t, t")),
    "a weight that is also an input": (DEFAULT.format(2), DEFAULT.format(3)),
    "random numbers": (RANDOM.format("Add"), RANDOM.format("Sub")),
    "strings": (TEXT.format("é"), TEXT.format("e")),
    "the body of a loop": (LOOP, LOOP.replace("Neg", "Abs")),
}


@pytest.mark.parametrize(("before", "after"), PAIRS.values(), ids=PAIRS)
def test_a_model_agrees_with_itself_and_not_with_a_near_copy(before, after, engine):
    same = compared(before, before, engine)
    assert (same.status, same.engine) == ("verified", engine), same.unchecked
    assert compared(before, after, engine).status == "changed"


def test_outputs_are_paired_by_their_names(engine):
    split = "g (float[4] x) => (float[2] a, float[2] b) {{ {} = Split <num_outputs = 2> (x) }}"
    assert compared(split.format("a, b"), split.format("b, a"), engine).status == "changed"


def test_a_feed_goes_by_the_name_of_an_input(engine):
    feed = {"ids": np.array([[0, 1, 8, 7]])}
    verification = compared(TABLE.format(6), TABLE.format(-6), engine, feed=feed)
    assert (verification.status, verification.trials) == ("verified", 1)


def test_halving_finds_the_step_that_is_wrong(engine):
    @rule("drop", dialect="onnx", ops=["Relu"])
    def drop(node, check):
        """Right only for what is never negative."""
        return Forward(node.inputs[0])

    text = """g (float[n] x) => (float[n] y) {
        a = Abs(x)  b = Relu(a)  c = Sub(x, b)  d = Relu(c)  e = Abs(d)  f = Relu(e)  y = Neg(f) }"""
    change = fl.fold(fl.load(model(text)), rules=[drop]).verify(engine=engine).change
    assert (change.step.rule, change.step.node) == ("drop", "d")


def test_weights_are_read_from_their_data_file(engine, tmp_path):
    onnx.save(external(), tmp_path / "model.onnx")
    missing = compared(dense(), tmp_path / "model.onnx", engine)
    assert not missing.ok
    for weight, status in ((WEIGHT, "verified"), (WEIGHT + 50, "changed")):
        (tmp_path / "weights.bin").write_bytes(weight.tobytes())
        assert compared(dense(), tmp_path / "model.onnx", engine).status == status


@pytest.mark.parametrize(
    ("op", "reason"), [("com.microsoft.EPContext", "may reach outside"), ("local.Odd", "custom op")]
)
def test_no_engine_is_given_an_op_that_may_do_anything(op, reason, engine):
    proto = model(f"g (float[2] x) => (float[2] y) {{ t = Neg(x)  y = {op}(t) }}")
    proto.opset_import.add(domain="com.microsoft", version=1)
    verification = compared(proto, proto, engine)
    assert (verification.status, verification.compared) == ("partly verified", ["t:0"])
    assert reason in verification.unchecked["y"]


@in_onnx_runtime
def test_a_map_is_compared_by_its_keys_too():
    text = """g (float[n, 2] x) => (seq(map(int64, float)) y) {{
        y = ai.onnx.ml.ZipMap <classlabels_int64s = {}> (x) }}"""
    before, after = (model(text.format(labels)) for labels in ([1, 2], [1, 3]))
    for proto in (before, after):
        proto.opset_import.add(domain="ai.onnx.ml", version=1)
    assert [compared(before, other, "onnxruntime").status for other in (before, after)] == [
        "verified",
        "changed",
    ]


@in_onnx_runtime
def test_a_model_that_the_runtime_will_not_load_does_not_blame_the_inputs():
    text = "g (float[2] x, int64[2] k) => (float[2] y) { y = Add(x, k) }"
    reason = compared(text, text, "onnxruntime").unchecked["y"]
    assert "ONNX Runtime says: Type Error" in reason
    assert "--feed" not in reason


@in_onnx_runtime
def test_sizes_that_only_a_lenient_kernel_accepts_show_no_change():
    """ONNX Runtime joins an empty part of any shape, which here is what a length of 1 gives."""
    text = """g (float[2, n] x) => (float[4, ?] y) <int64[1] one = {{1}}, int64[1] two = {{2}}> {{
        a = Slice(x, one, two, one)  b = ReduceMax(x, one)  y = Concat <axis = 0> ({}, b) }}"""
    filled = text.replace("y = Concat", "c = ReduceSum(a, one)  y = Concat").format("c")
    assert compared(text.format("a"), filled, "onnxruntime").status == "verified"


@in_onnx_runtime
def test_a_reshape_that_copies_its_sizes_still_takes_an_empty_batch():
    text = """g (float[b, 2, 3] x) => (float[b, 6] y) <int64[1] rest = {-1}> {
        rows = Shape <end = 1> (x)  target = Concat <axis = 0> (rows, rest)
        y = Reshape <allowzero = 1> (x, target) }"""
    history = fl.fold(fl.load(model(text)))
    assert "Shape" not in {node.op for node in history.result.main}
    assert history.verify(engine="onnxruntime").ok


@in_onnx_runtime
def test_an_endless_loop_is_cut_off(monkeypatch):
    monkeypatch.setattr("graphviz_core.explain.verify.baseline.FIRST_RUN_SECONDS", 0.05)
    monkeypatch.setattr("graphviz_core.explain.verify.baseline.LEAST_SECONDS", 0.05)
    text = """g () => (float y) <float x = {1}> {
        y = Loop("", "", x) <body = b (int64 i, bool c, float v) => (bool c, float w) { w = Neg(v) }> }"""
    assert "took too long" in compared(text, text, "onnxruntime").unchecked["y"]


@in_onnx_runtime
def test_a_crash_is_reported_and_leaves_no_file(monkeypatch, tmp_path):
    (loader := tmp_path / "loader.py").write_text("import os\ndef load(*arguments): os._exit(1)")
    monkeypatch.setattr(OnnxRuntimeEngine, "loader", loader)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    verification = compared(dense(), dense(), None, feed={"x": [[1.0, 2.0]]})
    assert (verification.status, verification.engine) == ("verified", "foldlens")
    assert "ONNX Runtime crashed" in verification.notes[0]
    assert list(tmp_path.iterdir()) == [loader]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--against-tensorflow"], "Grappler takes only TensorFlow's graphs"),
        (["--verify", "--engine", "tensorflow"], "cannot run this model. Use onnxruntime or foldlens"),
        (["--verify", "--engine", "onnxruntime"], "foldlens[onnxruntime]"),
    ],
)
def test_what_cannot_run_the_model_is_refused(flags, cause, tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    onnx.save(dense(), tmp_path / "model.onnx")
    assert main(["fold", str(tmp_path / "model.onnx"), *flags]) == 2
    assert cause in capsys.readouterr().err
