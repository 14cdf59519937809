import numpy as np
import pytest

import graphviz_core as fl
from tests.dialects.onnx.files.models import model
from tests.dialects.onnx.ops.layers import (
    Layer,
    N,
    P,
    T,
    check,
    check_against_runtime,
    each,
    each_that_runs,
    filled,
    folded,
    run,
)

MS = "com.microsoft"
U, I8 = "[] uint8[]", "[] int8[]"  # a scale and a zero point
LAYERS = [
    Layer("QuantizeLinear", "[N,4] []", "uint8[N,4]", 16 * N, opset=10),
    Layer("QuantizeLinear", "[N,4] [4] int8[4]", "int8[N,4]", 16 * N, opset=13),
    Layer(f"{MS}.QuantizeLinear", "[N,4] []", "uint8[N,4]", 16 * N, runs=False),
    Layer("DynamicQuantizeLinear", "[N,4]", "uint8[N,4] [] uint8[]", 24 * N, opset=11),
    Layer("DequantizeLinear", "int8[3,4] [4] int8[4]", "[3,4]", 24, parameters=12 + 4, opset=13),
    Layer("DequantizeLinear<block_size=2>", "int4[3,4] float16[3,2]", "float16[3,4]", 24, parameters=12 + 6),
    Layer(f"{MS}.DequantizeLinear", "int16[3,4] []", "[3,4]", 24, parameters=12),
    Layer(
        'DequantizePacked<format="gguf:q4_0", shape=[2, 32], output_dtype=1>',
        "uint8[36]",
        "[2,32]",
        128,
        parameters=64,
        opset=29,
        runs=False,
    ),
    Layer(
        f"{MS}.GatherBlockQuantized<block_size=16>",
        "uint8[9,16] int64[N,T] [9,2]",
        "[N,T,32]",
        2 * N * T * 32,
        parameters=9 * 34,
    ),
    Layer(
        f"{MS}.GatherBlockQuantized<block_size=16>",
        "int4[9,32] int64[N] [9,2]",
        "[N,32]",
        2 * N * 32,
        parameters=9 * 34,
    ),
    Layer(
        "MatMulInteger",
        "uint8[N,T,4] int8[4,3] - int8[3]",
        "int32[N,T,3]",
        2 * N * T * 12,
        parameters=12,
        opset=10,
    ),
    Layer(
        "QLinearMatMul",
        f"uint8[N,4] {U} int8[4,3] {I8} {U}",
        "uint8[N,3]",
        2 * N * 12,
        parameters=12,
        opset=10,
    ),
    Layer(
        "ConvInteger", "uint8[N,2,T] uint8[4,2,3]", "int32[N,4,T-2]", 2 * N * 3 * 24, parameters=24, opset=10
    ),
    Layer(
        "QLinearConv<group=2>",
        f"uint8[N,2,T,P] {U} int8[4,1,3,1] {I8} {U} int32[4]",
        "uint8[N,4,T-2,P]",
        2 * N * 3 * P * 12,
        parameters=16,
    ),
    Layer(
        f"{MS}.QLinearConv<channels_last=1>",
        f"uint8[N,T,P,2] {U} int8[4,2,3,1] {I8} {U}",
        "uint8[N,T-2,P,4]",
        2 * N * 3 * P * 24,
        parameters=24,
    ),
    Layer(
        f"{MS}.MatMulNBits<K=24, N=3, block_size=16>",
        "[N,T,24] uint8[3,2,8] [6]",
        "[N,T,3]",
        2 * N * T * 72,
        parameters=72 + 6,
    ),
    Layer(
        f"{MS}.MatMulBnb4<K=16, N=4, block_size=16, quant_type=1>",
        "[N,16] uint8[32] [4]",
        "[N,4]",
        2 * N * 64,
        parameters=64 + 4,
    ),
    Layer(f"{MS}.DynamicQuantizeMatMul", "[N,T,4] int8[4,3] []", "[N,T,3]", 2 * N * T * 12, parameters=12),
    Layer(f"{MS}.MatMulIntegerToFloat", "uint8[N,4] int8[4,3] [] []", "[N,3]", 2 * N * 12, parameters=12),
    Layer(
        f"{MS}.QGemm<transB=1>", f"uint8[N,4] {U} int8[3,4] {I8} int32[3]", "[N,3]", 2 * N * 12, parameters=15
    ),
    Layer(f"{MS}.QGemm", f"uint8[N,4] {U} int8[4,3] {I8} - {U}", "uint8[N,3]", 2 * N * 12),
    Layer(f"{MS}.QLinearAdd", f"uint8[N,1] {U} uint8[4] {U} {U}", "uint8[N,4]", 4 * N, parameters=4),
    Layer(f"{MS}.QLinearMul", f"int8[N,1] {I8} int8[T] {I8} {I8}", "int8[N,T]", N * T),
    Layer(f"{MS}.QLinearWhere", f"bool[N,1] uint8[T] {U} uint8[1] {U} {U}", "uint8[N,T]", N * T),
    Layer(f"{MS}.QLinearSigmoid", f"uint8[N,4] {U} {U}", "uint8[N,4]", 3 * N * 4),
    Layer(f"{MS}.QLinearLeakyRelu", f"uint8[N,4] {U} {U}", "uint8[N,4]", 2 * N * 4),
    Layer(f"{MS}.QLinearSoftmax<opset=13>", f"uint8[N,4] {U} {U}", "uint8[N,4]", 5 * N * 4),
    Layer(
        f"{MS}.QLinearAveragePool<kernel_shape=[2, 2]>",
        f"uint8[N,3,T,P] {U} {U}",
        "uint8[N,3,T-1,P-1]",
        N * 3 * 24 * 4,
    ),
    Layer(
        f"{MS}.QLinearGlobalAveragePool<channels_last=1>",
        f"uint8[N,T,P,3] {U} {U}",
        "uint8[N,1,1,3]",
        N * T * P * 3,
    ),
    Layer(
        f"{MS}.QLinearReduceMean<axes=[1], keepdims=0>",
        f"uint8[N,T,3] {U} {U}",
        "uint8[N,3]",
        N * T * 3,
        runs=False,
    ),
    Layer(f"{MS}.QLinearConcat<axis=1>", f"{U} uint8[N,T] {U} uint8[N,S] {U}", "uint8[N,S+T]", 0),
    Layer(
        f"{MS}.QEmbedLayerNormalization",
        "int32[N,T] - uint8[9,8] uint8[6,8] - uint8[8] uint8[8] - "
        "[] [] - [] [] uint8[] uint8[] - uint8[] uint8[]",
        "[N,T,8] int32[N]",
        7 * N * T * 8,
        parameters=17 * 8,
    ),
]


@each(LAYERS)
def test_shapes_and_counts(layer):
    check(layer)


@each_that_runs(LAYERS)
def test_shapes_are_those_of_a_run(layer):
    check_against_runtime(layer)


def at_random(op, inputs):
    chance = np.random.default_rng(1)

    def values(text):
        ones = filled(text)
        if "=" in text:
            return ones
        return np.asarray(chance.uniform(0.01, 0.1, ones.shape) * (1000 if "int" in text else 1)).astype(
            ones.dtype
        )

    return Layer(op, inputs, "[] [] []" if "Dynamic" in op else "[]", None).model(values)


@pytest.mark.onnxruntime
@pytest.mark.parametrize(
    ("op", "inputs"),
    [
        ("QuantizeLinear<axis=0>", "[3,4] [3] int8[3]"),
        ("DynamicQuantizeLinear", "[3,4]"),
        ("MatMulInteger", "uint8[2,3,4] uint8[4,3] uint8[] uint8[3]"),
        ("MatMulInteger", "uint8[4] uint8[4,3] uint8[1]"),
        ('ConvInteger<auto_pad="SAME_LOWER", strides=[2]>', "uint8[2,2,7] uint8[3,2,2] uint8[] uint8[]"),
        ("QLinearMatMul", f"uint8[3,4] {U} uint8[4,3] [3] uint8[3] []=0.5 uint8[]"),
        ("QLinearConv<pads=[1, 1]>", f"uint8[1,2,4] {U} uint8[4,2,3] [4] uint8[] []=0.5 uint8[] int32[4]"),
    ],
)
def test_folds_to_what_a_run_gives(op, inputs):
    proto = at_random(op, inputs)
    for ours, real in zip(folded(proto), run(proto, {}), strict=True):
        np.testing.assert_allclose(ours, real, rtol=1e-6, strict=True)


def test_a_zero_point_for_each_row():
    proto = model("""
        g () => (y) <uint8[2, 2] a = {5, 6, 7, 8}, uint8[2, 2] b = {1, 0, 0, 1}, uint8[2] zero = {1, 3}> {
            y = MatMulInteger(a, b, zero) }""")
    assert folded(proto)[0].tolist() == [[4, 5], [4, 5]]


@pytest.mark.parametrize(
    ("op", "inputs"),
    [
        ("QuantizeLinear", "[2]=1e12 []"),
        ("QuantizeLinear", "[2]=nan []"),
        ("QuantizeLinear", "float16[2] float16[]=3"),
        ("QLinearMatMul", "uint8[1,1]=1 []=1 uint8[]=0 uint8[1,1]=1 []=1 uint8[]=0 []=2 uint8[]"),
    ],
)
def test_what_depends_on_the_runtime_is_not_folded(op, inputs):
    assert folded(at_random(op, inputs)) is None


@pytest.mark.parametrize(
    ("nodes", "parameters"),
    [
        ("rows = Gather(table, ids)  y = DequantizeLinear(rows, scale)", 6),
        (
            """y = If(p) <then_branch = a () => (r) { r = DequantizeLinear(table, scale) },
                else_branch = b () => (r) { r = Identity(scale) }>""",
            6,
        ),
        ("rows = Gather(table, ids)  y = Cast<to=1>(rows)", 0),
    ],
)
def test_integers_are_parameters_if_they_are_dequantized(nodes, parameters):
    weights = "int8[3, 2] table = {1, 2, 3, 4, 5, 6}, float scale = {1}"
    proto = model(f"g (int64[N] ids, bool p) => (y) <{weights}> {{ {nodes} }}")
    assert fl.inspect(fl.load(proto)).totals.parameters == parameters
