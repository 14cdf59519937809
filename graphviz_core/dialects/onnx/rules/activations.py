"""Rules that put an activation back into one of ONNX's ops."""

from graphviz_core.dialects.onnx.fusing_interfaces import fuse_since
from graphviz_core.dialects.onnx.rules.declaration import onnx_rule
from graphviz_core.ir.nodes import Node
from graphviz_core.rules.check import Check
from graphviz_core.rules.fusing.formulas import Match, is_close
from graphviz_core.rules.fusing.search import fuse, one_number
from graphviz_core.rules.intents import Become, New, Rewrite

GELU = (
    "0.5 * x * (1 + Erf(x / 1.4142136))",
    "x * (0.5 + 0.5 * Erf(x / 1.4142136))",
    "0.5 * x * (1 - Erf(-x / 1.4142136))",  # from an Erfc
)
TANH_GELU = (
    "0.5 * x * (1 + Tanh(0.7978846 * (x + 0.044715 * x ** 3)))",
    "0.5 * x * (1 + Tanh(0.7978846 * x * (1 + 0.044715 * x ** 2)))",
)
HARD_SIGMOID = (
    "Clamp(x + 3, 0, 6) / 6",
    "Clamp(x + 3, 0, 6) / 6 * y",
    "Clamp(x * alpha + beta, 0, 1)",
    "Clamp(x / 6 + beta, 0, 1)",
)
PRELU = (
    "Where(Greater(x, 0), x, slope * x)",
    "Where(GreaterOrEqual(x, 0), x, slope * x)",
    "Where(Less(x, 0), slope * x, x)",
    "Where(LessOrEqual(x, 0), slope * x, x)",
)


def _in_opset(version: int, graph: str) -> str:
    return f'dialect("onnx", opset={version}); x = float32[2, 3]; {graph}'


GELU_GRAPH = "erf = Erf(Div(x, 1.4142135)); y = Mul(Mul(x, Add(erf, 1.0)), 0.5)"
MISH_GRAPH = "soft = Softplus(x); y = Mul(x, Tanh(soft))"


@onnx_rule(
    "fuse-gelu",
    kind="fuses",
    ops=["Erf", "Tanh"],
    title="Put a Gelu back together",
    rounds=True,
    example=_in_opset(20, GELU_GRAPH),
    near_miss=_in_opset(19, GELU_GRAPH),
)
def fuse_gelu(node: Node, check: Check) -> Rewrite:
    """It is one op since opset 20, in its exact form and in the one with a Tanh."""
    formulas, approximate = (GELU, "none") if node.op == "Erf" else (TANH_GELU, "tanh")

    def gelu(match: Match, check: Check) -> Become:
        return Become("Gelu", [match["x"]], {"approximate": approximate})

    return fuse_since(20, "Gelu", node, formulas, gelu, check)


@onnx_rule(
    "fuse-hard-sigmoid",
    kind="fuses",
    ops=["Clip"],
    title="Put a HardSigmoid back together",
    rounds=True,
    example=_in_opset(13, "clipped = Clip(Add(x, 3.0), 0.0, 6.0); y = Div(clipped, 6.0)"),
    near_miss=_in_opset(
        13, "clipped = Clip(Add(x, 3.0), 0.0, 6.0); y = Div(clipped, 6.0); return y, clipped"
    ),
)
def fuse_hard_sigmoid(node: Node, check: Check) -> Rewrite:
    """A line that is cut off at 0 and 1. Paddle multiplies by another tensor before it divides by 6."""
    return fuse(node, HARD_SIGMOID, _hard_sigmoid, check)


def _hard_sigmoid(match: Match, check: Check) -> Become:
    x, attrs = match["x"], {"alpha": 1 / 6, "beta": 0.5}
    attrs |= {name: one_number(match.letters[name], x, check) for name in attrs if name in match.letters}
    if "y" not in match.letters:
        return Become("HardSigmoid", [x], attrs)
    gate = New(f"{check.prefix}{match.nodes[0].name}_gate", "HardSigmoid", [x], attrs)
    return Become("Mul", [match["y"], gate], {})


@onnx_rule(
    "fuse-hard-swish",
    kind="fuses",
    ops=["HardSigmoid"],
    title="Put a HardSwish back together",
    rounds=True,
    example=_in_opset(14, "gate = HardSigmoid(x, alpha=0.16666667); y = Mul(x, gate)"),
    near_miss=_in_opset(14, "gate = HardSigmoid(x, alpha=0.2); y = Mul(x, gate)"),
)
def fuse_hard_swish(node: Node, check: Check) -> Rewrite:
    """A tensor times its own HardSigmoid is one op since opset 14."""

    def hard_swish(match: Match, check: Check) -> Become:
        alpha, beta = node.attrs["alpha"], node.attrs["beta"]
        template, found = "its alpha is 1/6 and its beta 1/2", "they are {alpha:g} and {beta:g}"
        check.require(is_close(alpha, 1 / 6) and beta == 0.5, template, found, alpha=alpha, beta=beta)
        return Become("HardSwish", [match["x"]], {})

    return fuse_since(14, "HardSwish", node, ["x * HardSigmoid(x)"], hard_swish, check)


@onnx_rule(
    "fuse-mish",
    kind="fuses",
    ops=["Softplus"],
    title="Put a Mish back together",
    rounds=True,
    example=_in_opset(18, MISH_GRAPH),
    near_miss=_in_opset(17, MISH_GRAPH),
)
def fuse_mish(node: Node, check: Check) -> Rewrite:
    """It is one op since opset 18."""

    def mish(match: Match, check: Check) -> Become:
        return Become("Mish", [match["x"]], {})

    return fuse_since(18, "Mish", node, ["x * Tanh(Softplus(x))"], mish, check)


@onnx_rule(
    "fuse-prelu",
    kind="fuses",
    ops=["Where"],
    title="Put a PRelu back together",
    example=_in_opset(16, "y = Where(Greater(x, 0.0), x, Mul(x, [0.1, 0.2, 0.3]))"),
    near_miss=_in_opset(16, "y = Where(Greater(x, 1.0), x, Mul(x, [0.1, 0.2, 0.3]))"),
)
def fuse_prelu(node: Node, check: Check) -> Rewrite:
    """Scaling only the negative elements is a PRelu, or with one slope for all a LeakyRelu."""
    return fuse(node, PRELU, _prelu, check)


def _prelu(match: Match, check: Check) -> Become:
    x, slope = match["x"], match["slope"]
    if slope.value is not None and slope.value.size == 1:
        return Become("LeakyRelu", [x], {"alpha": one_number(slope, x, check)})
    check.same_shape(x, match.nodes[0])
    return Become("PRelu", [x, slope], {})


@onnx_rule(
    "fuse-division",
    kind="fuses",
    ops=["Reciprocal", "Div"],
    title="Divide instead of multiplying by a reciprocal",
    rounds=True,
    example=_in_opset(18, "z = float32[2, 3]; inverse = Reciprocal(Exp(z)); y = Mul(x, inverse)"),
    near_miss=_in_opset(
        18, "z = float32[2, 3]; inverse = Reciprocal(Exp(z)); y = Mul(x, inverse); return y, inverse"
    ),
)
def fuse_division(node: Node, check: Check) -> Rewrite:
    """ONNX has no Rsqrt, so exporters write a Sqrt, a reciprocal and a product."""
    formula = "y * Reciprocal(x)" if node.op == "Reciprocal" else "y * Quotient(1, x)"
    return fuse(node, [formula], lambda match, check: Become("Div", [match["y"], match["x"]], {}), check)
