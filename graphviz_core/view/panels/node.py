"""The panel of one node."""

from itertools import zip_longest

from graphviz_core.analysis.costs.devices import DEFAULT_DEVICE, Device
from graphviz_core.analysis.costs.node_costs import NodeCost
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import FunctionRef, Node, OpaqueAttr, StoredShape
from graphviz_core.ir.polynomials import Expr, Symbol
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ir.wording import (
    format_bytes,
    format_element,
    format_ops,
    format_value,
    only_if,
)
from graphviz_core.view.panels import blocks, measured, weights
from graphviz_core.view.panels.blocks import Section
from graphviz_core.view.picture.annotated_graph import AnnotatedGraph, Json
from graphviz_core.view.picture.labels import tensor_text
from graphviz_core.view.picture.measures import amounts_of
from graphviz_core.view.picture.palette import header_colour


def node_panel(annotated: AnnotatedGraph, name: str, when: str = "", device: Device = DEFAULT_DEVICE) -> Json:
    """`when` says which step it is seen at, if not as loaded."""
    node = annotated.graph[name]
    is_weight = weights.is_weight(annotated, node)
    before_its_fate = [
        _head(annotated, node, when),
        _outputs(annotated, node),
        weights.value_section(annotated, node) if is_weight else _cost(annotated, name, device),
        measured.node_section(annotated, name, device),
    ]
    values = weights.input_sections(annotated, node)
    if weights.weight_behind(annotated, name):  # it only passes a weight on, so that is what it is about
        before_its_fate, values = [*before_its_fate, *values], []
    return blocks.panel(
        *before_its_fate,
        *values,
        blocks.titled_rows("Inputs", _inputs(annotated, node)),
        blocks.titled_rows("Consumers", _consumers(annotated, node)),
        blocks.titled_rows("Attributes", _attributes(annotated, node)),
    ) | {"at": sum(map(bool, before_its_fate))}


def _head(annotated: AnnotatedGraph, node: Node, when: str) -> Section:
    path = annotated.path(node.name)
    scope, _, own = path.rpartition("/")
    colour = header_colour(annotated.family(node))
    head = [
        blocks.title(
            own or node.name, badge=annotated.op_title(node), colour=colour, note=scope and f"{scope}/"
        )
    ]
    name = annotated.short_names.get(node.name) or node.name  # the one that the commands take
    head += only_if(name.lstrip("/") != path, blocks.rows([blocks.row("name", name)]))
    head += [blocks.text(found.message, found.severity) for found in annotated.diagnostics.get(node.name, ())]
    if when:
        return [*head, blocks.text(when)]
    reaches = {"around": "Isolate", "inputs": "Its inputs", "consumers": "Its consumers"}
    isolate = [(label, {"focus": {"node": node.name, "reach": reach}}) for reach, label in reaches.items()]
    return [*head, blocks.buttons(*isolate)]


def _outputs(annotated: AnnotatedGraph, node: Node) -> Section:
    facts = annotated.outputs(node.name)
    items = []
    for label, name, fact in zip_longest(annotated.output_labels(node), annotated.value_names(node), facts):
        items.append(blocks.row(label, tensor_text(fact)))
        items += only_if(
            name is not None and not node.name.endswith(name), blocks.row("its name", name=name or "")
        )
        if not annotated.opset.traits(node).constant and (value := _known_value(fact)):
            items.append(blocks.row("its value", value))
    section = [blocks.heading("Output" if len(facts) == 1 else "Outputs"), blocks.rows(items)]
    sizes = [size for fact in facts if fact.rank for size in fact.dims if isinstance(size, Expr)]
    if symbols := sorted({symbol for size in sizes for symbol in size.symbols}):
        section.append(blocks.rows([_origin(annotated, symbol) for symbol in symbols]))
    if any(fact.saved for fact in facts):
        section.append(blocks.text("This shape is the one saved in the file; it could not be inferred."))
    return section if facts else []


def _known_value(fact: Fact) -> str:
    if fact.value is not None:
        return format_value(fact.value)
    return "" if fact.elements is None else str(fact.elements.tolist())


def _origin(annotated: AnnotatedGraph, symbol: Symbol) -> Json:
    where = "depends on data" if symbol.axis is None else f"its axis {symbol.axis}"
    action = {"node": symbol.node} if symbol.node in annotated.graph else None
    name = symbol.node if symbol.axis is None else annotated.path(symbol.node)  # as its signature has it
    return blocks.row(f"{symbol.text} is from", where, name=annotated.short_name(name), action=action)


def _cost(annotated: AnnotatedGraph, name: str, device: Device) -> Section:
    cost = annotated.cost(name)
    if cost.ops is None:
        unknown = f"Unknown: there is no way to count {annotated.graph[name].op} here."
        return [blocks.heading("Cost"), blocks.text(unknown)]
    amounts, bound = amounts_of(annotated.add_up([name]), device), cost.bound(device)
    labels = {"ops": "operations", "bytes": "moved", "seconds": f"on {device.name}"}
    figures = [(amounts[key].text(key), label) for key, label in labels.items()]
    section = [blocks.heading("Cost", _caveat(cost))]
    if cost.ops or cost.bytes:
        section.append(blocks.stats(*figures))
    if isinstance(cost.total.formula, Expr):
        section.append(blocks.code([("plain", f"{cost.total.formula} FLOP")]))
    if cost.repeated:
        section.append(blocks.rows(_iterations(cost)))
    rule = [f"{cost.rule[0].upper()}{cost.rule[1:]}."] if cost.rule else []
    limit = only_if(bound is not None, f"It is {bound}-bound.")
    return [*section, blocks.text(" ".join(filter(None, [*rule, cost.note, *limit])))]


def _caveat(cost: NodeCost) -> str:
    caveats = {"with open sizes at 1": not cost.total.is_exact, "per iteration": cost.total.per_iteration}
    return ", ".join(words for words, applies in caveats.items() if applies)


def _iterations(cost: NodeCost) -> list[Json]:
    if cost.iterations is None:
        return [blocks.row("iterations", "not fixed by the graph")]
    count = f"{cost.iterations:,}" if isinstance(cost.iterations, int) else str(cost.iterations)
    each = f"{cost.formula} FLOP" if isinstance(cost.formula, Expr) else format_ops(cost.ops or 0)
    return [blocks.row("iterations", count), *only_if(bool(cost.ops), blocks.row("in each", each))]


def _inputs(annotated: AnnotatedGraph, node: Node) -> list[Json]:
    def row(name: str, label: str, value: str) -> Json:
        return (
            blocks.link(name, label, value, annotated.short_name(name))
            if name in annotated.graph
            else blocks.row(label, "missing", name=name)
        )

    data = zip(annotated.input_labels(node), node.inputs, strict=True)
    return [
        *(row(ref.node, label, tensor_text(annotated.fact(ref))) for label, ref in data),
        *(row(name, "after", "") for name in node.control_inputs),
    ]


def _consumers(annotated: AnnotatedGraph, node: Node) -> list[Json]:
    return [
        blocks.link(
            user.name,
            "before" if node.name in user.control_inputs else "",
            annotated.op_title(user),
            annotated.short_name(user.name),
        )
        for user in annotated.graph.consumers(node.name)
    ]


def _attributes(annotated: AnnotatedGraph, node: Node) -> list[Json]:
    attrs = {**annotated.opset.written_attrs(node), **({"device": node.device} if node.device else {})}
    names = sorted(attrs, key=lambda name: (name.startswith("_"), name.lower()))
    return [
        blocks.row(name, _attr_text(attrs[name]))
        for name in names
        if node.inputs or not isinstance(attrs[name], Tensor)
    ]


def _attr_text(value: object) -> str:
    match value:
        case tuple():
            return f"[{', '.join([*map(_attr_text, value[:12]), *only_if(len(value) > 12, '…')])}]"
        case StoredShape(None):
            return "unknown rank"
        case StoredShape(tuple(dims)):
            return f"[{','.join('?' if size is None else str(size) for size in dims)}]"
        case Tensor():
            return format_value(value)
        case FunctionRef():
            return value.name
        case OpaqueAttr():
            return f"{format_bytes(len(value.encoded))}, not decoded"
        case float():
            return format_element(value)
    return str(value) or '""'
