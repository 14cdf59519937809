"""Elementwise arithmetic, logic, casts, activations and special functions."""

from math import inf, nan

from tests.dialects.tensorflow.ops.table import case, noise, of, refused

EDGES = [-inf, -7.5, -2.5, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5, 6.0, 30.0, inf, nan]
LEFT = [[-7.5], [0.0], [1.0], [inf], [nan]]
RIGHT = [-2.0, 0.0, 0.1, inf, nan]
LEFT_INTS = [[-7], [0], [7], [2**31 - 1], [-(2**31)]]
RIGHT_INTS = [-2, 1, 3, 40]
PLANE = noise(3, dtype="complex64")
POSITIVE = of("float64", [0.01, 0.5, 1.0, 2.5, 14.0, 90.0])

UNARY = """Abs Neg Square Sign Reciprocal Inv Sqrt Rsqrt Floor Ceil Round Rint Exp Expm1 Log Log1p Sin Cos Tan
    Asin Acos Atan Sinh Cosh Asinh Acosh Atanh IsNan IsInf IsFinite Relu Relu6 Elu Selu Softplus Softsign
    Sigmoid Tanh LeakyRelu Erf Erfc Lgamma Digamma BesselI0e Dawsn"""
BINARY = """Add AddV2 Sub Mul Div RealDiv TruncateDiv FloorDiv FloorMod Mod TruncateMod Pow Maximum Minimum
    SquaredDifference Atan2 NextAfter Complex DivNoNan MulNoNan Xdivy Xlogy Xlog1py Less LessEqual Greater
    GreaterEqual Equal NotEqual"""
INTEGER = """AddV2 Sub Mul Div TruncateDiv FloorDiv FloorMod Mod TruncateMod Maximum Minimum SquaredDifference
    BitwiseAnd BitwiseOr BitwiseXor LeftShift RightShift Less Equal"""
GRADIENTS = """ReciprocalGrad InvGrad SqrtGrad RsqrtGrad SigmoidGrad TanhGrad ReluGrad Relu6Grad EluGrad
    SeluGrad SoftplusGrad SoftsignGrad LeakyReluGrad"""
COMPLEX = "Sign Sqrt Rsqrt Exp Log Tanh Sigmoid Real Imag Conj Angle ComplexAbs"


def each(names, *inputs, make=case):
    return [make(name, *inputs) for name in names.split()]


CASES = [
    *each(UNARY, EDGES),
    *each("Exp Sigmoid Relu6 Erf Neg", noise(2, 2, dtype="float16")),
    *each("Exp Rsqrt Round", noise(2, 2, dtype="bfloat16")),
    *each("Abs Neg Square Sign Round Invert PopulationCount Relu Relu6", LEFT_INTS),
    *each(COMPLEX, PLANE),
    *each(BINARY, LEFT, RIGHT),
    *each(INTEGER, LEFT_INTS, RIGHT_INTS),
    *each("AddV2 Sub Div LeftShift RightShift", of("uint8", [200, 3]), of("uint8", [100, 9])),
    *each("Div FloorDiv FloorMod Mod TruncateDiv", [1, 2], [1, 0], make=refused),
    *each("Mul RealDiv SquaredDifference", PLANE, PLANE[::-1]),
    *each(GRADIENTS, noise(2, 4), noise(2, 4, seed=1)),
    *each("ReciprocalGrad SqrtGrad RsqrtGrad SigmoidGrad TanhGrad", PLANE, PLANE[::-1]),
    *each("LogicalAnd LogicalOr", [[True], [False]], [True, False]),
    case("LogicalNot", [True, False]),
    case("Mul", noise(2, 1, 3), noise(4, 1)).costing(24),
    case("Mul", noise(0, 1), noise(1, 3)).costing(0),
    refused("Mul", noise(2), noise(3)),
    case("Pow", [2, -3, 0, 7], [31, 3, 0, 40]),
    refused("Pow", [2], [-1]),
    case("Add", ["a", "b"], "c"),
    case("Equal", ["a", "b"], "a"),
    case("Equal", [1, 2], [1, 2, 3], incompatible_shape_error=False),
    case("NotEqual", [1, 2], [1, 2, 3], incompatible_shape_error=False),
    case("NotEqual", [1, 2], 1, incompatible_shape_error=False),
    case("ApproximateEqual", [1.0, 1.0, 1.0], [1.25, 1.5, 2.0], tolerance=0.5),
    case("AddN", noise(2, 3), noise(2, 3, seed=1), noise(2, 3, seed=2)).costing(12),
    refused("AddN", noise(2, 3), noise(1, 3)),
    case("AccumulateNV2", noise(2), noise(2, seed=1), shape=[2]),
    case("ClipByValue", EDGES, -1.0, 2.0),
    case("ClipByValue", [1, 5, 9], [2, 2, 2], 6),
    case("CheckNumerics", noise(2), message="checked"),
    refused("CheckNumerics", [inf], message="checked"),
    case("Select", [True, False], noise(2, 2), noise(2, 2, seed=1)),
    case("Select", False, ["a"], ["b"]),
    case("Select", [[True, False]], [[1, 2]], [[3, 4]]),
    refused("Select", [True, False], noise(3, 2), noise(3, 2)),
    case("SelectV2", [True, False], noise(3, 1), 9.0),
    case("SelectV2", [True, False], [1, 2], [1, 4]),
    *(case("ToBool", value) for value in (0.0, 2, "", "a", [0], noise(0))),
    *(case("Cast", [-2.75, 0.0, 0.5, 100.9], DstT=to) for to in ("int32", "int8", "bool", "complex64")),
    *(case("Cast", [nan, inf, -inf, 3e19], DstT=to) for to in ("int32", "int64", "bool", "float16")),
    *(case("Cast", of("int64", [2**40 + 300, -1]), DstT=to) for to in ("int32", "uint8", "float32")),
    *(case("Cast", [1j, 2.5 + 0j, 0j], DstT=to) for to in ("float32", "bool")),
    case("Cast", [1.0077, -1.0077], DstT="bfloat16").within(1e-9),
    case("Cast", [1.0077, -1.0077, nan], DstT="bfloat16", Truncate=True).within(1e-9),
    *(
        case("Cast", of(source, [79.4375, -1.0077]), DstT=target, Truncate=True).within(1e-9)
        for source in ("float64", "float32", "float16")
        for target in ("float32", "float16", "bfloat16")
    ),
    *(case(name, [-(2**31)], [-1]) for name in ("FloorDiv", "FloorMod")),
    case("Reciprocal", of("float64", [0.0, -0.0, 4.0])),
    case("DivNoNan", of("complex64", [1j, 2]), of("complex64", [0, 1j])),
    case("Cast", [True, False], DstT="float16"),
    case("Bitcast", [1.0, -2.0], type="int32"),
    case("Bitcast", 1.0, type="uint8"),
    case("Bitcast", noise(2, 4, dtype="uint8"), type="int32"),
    refused("Bitcast", noise(2, 3, dtype="uint8"), type="int32"),
    *each("Softmax LogSoftmax", [[1000.0, 999.0, -inf], [nan, nan, nan], [1.0, 2.0, 3.0]]),
    *each("Softmax LogSoftmax", noise(2, 1, 3, dtype="float16")),
    *each("Softmax LogSoftmax", noise(2, 0)),
    refused("Softmax", 1.0),
    *each("Lgamma Digamma Spence Expint FresnelCos FresnelSin", POSITIVE),
    *(
        case(f"Bessel{kind}", POSITIVE)
        for kind in ["I0", "I1", "I1e", "J0", "J1", "K0", "K0e", "K1", "K1e", "Y0", "Y1"]
    ),
    *each("SqrtGrad RsqrtGrad ReciprocalGrad", [0.0, 1.0, inf, nan], [0.0, 1.0, 0.0, 0.0]),
    case("SeluGrad", [1.0], [nan]),
    *(case(name, of("float64", [0.0, 0.001, 0.5, 0.99, 1.0])).within(1e-12) for name in ("Erfinv", "Ndtri")),
    *(
        case(name, of("float64", [[0.5], [3.0], [40.0]]), POSITIVE).within(1e-12)
        for name in ("Igamma", "Igammac")
    ),
    case("Zeta", of("float64", [[0.5], [1.0], [1.5], [4.0]]), POSITIVE),
    case("Polygamma", of("float64", [[0.0], [1.0], [4.0]]), POSITIVE),
    case("Betainc", POSITIVE, of("float64", 2.5), of("float64", [0.0, 0.1, 0.5, 0.9, 0.8, 1.0])),
]
