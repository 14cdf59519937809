"""Finding the prefix that inlining or importing has put before the names of a graph."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

MAX_DEPTH = 8  # of the scopes that a tool may add


def pair_under_prefixes(old: Collection[str], new: Collection[str], least: int) -> dict[str, str]:
    """From new names to old, if at least so many pair up once one outer scope is exchanged for another."""
    scopes: defaultdict[str, list[str]] = defaultdict(list)
    for name in old:
        for scope, rest in _cuts(name):
            scopes[rest].append(scope)
    votes = Counter(
        (scopes[rest][0], scope)
        for name in new
        for scope, rest in _cuts(name)
        if len(scopes.get(rest, ())) == 1
    )
    for (was, now), _ in votes.most_common(1):
        renamed = {name: was + name.removeprefix(now) for name in new if name.startswith(now)}
        pairs = {name: former for name, former in renamed.items() if former in old}
        if was != now and len(pairs) >= least:
            return pairs
    return {}


def _cuts(name: str) -> Iterator[tuple[str, str]]:
    """Each way to tell a scope from the rest, starting with no scope."""
    starts = [0, *(place + 1 for place, letter in enumerate(name) if letter == "/")]
    return ((name[:start], name[start:]) for start in starts[:MAX_DEPTH])
