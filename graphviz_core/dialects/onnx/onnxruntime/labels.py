"""Which node of a model each name in ONNX Runtime's profile stands for.

The runtime numbers the nodes of each graph, all but Constants, and calls a nameless one `Op_number`.
It replaces a call with the nodes of its function, and an op that it has no kernel for with the nodes that
define it. Those get the next free numbers.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from onnx import FunctionProto, ModelProto, NodeProto

from graphviz_core.analysis.costs.timings import Site
from graphviz_core.dialects.onnx.files.records import stored
from graphviz_core.dialects.onnx.library import LIBRARY_ERRORS
from graphviz_core.dialects.onnx.names import INPUT_DTYPES, qualified
from graphviz_core.dialects.onnx.signatures import OnnxSignature
from graphviz_core.dialects.onnx.types import type_of
from graphviz_core.ir.dtypes import UNKNOWN
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import FunctionRef, Node

# What an optimizer adds to the name of the node or the value that it began with.
ADDED = re.compile(r"^fused |(_token_\d+|_nchwc|_bn|_mul|_quant|/\w*(Fusion|Transformer)\w*/?)$")


class Label(NamedTuple):
    """How the profile names a kernel."""

    name: str
    op: str
    number: int


class Match(NamedTuple):
    entry: "Entry"
    is_renamed: bool = False


@dataclass(eq=False)
class Entry:
    """A node as the runtime was given it, or one that it would make of such a node."""

    op: str
    site: Site | None
    name: str = ""
    values: Sequence[str] = ()
    is_part: bool = False
    parts: list["Entry"] = field(default_factory=list)  # what the runtime may replace it with
    subgraphs: list[list["Entry"]] = field(default_factory=list)


def entries_of(model: Model, given: ModelProto, inlined: ModelProto) -> list[Entry]:
    """`given` is what the runtime ran. `inlined` is the same with the model's own names for values."""
    return _Lister(model, given).entries(given.graph.node, iter(inlined.graph.node), model.main, ())


def match_labels(labels: Iterable[Label], graph: Sequence[Entry]) -> dict[Label, Match]:
    named = {entry.name or f"{entry.op}_{number}": entry for number, entry in enumerate(graph)}
    labels = set(labels)
    matches = {label: Match(named[label.name]) for label in labels if label.name in named}
    ran = {match.entry for match in matches.values()}
    new = {label.number: label for label in labels - matches.keys() if label.number >= len(graph)}
    matches |= _match_parts(new, [entry for entry in graph if entry not in ran])
    known = {value: entry for entry in graph for value in entry.values} | named
    for label in labels - matches.keys():
        name = label.name
        while name not in known and ADDED.search(name):
            name = ADDED.sub("", name, count=1)
        if name and name in known:
            matches[label] = Match(known[name], is_renamed=True)
    return matches


def _match_parts(new: Mapping[int, Label], replaced: list[Entry]) -> dict[Label, Match]:
    """Each replacement takes a row of numbers. Calls are replaced first, and each kind in order."""
    matches: dict[Label, Match] = {}
    pending = [entry for entry in replaced if entry.parts]
    numbers = sorted(new)
    while pending:
        calls = [entry for entry in pending if not entry.parts[0].is_part]
        now, pending = calls or pending, [entry for entry in pending if calls and entry.parts[0].is_part]
        for entry in now:
            row = _row_for(entry.parts, new, numbers)
            matches |= {new[number]: Match(part) for number, part in row.items()}
            numbers = [number for number in numbers if number not in row]
            pending += [part for part in entry.parts if part.parts and part not in row.values()]
    return matches


def _row_for(parts: Sequence[Entry], new: Mapping[int, Label], free: Sequence[int]) -> dict[int, Entry]:
    """The first row of numbers in which each part has its kernel, unless it was replaced in its turn."""
    plain = next((place for place, part in enumerate(parts) if not part.parts), 0)
    for start in (number - plain for number in free if new[number].op == parts[plain].op):
        row = dict(enumerate(parts, start))
        if all(_fits(part, new.get(number)) for number, part in row.items()):
            return {number: part for number, part in row.items() if number in new}
    return {}


def _fits(part: Entry, label: Label | None) -> bool:
    if label is None:  # an optimizer may have removed it
        return True
    return label.op == part.op and label.name.endswith(part.name or f"{label.op}_{label.number}")


def _definition(schema: Any, node: Node, proto: NodeProto) -> Sequence[NodeProto]:
    """The nodes that the standard defines the op by, if any. For some ops they depend on the dtypes."""
    if not schema.has_context_dependent_function:
        return list(schema.function_body.node) if schema.has_function else ()
    if UNKNOWN in node.attrs[INPUT_DTYPES] or not all(proto.input):
        return ()
    try:
        types = [type_of(dtype).SerializeToString() for dtype in node.attrs[INPUT_DTYPES]]
        encoded = schema.get_context_dependent_function(proto.SerializeToString(), types)
    except LIBRARY_ERRORS:
        return ()
    return list(FunctionProto.FromString(encoded).node)


class _Lister:
    def __init__(self, model: Model, given: ModelProto) -> None:
        self._model = model
        self._functions = {qualified(each.domain, each.name, each.overload): each for each in given.functions}

    def entries(
        self, given: Iterable[NodeProto], inlined: Iterator[NodeProto], graph: Graph, outer: Site
    ) -> list[Entry]:
        makers = {value: node for node in graph for value in stored(node).outputs if value}
        return self._entries(given, inlined, makers, outer)

    def _entries(
        self,
        given: Iterable[NodeProto],
        inlined: Iterator[NodeProto],
        makers: Mapping[str, Node],
        outer: Site,
    ) -> list[Entry]:
        entries = []
        for proto in given:
            op = qualified(proto.domain, proto.op_type, proto.overload)
            entry = Entry(proto.op_type, None, proto.name, proto.output)
            if op in self._functions and op not in self._model.functions:
                entry.parts = self._entries(self._functions[op].node, inlined, makers, outer)
            else:
                twin = next(inlined, NodeProto())
                node = next(filter(None, map(makers.get, twin.output)), None)
                if node and twin.op_type == proto.op_type:
                    entry.site = (*outer, node.name)
                    entry.parts = self._parts(node, twin, entry.site)
                    entry.subgraphs = self._subgraphs(node, proto, twin, entry.site)
            if op != "Constant":
                entries.append(entry)
        return entries

    def _parts(self, node: Node, proto: NodeProto, site: Site) -> list[Entry]:
        if node.op in self._functions and node.op in self._model.functions and node.op not in site:
            nodes, body = self._functions[node.op].node, self._model.functions[node.op].body
            return self.entries(nodes, iter(nodes), body, (*site, node.op))
        opset = self._model.opset
        signature = opset.signature(node.op)
        schema = signature.schema if isinstance(signature, OnnxSignature) else None
        definition = _definition(schema, node, proto) if schema and not opset.fault(node) else ()
        return [Entry(part.op_type, site, is_part=True) for part in definition if part.op_type != "Constant"]

    def _subgraphs(self, node: Node, given: NodeProto, twin: NodeProto, site: Site) -> list[list[Entry]]:
        twins = {attribute.name: attribute.g for attribute in twin.attribute if attribute.HasField("g")}
        return [
            self.entries(
                attribute.g.node,
                iter(twins[attribute.name].node),
                self._model.functions[body.name].body,
                (*site, body.name),
            )
            for attribute in given.attribute
            if attribute.name in twins and isinstance(body := node.attrs.get(attribute.name), FunctionRef)
        ]
