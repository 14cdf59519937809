"""Turning variables into constants, and every handle to one into the value itself."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from graphviz_core.formats.calls import reachable_functions
from graphviz_core.formats.housekeeping import VARIABLES
from graphviz_core.formats.naming import Names
from graphviz_core.ir.dtypes import INT32
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Function, Model, StoredState
from graphviz_core.ir.nodes import FunctionRef, Node, Ref, StoredShape
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.signatures import signature_of

Slots: TypeAlias = dict[int, Tensor]  # the inputs of a node that were handles, and their variables' values

LOOPS = ("While", "StatelessWhile")
BRANCHES = ("If", "StatelessIf", "Case", "StatelessCase")
# For the ops that pass a handle on, the outputs that carry it.
PASSED_ON = {"Identity": (0,), "Enter": (0,), "Exit": (0,), "Switch": (0, 1)}
STALE_HINTS = ("_output_shapes", "_class", "_read_only_resource_inputs", "_handle_dtypes", "_handle_shapes")


def freeze(model: Model, stored: StoredState) -> Model:
    """`model` is inlined, and has no savers."""
    values = {node.name: stored.value_of(node) for node in model.main if node.op in VARIABLES}
    if not values:
        return model
    freezer = _Freezer(model.functions)
    main = freezer.frozen(model.main, values)
    model = replace(model, main=main, functions=freezer.library)
    return replace(model, functions=reachable_functions(model))


class _Freezer:
    def __init__(self, library: Mapping[str, Function]) -> None:
        self.library = dict(library)
        self._function_names = Names(library)
        self._in_progress: set[str] = set()

    def frozen(self, graph: Graph, values: Mapping[str, Tensor]) -> Graph:
        """`values` are those of the graph's variables, or of the arguments that were handles."""
        slots, names = _trace(graph, values), Names(graph.nodes)
        has_frames = any(node.op == "Enter" for node in graph)
        nodes: list[Node] = []
        for node in graph:
            if node.name in values:
                nodes.append(_source(node, values[node.name]))
            elif node.name in slots:
                nodes += self._rewritten(node, slots[node.name], names, has_frames)
            else:
                nodes.append(node)
        reads = [n for n in graph if n.op == "ReadVariableOp" and n.inputs and n.inputs[0].node in values]
        return _without_waiting_for(reads, Graph.of(nodes))

    def _rewritten(self, node: Node, slots: Slots, names: Names, has_frames: bool) -> Iterator[Node]:
        attrs = {name: value for name, value in node.attrs.items() if name not in STALE_HINTS}
        dtype = next(iter(slots.values())).dtype
        op, inputs = node.op, node.inputs
        match op:
            case "ReadVariableOp" | "RefIdentity":
                op, attrs = "Identity", {"T": dtype}
            case "ResourceGather":
                batch_dims = attrs.get("batch_dims", 0)
                axis = _constant(names.fresh(f"{node.name}/axis"), Tensor.of(batch_dims, INT32))
                # The control edge holds the constant inside the gather's loop frame.
                yield replace(axis, control_inputs=(inputs[-1].node,) if has_frames else ())
                op, inputs = "GatherV2", (*inputs, axis.output())
                attrs = {"Tparams": dtype, "Tindices": attrs.get("Tindices", INT32), "Taxis": INT32}
                attrs["batch_dims"] = batch_dims
            case "ResourceGatherNd":
                op, attrs = "GatherNd", {"Tparams": dtype, "Tindices": attrs.get("Tindices", INT32)}
            case "VariableShape":
                op, attrs = "Shape", {"T": dtype, "out_type": attrs.get("out_type", INT32)}
            case "VarIsInitializedOp" | "IsVariableInitialized":
                yield replace(_constant(node.name, Tensor.of(True)), control_inputs=tuple(node.producers))
                return
            case "DisableCopyOnRead":
                yield Node(node.name, "NoOp", (), tuple(node.producers))
                return
            case "_Retval" | "Identity" | "Enter" | "Exit" | "Switch" | "RefEnter" | "RefSwitch":
                op, attrs["T"] = op.removeprefix("Ref"), dtype
            case "IdentityN":
                attrs["T"] = _retyped(attrs.get("T"), slots)
            case _ if op in LOOPS or op in BRANCHES:
                attrs = self._with_frozen_functions(node, attrs, slots)
            case _:
                raise FoldlensError(
                    f"{node.name!r} ({op}) changes a variable or needs its handle, so it cannot be frozen. "
                    "Pick another --signature, or open it without --freeze"
                )
        defaults = signature.defaults if (signature := signature_of(op)) else {}
        yield replace(node, op=op, inputs=inputs, attrs={**defaults, **attrs})

    def _with_frozen_functions(self, node: Node, attrs: dict[str, Any], slots: Slots) -> dict[str, Any]:
        is_loop = node.op in LOOPS
        if is_loop:
            attrs["T"] = _retyped(attrs.get("T"), slots)
            shapes = {slot: StoredShape(value.shape) for slot, value in slots.items()}
            attrs["output_shapes"] = _replaced(attrs["output_shapes"], shapes)
        else:  # the first input picks the branch
            slots = {slot - 1: value for slot, value in slots.items()}
            attrs["Tin"] = _retyped(attrs.get("Tin"), slots)
        for name in ("cond", "body", "then_branch", "else_branch"):
            if name in attrs:
                attrs[name] = self._frozen_function(attrs[name], slots, returns_them=name == "body")
        if isinstance(branches := attrs.get("branches"), tuple):
            attrs["branches"] = tuple(self._frozen_function(f, slots, returns_them=False) for f in branches)
        return attrs

    def _frozen_function(self, called: object, slots: Slots, *, returns_them: bool) -> FunctionRef:
        """A copy that takes values where the function took handles."""
        function = self.library.get(called.name) if isinstance(called, FunctionRef) else None
        if function is None or function.name in self._in_progress or max(slots) >= len(function.arguments):
            raise FoldlensError("a variable is passed to a function that is missing, recursive or malformed")
        self._in_progress.add(function.name)
        body = self.frozen(function.body, {function.arguments[slot]: value for slot, value in slots.items()})
        self._in_progress.remove(function.name)
        returned = {
            index for index, name in enumerate(function.results) if body[name] is not function.body[name]
        }
        if returned != (slots.keys() if returns_them else set()):
            raise FoldlensError(f"the function {function.name!r} returns a handle, so it cannot be frozen")
        name = self._function_names.fresh(f"{function.name}_frozen")
        self.library[name] = replace(function, name=name, body=body)
        return FunctionRef(name)


def _trace(graph: Graph, values: Mapping[str, Tensor]) -> dict[str, Slots]:
    """For each node that is given a variable, the inputs at which it is."""
    readers: dict[Ref, list[tuple[Node, int]]] = defaultdict(list)
    for node in graph:
        for slot, ref in enumerate(node.inputs):
            readers[ref].append((node, slot))
    slots: dict[str, Slots] = defaultdict(dict)
    pending = [
        (Ref(name), value, graph[name].op not in ("Variable", "VariableV2")) for name, value in values.items()
    ]
    while pending:
        ref, value, is_handle = pending.pop()
        for node, slot in readers.pop(ref, ()):
            if is_handle or _takes_reference(node, slot):
                slots[node.name][slot] = value
                in_step = node.op == "IdentityN" or node.op in LOOPS
                ports = (slot,) if in_step else PASSED_ON.get(node.op.removeprefix("Ref"), ())
                pending += [(node.output(port), value, is_handle) for port in ports]
    return dict(slots)


def _takes_reference(node: Node, slot: int) -> bool:
    """Any other op reads a reference variable as it would a constant."""
    signature = signature_of(node.op)
    arguments = [a for a in signature.inputs for _ in a.dtypes(node.attrs)] if signature else []
    return slot < len(arguments) and arguments[slot].is_ref


def _without_waiting_for(reads: list[Node], graph: Graph) -> Graph:
    """Control edges kept reads ahead of writes. Left in, they would keep folded weights alive."""
    idle = {read.name for read in reads if not read.control_inputs}
    pending = list(idle)
    while pending:
        for node in graph.consumers(pending.pop()):
            if node.op == "NoOp" and node.name not in idle and idle.issuperset(node.control_inputs):
                idle.add(node.name)
                pending.append(node.name)
    return Graph.of(
        node
        if idle.isdisjoint(node.control_inputs)
        else replace(node, control_inputs=tuple(name for name in node.control_inputs if name not in idle))
        for node in graph
    )


def _source(node: Node, value: Tensor) -> Node:
    if node.op != "_Arg":
        return replace(_constant(node.name, value), control_inputs=node.control_inputs, device=node.device)
    shapes = (StoredShape(value.shape),)
    return replace(node, attrs={"T": value.dtype, "index": node.attrs["index"], "_output_shapes": shapes})


def _constant(name: str, value: Tensor) -> Node:
    return Node(name, "Const", attrs={"dtype": value.dtype, "value": value})


def _retyped(types: object, slots: Slots) -> tuple[Any, ...]:
    return _replaced(types, {slot: value.dtype for slot, value in slots.items()})


def _replaced(listed: object, changes: Mapping[int, Any]) -> tuple[Any, ...]:
    return (
        tuple(changes.get(index, old) for index, old in enumerate(listed))
        if isinstance(listed, tuple)
        else ()
    )
