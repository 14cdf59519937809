"""If, Loop, Scan and SequenceMap. What a body captures comes last, among its arguments and the inputs."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import count
from typing import Any, TypeVar

import numpy as np

from graphviz_core.dialects.onnx.files.records import stored
from graphviz_core.dialects.onnx.library import OnnxOp
from graphviz_core.dialects.onnx.names import CAPTURED_INPUTS
from graphviz_core.dialects.onnx.ops.iterating import Iteration
from graphviz_core.dialects.onnx.ops.sequence_facts import Elements, is_sequence
from graphviz_core.dialects.onnx.ops.sequences import joined
from graphviz_core.dialects.onnx.registry import declare, op
from graphviz_core.dialects.onnx.types import held_by, shape_of
from graphviz_core.ir.dtypes import BOOL, INT64
from graphviz_core.ir.facts import Fact, NotKnown
from graphviz_core.ir.models import Function
from graphviz_core.ir.nodes import FunctionRef, Node
from graphviz_core.ir.sizes import Size, is_positive, maximum
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Inferred, KernelError, ShapeError, Unsupported, axis_in
from graphviz_core.ops.handles import Box, box_of, handle_to
from graphviz_core.ops.meanings.calls import Caller, Carried, Choice, Missing, Repeater, Repetition
from graphviz_core.ops.meanings.joining import agreed, join, opened
from graphviz_core.ops.meanings.moving import integer

T = TypeVar("T")


@op("If", family="control")
class If(Choice):
    """Exporters write branches that each suit only some shapes, so only one that must run has errors."""

    @property
    def branches(self) -> Sequence[FunctionRef]:
        return self.attrs["then_branch"], self.attrs["else_branch"]

    def taken(self, selector: Fact) -> int:
        return 0 if selector.as_int() else 1

    def outcome(self, context: ShapeContext, selector: Fact, arguments: Sequence[Fact]) -> list[Fact]:
        attempts = [context.attempt(branch, arguments) for branch in self.branches]
        possible = list(zip(self.branches, attempts, strict=True))
        with suppress(NotKnown):
            possible = [possible[self.taken(selector)]]
        fitting = [results for _, (results, fits) in possible if fits]
        if not fitting:
            for branch, _ in possible:
                context.call(branch, arguments, sure=False)  # which reports why
        outcomes = fitting if fitting and not context.certain else [results for _, (results, _) in possible]
        if any(len(results) != len(self.dtypes) for results in outcomes):
            raise ShapeError(f"Each branch must have {len(self.dtypes)} results")
        return [join(context, *results) for results in zip(*outcomes, strict=True)]


class Repeats(Repeater):
    """Its body's last results are stacked, or listed, over the iterations."""

    @property
    def body(self) -> FunctionRef:
        function: FunctionRef = self.attrs["body"]
        return function

    @property
    def definition(self) -> Function:
        if self.body.name not in self.functions:
            raise KernelError(f"Its body {self.body.name!r} is not in the file")
        return self.functions[self.body.name]

    def own_and_captured(self, inputs: Sequence[T]) -> tuple[list[T], list[T]]:
        own = len(inputs) - self.attrs.get(CAPTURED_INPUTS, 0)
        return list(inputs[:own]), list(inputs[own:])

    def require_results(self, carried: int, leading: int = 0) -> None:
        if not carried <= len(self.dtypes) == len(self.definition.results) - leading:
            raise KernelError(
                f"The results of its body do not suit {carried} states and {len(self.dtypes)} outputs"
            )

    def stacked_fact(
        self, context: ShapeContext, port: int, iteration: Iteration, length: Size, axis: int
    ) -> Fact:
        result = iteration.results[port]
        row = iteration.steady(result)
        if context.certain and not is_positive(length):
            row = agreed(row, self._declared_row(port))  # with no iteration, a runtime has only this to go by
        if row is not None:
            axis = axis_in(axis, len(row) + 1)
            row = (*row[:axis], length, *row[axis:])
        return Fact(result.dtype, opened(context, row), saved=result.saved)

    def stacked(self, port: int, rows: Sequence[Tensor | Missing], axis: int) -> Tensor | Missing:
        if rows:
            tensors = [row for row in rows if isinstance(row, Tensor)]
            missing = [row for row in rows if not isinstance(row, Tensor)]
            return missing[0] if missing else joined(tensors, axis, new_axis=True)
        dims = self._declared_row(port)
        if dims is None or None in dims:
            raise Unsupported("it has no iteration, and then runtimes disagree on the shapes of its outputs")
        empty = np.empty((0, *(size or 0 for size in dims)), self.dtypes[port].numpy)
        return Tensor.of(np.moveaxis(empty, 0, axis), self.dtypes[port])

    def _declared_row(self, port: int) -> tuple[int | None, ...] | None:
        return _declared(self.definition.body[self.definition.results[port - len(self.dtypes)]])


def _declared(node: Node) -> tuple[int | None, ...] | None:
    """The shape that a body gives for one of its arguments or results."""
    declared = stored(node).declared
    return shape_of(declared.type).dims if declared else None


@op("Loop", family="control")
class Loop(Repeats):
    """Its body takes the number of the iteration and the condition, and gives the next condition first."""

    def shape(self, context: ShapeContext, *inputs: Fact | None) -> Inferred:
        limit, condition, *others = _padded(inputs)
        initial, captured = self.own_and_captured([fact for fact in others if fact])
        self.require_results(len(initial), leading=1)
        number, goes_on = self._counters(0)
        counters = [Fact(INT64, number.shape), Fact.constant(goes_on)]

        def iterate(state: list[Fact]) -> list[Fact]:
            again, *results = context.call(self.body, [*counters, *state, *captured], sure=False)
            return [*results, again]

        iteration = Iteration.of(context, initial, [*initial, *captured], iterate)
        again = iteration.results[-1]
        starts = condition is None or _is_true(condition)
        most = limit and limit.as_size()
        length = maximum(most, 0) if most is not None and starts and _is_true(again) else None
        runs = starts and (limit is None or (most is not None and is_positive(most)))
        if length is None:
            length = context.fresh() + int(runs)
        ports = range(len(initial), len(self.dtypes))
        stacks = [self.stacked_fact(context, port, iteration, length, 0) for port in ports]
        return [*iteration.after(length), *stacks]

    def repetition(self, *inputs: Fact | None) -> Repetition:
        limit = _padded(inputs)[0]
        if (most := limit and limit.as_size()) is None and limit:
            raise NotKnown
        _, condition, *others = _padded(self.arguments(self.node.inputs))
        number, goes_on = map(Fact.constant, self._counters(0))
        states = [
            Carried(start, port + 1, port) for port, start in enumerate(self.own_and_captured(others)[0])
        ]
        carried = [Carried(number, None, None), Carried(condition or goes_on, 0, None), *states]
        return Repetition(self.body.name, carried, None if most is None else maximum(most, 0), flag=1)

    def execute(self, caller: Caller[Missing], inputs: list[Tensor | Missing]) -> list[Tensor | Missing]:
        limit, goes_on, *others = _padded(self.arguments(inputs))
        state, captured = self.own_and_captured(others)
        self.require_results(len(state), leading=1)
        rows: list[list[Tensor | Missing]] = [[] for _ in self.dtypes[len(state) :]]
        for number in count():
            for token in (limit, goes_on):
                if token is not None and not isinstance(token, Tensor):
                    return [token] * len(self.dtypes)
            if (limit and number >= integer(limit.array)) or (goes_on and not goes_on.array.item()):
                break
            caller.count_iteration()
            goes_on, *results = caller.call(self.body, [*self._counters(number), *state, *captured])
            state = _collect(results, rows)
        return [*state, *(self.stacked(port, each, 0) for port, each in enumerate(rows, start=len(state)))]

    def _counters(self, number: int) -> tuple[Tensor, Tensor]:
        """Each is a scalar, unless the body declares it as a vector."""
        if len(self.definition.arguments) < 2:
            raise KernelError("Its body must take the number of the iteration and the condition")
        shapes = [
            (1,) if _declared(self.definition.body[name]) else () for name in self.definition.arguments[:2]
        ]
        return Tensor.splat(number, shapes[0], INT64), _true(shapes[1])


@cache
def _true(shape: tuple[int, ...]) -> Tensor:
    """Always the same tensor, by which inference knows a body that it has been through."""
    return Tensor.splat(True, shape, BOOL)


def _padded(inputs: Sequence[Any]) -> list[Any]:
    return [*inputs, None, None][: max(len(inputs), 2)]


def _is_true(condition: Fact) -> bool:
    return condition.dtype is BOOL and condition.value is not None and bool(condition.as_int())


def _collect(results: list[T], rows: list[list[T]]) -> list[T]:
    """Adds the last results of an iteration to the rows, and gives the others."""
    carried = len(results) - len(rows)
    for each, row in zip(rows, results[carried:], strict=True):
        each.append(row)
    return results[:carried]


declare("Scan", OnnxOp, family="control")  # in opset 8 it has a batch axis, which is not modelled


@op("Scan", family="control", since=9)
class Scan(Repeats):
    """Its inputs are the states, and then the tensors of which each iteration takes one slice."""

    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        initial, scanned, captured = self._parts(inputs)
        lengths, slices = [], []
        for x, axis in zip(scanned, self._each("scan_input_axes", len(scanned)), strict=True):
            if x.rank is None:
                slices.append(Fact.unknown(x.dtype))
                continue
            dims = list(x.dims)
            lengths.append(dims.pop(axis_in(axis, x.rank)))
            slices.append(Fact(x.dtype, tuple(dims)))
        length = context.equate(*lengths) if lengths else context.fresh()
        iteration = Iteration.of(
            context,
            initial,
            inputs,
            lambda state: context.call(self.body, [*state, *slices, *captured], sure=False),
        )
        axes = enumerate(self._each("scan_output_axes", len(self.dtypes) - len(initial)), start=len(initial))
        stacks = [self.stacked_fact(context, port, iteration, length, axis) for port, axis in axes]
        return [*iteration.after(length), *stacks]

    def repetition(self, *inputs: Fact) -> Repetition:
        scanned = self._parts(inputs)[1]
        axes = zip(scanned, self._each("scan_input_axes", len(scanned)), strict=True)
        lengths = (x.dims[axis_in(axis, x.rank)] for x, axis in axes if x.rank)
        return Repetition(self.body.name, limit=next(lengths, None))

    def execute(self, caller: Caller[Missing], inputs: list[Tensor | Missing]) -> list[Tensor | Missing]:
        state, scanned, captured = self._parts(inputs)
        tensors = [x for x in scanned if isinstance(x, Tensor)]
        if missing := [x for x in scanned if not isinstance(x, Tensor)]:
            return [missing[0]] * len(self.dtypes)
        arrays = [
            np.moveaxis(x.array, axis, 0)[::step]
            for x, (axis, step) in zip(tensors, self._ways("input", len(tensors)), strict=True)
        ]
        if len(set(map(len, arrays))) > 1:
            raise KernelError("the tensors that it scans have different lengths")
        rows: list[list[Tensor | Missing]] = [[] for _ in self.dtypes[len(state) :]]
        for index in range(len(arrays[0])):
            caller.count_iteration()
            slices = [Tensor.of(array[index, ...], x.dtype) for array, x in zip(arrays, tensors, strict=True)]
            state = _collect(caller.call(self.body, [*state, *slices, *captured]), rows)
        outputs = enumerate(zip(rows, self._ways("output", len(rows)), strict=True), start=len(state))
        return [*state, *(self.stacked(port, each[::step], axis) for port, (each, (axis, step)) in outputs)]

    def _parts(self, inputs: Sequence[T]) -> tuple[list[T], list[T], list[T]]:
        own, captured = self.own_and_captured(inputs)
        if not 0 < (scanned := self.attrs["num_scan_inputs"]) <= len(own):
            raise KernelError(f"It cannot scan {scanned} of {len(own)} inputs")
        self.require_results(len(own) - scanned)
        return own[:-scanned], own[-scanned:], captured

    def _ways(self, side: str, tensors: int) -> list[tuple[int, int]]:
        """For each scanned input or output, its axis and the step along it."""
        axes, reverses = (self._each(f"scan_{side}_{what}", tensors) for what in ("axes", "directions"))
        return [(axis, -1 if reverse else 1) for axis, reverse in zip(axes, reverses, strict=True)]

    def _each(self, attribute: str, tensors: int) -> Sequence[int]:
        listed: Sequence[int] = self.attrs.get(attribute) or [0] * tensors
        if len(listed) != tensors:
            raise KernelError(f"Its {attribute} has {len(listed)} entries for {tensors} tensors")
        return listed


@op("SequenceMap", family="control")
class SequenceMap(Repeats):
    """Each iteration takes one element of every sequence, and the other inputs whole."""

    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        own, captured = self.own_and_captured(inputs)
        self.require_results(0)
        arguments = [
            Fact(held_by(x.dtype), opened(context, Elements.of(x).shape)) if is_sequence(x.dtype) else x
            for x in own
        ]
        iteration = Iteration.of(
            context, [], inputs, lambda _: context.call(self.body, [*arguments, *captured], sure=False)
        )
        length = Elements.of(own[0]).length
        return [
            replace(Elements(length, iteration.steady(result)).fact(dtype), saved=result.saved)
            for result, dtype in zip(iteration.results, self.dtypes, strict=True)
        ]

    def repetition(self, sequence: Fact, *others: Fact) -> Repetition:
        return Repetition(self.body.name, limit=Elements.of(sequence).length)

    def execute(self, caller: Caller[Missing], inputs: list[Tensor | Missing]) -> list[Tensor | Missing]:
        own, captured = self.own_and_captured(inputs)
        self.require_results(0)
        if missing := [x for x in own if not isinstance(x, Tensor)]:
            return [missing[0]] * len(self.dtypes)
        tensors = [x for x in own if isinstance(x, Tensor)]
        length = len(box_of(tensors[0]).tensors)
        columns = [box_of(x).tensors if is_sequence(x.dtype) else [x] * length for x in tensors]
        if any(len(column) != length for column in columns):
            raise KernelError("its sequences have different lengths")
        rows: list[list[Tensor | Missing]] = [[] for _ in self.dtypes]
        for arguments in zip(*columns, strict=True):
            caller.count_iteration()
            _collect(caller.call(self.body, [*arguments, *captured]), rows)
        if missing := [x for each in rows for x in each if not isinstance(x, Tensor)]:
            return [missing[0]] * len(self.dtypes)
        return [
            handle_to(Box([x for x in each if isinstance(x, Tensor)]), dtype)
            for each, dtype in zip(rows, self.dtypes, strict=True)
        ]
