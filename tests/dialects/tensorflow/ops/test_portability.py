"""`safe` leaves a node whose result depends on the implementation, and folds its harmless neighbour."""

import numpy as np
import pytest

from graphviz_core.api import fold
from graphviz_core.dialects.loading import parse
from graphviz_core.dialects.tensorflow.arithmetic import LENIENT
from graphviz_core.ops import portability
from graphviz_core.rules.shared.evaluation import (
    DECIDES_NOTHING,
    DEPENDS_ON_IMPLEMENTATION,
    NO_WORKSPACE,
)

NAN = "RealDiv(Const([0.0, 6.0, 5.0]), [0.0, 1.0, 1.0])"
HALF = "dtype='float16'"

DOUBTFUL = [
    ("y = Greater(Const(1e-40), 0.0)", portability.DENORMAL),
    ("y = FloorDiv(Const(2e-38), -2.0)", portability.DENORMAL),
    ("y = Where(Const([1e-40, 1.0]))", portability.DENORMAL),
    ("y = Cast(Const(1e-40, dtype='float64'), DstT='float32')", portability.DENORMAL),
    (f"y = Maximum({NAN}, 1.0)", portability.UNORDERED),
    (f"y = ArgMax({NAN}, 0)", portability.UNORDERED),
    (f"y = Relu({NAN})", portability.UNORDERED),
    (f"y = Sum(Const(1.0, shape=[3000], {HALF}), 0)", portability.ORDER),
    (f"y = Cumsum(Const([2048.0, 1.0, 1.0], {HALF}), 0)", portability.ORDER),
    (f"c = Const(1.0, shape=[1, 3000], {HALF}); y = MatMul(c, c, transpose_b=True)", portability.ORDER),
    ("y = Sum(Const([1e8, 1.0, -1e8]), 0)", portability.ORDER),
    ("y = AddN([Const(3e38), Const(-3e38), Const(3e38)])", portability.ORDER),
    (f"y = Softmax(Const([1.0, 2.0], {HALF}))", portability.NARROW),
    ("y = Sin(Const(1e30))", portability.EXTREME),
    ("y = Prod(Const([1e12, 1e12, 1e12, 1e-12, 1e12, 1e-12]), 0)", portability.EXTREME),
    ("y = Cast(Const(3e9), DstT='int32')", portability.OVERFLOW),
    ("y = TensorScatterUpdate(Const([0, 0]), [[1], [1]], [3, 4])", portability.REPEATED),
    ("y = MatrixInverse(Const([[1.0, 2.0], [2.0, 4.00001]]))", portability.SENSITIVE),
    ("y = Cumsum(Const([1, 2]), [0])", LENIENT),
]
HARMLESS = [
    ("y = Reshape(Const([1e-40]), [1, 1])", [[1e-40]]),
    ("y = AddV2(Const(1e-40), 1.0)", 1),
    (f"y = IsNan({NAN})", [True, False, False]),
    (f"y = Sum(Const(1.0, shape=[2000], {HALF}), 0)", 2000),
    ("y = Sum(Const([0.5, 0.25, -0.75]), 0)", 0),
    ("y = Sum(Const([0.1, 0.2, 0.7]), 0)", 1),
    ("y = SqrtGrad(Const([0.0, 1.0]), Const([0.0, 1.0]))", [0, 0.5]),
    ("y = Cast(Const(79.4375, dtype='float64'), DstT='bfloat16', Truncate=True)", 79.5),
    ("y = Cast(Const(79.4375), DstT='bfloat16', Truncate=True)", 79),
    ("y = Cast(Log(Const(100.0)), DstT='int32')", 4),
    ("y = Cast(Pow(2.0, Range(0.0, 4.0, 1.0)), DstT='int32')", [1, 2, 4, 8]),
    ("y = TensorScatterUpdate(Const([0, 0]), [[1], [0]], [3, 4])", [4, 3]),
]


def folded(text, profile="safe"):
    return fold(parse(text.replace("; ", "\n")), fetch="y", profile=profile)


def unmet(history, name):
    return [miss.conditions[-1].template for miss in history.why(name).misses]


@pytest.mark.parametrize(("text", "condition"), DOUBTFUL)
def test_safe_leaves_it_and_says_why(text, condition):
    history = folded(text)
    assert history.result.main["y"].op != "Const"
    assert condition in unmet(history, "y")


@pytest.mark.parametrize("text", [text for text, _ in DOUBTFUL])
def test_grappler_folds_it_with_a_caution(text):
    history = folded(text, "grappler")
    assert history.result.main["y"].op == "Const"
    assert DEPENDS_ON_IMPLEMENTATION in [step.caution for step in history.steps]


@pytest.mark.parametrize(("text", "expected"), HARMLESS)
def test_safe_folds_what_every_implementation_agrees_on(text, expected):
    value = folded(text).result.main["y"].attrs["value"]
    assert value.array.astype(float) == pytest.approx(np.array(expected, float), rel=1e-5, abs=0)


@pytest.mark.parametrize(("port", "is_left"), [(0, False), (3, True)])
def test_safe_leaves_a_batch_norm_whose_workspace_is_read(port, is_left):
    norm = "c = Const([2.0]); n = FusedBatchNorm(Const([[[[5.0]]]]), c, c, c, c, is_training=False)"
    history = folded(f"{norm}; y = Neg(n[{port}])")
    assert ("n" in history.result.main and NO_WORKSPACE in unmet(history, "n")) == is_left


def test_inference_does_not_pass_on_a_doubtful_value():
    text = "x = float32[2]; s = Switch(x, Greater(Const(1e-40), 0.0)); y = Merge([Neg(s[0]), Abs(s[1])])"
    assert {"Greater", "Neg", "Abs"} <= {node.op for node in folded(text).result.main.nodes.values()}


@pytest.mark.parametrize("decision", ["Cast(q, DstT='int32')", "Floor(q)", "Less(q, 26.0)"])
def test_safe_leaves_last_digits_that_decide(decision):
    history = folded(f"a = Log(Const(67108864.0)); b = Log(Const(2.0)); q = RealDiv(a, b); y = {decision}")
    assert [history.result.main[name].op for name in "ab"] == ["Log", "Log"]
    assert DECIDES_NOTHING in unmet(history, "a")
