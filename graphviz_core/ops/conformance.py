"""Checking a node against its op's signature. Shape functions, kernels and rules rely on this check.

The function that a node calls is checked by inference, which also compares it with the call.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from graphviz_core.ir.attributes import has_kind
from graphviz_core.ir.dtypes import UNKNOWN, DType
from graphviz_core.ir.limits import MAX_NODES
from graphviz_core.ir.nodes import Attrs, Node, OpaqueAttr
from graphviz_core.ops.signatures import OpSignature

NO_VALUE = OpaqueAttr(b"")  # it is read as an empty list


class Fault(NamedTuple):
    message: str
    attr: str | None = None
    # Graphs that are written by hand often leave out dtypes and counts. Their shapes can still be inferred.
    fatal: bool = True


@dataclass(frozen=True, slots=True, eq=False)
class Binding:
    """A signature applied to one set of attributes, which many nodes may share."""

    signature: OpSignature
    given: Attrs
    attrs: Attrs  # with the defaults, and with an unknown dtype for each that is not given
    input_dtypes: Sequence[DType]
    output_dtypes: Sequence[DType]
    faults: Sequence[Fault]  # of the attributes, the fatal ones first

    def fault(self, node: Node, dtypes: Sequence[DType] = ()) -> Fault | None:
        """The worst that is wrong with a node whose inputs have these dtypes, as far as they are known."""
        if not self.faults and len(node.inputs) == len(dtypes) and dtypes == self.input_dtypes:
            return None
        worst = self.faults[0] if self.faults else None
        if worst and worst.fatal:
            return worst
        count, needed = len(self.input_dtypes), self.input_dtypes
        counter = next(
            (fault.attr for fault in self.faults if fault.attr in _input_counts(self.signature)), None
        )
        if len(node.inputs) < count or (len(node.inputs) > count and not counter):
            wanted = f"{'at least ' if counter else ''}{count} input{'' if count == 1 else 's'}"
            return Fault(f"{node.op} takes {wanted}, but this node has {len(node.inputs)}")
        attrs = self.attrs
        if counter:
            attrs = {**attrs, counter: attrs[counter] + len(node.inputs) - count}
            needed = self.signature.input_dtypes(attrs)
        for slot, given in enumerate(dtypes if len(dtypes) == len(needed) else ()):
            if given is not needed[slot] and given is not UNKNOWN:
                choices = self._choices(attrs, slot) if needed[slot] is UNKNOWN else (needed[slot],)
                if choices and given not in choices:
                    wanted = " or ".join(map(str, choices))
                    return Fault(f"{node.op} needs {wanted} here, but {node.inputs[slot].short} is {given}")
        return worst

    def _choices(self, attrs: Attrs, slot: int) -> tuple[DType, ...]:
        """The dtypes that an input may have, or none if it may have any."""
        arguments = [argument for argument in self.signature.inputs for _ in argument.dtypes(attrs)]
        return self.signature.allowed.get(arguments[slot].type_attr or "", ())


def bind(signature: OpSignature, given: Attrs) -> Binding:
    attrs, faults = {**signature.defaults, **given}, []
    for name, kind in signature.attr_kinds.items():
        value = attrs.get(name)
        if value == NO_VALUE and kind.startswith("list("):
            attrs[name] = value = ()
            faults.append(Fault(f"Its attribute {name!r} has no value", name, fatal=False))
        if kind == "type" and (value is None or value is UNKNOWN or isinstance(value, OpaqueAttr)):
            attrs[name] = UNKNOWN
            faults.append(Fault(f"{signature.name} needs a dtype in the attribute {name!r}", name, False))
        elif value is None:
            is_count = kind == "int" and name in _input_counts(signature)
            if is_count:
                attrs[name] = signature.minimums.get(name, 0)
            faults.append(Fault(f"{signature.name} needs the attribute {name!r}", name, fatal=not is_count))
        else:
            faults += [Fault(message, name) for message in _complaints(signature, name, value)]
    if signature.attr_kinds.get("value") == "tensor" and "dtype" in attrs and not faults:
        declared, actual = attrs["dtype"], attrs["value"].dtype
        if declared is not actual:
            faults.append(Fault(f"It is declared as {declared}, but its value is {actual}", "dtype"))
    faults.sort(key=lambda fault: not fault.fatal)
    inputs, outputs = signature.input_dtypes(attrs), signature.output_dtypes(attrs)
    return Binding(signature, given, attrs, inputs, outputs, faults)


def _complaints(signature: OpSignature, name: str, value: Any) -> Iterator[str]:
    kind, subject = signature.attr_kinds[name], f"Its attribute {name!r}"
    if not has_kind(value, kind):
        yield f"{subject} is malformed: it should be of the kind {kind}"
        return
    items = value if isinstance(value, tuple) else (value,)
    if (least := signature.minimums.get(name)) is not None:
        if isinstance(value, tuple) and len(value) < least:
            yield f"{subject} must list at least {least}, but it lists {len(value)}"
        elif isinstance(value, int) and value < least:
            yield f"{subject} must be at least {least}, but it is {value}"
    arguments = (*signature.inputs, *signature.outputs)
    if kind == "int" and value > MAX_NODES and any(argument.number_attr == name for argument in arguments):
        yield f"{subject} counts {value:,} tensors, which is more than foldlens opens"
    allowed = signature.allowed.get(name)
    for item in items:
        if (
            allowed
            and item is not UNKNOWN
            and (item.base if isinstance(item, DType) else item) not in allowed
        ):
            choices = ", ".join(map(_spelled, allowed))
            yield f"{subject} is {_spelled(item)}, but {signature.name} takes only {choices}"


def _spelled(value: object) -> str:
    return str(value) if isinstance(value, DType) else repr(value)


def _input_counts(signature: OpSignature) -> set[str]:
    """The attributes that say only how many inputs there are, if the inputs show that anyway."""
    counts = [argument.number_attr for argument in signature.inputs if argument.is_list]
    is_plain = len(counts) == 1 and all(argument.number_attr != counts[0] for argument in signature.outputs)
    return {counts[0]} if is_plain and counts[0] else set()
