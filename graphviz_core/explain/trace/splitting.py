"""Splitting the difference between two graphs into connected changes, each of which leaves a whole graph.

A node that both graphs have is taken to give the same value in both, so a change ends there. A new node comes
with the first change that needs it, and an old one goes with the last change that lets go of it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from graphviz_core.analysis.structure.ordering import run_order
from graphviz_core.explain.diff.matching import same_attribute
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.names import rewired
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ops.opset import OpSet
from graphviz_core.rewriting.working_graph import WorkingGraph


@dataclass(frozen=True)
class Change:
    node: str  # the one that it is about
    nodes: Mapping[str, Node | None]  # as it leaves them, producers first
    redirect: tuple[Ref, Ref] | None = None  # if it lets the readers of one tensor read another


def is_rewritten(old: Node, new: Node) -> bool:
    """In more than where its inputs come from."""
    return old.op != new.op or old.attrs is not new.attrs or len(old.inputs) != len(new.inputs)


class Splitter:
    """Both graphs use the same names, and share the attributes that are equal.

    `moved` has the tensors that another node gives in the new graph.
    """

    def __init__(self, old: Graph, new: Graph, moved: Mapping[Ref, Ref], opset: OpSet) -> None:
        self._graph, self._target, self._opset = WorkingGraph(old), new, opset
        self._order = {node.name: place for place, node in enumerate(run_order(new, opset).nodes)}
        self._moved_to: defaultdict[str, dict[Ref, Ref]] = defaultdict(dict)
        for was, now in moved.items():
            self._moved_to[now.node][was] = now
        self._roots = {node.name for node in new if node.name in old and self._is_root(old[node.name], moved)}
        self._written: dict[str, Node | None] = {}
        self._released: list[str] = []

    def changes(self) -> Iterator[Change]:
        yield from self._remove(self._unread())
        if respelled := [name for name in self._order if self._is_the_same_constant(name)]:
            yield self._rewrite(respelled)
        groups = {group[-1]: group for group in self._root_groups()}
        for name in self._order:
            if name in groups:
                yield self._rewrite(groups[name])
            elif name in self._graph and name not in self._roots:
                yield from self._rewire(name)
            elif name not in self._graph and not self._target.is_used(name):
                yield self._rewrite([name])
        for name in self._order:  # new cycles that nothing reads, and control edges
            if self._is_to_come(name):
                yield self._rewrite([name])
        yield from self._remove([name for name in self._graph.nodes if name not in self._target])

    def _is_root(self, old: Node, moved: Mapping[Ref, Ref]) -> bool:
        """Whether more happens to it than that what it read has been replaced."""
        new = self._target[old.name]
        return is_rewritten(old, new) or any(
            was != now and was.node in self._target and moved.get(was) != now
            for was, now in zip(old.inputs, new.inputs, strict=True)
        )

    def _is_the_same_constant(self, name: str) -> bool:
        """In another form. There may be hundreds, and one step says all there is to say."""
        old, new = self._graph.get(name), self._target[name]
        values = self._opset.constant_value(old), self._opset.constant_value(new)
        return old is not None and old.op != new.op and None not in values and same_attribute(*values)

    def _root_groups(self) -> list[list[str]]:
        roots = {name: None for name in self._order if name in self._roots and self._is_to_come(name)}
        links = [
            (ref.node, name)
            for name in roots
            for ref in set(self._graph[name].inputs) & set(self._target[name].inputs)
            if ref.node in roots and self._may_give_another_value(ref.node, name)
        ]
        return [sorted(group, key=self._order.__getitem__) for group in _connected(roots, links)]

    def _is_to_come(self, name: str) -> bool:
        return self._graph.get(name) is not self._target[name]

    def _may_give_another_value(self, name: str, reader: str) -> bool:
        """It is rewritten although it keeps its op, or it hands an operand over to its reader."""
        old, new = self._graph[name], self._target[name]
        gained = set(self._target[reader].inputs) - set(self._graph[reader].inputs)
        return old.op == new.op or not gained.isdisjoint(set(old.inputs) - set(new.inputs))

    def _unread(self) -> list[str]:
        """The old nodes whose values reach no node that stays."""
        read = {name for name in self._graph.nodes if name in self._target}
        pending = list(read)
        while pending:
            fresh = {ref.node for ref in self._graph[pending.pop()].inputs if ref.node in self._graph} - read
            read |= fresh
            pending += fresh
        return [name for name in self._graph.nodes if name not in read]

    # Each of these makes one change

    def _rewrite(self, names: list[str]) -> Change:
        for name in names:
            self._write(name)
        return self._finish(names[-1])

    def _rewire(self, name: str) -> Iterator[Change]:
        for slot, now in enumerate(self._target[name].inputs):
            was = self._graph[name].inputs[slot]
            if was != now:
                is_new = now.node in self._target and now.node not in self._graph
                if is_new:
                    self._write(now.node)
                for reader in self._graph.consumers(was.node):
                    self._redirect(reader, was, now, also_if_passing=not is_new)
                yield self._finish(now.node if is_new else was.node, None if is_new else (was, now))

    def _remove(self, names: list[str]) -> Iterator[Change]:
        places = {name: place for place, name in enumerate(names)}
        links = [(each, name) for name in names for each in self._graph[name].producers if each in places]
        for group in _connected(names, links):
            if left := sorted(filter(self._graph.__contains__, group), key=places.__getitem__):
                last = next(
                    (name for name in left if group.isdisjoint(self._graph.users.get(name, ()))), left[-1]
                )
                for name in left:
                    self._delete(name)
                yield self._finish(last)

    # The edits that a change is made of

    def _write(self, name: str) -> None:
        """As the new graph has it, with the new nodes that it needs."""
        needed, pending = {name}, [name]
        while pending:
            producers = set(self._target[pending.pop()].producers) - needed
            fresh = [each for each in producers if each in self._target and each not in self._graph]
            needed.update(fresh)
            pending += fresh
        for each in sorted(needed, key=self._order.__getitem__):
            self._put(each, self._target[each])
            moved = self._moved_to.get(each, {})
            for producer in dict.fromkeys(was.node for was in moved):
                for reader in self._graph.consumers(producer):
                    if reader is not self._target.get(reader.name):
                        self._put(reader.name, rewired(reader, moved))

    def _redirect(self, reader: Node, was: Ref, now: Ref, *, also_if_passing: bool) -> None:
        """A reader that will go or be rewritten can follow too, so that the old tensor goes at once."""
        if reader.name in self._target and reader.name not in self._roots:
            pairs = zip(reader.inputs, self._target[reader.name].inputs, strict=True)
            inputs = tuple(now if pair == (was, now) else pair[0] for pair in pairs)
            self._put(reader.name, reader if inputs == reader.inputs else replace(reader, inputs=inputs))
        elif also_if_passing and reader is not self._target.get(reader.name):
            self._put(reader.name, rewired(reader, {was: now}))

    def _delete(self, name: str) -> None:
        """Those that waited for it wait for what they will in the end."""
        self._put(name, None)
        for waiter in self._graph.consumers(name):
            if name in waiter.control_inputs:
                coming = self._target[waiter.name].control_inputs if waiter.name in self._target else ()
                waits = [each for each in (*waiter.control_inputs, *coming) if each in self._graph]
                self._put(waiter.name, replace(waiter, control_inputs=tuple(dict.fromkeys(waits))))

    def _put(self, name: str, node: Node | None) -> None:
        old, final = self._graph.get(name), self._target.get(name)
        if node is old:
            return
        is_nearly_final = node and final and node.inputs == final.inputs and not is_rewritten(node, final)
        if final and is_nearly_final and all(each in self._graph for each in final.control_inputs):
            node = final
        self._released += old.producers if old else ()
        self._graph.put(name, node)
        self._written[name] = node

    def _finish(self, node: str, redirect: tuple[Ref, Ref] | None = None) -> Change:
        while self._released:
            name = self._released.pop()
            if name in self._graph and name not in self._target and not self._is_read(name):
                self._delete(name)
        change, self._written = Change(node, self._written, redirect), {}
        return change

    def _is_read(self, name: str) -> bool:
        readers = map(self._graph.__getitem__, self._graph.users.get(name, ()))
        return any(ref.node == name for reader in readers for ref in reader.inputs)


def _connected(names: Iterable[str], links: Iterable[tuple[str, str]]) -> list[set[str]]:
    import networkx as nx  # slow to import, and a plain fold never needs it

    graph: nx.Graph[str] = nx.Graph()
    graph.add_nodes_from(names)
    graph.add_edges_from(links)
    return list(nx.connected_components(graph))
