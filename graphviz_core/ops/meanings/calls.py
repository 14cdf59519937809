"""Ops that run functions: calls, choices and loops. Their shapes come from the functions' bodies."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Protocol, TypeVar

from graphviz_core.ir.facts import Fact, NotKnown
from graphviz_core.ir.models import Function
from graphviz_core.ir.nodes import FunctionRef, Ref
from graphviz_core.ir.sizes import Size
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Inferred, Op, ShapeError
from graphviz_core.ops.meanings.joining import join

MAX_ITERATIONS = 16  # of inference: each but the last forgets something, and real loops settle in three
MAX_FRESH_STARTS = 4  # after so many visits, a nested loop starts from what it found the last time

T = TypeVar("T")
Missing = TypeVar("Missing")  # what the interpreter has in place of a tensor that it could not compute


class Caller(Protocol[Missing]):
    """What the interpreter offers to an op that runs functions. Both may raise `KernelError`."""

    def call(
        self, function: FunctionRef, arguments: Sequence[Tensor | Missing]
    ) -> list[Tensor | Missing]: ...

    def count_iteration(self) -> None:
        """So that an endless loop ends."""


class RunsFunctions(Op):
    functions: Mapping[str, Function]  # of the model

    def execute(self, caller: Caller[Missing], inputs: list[Tensor | Missing]) -> list[Tensor | Missing]:
        """In place of `run`. An input that is missing spoils only the results that depend on it."""
        raise NotImplementedError

    def results(
        self, context: ShapeContext, function: FunctionRef, arguments: Sequence[Fact], *, sure: bool
    ) -> list[Fact]:
        """Of a function that has one for each output of the node. Raises `NotKnown`."""
        return self._one_for_each_output(function, context.call(function, arguments, sure=sure))

    def _one_for_each_output(self, function: FunctionRef, results: list[T]) -> list[T]:
        if len(results) != len(self.dtypes):
            raise ShapeError(f"{function.name!r} has {len(results)} results, not {len(self.dtypes)}")
        return results


class Call(RunsFunctions):
    """Runs one function, once, on all of its inputs."""

    @property
    def function(self) -> FunctionRef:
        return FunctionRef(self.node.op, self.attrs)

    def shape(self, context: ShapeContext, *arguments: Fact) -> Inferred:
        return [*self.results(context, self.function, arguments, sure=True)]

    def execute(self, caller: Caller[Missing], inputs: list[Tensor | Missing]) -> list[Tensor | Missing]:
        return caller.call(self.function, inputs)


class Choice(RunsFunctions):
    """Its first input picks one of several functions, which runs on the others."""

    @property
    def branches(self) -> Sequence[FunctionRef]:
        raise NotImplementedError

    def taken(self, selector: Fact) -> int:
        """The index of the branch that runs. Raises `NotKnown`."""
        raise NotImplementedError

    def outcome(self, context: ShapeContext, selector: Fact, arguments: Sequence[Fact]) -> list[Fact]:
        """What is true of the results, whichever branch runs. Raises `NotKnown`."""
        outcomes = [self.results(context, branch, arguments, sure=False) for branch in self.branches]
        with suppress(NotKnown):
            outcomes = [outcomes[self.taken(selector)]]
        return [join(context, *results) for results in zip(*outcomes, strict=True)]

    def shape(self, context: ShapeContext, selector: Fact, *arguments: Fact) -> Inferred:
        return [*self.outcome(context, selector, arguments)]

    def execute(self, caller: Caller[Missing], inputs: list[Tensor | Missing]) -> list[Tensor | Missing]:
        selector, *arguments = inputs
        if not isinstance(selector, Tensor):
            return [selector] * len(self.dtypes)
        branch = self.branches[self.taken(Fact.constant(selector))]
        return self._one_for_each_output(branch, caller.call(branch, arguments))


class Carried(NamedTuple):
    """A variable of a loop."""

    start: Ref | Fact
    result: int | None  # of the body, which is its next value; none for the number of the iteration
    port: int | None  # of the loop, which gives its last value


class Repetition(NamedTuple):
    """What decides how often a loop runs."""

    body: str
    carried: Sequence[Carried] = ()  # for the first arguments of its functions
    limit: Size | None = None  # on the number of iterations
    test: str | None = None  # the function that must give true before each iteration
    flag: int | None = None  # the variable that must be true then


class Repeater(RunsFunctions):
    """Runs one function again and again."""

    def repetition(self, *inputs: Any, **_: Any) -> Repetition:
        """Facts in, as for `shape`. Raises `NotKnown` if there is a limit that is not known."""
        raise NotImplementedError


def invariant(
    context: ShapeContext, initial: Sequence[Fact], iterate: Callable[[list[Fact]], Sequence[Fact]]
) -> list[Fact]:
    """What is true of a loop's variables at the start of every iteration. Raises `NotKnown`."""
    state, earlier = list(initial), context.earlier_invariants()
    if len(earlier) >= MAX_FRESH_STARTS:
        # Starting afresh on each pass of the loop around it would double the work at every depth.
        state = [
            join(context, now, then) if then else now for now, then in zip(state, earlier[-1], strict=False)
        ]
    for _ in range(MAX_ITERATIONS):
        wider = [join(context, *pair) for pair in zip(state, iterate(state), strict=False)]
        if wider == state:
            earlier.append(
                [None if now is first else now for now, first in zip(state, initial, strict=False)]
            )
            return state
        state = wider
    raise NotKnown
