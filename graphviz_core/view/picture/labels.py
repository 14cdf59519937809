"""Short texts for tensors, as cards and wires show them."""

import re

from graphviz_core.ir.dtypes import DType
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.shapes import format_shape
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ir.wording import format_value

_ABBREVIATIONS = {
    "float": "f",
    "uint": "u",
    "int": "i",
    "complex": "c",
    "bfloat": "bf",
    "string": "str",
    "sequence": "seq",
    "unknown": "?",
}
_ABBREVIATED = re.compile(rf"\b(?:{'|'.join(_ABBREVIATIONS)})")
LONGEST_VALUE = 24


def short_dtype(dtype: DType) -> str:
    """`f32`, or `seq(f32)`."""
    return _ABBREVIATED.sub(lambda word: _ABBREVIATIONS[word[0]], dtype.base.name)


def shown(fact: Fact) -> Fact:
    """For a handle, what it holds, which says more than its own empty shape."""
    return fact.contents[0] if fact.dtype.name == "resource" and len(fact.contents) == 1 else fact


def tensor_text(fact: Fact) -> str:
    return f"{short_dtype(shown(fact).dtype)} {shape_text(fact)}".strip()


def shape_text(fact: Fact) -> str:
    """A container such as `sequence(float32)` has none."""
    return "" if "(" in fact.dtype.name and fact.rank == 0 else format_shape(shown(fact).shape)


def wire_text(fact: Fact) -> str:
    """`batch×112×64`. A scalar and an unknown rank get no label."""
    sizes = map(str, shown(fact).dims if shown(fact).rank else ())
    return "×".join(size if size.replace("_", "").isalnum() else f"({size})" for size in sizes)


def value_text(fact: Fact) -> str:
    """The value if it is short, else the dtype and shape."""
    if fact.value is not None and fact.value.size <= 6 and len(fact.value.shape) <= 1:
        text = format_value(fact.value)
        if len(text) <= LONGEST_VALUE or not fact.value.shape:
            return text
    return tensor_text(fact)


def first_elements(value: Tensor) -> str:
    """As many as fit in a row."""
    texts = [format_value(value, count) for count in (6, 4, 3, 2, 1)]
    return next((text for text in texts if len(text) <= LONGEST_VALUE), texts[-1])
