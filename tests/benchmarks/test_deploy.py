"""What the benchmark of `deploy` concludes from given times."""

import pytest

from benchmarks.deploy.timing import Timing, median_interval

BUSY_SPELL = [1, 1, 1, 9, 9, 1]


@pytest.mark.parametrize(("count", "ranks"), [(6, (1, 6)), (10, (2, 9)), (30, (10, 21))])
def test_the_interval_has_the_ranks_of_the_sign_test(count, ranks):
    assert median_interval(range(count, 0, -1)) == ranks


@pytest.mark.parametrize(
    ("after", "control", "verdict"),
    [
        ([1.1] * 6, [1.02] * 6, "SLOWER"),
        ([1.1] * 6, [0.85] * 6, "within noise"),
        ([1.1] * 5 + [0.9], [1] * 6, "within noise"),
        ([0.9] * 6, [1.02] * 6, "faster"),
    ],
)
def test_a_verdict_must_stand_clear_of_the_control(after, control, verdict):
    times = [
        [ratio * load for ratio, load in zip(side, BUSY_SPELL, strict=True)] for side in (after, control)
    ]
    timing = Timing("net", "runtime", {}, (2, 1), BUSY_SPELL, *times)
    assert (timing.ratio, timing.verdict) == (pytest.approx(after[0]), verdict)
