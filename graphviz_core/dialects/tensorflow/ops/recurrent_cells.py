"""Fused recurrent layers: LSTM and GRU blocks, and cuDNN's. Only their matrix products are counted."""

import numpy as np

from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.sizes import Size, maximum, product
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import COPY, FREE, Cost, Inferred, KernelError, Op, Output
from graphviz_core.ops.meanings.numerics import widened


class Recurrent(Op):
    def products(self, context: CostContext, x: Fact, rank: int, *weights: Fact, passes: int = 1) -> Cost:
        """Each weight is used once per row of `x`. Going backwards takes two such passes."""
        rows = product(context.dims(x, rank)[:-1])
        ops: Size = 2 * passes * rows * sum(map(context.size, weights))
        return Cost(ops, f"{2 * passes} × {'steps × ' * (rank == 3)}batch × weights")


class Lstm(Recurrent):
    def state_dims(
        self, context: ShapeContext, x: Fact, rank: int, cell: Fact, bias: Fact
    ) -> tuple[Size, ...]:
        units = context.equate(context.ranked(cell, 2)[1], context.ranked(bias, 1)[0] // 4)
        return (*context.ranked(x, rank)[:-1], units)

    def step(self, x: Array, cell: Array, hidden: Array, *weights: Array) -> list[Array]:
        matrix, *peepholes, bias = map(widened, weights)
        sums = np.concatenate([widened(x), widened(hidden)], axis=1) @ matrix + bias
        keep_in, candidate, forget, let_out = np.split(sums, 4, axis=1)
        if self.node.op == "BlockLSTMV2":  # it lays its gates out in another order
            candidate, forget = forget, candidate
        peep_in, peep_forget, peep_out = peepholes if self.attrs["use_peephole"] else np.zeros(3, sums.dtype)
        keep_in, candidate = _sigmoid(keep_in + peep_in * cell), np.tanh(candidate)
        forget = _sigmoid(forget + self.attrs.get("forget_bias", 0) + peep_forget * cell)
        cell = keep_in * candidate + forget * cell
        if (limit := self.attrs["cell_clip"]) > 0:
            cell = cell.clip(-limit, limit)
        let_out, squashed = _sigmoid(let_out + peep_out * cell), np.tanh(cell)
        return [keep_in, cell, forget, let_out, candidate, squashed, let_out * squashed]


@op("LSTMBlockCell", family="matrix")
class LstmCell(Lstm):
    def shape(self, context: ShapeContext, x: Fact, cell: Fact, *others: Fact) -> Inferred:
        return [self.state_dims(context, x, 2, cell, others[-1])] * 7

    def kernel(self, *inputs: Array) -> list[Array]:
        return self.step(*inputs)

    def cost(
        self, context: CostContext, x: Fact, cell: Fact, hidden: Fact, matrix: Fact, *others: Fact
    ) -> Cost:
        return self.products(context, x, 2, matrix)


@op("BlockLSTM", "BlockLSTMV2", family="matrix")
class LstmSequence(Lstm):
    def shape(self, context: ShapeContext, steps: Fact, x: Fact, cell: Fact, *others: Fact) -> Inferred:
        return [self.state_dims(context, x, 3, cell, others[-1])] * 7

    def kernel(self, steps: Array, x: Array, cell: Array, hidden: Array, *weights: Array) -> list[Array]:
        if not 0 <= steps.item() <= len(x):
            raise KernelError(f"it cannot take {steps.item()} steps through a sequence of {len(x)}")
        results = np.zeros((7, len(x), *cell.shape), x.dtype)
        for time in range(steps.item()):
            results[:, time] = self.step(x[time], cell, hidden, *weights)
            cell, hidden = results[1, time], results[6, time]
        return list(results)

    def cost(
        self,
        context: CostContext,
        steps: Fact,
        x: Fact,
        cell: Fact,
        hidden: Fact,
        matrix: Fact,
        *others: Fact,
    ) -> Cost:
        return self.products(context, _first_steps(x, steps), 3, matrix)


@op("LSTMBlockCellGrad", family="matrix")
class LstmCellGradient(Op):
    """It leaves the matrix products to other nodes."""

    def shape(self, context: ShapeContext, x: Fact, cell: Fact, *others: Fact) -> Inferred:
        batch, units = context.ranked(x, 2)[0], context.ranked(cell, 2)[1]
        return [(batch, units), (batch, 4 * units), (units,), (units,), (units,)]

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return Cost(5 * context.size(context.outputs[1]), "5 per element of the four gates")


@op("BlockLSTMGrad", "BlockLSTMGradV2", family="matrix")
class LstmSequenceGradient(Recurrent):
    def shape(self, context: ShapeContext, steps: Fact, *inputs: Fact) -> Inferred:
        return list(map(context.ranked, inputs, (3, 2, 2, 2, 1, 1, 1, 1)))

    def cost(
        self,
        context: CostContext,
        steps: Fact,
        x: Fact,
        cell: Fact,
        hidden: Fact,
        matrix: Fact,
        *others: Fact,
    ) -> Cost:
        return self.products(context, _first_steps(x, steps), 3, matrix, passes=2)


@op("GRUBlockCell", family="matrix")
class GruCell(Recurrent):
    def shape(self, context: ShapeContext, x: Fact, hidden: Fact, *weights: Fact) -> Inferred:
        batch, units = context.ranked(hidden, 2)
        return [(context.equate(context.ranked(x, 2)[0], batch), units)] * 4

    def kernel(
        self, x: Array, hidden: Array, gates: Array, matrix: Array, gate_bias: Array, bias: Array
    ) -> list[Array]:
        reset, update = np.split(_sigmoid(np.hstack([x, hidden]) @ gates + gate_bias), 2, axis=1)
        candidate = np.tanh(np.hstack([x, hidden * reset]) @ matrix + bias)
        return [reset, update, candidate, update * (hidden - candidate) + candidate]

    def cost(
        self, context: CostContext, x: Fact, hidden: Fact, gates: Fact, matrix: Fact, *others: Fact
    ) -> Cost:
        return self.products(context, x, 2, gates, matrix)


@op("GRUBlockCellGrad", family="matrix")
class GruCellGradient(Recurrent):
    def shape(self, context: ShapeContext, x: Fact, hidden: Fact, *others: Fact) -> Inferred:
        (batch, features), units = context.ranked(x, 2), context.ranked(hidden, 2)[1]
        return [(batch, features), (batch, units), (batch, units), (batch, 2 * units)]

    def cost(
        self, context: CostContext, x: Fact, hidden: Fact, gates: Fact, matrix: Fact, *others: Fact
    ) -> Cost:
        return self.products(context, x, 2, gates, matrix)


@op("CudnnRNN", "CudnnRNNV2", "CudnnRNNV3", family="matrix")
class Cudnn(Recurrent):
    def shape(
        self, context: ShapeContext, x: Fact, hidden: Fact, cell: Fact, weights: Fact, *lengths: Fact
    ) -> Inferred:
        directions = 2 if self.attrs["direction"] == "bidirectional" else 1
        state = context.ranked(hidden, 3)
        cell_shape = cell.shape if lengths else state  # only V3 can project, which makes the two differ
        workspaces: list[Output] = [None] * (len(self.dtypes) - 3)
        output = (*context.ranked(x, 3)[:2], directions * state[2])
        return [output, state, cell_shape if self.attrs["rnn_mode"] == "lstm" else (), *workspaces]

    def cost(
        self, context: CostContext, x: Fact, hidden: Fact, cell: Fact, weights: Fact, *lengths: Fact
    ) -> Cost:
        return self.products(context, x, 3, weights)


@op("CudnnRNNBackprop", "CudnnRNNBackpropV2", "CudnnRNNBackpropV3", family="matrix")
class CudnnGradient(Recurrent):
    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        return [fact.shape for fact in inputs[:4]]

    def cost(
        self, context: CostContext, x: Fact, hidden: Fact, cell: Fact, weights: Fact, *others: Fact
    ) -> Cost:
        return self.products(context, x, 3, weights, passes=2)


@op("CudnnRNNParamsSize", family="shape")
class CudnnWeightCount(Op):
    def shape(self, context: ShapeContext, *sizes: Fact) -> Inferred:
        return (1,)

    def cost(self, context: CostContext, *sizes: Fact) -> Cost:
        return FREE


@op("CudnnRNNCanonicalToParams", "CudnnRNNCanonicalToParamsV2", family="array")
class PackCudnnWeights(Op):
    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        return (None,)

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return COPY


@op("CudnnRNNParamsToCanonical", "CudnnRNNParamsToCanonicalV2", family="array")
class UnpackCudnnWeights(PackCudnnWeights):
    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        matrices = self.attrs.get("num_params_weights", len(self.dtypes) // 2)
        return [(None, None) if port < matrices else (None,) for port in range(len(self.dtypes))]


def _first_steps(x: Fact, steps: Fact) -> Fact:
    """A block stops after `steps`. If that is not known, the whole sequence counts."""
    taken = steps.as_size()
    return x if taken is None or x.rank != 3 else Fact(x.dtype, (maximum(taken, 0), *x.dims[1:]))


def _sigmoid(x: Array) -> Array:
    result: Array = 1 / (1 + np.exp(-x))
    return result
