"""Keeping a picture small: groups that are only for the eye, where a layer has too many parts to draw."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from graphviz_core.analysis.layers.structure import count_crossings
from graphviz_core.analysis.layers.titles import is_generated_name, op_list
from graphviz_core.ir.graphs import Graph
from graphviz_core.ops.opset import OpSet

MOST_IN_OVERVIEW = 28
MOST_IN_DETAIL = 60
LONGEST_SERIES = 18
LONGEST_SERIES_IN_ONE_COLUMN = 6
MOST_LONE_WEIGHTS = 3
MOST_LONE_INPUTS = 4
MOST_NAMED_INPUTS = 6
RUNS = 16  # how many runs to aim for


@dataclass(eq=False)
class Bunch:
    """A node, a layer or, if it has `parts`, a group of these."""

    label: str
    members: list[str]
    scope: str = ""
    parts: "list[Bunch] | None" = None
    is_series: bool = False


class Grouper:
    """Groups the parts of one layer."""

    def __init__(self, parts: list[Bunch], graph: Graph, opset: OpSet, position: Mapping[str, int]) -> None:
        self.parts = parts
        self.graph = graph
        self.opset = opset
        self.position = position

    def overview(self, *, narrow: bool) -> list[Bunch]:
        """`narrow` is for a picture that cannot be wrapped into columns. Inputs always stay in sight."""
        inputs = [part for part in self.parts if self._is_input(part)]
        self.parts = [part for part in self.parts if not self._is_input(part)]
        self._replace(self._lone_weights())
        self._replace(self._series(LONGEST_SERIES_IN_ONE_COLUMN if narrow else LONGEST_SERIES))
        return self._few_inputs(inputs) + self._at_most(MOST_IN_OVERVIEW)

    def detail(self, *, may_fold_series: bool) -> list[Bunch]:
        self._replace(self._series(LONGEST_SERIES) if may_fold_series else [])
        return self._at_most(MOST_IN_DETAIL)

    def _is_input(self, part: Bunch) -> bool:
        return len(part.members) == 1 and self.opset.traits(self.graph[part.members[0]]).input

    def _few_inputs(self, inputs: list[Bunch]) -> list[Bunch]:
        """Of many, the numbered ones become a group, such as a decoder's cache. Of very many, all do."""
        numbered = [part for part in inputs if re.search(r"\d", part.label)]
        grouped = inputs if len(inputs) - len(numbered) > MOST_NAMED_INPUTS else numbered
        if len(inputs) <= MOST_LONE_INPUTS or len(grouped) < 2:
            return inputs
        stem = os.path.commonprefix([part.label for part in grouped])  # noqa: RUF071 (these are not paths)
        lone = [] if grouped is inputs else [part for part in inputs if not re.search(r"\d", part.label)]
        return [*lone, self._group(f"{stem}…" if stem else "inputs", grouped)]

    def _replace(self, groups: Sequence[Bunch]) -> None:
        owner = {part: group for group in groups for part in group.parts or ()}
        self.parts = list(dict.fromkeys(owner.get(part, part) for part in self.parts))

    def _group(self, label: str, parts: list[Bunch], *, is_series: bool = False) -> Bunch:
        members = sorted((name for part in parts for name in part.members), key=self.position.__getitem__)
        return Bunch(label, members, parts=parts, is_series=is_series)

    def _series(self, longest: int) -> list[Bunch]:
        """Of `h0` to `h43`, the first and the last stay in sight and the others become one."""
        series = defaultdict(list)
        for part in self.parts:
            numbered = re.fullmatch(r"(.*\D)(\d{1,9})", part.label)
            if numbered and len(part.members) > 1:
                series[numbered[1]].append((int(numbered[2]), part))
        long = [sorted(found, key=lambda pair: pair[0]) for found in series.values() if len(found) > longest]
        middles = [[part for _, part in found[1:-1]] for found in long]
        return [self._group(_span(parts), parts, is_series=True) for parts in middles]

    def _lone_weights(self) -> list[Bunch]:
        """Those that no layer reads would make one long row."""

        def only_stores(part: Bunch) -> bool:
            traits = [self.opset.traits(self.graph[name]) for name in part.members[:MOST_IN_DETAIL]]
            if all(each.implicit and not each.result for each in traits):
                return True
            return any(each.variable for each in traits) and all(
                each.variable or each.identity or each.reads_variable for each in traits
            )

        stores = list(filter(only_stores, self.parts))
        label = "unused weights" if self.opset.names_values else "variables"
        return [self._group(label, stores)] if MOST_LONE_WEIGHTS < len(stores) < len(self.parts) else []

    def _at_most(self, most: int) -> list[Bunch]:
        """Cut the run order where the fewest tensors cross."""
        if len(self.parts) <= most:
            return self.parts
        order = sorted(self.parts, key=lambda part: self.position[part.members[-1]])
        index = {name: number for number, part in enumerate(order) for name in part.members}
        last_read = list(range(len(order)))
        for name, number in index.items():
            for source in (index[ref.node] for ref in self.graph[name].inputs if ref.node in index):
                last_read[source] = max(last_read[source], number)
        crossing = count_crossings(enumerate(last_read), len(order))
        length = max(len(order) // RUNS, 3)
        cuts = [0]
        while len(order) - cuts[-1] > 2 * length:
            start = cuts[-1]
            choices = range(start + (length + 1) // 2, start + 2 * length)
            cuts.append(min(choices, key=lambda cut: (crossing[cut], abs(cut - start - length))))
        runs = [order[start:stop] for start, stop in pairwise([*cuts, len(order)])]
        return [self._group(self._title(run), run) for run in runs]

    def _title(self, parts: Sequence[Bunch]) -> str:
        """By the names that an author chose or, if there are none, by what the nodes mostly do."""
        named = [part for part in parts if not self._is_unnamed_node(part)]
        if named:
            return _span(named) if len(named) > 1 else f"around {named[0].label}"
        return op_list((self.graph[part.members[0]] for part in parts), self.opset)

    def _is_unnamed_node(self, part: Bunch) -> bool:
        return len(part.members) == 1 and is_generated_name(part.label, self.graph[part.members[0]].op)


def _span(parts: Sequence[Bunch]) -> str:
    return f"{parts[0].label} … {parts[-1].label}"
