"""Operands that TensorFlow takes only as scalars, where foldlens also reads a tensor of one element."""

from collections.abc import Sequence

from graphviz_core.ir.tensors import Tensor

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


def has_its_scalars(op: str, inputs: Sequence[Tensor]) -> bool:
    return op not in SCALAR_OPERANDS or not any(x.shape for x in inputs[SCALAR_OPERANDS[op]])
