"""Fused there, but not here: laying the nodes of a fusion over another place, to see what differs."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from graphviz_core.explain.diff.changes import format_attribute
from graphviz_core.explain.diff.matching import same_attribute
from graphviz_core.explain.run.stages import Stages
from graphviz_core.explain.trace.history import Trace, TracedStep
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.shapes import format_shape
from graphviz_core.ir.wording import format_value, short_name

LARGEST_PATTERN = 64  # nodes
MOST_CONTRASTS = 2
NO_DIFFERENCE = "The ops, attributes, constants, readers and shapes are alike in both places."
NONE_UNFUSED = "No pattern that was fused in one place stands unfused in another."


class Difference(NamedTuple):
    node: str  # here
    here: str  # a clause that follows the node's name
    there: str  # and one that stands alone


@dataclass(frozen=True)
class Contrast:
    node: str
    fusion: TracedStep
    share: float  # of the fusion's nodes that have a counterpart with their op
    differences: list[Difference]

    def to_json(self) -> dict[str, Any]:
        return {
            "node": self.node,
            "pass": self.fusion.pass_name,
            "step": self.fusion.index,
            "at": self.fusion.node,
            "title": self.fusion.title,
            "differences": [difference._asdict() for difference in self.differences],
        }


def contrasts_at(trace: Trace, stages: Stages, name: str) -> list[Contrast]:
    """The fusions that the node's surroundings come nearest to, if they have at least half of the ops."""
    found = []
    for patterns in _patterns(trace, stages):
        tried = [
            each for pattern in patterns for anchor in pattern.nodes if (each := pattern.over(anchor, name))
        ]
        found += sorted(tried, key=_distance)[:1]
    nearest = sorted((each for each in found if each.share >= 0.5), key=_distance)
    return [each for each in nearest[:MOST_CONTRASTS] if each.share == nearest[0].share]


def unfused(trace: Trace, stages: Stages) -> list[Contrast]:
    """Each place in the last graph with all the ops of a fusion that was made elsewhere."""
    by_op = defaultdict(list)
    for node in trace.at(len(trace.steps)).main:
        by_op[node.op].append(node.name)
    found: dict[str, Contrast] = {}
    for pattern, *_ in _patterns(trace, stages):
        for name in by_op[pattern.nodes[pattern.root].op]:
            if (contrast := pattern.over(pattern.root, name)) and contrast.share == 1:
                found.setdefault(name, contrast)
    return list(found.values())


def _distance(contrast: Contrast) -> tuple[float, int]:
    return -contrast.share, len(contrast.differences)


def _patterns(trace: Trace, stages: Stages) -> Iterator[list["_Pattern"]]:
    """For each kind of fusion, a few of the places where it was made."""
    kinds = defaultdict(list)
    for step in map(trace.step, range(1, len(trace.steps) + 1)):
        is_small = len(step.removed) <= LARGEST_PATTERN
        if step.kind == "fuses" and step.function is None and is_small:
            kinds[step.pass_name, step.round, step.title].append(step)
    for steps in kinds.values():
        if patterns := [each for step in steps[:4] if len((each := _Pattern(trace, stages, step)).nodes) > 1]:
            yield patterns


class _Pattern:
    """The nodes that one step fused, as they stood before its pass."""

    def __init__(self, trace: Trace, stages: Stages, fusion: TracedStep) -> None:
        self._trace, self._stages, self._fusion = trace, stages, fusion
        self._steps = trace.pass_of(fusion.index).steps
        self._graph, self._opset = trace.timeline().at(self._steps.start - 1), trace.model.opset
        fused = (self._graph.get(name) for name in (fusion.node, *fusion.removed))
        self.nodes = {node.name: node for node in fused if node and node.inputs}
        self.root = next(iter(self.nodes), "")

    def over(self, anchor: str, name: str) -> Contrast | None:
        """With its node `anchor` on the node `name`, unless the pass rewrote that."""
        node, after = self._graph.get(name), self._trace.timeline().node_at(name, self._steps[-1])
        if (
            not node
            or not after
            or not node.op == after.op == self.nodes[anchor].op
            or node.attrs is not after.attrs
        ):
            return None
        pairs, differences = {anchor: node}, []
        for there in (pending := [self.nodes[anchor]]):
            for theirs, ours in self._neighbours(there, pairs[there.name]):
                if theirs.name not in pairs and ours not in pairs.values():
                    pairs[theirs.name] = ours
                    if ours.op == theirs.op:
                        pending.append(theirs)
                    else:
                        differences.append(
                            Difference(ours.name, f"has the op {ours.op}", f"it is {theirs.op}")
                        )
        alike = [(there, pairs[there.name]) for there in pending]
        differences += [each for pair in alike for each in self._differences(*pair, set(pairs.values()))]
        differences = differences or [each for pair in alike for each in self._other_shapes(*pair)][:1]
        return Contrast(name, self._fusion, len(alike) / len(self.nodes), differences)

    def _neighbours(self, there: Node, here: Node) -> Iterator[tuple[Node, Node]]:
        """Inputs go by their places, and readers by their ops as far as they can."""
        for theirs, ours in zip(there.inputs, here.inputs, strict=False):
            if theirs.node in self.nodes and ours.node in self._graph:
                yield self.nodes[theirs.node], self._graph[ours.node]
        wanted = [reader for reader in self._readers(there) if reader.name in self.nodes]
        pairs = [(theirs, ours) for theirs in wanted for ours in self._readers(here)]
        yield from sorted(pairs, key=lambda pair: pair[0].op != pair[1].op)

    def _differences(self, there: Node, here: Node, inside: set[Node]) -> Iterator[Difference]:
        attrs = self._opset.written_attrs(here), self._opset.written_attrs(there)
        for name in sorted(attrs[0].keys() | attrs[1].keys()):
            values = [each.get(name) for each in attrs]
            if not name.startswith("_") and not same_attribute(*values):
                ours, theirs = map(format_attribute, values)
                yield Difference(here.name, f"has {name} = {ours}", f"it is {theirs}")
        if len(here.inputs) != len(there.inputs):
            yield Difference(here.name, f"has {len(here.inputs)} inputs", f"it has {len(there.inputs)}")
        for theirs_ref, ours_ref in zip(there.inputs, here.inputs, strict=False):
            operands = self._operand(ours_ref), self._operand(theirs_ref)
            if theirs_ref.node not in self.nodes and operands[0] != operands[1]:
                read = f"reads {short_name(ours_ref.short)}, which is {operands[0]}"
                yield Difference(here.name, read, f"it is {operands[1]}")
        if there.name != self.root and all(each.name in self.nodes for each in self._readers(there)):
            if others := [each.name for each in self._readers(here) if each not in inside]:
                yield Difference(
                    here.name, f"is also read by {short_name(others[0])}", "nothing else reads it"
                )
            if here.name in self._trace.fetches_at(self._steps.start - 1):
                yield Difference(here.name, "is a result of the graph", "it is not")
        if here.device != there.device:
            yield Difference(
                here.name, f"is on {here.device or 'any device'}", f"it is on {there.device or 'any'}"
            )
        if here.control_inputs and not there.control_inputs:
            yield Difference(
                here.name, f"waits for {short_name(here.control_inputs[0])}", "it waits for nothing"
            )

    def _operand(self, ref: Ref) -> str:
        """What a fusion usually asks of a tensor that goes in."""
        value = self._opset.constant_value(self._graph.get(ref.node))
        if value and value.size == 1:
            return f"the constant {format_value(value)}"
        fact = self._stages.fact(ref, self._steps.start - 1)
        rank = "unknown rank" if fact.rank is None else f"rank {fact.rank}"
        return f"a {'constant' if value else 'computed'} {fact.dtype} of {rank}"

    def _other_shapes(self, there: Node, here: Node) -> Iterator[Difference]:
        for refs in zip(here.inputs, there.inputs, strict=False):
            ours, theirs = (format_shape(self._stages.fact(ref, self._steps.start - 1).shape) for ref in refs)
            if ours != theirs:
                yield Difference(
                    here.name, f"reads {short_name(refs[0].short)}, which is {ours}", f"it is {theirs}"
                )

    def _readers(self, node: Node) -> list[Node]:
        return [
            each
            for each in self._graph.consumers(node.name)
            if any(ref.node == node.name for ref in each.inputs)
        ]
