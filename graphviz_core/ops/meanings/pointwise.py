"""What all ops that work element by element have in common. Their families are tables over this."""

import math
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from graphviz_core.ir.dtypes import BOOL
from graphviz_core.ir.facts import GAP, MAX_CARRIED_ELEMENTS, Fact
from graphviz_core.ir.shapes import Dims, Shape, ShapeError, Unranked, is_static
from graphviz_core.ir.sizes import Size, is_nonnegative, product
from graphviz_core.ir.tensors import Array, Tensor
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, KernelError, Op
from graphviz_core.ops.meanings.numerics import on_sizes, widened

MAX_SYMBOLIC_POWER = 4


class Pointwise(Op):
    """Applies `function` to its broadcast inputs."""

    elementwise = True
    function: Callable[..., Any]
    formula: Callable[..., Any]  # the same on sizes, if the op is symbolic
    steps: ClassVar[int] = 1  # operations per element; a function such as exp counts as one

    def shape(self, context: ShapeContext, *inputs: Any, **_: Any) -> Inferred:
        return self.broadcast_shape(context, *inputs)

    def kernel(self, *inputs: Any, **_: Any) -> Any:
        return self.function(*map(widened, inputs))

    def elements(self, *inputs: Any, **_: Any) -> Any:
        try:
            return on_sizes(self.formula, len(inputs))(*inputs)
        except ZeroDivisionError as error:
            raise KernelError("Integer division by zero") from error

    def cost(self, context: CostContext, *inputs: Any, **_: Any) -> Cost:
        result = context.outputs[0]
        if result.rank is None:
            context.guessed = True
            result = max(inputs, key=lambda x: x.rank or 0, default=result)
        return Cost(self.steps * context.size(result), f"{self.steps} per element of the result")

    def broadcast_shape(self, context: ShapeContext, *inputs: Fact) -> Shape | None:
        if len(inputs) > 1 and not context.refines and any(x.rank is None for x in inputs):
            return None  # a runtime loses track of an unknown rank, even against a scalar
        shapes = [x.shape for x in inputs if x.shape != ()] or [()]
        if all(shape is shapes[0] for shape in shapes):
            return shapes[0]
        if any(isinstance(shape, Unranked) for shape in shapes):
            return None
        return context.broadcast(*(x.dims for x in inputs))


class Comparison(Pointwise):
    """Symbolic sizes can often be compared too: `batch >= 0` holds on every run."""

    decide: Callable[[Size, Size], bool | None]

    def shape(self, context: ShapeContext, x: Fact, y: Fact) -> Inferred:
        shape = self.broadcast_shape(context, x, y)
        verdicts = paired_sizes(self.decide, x, y) if context.arithmetic else None
        if verdicts is None or any(verdict is None or verdict is GAP for verdict in verdicts.flat):
            return shape
        return Fact.constant(Tensor.of(verdicts.astype(bool), BOOL))


class Selection(Pointwise):
    """Takes each element from one of two tensors."""

    symbolic = True

    def function(self, condition: Array, then: Array, otherwise: Array) -> Array:
        return np.where(condition, then, otherwise)

    def elements(self, condition: Array, then: Array, otherwise: Array) -> Any:
        if condition.dtype == bool:
            return self.kernel(condition, then, otherwise)
        return np.frompyfunc(_chosen, 3, 1)(condition, then, otherwise)


def _chosen(condition: object, then: object, otherwise: object) -> object:
    if condition is GAP:
        return then if then == otherwise else GAP
    return then if condition else otherwise


def paired_sizes(formula: Callable[[Size, Size], object], x: Fact, y: Fact) -> Array | None:
    """The formula on each pair of elements, if both tensors are small and one holds symbolic sizes."""
    if (x.elements is None and y.elements is None) or not x.dtype.is_integer:
        return None
    arrays = []
    for fact in (x, y):
        if not is_static(fact.shape) or math.prod(fact.shape) > MAX_CARRIED_ELEMENTS:
            return None
        sizes = [GAP if size is None else size for size in fact.as_sizes()]
        arrays.append(np.array(sizes, object).reshape(fact.shape))
    return np.asarray(on_sizes(formula, 2)(*arrays), object)


def stretched_to(context: ShapeContext, x: Fact, dims: Dims) -> Dims:
    """The shape to which `x` must broadcast without widening it."""
    if x.rank is not None and x.rank > len(dims):
        raise ShapeError(f"A tensor of rank {x.rank} cannot be broadcast to rank {len(dims)}")
    own = (1,) * (len(dims) - (x.rank or 0)) + (x.dims if x.rank else ())
    pairs = zip(own, dims, strict=True)
    return tuple(context.equate(a, b) if isinstance(a, int) and a != 1 else b for a, b in pairs)


def less(a: Size, b: Size) -> bool | None:
    return True if is_nonnegative(b - a - 1) else False if is_nonnegative(a - b) else None


# For each order, its function on numbers, and its verdict on sizes.
ORDERS: dict[str, tuple[np.ufunc, Callable[[Size, Size], bool | None]]] = {
    "<": (np.less, less),
    "<=": (np.less_equal, lambda a, b: less(a, b + 1)),
    ">": (np.greater, lambda a, b: less(b, a)),
    ">=": (np.greater_equal, lambda a, b: less(b, a + 1)),
}


def size_power(base: Size, exponent: Size) -> object:
    if isinstance(exponent, int) and 0 <= exponent <= MAX_SYMBOLIC_POWER:
        return product([base] * exponent)
    return GAP


def if_nonnegative(formula: Callable[[Size, Size], Size]) -> Callable[[Size, Size], object]:
    """Rounding down is rounding towards zero as long as nothing is negative."""
    return lambda a, b: formula(a, b) if is_nonnegative(a) and is_nonnegative(b) else GAP
