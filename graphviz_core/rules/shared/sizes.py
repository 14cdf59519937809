"""The rule that computes a size once, however many ways there are to get it."""

from graphviz_core.ir.nodes import Node
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import shared_rule
from graphviz_core.rules.intents import Rewrite
from graphviz_core.rules.shared.merging import replaced_by

MAX_ANCESTORS = 200  # that one search looks at


@shared_rule(
    "reuse-sizes",
    kind="merges",
    concerns=lambda node, opset: opset.traits(node).family == "shape",
    at_constants=False,
    title="Reuse sizes that the graph already has",
    example="x = float32[None, 3]; a = Shape(x); b = Shape(Relu(x)); y = Pack([a, b])",
    near_miss="x = float32[None, 3]; z = float32[None, 3]; a = Shape(x); b = Shape(z); y = Pack([a, b])",
)
def reuse_sizes(node: Node, check: Check) -> Rewrite:
    """Two tensors of sizes with the same formulas are equal on every run, so the first can serve for both."""
    context, sizes = check.context, check.result(node)
    has_formulas = sizes.elements is not None and None not in sizes.as_sizes()
    check.require(has_formulas, "its result is made of sizes with formulas")
    earlier = _earlier_holder(node, check)
    check.require(earlier is not None, "an earlier node gives the same sizes")
    assert earlier is not None
    if check.hooks.runs_in_part:
        check.require(len(context.fetches) == 1, "there is one fetch, so every run feeds the same inputs")
    if context.opset.has_control_edges:
        always_run = context.known.is_plain(node.name) and context.known.is_plain(earlier.name)
        check.require(always_run, "no branch, loop or state lies before it or {earlier}", earlier=earlier)
    if not _is_independent(earlier, node, check):
        check.fail("{earlier} is known not to depend on it", earlier=earlier)
    return replaced_by(earlier, node, check)


def _earlier_holder(node: Node, check: Check) -> Node | None:
    opset, sizes = check.context.opset, check.result(node)
    if not opset.is_ordinary(node) or len(opset.output_dtypes(node)) != 1:
        return None
    for name in check.context.known.first_to_hold(sizes):
        if name == node.name:
            break
        if (holder := check.graph.get(name)) and check.result(holder).same_as(sizes):
            return holder
    return None


def _is_independent(earlier: Node, node: Node, check: Check) -> bool:
    """It came first before folding began, but edges have moved since.

    Either it has few ancestors, or most of them are near ancestors of the node as well.
    """
    ancestors = _ancestors(earlier, set(), check)
    if len(ancestors) > MAX_ANCESTORS:
        ancestors = _ancestors(earlier, _ancestors(node, set(), check), check)
    return len(ancestors) <= MAX_ANCESTORS and node.name not in ancestors


def _ancestors(node: Node, left_out: set[str], check: Check) -> set[str]:
    """The nearest, until there are more than the limit."""
    reached, found = [node], set[str]()
    for current in reached:
        for name in current.producers:
            if name not in found and name not in left_out and (producer := check.graph.get(name)):
                found.add(name)
                reached.append(producer)
        if len(found) > MAX_ANCESTORS:
            break
    return found
