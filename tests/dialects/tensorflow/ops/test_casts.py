"""A cast whose result in TensorFlow depends on the processor is not computed."""

import pytest

from graphviz_core.analysis.shapes.inference import infer
from tests.dialects.tensorflow.ops.table import SUBJECT, case


@pytest.mark.parametrize(
    ("value", "dtype", "expected"),
    [
        (255.9, "uint8", 255),
        (256.0, "uint8", None),
        (-0.9, "uint8", 0),
        (-1.0, "uint8", None),
        (-128.5, "int8", -128),
        (float("nan"), "int16", None),
    ],
)
def test_float_is_cast_to_a_narrow_integer_only_within_its_range(value, dtype, expected):
    (result,) = infer(case("Cast", value, DstT=dtype).model()).outputs[SUBJECT]
    assert (result.value and result.as_int()) == expected
