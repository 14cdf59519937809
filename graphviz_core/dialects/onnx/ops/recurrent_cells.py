"""Recurrent layers, each of which runs its cell over a whole sequence."""

from typing import Any, ClassVar

from graphviz_core.dialects.onnx.library import OnnxOp
from graphviz_core.dialects.onnx.registry import declare
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, KernelError, Output


class Recurrent(OnnxOp):
    """Its inputs are X, W, R, a bias, the lengths of the sequences, and then the initial states."""

    gates: ClassVar[int]
    usual_activations: ClassVar[tuple[str, ...]] = ()  # of one direction
    transposed: ClassVar[bool] = False  # the weights have the gates on their last axis

    def shape(self, context: ShapeContext, x: Fact, w: Fact, r: Fact, *others: Fact | None) -> Inferred:
        is_batch_first = self.attrs.get("layout")
        first, second, features = context.ranked(x, 3)
        steps, batch = (second, first) if is_batch_first else (first, second)
        directions = 2 if self.attrs["direction"] == "bidirectional" else 1
        hidden = self.attrs.get("hidden_size") or context.ranked(r, 3)[1 if self.transposed else 2]
        for weights, width in ((w, features), (r, hidden)):
            matrix = (width, self.gates * hidden) if self.transposed else (self.gates * hidden, width)
            context.equate_shapes(weights.shape, (directions, *matrix))
        state = (batch, directions, hidden) if is_batch_first else (directions, batch, hidden)
        for initial in filter(None, others[2:4]):
            context.equate_shapes(state, initial.shape)
        sequence = (batch, steps, *state[1:]) if is_batch_first else (steps, *state)
        outputs: list[Output] = [sequence, state, state]
        return outputs[: len(self.dtypes)]

    def kernel(self, x: Array, *others: Array | None) -> Any:
        """The reference kernels pass over these options in silence."""
        activations = tuple(self.attrs.get("activations", ()))
        if activations not in [self.usual_activations * count for count in range(3)]:
            raise KernelError("foldlens computes a cell only with its usual activations")
        if "clip" in self.attrs or self.attrs.get("input_forget"):
            raise KernelError("foldlens computes no cell that clips or couples its gates")
        lengths = others[3] if len(others) > 3 else None
        if lengths is not None and (lengths != x.shape[bool(self.attrs.get("layout"))]).any():
            raise KernelError("foldlens computes a cell only on sequences of full length")
        return super().kernel(x, *others)

    def cost(self, context: CostContext, x: Fact, w: Fact, r: Fact, *others: Fact | None) -> Cost:
        first, second, _ = context.dims(x, 3)
        return Cost(2 * first * second * (context.size(w) + context.size(r)), "2 × steps × batch × weights")


declare("RNN", Recurrent, family="matrix", gates=1, usual_activations=("Tanh",))
declare("GRU", Recurrent, family="matrix", gates=3, usual_activations=("Sigmoid", "Tanh"))
declare("LSTM", Recurrent, family="matrix", gates=4, usual_activations=("Sigmoid", "Tanh", "Tanh"))
declare(
    "com.microsoft.DynamicQuantizeLSTM",
    Recurrent,
    family="quantized",
    gates=4,
    transposed=True,
    quantized_inputs=(1, 2),
)
