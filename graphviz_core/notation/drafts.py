"""Nodes as they were written, and filling in the dtypes that were left out."""

import ast
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from graphviz_core.ir import dtypes
from graphviz_core.ir.dtypes import UNKNOWN, DType
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.notation.literals import Literal, likely_dtypes
from graphviz_core.notation.syntax import Mistake
from graphviz_core.ops.opset import OpSet
from graphviz_core.ops.signatures import Argument, OpSignature


class Input(NamedTuple):
    ref: Ref
    argument: Argument
    position: int  # within a list argument
    literal: Literal | None = None  # the value of the Const that `ref` names, which has no dtype yet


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


def complete(drafts: list[Draft], opset: OpSet) -> Iterator[Node]:
    """The nodes in the order written, each after the constants that its literals became."""
    output_dtypes: dict[str, list[DType]] = {}

    def dtype_of(ref: Ref) -> DType:
        known = output_dtypes.get(ref.node, [])
        return known[ref.port] if ref.port < len(known) else UNKNOWN

    for draft in _producers_first(drafts, opset):
        if draft.signature:
            _fill_type_attrs(draft, draft.signature, [dtype_of(given.ref) for given in draft.inputs])
        if signature := opset.signature(draft.op):
            draft.attrs = {**signature.defaults, **draft.attrs}
            output_dtypes[draft.name] = signature.output_dtypes(draft.attrs)
        if draft.signature and (missing := [n for n in draft.signature.attr_kinds if n not in draft.attrs]):
            kind = draft.signature.attr_kinds[missing[0]]
            raise Mistake(draft.where, f"{draft.op} needs the attribute {missing[0]}, of the kind {kind}")

    for draft in drafts:
        yield from (_constant(given, given.literal, draft, opset) for given in draft.inputs if given.literal)
        inputs = tuple(given.ref for given in draft.inputs)
        yield Node(draft.name, draft.op, inputs, draft.control_inputs, draft.attrs, draft.device)


def _producers_first(drafts: list[Draft], opset: OpSet) -> Iterator[Draft]:
    """A Merge waits for one input only, which opens a loop. Any other cycle opens at its first line."""
    names = {draft.name for draft in drafts}
    consumers: dict[str, list[Draft]] = defaultdict(list)
    waiting: dict[Draft, int] = {}
    for draft in drafts:
        producers = {given.ref.node for given in draft.inputs} & names
        waiting[draft] = (
            min(len(producers), 1) if opset.traits(Node(draft.name, draft.op)).merge else len(producers)
        )
        for name in producers:
            consumers[name].append(draft)

    ready = deque(draft for draft in drafts if not waiting[draft])
    as_written = iter(drafts)
    while waiting:
        draft = ready.popleft() if ready else next(as_written)
        if waiting.pop(draft, None) is not None:
            yield draft
            for consumer in filter(waiting.__contains__, consumers[draft.name]):
                waiting[consumer] -= 1
                if not waiting[consumer]:
                    ready.append(consumer)


def _fill_type_attrs(draft: Draft, signature: OpSignature, input_dtypes: list[DType]) -> None:
    pairs = list(zip(draft.inputs, input_dtypes, strict=True))
    for argument in signature.inputs:
        if (name := argument.type_list_attr) and name not in draft.attrs:
            draft.attrs[name] = tuple(
                likely_dtypes(given.literal.elements)[0] if given.literal else dtype
                for given, dtype in pairs
                if given.argument is argument
            )
        elif (name := argument.type_attr) and name not in draft.attrs:
            tied = [(given, dtype) for given, dtype in pairs if given.argument.type_attr == name]
            known = [dtype for _, dtype in tied if dtype is not UNKNOWN]
            literals = [given.literal for given, _ in tied if given.literal]
            draft.attrs[name] = known[0] if known else _free_dtype(literals, name, signature)


def _free_dtype(literals: list[Literal], attr: str, signature: OpSignature) -> DType:
    """The value of a type attribute that no other node fixes."""
    default: DType = signature.defaults.get(attr, UNKNOWN)
    elements = [element for literal in literals for element in literal.elements]
    if not literals or (not elements and default is not UNKNOWN):
        return default
    likely = likely_dtypes(elements)
    return next((dtype for dtype in likely if dtype in signature.allowed.get(attr, likely)), likely[0])


def _constant(given: Input, literal: Literal, consumer: Draft, opset: OpSet) -> Node:
    expected = given.argument.dtypes(consumer.attrs)[given.position : given.position + 1]
    dtype = expected[0] if expected else dtypes.UNKNOWN
    value = literal.tensor(likely_dtypes(literal.elements)[0] if dtype is UNKNOWN else dtype)
    return opset.new_constant(given.ref.node, value)
