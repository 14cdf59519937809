from fractions import Fraction

import pytest

import graphviz_core as fl
from graphviz_core.explain.diff.gate import Gate, Limit
from tests.explain.diff.networks import torch

# For each example, a layer of 8 costs 2·8·8 + 8 = 136 FLOP and has 64 parameters.
FOUR, FIVE = ([(8, seed) for seed in range(count)] for count in (4, 5))


def judged(before, after, limit):
    (judgement,) = Gate(fl.diff(before, after), [Limit.parse(limit)]).judgements
    return judgement


@pytest.mark.parametrize(
    ("text", "quantity", "amount"),
    [
        ("ops=1000", "ops", 1000),
        ("FLOPs = 1.5 GFLOPs", "ops", 1_500_000_000),
        ("ops=2e6", "ops", 2_000_000),
        ("params=+1,200", "parameters", 1200),
        ("parameters=0.1B", "parameters", 100_000_000),
        ("bytes=10MB", "bytes", 10_000_000),
        ("bytes=10B", "bytes", 10),
        ("peak-bytes=64MiB", "peak_bytes", 64 << 20),
    ],
)
def test_a_figure_as_people_type_it(text, quantity, amount):
    assert Limit.parse(text) == Limit(quantity, Fraction(amount), False)


@pytest.mark.parametrize(
    "text", ["10%", "ops=", "time=1%", "ops=ten", "ops=0.1", "ops=1,5%", "ops=1MB", "ops=nan", "ops=1e999"]
)
def test_a_limit_that_makes_no_sense_is_refused(text):
    with pytest.raises(fl.FoldlensError):
        Limit.parse(text)


@pytest.mark.parametrize(
    ("batch", "limit", "status"),
    [
        (2, "ops=25%", "within"),
        (2, "ops=24.9%", "exceeded"),
        (2, "ops=272", "within"),
        (2, "ops=271", "exceeded"),
        (2, "peak_bytes=256", "within"),
        (2, "peak_bytes=255", "exceeded"),
        (2, "bytes=25%", "within"),
        (2, "bytes=0", "exceeded"),
        ("batch", "parameters=64", "within"),
        ("batch", "parameters=63", "exceeded"),
        ("batch", "ops=25%", "within"),  # at every batch size
        ("batch", "ops=24%", "exceeded"),
        ("batch", "ops=135", "exceeded"),
        ("batch", "ops=1M", "unknown"),
        ("batch", "peak_bytes=1000%", "unknown"),
    ],
)
def test_a_fifth_layer_against_a_limit(batch, limit, status):
    judgement = judged(torch(FOUR, batch=batch), torch(FIVE, batch=batch), limit)
    assert judgement.status == status
    assert ("Pass --dim batch=N" in judgement.reason) == (status == "unknown")


def test_a_limit_may_demand_a_saving():
    assert [judged(torch(FIVE), torch(FOUR), f"ops=-{n}%").status for n in (20, 21)] == ["within", "exceeded"]


@pytest.mark.parametrize("batch", ["N", 3])
def test_the_second_model_is_judged_on_the_inputs_of_the_first(batch):
    assert judged(torch(FOUR, batch=batch), torch(FIVE), "ops=25%").status == "within"


def test_a_cost_that_grows_faster_does_not_pass_by_its_smallest_case():
    before, after = (
        fl.parse(f"x = float32[None, 4]; y = {y}") for y in ("Exp(Relu(x))", "MatMul(x, x, transpose_b=True)")
    )
    assert judged(before, after, "ops=10%").status == "unknown"


def test_new_weights_alone_add_nothing_at_any_size():
    assert judged(torch(FOUR), torch(FOUR, noise=0.1), "peak_bytes=0").status == "within"


@pytest.mark.parametrize(
    ("start", "reason"),
    [
        ("x = float32[4]; a = MyKernel(x)", "The cost of MyKernel in"),
        ("x = Placeholder(dtype=float32); a = Neg(x)", "Pass --input x=SHAPE"),
        ("x = float32[4]; a = Cast(Where(x), DstT=float32)", "only the data decides"),
    ],
)
def test_what_is_unknown_does_not_pass(start, reason):
    before, after = (fl.parse(f"{start}; y = {y}") for y in ("Relu(a)", "Relu(Relu(a))"))
    judgement = judged(before, after, "ops=1000%")
    assert (judgement.status, reason in judgement.reason) == ("unknown", True)
    assert judged(before, after, "parameters=0").status == "within"


def test_an_input_whose_rank_is_only_inferred_needs_its_whole_shape():
    start = "x = Placeholder(dtype=float32); a = MatMul(x, Const(1.0, shape=[4, 4]))"
    before, after = (fl.parse(f"{start}; y = {y}") for y in ("Relu(a)", "Relu(Relu(a))"))
    assert "Pass --input x=SHAPE." in judged(before, after, "ops=1k").reason
