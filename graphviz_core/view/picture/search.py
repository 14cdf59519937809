"""Finding nodes by name, op, dtype or shape."""

import heapq
from typing import NamedTuple

from graphviz_core.analysis.layers.titles import with_layer
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.wording import plural
from graphviz_core.view.panels import blocks
from graphviz_core.view.picture.annotated_graph import AnnotatedGraph, Json
from graphviz_core.view.picture.labels import shown, tensor_text, wire_text

MOST_MATCHES = 40


class Entry(NamedTuple):
    name: str
    op: str
    is_constant: bool
    words: str  # all that it can be found by, in lower case


class Index:
    def __init__(self, sides: list[AnnotatedGraph]) -> None:
        self._sides = {name: annotated for annotated in sides for name in annotated.graph.nodes}
        self._spelled: dict[object, str] = {}
        self.entries = [self._entry(name, annotated) for name, annotated in self._sides.items()]

    def _entry(self, name: str, annotated: AnnotatedGraph) -> Entry:
        node = annotated.graph[name]
        names = dict.fromkeys([name, annotated.path(name), *annotated.value_names(node)])
        words = [*names, node.op, *map(self._spellings, annotated.outputs(name)[:1])]
        return Entry(
            name, annotated.op_title(node), annotated.opset.traits(node).constant, " ".join(words).lower()
        )

    def _spellings(self, fact: Fact) -> str:
        """As cards, wires and the command line print it, and as a keyboard allows: `8x128`."""
        key = shown(fact).dtype, shown(fact).shape, fact.dtype
        if key not in self._spelled:
            sizes = wire_text(fact)
            self._spelled[key] = f"{fact!r} {tensor_text(fact)} {sizes} {sizes.replace('×', 'x')}"
        return self._spelled[key]

    def row(self, entry: Entry) -> Json:
        annotated, name = self._sides[entry.name], entry.name
        what = " ".join([entry.op, *map(tensor_text, annotated.outputs(name)[:1])])
        short, path = annotated.short_name(name), annotated.path(name)
        return blocks.link(name, value=what, shown=short if with_layer(short, path) == short else path)

    def search(self, text: str) -> Json:
        """Every word must match. A shape may be written `[8,128]`, `8, 128` or `8x128`."""
        asked = text.strip().lower()
        found = self._matching(asked.split())
        best = heapq.nsmallest(MOST_MATCHES, found, key=lambda entry: _distance(entry, asked))
        if not found:
            return blocks.panel([blocks.text("No node has that name, op, dtype or shape.")])
        count = blocks.heading(
            plural(len(found), "match", "matches"), f"first {len(best)}" * (len(found) > len(best))
        )
        return blocks.panel([count, blocks.rows(list(map(self.row, best)), MOST_MATCHES)])

    def _matching(self, words: list[str]) -> list[Entry]:
        found = self.entries
        for word in words:
            found = [entry for entry in found if word in entry.words]
        return found


def _distance(entry: Entry, asked: str) -> tuple[bool, ...]:
    name = entry.name.lower()
    return name != asked, not name.endswith(f"/{asked}"), entry.op.lower() != asked, entry.is_constant
