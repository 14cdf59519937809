"""Gathering the children of a crowded scope into groups: by name, by repetition, or at narrow places."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from graphviz_core.ir.graphs import Graph
from graphviz_core.ops.opset import OpSet

FEW = 12  # so few parts need no grouping
MOST_IN_OVERVIEW = 32
MOST_IN_DETAIL = 60
LONGEST_SERIES = 20
LONGEST_SERIES_IN_ONE_COLUMN = 6
LOOSE_SIZE = 3  # cards; a scope so small is one operation, not a layer
LONGEST_SPAN = 22  # letters
MOST_LONE_VARIABLES = 3
RUNS = 16  # how many runs to aim for when there is nothing else to go by

_NUMBERED_STEM = re.compile(r"\d+[a-z]?(?=[_.-])")  # ends `conv2` and `conv2_block1` in `conv2_block1_bn`


@dataclass(eq=False)
class Part:
    """A node, a name scope or, if it has `parts`, a group of these."""

    label: str
    members: list[str]
    scope: str = ""
    parts: "list[Part] | None" = None
    is_series: bool = False


class Grouper:
    """Groups the parts of one scope. A group never has a path that leaves it and comes back."""

    def __init__(self, parts: list[Part], graph: Graph, opset: OpSet, position: Mapping[str, int]) -> None:
        self.parts = parts
        self.graph = graph
        self.opset = opset
        self.position = position
        self.sources: dict[Part, dict[Part, None]] = {}

    def overview(self, *, narrow: bool) -> list[Part]:
        """`narrow` is for a picture that cannot be wrapped into columns. Inputs always stay in sight."""
        inputs = [part for part in self.parts if self._is_input(part)]
        if len(inputs) > FEW:
            inputs = []
        self.parts = [part for part in self.parts if part not in inputs]
        self._gather(self._variables())
        if len(self.parts) + len(inputs) > FEW:
            self._gather(self._by_stem())
            self._gather(self._namesakes())
            self._gather(self._series(LONGEST_SERIES_IN_ONE_COLUMN if narrow else LONGEST_SERIES))
        if len(self.parts) > FEW - 2:
            self._gather(self._glue())
        return inputs + self._at_most(MOST_IN_OVERVIEW)

    def detail(self, *, may_fold_series: bool) -> list[Part]:
        if len(self.parts) > FEW:
            self._gather(self._by_stem())
            self._gather(self._series(LONGEST_SERIES) if may_fold_series else [])
        return self._at_most(MOST_IN_DETAIL)

    def _is_input(self, part: Part) -> bool:
        return len(part.members) == 1 and self.opset.traits(self.graph[part.members[0]]).input

    def _at_most(self, most: int) -> list[Part]:
        if len(self.parts) <= most:
            return self.parts
        self._link()
        return self._runs()

    def _gather(self, groups: Sequence[Part]) -> None:
        if not groups:
            return
        self._link()
        sound = [group for group in groups if self._is_convex(group.parts or [])]
        owner = {part: group for group in sound for part in group.parts or ()}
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
        shared = set.intersection(*map(set, stems.values()))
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
        return [self._group(_span(parts), parts) for parts in by_op.values() if len(parts) > FEW // 2]

    def _variables(self) -> list[Part]:
        """A saved model keeps its variables outside its layers, where they would make one long row."""

        def only_stores(part: Part) -> bool:
            traits = [self.opset.traits(self.graph[name]) for name in part.members[:MOST_IN_DETAIL]]
            return any(each.variable for each in traits) and all(
                each.variable or each.identity or each.reads_variable for each in traits
            )

        stores = list(filter(only_stores, self.parts))
        are_many = MOST_LONE_VARIABLES < len(stores) < len(self.parts)
        return [self._group("variables", stores)] if are_many else []

    def _glue(self) -> list[Part]:
        """Where a model is mostly large scopes, the few loose nodes that hang together between them."""
        loose = dict.fromkeys(part for part in self.parts if len(part.members) <= LOOSE_SIZE)
        if 4 * sum(len(part.members) for part in loose) > sum(len(part.members) for part in self.parts):
            return []
        self._link()
        clumps = {part: [part] for part in loose}
        for part in loose:
            for source in self.sources[part]:
                if source in loose and clumps[source] is not clumps[part]:
                    small, large = sorted((clumps[source], clumps[part]), key=len)
                    large += small
                    clumps |= dict.fromkeys(small, large)
        distinct = [self._latest_last(clump) for part, clump in clumps.items() if clump[0] is part]
        return [self._group(_span(clump), clump) for clump in distinct if len(clump) > 2]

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
        return [self._group(_span([part for part in run if self.sources[part]] or run), run) for run in runs]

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

    def _latest_last(self, parts: Iterable[Part]) -> list[Part]:
        return sorted(parts, key=lambda part: self.position[part.members[-1]])


def _span(parts: Sequence[Part]) -> str:
    both_ends = f"{parts[0].label} … {parts[-1].label}"
    return both_ends if len(both_ends) <= LONGEST_SPAN else f"up to {parts[-1].label}"
