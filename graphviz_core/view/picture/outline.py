"""The tree of layers, groups and functions that a graph is drawn from. It grows as it is opened."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from graphviz_core.analysis.layers.roles import GRADIENTS, OPTIMIZER, differentiated
from graphviz_core.analysis.layers.titles import is_generated_name
from graphviz_core.ir.graphs import Graph
from graphviz_core.ops.opset import OpSet
from graphviz_core.view.picture.grouping import Bunch, Grouper
from graphviz_core.view.picture.weights import find_rows


@dataclass(eq=False)
class Item:
    """A node, or a group of nodes. A node that calls functions is both: it opens to show their bodies."""

    id: str
    label: str
    members: list[str]  # the nodes that have cards of their own, in run order
    node: str | None = None
    prefix: str = ""  # of the paths of what it holds
    parts: list[Bunch] | None = None  # set if the group is of our making, not a layer
    is_series: bool = False
    parent: "Item | None" = field(default=None, repr=False)
    beside: "Item | None" = None  # in a lane: the part of the model that it belongs to

    def trail(self) -> list["Item"]:
        """From the outermost group down to this item."""
        items = [self]
        while items[-1].parent:
            items.append(items[-1].parent)
        return items[::-1]


class Outline:
    def __init__(
        self,
        graph: Graph,
        opset: OpSet,
        *,
        bodies: Mapping[str, Mapping[str, list[str]]] | None = None,
        paths: Mapping[str, str] | None = None,
        roles: Mapping[str, str] | None = None,
        pinned: Collection[str] = (),
        flat: bool = False,
    ) -> None:
        """`graph` is in run order. A `pinned` constant keeps its own card, and `flat` makes no groups."""
        self.graph = graph
        self.opset = opset
        self._paths = paths or {}
        self.row_of = find_rows(graph, opset, pinned, roles or {}, with_variables=not flat)
        self.constants_of: dict[str, list[str]] = defaultdict(list)
        for constant, reader in self.row_of.items():
            self.constants_of[reader].append(constant)
        self._bodies = {caller: found for caller, found in (bodies or {}).items() if caller in graph}
        self._callers = {
            name: caller for caller, found in self._bodies.items() for body in found.values() for name in body
        }
        self.position = {name: index for index, name in enumerate(graph.nodes)}
        self._children: dict[Item, list[Item]] = {}
        self._holders: dict[Item, dict[str, Item]] = {}
        cards = self._cards(name for name in graph.nodes if name not in self._callers)
        by_role: dict[str | None, list[str]] = defaultdict(list)
        for name in cards:
            role = roles.get(name) if roles and len(cards) > 1 else None
            by_role[role if role in (GRADIENTS, OPTIMIZER) else None].append(name)
        model = by_role.pop(None, [])
        self._has_lanes = bool(model and by_role)
        self.root = Item("", "", model or cards)
        self.root.prefix = "" if flat else self._shared_prefix(self.root.members)
        if flat:
            self._adopt(self.root, [self._leaf(name, "") for name in self.root.members])
        self.lanes = self._lanes(by_role) if self._has_lanes else []

    def opens(self, item: Item) -> bool:
        return item.node is None or bool(self._functions(item.node))

    def children(self, item: Item) -> list[Item]:
        if item not in self._children:
            self._adopt(item, self._function_items(item) if item.node else self._scope_items(item))
        return self._children[item]

    def count_items(self, opened: Iterable[Item]) -> int:
        return sum(len(self.children(item)) for item in (self.root, *opened))

    def find(self, item_id: str) -> Item | None:
        """An id ends in the name of a node that the item holds, so it outlives the outline.

        A link from another grouping of the graph leads to the group around its node that is about as deep.
        """
        depth, _, name = item_id.partition(":")
        around = self.locate(name).trail() if name in self.graph else self.lanes
        groups = (
            [item for item in around[1:] if not item.node] if name in self.graph and depth.isdecimal() else []
        )
        nearest = next(
            (item for item in groups if item.id.startswith(f"{depth}:")), groups[-1] if groups else None
        )
        return next((item for item in around if item.id == item_id), nearest)

    def locate(self, name: str) -> Item:
        """The card of a node, or the one that it is a row of."""
        wanted = [self.row_of.get(name, name)]
        while wanted[-1] in self._callers:
            wanted.append(self._callers[wanted[-1]])
        item = next(top for top in (self.root, *self.lanes) if wanted[-1] in self._held(top))
        for target in reversed(wanted):
            while item.node != target:
                item = self._held(item)[target]
        return item

    def nodes_in(self, item: Item) -> list[str]:
        return [name for member in item.members for name in (*self.constants_of.get(member, ()), member)]

    def _held(self, item: Item) -> dict[str, Item]:
        if item not in self._holders:
            self._holders[item] = {name: child for child in self.children(item) for name in child.members}
        return self._holders[item]

    def _cards(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name in self.graph and name not in self.row_of]

    def _adopt(self, parent: Item, children: list[Item]) -> None:
        self._children[parent] = children
        for child in children:
            child.parent = parent
            if child.node is None:
                child.id = f"{len(parent.trail())}:{child.members[0]}"

    def _leaf(self, name: str, prefix: str) -> Item:
        """A node that is a layer by itself goes by the layer's name, if its own only repeats its op."""
        label = self._path(name).removeprefix(prefix) or name
        layer, _, own = label.rpartition("/")
        is_layer = layer and name in self._paths and is_generated_name(own, self.graph[name].op)
        return Item(f"node:{name}", layer if is_layer else label, [name], node=name)

    def _path(self, name: str) -> str:
        return self._paths.get(name, name)

    def _functions(self, caller: str) -> dict[str, list[str]]:
        bodies = self._bodies.get(caller, {})
        return {function: cards for function, body in bodies.items() if (cards := self._cards(body))}

    def _function_items(self, caller: Item) -> list[Item]:
        functions = self._functions(caller.members[0])
        items = [
            Item("", name, cards, prefix=f"{self._path(caller.members[0])}/{name}/")
            for name, cards in functions.items()
        ]
        return self._scope_items(items[0]) if len(items) == 1 else items

    def _scope_items(self, group: Item) -> list[Item]:
        prefix = group.prefix if group.parts else self._shared_prefix(group.members)
        parts = group.parts or self._split(group.members, prefix)
        grouper = Grouper(parts, self.graph, self.opset, self.position)
        if group is self.root:
            parts = grouper.overview(narrow=self._has_lanes)
        else:
            parts = grouper.detail(may_fold_series=not group.is_series)
        return [self._item(part, prefix) for part in parts]

    def _item(self, part: Bunch, prefix: str) -> Item:
        if len(part.members) == 1:
            return self._leaf(part.members[0], prefix)
        if part.parts:
            return Item(
                "", part.label, part.members, prefix=prefix, parts=part.parts, is_series=part.is_series
            )
        return Item("", part.label, part.members, prefix=f"{part.scope}/")

    def _lanes(self, by_role: Mapping[str | None, list[str]]) -> list[Item]:
        """Gradients and updates, grouped by the part of the model that they belong to."""
        partners = self._partners(by_role.get(GRADIENTS, []), by_role.get(OPTIMIZER, []))
        lanes = []
        for role in filter(by_role.get, (GRADIENTS, OPTIMIZER)):
            groups = defaultdict(list)
            partner = next(filter(None, map(partners.get, by_role[role])), self.children(self.root)[-1])
            for name in by_role[role]:
                partner = partners.get(name, partner)  # one with no tie at all joins the node before it
                groups[partner].append(name)
            lane = Item(f"lane-{role}", role, by_role[role])
            self._adopt(
                lane, [self._lane_item(members, partner, role) for partner, members in groups.items()]
            )
            lanes.append(lane)
        return lanes

    def _lane_item(self, members: list[str], partner: Item, role: str) -> Item:
        item = self._leaf(members[0], f"{role}/") if len(members) == 1 else Item("", partner.label, members)
        item.beside = partner
        return item

    def _partners(self, gradients: Sequence[str], updates: Sequence[str]) -> dict[str, Item]:
        """A gradient goes by its name and an update by its variable. The rest follow their neighbours."""
        model = self._held(self.root)
        by_scope = {name.rpartition("/")[0]: item for name, item in model.items() if "/" in name} | model
        partners = {}
        for name in gradients:
            origin = differentiated(name)
            if item := by_scope.get(origin) or by_scope.get(origin.rpartition("/")[0]):
                partners[name] = item
        for name in updates:
            cards = (self.row_of.get(ref.node, ref.node) for ref in self.graph[name].inputs)
            if read := [card for card in cards if card in model]:
                partners[name] = model[read[0]]
        for name in gradients:
            if name not in partners:
                sources = self.graph[name].producers
                if found := [partners[source] for source in sources if source in partners]:
                    partners[name] = found[-1]
        for name in reversed([*gradients, *updates]):
            if name not in partners:
                near = [*(user.name for user in self.graph.consumers(name)), *self.graph[name].producers]
                if found := [partners[other] for other in near if other in partners]:
                    partners[name] = found[0]
        return partners

    def _split(self, members: Sequence[str], prefix: str) -> list[Bunch]:
        """By the next part of the path. Unlike the names of nodes, their paths may repeat."""
        scopes: dict[tuple[str, str], list[str]] = defaultdict(list)
        for name in members:
            path = self._path(name)
            end = path.find("/", len(prefix))
            scopes[(path, name) if end < 0 else (path[:end], "")].append(name)
        return [Bunch(scope.removeprefix(prefix), names, scope) for (scope, _), names in scopes.items()]

    def _shared_prefix(self, members: Sequence[str]) -> str:
        """The path of the innermost layer that holds them all."""
        shared = os.path.commonprefix(list(map(self._path, members)))  # noqa: RUF071 (these are not files)
        return shared[: shared.rfind("/") + 1]
