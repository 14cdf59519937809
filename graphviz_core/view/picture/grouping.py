"""Gathering the children of a crowded scope into groups: by name, by repetition, or at narrow places."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node
from graphviz_core.ops.opset import OpSet

FEW = 12  # so few parts need no grouping
MOST_IN_OVERVIEW = 32
MOST_IN_DETAIL = 60
LONGEST_SERIES = 20
LONGEST_SERIES_IN_ONE_COLUMN = 6
LOOSE_SIZE = 3  # cards; a scope so small is one operation, not a layer
LONGEST_SPAN, LONGEST_OP_LIST = 22, 14  # letters
MOST_LONE_VARIABLES = 3
MOST_LONE_INPUTS = 4
MOST_BARE = 0.9  # of the nodes; if there are more outside any scope, the scopes say little
FEW_BARE = 0.05  # so few would take a picture's room from the scopes that are nearly all of it
RUNS = 16  # how many runs to aim for when there is nothing else to go by

HEAVY_FAMILIES = ("convolution", "matrix")

_NUMBERED_STEM = re.compile(r"\d+[a-z]?(?=[_.-])")  # ends `conv2` and `conv2_block1` in `conv2_block1_bn`


@dataclass(eq=False)
class Part:
    """A node, a name scope or, if it has `parts`, a group of these."""

    label: str
    members: list[str]
    scope: str = ""
    parts: "list[Part] | None" = None
    is_series: bool = False
    is_run: bool = False  # a group that has no name of its own
    is_bare: bool = False  # a node directly in the scope


class Grouper:
    """Groups the parts of one scope. No path from node to node leaves a group and comes back."""

    def __init__(self, parts: list[Part], graph: Graph, opset: OpSet, position: Mapping[str, int]) -> None:
        self.parts = parts
        self.graph = graph
        self.opset = opset
        self.position = position
        self.sources: dict[Part, dict[Part, None]] = {}

    def overview(self, *, narrow: bool) -> list[Part]:
        """`narrow` is for a picture that cannot be wrapped into columns. Inputs always stay in sight."""
        inputs = [part for part in self.parts if self._is_input(part)]
        self.parts = [part for part in self.parts if not self._is_input(part)]
        self._gather(self._variables())
        if len(self.parts) + len(inputs) > FEW:
            self._gather(self._by_stem())
            self._replace(self._between_scopes(MOST_BARE))
            self._gather(self._namesakes())
            self._gather(self._series(LONGEST_SERIES_IN_ONE_COLUMN if narrow else LONGEST_SERIES))
        if len(self.parts) > FEW - 2:
            self._gather(self._glue())
        return self._few_inputs(inputs) + self._at_most(MOST_IN_OVERVIEW)

    def detail(self, *, may_fold_series: bool) -> list[Part]:
        if len(self.parts) > FEW:
            self._gather(self._by_stem())
            self._gather(self._series(LONGEST_SERIES) if may_fold_series else [])
        self._replace(self._between_scopes(MOST_BARE if len(self.parts) > 2 * FEW else FEW_BARE))
        return self._at_most(MOST_IN_DETAIL)

    def _is_input(self, part: Part) -> bool:
        return len(part.members) == 1 and self.opset.traits(self.graph[part.members[0]]).input

    def _few_inputs(self, inputs: list[Part]) -> list[Part]:
        """Of many, the numbered ones become a group, such as a decoder's cache. Of very many, all do."""
        numbered = [part for part in inputs if re.search(r"\d", part.label)]
        grouped = inputs if len(inputs) - len(numbered) > FEW else numbered
        if len(inputs) <= MOST_LONE_INPUTS or len(grouped) < 2:
            return inputs
        stem = os.path.commonprefix([part.label for part in grouped])  # noqa: RUF071 (these are not paths)
        lone = [] if grouped is inputs else [part for part in inputs if not re.search(r"\d", part.label)]
        return [*lone, self._group(f"{stem}…" if stem else "inputs", grouped)]

    def _at_most(self, most: int) -> list[Part]:
        if len(self.parts) <= most:
            return self.parts
        self._link()
        return self._runs()

    def _gather(self, groups: Sequence[Part]) -> None:
        if not groups:
            return
        self._link()
        self._replace([group for group in groups if self._is_convex(group.parts or [])])

    def _replace(self, groups: Sequence[Part]) -> None:
        owner = {part: group for group in groups for part in group.parts or ()}
        self.parts = list(dict.fromkeys(owner.get(part, part) for part in self.parts))

    def _link(self) -> None:
        holder = {name: part for part in self.parts for name in part.members}
        self.sources = {part: {} for part in self.parts}
        for name, part in holder.items():
            for ref in self.graph[name].inputs:
                if (source := holder.get(ref.node, part)) is not part:
                    self.sources[part][source] = None

    def _is_convex(self, parts: Sequence[Part]) -> bool:
        inside = set(parts)
        seen = {source for part in parts for source in self.sources[part]} - inside
        pending = list(seen)
        while pending:
            for source in self.sources[pending.pop()]:
                if source in inside:
                    return False
                if source not in seen:
                    seen.add(source)
                    pending.append(source)
        return True

    def _group(self, label: str, parts: list[Part], *, is_series: bool = False) -> Part:
        members = sorted((name for part in parts for name in part.members), key=self.position.__getitem__)
        return Part(label, members, parts=parts, is_series=is_series)

    def _by_stem(self) -> list[Part]:
        """`conv2_block1_bn` goes with `conv2_block2_relu`, under the first stem that not all parts share."""
        stems = {
            part: [part.label[: found.end()] for found in _NUMBERED_STEM.finditer(part.label)]
            for part in self.parts
        }
        shared = set.intersection(*map(set, stems.values())) if stems else set()
        groups = defaultdict(list)
        for part, own in stems.items():
            if stem := next((stem for stem in own if stem not in shared), None):
                groups[stem].append(part)
        if len(groups) > MOST_IN_DETAIL:
            return []
        return [self._group(stem, parts) for stem, parts in groups.items() if len(parts) > 1]

    def _series(self, longest: int) -> list[Part]:
        """Of `h0` to `h43`, the first and the last stay in sight and the others become one."""
        series = defaultdict(list)
        for part in self.parts:
            numbered = re.fullmatch(r"(.*\D)(\d{1,9})", part.label)
            if numbered and len(part.members) > 1:
                series[numbered[1]].append((int(numbered[2]), part))
        long = [sorted(found, key=lambda pair: pair[0]) for found in series.values() if len(found) > longest]
        middles = [[part for _, part in found[1:-1]] for found in long]
        return [self._group(_span(parts), parts, is_series=True) for parts in middles]

    def _namesakes(self) -> list[Part]:
        """Nodes that nobody named, such as `Assign` to `Assign_9`."""
        by_op = defaultdict(list)
        for part in self.parts:
            op = self.graph[part.members[-1]].op
            if len(part.members) == 1 and part.label.rstrip("_0123456789") == op:
                by_op[op].append(part)
        return [self._run(parts) for parts in by_op.values() if len(parts) > FEW // 2]

    def _variables(self) -> list[Part]:
        """A saved model keeps its variables outside its layers, where they would make one long row."""

        def only_stores(part: Part) -> bool:
            traits = [self.opset.traits(self.graph[name]) for name in part.members[:MOST_IN_DETAIL]]
            if all(each.implicit and not each.result for each in traits):
                return True  # a weight that nothing reads, or it would be a row
            return any(each.variable for each in traits) and all(
                each.variable or each.identity or each.reads_variable for each in traits
            )

        stores = list(filter(only_stores, self.parts))
        are_many = MOST_LONE_VARIABLES < len(stores) < len(self.parts)
        return (
            [self._group("unused weights" if self.opset.names_values else "variables", stores)]
            if are_many
            else []
        )

    def _between_scopes(self, most_bare: float) -> list[Part]:
        """The bare nodes that come after equally many scopes, such as those that build a mask."""
        holder = {name: part for part in self.parts for name in part.members}
        bare = [part for part in self.parts if part.is_bare]
        working = [part.is_bare for name, part in holder.items() if self.graph[name].inputs]
        if not FEW // 2 < sum(working) <= most_bare * len(working):
            return []
        depths, levels = self._depths(holder), defaultdict(list)
        for part in self._latest_last(bare):
            levels[depths[part.members[0]]].append(part)
        return [
            self._run(parts) for parts in levels.values() if len(parts) > 1 + any(map(self._is_named, parts))
        ]

    def _depths(self, holder: Mapping[str, Part]) -> dict[str, int]:
        """How many scopes a way to each node leaves at most. What follows none goes with its first reader."""
        order = sorted(holder, key=self.position.__getitem__)
        depths = dict.fromkeys(order, 0)
        readers = defaultdict(list)
        for name in order:
            for source in filter(holder.__contains__, self.graph[name].producers):
                leaves = not holder[source].is_bare and holder[source] is not holder[name]
                depths[name] = max(depths[name], depths[source] + leaves)
                readers[source].append(name)
        for name in reversed(order):
            if holder[name].is_bare and not depths[name]:
                depths[name] = min((depths[reader] for reader in readers[name]), default=0)
        return depths

    def _glue(self) -> list[Part]:
        """Where a model is mostly large scopes, the few loose nodes that hang together between them."""
        loose = dict.fromkeys(part for part in self.parts if len(part.members) <= LOOSE_SIZE)
        if 4 * sum(len(part.members) for part in loose) > sum(len(part.members) for part in self.parts):
            return []
        heavy = [part for part in loose if self._heavy_nodes([part])]
        for part in heavy if len(heavy) <= FEW // 2 else ():  # a few small layers may hold most of the cost
            del loose[part]
        self._link()
        clumps = {part: [part] for part in loose}
        for part in loose:
            for source in self.sources[part]:
                if source in loose and clumps[source] is not clumps[part]:
                    small, large = sorted((clumps[source], clumps[part]), key=len)
                    large += small
                    clumps |= dict.fromkeys(small, large)
        distinct = [self._latest_last(clump) for part, clump in clumps.items() if clump[0] is part]
        return [self._run(clump) for clump in distinct if len(clump) > 2]

    def _runs(self) -> list[Part]:
        """Cut the run order where the fewest tensors cross, as they do between the blocks of a network."""
        order = self._depth_first()
        index = {part: number for number, part in enumerate(order)}
        readers = defaultdict(list)
        for part in order:
            for source in self.sources[part]:
                readers[source].append(index[part])
        change = [0] * (len(order) + 1)
        for source, places in readers.items():
            change[index[source] + 1] += 1
            change[max(*places, index[source]) + 1] -= 1
        crossing = list(accumulate(change))
        length = max(len(order) // RUNS, 6)
        cuts = [0]
        while len(order) - cuts[-1] > 2 * length:
            start = cuts[-1]
            choices = range(start + length // 2, start + 2 * length)
            forks = {cut: len(readers[order[cut - 1]]) > 1 for cut in choices}
            cuts.append(min(choices, key=lambda cut: (crossing[cut], -forks[cut], abs(cut - start - length))))
        runs = [order[start:stop] for start, stop in pairwise([*cuts, len(order)])]
        return [self._run(run, [part for part in run if self.sources[part]]) for run in runs]

    def _depth_first(self) -> list[Part]:
        """Each part right after what it reads, so that weights and branches stay with their consumers."""
        read = {source for sources in self.sources.values() for source in sources}
        order: list[Part] = []
        seen: set[Part] = set()
        pending = [
            (part, False)
            for part in sorted(self.parts, key=lambda part: (part in read, not self.sources[part]))[::-1]
        ]
        while pending:
            part, is_ready = pending.pop()
            if is_ready:
                order.append(part)
            elif part not in seen:
                seen.add(part)
                pending += [
                    (part, True),
                    *((source, False) for source in self._latest_last(self.sources[part])),
                ]
        return order

    def _run(self, parts: list[Part], titled_by: Sequence[Part] = ()) -> Part:
        return replace(self._group(self._title(titled_by or parts), parts), is_run=True)

    def _title(self, parts: Sequence[Part]) -> str:
        """By the names that an author chose or, if there are none, by what the nodes mostly do."""
        named = [part for part in _unpacked(parts) if self._is_named(part)]
        if len(named) > 1:
            return _span(named)
        if named and len(around := f"around {named[0].label}") <= LONGEST_SPAN:
            return around
        nodes = [self.graph[name] for part in parts for name in part.members]
        heavy = self._heavy_nodes(parts)
        counts = Counter(node.op.rpartition(".")[2] for node in heavy or nodes).most_common()
        words = [f"{count}× {op}" if heavy or len(counts) == 1 else op for op, count in counts]
        shown = words[:2] if len(", ".join(words[:2])) <= LONGEST_OP_LIST else words[:1]
        return ", ".join(shown) + "…" * (len(shown) < len(words))

    def _heavy_nodes(self, parts: Iterable[Part]) -> list[Node]:
        nodes = (self.graph[name] for part in parts for name in part.members)
        return [node for node in nodes if self.opset.traits(node).family in HEAVY_FAMILIES]

    def _is_named(self, part: Part) -> bool:
        """Unlike `Conv_12`, `node_add_3`, `228`, or `add_1` for an AddV2."""
        stem, op = (
            re.sub(r"[\W\d_]", "", text).lower() for text in (part.label, self.graph[part.members[0]].op)
        )
        is_generated = (
            stem in ("", op.removesuffix("v")) or stem.endswith(op) or part.label.startswith("node_")
        )
        return not (part.is_bare and is_generated)

    def _latest_last(self, parts: Iterable[Part]) -> list[Part]:
        return sorted(parts, key=lambda part: self.position[part.members[-1]])


def _unpacked(parts: Iterable[Part]) -> list[Part]:
    return [inner for part in parts for inner in (_unpacked(part.parts or ()) if part.is_run else [part])]


def _span(parts: Sequence[Part]) -> str:
    both_ends = f"{parts[0].label} … {parts[-1].label}"
    return both_ends if len(both_ends) <= LONGEST_SPAN else f"up to {parts[-1].label}"
