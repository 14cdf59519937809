"""The rule for a choice between elements that is already made."""

from graphviz_core.ir.nodes import Node
from graphviz_core.rules.check import Check, shapes_agree
from graphviz_core.rules.declaration import shared_rule
from graphviz_core.rules.intents import Forward, Rewrite
from graphviz_core.rules.interfaces import Select
from graphviz_core.rules.quirks import Quirk
from graphviz_core.rules.shared.neutral import broadcast_to_result
from graphviz_core.rules.shared.queries import is_all, require_all, require_shapes, without_a_copy


@shared_rule(
    "const-select",
    on=[Select],
    title="Take the side that is always chosen",
    example="x = float32[3]; y = SelectV2(True, x, Neg(x))",
    near_miss="x = float32[3]; y = SelectV2([True, False, True], x, Neg(x))",
)
def const_select(node: Node, check: Check) -> Rewrite:
    """A condition that is all true, or all false, always picks the same operand."""
    select = check.match(node, Select)
    condition, if_true, if_false = select.condition, select.if_true, select.if_false
    is_false = is_all(condition, 0, check) and not is_all(condition, 1, check)  # an empty one is both
    require_all(condition, 0 if is_false else 1, check)
    require_shapes(node, check)
    chosen = if_false if is_false else if_true
    if check.has_quirk(Quirk.COMPARES_SELECT_OPERANDS):
        condition_fits = condition.fact.rank == 0 or shapes_agree(condition.fact, if_true.fact)
        fits = shapes_agree(if_true.fact, if_false.fact) and condition_fits
    else:
        fits = not select.broadcasts or shapes_agree(chosen.fact, check.result(node))
    if not fits:
        return broadcast_to_result(chosen, node, check)
    made_no_copy = not select.broadcasts and condition.fact.rank == 0
    return Forward(chosen) if made_no_copy else without_a_copy(chosen, check)
