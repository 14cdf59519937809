"""The habits of Grappler's constant folding that only TensorFlow's own rules ask about."""

from enum import Enum, auto

from graphviz_core.rules.quirks import Quirk


class GrapplerQuirk(Enum):
    SHUNS_OPS_BY_NAME = auto()  # it evaluates no sparse, quantized or I/O op
    SKIPS_STRINGS = auto()
    NEEDS_EVERY_ATTRIBUTE = auto()  # to evaluate a node, even one that has a default
    COPIES_INDEX_TYPE = auto()  # the old Concat has none, so a group that is made from one never folds
    OVERLOOKS_STATELESS_CASE = auto()
    MISREADS_STRIDED_SLICES = auto()  # that have an ellipsis, or a bound of more than 32 bits
    TRUSTS_RESHAPE_TO_ONE = auto()  # as proof that a reduction covers every axis
    FAST_MATH = auto()  # no number is NaN or infinite, and no divisor is 0


AGGRESSIVE_QUIRKS: frozenset[Enum] = frozenset([*Quirk, *GrapplerQuirk])
DEFAULT_QUIRKS = AGGRESSIVE_QUIRKS - {GrapplerQuirk.FAST_MATH}
