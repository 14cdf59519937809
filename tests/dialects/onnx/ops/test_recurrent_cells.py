import numpy as np
import pytest

from tests.dialects.onnx.ops.layers import (
    Layer,
    N,
    T,
    check,
    check_against_runtime,
    each,
    each_that_runs,
    filled,
    folded,
    run,
)

LAYERS = [
    Layer("RNN<hidden_size=2>", "[T,N,3] [1,2,3] [1,2,2]", "[T,1,N,2] [1,N,2]", 2 * T * N * 10, opset=7),
    Layer("GRU<hidden_size=2>", "[T,N,3] [1,6,3] [1,6,2] - - [1,N,2]", "[T,1,N,2]", 2 * T * N * 30, opset=11),
    Layer(
        'LSTM<hidden_size=2, direction="bidirectional">',
        "[T,N,3] [2,8,3] [2,8,2] [2,16]",
        "[T,2,N,2] [2,N,2] [2,N,2]",
        2 * T * N * 80,
    ),
    Layer("LSTM<layout=1>", "[N,T,3] [1,8,3] [1,8,2]", "[N,T,1,2] [N,1,2]", 2 * T * N * 40, runs=False),
    Layer(
        "com.microsoft.DynamicQuantizeLSTM<hidden_size=2>",
        "[T,N,3] int8[1,3,8] int8[1,2,8] - - - - - [1] int8[1] [1] int8[1]",
        "[T,1,N,2] [1,N,2] [1,N,2]",
        2 * T * N * 40,
        parameters=42,
    ),
]


@each(LAYERS)
def test_shapes_and_counts(layer):
    check(layer)


@each_that_runs(LAYERS)
def test_shapes_are_those_of_a_run(layer):
    check_against_runtime(layer)


def cell(op, options="", lengths="-"):
    rows, directions = {"RNN": 2, "GRU": 6, "LSTM": 8}[op], 1 + ("bidirectional" in options)
    weights = f"[{directions},{rows},3] [{directions},{rows},2] [{directions},{2 * rows}]"
    inputs = f"[T,N,3] {weights} {lengths} [{directions},N,2]"
    chance = np.random.default_rng(0)

    def values(text):
        ones = filled(text)
        return ones if "int" in text else chance.normal(size=ones.shape).astype(np.float32)

    return Layer(f"{op}<hidden_size=2{options}>", inputs, "[] []", None).model(values)


@pytest.mark.onnxruntime
@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize(
    ("op", "options"), [("RNN", ""), ("GRU", ""), ("GRU", ", linear_before_reset=1"), ("LSTM", "")]
)
def test_folds_to_what_a_run_gives(op, options, direction):
    proto = cell(op, f'{options}, direction="{direction}"', f"int32[N]={T}")
    for ours, real in zip(folded(proto), run(proto, {}), strict=True):
        np.testing.assert_allclose(ours, real, atol=1e-5)


@pytest.mark.parametrize(
    ("options", "lengths"),
    [
        ("", "int32[N]=2"),
        (", clip=0.5", "-"),
        (", input_forget=1", "-"),
        (', activations=["Relu", "Tanh", "Tanh"]', "-"),
    ],
)
def test_options_that_the_kernel_lacks_stop_the_fold(options, lengths):
    assert folded(cell("LSTM")) is not None
    assert folded(cell("LSTM", options, lengths)) is None
