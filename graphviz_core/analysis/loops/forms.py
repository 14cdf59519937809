"""One description for every kind of loop: its variables, and the condition that it tests."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from graphviz_core.analysis.shapes.inference import Inference
from graphviz_core.analysis.structure.frames import TOP
from graphviz_core.ir.facts import Fact, NotKnown
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.sizes import Size
from graphviz_core.ops.meanings.calls import Repeater


@dataclass(frozen=True, eq=False)
class Variable:
    start: Ref | Fact  # outside the loop
    next: Ref | None  # in the body; none for the number of the iteration
    ends: Sequence[Ref] = ()  # outside the loop, once it is over


@dataclass(frozen=True)
class Part:
    """The nodes of a loop's body or of its condition, and the tensors through which they read variables."""

    known: Inference
    variables: Mapping[Ref, Variable]


@dataclass(frozen=True)
class Loop:
    body: Part
    test: Part
    condition: Ref | Variable | None = None  # tested before each iteration
    limit: Size | None = None  # on the iterations, whatever the condition says


def functional_loop(known: Inference, node: Node, inputs: Sequence[Fact]) -> Loop:
    """Of a node that runs a function again and again. Raises `NotKnown` or `ShapeError`."""
    meaning, bodies = known.opset.meaning(node), known.bodies[node.name]
    fault = known.opset.fault(node)
    if not isinstance(meaning, Repeater) or (fault and fault.fatal):
        raise NotKnown
    plan = meaning.repetition(*meaning.arguments(inputs))
    if plan.body not in bodies or (plan.test and plan.test not in bodies):
        raise NotKnown

    def results(function: str) -> list[Ref]:
        definition = known.opset.functions[function]
        return [definition.body[name].inputs[0] for name in definition.results]

    nexts = results(plan.body)
    if any(carried.result is not None and carried.result >= len(nexts) for carried in plan.carried):
        raise NotKnown
    variables = [
        Variable(
            carried.start,
            None if carried.result is None else nexts[carried.result],
            () if carried.port is None else [node.output(carried.port)],
        )
        for carried in plan.carried
    ]

    def part(function: str) -> Part:
        arguments = map(Ref, known.opset.functions[function].arguments)
        return Part(bodies[function], dict(zip(arguments, variables, strict=False)))

    if plan.test is None:
        condition = None if plan.flag is None else variables[plan.flag]
        return Loop(part(plan.body), part(plan.body), condition, plan.limit)
    if len(verdicts := results(plan.test)) != 1:
        raise NotKnown
    return Loop(part(plan.body), part(plan.test), verdicts[0], plan.limit)


@dataclass
class Frame:
    """The nodes that steer one loop of Enter and Exit nodes."""

    conditions: list[Node] = field(default_factory=list)
    switches: list[Node] = field(default_factory=list)  # that the condition steers
    end: str = ""  # the last of its nodes in the order


def find_frames(known: Inference) -> dict[tuple[str, ...], Frame]:
    frames: defaultdict[tuple[str, ...], Frame] = defaultdict(Frame)
    for node in known.order if known.places else ():
        if not (loops := known.places.get(node.name, TOP).loops):
            continue
        frame, traits = frames[loops], known.opset.traits(node)
        frame.end = node.name
        if traits.loop_condition:
            frame.conditions.append(node)
        elif traits.switch and frame.conditions and node.inputs[1:] == (frame.conditions[0].output(),):
            frame.switches.append(node)
    return dict(frames)


def framed_loop(known: Inference, frame: Frame) -> Loop:
    """Raises `NotKnown` unless one condition steers it."""
    if len(frame.conditions) != 1 or len(frame.conditions[0].inputs) != 1 or not frame.switches:
        raise NotKnown
    part = Part(known, dict(_variables_of(known, frame)))
    return Loop(part, part, frame.conditions[0].inputs[0])


def _variables_of(known: Inference, frame: Frame) -> Iterator[tuple[Ref, Variable]]:
    graph, traits = known.graph, known.opset.traits
    for switch in frame.switches:
        merge = graph.get(switch.inputs[0].node)
        if merge is None or not traits(merge).merge or len(merge.inputs) != 2:
            continue
        producers = [node for ref in merge.inputs if (node := graph.get(ref.node)) and node.inputs]
        starts = [node.inputs[0] for node in producers if traits(node).enter]
        nexts = [node.inputs[0] for node in producers if traits(node).next_iteration]
        ends = [
            node.output()
            for node in graph.consumers(switch.name)
            if traits(node).exit and node.inputs == (switch.output(0),)
        ]
        if starts and nexts:
            yield merge.output(), Variable(starts[0], nexts[0], ends)
