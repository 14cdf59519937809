"""The facts of one inference, carried through the steps that follow it."""

from collections.abc import Hashable, Sequence
from functools import cached_property

from graphviz_core.analysis.shapes.inference import Inference, Solver
from graphviz_core.analysis.shapes.memo import fact_key
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.shapes import can_exist

MAX_HOLDERS = 32  # of the same sizes, among which one is likely to be left


class VersionedFacts:
    """A rewrite keeps the value under each name, or else names the node as regrouped.

    So only new nodes, regrouped ones and those that have become constants are inferred again.
    """

    def __init__(self, inference: Inference, solver: Solver) -> None:
        self.inference = inference
        self._solver = solver
        self._versions: dict[str, list[tuple[int, tuple[Fact, ...]]]] = {}

    def outputs(self, name: str, step: int) -> tuple[Fact, ...]:
        if name in self._versions:
            for written, outputs in reversed(self._versions[name]):
                if written <= step:
                    return outputs
        return self.inference.outputs.get(name, ())

    def fact(self, ref: Ref, step: int) -> Fact:
        outputs = self.outputs(ref.node, step)
        return outputs[ref.port] if ref.port < len(outputs) else Fact.unknown()

    def first_to_hold(self, sizes: Fact) -> Sequence[str]:
        return self._holders.get(fact_key(sizes), [])[:MAX_HOLDERS]

    @cached_property
    def _holders(self) -> dict[Hashable, list[str]]:
        holders: dict[Hashable, list[str]] = {}
        for node in self.inference.order:
            outputs = self.inference.outputs.get(node.name, ())
            if len(outputs) == 1 and outputs[0].elements is not None:
                holders.setdefault(fact_key(outputs[0]), []).append(node.name)
        return holders

    def follow(self, step: int, old: Node | None, new: Node, *, is_regrouped: bool) -> None:
        """Take in one node that a step wrote, after those that it reads."""
        if old is None or is_regrouped or (old.op != new.op and self._solver.opset.traits(new).constant):
            self._versions.setdefault(new.name, []).append((step, self._inferred(new, step)))

    def _inferred(self, node: Node, step: int) -> tuple[Fact, ...]:
        value = self._solver.opset.constant_value(node)
        if value is not None and can_exist(value.shape):  # the commonest case, by far
            return (Fact.constant(value),)
        return self._solver.infer_node(node, [self.fact(ref, step) for ref in node.inputs])[0]
