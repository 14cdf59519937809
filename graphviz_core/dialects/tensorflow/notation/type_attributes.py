"""Filling in the type attributes that a text leaves out, and giving its literals their dtypes."""

from collections import defaultdict, deque
from collections.abc import Iterator

from graphviz_core.ir.dtypes import UNKNOWN, DType
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import FunctionRef, Node, Ref
from graphviz_core.notation.drafts import Completed, Draft, Input, blame_whole_number
from graphviz_core.notation.literals import Literal, likely_dtypes
from graphviz_core.notation.syntax import Mistake
from graphviz_core.ops.opset import OpSet
from graphviz_core.ops.signatures import OpSignature


def complete(drafts: list[Draft], opset: OpSet) -> Completed:
    """The nodes in the order written, each after the constants that its literals became."""
    output_dtypes: dict[str, list[DType]] = {}

    def dtype_of(ref: Ref) -> DType:
        known = output_dtypes.get(ref.node, [])
        return known[ref.port] if ref.port < len(known) else UNKNOWN

    for draft in _producers_first(drafts, opset):
        if draft.signature:
            _fill_type_attrs(draft, draft.signature, [dtype_of(given.ref) for given in draft.inputs])
            _fill_result_types(draft, draft.signature, opset)
        if signature := opset.signature(draft.op):
            draft.attrs = {**signature.defaults, **draft.attrs}
            output_dtypes[draft.name] = signature.output_dtypes(draft.attrs)
        if draft.signature and (missing := [n for n in draft.signature.attr_kinds if n not in draft.attrs]):
            kind = draft.signature.attr_kinds[missing[0]]
            raise Mistake(draft.where, f"{draft.op} needs the attribute {missing[0]}, of the kind {kind}")

    nodes = []
    for draft in drafts:
        for given, literal in draft.literals:
            dtype = _literal_dtype(given, literal, draft)
            blame_whole_number(literal, dtype, draft, drafts, dtype_of)
            nodes.append(opset.new_constant(given.ref.node, literal.tensor(dtype)))
        nodes.append(draft.node())
    return Completed(Graph.of(nodes), dtype_of)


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


def _fill_result_types(draft: Draft, signature: OpSignature, opset: OpSet) -> None:
    """An op that runs functions gives what they return."""
    values = [item for value in draft.attrs.values() for item in (value if type(value) is tuple else [value])]
    callees = [value.name for value in values if isinstance(value, FunctionRef)]
    called = opset.signature(callees[0]) if callees else None
    for output in signature.outputs:
        if called and output.type_list_attr:
            draft.attrs.setdefault(output.type_list_attr, tuple(called.output_dtypes({})))


def _literal_dtype(given: Input, literal: Literal, consumer: Draft) -> DType:
    expected = given.argument.dtypes(consumer.attrs)[given.position : given.position + 1]
    return expected[0] if expected and expected[0] is not UNKNOWN else likely_dtypes(literal.elements)[0]
