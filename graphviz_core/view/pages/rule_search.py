"""Finding rules by the words that someone types."""

import re
from collections.abc import Iterable

from graphviz_core.rules.declaration import Rule


def find_rules(rules: Iterable[Rule], typed: str) -> list[str]:
    """The names of those that have every word, in any order. A match in the name counts most."""
    wanted = _words(typed)
    ranks = {rule.name: rank for rule in rules if (rank := _rank(rule, wanted)) is not None}
    return sorted(ranks, key=lambda name: (ranks[name], name))


def _rank(rule: Rule, wanted: list[str]) -> int | None:
    if _words(rule.name) == wanted:
        return 0
    text = ""
    for rank, part in enumerate([rule.name, " ".join([rule.title, *rule.ops]), rule.summary], 1):
        text += f" {part.lower()}"
        if all(word in text for word in wanted):
            return rank
    return None


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())
