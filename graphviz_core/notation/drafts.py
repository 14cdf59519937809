"""Nodes as they were written, before a dialect fills in what was left out."""

import ast
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from graphviz_core.ir.dtypes import DType
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.notation.literals import Literal
from graphviz_core.notation.syntax import Mistake
from graphviz_core.ops.signatures import Argument, OpSignature


class Input(NamedTuple):
    ref: Ref
    argument: Argument
    position: int  # within a list argument
    literal: Literal | None = None  # the value of the constant that `ref` names, which has no dtype yet


@dataclass(eq=False)
class Draft:
    where: ast.expr
    name: str
    op: str
    signature: OpSignature | None  # `None` takes the node exactly as written
    attrs: dict[str, Any] = field(default_factory=dict)
    inputs: list[Input] = field(default_factory=list)
    control_inputs: tuple[str, ...] = ()
    device: str = ""
    options: dict[str, ast.expr] = field(default_factory=dict)  # those that only the dialect can read
    guessed_from: ast.expr | None = None  # the value of a constant, if only its spelling gives the dtype

    @property
    def literals(self) -> Iterator[tuple[Input, Literal]]:
        return ((given, given.literal) for given in self.inputs if given.literal)

    def node(self) -> Node:
        inputs = tuple(given.ref for given in self.inputs)
        return Node(self.name, self.op, inputs, self.control_inputs, self.attrs, self.device)


class Completed(NamedTuple):
    graph: Graph
    dtype_of: Callable[[Ref], DType]


def blame_whole_number(
    literal: Literal, dtype: DType, consumer: Draft, drafts: Iterable[Draft], dtype_of: Callable[[Ref], DType]
) -> None:
    """Where a float meets integers that come from a constant such as `1`, that is the likelier slip."""
    if not dtype.is_integer or float not in map(type, literal.elements):
        return
    by_name, seen, source = {draft.name: draft for draft in drafts}, set(), consumer
    while source not in seen:
        seen.add(source)
        alike = [given.ref.node for given in source.inputs if dtype_of(given.ref) is dtype]
        source = next(filter(None, map(by_name.get, alike)), source)
    if source.guessed_from:
        raise Mistake(
            source.guessed_from,
            f"without a decimal point this is {dtype}, but line {literal.where.lineno} uses it with a float. "
            "Write 1.0 for 1, and so on",
        )
