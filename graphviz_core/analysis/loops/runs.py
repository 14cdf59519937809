"""How often each node of a graph runs, and each function that a loop runs."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from graphviz_core.analysis.loops.counting import Counter
from graphviz_core.analysis.loops.forms import Frame, Loop, find_frames, framed_loop, functional_loop
from graphviz_core.analysis.loops.values import Evaluator, Values
from graphviz_core.analysis.shapes.inference import Inference
from graphviz_core.analysis.structure.frames import TOP
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.facts import MAX_FORMULA_LENGTH, Fact, NotKnown
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.shapes import ShapeError, minimum_size
from graphviz_core.ir.sizes import Expr, Size
from graphviz_core.ops.declaration import KernelError

MAX_RUNS = 10**40  # past this, a total could overflow the float that holds its time


@dataclass(frozen=True, slots=True)
class Runs:
    """The product of the counts of some loops, in which a loop of unknown length counts as 1."""

    counted: Size = 1
    is_known: bool = True
    in_loop: bool = True

    @property
    def iterations(self) -> Size | None:
        return self.counted if self.is_known and self.in_loop else None

    def __mul__(self, other: "Runs") -> "Runs":
        if not (self.in_loop and other.in_loop):
            return self if self.in_loop else other
        product = self.counted * other.counted
        if minimum_size(product) > MAX_RUNS or len(str(product)) > MAX_FORMULA_LENGTH:
            return Runs(self.counted, is_known=False)
        return Runs(product, product == 0 or (self.is_known and other.is_known))

    def __add__(self, other: "Runs") -> "Runs":
        return Runs(
            self.counted + other.counted, self.is_known and other.is_known, self.in_loop or other.in_loop
        )

    def and_one_more(self) -> "Runs":
        """The condition is tested once more than the body runs."""
        return Runs(self.counted + 1) if self.is_known else self


ONCE = Runs(in_loop=False)
UNKNOWN_RUNS = Runs(is_known=False)


class GraphRuns:
    """For one run of the graph."""

    def __init__(self, known: Inference, evaluator: Evaluator) -> None:
        self._known = known
        self._final_values: dict[Ref, Fact] = {}
        self._values = Values(known, evaluator, self._final_values.get)
        self._loops: dict[str, Runs] = {}  # by the node that runs one
        self._frames: dict[tuple[str, ...], Runs] = {}
        self._nodes: dict[str, Runs] = {}
        frames = find_frames(known)
        ends = {frame.end: loops for loops, frame in frames.items()}
        for node in known.order if frames or known.bodies else ():
            if node.name in known.bodies and known.opset.traits(node).loop:
                self._loops[node.name] = self._count(node)
            if loops := ends.get(node.name):
                self._frames[loops] = self._count(frames[loops])
        if frames:
            self._place_nodes(frames)

    @property
    def in_frames(self) -> Iterable[str]:
        """All other nodes run once."""
        return self._nodes.keys()

    def of_node(self, name: str) -> Runs:
        return self._nodes.get(name, ONCE)

    def of_loop(self, node: Node) -> Runs:
        """The iterations in one run of a node that runs functions."""
        traits = self._known.opset.traits(node)
        is_plain = traits.choice or traits.call or traits.remote_call
        return ONCE if is_plain else self._loops.get(node.name, UNKNOWN_RUNS)

    def of_function(self, node: Node, function: str) -> Runs:
        """In one run of the node."""
        runs = self.of_loop(node)
        return runs.and_one_more() if function == self._known.opset.loop_condition(node) else runs

    def _count(self, source: Node | Frame) -> Runs:
        with suppress(NotKnown, ShapeError, KernelError, FoldlensError):  # the others, in a malformed loop
            counter = Counter(self._loop(source), self._values)
            iterations = counter.iterations()
            if not (isinstance(iterations, Expr) and iterations.symbols & self._known.passing_symbols):
                self._final_values.update(counter.final_values(iterations))
                return Runs(iterations)
        return UNKNOWN_RUNS

    def _loop(self, source: Node | Frame) -> Loop:
        if isinstance(source, Frame):
            return framed_loop(self._known, source)
        return functional_loop(self._known, source, [self._values[ref] for ref in source.inputs])

    def _place_nodes(self, frames: dict[tuple[str, ...], Frame]) -> None:
        """A node that does not wait for the loop to go on also runs when the condition fails."""
        known = self._known
        switches = {switch.name for frame in frames.values() for switch in frame.switches}
        gates: dict[str, frozenset[int]] = {}  # for each node, the depths of the loops that it waits for
        runs_in = cache(self._runs_in)
        for node in known.order:
            if not (loops := known.places.get(node.name, TOP).loops):
                continue
            passed = {len(loops) for ref in node.inputs if ref.node in switches and ref.port}
            passed.update(*(gates.get(name, ()) for name in node.producers))
            gates[node.name] = frozenset(depth for depth in passed if depth <= len(loops))
            around = loops[:-1] if known.opset.traits(node).enter else loops
            self._nodes[node.name] = runs_in(around, gates[node.name])

    def _runs_in(self, loops: tuple[str, ...], gates: frozenset[int]) -> Runs:
        runs = Runs()
        for depth in range(1, len(loops) + 1):
            own = self._frames.get(loops[:depth], UNKNOWN_RUNS)
            runs *= own if depth in gates else own.and_one_more()
        return runs
