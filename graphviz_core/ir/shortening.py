"""Shortening names so that each keeps what tells it from its neighbours."""

import re
from collections import Counter
from collections.abc import Sequence

# A word with its number, and the separator after it: `stage_2_`, `conv4/`, `MatMul`.
WORD = re.compile(r"[^/_.]*(?:[_.]+\d+(?![^/_.]))*[/_.]*")
GAP = "…"
LONGEST_READ = 400  # letters, from the end of a name


def shortened(names: Sequence[str], longest: int) -> list[str]:
    """A long name loses its commonest words first, and of those the earliest."""
    split = [list(filter(None, WORD.findall(name[-LONGEST_READ:]))) for name in names]
    counts = Counter(word for words in split for word in set(map(_bare, words)))
    return [_cut(words, counts, longest) for words in split]


def _cut(words: list[str], counts: Counter[str], longest: int) -> str:
    kept, bare = list(words), list(map(_bare, words))
    letters = sum(map(len, bare))  # the text has at least so many, which spares joining it
    for index in sorted(range(len(words)), key=lambda index: -counts[bare[index]])[:-1]:
        if letters <= longest and len(_joined(kept)) <= longest:
            break
        kept[index] = GAP
        letters -= len(bare[index])
    return _joined(kept)


def _joined(words: Sequence[str]) -> str:
    return re.sub(f"[_.]?{GAP}+", GAP, "".join(words))


def _bare(word: str) -> str:
    return word.rstrip("/_.")
