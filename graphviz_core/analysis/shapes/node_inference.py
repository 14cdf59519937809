"""Inferring the outputs of one node. This is the `ShapeContext` that a shape function talks to."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Protocol

from graphviz_core.analysis.shapes.knowledge import Knowledge
from graphviz_core.analysis.shapes.memo import Memo
from graphviz_core.analysis.shapes.precedents import Unknown
from graphviz_core.analysis.shapes.reshaped import Reshaped
from graphviz_core.analysis.shapes.saved_shapes import distrusted, marked_as_saved
from graphviz_core.analysis.shapes.small_values import carry_values
from graphviz_core.analysis.shapes.stores import Stores
from graphviz_core.analysis.shapes.symbols import Symbols
from graphviz_core.analysis.shapes.unifier import Contradiction, Demand, Unifier, restated
from graphviz_core.ir.dtypes import RESOURCE, UNKNOWN, DType
from graphviz_core.ir.errors import Diagnostic, FoldlensError, Severity
from graphviz_core.ir.facts import MAX_FORMULA_LENGTH, Fact, NotKnown
from graphviz_core.ir.models import Function
from graphviz_core.ir.nodes import SAVED_SHAPES, FunctionRef, Node
from graphviz_core.ir.polynomials import Expr, Symbol
from graphviz_core.ir.shapes import Shape, Unranked, can_exist
from graphviz_core.ir.sizes import Size, equal, is_nonnegative, substitute
from graphviz_core.ops.conformance import Binding
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Inferred, KernelError, Output, ShapeError
from graphviz_core.ops.opset import OpSet

MAX_PROBLEMS_PER_CALL = 8  # the rest are listed only with the function's body
MAX_RANK = 254  # no runtime takes more


class Surroundings(Protocol):
    """The run of inference that a node is part of."""

    opset: OpSet
    knowledge: Knowledge
    symbols: Symbols
    unifier: Unifier
    stores: Stores | None
    reshaped: Reshaped
    memo: Memo
    invariants: dict[str, list[list[Fact | None]]]

    def call(
        self, caller: "NodeInference", callee: Function, arguments: Mapping[str, Fact], sure: bool
    ) -> tuple[list[Fact], list[Diagnostic]]: ...


class NodeInference(ShapeContext):
    def __init__(self, around: Surroundings, node: Node, path: str, *, sure: bool, depth: int = 0) -> None:
        self.around = around
        self.node = node
        self.traits = around.opset.traits(node)
        self.path = path  # the node's name, after those of the calls that it is in
        self.sure = sure  # it runs exactly once, so what it demands is true
        self.depth = depth  # the number of loops around its outputs
        self.inner_depth = depth + self.traits.loop  # and around the functions that it calls
        self.certain = around.knowledge.certain
        self.arithmetic = around.knowledge.arithmetic
        self.looks_inside = around.knowledge.looks_inside
        self.refines = around.knowledge.refines
        self.joined = set()
        self.diagnostics: list[Diagnostic] = []
        self.demands: list[Demand] = []
        self._fresh_count = self._fresh_ranks = 0
        self._rests_on_saved = False
        self._born: dict[Unknown, Hashable] = {}  # its new unknowns, each with its place
        self._is_particular = False  # more than its inputs went into its outputs

    def run(
        self, inputs: Sequence[Fact], ports_read: Callable[[Node], int] = lambda node: 1
    ) -> tuple[Fact, ...]:
        """What is wrong with the node becomes a diagnostic, and the outputs are then unknown."""
        around, op = self.around, self.node.op
        if inputs:
            self._rests_on_saved = any(map(_is_saved, inputs))
            if not around.unifier.is_empty:
                inputs = list(map(around.unifier.fact, inputs))
        if binding := around.opset.binding(self.node):
            outputs = self._infer(binding, inputs)
        else:
            self.warn(f"{op!r} is not an op that foldlens knows" if op else "It has no op")
            count = max(ports_read(self.node), len(around.opset.saved_shapes(self.node)))
            outputs = self._unknown(around.opset.output_dtypes(self.node) or [UNKNOWN] * count)
        if self.looks_inside and (self.traits.exit or self.traits.loop):
            outputs = [self._outside_loops(fact, port, self.depth) for port, fact in enumerate(outputs)]
        if self._rests_on_saved:
            outputs = list(map(marked_as_saved, outputs))
        if outputs and around.reshaped.includes(self.node, self.path):
            outputs = [
                distrusted(fact, self.certain, around.symbols.unranked(self.path, port))
                for port, fact in enumerate(outputs)
            ]
        return self._with_saved_shapes(outputs)

    def accept(self, argument: Fact) -> tuple[Fact, ...]:
        """The output of an argument, which is what the caller passes."""
        return self._with_saved_shapes([argument])

    def fresh(self) -> Size:
        self._fresh_count += 1
        return self._new_size(("fresh", self._fresh_count), self.inner_depth)

    def fresh_rank(self) -> Unranked:
        self._fresh_ranks += 1
        return self._new_rank(("fresh", self._fresh_ranks))

    def unify(self, a: Size, b: Size) -> Size:
        if equal(a, b) is False:
            raise ShapeError(f"Dimensions must be equal, but are {a} and {b}")
        self.demands.append((a, b))
        if not self.arithmetic:  # there are only numbers and symbols, and no symbol is better than another
            return b if isinstance(b, int) else a
        return min(a, b, key=_obscurity)

    def is_nonnegative(self, size: Size) -> bool:
        return size in self.around.unifier.lengths or is_nonnegative(size)

    def reshapes(self, variable: str | None) -> None:
        self._is_particular = True
        self.around.reshaped.note(variable)

    def assume(self, shape: Unranked, dims: Shape) -> None:
        self.demands.append((shape, dims))

    def warn(self, message: str) -> None:
        self.report("warning", message)

    def report(self, severity: Severity, message: str) -> None:
        if (diagnostic := Diagnostic(severity, self.node.name, message)) not in self.diagnostics:
            self.diagnostics.append(diagnostic)

    def remember(self, resource: str, facts: Sequence[Fact]) -> None:
        self._is_particular = True
        if self.around.stores:
            self.around.stores.write(resource, self.path, facts)

    def recall(self, resource: str) -> list[Sequence[Fact]]:
        self._is_particular = True
        writes = self.around.stores.read(resource, self.path) if self.around.stores else []
        self._rests_on_saved |= any(fact.saved for write in writes for fact in write)
        learned = self.around.unifier.fact
        return [
            [self._outside_loops(learned(fact), slot, 0) for slot, fact in enumerate(write)]
            for write in writes
        ]

    def call(self, function: FunctionRef, arguments: Sequence[Fact], *, sure: bool) -> list[Fact]:
        results, problems = self._infer_body(function, arguments, sure)
        self._report_from(function, problems)
        return results

    def attempt(self, function: FunctionRef, arguments: Sequence[Fact]) -> tuple[list[Fact], bool]:
        results, problems = self._infer_body(function, arguments, sure=False)
        warnings = [problem for problem in problems if problem.severity != "error"]
        self._report_from(function, warnings)
        return results, warnings == problems

    def earlier_invariants(self) -> list[list[Fact | None]]:
        return self.around.invariants.setdefault(self.path, [])

    def _report_from(self, function: FunctionRef, problems: Sequence[Diagnostic]) -> None:
        for problem in problems[:MAX_PROBLEMS_PER_CALL]:
            self.report(problem.severity, f"In {function.name}, at {problem.node}: {problem.message}")

    def _infer_body(
        self, function: FunctionRef, arguments: Sequence[Fact], sure: bool
    ) -> tuple[list[Fact], list[Diagnostic]]:
        self._is_particular = True
        callee = self.around.opset.functions.get(function.name)
        if callee is None:
            self.report("error", f"It calls the function {function.name!r}, which is not in the file")
        if callee is None or not self.looks_inside:
            raise NotKnown
        if len(arguments) != len(callee.arguments):
            raise ShapeError(f"{callee.name!r} takes {len(callee.arguments)} arguments, not {len(arguments)}")
        given = dict(zip(callee.arguments, arguments, strict=True))
        return self.around.call(self, callee, given, sure and self.sure)

    def _infer(self, binding: Binding, inputs: Sequence[Fact]) -> list[Fact]:
        try:
            outputs = self._solve(binding, inputs)
            if (
                self.demands
                and self.sure
                and self.around.knowledge.applies_learning
                and not self._rests_on_saved
            ):
                self.around.unifier.learn_all(self.demands)
            return outputs
        except NotKnown:
            pass
        except (ShapeError, Contradiction) as error:
            self._report_shape_error(str(error), inputs)
        except (FoldlensError, KernelError) as error:  # as when the data of a constant cannot be read
            self.report("error", str(error))
        except Exception as error:
            error.add_note(
                f"This is a fault in foldlens, in its shape function for {self.node.op} at {self.path!r}."
            )
            raise
        self.demands.clear()
        return self._unknown(binding.output_dtypes)

    def _solve(self, binding: Binding, inputs: Sequence[Fact]) -> list[Fact]:
        memo = self.around.memo
        if solution := memo.solutions.get(key := memo.key(self.node, binding, inputs)):
            self.demands = list(solution[1])
            return list(solution[0])
        outputs = self._work_out(binding, inputs)
        is_typical = not (self._is_particular or self.diagnostics or self.traits.steers)
        if is_typical and self.around.knowledge.follows_precedents:
            memo.set_precedent(self.node, binding, inputs, self._born, outputs, self.demands)
        if not (self._is_particular or self._born or self.diagnostics or any(map(_has_an_identity, outputs))):
            memo.solutions[key] = list(outputs), list(self.demands)
            if not (self.demands or self._rests_on_saved or self.traits.steers):
                memo.results[key] = tuple(outputs)
        return outputs

    def _work_out(self, binding: Binding, inputs: Sequence[Fact]) -> list[Fact]:
        fault = binding.fault(self.node, [fact.dtype for fact in inputs])
        if fault and fault.fatal:
            self.report("error", fault.message)
            raise NotKnown
        meaning = self.around.opset.meaning(self.node)
        propagation = self.around.knowledge.propagation
        seen = propagation.visible(self.node, inputs) if propagation else inputs
        try:
            outputs = self._complete(meaning.shape(self, *meaning.arguments(seen)), meaning.dtypes)
        except NotKnown:
            outputs = self._unknown(meaning.dtypes)
        if propagation:
            return propagation.carry(meaning, inputs, outputs)
        if binding.signature.stateful or self.traits.has_default:  # what is fed takes a default's place
            return outputs
        return carry_values(meaning, inputs, outputs, exactly=not self.around.knowledge.approximates)

    def _report_shape_error(self, message: str, inputs: Sequence[Fact]) -> None:
        origins = [f"{ref.short} is {fact}" for ref, fact in zip(self.node.inputs[:6], inputs, strict=False)]
        message = f"{message} ({', '.join(origins)})" if origins else message
        if self._rests_on_saved:
            self.warn(f"{message}. That rests on shapes saved in the file, which may be stale")
        else:
            self.report("error", message)

    def _complete(self, inferred: Inferred, dtypes: Sequence[DType]) -> list[Fact]:
        is_plain_input = self.traits.input and not (self.traits.argument or self.traits.has_default)
        if is_plain_input and not self.around.knowledge.declared_inputs:
            inferred = None
        if not isinstance(inferred, list):
            inferred = [inferred]
        pairs = enumerate(zip(inferred, dtypes, strict=True))
        return [self._as_fact(output, dtype, port) for port, (output, dtype) in pairs]

    def _as_fact(self, output: Output, dtype: DType, port: int) -> Fact:
        if isinstance(output, Fact):
            if output.value is not None and not can_exist(output.value.shape):
                output = output.without_value()
            if dtype is UNKNOWN or output.dtype is dtype:
                return output
            return replace(output.without_value(), dtype=dtype)
        if output is None:
            return Fact(dtype, self._new_rank(port))
        if isinstance(output, Unranked):
            return Fact(dtype, output)
        if len(output) > MAX_RANK:
            raise ShapeError(f"A tensor cannot have {len(output):,} axes")
        sizes = [
            size if type(size) is int and size >= 0 else self._as_size(output, port, axis)
            for axis, size in enumerate(output)
        ]
        return Fact(dtype, tuple(sizes))

    def _as_size(self, dims: Sequence[Size | None], port: int, axis: int) -> Size:
        size = dims[axis]
        if isinstance(size, Expr):
            is_allowed = self.arithmetic or isinstance(size.atom, Symbol)
            if is_allowed and len(size.text) <= MAX_FORMULA_LENGTH:
                if self.sure and not self._rests_on_saved:
                    self.around.unifier.lengths.add(size)
                return size
        elif size is not None:
            if size < 0:
                raise ShapeError(f"Axis {axis} of the result would have the negative size {size}")
            return int(size)
        if self.traits.input and self.path == self.node.name:
            self._is_particular = True
            return self.around.symbols.input_axis(self.path, axis, dims)
        return self._new_size((port, axis), self.depth)

    def _new_size(self, place: Hashable, depth: int) -> Expr:
        self._born[size := self.around.symbols.born_at(self.path, place, depth)] = place
        return size

    def _new_rank(self, place: Hashable) -> Unranked:
        self._born[shape := self.around.symbols.unranked(self.path, place)] = place
        return shape

    def _unknown(self, dtypes: Sequence[DType]) -> list[Fact]:
        return [self._as_fact(None, dtype, port) for port, dtype in enumerate(dtypes)]

    def _outside_loops(self, fact: Fact, slot: int, depth: int) -> Fact:
        """The fact, with a new unknown for each that lasts one iteration of a loop deeper than `depth`."""
        symbols = self.around.symbols

        def size(old: Size) -> Size:
            passing = (
                [] if isinstance(old, int) else sorted(s for s in old.symbols if symbols.depth(s) > depth)
            )
            return substitute(old, {s: symbols.born_at(self.path, s, self.depth) for s in passing})

        def shape(old: Shape) -> Shape:
            return tuple(map(size, old)) if isinstance(old, tuple) else symbols.unranked(self.path, slot)

        return restated(fact, size, shape)

    def _with_saved_shapes(self, outputs: list[Fact]) -> tuple[Fact, ...]:
        """The outputs, with what the file saved for each of which not even the rank is known."""
        is_handle = len(outputs) == 1 and outputs[0].dtype is RESOURCE
        if not (self.around.knowledge.saved_shapes and (is_handle or SAVED_SHAPES in self.node.attrs)):
            return tuple(outputs)
        shapes = self.around.opset.saved_shapes(self.node)
        if shapes and not any(diagnostic.severity == "error" for diagnostic in self.diagnostics):
            for port, (fact, saved) in enumerate(zip(outputs, shapes, strict=False)):
                if fact.rank is None and saved.dims is not None and len(saved.dims) <= MAX_RANK:
                    shape = self._as_fact(self.around.symbols.sizes_in(saved), fact.dtype, port).shape
                    outputs[port] = replace(fact, shape=shape, saved=True)
        if is_handle and not outputs[0].contents:
            held = [
                Fact(dtype, self._as_fact(shape.dims, dtype, -slot).shape)
                for slot, (dtype, shape) in enumerate(self.around.opset.saved_contents(self.node), start=1)
            ]
            if held:
                outputs = [replace(outputs[0], shape=(), contents=tuple(held), saved=True)]
        return tuple(outputs)


_is_saved = attrgetter("saved")


def _has_an_identity(fact: Fact) -> bool:
    return fact.resource is not None or isinstance(fact.shape, Unranked) or _has_a_handle(fact)


def _has_a_handle(fact: Fact) -> bool:
    return fact.dtype is RESOURCE or any(map(_has_a_handle, fact.contents))


def _obscurity(size: Size) -> tuple[int, int]:
    """A number says more than a formula over the inputs, and that more than a size that depends on data."""
    if isinstance(size, int):
        return 0, 0
    return 1 + any(symbol.axis is None for symbol in size.symbols), len(size.text)
