"""What the rules about reshapes and transposes share. Both are called moves here."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor
from graphviz_core.rules.check import Check
from graphviz_core.rules.context import Operand
from graphviz_core.rules.intents import Become, Gate, Source, new_constant
from graphviz_core.rules.interfaces import Reshape, Transpose
from graphviz_core.rules.shared.queries import may_share_a_variable
from graphviz_core.rules.shared.rearranging import permutation


def is_read_only_by(node: Node, readers: set[str], check: Check) -> bool:
    """Whether it can go once these no longer need it."""
    if node.name in check.context.preserved or check.graph.count_consumers(node.name) > len(readers):
        return False
    return all(user.name in readers for user in check.graph.consumers(node.name))


def gates_of(nodes: Iterable[Node]) -> list[Gate]:
    """What they wait for beside their data, which whoever skips them must wait for instead."""
    gates: list[Gate] = []
    for node in nodes:
        gates += [*node.inputs[1:], *node.control_inputs]
    return gates


def require_no_variable(x: Operand, check: Check) -> None:
    if check.hooks.has_variables:
        check.require(not may_share_a_variable(x, check), "{x} is not a live variable", x=x)


def moved(
    kind: type[Reshape] | type[Transpose], node: Node, x: Source, numbers: Sequence[int], check: Check
) -> Become:
    """The node as a move of `x`, by this target or permutation."""
    parameters = check.operands(node)[1:]
    gates = [x] if isinstance(x, Operand) and not parameters else parameters  # they keep it in its loop
    keeps_dtype = parameters and check.implements(node, kind)
    value = Tensor.of(numbers, parameters[0].fact.dtype if keeps_dtype else check.hooks.index_dtype)
    name = f"{check.prefix}{node.name}_{'perm' if kind is Transpose else 'shape'}"
    return replace(check.build(kind, node, x, new_constant(name, value, gates)), dropped="forget")


def swapped_operand(product: Node, check: Check) -> tuple[int, Node]:
    """The first of two factors whose last two axes a transpose swaps, and that transpose."""
    swapped = [x for x in check.operands(product)[:2] if _swaps_last_axes(x.producer, check)]
    check.require(bool(swapped), "a factor comes from a transpose of its last two axes")
    return swapped[0].slot, swapped[0].producer


def _swaps_last_axes(node: Node, check: Check) -> bool:
    if not check.implements(node, Transpose) or (perm := check.match(node, Transpose).perm).value is None:
        return False
    *batch, rows, columns = range(max(perm.value.size, 2))
    return permutation(perm, check) == [*batch, columns, rows]
