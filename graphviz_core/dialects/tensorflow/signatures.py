"""The signature of each op, as TensorFlow registers it."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

from graphviz_core.ir import dtypes
from graphviz_core.ir.nodes import FunctionRef, StoredShape
from graphviz_core.ops.signatures import Argument, OpSignature

# Ops that TensorFlow does not register, and the op whose signature each one borrows.
ALIASES = {"Shuffle": "Transpose"}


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
