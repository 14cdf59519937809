import os
import random
import shutil
from itertools import pairwise

import pytest

import graphviz_core as fl
from graphviz_core.dialects.saving import serialize

TFG = "tfg_optimizer{any(tfg-consolidate-attrs,tfg-shape-inference{graph-version=0})}"
ROUND = ["model_pruner", TFG, "constant_folding", "arithmetic_optimizer", "remapper", "dependency_optimizer"]


def chain(length, scope="a"):
    names = ["x", *(f"{scope}{place}" for place in range(length))]
    lines = [f"{name} = Identity({source})" for source, name in pairwise(names)]
    return "\n".join(["x = float32[2]", *lines, f"{scope} = Neg({names[-1]})"]).replace("x", f"{scope}x")


def dump_run(folder, length, address=140731302964856, scope="a", passes=ROUND):
    """As TensorFlow does, where each pass removes one node. The files' times are shuffled."""

    def dump(name):
        names = (f"{name}_{address}{f'_{count}' * bool(count)}.pbtxt" for count in range(9))
        path = next(path for path in map(folder.joinpath, names) if not path.exists())
        path.write_bytes(serialize(fl.parse(chain(length, scope)), "g.pbtxt"))
        os.utime(path, (0, random.Random(name).randrange(10**9, 2 * 10**9)))

    folder.mkdir(exist_ok=True)
    for round_, names in ((0, passes), (1, passes), (0, ()), (1, ())):
        dump(f"before_MetaOptimizer_iteration_{round_}")
        for name in names:
            length -= 1
            dump(f"after_MetaOptimizer_iteration_{round_}_{name}")
        dump(f"after_MetaOptimizer_iteration_{round_}")
    dump("after_MetaOptimizer")
    return folder


def story(trace):
    return [(each.name, each.round, len(each.steps)) for each in trace.passes if each.name != "functions"]


def expected(passes):
    return [(name.partition("{")[0], round_, 1) for round_ in (1, 2) for name in passes]


@pytest.mark.parametrize("is_zipped", [False, True])
def test_dumps_come_out_in_order_whatever_their_times(tmp_path, is_zipped):
    folder = dump_run(tmp_path / "dumps", 12)
    trace = fl.trace(shutil.make_archive(folder, "zip", tmp_path, "dumps") if is_zipped else folder)
    assert story(trace) == expected(ROUND)
    assert (len(trace.model.main), len(trace.result.main), trace.recording.other_runs) == (14, 2, {})
    assert (
        trace.passes[2].switch == 'tf.config.optimizer.set_experimental_options({"constant_folding": False})'
    )


@pytest.mark.parametrize("address", [140731302964856, 94000000000000])
def test_the_largest_run_is_opened_and_the_others_are_offered(tmp_path, address):
    dump_run(tmp_path, 4, address, "small", ["model_pruner", "remapper"])
    dump_run(tmp_path, 12)
    trace = fl.trace(tmp_path)
    assert (story(trace), list(trace.recording.other_runs)) == (expected(ROUND), ["2"])
    assert story(fl.trace(fl.load(tmp_path, signature="2"))) == expected(["model_pruner", "remapper"])
    with pytest.raises(fl.FoldlensError, match="no run named '3'"):
        fl.load(tmp_path, signature="3")


def test_a_dump_that_is_cut_off_ends_the_trace(tmp_path):
    (path,) = dump_run(tmp_path, 12).glob("*_0_remapper_*")
    path.write_bytes(path.read_bytes()[:45])
    trace = fl.trace(tmp_path)
    assert story(trace) == expected(ROUND)[:4]
    assert "The dump after remapper cannot be read" in trace.failure


def test_the_place_of_an_unknown_pass_is_said_to_be_assumed(tmp_path):
    trace = fl.trace(dump_run(tmp_path, 4, passes=["remapper", "a_plug_in"]))
    assert story(trace) == expected(["remapper", "a_plug_in"])
    assert [warning.partition(" Its place")[0] for warning in trace.warnings] == ["a_plug_in:"]


def test_grappler_is_never_given_an_op_that_reads_a_file():
    model = fl.parse('y = ReadFile(Const("secret"))')
    with pytest.raises(fl.FoldlensError, match="may reach outside"):
        model.dialect.runtime.record(model, ["y"], None)


@pytest.mark.tensorflow
def test_real_grappler_folds_and_then_fuses():
    model = fl.parse(
        "x = float32[1, 2]; w = Neg(Const([[1.0, 2.0], [3.0, 4.0]])); m = MatMul(x, w)\n"
        "s = BiasAdd(m, [1.0, 9.0]); r = Relu(s); y = Softmax(r)"
    )
    trace = fl.trace(model, using="grappler")
    assert [(step.pass_name, step.node, step.rule) for step in trace.steps] == [
        ("constant_folding", "w", "fold-node"),
        ("remapper", "r", None),
    ]
    assert trace.verify().ok


@pytest.mark.tensorflow
def test_a_fusion_that_only_onednn_has_is_verified_with_variables_that_are_arguments():
    window = "strides=[1, 1, 1, 1], padding='SAME'"
    start = "x = float32[1, 4, 4, 2]; b = Const([1.0, -1.0]); w = ReadVariableOp(held, dtype=float32)\n"
    held = (
        "held = _Arg(T=resource, index=0, _handle_dtypes=[float32], _handle_shapes=[shape([3, 3, 2, 1])])\n"
    )
    plain = fl.parse(f"{held}{start}y = BiasAdd(DepthwiseConv2dNative(x, w, {window}), b)")
    fused = fl.parse(
        f"{held}{start}y = _FusedDepthwiseConv2dNative(x, w, b, fused_ops=['BiasAdd'], {window})"
    )
    assert fl.trace([plain, fused]).verify(engine="tensorflow").compared == ["y:0"]
