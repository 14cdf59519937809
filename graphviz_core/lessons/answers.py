"""Reading what a student or a teacher types: names, counts, shapes and values. None of it is evaluated."""

import re
from collections.abc import Mapping

from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.shapes import Dims
from graphviz_core.ir.sizes import Size
from graphviz_core.lessons.formulas import read_formulas

NOTHING = "nothing"  # an empty list of names
BOUNDS = ("over", "under")
VALUE_WORDS = {"−": "-", "∞": "inf", "true": "1", "false": "0"}


def read_names(text: str) -> list[str]:
    return [] if text == NOTHING else text.replace(",", " ").split()


def read_values(text: str) -> list[float]:
    """The elements of a tensor, flattened. An element may be a fraction."""
    text = re.sub("|".join(VALUE_WORDS), lambda word: VALUE_WORDS[word[0]], text.lower())
    elements = re.findall(r"[^][(),\s]+", re.sub(r"\s*/\s*", "/", text))
    try:
        values = [float(top) / float(bottom or 1) for top, _, bottom in (e.partition("/") for e in elements)]
    except (ValueError, ZeroDivisionError):
        values = []
    if not values:
        raise FoldlensError("Write a number such as 2.5, inf or nan, or a list such as [1, 2].")
    return values


def split_bound(text: str) -> tuple[str, str]:
    """`over`, `under` or nothing, and the count that follows."""
    bound, _, count = text.partition(" ")
    return (bound, count) if bound in BOUNDS else ("", text)


def read_count(text: str, symbols: Mapping[str, Size]) -> Size:
    """A whole number or a formula, with or without its unit."""
    advice = "Write a whole number such as 1200, or a product such as 2*20*30."
    digits_joined = re.sub(r"(?<=\d)[, ](?=\d{3}\b)", "", text)
    without_unit = re.sub(r"(?i)(?<![a-z_])(flops?|ops|operations|bytes)$", "", digits_joined)
    sizes = read_formulas(without_unit, symbols, advice)
    if len(sizes) != 1:
        raise FoldlensError(advice)
    return sizes[0]


def read_shapes(text: str, symbols: Mapping[str, Size]) -> list[Dims]:
    """What it can mean, the likeliest first: `6×4` is a shape as an edge shows it, or else one size."""
    example = f"[2*{next(iter(symbols))}, 5]" if symbols else "[2, 5]"
    advice = f"Write the sizes between commas, as in {example}."
    if re.search(r"\?|None|[\[(,]\s*-1\b(?!\s*[-+*])", text) and symbols:
        raise FoldlensError(f"An open size has a name here: {' or '.join(symbols)}. {advice}")
    sizes = re.sub(r"^\w+ ?(?=\[)", "", text)  # without a dtype, as in f32[6, 4]
    as_edge = sizes if re.search(r"[,\[]", sizes) else re.sub(r"×| x |(?<=\d)x(?=\d)", ",", sizes)
    return [read_formulas(reading, symbols, advice) for reading in dict.fromkeys([as_edge, sizes])]
