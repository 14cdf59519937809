"""Choosing one side of every branch, so that two sides that never run together are not added up."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from graphviz_core.analysis.structure.frames import TOP, Branch, Region
from graphviz_core.ir.nodes import Ref


def heaviest_path(
    names: Iterable[str], places: Mapping[str, Region], weigh: Callable[[Sequence[str]], tuple[int, ...]]
) -> list[str]:
    """The nodes that run if every predicate picks its heavier side, in the order given."""
    names = list(names)
    if not places:
        return names
    groups: defaultdict[frozenset[Branch], list[str]] = defaultdict(list)
    for name in names:
        groups[places.get(name, TOP).branches].append(name)
    sides: defaultdict[Ref, defaultdict[int, list[frozenset[Branch]]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for branches in sorted(groups, key=len):
        for predicate, port in sorted(branches):
            sides[predicate][port].append(branches)

    # Inner predicates were met last and go first, so that an outer side is weighed by its own worst case.
    for ports in reversed(sides.values()):
        if len(ports) > 1:
            weights = {
                port: weigh([name for branches in side for name in groups[branches]])
                for port, side in ports.items()
            }
            for port in ports.keys() - {max(weights, key=weights.__getitem__)}:
                groups.update((branches, []) for branches in ports[port])
    return [name for name in names if groups[places.get(name, TOP).branches]]
