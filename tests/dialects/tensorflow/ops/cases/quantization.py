"""Quantizing, pretending to, and layers on quantized tensors."""

from tests.dialects.tensorflow.ops.table import case, noise, of, refused

X = noise(3, 4)
MODES = ("MIN_COMBINED", "MIN_FIRST", "SCALED")
LOWS, HIGHS = [-1.0, -3.1, 0.5], [2.3, 0.7, 3.0]
IMAGE, WEIGHTS = (of("quint8", noise(*shape, dtype="uint8") * 15) for shape in ((1, 3, 3, 2), (2, 2, 2, 1)))
MATRIX, BIAS = of("quint8", [[0, 255, 7], [128, 31, 200]]), of("quint8", [3, 200])
WIDE = of("qint32", [[-(2**30), 5, 2**29]])
RANGE, OTHER_RANGE = (-1.0, 7.3), (-2.2, 2.0)
SLIDING = {"strides": [1, 1, 1, 1], "padding": "SAME"}

CASES = [
    *(
        case("QuantizeV2", X, -2.1, 3.3, T=dtype, mode=mode)
        for dtype in ("quint8", "qint8", "qint16")
        for mode in MODES
    ),
    case("QuantizeV2", [0.5, 1.5, -2.5], -127.0, 127.0, T="qint8", mode="SCALED", round_mode="HALF_TO_EVEN"),
    case("QuantizeV2", X, LOWS, HIGHS, T="qint8", mode="SCALED", axis=0, narrow_range=True),
    case("QuantizeV2", X, 0.0, 0.0, T="quint8"),
    case("QuantizeV2", noise(0), 1.0, 2.0, T="quint8"),
    refused("QuantizeV2", X, 1.0, -1.0, T="quint8"),
    *(
        case("Dequantize", x, *RANGE, mode=mode)
        for x in (MATRIX, of("qint8", [-128, 0, 127]), WIDE)
        for mode in MODES
    ),
    case("Dequantize", MATRIX, LOWS, HIGHS, axis=1),
    case("QuantizeAndDequantizeV2", X, 0.0, 0.0, num_bits=4),
    case("QuantizeAndDequantizeV2", X, 0.0, 2.3, range_given=True, signed_input=False, round_mode="HALF_UP"),
    case("QuantizeAndDequantizeV3", X, *RANGE, 3, narrow_range=True),
    case("QuantizeAndDequantizeV2", X, LOWS, HIGHS, axis=0),
    case("QuantizeAndDequantizeV4", X, *RANGE, range_given=True),
    case("QuantizeAndDequantizeV4Grad", X, X, *RANGE),
    case("FakeQuantWithMinMaxArgs", X, min=-1.3, max=2.9, num_bits=4),
    refused("FakeQuantWithMinMaxArgs", X, min=1, max=1),
    *(
        case("FakeQuantWithMinMaxVars", X, *bounds, narrow_range=True)
        for bounds in (RANGE, (0.3, 2.0), (0.0, 0.0))
    ),
    case("FakeQuantWithMinMaxVarsPerChannel", noise(4, 3), LOWS, HIGHS),
    case("FakeQuantWithMinMaxArgsGradient", noise(3, 4, seed=1), X, min=-1.3, max=2.9),
    case("FakeQuantWithMinMaxVarsGradient", noise(3, 4, seed=1), X, *OTHER_RANGE),
    case("FakeQuantWithMinMaxVarsPerChannelGradient", noise(4, 3, seed=1), noise(4, 3), LOWS, HIGHS),
    case("QuantizedMatMul", MATRIX, MATRIX, *RANGE, *OTHER_RANGE, transpose_b=True).costing(24),
    case("QuantizedConv2D", IMAGE, WEIGHTS, *RANGE, *OTHER_RANGE, **SLIDING).costing(144),
    *(case(op, MATRIX, *RANGE) for op in ("QuantizedRelu", "QuantizedRelu6")),
    *(
        case(op, IMAGE, *RANGE, ksize=[1, 2, 2, 1], **SLIDING)
        for op in ("QuantizedMaxPool", "QuantizedAvgPool")
    ),
    case("QuantizedReshape", MATRIX, [3, -1], *RANGE),
    *(case(op, IMAGE, BIAS, *RANGE, *OTHER_RANGE) for op in ("QuantizedAdd", "QuantizedMul")),
    case("QuantizedBiasAdd", IMAGE, BIAS, *RANGE, *OTHER_RANGE, out_type="qint32"),
    case("QuantizedConcat", 1, MATRIX, MATRIX, -1.0, -1.0, 1.0, 1.0),
    case("QuantizedResizeBilinear", IMAGE, [2, 2], *RANGE),
    case("QuantizedInstanceNorm", IMAGE, *RANGE),
    case("RequantizationRange", WIDE, *RANGE),
    case("Requantize", WIDE, *RANGE, *OTHER_RANGE, out_type="quint8"),
]
