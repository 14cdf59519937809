"""Ops that run functions: calls, If, Case and While."""

from collections.abc import Sequence
from functools import partial

from graphviz_core.dialects.tensorflow.ops.containers import declared_shapes
from graphviz_core.dialects.tensorflow.registry import DIRECT_CALL, declare, op
from graphviz_core.dialects.tensorflow.traits import WHILE_OPS
from graphviz_core.ir.facts import Fact, NotKnown
from graphviz_core.ir.nodes import FunctionRef, StoredShape
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Inferred, Op, ShapeError
from graphviz_core.ops.meanings.calls import (
    Call,
    Caller,
    Carried,
    Choice,
    Missing,
    Repeater,
    Repetition,
    invariant,
)
from graphviz_core.ops.meanings.joining import with_stored


@op("PartitionedCall", "StatefulPartitionedCall", family="control")
class PartitionedCall(Call):
    @property
    def function(self) -> FunctionRef:
        function: FunctionRef = self.attrs["f"]
        return function


declare(DIRECT_CALL, Call, family="control")


class Conditional(Choice):
    def shape(self, context: ShapeContext, selector: Fact, *arguments: Fact) -> Inferred:
        try:
            return _with_output_shapes(context, self, self.outcome(context, selector, arguments))
        except NotKnown:
            return _with_output_shapes(context, self, [None] * len(self.dtypes))


@op("If", "StatelessIf", "_If", family="control")
class If(Conditional):
    @property
    def branches(self) -> Sequence[FunctionRef]:
        return self.attrs["then_branch"], self.attrs["else_branch"]

    def taken(self, selector: Fact) -> int:
        return 0 if is_true(selector) else 1


@op("Case", "StatelessCase", family="control")
class Case(Conditional):
    @property
    def branches(self) -> Sequence[FunctionRef]:
        return tuple(self.attrs["branches"])

    def taken(self, selector: Fact) -> int:
        index, count = selector.as_int(), len(self.branches)
        return index if 0 <= index < count else count - 1


@op(*WHILE_OPS, family="control")
class While(Repeater):
    def shape(self, context: ShapeContext, *initial: Fact) -> Inferred:
        try:
            state = invariant(
                context, initial, partial(self.results, context, self.attrs["body"], sure=False)
            )
            context.call(self.attrs["cond"], state, sure=False)
        except NotKnown:
            if not context.looks_inside and not self.attrs.get("output_shapes"):
                return [fact.shape for fact in initial]  # Grappler takes them to be fixed
            return _with_output_shapes(context, self, [None] * len(self.dtypes))
        return _with_output_shapes(context, self, state)

    def repetition(self, *initial: Fact) -> Repetition:
        carried = [Carried(start, slot, slot) for slot, start in enumerate(self.node.inputs)]
        return Repetition(self.attrs["body"].name, carried, test=self.attrs["cond"].name)

    def execute(self, caller: Caller[Missing], inputs: list[Tensor | Missing]) -> list[Tensor | Missing]:
        while True:
            (goes_on,) = caller.call(self.attrs["cond"], inputs)
            if not isinstance(goes_on, Tensor):
                return [goes_on] * len(inputs)
            if not is_true(Fact.constant(goes_on)):
                return inputs
            caller.count_iteration()
            inputs = caller.call(self.attrs["body"], inputs)


@op("FakeParam", family="control")
class FakeParam(Op):
    """Stands, in one branch, for a result that only the other branch computes."""

    def shape(self, context: ShapeContext) -> Inferred:
        declared: StoredShape = self.attrs["shape"]
        return declared.dims


@op("SymbolicGradient", family="control")
class SymbolicGradient(Op):
    """Takes a function's arguments and then the gradients of its results."""

    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        if len(inputs) < len(self.dtypes):
            raise ShapeError(f"{len(inputs)} inputs cannot have {len(self.dtypes)} gradients")
        return [(fact.contents or [fact])[0].shape for fact in inputs[: len(self.dtypes)]]


def is_true(condition: Fact) -> bool:
    """As If and While read it: a scalar must not be zero, and any other tensor must not be empty."""
    if condition.value is None:
        raise NotKnown
    return bool(condition.array.item() if condition.rank == 0 else condition.value.size)


def _with_output_shapes(context: ShapeContext, caller: Op, results: Sequence[Fact | None]) -> Inferred:
    """TensorFlow stores a loop's shapes as they are after an iteration, which is wrong if it takes none."""
    return [with_stored(context, *pair) for pair in zip(results, declared_shapes(caller), strict=True)]
