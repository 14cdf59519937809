"""How each of TensorFlow's ops computes with floats, and where its kernels leave a result open."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache

import numpy as np

from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.arithmetic import Arithmetic, Caveat
from graphviz_core.ops.portability import repeats_in, scattered_twice

UNSET = "it fills all of its results, since what is in the rest depends on the implementation"
LENIENT = "each operand that TensorFlow takes only as a scalar is one"


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


ORDERINGS = _names("""
    Maximum Minimum Max Min ArgMax ArgMin ClipByValue Relu Relu6 ReluGrad Relu6Grad Sign TopK TopKV2
    NthElement InTopK InTopKV2 LowerBound UpperBound Bucketize MaxPool MaxPoolV2 MaxPool3D
    SegmentMax SegmentMin UnsortedSegmentMax UnsortedSegmentMin TensorScatterMax TensorScatterMin
    Unique UniqueV2 UniqueWithCounts UniqueWithCountsV2 ListDiff""")
EXACT = ORDERINGS | _names("""
    Add AddV2 BiasAdd BiasAddV1 Sub Mul Div RealDiv Neg Abs Square Sqrt Floor Ceil Round Rint
    Cast _HostCast Less LessEqual Greater GreaterEqual Equal NotEqual IsNan IsInf IsFinite Where ToBool
    FloorDiv TruncateDiv Mod TruncateMod NextAfter AsString StringToNumber""")

OPS_BY_PROPERTY: Mapping[str, Collection[str]] = {
    "copies": _names("""
        Bitcast Select SelectV2 Real Imag Complex Conj CheckNumerics CheckNumericsV2 SparseToDense
        ExtractImagePatches ExtractVolumePatches ResizeNearestNeighbor"""),
    "generates": ["Range", "LinSpace"],
    "exact": EXACT,
    "exact_on_complex": _names(
        "Add AddV2 BiasAdd BiasAddV1 Sub Neg Cast _HostCast Equal NotEqual Where ToBool"
    ),
    "exact_on_whole_numbers": ["Range", "Prod", "Cumprod"],
    "robust": _names(
        "Reciprocal Inv Rsqrt Exp Log Log1p Expm1 Tanh Atan Asin Acos LeakyRelu Pow SquaredDifference"
    ),
    "casts": ["Cast", "_HostCast"],
    "ranks": ORDERINGS,
    "bounded": _names(
        "MaxPool MaxPoolV2 MaxPool3D SegmentMax SegmentMin UnsortedSegmentMax UnsortedSegmentMin"
    ),
    "power": ["Pow"],
    "rounds_quotient": ["FloorDiv", "TruncateDiv"],
    "floors_quotient": ["FloorDiv"],
    "running_product": _names("Prod Cumprod SegmentProd UnsortedSegmentProd"),
    "oscillates": _names("BesselJ0 BesselJ1 BesselY0 BesselY1 FresnelCos FresnelSin"),
    "in_float32": _names("ResizeBilinearGrad ResizeBicubicGrad FusedResizeAndPadConv2D CropAndResize"),
    "exponential_less_one": ["Elu", "Selu"],
    "logarithm_of_one_plus": ["Xlog1py"],
    "adds": _names("""
        Sum Cumsum AddN AccumulateNV2 BiasAddGrad SegmentSum UnsortedSegmentSum SparseSegmentSum
        SparseSegmentSumWithNumSegments ScatterNd TensorScatterAdd ScatterNdNonAliasingAdd InplaceAdd
        MirrorPadGrad Bincount DenseBincount"""),
    "adds_products": _names("""
        MatMul SparseMatMul BatchMatMul BatchMatMulV2 BatchMatMulV3 Einsum XlaEinsum Conv Conv2D Conv3D
        DepthwiseConv2dNative Conv2DBackpropInput Conv3DBackpropInputV2 DepthwiseConv2dNativeBackpropInput
        Conv2DBackpropFilter Conv3DBackpropFilterV2 DepthwiseConv2dNativeBackpropFilter"""),
    "subtracts": ["TensorScatterSub", "InplaceSub"],
    "averages": _names("""
        Mean AvgPool AvgPool3D SegmentMean SparseSegmentMean SparseSegmentMeanWithNumSegments
        SparseSegmentSqrtN SparseSegmentSqrtNWithNumSegments"""),
    "averages_evenly": ["Mean"],
}

# Operands that TensorFlow takes only as scalars, where foldlens also reads a tensor of one element.
FIRST, LAST = slice(1), slice(-1, None)
SCALAR_OPERANDS = {
    op: slots
    for ops, slots in [
        ("Concat Split", FIRST),
        ("ConcatV2 SplitV GatherV2 PadV2 Cumsum Cumprod CumulativeLogsumexp TopKV2 NthElement", LAST),
        ("UnsortedSegmentSum UnsortedSegmentProd UnsortedSegmentMax UnsortedSegmentMin", LAST),
        ("MatrixDiagPartV2 MatrixDiagPartV3 AdjustHue AdjustSaturation AdjustContrastv2", LAST),
        ("Bincount DenseBincount", slice(1, 2)),
        ("OneHot MatrixBandPart FakeQuantWithMinMaxVars", slice(1, None)),
        ("QuantizedRelu QuantizedRelu6 QuantizedMaxPool", slice(1, None)),
        ("MatrixDiagV2 MatrixDiagV3 FakeQuantWithMinMaxVarsGradient", slice(2, None)),
        ("QuantizedMatMul QuantizedConv2D QuantizedReshape", slice(2, None)),
        ("NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3", slice(2, None)),
        ("NonMaxSuppressionV4 NonMaxSuppressionV5", slice(2, None)),
    ]
    for op in ops.split()
}


@cache
def arithmetic_of(op: str) -> Arithmetic:
    properties = {name: op in ops for name, ops in OPS_BY_PROPERTY.items()}
    return Arithmetic(**properties, caveats=tuple(_caveats(op)))


def _caveats(op: str) -> Iterator[Caveat]:
    if op in SCALAR_OPERANDS:
        yield lambda inputs: LENIENT if any(x.shape for x in inputs[SCALAR_OPERANDS[op]]) else None
    match op:
        case "BlockLSTM" | "BlockLSTMV2":
            yield lambda inputs: UNSET if inputs[0].array.item() < inputs[1].shape[0] else None
        case "TensorScatterUpdate":
            yield scattered_twice
        case "InplaceUpdate":
            yield _row_updated_twice
        case "ParallelDynamicStitch":
            yield _stitched_twice


def _row_updated_twice(inputs: Sequence[Tensor]) -> str | None:
    x, rows, updates = inputs
    return repeats_in(rows.array % x.shape[0]) if x.size and updates.size else None


def _stitched_twice(inputs: Sequence[Tensor]) -> str | None:
    return repeats_in(np.concatenate([x.array.ravel() for x in inputs[: len(inputs) // 2]]))
