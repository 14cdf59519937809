"""What a constant or a variable holds: its range, its zeros, its NaNs and a histogram."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple
from weakref import WeakKeyDictionary

from graphviz_core.analysis.distribution import distribution
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ir.wording import format_bytes, format_element, format_value, only_if, plural
from graphviz_core.view.panels import blocks
from graphviz_core.view.panels.blocks import Section
from graphviz_core.view.picture.annotated_graph import AnnotatedGraph, Json
from graphviz_core.view.picture.labels import tensor_text

FEWEST_ELEMENTS = 8  # of a tensor that is too long to take in as it is written
FIRST_ELEMENTS = 24
MOST_WEIGHTS = 6  # of one reader
LONGEST_CHAIN = 4  # of nodes from a weight to its reader
NO_CHECKPOINT = "No checkpoint was opened with this graph, so the values of its variables are unknown."
LEFT_OUT = "This file leaves these values out. Open the model in foldlens to see them."


class _Summary(NamedTuple):
    stored_as: str
    size: str
    first_elements: str
    statistics: Section


# By the tensor or the checkpoint that holds the weight, and then by its name.
_summaries: WeakKeyDictionary[object, dict[str, _Summary]] = WeakKeyDictionary()
_elements_left: ContextVar[float] = ContextVar("elements left", default=math.inf)


@contextmanager
def reading_at_most(elements: int) -> Iterator[None]:
    """For an export, which would otherwise read every weight of a model of any size."""
    token = _elements_left.set(elements)
    try:
        yield
    finally:
        _elements_left.reset(token)


def is_weight(annotated: AnnotatedGraph, node: Node) -> bool:
    has_value = isinstance(node.attrs.get("value"), Tensor) and not node.inputs
    return has_value or annotated.opset.traits(node).variable


def value_section(annotated: AnnotatedGraph, weight: Node) -> Section:
    try:
        summary = _summary(annotated, weight)
    except FoldlensError as error:
        return [blocks.heading("Value"), _trouble(error)]
    first = blocks.code([("plain", summary.first_elements)])
    return [blocks.heading("Value", summary.size), first, *summary.statistics]


def input_sections(annotated: AnnotatedGraph, reader: Node) -> list[Section]:
    """One for each weight that the node reads, in the form in which it is stored."""
    weights: dict[str, str] = {}
    for label, ref in zip(annotated.input_labels(reader), reader.inputs, strict=True):
        if weight := weight_behind(annotated, ref.node):
            weights.setdefault(weight.name, label)
    sections: list[Section] = []
    for name, label in list(weights.items())[:MOST_WEIGHTS]:
        heading = f"Values of {label}"
        try:
            summary = _summary(annotated, annotated.graph[name])
        except FoldlensError as error:  # the others would only repeat it
            return [*sections, [blocks.heading(heading), _trouble(error)]]
        sections += only_if(
            summary.statistics, [blocks.heading(heading, summary.stored_as), *summary.statistics]
        )
    return sections


def weight_behind(annotated: AnnotatedGraph, name: str) -> Node | None:
    for _ in range(LONGEST_CHAIN):
        node = annotated.graph.get(name)
        if node is None or is_weight(annotated, node):
            return node
        traits = annotated.opset.traits(node)
        if not node.inputs or not (traits.identity or traits.unpacks or traits.reads_variable):
            return None
        name = node.inputs[0].node
    return None


def _summary(annotated: AnnotatedGraph, weight: Node) -> _Summary:
    value = weight.attrs.get("value")
    holder = value if isinstance(value, Tensor) else annotated.stored
    if holder is None:
        raise FoldlensError(NO_CHECKPOINT)
    known = _summaries.setdefault(holder, {})
    if weight.name not in known:
        size = holder.size if isinstance(holder, Tensor) else annotated.parameters(weight.name) or 0
        if size > max(_elements_left.get(), FIRST_ELEMENTS):
            raise FoldlensError(LEFT_OUT)
        _elements_left.set(_elements_left.get() - size)
        known[weight.name] = _summarized(holder if isinstance(holder, Tensor) else holder.value_of(weight))
    return known[weight.name]


def _summarized(tensor: Tensor) -> _Summary:
    tensor = tensor.transient()
    start = Tensor.of(next(iter(tensor.pieces())), tensor.dtype)
    return _Summary(
        tensor_text(Fact(tensor.dtype, tensor.shape)),
        f"{plural(tensor.size, 'element')}, {format_bytes(tensor.nbytes)}",
        format_value(start, FIRST_ELEMENTS),
        _statistics(tensor),
    )


def _trouble(error: FoldlensError) -> Json:
    reason = str(error)
    return (
        blocks.text(reason)
        if reason in (NO_CHECKPOINT, LEFT_OUT)
        else blocks.text(f"Cannot be read: {reason}", "error")
    )


def _statistics(tensor: Tensor) -> Section:
    if tensor.size < FEWEST_ELEMENTS or tensor.dtype.kind in ("string", "handle", "unknown"):
        return []
    found, section = distribution(tensor), []
    rows = [blocks.row("zeros", _share(found.zeros, tensor.size))]
    if spread := found.spread:
        low, high = format_element(spread.low), format_element(spread.high)
        moments = f"{format_element(spread.mean)} ± {format_element(spread.deviation)}"
        if spread.low == spread.high:
            rows.insert(
                0, blocks.row("every finite value" if found.nans or found.infinities else "every value", low)
            )
        else:
            section.append({"type": "histogram", "counts": spread.counts, "low": low, "high": high})
            rows.insert(0, blocks.row("mean ± std.", moments))
    faults = {"NaN": found.nans, "infinite": found.infinities}
    if tensor.dtype.is_inexact and not any(faults.values()):
        rows.append(blocks.row("NaN or infinite", "none"))
    return [
        *section,
        blocks.rows(rows),
        *(
            blocks.text(f"{kind}: {_share(count, tensor.size)}", "warning")
            for kind, count in faults.items()
            if count
        ),
        *only_if(tensor.dtype.kind == "complex", blocks.text("These figures are of the magnitudes.")),
    ]


def _share(count: int, size: int) -> str:
    if count in (0, size):
        return "all" if count else "none"
    share = (
        "under 0.1%"
        if count < size / 1000
        else "over 99.9%"
        if count > 0.999 * size
        else f"{count / size:.1%}"
    )
    return f"{count:,} ({share})"
