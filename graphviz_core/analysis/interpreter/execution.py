"""Running a graph on NumPy kernels, with its branches, loops and calls.

What cannot be computed does not stop the run: its reason spreads to whatever depends on it.
"""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Final, TypeAlias

from graphviz_core.analysis.interpreter.runner import NodeRunner, what_is_lacking
from graphviz_core.analysis.structure.schedule import Schedule
from graphviz_core.ir.dtypes import INT32, RESOURCE, VARIANT
from graphviz_core.ir.errors import FoldlensError, no_such
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import FunctionRef, Node, Ref
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.declaration import KernelError, ShapeError, Unsupported
from graphviz_core.ops.evaluation import BAD_VALUES
from graphviz_core.ops.handles import Reference
from graphviz_core.ops.meanings.calls import Caller, RunsFunctions
from graphviz_core.ops.opset import OpSet

MAX_STEPS = 1_000_000  # nodes run inside loops and functions, in all
MAX_ITERATIONS = 10_000  # of all loops together
MAX_NESTING = 32  # loops and calls inside one another


@dataclass(frozen=True)
class Failure:
    """Why a value could not be computed. `node` is where the trouble began."""

    node: str
    reason: str
    is_rejection: bool = True  # the graph refuses these values; else running it was not possible
    blames_inputs: bool = True  # else a runtime would not even load the graph


@dataclass
class Run:
    """The tensors that the fetches need, apart from handles and those inside a loop."""

    values: dict[Ref, Tensor] = field(default_factory=dict)
    dead: set[Ref] = field(default_factory=set)  # on a branch that was not taken
    failures: dict[Ref, Failure] = field(default_factory=dict)  # a node with no output is under port 0
    written: dict[str, Tensor] = field(default_factory=dict)  # the variables that changed, afterwards


def run(
    model: Model,
    feeds: Mapping[str, Tensor],
    fetches: Iterable[str],
    variables: Mapping[str, Tensor] | None = None,
    seconds: float = math.inf,
) -> Run:
    """`feeds` may name any tensor. Random ops, and variables with no value, are seeded by their names."""
    fed = {_tensor_named(model.main, name): value for name, value in feeds.items()}
    wanted = [_tensor_named(model.main, name).node for name in fetches]
    machine = Machine(NodeRunner(model.opset, variables), time.monotonic() + seconds)
    plan = Plan(machine.opset, model.main, wanted, fed.keys())
    execution = Execution(machine, plan, fed)
    execution.run_level(())
    result = Run(written=machine.runner.written)
    for node in plan.levels[()]:
        for port in range(plan.widths[node.name] if not machine.opset.traits(node).enter else 0):
            match execution.read(ref := node.output(port)):
                case Dead():
                    result.dead.add(ref)
                case Failure() as failure:
                    result.failures[ref] = failure
                case Tensor() as value if value is not NOTHING and value.dtype not in (RESOURCE, VARIANT):
                    result.values[ref] = _current(value)
    return result


def cannot_run(node: Node, opset: OpSet) -> bool:
    """Whether the node itself is beyond foldlens, whatever the functions that it calls."""
    steers = opset.traits(node).steers or issubclass(opset.declaration(node.op), RunsFunctions)
    return not steers and what_is_lacking(node, opset) is not None


def _tensor_named(graph: Graph, name: str) -> Ref:
    ref = Ref(name) if name in graph else Ref.parse(name)
    if ref.node not in graph:
        raise no_such("node", name, graph.nodes)
    return ref


class Dead:
    """Stands for a tensor on a branch that was not taken."""


DEAD: Final = Dead()
NOTHING: Final = Tensor.of(0)  # what a node with no output gives, to show that it ran

Token: TypeAlias = Tensor | Dead | Failure
Loops: TypeAlias = tuple[str, ...]


def run_alone(node: Node, inputs: Sequence[Tensor], runner: NodeRunner) -> list[Token]:
    """The outputs of one node, which may run functions."""
    machine, plan = Machine(runner), Plan(runner.opset, Graph.of([node]), [node.name])
    execution = Execution(machine, plan, dict(zip(node.inputs, inputs, strict=True)))
    execution.run_level(())
    return [execution.read(node.output(port)) for port in range(plan.widths[node.name])]


class Plan:
    """The nodes that have to run, in order, by the loop in which each waits for its inputs."""

    def __init__(self, opset: OpSet, graph: Graph, wanted: Iterable[str], fed: Iterable[Ref] = ()) -> None:
        self.schedule = Schedule.of(graph, opset)
        self.widths = {node.name: max(len(opset.output_dtypes(node)), 1) for node in graph}
        fed = set(fed)
        self.given = {name for name, _ in fed if all(Ref(name, n) in fed for n in range(self.widths[name]))}
        cut = {name: replace(graph[name], inputs=(), control_inputs=()) for name in self.given}
        needed = Graph({**graph.nodes, **cut}).needed_by(wanted)
        self.levels: defaultdict[Loops, list[Node]] = defaultdict(list)
        for node in _writes_last(self.schedule, opset):
            if node.name in needed:
                loops = self.schedule.loops(node.name)
                self.levels[loops[:-1] if opset.traits(node).enter else loops].append(node)


def _writes_last(schedule: Schedule, opset: OpSet) -> list[Node]:
    """Where no edge orders a read and a write, the read goes first, in whatever order the file has them."""
    writes = [node.name for node in schedule.order if opset.declaration(node.op).writes_variable]
    late = schedule.graph.downstream(writes)
    if any(map(schedule.loops, late)):  # a loop cannot be taken apart
        return schedule.order
    return sorted(schedule.order, key=lambda node: node.name in late)


class Machine:
    """What all the graphs of one run share. It runs calls, and counts the work against the limits."""

    def __init__(self, runner: NodeRunner, deadline: float = math.inf) -> None:
        self.opset = runner.opset
        self.runner = runner
        self._plans: dict[str, Plan] = {}
        self._steps = self._iterations = 0
        self._deadline = deadline

    def spend(self, depth: int, steps: int = 0, iterations: int = 0) -> None:
        self._steps, self._iterations = self._steps + steps, self._iterations + iterations
        if depth > MAX_NESTING:
            raise Unsupported(f"loops and calls are nested more than {MAX_NESTING} deep")
        if self._iterations > MAX_ITERATIONS or self._steps > MAX_STEPS:
            raise Unsupported(
                f"the run is past the limit of {MAX_ITERATIONS:,} iterations or {MAX_STEPS:,} steps"
            )

    def run_node(self, node: Node, inputs: Sequence[Tensor]) -> list[Tensor]:
        if time.monotonic() > self._deadline:
            raise Unsupported("the run took too long")
        return self.runner.run(node, inputs)

    def call(self, reference: FunctionRef, arguments: Sequence[Token], depth: int) -> list[Token]:
        function = self.opset.functions.get(reference.name)
        if function is None:
            raise KernelError(f"the function {reference.name!r} is not in the file")
        self.spend(depth, steps=len(function.body))
        fed = dict(zip(map(Ref, function.arguments), arguments, strict=True))
        if function.name not in self._plans:
            wanted = function.results + function.control_results
            self._plans[function.name] = Plan(self.opset, function.body, wanted, fed)
        body = Execution(self, self._plans[function.name], fed, depth + 1)
        body.run_level(())
        # Every result waits for the effects of a call, so an effect that failed spoils them all.
        spoiled = _obstacle(map(body.fate, function.control_results))
        results = [body.read(function.body[name].inputs[0]) for name in function.results]
        return [spoiled if isinstance(spoiled, Failure) else result for result in results]


@dataclass(frozen=True)
class _Caller:
    """The machine, as a node at some depth of calls sees it."""

    machine: Machine
    depth: int

    def call(self, function: FunctionRef, arguments: Sequence[Token]) -> list[Token]:
        return self.machine.call(function, arguments, self.depth)

    def count_iteration(self) -> None:
        self.machine.spend(self.depth, iterations=1)


class Execution:
    """One run of one graph. A node in a loop holds only the tokens of the latest iteration."""

    def __init__(self, machine: Machine, plan: Plan, fed: Mapping[Ref, Token], depth: int = 0) -> None:
        self.machine = machine
        self.traits = machine.opset.traits
        self.plan = plan
        self.fed = fed
        self.depth = depth
        self._outputs: dict[str, Sequence[Token]] = {}

    def read(self, ref: Ref) -> Token:
        if ref in self.fed:
            return self.fed[ref]
        outputs = self._outputs.get(ref.node, ())
        return outputs[ref.port] if ref.port < len(outputs) else self._absent(ref.node)

    def fate(self, name: str) -> Token:
        """What a control edge from this node carries. A Switch has run if either of its outputs is alive."""
        tokens = (self.read(Ref(name, port)) for port in range(self.plan.widths.get(name, 1)))
        return next((token for token in tokens if token is not DEAD), DEAD)

    def run_level(self, loops: Loops, carried: Mapping[str, Token] | None = None) -> None:
        """Run the nodes of one level once. `carried` is what the back edges gave last time."""
        left: dict[Loops, Failure | None] = {}
        for node in self.plan.levels[loops]:
            if node.name in self.plan.given:
                continue
            is_way_out = self.traits(node).exit and node.inputs
            inner = self.plan.schedule.loops(node.inputs[0].node) if is_way_out else loops
            if inner != loops and inner not in left:
                left[inner] = self._run_loop(node, inner)
            failure = left.get(inner)
            self._outputs[node.name] = [failure] if failure else self._run_node(node, carried)

    def _run_loop(self, way_out: Node, loops: Loops) -> Failure | None:
        nodes, carried = self.plan.levels[loops], None
        while True:
            try:
                self.machine.spend(self.depth + len(loops), steps=len(nodes), iterations=1)
            except Unsupported as error:
                return Failure(way_out.name, str(error), is_rejection=False)
            self.run_level(loops, carried)
            carried = {
                node.name: self.read(node.output()) for node in nodes if self.traits(node).next_iteration
            }
            if not any(isinstance(token, Tensor) for token in carried.values()):
                return next((token for token in carried.values() if isinstance(token, Failure)), None)

    def _run_node(self, node: Node, carried: Mapping[str, Token] | None) -> Sequence[Token]:
        width = self.plan.widths[node.name]
        if (fault := self.machine.opset.fault(node)) and fault.fatal:
            return [Failure(node.name, fault.message)] * width
        if self.traits(node).merge:
            return self._merge(node, carried)
        if self.traits(node).trigger:
            return [NOTHING]
        inputs, meaning = self._inputs(node), self.machine.opset.meaning(node)
        awaited = list(map(self.fate, node.control_inputs))
        caller: Caller[Dead | Failure] = _Caller(self.machine, self.depth)
        try:
            if isinstance(meaning, RunsFunctions) and DEAD not in inputs and not _obstacle(awaited):
                outputs = meaning.execute(caller, inputs)
            elif obstacle := _obstacle([*inputs, *awaited]):
                return self._stopped(node, inputs, obstacle)
            else:
                outputs = self._compute(node, [token for token in inputs if isinstance(token, Tensor)])
        except (KernelError, ShapeError, FoldlensError, *BAD_VALUES) as error:
            return [Failure(node.name, str(error), not isinstance(error, Unsupported))] * width
        return outputs or [NOTHING]

    def _inputs(self, node: Node) -> list[Token]:
        tokens, signature = list(map(self.read, node.inputs)), self.machine.opset.signature(node.op)
        # Those that are passed by reference come first.
        by_reference = sum(argument.is_ref for argument in signature.inputs) if signature else 0
        return [
            _current(token) if isinstance(token, Tensor) and slot >= by_reference else token
            for slot, token in enumerate(tokens)
        ]

    def _stopped(self, node: Node, inputs: list[Token], obstacle: Dead | Failure) -> Sequence[Token]:
        """A Switch still decides which side is dead when only its data could not be computed."""
        if self.traits(node).switch and obstacle is not DEAD and isinstance(inputs[1], Tensor):
            return self._switch(node, obstacle, inputs[1])
        return [obstacle] * self.plan.widths[node.name]

    def _compute(self, node: Node, inputs: list[Tensor]) -> list[Token]:
        if self.traits(node).switch:
            return self._switch(node, *inputs)
        if self.traits(node).delimits_loop:
            return [inputs[0]]
        return [*self.machine.run_node(node, inputs)]

    def _switch(self, node: Node, data: Token, choice: Tensor) -> list[Token]:
        width, index = self.plan.widths[node.name], int(choice.array.item())
        taken = index if 0 <= index < width else width - 1
        return [data if port == taken else DEAD for port in range(width)]

    def _merge(self, node: Node, carried: Mapping[str, Token] | None) -> list[Token]:
        graph = self.plan.schedule.graph
        comes_round = [
            ref.node in graph and self.traits(graph[ref.node]).next_iteration for ref in node.inputs
        ]
        for slot, (ref, is_back_edge) in enumerate(zip(node.inputs, comes_round, strict=True)):
            if is_back_edge:
                token = (carried or {}).get(ref.node, DEAD)
            else:
                token = DEAD if carried and any(comes_round) else self.read(ref)
            if token is not DEAD:
                return [token, Tensor.of(slot, INT32) if isinstance(token, Tensor) else token]
        return [DEAD, DEAD]

    def _absent(self, name: str) -> Failure:
        """A node that failed may have more outputs than foldlens knows of."""
        first = self._outputs.get(name, [DEAD])[0]
        return first if isinstance(first, Failure) else Failure(name, "it is missing, or part of a cycle")


def _current(value: Tensor) -> Tensor:
    return value.box.tensors[0] if isinstance(value, Reference) else value


def _obstacle(tokens: Iterable[Token]) -> Dead | Failure | None:
    """What keeps a node from running. A dead node would not run in any case, so that comes first."""
    blocked = [token for token in tokens if not isinstance(token, Tensor)]
    return DEAD if DEAD in blocked else next(iter(blocked), None)
