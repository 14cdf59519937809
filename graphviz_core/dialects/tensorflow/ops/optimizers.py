"""The update steps of optimizers: dense or sparse, by reference or by handle."""

import re
from typing import ClassVar

from graphviz_core.dialects.tensorflow.ops.optimizer_formulas import FORMULAS, Formula
from graphviz_core.dialects.tensorflow.ops.variables import Update, VariableOp, not_negative
from graphviz_core.dialects.tensorflow.registry import declare
from graphviz_core.dialects.tensorflow.signatures import signature_of
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.shapes import Shape
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred
from graphviz_core.ops.signatures import Argument, OpSignature

# Arithmetic per element of the gradient in each update formula, without its options. Work on the
# scalars alone is done once, and is not counted.
OPS_PER_ELEMENT = {
    "GradientDescent": 2,
    "Momentum": 4,
    "KerasMomentum": 4,
    "Adagrad": 6,
    "AdagradV2": 7,
    "ProximalGradientDescent": 8,
    "AdaMax": 10,
    "AddSign": 11,
    "RMSProp": 11,
    "Adam": 12,
    "AdagradDA": 12,
    "PowerSign": 11,
    "AdamWithAmsgrad": 13,
    "ProximalAdagrad": 16,
    "CenteredRMSProp": 16,
    "Adadelta": 17,
    "Ftrl": 18,
    "FtrlV2": 20,
}


class Apply(VariableOp):
    """Its inputs are the variable, slots of the same shape, the gradient, its indices, and scalars."""

    signature: ClassVar[OpSignature]
    ops_per_element: ClassVar[int]

    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        variables: list[Shape] = []
        for argument, fact in zip(self.signature.inputs, inputs, strict=True):
            if _is_variable(argument):
                variables.append(self.variable(context, fact).shape)
            elif argument.name not in ("grad", "delta", "indices"):
                context.ranked(fact, 0)
        shape = context.equate_shapes(*variables)
        gradient, indices = self._gradient(inputs)
        if not context.refines and re.match("Resource(?!ApplyGradientDescent)", self.node.op):
            return []  # Grappler looks for the gradient's shape in a handle, and so finds none
        if indices is None:
            return self.updated(context.equate_shapes(shape, gradient.shape))
        rows = context.ranked(indices, 1)
        if isinstance(shape, tuple):
            context.equate_shapes(gradient.shape, (*rows, *shape[1:]))
        return self.updated(shape)

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        gradient, _ = self._gradient(inputs)
        rule = f"about {self.ops_per_element} per element of the gradient"
        return Cost(self.ops_per_element * context.size(gradient), rule)

    def _gradient(self, inputs: tuple[Fact, ...]) -> tuple[Fact, Fact | None]:
        """The gradient and, if it is sparse, the rows that it is for."""
        named = {argument.name: fact for argument, fact in zip(self.signature.inputs, inputs, strict=True)}
        return named.get("grad") or named["delta"], named.get("indices")


class ApplyFormula(Apply, Update):
    formula: ClassVar[Formula]

    def update(self, *inputs: Array) -> None:
        formula, arguments = type(self).formula, self.signature.inputs
        named = {argument.name: x for argument, x in zip(arguments, inputs, strict=True)}
        indices = named.pop("indices", None)
        if indices is None:
            formula(self.attrs, *inputs)
            return
        variables = [argument.name for argument in arguments if _is_variable(argument)]
        for index, gradient in zip(not_negative(indices), named["grad"], strict=True):
            rows = {name: named[name][index, ...] for name in variables}
            formula(self.attrs, *(named | rows | {"grad": gradient}).values())


def _is_variable(argument: Argument) -> bool:
    return argument.is_ref or argument.dtype == "resource"


for optimizer, count in OPS_PER_ELEMENT.items():
    for prefix in ("Apply", "SparseApply", "ResourceApply", "ResourceSparseApply"):
        if signature := signature_of(prefix + optimizer):
            formula = FORMULAS.get(optimizer)
            members = {"signature": signature, "ops_per_element": count, "formula": formula}
            declare(signature.name, ApplyFormula if formula else Apply, family="training", **members)
