"""Rules that make fewer nodes of several slices."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

from graphviz_core.dialects.onnx.interfaces import applying, input_names, parameter
from graphviz_core.dialects.onnx.names import OUTPUT_DTYPES
from graphviz_core.dialects.onnx.rules.declaration import onnx_rule
from graphviz_core.ir.dtypes import INT64
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.declaration import axis_in
from graphviz_core.rules.check import Check
from graphviz_core.rules.context import Operand
from graphviz_core.rules.intents import Become, Forward, Rewrite, new_constant
from graphviz_core.rules.interfaces import Concat
from graphviz_core.rules.shared.queries import require_same_op_before

MAX_READERS = 32  # among which the other parts are looked for


class Cut(NamedTuple):
    """The names are those of a Slice's parameters."""

    starts: int
    ends: int
    steps: int


@onnx_rule(
    "merge-slices",
    ops=["Slice"],
    title="Merge two slices",
    example="x = float32['rows', 'columns']; y = Slice(Slice(x, [1], [5], [0]), [-2], [9], [1])",
    near_miss="x = float32['rows', 'columns']; y = Slice(Slice(x, [1], [5], [0]), [-2], [9], [0])",
)
def merge_slices(node: Node, check: Check) -> Rewrite:
    """A slice of a slice is one slice, if each axis is cut once, or both times counting from its start."""
    first = require_same_op_before(node, "{x} is a Slice too", check).producer
    cuts, later = _cuts(first, check), _cuts(node, check)
    check.require(bool(cuts and later), "both have constant bounds")
    for axis, cut in later.items():
        if earlier := cuts.get(axis):
            adds_up = cut.steps == earlier.steps == 1 and min(*cut, *earlier) >= 0
            check.require(adds_up, "both cut axis {axis} in steps of 1, counting from its start", axis=axis)
            start, end = (min(earlier.starts + bound, earlier.ends) for bound in (cut.starts, cut.ends))
            cut = Cut(start, end, 1)
        cuts[axis] = cut
    return _sliced(check.operands(first)[0], cuts, node, check)


@onnx_rule(
    "slice-one-part",
    ops=["Slice"],
    title="Read a part instead of slicing it out again",
    example="x = float32[2]; y = Slice(Concat([x, Neg(x)], axis=0), [2], [4])",
    near_miss="x = float32[2]; y = Slice(Concat([x, Neg(x)], axis=0), [1], [3])",
)
def slice_one_part(node: Node, check: Check) -> Rewrite:
    """A slice of a concatenation that covers exactly one of its parts is that part."""
    joined = check.operands(node)[0]
    concat = check.match(joined.producer, Concat)
    axis, span = _require_span(node, check)
    sizes = [check.ranked(part)[axis] for part in concat.parts]
    is_along = axis == axis_in(check.scalar(concat.axis), len(joined.fact.dims))
    spans = list(pairwise(accumulate(sizes, initial=0))) if is_along else []
    check.require(span in spans, "it covers exactly one part of {x}", x=joined)
    return Forward(concat.parts[spans.index(span)])


@onnx_rule(
    "slices-to-split",
    kind="merges",
    ops=["Slice"],
    title="Cut a tensor into its parts with one Split",
    example="x = float32['batch', 8]; y = Mul(Slice(x, [0], [4], [1]), Slice(x, [4], [8], [1]))",
    near_miss="x = float32['batch', 8]; y = Mul(Slice(x, [0], [4], [1]), Slice(x, [3], [7], [1]))",
)
def slices_to_split(node: Node, check: Check) -> Rewrite:
    """Slices that lie side by side and cover an axis are the parts of a Split."""
    x = check.operands(node)[0]
    axis, (start, end) = _require_span(node, check)
    check.require(start == 0 and x.fact.elements is None, "it takes the first part of a tensor of data")
    is_few = check.graph.count_consumers(x.ref.node) <= MAX_READERS
    following = {
        found[1][0]: (found[1][1], user)
        for user in (check.readers(x.producer, x.ref.port) if is_few else ())
        if user.op == node.op and user.inputs[0] == x.ref and user.name not in check.context.preserved
        if (found := _span(user, check)) and found[0] == axis
    }
    bounds, others = [0, end], []
    while bounds[-1] in following:
        end, other = following[bounds[-1]]
        bounds.append(end)
        others.append(other)
    check.require(
        bool(others) and end == x.fact.dims[axis], "other slices take the rest of axis {axis}", axis=axis
    )
    lengths = [end - start for start, end in pairwise(bounds)]
    attrs = {"axis": axis, OUTPUT_DTYPES: (x.fact.dtype,) * len(lengths)}
    parts = [
        Become("Identity", [node.output(port)], {}, node=each.name) for port, each in enumerate(others, 1)
    ]
    return [replace(applying("Split", x, "split", lengths, check, **attrs), regroups=True), *parts]


def _cuts(node: Node, check: Check) -> dict[int, Cut]:
    """By axis. There are none unless all are constants."""
    rank = len(check.ranked(check.operands(node)[0]))
    given = {name: found for name in (*Cut._fields, "axes") if (found := parameter(node, name, check))}
    if any(each.value is None for each in given.values()):
        return {}
    lists = {name: check.integers(each) for name, each in given.items()}
    count = len(lists.get("starts", ()))
    rows = {"steps": [1] * count, "axes": list(range(count)), "ends": [], **lists}
    if any(len(row) != count for row in rows.values()):
        return {}
    return {
        axis_in(axis, rank): Cut(*(rows[name][at] for name in Cut._fields))
        for at, axis in enumerate(rows["axes"])
    }


def _span(node: Node, check: Check) -> tuple[int, tuple[int, int]] | None:
    """The one axis that it cuts, and from where to where, if that is a run of elements at a known place."""
    cuts = _cuts(node, check)
    if len(cuts) != 1:
        return None
    ((axis, cut),) = cuts.items()
    size = check.operands(node)[0].fact.dims[axis]
    if not isinstance(size, int) or cut.steps != 1:
        return None
    start, end, _ = slice(*cut).indices(size)
    return (axis, (start, end)) if start < end else None


def _require_span(node: Node, check: Check) -> tuple[int, tuple[int, int]]:
    span = _span(node, check)
    check.require(span is not None, "it takes a constant run of one axis, whose size is known")
    assert span is not None
    return span


def _sliced(x: Operand, cuts: Mapping[int, Cut], node: Node, check: Check) -> Become:
    lists = {"axes": tuple(cuts), **dict(zip(Cut._fields, zip(*cuts.values(), strict=True), strict=True))}
    _, *names = input_names(node.op, check)
    if not names:  # they are attributes, and there are no steps
        return Become(node.op, [x], {name: lists[name] for name in ("starts", "ends", "axes")})
    constants = [
        new_constant(f"{check.prefix}{node.name}_{name}", Tensor.of(lists[name], INT64), ()) for name in names
    ]
    return Become(node.op, [x, *constants], {})
