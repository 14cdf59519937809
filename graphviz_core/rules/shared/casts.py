"""The rule that skips a cast which loses nothing."""

from dataclasses import replace

from graphviz_core.ir.dtypes import BOOL, DType
from graphviz_core.ir.nodes import Node
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import shared_rule
from graphviz_core.rules.intents import Rewrite
from graphviz_core.rules.interfaces import Cast, Identity
from graphviz_core.rules.shared.moves import require_no_variable


@shared_rule(
    "merge-casts",
    on=[Cast],
    title="Skip a cast that loses nothing",
    example="x = float16[3]; y = Cast(Cast(x, DstT='float32'), DstT='float64')",
    near_miss="x = float32[3]; y = Cast(Cast(x, DstT='float16'), DstT='float32')",
)
def merge_casts(node: Node, check: Check) -> Rewrite:
    """If the first of two casts keeps every value, the second can start from the original."""
    between = check.match(node, Cast).data
    first = between.producer
    x = check.match(first, Cast).data
    given, middle, wanted = x.fact.dtype, between.fact.dtype, check.dtype(node)
    check.require(_holds(middle, given), "{middle} holds every {given}", middle=middle, given=given)
    # What an integer makes of a number that is out of its range depends on the type that it comes from.
    is_defined = _holds(wanted, given) or wanted is BOOL or (_is_plain(wanted) and wanted.kind == middle.kind)
    check.require(is_defined, "a cast to {wanted} is the same from both", wanted=wanted)
    require_no_variable(x, check)
    merged = check.build(Identity if wanted is given else Cast, node, x)
    return replace(merged, after=first.control_inputs, dropped="forget")


def _is_plain(dtype: DType) -> bool:
    """Whether every runtime casts it as NumPy does."""
    return dtype.name == "bfloat16" or (
        (dtype is BOOL or dtype.is_integer or dtype.is_float) and not isinstance(dtype.stored_as, str)
    )


def _holds(wide: DType, narrow: DType) -> bool:
    if not (_is_plain(wide) and _is_plain(narrow)):
        return False
    if BOOL in (wide, narrow):
        return narrow is BOOL
    outer, inner = wide.limits, narrow.limits
    if wide.is_integer:
        return narrow.is_integer and bool(outer.min <= inner.min and inner.max <= outer.max)
    if narrow.is_integer:
        return bool(inner.bits <= outer.nmant + 1)
    return bool(inner.nmant <= outer.nmant and inner.nexp <= outer.nexp)
