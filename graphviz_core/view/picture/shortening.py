"""Shortening names so that each keeps what tells it from its neighbours."""

import re
from collections import Counter
from collections.abc import Sequence

# A word with its number, and the separator after it: `stage_2_`, `conv4/`, `MatMul`.
WORD = re.compile(r"[^/_.]*(?:[_.]+\d+(?![^/_.]))*[/_.]*")
GAP = "…"


def shortened(names: Sequence[str], longest: int) -> list[str]:
    """A long name loses its commonest words first, and of those the earliest."""
    split = [list(filter(None, WORD.findall(name))) for name in names]
    counts = Counter(word for words in split for word in set(map(_bare, words)))
    return [_cut(words, counts, longest) for words in split]


def _cut(words: list[str], counts: Counter[str], longest: int) -> str:
    kept = list(words)
    order = sorted(range(len(words)), key=lambda index: -counts[_bare(words[index])])
    length = sum(map(len, words))
    for index in order[:-1]:
        if length <= longest:
            break
        length -= (
            len(words[index])
            - 1
            + [*kept[max(index - 1, 0) : index], *kept[index + 1 : index + 2]].count(GAP)
        )
        kept[index] = GAP
    return re.sub(f"[_.]?{GAP}+", GAP, "".join(kept))


def _bare(word: str) -> str:
    return word.rstrip("/_.")
