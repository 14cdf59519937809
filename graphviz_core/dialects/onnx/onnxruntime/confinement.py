"""Which ops ONNX Runtime may be given: those known to reach no file, no network and no Python."""

from graphviz_core.dialects.onnx.names import unqualified
from graphviz_core.dialects.onnx.ops.vendor_schemas import vendor_schemas
from graphviz_core.dialects.onnx.opset import OWN_SIGNATURES
from graphviz_core.dialects.onnx.signatures import standard_schema
from graphviz_core.dialects.onnx.versions import NEWEST_VERSIONS

OWN_DOMAINS = ("com.microsoft", "com.ms.", "org.pytorch.aten")  # how the domains of its own ops begin

# Those of its own that only compute. Among the others, EPContext loads a file and PythonOp runs code.
COMPUTING_OPS = frozenset(
    f"com.microsoft.{name}"
    for name in [
        "Attention",
        "AttnLSTM",
        "BiasAdd",
        "BiasGelu",
        "BiasSoftmax",
        "BiasSplitGelu",
        "CDist",
        "CropAndResize",
        "DequantizeLinear",
        "DynamicQuantizeLSTM",
        "DynamicQuantizeMatMul",
        "EmbedLayerNormalization",
        "ExpandDims",
        "FastGelu",
        "FusedConv",
        "FusedGemm",
        "FusedMatMul",
        "GatherBlockQuantized",
        "GatherND",
        "Gelu",
        "GemmFastGelu",
        "GridSample",
        "GroupNorm",
        "GroupQueryAttention",
        "Inverse",
        "MatMulBnb4",
        "MatMulInteger16",
        "MatMulIntegerToFloat",
        "MatMulNBits",
        "MoE",
        "MultiHeadAttention",
        "MurmurHash3",
        "NhwcConv",
        "NhwcMaxPool",
        "Pad",
        "QAttention",
        "QEmbedLayerNormalization",
        "QGemm",
        "QLinearAdd",
        "QLinearAveragePool",
        "QLinearConcat",
        "QLinearConv",
        "QLinearGlobalAveragePool",
        "QLinearLeakyRelu",
        "QLinearMul",
        "QLinearSigmoid",
        "QLinearSoftmax",
        "QLinearWhere",
        "QMoE",
        "QuantizeLinear",
        "QuickGelu",
        "Range",
        "RotaryEmbedding",
        "SkipGroupNorm",
        "SkipLayerNormalization",
        "SkipSimplifiedLayerNormalization",
        "Tokenizer",
        "TransposeMatMul",
        "Trilu",
        "Unique",
    ]
) | {"SimplifiedLayerNormalization"}


def is_confined(op: str) -> bool:
    is_own = op in COMPUTING_OPS or (unqualified(op)[0] == "com.microsoft.nchwc" and op in vendor_schemas())
    return is_own or op in OWN_SIGNATURES or standard_schema(op, NEWEST_VERSIONS) is not None


def is_built_in(op: str) -> bool:
    return is_confined(op) or unqualified(op)[0].startswith(OWN_DOMAINS)
