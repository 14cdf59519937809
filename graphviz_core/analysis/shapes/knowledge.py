"""Settings of the inference engine: how much it is allowed to know."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import Node
from graphviz_core.ops.declaration import Op


class Propagation(Protocol):
    """Another optimizer's way of following values through the nodes."""

    def visible(self, node: Node, inputs: Sequence[Fact]) -> Sequence[Fact]:
        """The inputs as the node's shape function gets them."""

    def carry(self, meaning: Op, inputs: Sequence[Fact], outputs: list[Fact]) -> list[Fact]:
        """The outputs, with the values that it would know."""


@dataclass(frozen=True)
class Knowledge:
    declared_inputs: bool = True  # trust the shape that a placeholder declares
    saved_shapes: bool = True  # fall back on `_output_shapes` where nothing else is known
    certain: bool = False  # know only what holds on every run: whatever is fed, and for empty tensors too
    propagation: Propagation | None = None  # in place of running kernels on small tensors
    approximates: bool = True  # keep a value whose last digits depend on the implementation
    arithmetic: bool = True  # keep formulas over symbols; else each derived size is a new symbol
    looks_inside: bool = True  # into functions, lists, stacks and queues
    refines: bool = True  # improve on the runtime's own shape functions; else copy their oversights
    learns_in_branches: bool = False  # from nodes that may never run, which is unsound
    applies_learning: bool = True  # feed what is learned forward; else only unify at the end

    @property
    def follows_precedents(self) -> bool:
        """Whether all that a node does is to pass on unknowns, make new ones and postpone its demands."""
        knows_more = self.arithmetic or self.applies_learning or self.saved_shapes or self.looks_inside
        return self.learns_in_branches and not knows_more


EVERYTHING = Knowledge()
CERTAIN = replace(EVERYTHING, saved_shapes=False, certain=True, approximates=False)  # enough to rewrite by
