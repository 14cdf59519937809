from tests.dialects.onnx.ops.layers import (
    Layer,
    N,
    P,
    S,
    T,
    check,
    check_against_runtime,
    each,
    each_that_runs,
)

MS = "com.microsoft"
X = N * T * 8
LAYERS = [
    Layer(f"{MS}.FusedMatMul<transB=1>", "[N,2,T,4] [N,2,S,4]", "[N,2,T,S]", 2 * N * 2 * T * S * 4),
    Layer(
        f"{MS}.FusedMatMul<transBatchA=1, transBatchB=1, transA=1>",
        "[4,N,6,T] [4,N,6,S]",
        "[N,6,T,S]",
        2 * N * 6 * T * S * 4,
    ),
    Layer(f"{MS}.TransposeMatMul<transA=1>", "[4,T] [4,3]", "[T,3]", 2 * T * 12),
    Layer(f'{MS}.FusedGemm<transB=1, activation="Relu">', "[N,4] [3,4] [3]", "[N,3]", 2 * N * 12),
    Layer(f"{MS}.GemmFastGelu", "[N,T,4] [4,3] [3]", "[N,T,3]", 2 * N * T * 12, runs=False),
    Layer(f'{MS}.FusedConv<activation="Relu">', "[N,2,T,P] [4,2,3,3] [4]", "[N,4,T-2,P-2]", 2 * N * 15 * 72),
    Layer(f"{MS}.NhwcConv", "[N,T,P,2] [4,3,1,2]", "[N,T-2,P,4]", 2 * N * 3 * P * 24, runs=False),
    Layer(f"{MS}.NhwcMaxPool<kernel_shape=[2, 3]>", "uint8[N,T,P,4]", "uint8[N,T-1,P-2,4]", N * 20 * 4 * 5),
    Layer(f"{MS}.GridSample", "[N,3,4,4] [N,T,S,2]", "[N,3,T,S]", 2 * 4 * N * 3 * T * S),
    Layer(f"{MS}.Trilu", "[T,S]", "[T,S]", 0),
    Layer(f"{MS}.Gelu", "[N,T,8]", "[N,T,8]", 5 * X),
    Layer(f"{MS}.QuickGelu", "[N,T,8]", "[N,T,8]", 4 * X),
    Layer(f"{MS}.FastGelu", "[N,T,8]", "[N,T,8]", 5 * X),
    Layer(f"{MS}.BiasGelu", "[N,T,8] [8]", "[N,T,8]", 6 * X),
    Layer(f"{MS}.BiasSplitGelu", "[N,T,16] [16]", "[N,T,8]", 8 * X, runs=False),
    Layer(f"{MS}.BiasAdd", "[N,T,8] [8] [N,T,8]", "[N,T,8]", 2 * X, runs=False),
    Layer("LayerNormalization", "[N,T,8] [8] [8]", "[N,T,8] [N,T,1] [N,T,1]", 6 * X, opset=11),
    Layer("SimplifiedLayerNormalization", "[N,T,8] [8]", "[N,T,8] [N,T,1]", 4 * X, opset=14),
    Layer(f"{MS}.SkipLayerNormalization", "[N,T,8] [1,T,8] [8] [8] [8]", "[N,T,8]", 8 * X),
    Layer(
        f"{MS}.SkipSimplifiedLayerNormalization",
        "[N,T,8] [N,T,8] [8]",
        "[N,T,8] [N,T,1] [N,T,1] [N,T,8]",
        5 * X,
    ),
    Layer(f"{MS}.GroupNorm<groups=2, activation=1>", "[N,T,1,8] [8] [8]", "[N,T,1,8]", 10 * X, runs=False),
    Layer(
        f"{MS}.SkipGroupNorm<groups=2, activation=0>",
        "[N,T,1,8] [8] [8] [N,8]",
        "[N,T,1,8] [N,T,1,8]",
        7 * X,
        runs=False,
    ),
    Layer(
        f"{MS}.EmbedLayerNormalization",
        "int32[N,T] int32[N,T] [9,8] [6,8] [2,8] [8] [8] int32[N,T]",
        "[N,T,8] int32[N] [N,T,8]",
        8 * X,
    ),
    Layer("ImageScaler<bias=[0.0, 1.0]>", "[N,2,T,4]", "[N,2,T,4]", 2 * X, opset=8),
]


@each(LAYERS)
def test_shapes_and_counts(layer):
    check(layer)


@each_that_runs(LAYERS)
def test_shapes_are_those_of_a_run(layer):
    check_against_runtime(layer)
