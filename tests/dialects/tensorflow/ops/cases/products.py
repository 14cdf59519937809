"""Products of matrices."""

from math import inf, nan

from tests.dialects.tensorflow.ops.table import case, noise, not_run, of, refused

FUSED = {"num_args": 1, "leakyrelu_alpha": 0.25}

CASES = [
    case("MatMul", noise(2, 3), noise(3, 4)).costing(48),
    case("MatMul", noise(3, 2), noise(4, 3), transpose_a=True, transpose_b=True).costing(48),
    case("MatMul", noise(2, 0), noise(0, 3)).costing(0),
    case("MatMul", [[2**30, 3]], [[4], [5]]),
    case("MatMul", [[inf, 1.0], [nan, 2.0]], [[0.0, 1.0], [1.0, 1.0]]),
    *(
        case("MatMul", noise(3, 2, dtype=dtype), noise(3, 2, dtype=dtype, seed=1), transpose_a=True)
        for dtype in ("float16", "bfloat16", "float64", "complex64", "int64")
    ),
    refused("MatMul", noise(2, 3), noise(4, 2)),
    refused("MatMul", noise(3), noise(3, 2)),
    case("SparseMatMul", noise(2, 3), noise(2, 3, dtype="bfloat16"), transpose_b=True).costing(24),
    case("BatchMatMul", noise(2, 2, 3), noise(2, 3, 1)).costing(24),
    refused("BatchMatMul", noise(1, 2, 3), noise(2, 3, 1)),
    case("BatchMatMulV2", noise(2, 1, 2, 3), noise(3, 3, 1)).costing(72),
    case("BatchMatMulV2", noise(2, 3), noise(2, 1, 3), adj_y=True).costing(24),
    case("BatchMatMulV2", noise(2, 3, 2, dtype="complex64"), noise(3, 1, dtype="complex64"), adj_x=True),
    refused("BatchMatMulV2", noise(2, 2, 3), noise(3, 3, 1)),
    refused("BatchMatMulV2", noise(3), noise(3, 1)),
    case("BatchMatMulV3", of("int8", [[[100, 100]]]), of("int8", [[[100], [100]]]), Tout="int32"),
    case("_FusedMatMul", noise(2, 3), noise(3, 2), noise(2), fused_ops=["BiasAdd"], **FUSED).costing(24),
    *(
        case("_FusedMatMul", noise(2, 3), noise(3, 2), noise(2), fused_ops=["BiasAdd", last], **FUSED)
        for last in ("Relu", "Relu6", "Elu", "LeakyRelu", "Tanh", "Sigmoid")
    ),
    not_run("_FusedMatMul", noise(2, 3), noise(3, 2), noise(2), fused_ops=["BiasAdd", "GeluExact"], **FUSED),
    case("Einsum", noise(2, 3), noise(3, 4), equation="ij,jk->ik").costing(48),
    case("Einsum", noise(2, 2, 3), noise(3, 2, 2), equation="abc,cde->abde").costing(96),
    case("Einsum", noise(2, 1, 2, 3), noise(2, 3, 1), equation="...ij,...jk->...ik").costing(48),
    case("Einsum", noise(2, 3), noise(2, 4), equation="ia,ib->i").costing(6 + 8 + 4),
    case("Einsum", noise(2), noise(3), equation="i,j->ji").costing(12),
    case("Einsum", noise(2, 3, dtype="int32"), noise(3, dtype="int32"), equation="ij,j->i"),
    case("Einsum", noise(2, 3), equation="ij->ji").costing(0),
    case("Einsum", noise(3, 3), equation="ii->"),
    case("Einsum", noise(3, 3), equation="ii->i"),
    case("Einsum", noise(2), equation="i->ii"),
    case("Einsum", noise(2, 3, 2), equation="a...b->b..."),
    refused("Einsum", noise(2, 3), noise(4, 2), equation="ij,jk->ik"),
    refused("Einsum", noise(2, 3), equation="ij->k"),
    refused("Einsum", noise(2, 3), equation="...j->j"),
    refused("Einsum", noise(2, 3), equation="ijk->i"),
]
