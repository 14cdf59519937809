"""Pairing the nodes of two graphs: by name, by value name and by structure, so that a rename is no change."""

import hashlib
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from functools import cache
from weakref import WeakKeyDictionary

import numpy as np

from graphviz_core.analysis.structure.ordering import run_order
from graphviz_core.explain.diff.prefixes import pair_under_prefixes
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.names import Names
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.tensors import Tensor, compact
from graphviz_core.ops.opset import OpSet

FEWEST_TO_JUDGE = 4  # nodes, to tell a prefix or a renumbering from chance
MOST_COPIES = 4  # inlining makes one for each call that an argument is passed through

_DIGESTS: WeakKeyDictionary[Tensor, str] = WeakKeyDictionary()  # kept in place of the values


def match_nodes(
    before: Graph,
    after: Graph,
    opset: OpSet,
    outputs: Mapping[Ref, Ref] | None = None,
    *,
    values_first: bool = False,
) -> dict[str, str]:
    """For each node of `after` that has one, its partner in `before`. `outputs` are known counterparts.

    With `values_first`, a fused node goes with the last node that it replaces, whose name it may not have.
    """
    names = [(name, name) for name in after.nodes if name in before]
    values = [
        (new.node, old.node) for old, new in same_values(before, after, opset).items() if old.port == new.port
    ]
    ends = [(new.node, old.node) for old, new in (outputs or {}).items()]
    named = _Matching(before, after, opset, values + names if values_first else names + values)
    named.complete(ends)
    # A tool that numbers its nodes afresh gives the old names to other nodes.
    old_ops = {node.op for node in before if node.inputs}
    ops = ((after[new].op, before[old].op) for new, old in named.partners.items())
    if sum(now != was and now in old_ops for now, was in ops) < FEWEST_TO_JUDGE:
        return named.partners
    inputs = [pair for pair in names if opset.traits(after[pair[0]]).input]
    nameless = _Matching(before, after, opset, inputs)
    nameless.complete(ends)
    return (nameless if 2 * nameless.count_changes() < named.count_changes() else named).partners


def match_from(
    before: Graph, after: Graph, opset: OpSet, pairs: Mapping[str, str], outputs: Mapping[Ref, Ref]
) -> dict[str, str]:
    """As `match_nodes`, given pairs that count for more than any names but those of inputs."""
    names = [(name, name) for name in after.nodes if name in before]
    inputs = [pair for pair in names if opset.traits(after[pair[0]]).input]
    matching = _Matching(before, after, opset, [*inputs, *pairs.items(), *names])
    matching.complete((new.node, old.node) for old, new in outputs.items())
    return matching.partners


def under_names_of(other: Graph, graph: Graph, partners: Mapping[str, str]) -> dict[str, str]:
    """Each node's name in the other graph. One that has no partner gives up a name that is taken there."""
    names = Names([*other.nodes, *graph.nodes])
    return {
        name: partners.get(name) or (names.fresh(name) if name in other else name) for name in graph.nodes
    }


def same_values(before: Graph, after: Graph, opset: OpSet) -> dict[Ref, Ref]:
    """From a tensor of `before` to the one of that name in `after`, where tensors have their own names."""

    def by_name(graph: Graph) -> dict[str, Ref]:
        ports = ((node, port) for node in graph for port in range(len(opset.output_dtypes(node))))
        return {opset.value_name(node, port): node.output(port) for node, port in ports}

    old, new = (by_name(graph) if opset.names_values else {} for graph in (before, after))
    return {old[name]: ref for name, ref in new.items() if name in old}


def paired_outputs(before: Model, after: Model) -> dict[Ref, Ref]:
    """Outputs that have the same name in both models are counterparts, and so are two lone ones."""
    old, new = _named_outputs(before), _named_outputs(after)
    if len(old) == len(new) == 1:
        new = dict(zip(old, new.values(), strict=True))
    return {old[key]: new[key] for key in old if key in new and new[key].node in after.main}


def _named_outputs(model: Model) -> Mapping[str, Ref]:
    if model.signature:
        return model.signatures[model.signature].outputs
    listed = [ref for ref in model.outputs if ref.node in model.main]
    return {model.opset.value_name(model.main[ref.node], ref.port): ref for ref in listed}


class _Matching:
    """It grows outwards from the pairs that it starts with. A pair is a new name, and then an old one."""

    def __init__(self, before: Graph, after: Graph, opset: OpSet, pairs: Iterable[tuple[str, str]]) -> None:
        self.before, self.after, self.opset = before, after, opset
        self.partners: dict[str, str] = {}
        self._taken: set[str] = set()
        self._exactly = cache(lambda node: (node.op, *_attributes(node, opset)))
        for pair in pairs:
            self._pair(*pair)

    def complete(self, ends: Iterable[tuple[str, str]]) -> None:
        smaller = min(len(self.before), len(self.after))
        if len(self.partners) == smaller:
            return
        old, new = ({node.name: None for node in side} for side in self._unpaired())
        for pair in pair_under_prefixes(old, new, max(smaller // 2, FEWEST_TO_JUDGE)).items():
            self._pair(*pair)
        orders = run_order(self.before, self.opset).nodes, run_order(self.after, self.opset).nodes
        self._pair_arguments()
        self._pair_by_structure(*orders, self._exactly)
        self._pair_unique(self._with_weights)
        for name, old_name in ends:
            if old_name in self.before and self.after[name].op == self.before[old_name].op:
                self._pair(name, old_name)
        self._pair_by_structure(*orders, self._exactly)
        self._pair_producers(
            lambda now, then, _: bool(now.inputs) and self._exactly(now) == self._exactly(then)
        )
        self._pair_by_structure(*orders, self._loosely)
        self._pair_arguments()
        self._pair_producers(self._are_one_constant)
        self._pair_unread_constants()

    def count_changes(self) -> int:
        """Among the nodes that compute."""

        def is_same(new: Node, old: Node) -> bool:
            inputs = tuple(Ref(self.partners.get(ref.node, ""), ref.port) for ref in new.inputs)
            return new.op == old.op and inputs == old.inputs

        pairs = ((self.after[new], self.before[old]) for new, old in self.partners.items())
        changed = sum(not is_same(new, old) for new, old in pairs if new.inputs or old.inputs)
        return changed + sum(bool(node.inputs) for side in self._unpaired() for node in side)

    def _pair(self, name: str, old_name: str) -> bool:
        is_free = name not in self.partners and old_name not in self._taken
        if is_free:
            self.partners[name] = old_name
            self._taken.add(old_name)
        return is_free

    def _unpaired(self) -> tuple[list[Node], list[Node]]:
        return (
            [node for node in self.before if node.name not in self._taken],
            [node for node in self.after if node.name not in self.partners],
        )

    def _pair_by_structure(
        self, before: list[Node], after: list[Node], describe: Callable[[Node], Hashable]
    ) -> None:
        """Nodes that do the same to the same inputs."""
        numbers: dict[Hashable, int] = {}

        def structures(nodes: list[Node], paired: Mapping[str, str]) -> dict[str, int]:
            found: dict[str, int] = {}
            for node in nodes:
                if node.name not in paired:
                    inputs = [(paired.get(ref.node) or found.get(ref.node), ref.port) for ref in node.inputs]
                    found[node.name] = numbers.setdefault((describe(node), *inputs), len(numbers))
            return found

        free: defaultdict[int, deque[str]] = defaultdict(deque)
        for name, number in structures(before, {name: name for name in self._taken}).items():
            if not self.opset.traits(self.before[name]).constant:
                free[number].append(name)
        for name, number in structures(after, self.partners).items():
            if free[number]:
                self._pair(name, free[number].popleft())

    def _pair_unique(self, describe: Callable[[Node, Graph], Hashable]) -> None:
        """Nodes with a description that nothing else in either graph has."""
        found: defaultdict[Hashable, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for side, (graph, nodes) in enumerate(zip((self.before, self.after), self._unpaired(), strict=True)):
            for node in nodes:
                found[describe(node, graph)][side].append(node.name)
        for description, (old, new) in found.items():
            if description and len(old) == len(new) == 1:
                self._pair(new[0], old[0])

    def _pair_producers(self, fit: Callable[[Node, Node, bool], bool]) -> None:
        """What partners read in the same place. `fit` is also told whether the reader was renamed."""
        pending = list(self.partners.items())
        for name, old_name in pending:
            new, old = self.after[name], self.before[old_name]
            for new_ref, old_ref in zip(new.inputs, old.inputs, strict=False) if new.op == old.op else ():
                if new_ref.node in self.partners or old_ref.node in self._taken:
                    continue
                now, then = self.after.get(new_ref.node), self.before.get(old_ref.node)
                if now and then and fit(now, then, name != old_name) and self._pair(now.name, then.name):
                    pending.append((now.name, then.name))

    def _pair_unread_constants(self) -> None:
        old, new = (
            [node for node in nodes if self.opset.traits(node).constant and not graph.is_used(node.name)]
            for graph, nodes in zip((self.before, self.after), self._unpaired(), strict=True)
        )
        unread = {self._exactly(node): node.name for node in old}
        for node in new:
            if self._exactly(node) in unread:
                self._pair(node.name, unread.pop(self._exactly(node)))

    def _pair_arguments(self) -> None:
        """A served function takes the inputs and the variables as arguments, and may copy them first."""

        def source(ref: Ref, graph: Graph) -> Node | None:
            node = graph.get(ref.node)
            for _ in range(MOST_COPIES):
                if node and node.inputs and self.opset.traits(node).identity:
                    node = graph.get(node.inputs[0].node)
            return (
                node if node and (self.opset.traits(node).input or self.opset.traits(node).variable) else None
            )

        for name, old_name in list(self.partners.items()):
            new, old = self.after[name], self.before[old_name]
            for new_ref, old_ref in zip(new.inputs, old.inputs, strict=False) if new.op == old.op else ():
                now, then = source(new_ref, self.after), source(old_ref, self.before)
                if now and then and self.opset.traits(now).argument != self.opset.traits(then).argument:
                    self._pair(now.name, then.name)

    def _are_one_constant(self, now: Node, then: Node, reader_is_renamed: bool) -> bool:
        """Constants are much alike, so one is paired only with the one that its reader used to read there."""
        values = self.opset.constant_value(now), self.opset.constant_value(then)
        return None not in values and (reader_is_renamed or fingerprint(values[0]) == fingerprint(values[1]))

    def _loosely(self, node: Node) -> Hashable:
        """All constants are alike, and so are all inputs that take a tensor."""
        traits = self.opset.traits(node)
        takes_tensor = traits.input and all(each.kind != "handle" for each in self.opset.output_dtypes(node))
        return (traits.constant, takes_tensor) if traits.constant or takes_tensor else node.op

    def _with_weights(self, node: Node, graph: Graph) -> Hashable:
        values = (self.opset.constant_value(graph.get(ref.node)) for ref in node.inputs)
        weights = [fingerprint(value) for value in values if value and value.size > 1]
        return (self._exactly(node), *weights) if weights else None


def same_attributes(old: Node, new: Node, opset: OpSet) -> bool:
    """Apart from the hints, which change no result."""
    names = () if old.attrs is new.attrs else (old.attrs.keys() | new.attrs.keys()) - opset.hints
    return all(same_attribute(old.attrs.get(name), new.attrs.get(name)) for name in names)


def same_attribute(old: object, new: object) -> bool:
    if type(old) is tuple and old and not isinstance(old[0], float) and old == new:
        return True
    if isinstance(old, Tensor) and isinstance(new, Tensor):
        with suppress(FoldlensError):
            if old is new or old.transient().same_as(new.transient()):  # which is quicker than hashing
                return True
    return old is new or fingerprint(old) == fingerprint(new)


def _attributes(node: Node, opset: OpSet) -> list[tuple[str, str]]:
    return sorted((name, fingerprint(value)) for name, value in node.attrs.items() if name not in opset.hints)


def fingerprint(attr: object) -> str:
    """Equal for equal attributes, however a tensor is stored."""
    if isinstance(attr, tuple):
        return f"[{', '.join(map(fingerprint, attr))}]"
    if not isinstance(attr, Tensor):
        return repr(attr)
    if attr not in _DIGESTS:
        _DIGESTS[attr] = _digest(attr.transient())
    return f"{attr} {_DIGESTS[attr]}"


def _digest(tensor: Tensor) -> str:
    try:
        stored = compact(tensor.array)
    except FoldlensError:
        return "unreadable"
    first = stored.flat[:1]
    elements = first if np.all(stored == first[0] if first.size else True) else tensor.array
    data = repr(elements.tolist()).encode() if elements.dtype.hasobject else elements.tobytes()
    return hashlib.blake2b(data).hexdigest()
