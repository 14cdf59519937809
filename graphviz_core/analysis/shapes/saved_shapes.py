"""Shapes that a file stores and that TensorFlow never checks. Whatever rests on one is marked as saved."""

from dataclasses import replace

from graphviz_core.ir.dtypes import RESOURCE, DType
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import Node, StoredShape
from graphviz_core.ir.shapes import Unranked
from graphviz_core.ops.conformance import has_kind


def saved_shapes(node: Node) -> tuple[StoredShape, ...]:
    """One for each output, or none."""
    saved: tuple[StoredShape, ...] = node.attrs.get("_output_shapes", ())
    return saved if has_kind(saved, "list(shape)") else ()


def saved_contents(node: Node) -> list[tuple[DType, StoredShape]]:
    """What the handle that an input stands for is said to hold."""
    dtypes, shapes = node.attrs.get("_handle_dtypes", ()), node.attrs.get("_handle_shapes", ())
    is_readable = has_kind(dtypes, "list(type)") and has_kind(shapes, "list(shape)")
    return list(zip(dtypes, shapes, strict=False)) if is_readable else []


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
