"""The groups that flat names spell out, as `conv4_block1_bn` spells `conv4` and then `block1`."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby

from graphviz_core.analysis.layers.dataflow import Dataflow
from graphviz_core.analysis.layers.parts import FEW, Edges, Part, grouped
from graphviz_core.analysis.layers.titles import is_generated, kind_of

MOST_OVERLAP = 16  # groups that run at once; more are no stages, and would be slow to check
SEPARATORS = "_.-"
NUMBERED = re.compile(r"(?P<word>\D*[^\W\d_]\D*)(?P<number>\d+)(?P<letter>[a-z]?)(?=[_.-]|$)")
DIMENSIONS = re.compile(r"(?<=[a-z])[123]d(?=[_.-]|$)")  # the end of `conv2d`
WORD = re.compile(r"[^\W\d_]{2,}(?=[_.-])")


def drop_prefixes(parts: Sequence[Part], prefixes: Sequence[str]) -> None:
    """Authors often start the names of layers with the name of their model."""
    for prefix in prefixes:
        for part in parts:
            if part.label.startswith(prefix) and re.match(r"[_.-][^\W\d_]", part.label[len(prefix) :]):
                part.label = part.label[len(prefix) + 1 :]


def group_by_stem(parts: Sequence[Part], flow: Dataflow) -> list[Part]:
    """The groups among some siblings. The labels of their parts lose the stem."""
    named = [part for part in parts if part.parts or not is_generated(part, flow)]
    _drop_shared_stem(named)
    lettered = _lettered_words(named)
    members: dict[str, list[Part]] = defaultdict(list)
    for part in named:
        if stem := _numbered_stem(part.label, lettered):
            members[stem].append(part)
    if len(parts) > FEW:
        numbered = {part for found in members.values() if _differ_in_kind(found) for part in found}
        members |= _runs_of_one_word(parts, set(named) - numbered)
    members = {
        stem: found for stem, found in members.items() if _differ_in_kind(found) and len(found) < len(parts)
    }
    groups = []
    for stem, found in _unbroken(members, parts, flow).items():
        groups.append(grouped(stem, "stem", found, flow))
        for part in found:
            part.label = _without(stem, part.label)
    return groups


def _drop_shared_stem(parts: Sequence[Part]) -> None:
    stems = {_numbered_stem(part.label, {}) for part in parts}
    if len(stems) == 1 and (stem := stems.pop()) and _differ_in_kind(parts):
        for part in parts:
            part.label = _without(stem, part.label)


def _unbroken(
    members: Mapping[str, list[Part]], parts: Sequence[Part], flow: Dataflow
) -> dict[str, list[Part]]:
    """The groups that no path leaves, for a named part, only to come back."""
    index = {part: number for number, part in enumerate(parts)}
    spans = {stem: parts[index[found[0]] : index[found[-1]]] for stem, found in members.items()}
    if not members or sum(map(len, spans.values())) > MOST_OVERLAP * len(parts):
        return {}
    edges = Edges(parts, flow)

    def is_broken(inside: set[Part], span: Sequence[Part]) -> bool:
        after = set(inside)
        astray: set[Part] = set()  # what a path reaches by way of a named part outside
        for part in span:
            if part not in inside and not after.isdisjoint(edges.sources[part]):
                after.add(part)
                if not is_generated(part, flow) or not astray.isdisjoint(edges.sources[part]):
                    astray.add(part)
        return any(not astray.isdisjoint(edges.sources[part]) for part in inside)

    return {stem: found for stem, found in members.items() if not is_broken(set(found), spans[stem])}


def _lettered_words(parts: Sequence[Part]) -> dict[str, bool]:
    """The words whose numbers go on with letters, as in `block2a`, and whether they have several numbers."""
    letters, numbers = defaultdict(set), defaultdict(set)
    for part in parts:
        if (found := NUMBERED.match(part.label)) and found["letter"]:
            letters[found["word"]].add(found["letter"])
            numbers[found["word"]].add(found["number"])
    return {word: len(numbers[word]) > 1 for word, found in letters.items() if len(found) > 1}


def _numbered_stem(label: str, lettered: Mapping[str, bool]) -> str | None:
    found = NUMBERED.match(label)
    if found and found["word"] in lettered:
        return found["word"] + found["number"] if lettered[found["word"]] else found[0]
    found = NUMBERED.match(DIMENSIONS.sub("xx", label))
    return found and label[: found.end()]


def _runs_of_one_word(parts: Sequence[Part], free: set[Part]) -> dict[str, list[Part]]:
    """A word such as `stem` or `head` says less than a number, so its parts must follow each other."""

    def first_word(part: Part) -> str:
        word = WORD.match(part.label) if part in free and kind_of(part) == part.label else None
        return word[0] if word else ""

    runs = [list(run) for word, run in groupby(parts, first_word) if word]
    return {_shared_words(run): run for run in runs if len(run) > 1}


def _shared_words(parts: Sequence[Part]) -> str:
    shared = os.path.commonprefix([part.label for part in parts])  # noqa: RUF071 (these are not paths)
    return re.sub(r"[_.-]+[^_.-]*$", "", shared)


def _differ_in_kind(parts: Sequence[Part]) -> bool:
    """`dense_1` and `dense_2` are two of a kind, and no parts of a `dense`."""
    return len(set(map(kind_of, parts))) > 1


def _without(stem: str, label: str) -> str:
    """A bare number says too little, so `fc1_1` keeps its stem."""
    rest = label.removeprefix(stem).lstrip(SEPARATORS)
    return rest if re.search(r"[^\W\d_]", rest) and label[len(stem)] in SEPARATORS else label
