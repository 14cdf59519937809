"""The habits of other optimizers that the shared rules can copy. A pass lists those that it wants."""

from enum import Enum, auto


class Quirk(Enum):
    ADDS_ONCE = auto()  # a node of the name that it would add shows that it has been here before
    FLUSHES_DENORMALS = auto()  # they count as zeros, in operands and in results
    OVERLOOKS_WIDE_UNSIGNED = auto()  # it sees no zeros or ones in uint32 and uint64
    STOPS_AT_ONES = auto()  # in a product of ones and zeros
    NEEDS_STATIC_SHAPES = auto()  # also on the axes that do not matter
    DISTRUSTS_EMPTY_FIRST_AXIS = auto()
    COMPARES_SELECT_OPERANDS = auto()  # with each other, and not the chosen one with the result
    REGROUPS_WITHOUT_GAIN = auto()  # it moves a constant down even if it meets no other there
    MEASURES_BY_OWN_SHAPES = auto()  # so it computes a large result if its inference does not know the size
