"""The arguments and attributes of each op, as TensorFlow registers them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from graphviz_core.ir import dtypes
from graphviz_core.ir.dtypes import DType
from graphviz_core.ir.limits import MAX_NODES
from graphviz_core.ir.nodes import Attrs, FunctionRef, StoredShape

# Ops that TensorFlow does not register, and the op whose signature each one borrows.
ALIASES = {"Shuffle": "Transpose"}


@dataclass(frozen=True, slots=True)
class Argument:
    """An input or an output: one tensor, or a list whose length an attribute gives."""

    name: str
    dtype: str | None = None  # the name of a fixed dtype
    type_attr: str | None = None
    number_attr: str | None = None
    type_list_attr: str | None = None
    is_ref: bool = False

    @property
    def is_list(self) -> bool:
        return bool(self.number_attr or self.type_list_attr)

    def dtypes(self, attrs: Attrs) -> list[DType]:
        """A dtype for each of its tensors. A missing or malformed attribute gives an unknown dtype."""
        if self.type_list_attr:
            listed = attrs.get(self.type_list_attr)
            return list(map(_as_dtype, listed)) if isinstance(listed, tuple) else []
        dtype = dtypes.BY_NAME[self.dtype] if self.dtype else _as_dtype(attrs.get(self.type_attr or ""))
        count = attrs.get(self.number_attr) if self.number_attr else 1
        return [dtype] * count if isinstance(count, int) and count <= MAX_NODES else []


@dataclass(frozen=True, slots=True)
class OpSignature:
    name: str
    inputs: tuple[Argument, ...]
    outputs: tuple[Argument, ...]
    attr_kinds: Mapping[str, str]  # "int", "list(shape)" and so on
    defaults: Attrs
    allowed: Mapping[str, tuple[Any, ...]]  # for the attributes that take only certain values
    stateful: bool
    minimums: Mapping[str, int] = field(default_factory=dict)  # of an int, or of the length of a list

    def input_dtypes(self, attrs: Attrs) -> list[DType]:
        return [dtype for argument in self.inputs for dtype in argument.dtypes(attrs)]

    def output_dtypes(self, attrs: Attrs) -> list[DType]:
        return [dtype for argument in self.outputs for dtype in argument.dtypes(attrs)]

    def input_labels(self, attrs: Attrs) -> list[str]:
        """The argument that each input belongs to: `values[0]`, `values[1]`, `axis`."""
        return _labels(self.inputs, attrs)

    def output_labels(self, attrs: Attrs) -> list[str]:
        return _labels(self.outputs, attrs)

    @property
    def has_ref_input(self) -> bool:
        return any(argument.is_ref for argument in self.inputs)


def registered_ops() -> list[str]:
    return [*_table(), *ALIASES]


def signature_of(op: str) -> OpSignature | None:
    return _signature(op) if op in _table() or op in ALIASES else None


@cache
def _signature(op: str) -> OpSignature:
    entry = _table()[ALIASES.get(op, op)]
    attrs = entry["attrs"]
    return OpSignature(
        name=op,
        inputs=tuple(Argument(**argument) for argument in entry["inputs"]),
        outputs=tuple(Argument(**argument) for argument in entry["outputs"]),
        attr_kinds={name: attr["kind"] for name, attr in attrs.items()},
        defaults={
            name: _value(attr["kind"], attr["default"]) for name, attr in attrs.items() if "default" in attr
        },
        allowed={
            name: _value(f"list({_element_kind(attr['kind'])})", attr["allowed"])
            for name, attr in attrs.items()
            if "allowed" in attr
        },
        stateful=entry["stateful"],
        minimums={name: attr["minimum"] for name, attr in attrs.items() if "minimum" in attr},
    )


@cache
def _table() -> dict[str, Any]:
    table: dict[str, Any] = json.loads((files(__package__) / "data" / "signatures.json").read_bytes())
    return table


def _element_kind(kind: str) -> str:
    return kind.removeprefix("list(").removesuffix(")")


def _value(kind: str, stored: Any) -> Any:
    if kind.startswith("list("):
        return tuple(_value(_element_kind(kind), element) for element in stored)
    match kind:
        case "type":
            return dtypes.BY_NUMBER.get(stored, dtypes.UNKNOWN)
        case "shape":
            return StoredShape(None if stored is None else tuple(stored))
        case "func":
            return FunctionRef(stored)
        case "float":
            return float(stored)
    return stored


def _as_dtype(attr: object) -> DType:
    return attr.base if isinstance(attr, DType) else dtypes.UNKNOWN


def _labels(arguments: tuple[Argument, ...], attrs: Attrs) -> list[str]:
    return [
        f"{argument.name}[{index}]" if argument.is_list else argument.name
        for argument in arguments
        for index in range(len(argument.dtypes(attrs)))
    ]
