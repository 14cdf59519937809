"""Shortening names so that each keeps what tells it from its neighbours."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

# A word with its number, and the separator after it: `stage_2_`, `conv4/`, `MatMul`.
WORD = re.compile(r"[^/_.]*(?:[_.]+\d+(?![^/_.]))*[/_.]*")
GAP = "…"
MOST_WORDS = 24  # that are read, from the end of a name


def shortened(names: Sequence[str], longest: int) -> list[str]:
    """A long name loses its commonest words first, but none that it needs to differ from the others."""
    split = [_words(name) for name in names]
    holders: dict[str, set[int]] = defaultdict(set)  # of each word
    for index, words in enumerate(split):
        for word in words:
            holders[_bare(word)].add(index)
    return [_cut(words, holders, longest) for words in split]


def _words(name: str) -> list[str]:
    words = list(filter(None, WORD.findall(name)))
    return words if len(words) <= MOST_WORDS else [GAP, *words[-MOST_WORDS:]]


def _cut(words: list[str], holders: Mapping[str, set[int]], longest: int) -> str:
    def count_alike(kept: Iterable[str]) -> int:
        rarest, *others = sorted((holders[_bare(word)] for word in kept), key=len)
        return len(rarest.intersection(*others))

    kept, text = dict(enumerate(words)), "".join(words)
    for index in sorted(kept, key=lambda index: -len(holders[_bare(words[index])])):
        if len(text) <= longest or len(kept) == 1:
            break
        fewer = {place: word for place, word in kept.items() if place != index}
        if count_alike(fewer.values()) == count_alike(words):
            kept = fewer
            text = re.sub(f"[_.]?{GAP}+", GAP, "".join(kept.get(place, GAP) for place in range(len(words))))
    return text


def _bare(word: str) -> str:
    return word.rstrip("/_.")
