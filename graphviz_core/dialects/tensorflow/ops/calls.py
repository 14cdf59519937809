"""Ops that run functions: calls, If, Case and While. Their shapes come from the functions' bodies."""

from collections.abc import Sequence
from contextlib import suppress

from graphviz_core.dialects.tensorflow.ops.containers import declared_shapes
from graphviz_core.dialects.tensorflow.registry import DIRECT_CALL, op
from graphviz_core.dialects.tensorflow.traits import WHILE_OPS
from graphviz_core.ir.facts import Fact, NotKnown
from graphviz_core.ir.nodes import FunctionRef, StoredShape
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Inferred, Op, ShapeError
from graphviz_core.ops.meanings.joining import join, with_stored

MAX_TURNS = 16  # each turn but the last forgets something, and real loops settle in three


@op("PartitionedCall", "StatefulPartitionedCall", DIRECT_CALL, family="control")
class Call(Op):
    @property
    def function(self) -> FunctionRef:
        is_direct = self.node.op not in ("PartitionedCall", "StatefulPartitionedCall")
        return FunctionRef(self.node.op, self.attrs) if is_direct else self.attrs["f"]

    def shape(self, context: ShapeContext, *arguments: Fact) -> Inferred:
        return [*_results(context, self, self.function, arguments, sure=True)]


class Choice(Op):
    """Runs one of several functions."""

    @property
    def branches(self) -> Sequence[FunctionRef]:
        raise NotImplementedError

    def taken(self, selector: Fact) -> int:
        """The index of the branch that runs. Raises `NotKnown`."""
        raise NotImplementedError

    def shape(self, context: ShapeContext, selector: Fact, *arguments: Fact) -> Inferred:
        try:
            outcomes = [_results(context, self, branch, arguments, sure=False) for branch in self.branches]
        except NotKnown:
            return _with_output_shapes(context, self, [None] * len(self.dtypes))
        with suppress(NotKnown):
            outcomes = [outcomes[self.taken(selector)]]
        joined = [join(context, *results) for results in zip(*outcomes, strict=True)]
        return _with_output_shapes(context, self, joined)


@op("If", "StatelessIf", "_If", family="control")
class If(Choice):
    @property
    def branches(self) -> Sequence[FunctionRef]:
        return self.attrs["then_branch"], self.attrs["else_branch"]

    def taken(self, selector: Fact) -> int:
        return 0 if is_true(selector) else 1


@op("Case", "StatelessCase", family="control")
class Case(Choice):
    @property
    def branches(self) -> Sequence[FunctionRef]:
        return tuple(self.attrs["branches"])

    def taken(self, selector: Fact) -> int:
        index, count = selector.as_int(), len(self.branches)
        return index if 0 <= index < count else count - 1


@op(*WHILE_OPS, family="control")
class While(Op):
    def shape(self, context: ShapeContext, *initial: Fact) -> Inferred:
        try:
            state = self._settled(context, list(initial))
            context.call(self.attrs["cond"], state, sure=False)
        except NotKnown:
            if not context.looks_inside and not self.attrs.get("output_shapes"):
                return [fact.shape for fact in initial]  # Grappler takes them to be fixed
            return _with_output_shapes(context, self, [None] * len(self.dtypes))
        return _with_output_shapes(context, self, state)

    def _settled(self, context: ShapeContext, state: list[Fact]) -> list[Fact]:
        """What is true of the loop's variables at the start of every turn."""
        for _ in range(MAX_TURNS):
            results = _results(context, self, self.attrs["body"], state, sure=False)
            wider = [join(context, *pair) for pair in zip(state, results, strict=False)]
            if wider == state:
                return state
            state = wider
        raise NotKnown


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
    """TensorFlow stores a loop's shapes as they are after a turn, which is wrong if it takes none."""
    return [with_stored(context, *pair) for pair in zip(results, declared_shapes(caller), strict=True)]


def _results(
    context: ShapeContext, caller: Op, function: FunctionRef, arguments: Sequence[Fact], *, sure: bool
) -> list[Fact]:
    results = context.call(function, arguments, sure=sure)
    if len(results) != len(caller.dtypes):
        raise ShapeError(f"{function.name!r} has {len(results)} results, not {len(caller.dtypes)}")
    return results
