import pytest

import graphviz_core as fl
from tests.dialects.onnx.files.models import model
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

MHA = "com.microsoft.MultiHeadAttention<num_heads=2>"
GQA = "com.microsoft.GroupQueryAttention<num_heads=4, kv_num_heads=2>"
PROJECTION = 2 * N * T * 6 * 24


def products(heads, queries, keys, sizes, batch=N):
    return 2 * batch * heads * queries * keys * sizes


LAYERS = [
    Layer("Attention", "[N,4,T,8] [N,2,S,8] [N,2,S,6]", "[N,4,T,6]", products(4, T, S, 14)),
    Layer(
        "Attention<q_num_heads=4, kv_num_heads=2>",
        "[N,T,32] [N,S,16] [N,S,12] - [N,2,P,8] [N,2,P,6]",
        "[N,T,24] [N,2,P+S,8] [N,2,P+S,6] [N,4,T,P+S]",
        products(4, T, P + S, 14),
    ),
    Layer(
        "ai.onnx.preview.FlexAttention",
        "[N,4,T,8] [N,2,S,8] [N,2,S,6]",
        "[N,4,T,6]",
        products(4, T, S, 14),
        runs=False,
    ),
    Layer(MHA, "[N,T,8] [N,S,8] [N,S,6]", "[N,T,6]", products(2, T, S, 7)),
    Layer(MHA, "[N,T,8] [N,2,S,4] [N,2,S,4]", "[N,T,8]", products(2, T, S, 8)),
    Layer(
        MHA,
        "[N,T,8] [N,T,8] [N,T,8] - - - [N,2,P,4] [N,2,P,4]",
        "[N,T,8] [N,2,P+T,4] [N,2,P+T,4] [N,2,T,P+T]",
        products(2, T, P + T, 8),
    ),
    Layer(MHA, "[N,T,2,3,4]", "[N,T,8]", products(2, T, T, 8), runs=False),
    Layer(MHA, "[N,T,8] [N,S,2,2,4]", "[N,T,8]", products(2, T, S, 8), runs=False),
    Layer(
        GQA,
        "[N,1,32] [N,1,16] [N,1,16] [N,2,P,8] [N,2,P,8] int32[N]=7 int32[]=8",
        "[N,1,32] [N,2,max(8,P),8] [N,2,max(8,P),8]",
        products(4, 1, 8, 16),
    ),
    Layer(
        GQA,
        "[N,1,64] - - [N,2,20,8] [N,2,20,8] int32[N]=7 int32[]=8",
        "[N,1,32] [N,2,20,8] [N,2,20,8]",
        products(4, 1, 8, 16),
    ),
    Layer(
        GQA,
        "[N,T,32] [N,T,16] [N,T,16] [N,2,0,8] [N,2,0,8] int32[N]=4 int32[1]=5",
        "[N,T,32] [N,2,5,8] [N,2,5,8]",
        products(4, T, T, 16),
    ),
    Layer(
        "com.microsoft.Attention<num_heads=2, qkv_hidden_sizes=[10, 10, 4]>",
        "[N,T,6] [6,24] [24]",
        "[N,T,4]",
        PROJECTION + products(2, T, T, 7),
    ),
    Layer(
        "com.microsoft.Attention<num_heads=2, unidirectional=1>",
        "[N,T,6] [6,24] [24] - [2,N,2,P,4]",
        "[N,T,8] [2,N,2,P+T,4]",
        PROJECTION + products(2, T, P + T, 8),
    ),
    Layer(
        "com.microsoft.QAttention<num_heads=2>",
        "uint8[N,T,6] int8[6,24] [24] [] [] - - - [2,N,2,P,4]",
        "[N,T,8] [2,N,2,P+T,4]",
        PROJECTION + products(2, T, P + T, 8),
        parameters=6 * 24 + 24,
    ),
    Layer(
        "com.microsoft.RelativePositionBias<max_distance=8>",
        "[8,2] int64[]=3 int64[]=4",
        "[1,2,3,4]",
        24,
        runs=False,
    ),
    Layer(
        "RotaryEmbedding<rotary_embedding_dim=4>",
        "[N,2,T,8] [9,2] [9,2] int64[N,T]",
        "[N,2,T,8]",
        3 * N * 2 * T * 4,
    ),
    Layer("com.microsoft.RotaryEmbedding", "[N,T,16] int64[N,T] [9,4] [9,4]", "[N,T,16]", 3 * N * T * 16),
    Layer(
        'LinearAttention<q_num_heads=4, kv_num_heads=2, update_rule="linear">',
        "[N,T,12] [N,T,6] [N,T,10]",
        "[N,T,20] [N,2,3,5]",
        2 * N * T * (2 + 4) * 15,
        opset=27,
        runs=False,
    ),
    Layer("com.microsoft.MoE<k=2>", "[T,8] [T,4] [4,6,8] - [4,8,6]", "[T,8]", 2 * T * 2 * 96),
    Layer(
        'com.microsoft.QMoE<k=2, activation_type="swiglu", swiglu_fusion=1>',
        "[T,16] [T,4] uint8[4,32,8] [4,32] - uint8[4,16,8] [4,16]",
        "[T,16]",
        2 * T * 2 * 768,
        parameters=4 * (768 + 48),
    ),
]


@each(LAYERS)
def test_shapes_and_counts(layer):
    check(layer)


@each_that_runs(LAYERS)
def test_shapes_are_those_of_a_run(layer):
    check_against_runtime(layer)


@pytest.mark.parametrize(
    ("total", "cache", "is_exact"),
    [("Shape<start=1>(mask)", "max(P,all)", True), ("Identity(fed)", None, False)],
)
def test_a_grouped_cache_is_as_long_as_an_input_says(total, cache, is_exact):
    graph = f"""
        g (float[1, 1, 64] q, float[1, 2, P, 8] past, int32[1] ends, float[1, all] mask, int64[1] fed)
        => (y, k, v) {{
            wide = {total}
            total = Cast<to=6>(wide)
            y, k, v = {GQA}(q, "", "", past, past, ends, total)
        }}"""
    opened = fl.load(model(graph))
    length = fl.inspect(opened).to_json()["nodes"][-1]["outputs"][1]["shape"][2]
    assert length == cache or (not cache and "all" not in length and length != "P+1")
    cost = fl.inspect(opened, dims={"P": 7, "all": 8}).to_json()["nodes"][-1]["cost"]
    assert (cost["ops"], cost["unknown_shapes"]) == (products(4, 1, 8, 16, batch=1), not is_exact)
