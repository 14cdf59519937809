"""The conditions that every pattern of several nodes must meet before one node takes its place."""

from collections.abc import Sequence
from dataclasses import replace

from graphviz_core.ir.dtypes import FLOAT16, FLOAT32
from graphviz_core.ir.nodes import Node
from graphviz_core.rules.check import Check
from graphviz_core.rules.intents import Become

PRIVATE = "nothing outside the pattern needs its inner results"


def require_private(pattern: Sequence[Node], check: Check, *, shapes_stay: bool = False) -> None:
    """A pattern starts with its last node, the only one whose result will still be there."""
    check.found(pattern)
    for node in pattern[1:]:
        if node.name in check.context.preserved:
            check.require(False, PRIVATE, "{node} is fetched", blame=node.output(), node=node)
        if others := outsiders(node, pattern, check, shapes_stay=shapes_stay):
            found = "{node} is also used by {others}"
            check.require(False, PRIVATE, found, blame=node.output(), node=node, others=others)
    check.require(True, PRIVATE)
    if check.hooks.has_devices:
        check.require(len({node.device for node in pattern}) == 1, "the pattern is on one device")


def outsiders(node: Node, pattern: Sequence[Node], check: Check, *, shapes_stay: bool = False) -> list[Node]:
    names, traits = {each.name for each in pattern}, check.context.opset.traits
    users = [user for user in check.graph.consumers(node.name) if user.name not in names]
    return [user for user in users if not (shapes_stay and traits(user).reads_only_shape)]


def require_single_precision(node: Node, check: Check) -> None:
    """Fused ops keep their parameters in 32 bits, and runtimes lack many of their kernels for other types."""
    dtype = check.dtype(node)
    template = "the numbers are float32 or float16"
    check.require(dtype in (FLOAT32, FLOAT16), template, "they are {dtype}", dtype=dtype)


def waits_of(pattern: Sequence[Node], check: Check) -> list[str]:
    """What its nodes and their constants wait for, which is what holds a constant in its loop or branch."""
    constants = [x.producer for node in pattern for x in check.operands(node) if x.value is not None]
    return [name for node in (*pattern, *constants) for name in node.control_inputs]


def in_place_of(pattern: Sequence[Node], fused: Become, check: Check) -> Become:
    """The last node becomes the fused one, which leaves the others unused."""
    return replace(fused, after=waits_of(pattern, check), dropped="forget", node=pattern[0].name)
