"""Shapes that a file stores and that no runtime checks. Whatever rests on one is marked as saved."""

from dataclasses import replace

from graphviz_core.ir.dtypes import RESOURCE
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.shapes import Unranked


def marked_as_saved(fact: Fact) -> Fact:
    """An output of a node that rests on a saved shape. Even that it is a scalar may follow from that."""
    says_something = fact.rank is not None or fact.contents
    return replace(fact, saved=True) if says_something and not fact.saved else fact


def distrusted(variable: Fact, certain: bool, unknown: Unranked) -> Fact:
    """A variable, or its handle, whose declared shape may not last."""
    if not certain:
        return replace(variable, saved=True)
    if variable.dtype is RESOURCE:
        return replace(variable, contents=tuple(Fact.unknown(held.dtype) for held in variable.contents))
    return Fact(variable.dtype, unknown)
