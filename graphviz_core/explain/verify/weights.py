"""The values of variables for a run: the file's own where it has them, and else made-up ones."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from graphviz_core.analysis.interpreter.test_values import seeded_variable
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Array, Tensor
from graphviz_core.ops.declaration import KernelError

MAX_TABLE_ELEMENTS = 2**30  # a repeated value can claim any size


@dataclass
class Weights:
    """By the name of each variable's node."""

    values: dict[str, Tensor] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)  # the file should have them, and why it has not
    made_up: set[str] = field(default_factory=set)

    @staticmethod
    def stored_for(model: Model) -> "Weights":
        weights = Weights()
        for node in _variables(model):
            try:
                if model.stored:
                    weights.values[node.name] = model.stored.value_of(node)
                elif model.is_saved_model:
                    weights.unreadable[node.name] = "its variables folder is missing"
            except FoldlensError as error:
                weights.unreadable[node.name] = str(error)
        return weights

    def renamed(self, names: Mapping[str, str]) -> "Weights":
        return Weights(
            {names.get(name, name): value for name, value in self.values.items()},
            {names.get(name, name): reason for name, reason in self.unreadable.items()},
        )

    def borrow(self, model: Model, other: Model, others: "Weights") -> None:
        """A variable with no value takes that of its counterpart, which may have been frozen."""
        for node in _variables(model):
            value = others.values.get(node.name) or other.opset.constant_value(other.main.get(node.name))
            if node.name not in self.values and value and _fits(value, node):
                self.values[node.name] = value

    def make_up_the_rest(self, model: Model) -> None:
        opset = model.opset
        steps = [node for node in model.main if opset.traits(node).family == "training"]
        slots = {ref.node for node in steps for ref in node.inputs[1:]}  # an optimizer takes roots of them
        for node in _variables(model):
            if node.name not in self.values and not opset.fault(node):
                with suppress(KernelError):
                    self.values[node.name] = seeded_variable(node, opset, positive=node.name in slots)
                    self.made_up.add(node.name)


def differing_rows(first: Mapping[str, Tensor], second: Mapping[str, Tensor]) -> dict[int, Array]:
    """By their number of rows, where tensors of the same name differ. An index should find those rows."""
    rows: dict[int, Array] = {}
    for name in sorted(first.keys() & second.keys()):
        old, new = first[name], second[name]
        if old is not new and old.shape and old.shape == new.shape and old.size <= MAX_TABLE_ELEMENTS:
            with suppress(FoldlensError):  # a constant that cannot be read is reported by the run
                differs = np.any(old.array != new.array, axis=tuple(range(1, len(old.shape))))
                if differs.any():
                    earlier = rows.get(old.shape[0], np.empty(0, int))
                    rows[old.shape[0]] = np.union1d(earlier, np.flatnonzero(differs))
    return rows


def constants_of(model: Model) -> dict[str, Tensor]:
    return {node.name: value for node in model.main if (value := model.opset.constant_value(node))}


def _variables(model: Model) -> list[Node]:
    return [node for node in model.main if model.opset.traits(node).variable]


def _fits(value: Tensor, variable: Node) -> bool:
    dims = getattr(variable.attrs.get("shape"), "dims", None)
    return value.dtype is variable.attrs.get("dtype") and (
        dims is None or None in dims or dims == value.shape
    )
