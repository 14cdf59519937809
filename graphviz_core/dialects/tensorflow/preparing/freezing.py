"""Turning variables into constants, and every handle to one into the value itself."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from graphviz_core.analysis.structure.fetches import cut_to
from graphviz_core.dialects.tensorflow.left_behind import LeftBehind
from graphviz_core.dialects.tensorflow.opset import constant_value, shared_name
from graphviz_core.dialects.tensorflow.preparing.frozen_nodes import (
    Slots,
    declared_shape,
    frozen_argument,
    frozen_variable,
    reading_the_value,
    replaced,
    retyped,
    without_hints,
    without_writing,
)
from graphviz_core.dialects.tensorflow.preparing.inlining import FLOW_OPS
from graphviz_core.dialects.tensorflow.preparing.liveness import (
    READS,
    dead_nodes,
    fixed_choice,
    is_write,
    used_nodes,
)
from graphviz_core.dialects.tensorflow.signatures import signature_of
from graphviz_core.dialects.tensorflow.traits import VARIABLES
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Function, Model, StoredState
from graphviz_core.ir.names import Names
from graphviz_core.ir.nodes import FunctionRef, Node, Ref
from graphviz_core.ir.tensors import Tensor

LOOPS = ("While", "StatelessWhile")
BRANCHES = ("If", "StatelessIf", "Case", "StatelessCase")
# For the ops that pass a handle on, the outputs that carry it.
PASSED_ON = {"Identity": (0,), "Enter": (0,), "Exit": (0,), "Switch": (0, 1)}


class ChangesAVariable(FoldlensError):
    def __init__(self, message: str, writers: set[str]) -> None:
        super().__init__(message)
        self.writers = writers  # all the nodes of the main graph that stand in the way


def freeze(model: Model, stored: StoredState, results: Sequence[str], ends: Sequence[str]) -> Model:
    """`model` is inlined, and has only what its `ends` need: the `results`, and any inputs to keep.

    An update is left out if it never runs, or if no result depends on its variable, in any run.
    """
    variables = {node.name: node for node in model.main if node.op in VARIABLES}
    if not variables:
        return model
    freezer = _Freezer(model.functions, cache(stored.value_of))
    main = freezer.frozen(model.main, variables, results)
    writes = freezer.writes
    if harmful := [write for write in writes if write.is_used or write.variable in freezer.observed]:
        remedy = (
            "Pick another --signature or --fetch" if model.signatures else "Name its results with --fetch"
        )
        raise ChangesAVariable(
            f"{harmful[0].node.name!r} ({harmful[0].node.op}) changes a variable that the results depend on, "
            f"{harmful[0].variable!r}, so it cannot be frozen. {remedy}, or open it without --freeze",
            {write.top.name for write in harmful},
        )
    notes = [
        LeftBehind(
            "warning", results[0], f"--freeze leaves out the updates of {name!r}: no result needs them"
        )
        for name in dict.fromkeys(write.variable for write in writes)
    ]
    # Values are read last: a variable that was only updated has gone by then, and may not have been saved.
    model = cut_to(replace(model, main=main, functions=freezer.library), ends)
    nodes = [
        frozen_variable(n, freezer.value_of(variables[n.name])) if n.name in variables else n
        for n in model.main
    ]
    return replace(model, main=Graph.of(nodes), diagnostics=(*model.diagnostics, *notes))


class _Write(NamedTuple):
    variable: str  # its shared name
    node: Node
    top: Node  # the node of the main graph that is it, or runs it
    is_used: bool


class _Freezer:
    def __init__(self, library: Mapping[str, Function], value_of: Callable[[Node], Tensor]) -> None:
        self.library = dict(library)
        self.value_of = value_of
        self.writes: list[_Write] = []  # those that can run
        self.observed: set[str] = set()  # the variables whose values matter
        self._function_names = Names(library)
        self._in_progress: set[str] = set()
        self._callers: list[Node] = []

    def frozen(
        self, graph: Graph, variables: Mapping[str, Node], results: Sequence[str], *, runs: bool = True
    ) -> Graph:
        """`variables` are by the name of their own nodes, or of the arguments that were their handles."""

        def fixed_value(node: Node) -> Tensor | None:
            return self.value_of(variables[node.name]) if node.name in variables else constant_value(node)

        slots, readers = _trace(graph, variables)
        dead = dead_nodes(graph, fixed_value) if runs else set(graph.nodes)
        used = used_nodes(graph, [*results, *_effects(graph, slots)], dead)
        self.observed.update(shared_name(variable) for name, variable in readers if name in used)
        names = Names(graph.nodes)
        has_frames = any(node.op == "Enter" for node in graph)
        has_flow = any(node.op in FLOW_OPS for node in graph)
        nodes: list[Node] = []
        for node in graph:
            given, is_live = slots.get(node.name), node.name not in dead
            if node.name in variables and node.op == "_Arg":
                nodes.append(frozen_argument(node, variables[node.name]))
            elif not given:
                nodes.append(node)
            elif is_write(node.op):
                top = next(iter(self._callers), node)
                written = map(shared_name, given.values()) if is_live else ()
                self.writes += [_Write(name, node, top, node.name in used) for name in written]
                nodes.append(without_writing(node, given, graph, has_flow=has_flow))
            elif node.op in LOOPS or node.op in BRANCHES:
                choice = fixed_choice(graph, node.inputs[0], fixed_value) if node.op in BRANCHES else None
                nodes.append(self._with_frozen_functions(node, given, choice, runs=is_live))
            else:
                nodes += reading_the_value(node, given, names, has_frames)
        return _without_idle_waits(Graph.of(nodes), slots, variables)

    def _with_frozen_functions(self, node: Node, slots: Slots, choice: int | None, *, runs: bool) -> Node:
        """`choice` is the first input of a branch, if that is always the same."""
        attrs = without_hints(node)
        self._callers.append(node)
        if node.op in LOOPS:
            attrs["T"] = retyped(attrs.get("T"), slots)
            shapes = {slot: declared_shape(variable) for slot, variable in slots.items()}
            attrs["output_shapes"] = replaced(attrs.get("output_shapes"), shapes)
        else:  # the first input picks the branch
            slots = {slot - 1: variable for slot, variable in slots.items()}
            attrs["Tin"] = retyped(attrs.get("Tin"), slots)
        skipped = None if choice is None else "else_branch" if choice else "then_branch"
        for name in ("cond", "body", "then_branch", "else_branch"):
            if name in attrs:
                attrs[name] = self._frozen_function(
                    attrs[name], slots, runs and name != skipped, name == "body"
                )
        if isinstance(branches := attrs.get("branches"), tuple):
            taken = choice if choice is None or 0 <= choice < len(branches) else len(branches) - 1
            attrs["branches"] = tuple(
                self._frozen_function(branch, slots, runs and taken in (None, index), False)
                for index, branch in enumerate(branches)
            )
        self._callers.pop()
        return replace(node, attrs=attrs)

    def _frozen_function(self, called: object, slots: Slots, runs: bool, returns_them: bool) -> FunctionRef:
        """A copy that takes values where the function took handles."""
        function = self.library.get(called.name) if isinstance(called, FunctionRef) else None
        if function is None or function.name in self._in_progress or max(slots) >= len(function.arguments):
            raise FoldlensError("a variable is passed to a function that is missing, recursive or malformed")
        self._in_progress.add(function.name)
        variables = {function.arguments[slot]: variable for slot, variable in slots.items()}
        body = self.frozen(function.body, variables, function.results, runs=runs)
        self._in_progress.remove(function.name)
        returned = {
            index
            for index, name in enumerate(function.results)
            if body[name].attrs.get("T") is not function.body[name].attrs.get("T")
        }
        if returned != (slots.keys() if returns_them else set()):
            raise FoldlensError(f"the function {function.name!r} returns a handle, so it cannot be frozen")
        name = self._function_names.fresh(f"{function.name}_frozen")
        self.library[name] = replace(function, name=name, body=body)
        return FunctionRef(name)


def _trace(graph: Graph, variables: Mapping[str, Node]) -> tuple[dict[str, Slots], list[tuple[str, Node]]]:
    """For each node that is given a variable, the inputs at which it is. Then each node that reads one."""
    consumers: dict[Ref, list[tuple[Node, int]]] = defaultdict(list)
    for node in graph:
        for slot, ref in enumerate(node.inputs):
            consumers[ref].append((node, slot))
    slots: dict[str, Slots] = defaultdict(dict)
    readers = []
    pending = [(Ref(name), variable) for name, variable in variables.items()]
    while pending:
        ref, variable = pending.pop()
        is_handle = variable.op == "VarHandleOp"
        if not is_handle:  # whatever uses this tensor, a fetch included, sees the value
            readers.append((ref.node, variable))
        for node, slot in consumers.pop(ref, ()):
            if is_handle or _takes_reference(node, slot):
                slots[node.name][slot] = variable
                readers += [(node.name, variable)] if node.op in READS else []
                if node.op == "IdentityN" or node.op in LOOPS:
                    ports: tuple[int, ...] = (slot,)
                elif is_write(node.op):
                    ports = () if is_handle or slot else (0,)
                else:
                    ports = PASSED_ON.get(node.op.removeprefix("Ref"), ())
                pending += [(node.output(port), variable) for port in ports]
    return dict(slots), readers


def _effects(graph: Graph, slots: Mapping[str, Slots]) -> Iterator[str]:
    """The nodes that may do more than give a value, apart from reading and updating these variables."""
    for node in graph:
        signature = signature_of(node.op)
        is_accounted_for = node.name in slots and node.op not in (*LOOPS, *BRANCHES)
        is_impure = signature is None or signature.stateful or signature.has_ref_input
        if is_impure and node.inputs and not is_accounted_for:
            yield node.name


def _takes_reference(node: Node, slot: int) -> bool:
    """Any other op reads a reference variable as it would a constant."""
    signature = signature_of(node.op)
    arguments = [a for a in signature.inputs for _ in a.dtypes(node.attrs)] if signature else []
    return slot < len(arguments) and arguments[slot].is_ref


def _without_idle_waits(graph: Graph, rewritten: Container[str], variables: Container[str]) -> Graph:
    """Control edges kept reads and writes in order. Left in, they would keep folded weights alive."""

    def only_waits(node: Node) -> bool:
        is_read = node.op == "Identity" and node.name in rewritten and node.inputs[0].node in variables
        return is_read or node.op == "NoOp"

    waits = {node.name: len(set(node.control_inputs)) for node in graph if only_waits(node)}
    idle = [name for name, count in waits.items() if not count and name in rewritten]
    for name in idle:
        for node in graph.consumers(name):
            if node.name in waits and name in node.control_inputs:
                waits[node.name] -= 1
                idle += [] if waits[node.name] else [node.name]
    gone = set(idle)
    return Graph.of(
        node
        if gone.isdisjoint(node.control_inputs)
        else replace(node, control_inputs=tuple(name for name in node.control_inputs if name not in gone))
        for node in graph
    )
