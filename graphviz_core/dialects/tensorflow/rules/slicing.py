"""Rules that remove a slice that takes everything."""

from typing import NamedTuple

import numpy as np

from graphviz_core.dialects.tensorflow.grappler.quirks import GrapplerQuirk
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.shapes import Dims
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import rule
from graphviz_core.rules.intents import Forward, Rewrite
from graphviz_core.rules.quirks import Quirk

LOSES_A_SLICE = "Grappler misreads this slice and drops it, although it takes only part of its input."


@rule(
    "full-slice",
    ops=["Slice"],
    title="Drop a slice of everything",
    example="x = float32[None, 3]; y = Slice(x, [0, 0], [-1, 3])",
    near_miss="x = float32[None, 3]; y = Slice(x, [0, 0], [-1, 2])",
)
def full_slice(node: Node, check: Check) -> Rewrite:
    """A slice that starts at 0 and runs to the end of every axis is its input."""
    x, begin, size = check.operands(node)
    starts, lengths = check.integers(begin), check.integers(size)
    rank = len(check.ranked(x))
    check.require(starts == [0] * rank, "it starts at 0 on every axis", blame=begin)
    if len(lengths) != rank:
        check.fail("it has a size for each axis")
    for axis in range(rank):
        if lengths[axis] != -1:
            check.size_is(x, axis, lengths[axis], "the {size} elements that it takes are all of axis {axis}")
    return Forward(x)


class Entry(NamedTuple):
    """One `begin:end:stride`. A masked bound is `None`."""

    begin: int | None
    end: int | None
    stride: int


@rule(
    "full-strided-slice",
    ops=["StridedSlice"],
    title="Drop a strided slice of everything",
    caution=LOSES_A_SLICE,
    example="x = float32[2, 3]; y = StridedSlice(x, [0, 0], [2, 3], [1, 1])",
    near_miss="x = float32[2, 3]; y = StridedSlice(x, [0, 0], [2, 3], [1, 2])",
)
def full_strided_slice(node: Node, check: Check) -> Rewrite:
    """A strided slice that takes every element of every axis, in order, is its input."""
    x, *spec = check.operands(node)
    keeps_axes = not node.attrs["new_axis_mask"] and not node.attrs["shrink_axis_mask"]
    check.require(keeps_axes, "it neither adds nor removes an axis")
    bounds = list(map(check.integers, spec))
    if len(set(map(len, bounds))) > 1:
        check.fail("its begin, end and strides have one length")
    entries = [
        Entry(_unless_masked(node, "begin", index, begin), _unless_masked(node, "end", index, end), stride)
        for index, (begin, end, stride) in enumerate(zip(*bounds, strict=True))
    ]
    dims = check.static(x) if check.has_quirk(Quirk.NEEDS_STATIC_SHAPES) else check.ranked(x)
    ellipsis = next(
        (index for index in range(len(entries)) if node.attrs["ellipsis_mask"] >> index & 1), None
    )
    true_axes = _entries_by_axis(entries, ellipsis, len(dims))
    if len(entries) - (ellipsis is not None) > len(dims) or any(
        not entry.stride for entry in true_axes.values()
    ):
        check.fail("each entry names an axis, and no stride is 0")
    misreads = check.has_quirk(GrapplerQuirk.MISREADS_STRIDED_SLICES)
    for axis, entry in (_as_grappler_reads(entries, ellipsis, dims) if misreads else true_axes).items():
        from_start = entry.stride == 1 and not entry.begin
        check.require(from_start, "on axis {axis} it starts at 0, with stride 1", blame=spec[0], axis=axis)
        if entry.end is not None:
            check.size_is(x, axis, entry.end, "its end, {size}, is the end of axis {axis}")
    if misreads and not all(_takes_all(entry, dims, axis) for axis, entry in true_axes.items()):
        check.caution = LOSES_A_SLICE
    return Forward(x)


def _unless_masked(node: Node, side: str, index: int, bound: int) -> int | None:
    return None if node.attrs[f"{side}_mask"] >> index & 1 else bound


def _entries_by_axis(entries: list[Entry], ellipsis: int | None, rank: int) -> dict[int, Entry]:
    if ellipsis is None:
        return dict(enumerate(entries))
    after = entries[ellipsis + 1 :]
    return dict(enumerate(entries[:ellipsis])) | dict(enumerate(after, start=rank - len(after)))


def _as_grappler_reads(entries: list[Entry], ellipsis: int | None, dims: Dims) -> dict[int, Entry]:
    """It takes the ellipsis for one more slice, and cuts each bound to 32 bits."""
    narrow = [Entry(_cut(begin), _cut(end), _cut(stride) or 0) for begin, end, stride in entries]
    gap_at = len(entries) if ellipsis is None else ellipsis
    gap = max(len(dims) - len(entries), 0)
    return {
        axis: narrow[axis - gap if axis >= gap_at else axis]
        for axis in range(len(dims))
        if not gap_at <= axis < gap_at + gap
    }


def _cut(bound: int | None) -> int | None:
    return None if bound is None else int(np.int64(bound).astype(np.int32))


def _takes_all(entry: Entry, dims: Dims, axis: int) -> bool:
    size = dims[axis]
    return isinstance(size, int) and range(size)[entry.begin : entry.end : entry.stride] == range(size)
