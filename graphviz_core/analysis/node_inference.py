"""Inferring the outputs of one node. This is the `Context` that a shape function talks to."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from graphviz_core.analysis.carrying import carry_like_grappler, carry_values
from graphviz_core.analysis.knowledge import Knowledge
from graphviz_core.analysis.symbols import INPUT_OPS, Symbols
from graphviz_core.ir.dtypes import UNKNOWN, DType
from graphviz_core.ir.errors import Diagnostic, Severity
from graphviz_core.ir.facts import Fact, NotKnown
from graphviz_core.ir.nodes import FunctionRef, Node, StoredShape
from graphviz_core.ir.shapes import Shape, Unranked
from graphviz_core.ir.sizes import Expr, Size, Symbol, equal
from graphviz_core.ops.declaration import Inferred, Output, ShapeError
from graphviz_core.ops.evaluation import MALFORMED
from graphviz_core.ops.opset import OpSet
from graphviz_core.ops.signatures import OpSignature

MAX_FORMULA_LENGTH = 160  # past this a size helps nobody, and could grow without end
MAX_RANK = 254  # TensorFlow's own limit


class Surroundings(Protocol):
    """The run of inference that a node is part of."""

    opset: OpSet
    knowledge: Knowledge
    symbols: Symbols

    def remember(self, resource: str, writer: str, facts: Sequence[Fact]) -> None: ...

    def recall(self, resource: str) -> list[Sequence[Fact]]: ...

    def call(
        self, caller: str, function: FunctionRef, arguments: Sequence[Fact], sure: bool
    ) -> list[Fact]: ...


class NodeInference:
    def __init__(self, around: Surroundings, node: Node, path: str, *, sure: bool) -> None:
        self.around = around
        self.node = node
        self.path = path  # the node's name, after those of the calls that it is in
        self.sure = sure
        self.thorough = around.knowledge.looks_inside
        self.diagnostics: list[Diagnostic] = []
        self.demands: list[tuple[Size | Shape, Size | Shape]] = []
        self._fresh_count = 0

    def run(self, inputs: Sequence[Fact], ports_read: int = 1) -> tuple[Fact, ...]:
        """Never raises: what goes wrong becomes a diagnostic, and the outputs are then unknown."""
        signature = self.around.opset.signature(self.node.op)
        if signature is None:
            self.warn(
                f"{self.node.op!r} is not an op that foldlens knows" if self.node.op else "It has no op"
            )
            outputs = self._unknown([UNKNOWN] * max(ports_read, len(self._saved_shapes())))
        else:
            outputs = self._infer(signature, inputs)
        if self.around.knowledge.saved_shapes:
            outputs = self._fall_back_on_saved_shapes(inputs, outputs)
        return tuple(outputs)

    def fresh(self) -> Size:
        self._fresh_count += 1
        return self.around.symbols.born_at(self.path, ("fresh", self._fresh_count))

    def equate(self, a: Size, b: Size) -> Size:
        if equal(a, b) is False:
            raise ShapeError(f"Dimensions must be equal, but are {a} and {b}")
        self.demands.append((a, b))
        return min(a, b, key=_obscurity)

    def assume(self, shape: Unranked, dims: Shape) -> None:
        self.demands.append((shape, dims))

    def warn(self, message: str) -> None:
        self.report("warning", message)

    def report(self, severity: Severity, message: str) -> None:
        self.diagnostics.append(Diagnostic(severity, self.node.name, message))

    def remember(self, resource: str, facts: Sequence[Fact]) -> None:
        self.around.remember(resource, self.path, facts)

    def recall(self, resource: str) -> list[Sequence[Fact]]:
        return self.around.recall(resource)

    def call(self, function: FunctionRef, arguments: Sequence[Fact], *, sure: bool) -> list[Fact]:
        if function.name not in self.around.opset.functions:
            self.report("error", f"It calls the function {function.name!r}, which is not in the file")
            raise NotKnown
        return self.around.call(self.path, function, arguments, sure and self.sure)

    def _infer(self, signature: OpSignature, inputs: Sequence[Fact]) -> list[Fact]:
        meaning = self.around.opset.meaning(self.node)
        meaning.context = self
        try:
            outputs = self._complete(meaning.shape(*inputs), meaning.dtypes)
            if not self.around.knowledge.kernels:
                return carry_like_grappler(meaning, inputs, outputs)
            return outputs if signature.stateful else carry_values(meaning, inputs, outputs)
        except NotKnown:
            return self._unknown(meaning.dtypes)
        except ShapeError as error:
            self._report_shape_error(str(error), inputs)
        except MALFORMED as error:
            self.report("error", _what_is_malformed(self.node, signature, error))
        self.demands.clear()
        return self._unknown(meaning.dtypes)

    def _report_shape_error(self, message: str, inputs: Sequence[Fact]) -> None:
        origins = [f"{ref.short} is {fact}" for ref, fact in zip(self.node.inputs[:6], inputs, strict=False)]
        message = f"{message} ({', '.join(origins)})" if origins else message
        if any(fact.saved for fact in inputs):
            self.warn(f"{message}. That rests on shapes saved in the file, which may be stale")
        else:
            self.report("error", message)

    def _complete(self, inferred: Inferred, dtypes: Sequence[DType]) -> list[Fact]:
        outputs = inferred if isinstance(inferred, list) else [inferred]
        if (
            self.node.op in INPUT_OPS - {"PlaceholderWithDefault"}
            and not self.around.knowledge.declared_inputs
        ):
            outputs = outputs if self.node.op == "_Arg" else [None]
        pairs = enumerate(zip(outputs, dtypes, strict=True))
        return [self._as_fact(output, dtype, port) for port, (output, dtype) in pairs]

    def _as_fact(self, output: Output, dtype: DType, port: int) -> Fact:
        if isinstance(output, Fact):
            if dtype is UNKNOWN or output.dtype is dtype:
                return output
            return replace(output.without_value(), dtype=dtype)
        if output is None:
            return Fact(dtype, self.around.symbols.unranked(self.path, port))
        if isinstance(output, Unranked):
            return Fact(dtype, output)
        if len(output) > MAX_RANK:
            raise ShapeError(f"A tensor cannot have {len(output):,} axes")
        return Fact(dtype, tuple([self._as_size(output, port, axis) for axis in range(len(output))]))

    def _as_size(self, dims: Sequence[Size | None], port: int, axis: int) -> Size:
        size = dims[axis]
        if isinstance(size, Expr):
            is_allowed = self.around.knowledge.arithmetic or isinstance(size.atom, Symbol)
            if is_allowed and len(size.text) <= MAX_FORMULA_LENGTH:
                return size
        elif size is not None:
            if size < 0:
                raise ShapeError(f"Axis {axis} of the result would have the negative size {size}")
            return int(size)
        if self.node.op in INPUT_OPS and self.path == self.node.name:
            return self.around.symbols.input_axis(self.path, axis, dims)
        return self.around.symbols.born_at(self.path, (port, axis))

    def _unknown(self, dtypes: Sequence[DType]) -> list[Fact]:
        return [self._as_fact(None, dtype, port) for port, dtype in enumerate(dtypes)]

    def _saved_shapes(self) -> tuple[StoredShape, ...]:
        saved = self.node.attrs.get("_output_shapes")
        return (
            saved
            if isinstance(saved, tuple) and all(isinstance(shape, StoredShape) for shape in saved)
            else ()
        )

    def _fall_back_on_saved_shapes(self, inputs: Sequence[Fact], outputs: list[Fact]) -> list[Fact]:
        if any(fact.saved for fact in inputs):
            self.demands.clear()
            outputs = [
                replace(fact, saved=True) if fact.rank != 0 or fact.value else fact for fact in outputs
            ]
        if "_output_shapes" not in self.node.attrs or (
            self.diagnostics and self.diagnostics[-1].severity == "error"
        ):
            return outputs
        for port, (fact, saved) in enumerate(zip(outputs, self._saved_shapes(), strict=False)):
            if fact.rank is None and saved.dims is not None and len(saved.dims) <= MAX_RANK:
                outputs[port] = replace(
                    fact, shape=self._as_fact(saved.dims, fact.dtype, port).shape, saved=True
                )
        return outputs


def _obscurity(size: Size) -> tuple[int, int]:
    """A number says more than a formula over the inputs, and that more than a size that depends on data."""
    if isinstance(size, int):
        return 0, 0
    return 1 + any(symbol.axis is None for symbol in size.symbols), len(size.text)


def _what_is_malformed(node: Node, signature: OpSignature, error: Exception) -> str:
    if missing := [name for name in signature.attr_kinds if name not in node.attrs]:
        return f"{node.op} needs the attribute {missing[0]!r}"
    expected = len(signature.input_dtypes(node.attrs))
    if expected != len(node.inputs):
        return f"{node.op} takes {expected} inputs, but this node has {len(node.inputs)}"
    return f"Its inputs or attributes do not suit {node.op}: {error}"
