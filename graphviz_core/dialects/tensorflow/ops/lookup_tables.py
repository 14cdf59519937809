"""Hash tables. The `contents` of a handle are one key and one value, and for a dense table its empty key."""

from graphviz_core.dialects.tensorflow.ops.queues import both_versions
from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.dtypes import RESOURCE
from graphviz_core.ir.facts import Fact
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Inferred, Op
from graphviz_core.ops.meanings.joining import numbers_of, opened, prefixed

TABLES = ("HashTable", "MutableHashTable", "MutableHashTableOfTensors", "MutableDenseHashTable")


@op(*both_versions(*TABLES), *(f"Anonymous{table}" for table in TABLES), family="container")
class Table(Op):
    def shape(self, context: ShapeContext, *special_keys: Fact) -> Inferred:
        value_dims = self.attrs["value_shape"].dims if "value_shape" in self.attrs else ()
        key = Fact(self.attrs["key_dtype"], special_keys[0].shape if special_keys else ())
        value = Fact(self.attrs["value_dtype"], opened(context, value_dims))
        shape = () if self.dtypes[0] is RESOURCE else (2,)
        return Fact(self.dtypes[0], shape, contents=(key, value, *special_keys[:1]))


@op(*both_versions("LookupTableFind"), family="container")
class Find(Op):
    def shape(self, context: ShapeContext, table: Fact, keys: Fact, default: Fact) -> Inferred:
        if len(table.contents) < 2:
            return None
        key, value = table.contents[:2]
        if key.rank == value.rank == 0:
            return keys.shape
        return prefixed(keys.dims[: len(keys.dims) - len(key.dims)], numbers_of(value.shape))


@op(*both_versions("LookupTableExport"), family="container")
class Export(Op):
    def shape(self, context: ShapeContext, table: Fact) -> Inferred:
        if len(table.contents) != 2:  # a dense table exports its buckets, whose layout is its own
            return [None, None]
        entries = (context.fresh(),)
        return [prefixed(entries, numbers_of(part.shape)) for part in table.contents]


@op(
    *both_versions("LookupTableImport", "LookupTableInsert", "LookupTableSize"),
    *both_versions("InitializeTable", "InitializeTableFromTextFile"),
    "LookupTableRemoveV2",
    family="container",
)
class Housekeeping(Op):
    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        return [()] * len(self.dtypes)
