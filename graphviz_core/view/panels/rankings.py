"""The lists of what costs most: nodes, or layers."""

import heapq
from collections import Counter
from collections.abc import Container, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from graphviz_core.analysis.costs.devices import Device
from graphviz_core.analysis.layers.titles import is_generated_name
from graphviz_core.ir.shortening import shortened
from graphviz_core.ir.wording import format_times, plural, printable
from graphviz_core.view.panels import blocks
from graphviz_core.view.picture.annotated_graph import AnnotatedGraph, Json
from graphviz_core.view.picture.drawing import Drawing
from graphviz_core.view.picture.labels import shape_text
from graphviz_core.view.picture.measures import Amount

RANKED = 12
LONGEST_NAME = 27  # letters
MOST_OF_A_MODEL = 0.7


class Ranked(NamedTuple):
    name: str
    detail: str
    amount: Amount
    action: Json


def costliest_nodes(
    annotated: AnnotatedGraph,
    names: Sequence[str],
    measure: str,
    device: Device,
    whole: Amount,
    prefix: str = "",
    most: int = RANKED,
) -> Json:
    """`prefix` is the path of the layer that they all lie in."""
    top = heapq.nlargest(most, names, key=lambda name: annotated.weight(name, measure, device))
    titles = {name: _telling_name(annotated, name, prefix) for name in top}
    counts = Counter(titles.values())
    entries = [
        Ranked(
            titles[name] if counts[titles[name]] == 1 else annotated.path(name).removeprefix(prefix),
            _op_and_shape(annotated, name),
            annotated.amounts([name], device)[measure],
            {"node": name},
        )
        for name in top
    ]
    return _ranking(entries, measure, whole)


def _telling_name(annotated: AnnotatedGraph, name: str, prefix: str) -> str:
    """The layer that is built around it alone. Else its path, less a name that only repeats its op."""
    path = annotated.path(name).removeprefix(prefix)
    *layers, own = path.split("/")
    if name in annotated.heavy:
        others = [annotated.path(other).removeprefix(prefix) for other in annotated.heavy if other != name]
        for layer in accumulate(f"{layer}/" for layer in layers):
            if not any(other.startswith(layer) for other in others):
                return _without_repeats(layer.split("/")[:-1])
    return _without_repeats(layers) if layers and is_generated_name(own, annotated.graph[name].op) else path


def _without_repeats(layers: Sequence[str]) -> str:
    """`net/net.1/fc` says no more than `net.1/fc`."""
    return "/".join(outer for outer, inner in pairwise([*layers, ""]) if not inner.startswith(outer))


def _op_and_shape(annotated: AnnotatedGraph, name: str) -> str:
    op = annotated.op_title(annotated.graph[name]).rpartition(".")[2]
    if (iterations := annotated.cost(name).iterations) is not None:  # its first output is only a counter
        return f"{op} {format_times(iterations)}"
    return " ".join([op, *map(shape_text, annotated.outputs(name)[:1])])


def costliest_layers(
    drawing: Drawing, running: Container[str], measure: str, device: Device, whole: Amount
) -> Json:
    """The outermost layers, and the parts of any that is most of the model by itself."""
    outline, annotated = drawing.outline, drawing.sides[0]
    pending = [item for top in (outline.root, *outline.lanes) for item in outline.children(top)]
    entries = []
    for item in pending:
        names = [name for name in outline.nodes_in(item) if name in running]
        amount = annotated.amounts(names, device)[measure]
        is_most = not item.node and (amount.value or 0) > MOST_OF_A_MODEL * (whole.value or 0)
        if item.is_series or (is_most and any(not child.node for child in outline.children(item))):
            pending += outline.children(item)
        if not item.is_series:
            name = "/".join(part.label for part in item.trail() if part.label and not part.is_series)
            detail = (
                _op_and_shape(annotated, item.node)
                if item.node
                else plural(annotated.count_nodes(names), "node")
            )
            entries.append(
                Ranked(name, detail, amount, {"node": item.node} if item.node else {"group": item.id})
            )
    return _ranking(
        heapq.nlargest(RANKED, entries, key=lambda entry: entry.amount.value or 0), measure, whole
    )


def _ranking(entries: Sequence[Ranked], measure: str, whole: Amount) -> Json:
    costly = [(entry, entry.amount.value) for entry in entries if entry.amount.value]
    if not costly:
        return blocks.text("Nothing here has a known cost of this kind.")
    short_names = shortened([entry.name for entry, _ in costly], LONGEST_NAME)
    items = [
        {
            "name": printable(entry.name),
            "short": printable(short),
            "detail": printable(entry.detail),
            "value": entry.amount.text(measure),
            "share": value / costly[0][1],
            "percent": f"{value / max(whole.value or 0, value):.1%}",
            "action": entry.action,
        }
        for (entry, value), short in zip(costly, short_names, strict=True)
    ]
    return {"type": "ranking", "items": items}
