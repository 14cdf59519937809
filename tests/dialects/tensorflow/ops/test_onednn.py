import pytest

import graphviz_core as fl

WINDOW = "strides=[1, 1, 1, 1], padding='VALID'"
INPUTS = "x = float32[1, 5, 5, 2]; f = float32[3, 3, 2, 4]; b = float32[4]; c = float32[2]; m = float32[2, 4]"


@pytest.mark.parametrize(
    ("node", "shape", "ops"),
    [
        (f"_MklNativeConv2DWithBias(x, f, b, {WINDOW})", [1, 3, 3, 4], 2 * 9 * 72),
        (f"_MklNativeDepthwiseConv2dNative(x, f, {WINDOW})", [1, 3, 3, 8], 2 * 9 * 72),
        (
            f"_MklNativePadWithConv2D(x, f, [[0, 0], [1, 1], [1, 1], [0, 0]], {WINDOW})",
            [1, 5, 5, 4],
            2 * 25 * 72,
        ),
        ("_MklNativeFusedMatMul(m, m, c, transpose_b=True, fused_ops=['BiasAdd'])", [2, 2], 2 * 4 * 4),
        ("_MklFusedBatchMatMulV2(x, m, b, fused_ops=['Mul'])", [1, 5, 5, 4], 2 * 100 * 2),
        ("_UnaryOpsComposition(m, op_names=['Exp', 'Neg', 'Tanh'])", [2, 4], 3 * 8),
    ],
)
def test_shapes_and_costs(node, shape, ops):
    report = fl.inspect(fl.parse(f"{INPUTS}; y = {node}"), fetch="y").to_json()
    assert (report["nodes"][-1]["outputs"][0]["shape"], report["totals"]["ops"]) == (shape, ops)
