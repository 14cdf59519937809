import pytest

from graphviz_core.analysis.shapes.inference import infer
from tests.analysis.graphs import counting_loop, model_of

START = "start = float32[2]; outer = float32[2]"


@pytest.mark.parametrize(
    ("turn", "frame"),
    [
        ("new = Mul(old, outer)", "outer is in no loop"),
        ("new = Neg(old, after=[outer])", "outer is in no loop"),
        ("other = Enter(outer, frame_name='away'); new = Mul(old, other)", "other is in the loop 'away'"),
    ],
)
def test_inputs_from_different_frames_are_an_error(turn, frame):
    (found,) = infer(model_of(counting_loop(START, turn))).diagnostics
    assert (found.severity, found.node) == ("error", "new")
    assert "old is in the loop 'loop'" in found.message and frame in found.message


def test_a_value_may_enter_and_leave():
    turn = "inner = Enter(outer, frame_name='loop', is_constant=True); new = Mul(old, inner)"
    assert not infer(model_of(counting_loop(START, turn) + "y = Mul(out, outer)")).diagnostics
