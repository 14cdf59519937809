"""Times from a profile, with no runtime: where they are placed, what stands out, and what is refused."""

import gzip
import json

import pytest

from graphviz_core.analysis.costs.devices import DEVICES
from graphviz_core.cli import main
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.session import ModelFile, Options, Session
from tests.explain.timing.profiles import CHAIN, chain_run, micros_of, onnx_profile, run_metadata, timed

DENSE = """
x = float32[4, 8]
dense.product = MatMul(x, Const(1.0, shape=[8, 8]))
dense.biased = BiasAdd(dense.product, Const(1.0, shape=[8]))
dense.act = Relu(dense.biased)
out = Tanh(dense.act)
"""


def test_a_time_is_the_median_of_the_runs_after_the_first(tmp_path):
    profile = onnx_profile(*(chain_run(first=micros) for micros in (9000, 120, 700, 110)))
    document = timed(tmp_path, CHAIN, profile).to_json()
    nodes = {node["name"]: node["measured_seconds"] for node in document["nodes"]}
    assert (nodes["net/first/product"], nodes["x"]) == (pytest.approx(120e-6), None)
    assert document["totals"]["measured_seconds"] == pytest.approx(330e-6)
    (first,) = [layer for layer in document["layers"] if layer["path"][-1] == "first"]
    assert first["measured_seconds"] == pytest.approx(130e-6)


def test_the_estimate_takes_the_sizes_of_most_runs(tmp_path):
    inspection = timed(tmp_path, CHAIN, onnx_profile(chain_run(8), chain_run(8), chain_run(2, second=1)))
    assert inspection.costs["net/second/product"].ops == 8 * 2 * 256 * 256
    assert (inspection.timings.inputs["x"], micros_of(inspection)["net/second/product"]) == ((8, 256), 100)
    assert "Left out: 1 run at other sizes." in inspection.timings.notes


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("second", "slow"), [(1500, []), (30_000, ["net/second/product"])])
def test_a_slow_node_stands_out_whatever_the_device(tmp_path, device, second, slow):
    inspection = timed(tmp_path, CHAIN, onnx_profile(chain_run(first=1000, second=second, third=1000)))
    assert [node["name"] for node in inspection.to_json(DEVICES[device])["nodes"] if node["slowdown"]] == slow


def test_a_fused_kernel_goes_to_its_main_node_and_a_strange_one_is_not_placed(tmp_path):
    fused, strange = (
        ("b_nchwc", "FusedMatMul", 70, [64, 256]),
        ("ReorderOutput", "ReorderOutput", 30, [64, 256]),
    )
    inspection = timed(tmp_path, CHAIN, onnx_profile([fused, strange, *chain_run(first=None, act=None)]))
    assert micros_of(inspection) == {
        "net/first/product": 70,
        "net/second/product": 100,
        "net/third/product": 100,
    }
    assert inspection.totals.untimed == 1
    assert "30 µs (10.0%) could not be placed on any node: ReorderOutput." in inspection.timings.sentences()


def test_tensorflow_names_a_fused_kernel_after_its_last_node(tmp_path):
    profile = run_metadata(
        ("_SOURCE", "NoOp", 0, 5), ("dense/act", "_FusedMatMul", 10, 40), ("out", "Tanh", 60, 7)
    )
    inspection = timed(tmp_path, DENSE, gzip.compress(profile.encode()))
    assert (micros_of(inspection), inspection.timings.unplaced) == ({"dense/product": 40, "out": 7}, {})


def test_a_kernel_on_a_gpu_counts_and_its_launch_does_not(tmp_path):
    launches = run_metadata(("dense/product", "MatMul", 0, 900), ("out", "Tanh", 900, 7))
    kernels = run_metadata(
        *[("dense/product:MatMul", "", start, 20) for start in (5, 30)], device="/device:GPU:0/stream:all"
    )
    assert micros_of(timed(tmp_path, DENSE, launches + kernels)) == {"dense/product": 40, "out": 7}


@pytest.mark.parametrize(
    ("model", "profile", "reason"),
    [
        (CHAIN, onnx_profile([("conv", "Conv", 5, [1])]), "a profile of another model: 1 of its 1 kernel"),
        (CHAIN.replace("256", "128"), onnx_profile(chain_run()), "other sizes, or of another model"),
        (CHAIN.replace("batch", "2"), onnx_profile(chain_run()), r"is \[64,256\] there, and \[2,256\] here"),
        (CHAIN, onnx_profile(chain_run())[:-9], "cut off"),
        (CHAIN, onnx_profile(chain_run(first=-1)), "not the JSON"),
        (CHAIN, '{"a": 1}', "not the JSON"),
        (CHAIN, run_metadata(), "not the JSON"),
        (CHAIN, "[]", "times no node. Set `enable_profiling`"),
        (DENSE, run_metadata(("conv", "Conv2D", 0, 5)), "a profile of another model"),
        (DENSE, onnx_profile(chain_run()), "not a RunMetadata"),
        (DENSE, b"\x0a\xff\x01\x00", "not a RunMetadata"),
        (DENSE, "", "times no node. Run it with"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_is_not_a_profile_of_this_model_is_refused(tmp_path, model, profile, reason):
    with pytest.raises(FoldlensError, match=f"Cannot take timings from profile: .*{reason}"):
        timed(tmp_path, model, profile)


def test_times_hold_only_for_the_sizes_that_they_were_taken_at():
    session = Session.open(ModelFile("chain.onnxtxt", CHAIN.encode()), Options())
    session = session.with_profile(ModelFile("profile.json", onnx_profile(chain_run()).encode()))
    holds = {
        f"{flag}={value}": session.with_options(session.options.with_flag(flag, value)).inspect().timings
        for flag, value in [("dim", "batch=2"), ("dim", "batch=64"), ("device", "gpu"), ("fetch", "b")]
    }
    assert [option for option, timings in holds.items() if timings] == ["dim=batch=64", "device=gpu"]


@pytest.fixture
def files(tmp_path):
    (tmp_path / "chain.onnxtxt").write_text(CHAIN)
    (tmp_path / "profile.json").write_text(onnx_profile(chain_run(second=4000)))
    return [str(tmp_path / "chain.onnxtxt"), f"--timings={tmp_path / 'profile.json'}"]


def test_the_commands_show_the_same_times(files, tmp_path, capsys):
    assert main(["inspect", *files]) == 0
    slow = capsys.readouterr().out.partition("Slower than they should be")[2]
    assert all(words in slow for words in ("net/second/product", "4 ms", "▲36×"))  # 4,000 / (100 + 10)
    assert main(["inspect", *files, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["timings"]["seconds"] == pytest.approx(4210e-6)
    assert main(["export", *files, "-o", str(tmp_path / "costs.csv")]) == 0
    assert ",0.004," in (tmp_path / "costs.csv").read_text()
    assert main(["export", *files, "-o", str(tmp_path / "picture.svg")]) == 0
    assert "4 ms ▲36×" in (tmp_path / "picture.svg").read_text("utf-8")


def test_a_missing_profile_is_a_refusal(files, capsys):
    assert main(["inspect", files[0], "--timings=gone.json"]) == 2
    assert "Cannot take timings from gone.json: No such file" in capsys.readouterr().err
