"""Parsing serialized examples, and decoding text and bytes."""

from collections.abc import Sequence

from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.dtypes import INT64
from graphviz_core.ir.facts import GAP, Fact
from graphviz_core.ir.nodes import StoredShape
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Inferred, Op, Output, ShapeError
from graphviz_core.ops.meanings.joining import PartialShape, partial, prefixed


class Parser(Op):
    """`batch` is the shape of the serialized input: a vector of examples, or a single one."""

    def one_per_output(self, *outputs: Output) -> list[Output]:
        if len(outputs) != len(self.dtypes):
            raise ShapeError("Its attributes disagree on the number of features")
        return list(outputs)

    def sparse(
        self, context: ShapeContext, batch: PartialShape, count: int, own_axes: int = 1
    ) -> list[Output]:
        """The indices of all the features, then their values, then their dense shapes."""
        entries = [context.fresh() for _ in range(count)]
        rank = None if batch is None else len(batch) + own_axes
        dense_shape = (None,) if batch is None else Fact.holding(INT64, [*batch, *[GAP] * own_axes])
        return [*((n, rank) for n in entries), *((n,) for n in entries), *[dense_shape] * count]

    def dense(self, batch: PartialShape, shapes: Sequence[StoredShape]) -> list[Output]:
        return [prefixed(batch, shape.dims) for shape in shapes]

    def ragged(self, batch: PartialShape, count: int) -> list[Output]:
        """The values of all the features, then their row splits."""
        splits = batch[0] + 1 if batch and batch[0] is not None else None
        return [*[(None,)] * count, *[(splits,)] * count]


@op("ParseExample", "ParseExampleV2", "ParseSingleExample", family="io")
class ParseExample(Parser):
    def shape(self, context: ShapeContext, serialized: Fact, *keys_and_defaults: Fact) -> Inferred:
        rank = {"ParseExample": 1, "ParseSingleExample": 0}.get(self.node.op)
        batch = partial(serialized.shape) if rank is None else context.ranked(serialized, rank)
        return self.one_per_output(
            *self.sparse(context, batch, len(self.attrs["sparse_types"])),
            *self.dense(batch, self.attrs["dense_shapes"]),
            *self.ragged(batch, len(self.attrs.get("ragged_value_types", ()))),
        )


@op("ParseSequenceExample", "ParseSequenceExampleV2", "ParseSingleSequenceExample", family="io")
class ParseSequenceExample(Parser):
    def shape(self, context: ShapeContext, serialized: Fact, *keys_and_defaults: Fact) -> Inferred:
        attrs, is_single = self.attrs, "Single" in self.node.op
        rank = 0 if is_single else None if self.node.op.endswith("V2") else 1
        batch = partial(serialized.shape) if rank is None else context.ranked(serialized, rank)
        lists, ragged_lists = (
            attrs["feature_list_dense_shapes"],
            attrs.get("feature_list_ragged_value_types", ()),
        )
        return self.one_per_output(
            *self.sparse(context, batch, len(attrs["context_sparse_types"])),
            *self.dense(batch, attrs["context_dense_shapes"]),
            *self.ragged(batch, len(attrs.get("context_ragged_value_types", ()))),
            *self.sparse(context, batch, len(attrs["feature_list_sparse_types"]), own_axes=2),
            *self.dense(prefixed(batch, (None,)), lists),
            *[batch] * (0 if is_single else len(lists)),
            *self.ragged(batch, len(ragged_lists)),
            *[(None,)] * len(ragged_lists),
        )


@op("ParseTensor", family="io")
class ParseTensor(Op):
    def shape(self, context: ShapeContext, serialized: Fact) -> Inferred:
        return None


@op("DecodeCSV", "DecodeCompressed", "DecodeJSONExample", family="io")
class DecodeEach(Op):
    def shape(self, context: ShapeContext, records: Fact, *defaults: Fact) -> Inferred:
        return [records.shape] * len(self.dtypes)


@op("DecodeRaw", "DecodePaddedRaw", family="io")
class DecodeRaw(Op):
    def shape(self, context: ShapeContext, records: Fact, *fixed_length: Fact) -> Inferred:
        length, width = fixed_length[0].as_size() if fixed_length else None, self.dtypes[0].numpy.itemsize
        return (*records.dims, None if length is None else length // width)


@op("DecodeProtoV2", family="io")
class DecodeProto(Op):
    def shape(self, context: ShapeContext, records: Fact) -> Inferred:
        fields = len(self.dtypes) - 1
        return [(*records.dims, fields), *[(*records.dims, None)] * fields]


@op("EncodeProto", family="io")
class EncodeProto(Op):
    def shape(self, context: ShapeContext, sizes: Fact, *values: Fact) -> Inferred:
        return sizes.dims[:-1]
