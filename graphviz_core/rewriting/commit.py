"""Carrying out what a rule asks for. Only this module deals with control edges, anchors and new names."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from graphviz_core.analysis.structure.ordering import run_order
from graphviz_core.ir.nodes import SAVED_SHAPES, Attrs, Node, Ref
from graphviz_core.ops.opset import OpSet
from graphviz_core.rewriting.working_graph import WorkingGraph
from graphviz_core.rules.context import Operand
from graphviz_core.rules.intents import (
    Addition,
    Become,
    Constant,
    Forward,
    Gate,
    Inline,
    Intent,
    NewConstant,
    Redirect,
    Remove,
    Rewrite,
    Source,
)


@dataclass(slots=True)
class Changes:
    before: dict[str, Node | None] = field(default_factory=dict)  # each touched node as it was
    regrouped: list[str] = field(default_factory=list)  # nodes whose result may be another now
    sharpens: bool = False


def commit(graph: WorkingGraph, opset: OpSet, subject: Node, rewrite: Rewrite, prefix: str) -> Changes:
    """`prefix` starts the names of anchors."""
    editor = _Editor(graph, opset, subject, prefix)
    for intent in rewrite if isinstance(rewrite, list) else [rewrite]:
        editor.apply(intent)
    return editor.changes


class _Editor:
    def __init__(self, graph: WorkingGraph, opset: OpSet, subject: Node, prefix: str) -> None:
        self.graph = graph
        self.opset = opset
        self.subject = subject
        self.prefix = prefix
        self.changes = Changes()
        self._added: dict[Addition, Node] = {}

    def apply(self, intent: Intent) -> None:
        match intent:
            case Remove(names):
                for name in names:
                    self._put(name, None)
            case Constant(value, dropped):
                constant = self.opset.new_constant(self.subject.name, value)
                self._become(Become(constant.op, [], constant.attrs, dropped=dropped))
            case Forward(source, op):
                dtype = self.opset.output_dtypes(self.subject)[0]
                identity = self.opset.new_identity(self.subject.name, self._tensor(source), dtype)
                self._become(Become(op or identity.op, identity.inputs, identity.attrs))
            case Become():
                self._become(intent)
            case Redirect():
                self._redirect(intent)
            case Inline():
                self._inline(intent)
            case _:
                raise TypeError(f"a rule must return an intent such as Forward or Become, not {intent!r}")

    def _become(self, intent: Become) -> None:
        old = self.graph[intent.node or self.subject.name]
        inputs = tuple(map(self._tensor, intent.inputs))
        still_read = {*inputs, *(ref for node in self._added.values() for ref in node.inputs)}
        dropped = [ref for ref in old.inputs if ref not in still_read]
        gates: list[Gate] = [*old.control_inputs] if intent.keeps_controls else []
        if intent.dropped == "wait":
            gates += dropped
        elif intent.dropped == "inherit":
            gates += [name for ref in dropped for name in self.graph[ref.node].control_inputs]
        attrs = self._attrs_after(old, intent)
        self.changes.sharpens |= intent.sharpens
        if intent.regroups:
            self.changes.regrouped.append(old.name)
        node = Node(old.name, intent.op, inputs, (), attrs, old.device, old.source)
        node = self.opset.typed(node, self.graph.nodes)
        self._put(old.name, self._waiting_for(node, [*gates, *intent.after]))

    def _attrs_after(self, old: Node, intent: Become) -> Attrs:
        if intent.attrs is None and intent.op == old.op and not intent.regroups:
            return old.attrs
        signature = self.opset.signature(intent.op)
        inherited = signature.attr_kinds if signature and intent.attrs is None else ()
        kept = {key: value for key, value in old.attrs.items() if key.startswith("_") or key in inherited}
        return self._with_defaults(intent.op, {**kept, **(intent.attrs or {}), SAVED_SHAPES: None})

    def _with_defaults(self, op: str, attrs: Attrs) -> Attrs:
        """An attribute that is given as `None` is left out."""
        signature = self.opset.signature(op)
        complete = {**(signature.defaults if signature else {}), **attrs}
        return {key: value for key, value in complete.items() if value is not None}

    def _redirect(self, intent: Redirect) -> None:
        name = intent.node or self.subject.name
        sources = {Ref(name, port): source for port, source in intent.sources.items()}
        for user in self.graph.consumers(name):
            inputs = tuple(self._tensor(sources[ref]) if ref in sources else ref for ref in user.inputs)
            gates: list[Gate | Addition] = [*user.control_inputs]
            if intent.controls is not None and name in gates:
                gates = [*(gate for gate in gates if gate != name), *intent.controls]
            elif inputs == user.inputs:
                continue
            if inputs != user.inputs:
                gates += intent.after
            attrs = user.attrs
            if intent.alters and inputs != user.inputs:
                self.changes.regrouped.append(user.name)
                attrs = self._with_defaults(user.op, {**attrs, SAVED_SHAPES: None})
            rewired = Node(user.name, user.op, inputs, (), attrs, user.device, user.source)
            self._put(user.name, self._waiting_for(rewired, gates))

    def _inline(self, intent: Inline) -> None:
        """The node then only passes the results on, for the sake of whoever fetches it."""
        function, opset = intent.function, self.opset
        moved = dict(zip(map(Ref, function.arguments), intent.arguments, strict=True))
        for node in run_order(function.body, opset).nodes:
            if not (opset.traits(node).argument or opset.traits(node).result):
                name, inputs = self._free_name(node.name), tuple(moved[ref] for ref in node.inputs)
                self._put(name, replace(opset.without_saved_shapes(node), name=name, inputs=inputs))
                moved |= {
                    node.output(port): Ref(name, port) for port in range(len(opset.output_dtypes(node)))
                }
        results = [moved[function.body[name].inputs[0]] for name in function.results]
        self._redirect(Redirect(dict(enumerate(results))))
        op = opset.identities_op if len(results) > 1 else None
        self._become(Become(op or opset.identity_op, results, {}))

    def _waiting_for(self, node: Node, gates: Iterable[Gate | Addition]) -> Node:
        """The node with these control inputs, less those that repeat another input."""
        names = dict.fromkeys(map(self._gate, gates)) if self.opset.has_control_edges else {}
        if names and not self.opset.traits(node).merge:  # a Merge does not wait for all of its data inputs
            for ref in node.inputs:
                names.pop(ref.node, None)
        if not names and not node.control_inputs:
            return node
        return Node(node.name, node.op, node.inputs, tuple(names), node.attrs, node.device, node.source)

    def _gate(self, gate: Gate | Addition) -> str:
        if isinstance(gate, str):
            return gate
        ref = self._tensor(gate)
        producer = self.graph.get(ref.node)
        return (
            self._anchor(producer, ref.port) if producer and self.opset.traits(producer).switch else ref.node
        )

    def _anchor(self, switch: Node, port: int) -> str:
        """A control edge from a Switch fires on both branches. One from an Identity on a port does not."""
        name = f"{self.prefix}{switch.name}_{port}"
        existing = self.graph.get(name)
        if existing is None or existing.inputs != (switch.output(port),):
            name = self._free_name(name)
            anchor = self.opset.new_identity(name, switch.output(port), self.opset.output_dtypes(switch)[0])
            self._put(name, replace(anchor, device=switch.device))
        return name

    def _tensor(self, source: Source) -> Ref:
        if isinstance(source, Operand):
            return source.ref
        if isinstance(source, Ref):
            return source
        if source not in self._added:
            node = self.opset.typed(replace(self._made(source), device=self.subject.device), self.graph.nodes)
            self._added[source] = self._waiting_for(node, source.after)
            self._put(node.name, self._added[source])
        return self._added[source].output()

    def _made(self, new: Addition) -> Node:
        if isinstance(new, NewConstant):
            return self.opset.new_constant(self._free_name(new.name), new.value)
        inputs = tuple(map(self._tensor, new.inputs))
        return Node(self._free_name(new.name), new.op, inputs, (), self._with_defaults(new.op, new.attrs))

    def _free_name(self, wanted: str) -> str:
        name, number = wanted, 0
        while name in self.graph:
            number += 1
            name = f"{wanted}_{number}"
        return name

    def _put(self, name: str, node: Node | None) -> None:
        self.changes.before.setdefault(name, self.graph.nodes.get(name))
        self.graph.put(name, node)
