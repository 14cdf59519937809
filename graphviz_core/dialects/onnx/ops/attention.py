"""Attention in its several forms, and the layers that stand in for it in recurrent language models."""

from typing import Any, ClassVar, NamedTuple

from graphviz_core.dialects.onnx.library import OnnxOp
from graphviz_core.dialects.onnx.registry import declare, op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.shapes import Dims, format_shape
from graphviz_core.ir.sizes import Size, maximum
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, Output, ShapeError
from graphviz_core.ops.meanings.moving import divide_evenly

PRODUCTS = "2 × batch × heads × queries × keys × (key size + value size)"


class Heads(NamedTuple):
    """Queries, keys or values, with an axis for the heads as a cache has it."""

    batch: Size
    heads: Size
    length: Size
    size: Size

    @staticmethod
    def of(x: Fact | None, heads: int | None = None) -> "Heads":
        """At rank 3, this many heads lie side by side on the last axis."""
        if x is None:
            raise ShapeError("It needs both keys and values")
        match x.dims:
            case (_, _, _, _):
                return Heads(*x.dims)
            case (batch, length, width) if heads and heads > 0:
                return Heads(batch, heads, length, divide_evenly(width, heads))
        raise ShapeError(f"Shape {format_shape(x.shape)} must be rank 4, or rank 3 with a number of heads")

    def after(self, past: Fact | None) -> "Heads":
        """Appended to a cache."""
        return self._replace(length=Heads.of(past).length + self.length) if past else self

    @property
    def merged(self) -> Dims:
        return self.batch, self.length, self.heads * self.size


class Attends(OnnxOp):
    """Its outputs are the result, the cache of keys, that of values, and the scores."""

    def operands(self, *inputs: Any, **_: Any) -> tuple[Heads, Heads, Heads]:
        """The queries, and all keys and values that they meet, with those in the cache."""
        raise NotImplementedError

    def caches(self, keys: Heads, values: Heads, *inputs: Any, **_: Any) -> list[Output]:
        return [tuple(keys), tuple(values)]

    def shape(self, context: ShapeContext, *inputs: Any) -> Inferred:
        queries, keys, values = self.operands(*inputs)
        context.equate(queries.size, keys.size)
        result = queries._replace(size=values.size)
        outputs: list[Output] = [
            tuple(result) if inputs[0].rank == 4 else result.merged,
            *self.caches(keys, values, *inputs),
            (*queries[:3], keys.length),
        ]
        return outputs[: len(self.dtypes)]

    def cost(self, context: CostContext, *inputs: Any) -> Cost:
        queries, keys, values = self.operands(*inputs)
        scores = queries.batch * queries.heads * queries.length * keys.length
        return Cost(2 * scores * (keys.size + values.size), PRODUCTS)


@op("Attention", "ai.onnx.preview.FlexAttention", family="matrix")
class Attention(Attends):
    def operands(self, q: Fact, k: Fact, v: Fact, *others: Fact | None) -> tuple[Heads, Heads, Heads]:
        # What FlexAttention has after the values is read by its bodies.
        past_key, past_value = (
            (*others, None, None, None)[1:3] if self.node.op == "Attention" else (None, None)
        )
        shared = self.attrs.get("kv_num_heads")
        keys, values = Heads.of(k, shared).after(past_key), Heads.of(v, shared).after(past_value)
        return Heads.of(q, self.attrs.get("q_num_heads")), keys, values


@op("com.microsoft.MultiHeadAttention", family="matrix")
class MultiHeadAttention(Attends):
    def operands(self, q: Fact, *others: Fact | None) -> tuple[Heads, Heads, Heads]:
        k, v, _, _, _, past_key, past_value, filled = (*others, *[None] * 8)[:8]
        heads = self.attrs["num_heads"]
        if q.rank == 5:
            queries = keys = values = _unpacked(q)
        elif k and k.rank == 5:
            queries, keys, values = Heads.of(q, heads), _unpacked(k), _unpacked(k)
        else:
            queries, keys, values = (Heads.of(x, heads) for x in (q, k, v))
        if filled and past_key:  # the cache is a buffer of a fixed length
            return queries, Heads.of(past_key), Heads.of(past_value)
        return queries, keys.after(past_key), values.after(past_value)


def _unpacked(x: Fact) -> Heads:
    """One of those that share a tensor, on its fourth axis."""
    batch, length, heads, _, size = x.dims
    return Heads(batch, heads, length, size)


@op("com.microsoft.GroupQueryAttention", family="matrix")
class GroupQueryAttention(Attends):
    """An input gives the number of keys, since the cache may be a buffer with room to spare."""

    def operands(
        self, q: Fact, k: Fact | None, v: Fact | None, past: Fact | None, *others: Any
    ) -> tuple[Heads, Heads, Heads]:
        heads, shared = self.attrs["num_heads"], self.attrs["kv_num_heads"]
        if min(heads, shared) < 1:
            raise ShapeError("It needs at least one head")
        queries = Heads.of(q, heads if k else heads + 2 * shared)._replace(heads=heads)
        keys = queries._replace(heads=shared).after(past)
        keys = keys._replace(length=others[2].as_size() or keys.length)
        return queries, keys, keys

    def shape(self, context: ShapeContext, *inputs: Any) -> Inferred:
        queries, keys, _ = self.operands(*inputs)
        past, length = inputs[3], inputs[6].as_size() or context.fresh()
        cache = Heads.of(past) if past else keys._replace(length=0)
        if not self.attrs["sliding_window_cache"]:
            cache = cache._replace(length=maximum(cache.length, length))
        outputs: list[Output] = [queries.merged, tuple(cache), tuple(cache), (*queries[:3], length)]
        return outputs[: len(self.dtypes)]

    def cost(self, context: CostContext, *inputs: Any) -> Cost:
        context.guessed = inputs[6].as_size() is None
        return super().cost(context, *inputs)


class ProjectingAttention(Attends):
    """It makes queries, keys and values from one input, and keeps the last two in one cache."""

    past_slot: ClassVar[int]

    def operands(self, *inputs: Any) -> tuple[Heads, Heads, Heads]:
        x, weights, past = inputs[0], inputs[1], (*inputs, *[None] * self.past_slot)[self.past_slot]
        if (len(x.dims), len(weights.dims), len(past.dims) if past else 5) != (3, 2, 5):
            raise ShapeError("It needs an input of rank 3, weights of rank 2, and any cache of rank 5")
        widths = self.attrs.get("qkv_hidden_sizes") or [divide_evenly(weights.dims[1], 3)] * 3
        if len(widths) != 3:
            raise ShapeError("Its qkv_hidden_sizes must be three numbers")
        (batch, length, _), heads = x.dims, self.attrs["num_heads"]
        keys = length
        if past:
            keys = past.dims[3] + (0 if self.attrs.get("past_present_share_buffer") else length)
        q, k, v = (divide_evenly(width, heads) for width in widths)
        return Heads(batch, heads, length, q), Heads(batch, heads, keys, k), Heads(batch, heads, keys, v)

    def caches(self, keys: Heads, values: Heads, *inputs: Any) -> list[Output]:
        return [(2, *keys)]

    def cost(self, context: CostContext, *inputs: Any) -> Cost:
        products = super().cost(context, *inputs)
        projection = 2 * inputs[0].size * inputs[1].dims[1]
        return Cost(projection + products.ops, f"2 × tokens × weights + {PRODUCTS}")


declare("com.microsoft.Attention", ProjectingAttention, family="matrix", past_slot=4)
declare(
    "com.microsoft.QAttention", ProjectingAttention, family="quantized", past_slot=8, quantized_inputs=(1,)
)


@op("com.microsoft.RelativePositionBias", family="array")
class RelativePositionBias(OnnxOp):
    def shape(self, context: ShapeContext, table: Fact, queries: Fact, keys: Fact) -> Inferred:
        return 1, context.ranked(table, 2)[1], queries.as_size(), keys.as_size()

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return Cost(context.size(context.outputs[0]), "1 per element of the result")


@op("RotaryEmbedding", "com.microsoft.RotaryEmbedding", family="elementwise")
class RotaryEmbedding(OnnxOp):
    def shape(self, context: ShapeContext, x: Fact, *others: Fact | None) -> Inferred:
        return x.shape

    def cost(self, context: CostContext, x: Fact, *others: Fact | None) -> Cost:
        rotated: Size = context.size(x)
        if (width := self.attrs.get("rotary_embedding_dim", 0)) > 0:
            heads = Heads.of(x, self.attrs.get("num_heads"))
            rotated = heads.batch * heads.heads * heads.length * width
        return Cost(3 * rotated, "3 per rotated element: two products and a sum")


@op("LinearAttention", family="matrix")
class LinearAttention(OnnxOp):
    """Each head has a matrix for its state, which every token updates and reads."""

    def shape(self, context: ShapeContext, q: Fact, k: Fact, v: Fact, *others: Fact | None) -> Inferred:
        result, state = self._sizes(q, k, v)
        outputs: list[Output] = [result.merged, state, (result.batch, result.length, *state[1:])]
        return outputs[: len(self.dtypes)]

    def cost(self, context: CostContext, q: Fact, k: Fact, v: Fact, *others: Fact | None) -> Cost:
        result, (batch, heads, key_size, value_size) = self._sizes(q, k, v)
        rule = self.attrs["update_rule"]
        passes = (2 + 2 * ("delta" in rule) + ("gated" in rule)) * heads + 2 * result.heads
        count = batch * result.length * passes * key_size * value_size
        return Cost(count, "per token and element of the state: 2 to write, 2 per read and 1 for a decay")

    def _sizes(self, q: Fact, k: Fact, v: Fact) -> tuple[Heads, Dims]:
        queries = Heads.of(q, self.attrs["q_num_heads"])
        values = Heads.of(v, self.attrs.get("v_num_heads") or self.attrs["kv_num_heads"])
        result = queries._replace(heads=maximum(queries.heads, values.heads), size=values.size)
        return result, (queries.batch, values.heads, queries.size, values.size)
