"""What all ops that work element by element have in common. Their families are tables over this."""

from collections.abc import Callable
from typing import Any, ClassVar

from graphviz_core.dialects.tensorflow.registry import declare
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.shapes import Shape, Unranked
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, KernelError, Op
from graphviz_core.ops.numerics import on_sizes, widened
from graphviz_core.ops.traits import Family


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
            result = max(inputs, key=lambda x: x.rank or 0)
        return Cost(self.steps * context.size(result), f"{self.steps} per element of the result")

    def broadcast_shape(self, context: ShapeContext, *inputs: Fact) -> Shape | None:
        if len(inputs) > 1 and not context.refines and any(x.rank is None for x in inputs):
            return None  # Grappler loses track of an unknown rank, even against a scalar
        shapes = [x.shape for x in inputs if x.shape != ()] or [()]
        if all(shape is shapes[0] for shape in shapes):
            return shapes[0]
        if any(isinstance(shape, Unranked) for shape in shapes):
            return None
        return context.broadcast(*(x.dims for x in inputs))


def pointwise(
    names: str,
    function: Callable[..., Any],
    *,
    steps: int = 1,
    formula: Callable[..., Any] | None = None,
    base: type[Pointwise] = Pointwise,
    family: Family = "elementwise",
) -> None:
    """Declare the ops in `names`, separated by spaces, as one row of a table."""
    symbolic = {"symbolic": True, "formula": formula} if formula else {}
    for name in names.split():
        declare(name, base, family=family, function=function, steps=steps, **symbolic)
