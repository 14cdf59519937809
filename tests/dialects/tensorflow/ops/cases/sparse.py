"""Sparse and ragged tensors."""

from tests.dialects.tensorflow.ops.table import case, noise, of, refused


def longs(values):
    return of("int64", values)


INDICES, VALUES, SHAPE = longs([[0, 1], [0, 3], [2, 0]]), [1.0, 2.0, 3.0], longs([3, 4])
SPARSE = INDICES, VALUES, SHAPE
SPLITS = longs([0, 2, 2, 3])
REDUCTIONS = ("SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN")

CASES = [
    case("SparseToDense", INDICES, SHAPE, VALUES, -1.0),
    case("SparseToDense", [0, 2], [4], "x", ""),
    case("SparseToDense", 1, [3], 5, 0),
    case("SparseToDense", [2, 0], [3], [5, 6], 0, validate_indices=False),
    refused("SparseToDense", [2, 0], [3], [5, 6], 0),
    refused("SparseToDense", [3], [3], [5], 0),
    refused("SparseToDense", [-1], [3], [5], 0),
    *(case(op, noise(4, 2), [3, 0, 1], [0, 0, 2]).costing(6) for op in REDUCTIONS),
    *(case(f"{op}WithNumSegments", noise(4, 2), [3, 0], [1, 1], 4) for op in REDUCTIONS),
    *(case(f"{op}Grad", noise(3, 2), [3, 0, 1], [0, 0, 2], 4) for op in REDUCTIONS),
    case("SparseSegmentSumGradV2", noise(3, 2), [3, 0, 3], [0, 0, 2], 4),
    case("SparseSegmentSum", noise(4, dtype="int32"), [3, 3], [0, 0]),
    case("SparseSegmentMean", noise(4, 2, dtype="float16"), [3, 2], [0, 0]),
    case("SparseSegmentSum", noise(4, 2), of("int32", []), of("int32", [])),
    refused("SparseSegmentSum", noise(4, 2), [4], [0]),
    refused("SparseSegmentSum", noise(4, 2), [0, 1], [1, 0]),
    refused("SparseSegmentSumWithNumSegments", noise(4, 2), [0], [2], 2),
    case("SparseReshape", INDICES, SHAPE, longs([2, -1, 3])),
    case("SparseReorder", *SPARSE),
    case("SparseSoftmax", *SPARSE),
    case("SparseFillEmptyRows", *SPARSE, 0.0),
    case("SparseFillEmptyRowsGrad", longs([0, 2]), VALUES),
    case("SparseDenseCwiseMul", *SPARSE, noise(4)).costing(3),
    case("SparseAdd", *SPARSE, *SPARSE, 0.0),
    case("SparseAddGrad", VALUES, INDICES, INDICES, INDICES),
    case("SparseSparseMaximum", *SPARSE, *SPARSE),
    case("SparseTensorDenseAdd", *SPARSE, noise(3, 4)),
    case("SparseTensorDenseMatMul", *SPARSE, noise(4, 2)).costing(12),
    case("SparseTensorDenseMatMul", *SPARSE, noise(5, 3), adjoint_a=True, adjoint_b=True).costing(30),
    refused("SparseTensorDenseMatMul", *SPARSE, noise(3, 2)),
    case("SparseConcat", INDICES, INDICES, VALUES, VALUES, SHAPE, SHAPE, concat_dim=-1),
    case("SparseSlice", *SPARSE, longs([0, 1]), longs([2, 2])),
    case("SparseSplit", longs(1), *SPARSE, num_split=2),
    case("SparseReduceSum", *SPARSE, [-1]),
    case("SparseReduceMax", *SPARSE, [0], keep_dims=True),
    case("SparseReduceSumSparse", *SPARSE, [0]),
    case("SerializeSparse", *SPARSE),
    case("SerializeManySparse", *SPARSE),
    case("SetSize", INDICES, [1, 2, 3], SHAPE),
    case("DenseToDenseSetOperation", [[1, 2], [3, 4]], [[2], [5]], set_operation="union"),
    case("RaggedRange", [0, 2], [3, 3], 1),
    case("RaggedBincount", SPLITS, [1, 0, 1], 4, of("float32", [])),
    case("SparseBincount", INDICES, [1, 0, 1], SHAPE, 2, of("float32", [])),
    case("EditDistance", INDICES, [1, 2, 3], SHAPE, INDICES, [1, 2, 4], longs([5, 4])),
    case("RaggedRange", 0, 3, 1),
    case("RaggedGather", SPLITS, noise(3, 2), [2, 0], OUTPUT_RAGGED_RANK=1),
    case("RaggedGather", SPLITS, noise(3), [[2, 0]], OUTPUT_RAGGED_RANK=2),
    *(
        case(
            "RaggedTensorToTensor", longs(shape), noise(3, 2), 0.0, SPLITS, row_partition_types=["ROW_SPLITS"]
        )
        for shape in (-1, [-1, 5, 2], [2, -1, -1])
    ),
    case("RaggedTensorToSparse", SPLITS, noise(3, 2)),
    case("RaggedFillEmptyRows", longs([0, 0, 2]), VALUES, longs(3), 0.0),
]
