"""Finding the formula that a node is part of, and stating that as the conditions of a rule.

A rule is tried at the most telling node of its formula, such as the Erf of a Gelu, and looks ahead.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from graphviz_core.ir.nodes import Node
from graphviz_core.rules.check import Check, Miss
from graphviz_core.rules.context import Operand, Parameter
from graphviz_core.rules.fusing.formulas import Match, Matcher
from graphviz_core.rules.fusing.patterns import in_place_of, require_private, require_single_precision
from graphviz_core.rules.intents import Become

MAX_ENDS = 10  # the nodes that are tried as the last of a formula
FEWEST_TELLING = 3  # nodes that must match for a mismatch to count as a near miss
PART_OF = "it is part of {formula}"

Build: TypeAlias = Callable[[Match, Check], Become]


def fuse(node: Node, formulas: Sequence[str], build: Build, check: Check) -> Become:
    """The largest match for which `build`, which states conditions of its own, gives a node."""
    matcher, ends = Matcher(check), _ends(node, check)
    found = [(each, match) for end in ends for each in formulas for match in matcher.matches(each, end)]
    found = sorted((each for each in found if each[1].has(node)), key=lambda each: -len(each[1].nodes))
    if not found:
        mismatch = matcher.furthest
        if mismatch and len(mismatch.so_far.nodes) >= FEWEST_TELLING:
            check.found([*mismatch.so_far.nodes, mismatch.node, node])
            check.fail(
                PART_OF, "{x} is not {term}", formula=formulas[0], x=mismatch.node, term=mismatch.wanted
            )
        check.fail(PART_OF, formula=formulas[0])

    def finish(formula: str, match: Match, check: Check) -> Become:
        check.require(True, PART_OF, formula=formula)
        require_private(match.nodes, check)
        require_single_precision(match.nodes[0], check)
        _require_no_new_axes(match, check)
        return in_place_of(match.nodes, build(match, check), check)

    def progress(candidate: tuple[str, Match]) -> tuple[bool, bool, int]:
        trial = Check(check.context, recording=True)
        try:
            finish(*candidate, trial)
        except Miss:
            return False, trial.conditions[-1].lacks == "opset", len(trial.conditions)
        return True, True, 0

    return finish(*max(found, key=progress), check)


def _ends(node: Node, check: Check) -> list[Node]:
    """The node and the nearest after it."""
    ends = {node.name: node}
    pending = [node]
    while pending and len(ends) < MAX_ENDS:
        for reader in check.readers(pending.pop(0))[:MAX_ENDS]:
            if reader.name not in ends:
                ends[reader.name] = reader
                pending.append(reader)
    return list(ends.values())


def _require_no_new_axes(match: Match, check: Check) -> None:
    if rank := max((len(number.shape) for number in match.numbers), default=0):
        check.require(rank <= len(check.ranked(match["x"])), "no number has more axes than {x}", x=match["x"])


def one_number(value: Parameter, x: Operand, check: Check) -> float:
    """A constant that is about to become an attribute, and so can no longer broadcast `x`."""
    tensor = check.constant(value)
    is_one = tensor.size == 1 and len(tensor.shape) <= (x.fact.rank or 0)
    check.require(is_one, "{value} is one number", "its shape is {shape}", value=value, shape=tensor.shape)
    return float(tensor.array.item())
