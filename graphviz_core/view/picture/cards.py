"""What a card says about a node or a group."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from graphviz_core.analysis.layers.titles import listed, op_list
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.wording import plural, printable
from graphviz_core.view.picture.annotated_graph import AnnotatedGraph, Json
from graphviz_core.view.picture.labels import (
    first_elements,
    shape_text,
    short_dtype,
    shown,
    tensor_text,
    value_text,
)
from graphviz_core.view.picture.outline import Item, Outline
from graphviz_core.view.picture.palette import header_colour
from graphviz_core.view.picture.weights import MAX_ROWS, weight_chain

WIDTH = 236
NARROWEST = 150
HEIGHT = 64  # of a card with no rows
ROW_HEIGHT = 20
STRIP_ROOM = 3  # under the last row
LONGEST_LABEL = 26  # letters
LONGEST_CONTENTS = 24
NUMBERING = re.compile(r"^[\d_]+|(?<!\dx)[\W\d_]*\d[a-z]?$")  # of `2_conv` and `block2a`
MARKS = {"removed": "−", "changed": "~", "added": "+"}


def height_of(card: Json) -> int:
    rows = len(card.get("rows", ()))
    return HEIGHT + ROW_HEIGHT * rows + STRIP_ROOM * bool(rows)


def width_for(card: Json) -> int:
    """About what its longest line needs in large text, within the usual width."""
    if "op" not in card:
        return NARROWEST
    lines = [
        8 * len(card["op"]) + 10,
        7.5 * len(card["label"]),
        9 * len(f"{card.get('dtype')} {card['shape']}"),
        *(20 + 7 * len(row["label"]) + 9 * len(row["value"]) for row in card["rows"]),
    ]
    return min(max(round(max(lines)) + 20, NARROWEST), WIDTH)


def node_card(annotated: AnnotatedGraph, outline: Outline, item: Item, statuses: Mapping[str, str]) -> Json:
    node = annotated.graph[item.members[0]]
    outputs = annotated.outputs(node.name)
    rows = _rows(annotated, outline, node, statuses)
    shared = [row["node"] for row in rows if "node" in row]  # these may belong to an earlier card
    card = {
        "node": node.name,
        "op": printable(annotated.op_title(node).rpartition(".")[2] or node.op),  # the panel has its domain
        "colour": header_colour(annotated.family(node)),
        "rows": rows,
        "constants": list(dict.fromkeys([*outline.constants_of.get(node.name, ()), *shared])),
        "status": statuses.get(node.name),
    }
    if outputs:
        return card | tensor_line(outputs[0])
    if annotated.opset.traits(node).result and annotated.opset.names_values and node.inputs:
        return card | tensor_line(annotated.fact(node.inputs[0]))
    if node.inputs:
        return card | {"shape": "no output"}
    return card | {"shape": f"waits for {plural(len(node.producers), 'node')}" if node.producers else ""}


def group_card(
    annotated: AnnotatedGraph, item: Item, names: Sequence[str], statuses: Mapping[str, str], *, first: bool
) -> Json:
    """`names` are all that the group holds on either side; `first` says that this is the earlier side."""
    counts = Counter(statuses[name] for name in names if name in statuses)
    count = annotated.count_nodes(names)
    shown_here = [status for status in MARKS if status != ("added" if first else "removed")]
    is_output = item.members[-1] in annotated.output_groups
    return (_output_card(annotated, item.members[-1]) if is_output else {}) | {
        "count": plural(count, "node") if count else plural(len(names), "value"),
        "inferred": is_inferred(annotated, item),
        "contents": printable(_contents(annotated, item)),
        "tallies": [
            [status, f"{MARKS[status]}{counts[status]:,}"] for status in shown_here if counts[status]
        ],
    }


def _output_card(annotated: AnnotatedGraph, end: str) -> Json:
    """A call hands out all its results through one node, so several are rows of one card."""
    rows = [
        {"label": printable(key), "value": tensor_text(annotated.fact(ref))}
        for key, ref in annotated.results.items()
        if ref.node == end
    ]
    several = {"rows": _few(rows), "shape": plural(len(rows), "tensor")} if len(rows) > 1 else {}
    return {"op": "output", "colour": header_colour("input"), "rows": []} | several


def is_inferred(annotated: AnnotatedGraph, item: Item) -> bool:
    """Whether it is a layer that the file has no name for."""
    return (
        not item.parts
        and item.prefix in annotated.inferred
        and item.members[-1] not in annotated.output_groups
    )


def _contents(annotated: AnnotatedGraph, item: Item) -> str:
    """The kinds of layer in a group, as `3× block`, or else its most telling ops."""
    nodes = list(filter(None, map(annotated.graph.get, item.members)))
    inside = [(*annotated.path(node.name).removeprefix(item.prefix).partition("/"), node) for node in nodes]
    in_layers = [(layer, node) for layer, slash, _, node in inside if slash and not item.beside]
    heavy = [layer for layer, node in in_layers if node.name in annotated.heavy]
    layers = dict.fromkeys([*heavy, *(layer for layer, _ in in_layers)])
    # As in a PyTorch Sequential.
    are_indices = all(layer.isdecimal() or layer.startswith(f"{item.label}.") for layer in layers)
    if len(layers) < 2 or are_indices or (len(set(heavy)) < 2 and len(in_layers) < len(nodes)):
        return op_list(nodes, annotated.opset, annotated.heavy, LONGEST_CONTENTS)
    repeated = f"{item.label.partition('_')[0]}_"  # `stem` holds `stem_conv`
    kinds = Counter(NUMBERING.sub("", layer).removeprefix(repeated) or "layer" for layer in layers)
    return listed(list(kinds.items()), LONGEST_CONTENTS)


def tensor_line(fact: Fact) -> Json:
    return {"dtype": short_dtype(shown(fact).dtype), "shape": shape_text(fact)}


def _rows(annotated: AnnotatedGraph, outline: Outline, node: Node, statuses: Mapping[str, str]) -> list[Json]:
    if annotated.opset.traits(node).constant and (value := annotated.fact(node.output()).value) is not None:
        return [{"label": "value", "value": first_elements(value)}]
    inputs = zip(annotated.input_labels(node), node.inputs, strict=True)
    labels: dict[Ref, str] = {}
    for label, ref in inputs:
        if ref.node in outline.row_of:
            labels.setdefault(ref, label)
    rows = [_row(annotated, label, ref) | {"status": statuses.get(ref.node)} for ref, label in labels.items()]
    return _few(rows)


def _few(rows: list[Json]) -> list[Json]:
    if len(rows) > MAX_ROWS:
        rows[MAX_ROWS - 1 :] = [{"label": f"and {len(rows) - MAX_ROWS + 1:,} more", "value": ""}]
    return rows


def _row(annotated: AnnotatedGraph, label: str, ref: Ref) -> Json:
    """A weight that is stored in another form says so: `i8→f32 [8,3]`, or `B via Transpose`."""
    graph, opset, fact = annotated.graph, annotated.opset, annotated.fact(ref)
    value = value_text(fact)
    chain = [graph[name] for name in weight_chain(graph, opset, ref.node)]
    if not chain or opset.traits(chain[-1]).variable:
        value = f"var {value}"
    if unpacker := next((node for node in chain if opset.traits(node).unpacks), None):
        stored = annotated.fact(unpacker.inputs[0]).dtype
        if stored == fact.dtype:
            label = f"{label} via {unpacker.op}"
        elif value == tensor_text(fact):
            value = f"{short_dtype(stored)}→{value}"
    return {"label": printable(label), "value": value, "node": ref.node}
