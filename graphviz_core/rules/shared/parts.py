"""Rules about the parts of a concatenation."""

from graphviz_core.ir.nodes import Node
from graphviz_core.ops.declaration import axis_in
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import shared_rule
from graphviz_core.rules.intents import Rewrite
from graphviz_core.rules.interfaces import Concat, Split
from graphviz_core.rules.shared.queries import without_a_copy


@shared_rule(
    "rejoin-split",
    on=[Concat],
    title="Drop a split that is joined again",
    example="x = float32[4, 2]; s = Split(0, x, num_split=2); y = ConcatV2([s[0], s[1]], 0)",
    near_miss="x = float32[4, 2]; s = Split(0, x, num_split=2); y = ConcatV2([s[1], s[0]], 0)",
)
def rejoin_split(node: Node, check: Check) -> Rewrite:
    """The parts of a tensor, joined in order on the axis where they were cut, are that tensor."""
    parts = check.match(node, Concat).parts
    source = parts[0].producer
    split = check.match(source, Split)
    in_order = [x.ref for x in parts] == [source.output(port) for port in range(check.scalar(split.parts))]
    check.require(in_order, "it joins all the parts of {split} in order", split=source)
    check.same_shape(split.data, node)
    return without_a_copy(split.data, check)


@shared_rule(
    "drop-empty-parts",
    on=[Concat],
    title="Leave empty parts out of a concatenation",
    example="x = float32[2, 3]; past = float32[0, 3]; y = ConcatV2([past, x], 0)",
    near_miss="x = float32[2, 3]; past = float32[None, 3]; y = ConcatV2([past, x], 0)",
)
def drop_empty_parts(node: Node, check: Check) -> Rewrite:
    """A part whose size on the joined axis is 0 adds nothing."""
    concat = check.match(node, Concat)
    axis = check.scalar(concat.axis)
    kept = [x for x in concat.parts if not x.fact.rank or x.fact.dims[axis_in(axis, x.fact.rank)] != 0]
    check.require(0 < len(kept) < len(concat.parts), "some of its parts are empty, but not all")
    return check.build(Concat, node, *kept, concat.axis) if kept[1:] else without_a_copy(kept[0], check)
