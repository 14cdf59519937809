"""Random tensors. None has a kernel: a value that is not TensorFlow's own, bit for bit, would be wrong.

Those that their attributes seed can run, on values in the op's range though not from its distribution.
"""

from typing import ClassVar

import numpy as np

from graphviz_core.dialects.tensorflow.registry import declare, op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.sizes import Size
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.context import CostContext, RunContext, ShapeContext
from graphviz_core.ops.declaration import COPY, FREE, Cost, Inferred, KernelError, Op, ShapeError


class Sampler(Op):
    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return Cost(context.size(context.outputs[0]), "1 per sample, however the generator works")


class Seeded(Sampler):
    def run(self, context: RunContext, *inputs: Tensor) -> list[Tensor]:
        return context.sample()


def _stated_shape(shape: Fact) -> tuple[Size | None, ...]:
    if shape.value is not None and not shape.dtype.is_integer:
        raise ShapeError(f"A shape is made of integers, not of {shape.dtype}")
    return shape.as_sizes()


class OfGivenShape(Sampler):
    shape_input: ClassVar[int]

    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        return _stated_shape(inputs[self.shape_input])


for names, shape_input in [
    ("StatelessParameterizedTruncatedNormal NonDeterministicInts", 0),
    ("StatelessRandomUniform StatelessRandomUniformInt StatelessRandomUniformFullInt", 0),
    ("StatelessRandomUniformV2 StatelessRandomUniformIntV2 StatelessRandomUniformFullIntV2", 0),
    ("StatelessRandomNormal StatelessRandomNormalV2 StatelessTruncatedNormal StatelessTruncatedNormalV2", 0),
    ("StatelessRandomBinomial StatelessRandomPoisson StatelessRandomGammaV2 StatelessRandomGammaV3", 0),
    ("StatefulStandardNormal", 1),
    ("StatefulStandardNormalV2 StatefulTruncatedNormal StatefulRandomBinomial", 2),
    ("StatefulUniform StatefulUniformInt StatefulUniformFullInt", 2),
]:
    for name in names.split():
        declare(name, OfGivenShape, family="random", shape_input=shape_input)


@op(
    "RandomUniform",
    "RandomStandardNormal",
    "TruncatedNormal",
    "ParameterizedTruncatedNormal",
    family="random",
)
class Floats(OfGivenShape, Seeded):
    shape_input = 0


@op("RandomUniformInt", family="random")
class Integers(OfGivenShape):
    shape_input = 0

    def run(self, context: RunContext, shape: Tensor, low: Tensor, high: Tensor) -> list[Tensor]:
        (made,) = context.sample()
        if np.any(low.array >= high.array):
            raise KernelError("its range is empty")
        return [Tensor.of(context.generator().integers(low.array, high.array, made.shape), made.dtype)]


@op("RandomGamma", "RandomPoisson", "RandomPoissonV2", family="random")
class ForEachParameter(Seeded):
    def shape(self, context: ShapeContext, shape: Fact, parameters: Fact) -> Inferred:
        return _stated_shape(shape) + parameters.dims


@op("StatelessMultinomial", family="random")
class Multinomial(Sampler):
    def shape(self, context: ShapeContext, logits: Fact, count: Fact, *seed: Fact) -> Inferred:
        return context.ranked(logits, 2)[0], count.as_size()


@op("Multinomial", family="random")
class SeededMultinomial(Multinomial, Seeded):
    pass


@op("SobolSample", family="random")
class SobolSample(Sampler):
    def shape(self, context: ShapeContext, dimensions: Fact, count: Fact, skip: Fact) -> Inferred:
        return count.as_size(), dimensions.as_size()


@op("StatelessShuffle", family="random")
class Shuffle(Op):
    def shape(self, context: ShapeContext, x: Fact, *state: Fact) -> Inferred:
        return x.shape

    def cost(self, context: CostContext, x: Fact, *state: Fact) -> Cost:
        return COPY


@op("RandomShuffle", family="random")
class SeededShuffle(Shuffle):
    def run(self, context: RunContext, x: Tensor) -> list[Tensor]:
        return [Tensor.of(context.generator().permutation(x.array), x.dtype) if x.shape else x]


@op("RandomIndexShuffle", family="random")
class IndexShuffle(Sampler):
    def shape(self, context: ShapeContext, index: Fact, seed: Fact, limit: Fact) -> Inferred:
        return context.broadcast(index.dims, seed.dims[:-1], limit.dims)


@op(
    "AllCandidateSampler",
    "FixedUnigramCandidateSampler",
    "LearnedUnigramCandidateSampler",
    "LogUniformCandidateSampler",
    "ThreadUnsafeUnigramCandidateSampler",
    "UniformCandidateSampler",
    family="random",
)
class CandidateSampler(Seeded):
    def shape(self, context: ShapeContext, true_classes: Fact) -> Inferred:
        rows, columns = context.ranked(true_classes, 2)
        sampled = (self.attrs["num_sampled"],)
        return [sampled, (rows, context.equate(columns, self.attrs["num_true"])), sampled]


@op("ComputeAccidentalHits", family="random")
class AccidentalHits(Op):
    def shape(self, context: ShapeContext, true_classes: Fact, sampled: Fact) -> Inferred:
        context.equate(context.ranked(true_classes, 2)[1], self.attrs["num_true"])
        context.ranked(sampled, 1)
        hits = (context.fresh(),)
        return [hits, hits, hits]


class GeneratorState(Op):
    """Reads or moves the key, counter and algorithm of a generator."""

    shapes: ClassVar[tuple[tuple[int, ...], ...]]

    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        return [*self.shapes]

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return FREE


for name, shapes in [
    ("StatelessRandomGetAlg", ((),)),
    ("StatelessRandomGetKeyCounter", ((1,), (2,))),
    ("StatelessRandomGetKeyCounterAlg", ((1,), (2,), ())),
    ("RngSkip", ()),
    ("RngReadAndSkip", ((3,),)),
]:
    declare(name, GeneratorState, family="random", shapes=shapes)
