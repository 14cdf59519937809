"""Ops that reach outside the graph: files, checkpoints, summaries, logs, Python and other devices.

None has a kernel, because foldlens never touches a file or runs code from a graph.
"""

import re
from typing import ClassVar

from graphviz_core.dialects.tensorflow.ops.queues import both_versions
from graphviz_core.dialects.tensorflow.registry import declare, op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.context import CostContext, RunContext, ShapeContext
from graphviz_core.ops.declaration import FREE, Cost, Inferred, KernelError, Op, ShapeError
from graphviz_core.ops.meanings.joining import PartialShape, opened

CHECKPOINT = "(checkpoint)"  # the `resource` of a tensor that was restored
SLICE = re.compile(r"((?:\d{1,18} )+)((?:-|\d{1,18},\d{1,18})(?::(?:-|\d{1,18},\d{1,18}))*)", re.ASCII)

READERS = ("FixedLengthRecordReader", "IdentityReader", "TFRecordReader", "TextLineReader", "WholeFileReader")

# The ops whose outputs, if they have any, always have the same shape.
FIXED_SHAPES: dict[PartialShape, list[str]] = {
    (): [
        *both_versions("QueueClose", "QueueIsClosed", "QueueSize", "ReaderRead", "ReaderReset"),
        *both_versions("ReaderNumRecordsProduced", "ReaderNumWorkUnitsCompleted"),
        *both_versions("ReaderRestoreState", "ReaderSerializeState"),
        *(f"{reader}V2" for reader in READERS),
        *("BarrierClose", "BarrierIncompleteSize", "BarrierInsertMany", "BarrierReadySize"),
        *("AccumulatorApplyGradient", "AccumulatorNumAccumulated", "AccumulatorSetGlobalStep"),
        *("ResourceAccumulatorApplyGradient", "ResourceAccumulatorNumAccumulated"),
        *("ResourceAccumulatorSetGlobalStep", "SparseAccumulatorApplyGradient"),
        *("Stage", "StageClear", "StageSize", "MapStage", "MapClear", "MapSize", "MapIncompleteSize"),
        *("ReadFile", "WriteFile", "ShardedFilename", "ShardedFilespec", "MergeV2Checkpoints"),
        *("Save", "SaveV2", "SaveSlices", "SerializeTensor", "Timestamp", "Abort"),
        *both_versions("AudioSummary", "TensorSummary", "GetSessionHandle"),
        *("ScalarSummary", "HistogramSummary", "ImageSummary", "MergeSummary", "DeleteSessionTensor"),
        *("SummaryWriter", "CreateSummaryFileWriter", "FlushSummaryWriter", "CloseSummaryWriter"),
        *(
            f"Write{kind}Summary"
            for kind in ("", "Audio", "Graph", "Histogram", "Image", "RawProto", "Scalar")
        ),
        *("OrderedMapStage", "OrderedMapClear", "OrderedMapSize", "OrderedMapIncompleteSize"),
        *("DummyMemoryCache", "DummySeedGenerator", "DummyIterationCounter", "AnonymousSeedGenerator"),
        *("AnonymousMemoryCache", "AnonymousRandomSeedGenerator", "DeviceIndex"),
        *("Send", "_Send", "_HostSend"),
    ],
    (2,): [*READERS, "LMDBReader", "FakeQueue"],
    (None,): ["MatchingFiles"],
    None: [
        *("PyFunc", "PyFuncStateless", "EagerPyFunc", "RemoteCall", "Recv", "_Recv", "_HostRecv"),
        *("GetSessionTensor", "Unstage", "StagePeek", "MapPeek", "MapUnstage", "MapUnstageNoKey"),
    ],
}


class Fixed(Op):
    dims: ClassVar[PartialShape]

    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        return [self.dims] * len(self.dtypes)


for dims, names in FIXED_SHAPES.items():
    for name in names:
        declare(name, Fixed, family="io", dims=dims)


@op(*both_versions("ReaderReadUpTo"), family="io")
class ReadUpTo(Op):
    def shape(self, context: ShapeContext, reader: Fact, queue: Fact, most: Fact) -> Inferred:
        return [(context.fresh(),)] * 2


@op("RecordInput", family="io")
class RecordInput(Op):
    def shape(self, context: ShapeContext) -> Inferred:
        return (self.attrs["batch_size"],) if context.refines else None


@op("Restore", "RestoreV2", "RestoreSlice", family="io")
class Restore(Op):
    """Only a tensor that is restored in slices tells its shape."""

    def shape(self, context: ShapeContext, prefix: Fact, names: Fact, *slices: Fact) -> Inferred:
        if self.node.op == "RestoreV2":
            context.ranked(prefix, 0)
        texts = [b""] * len(self.dtypes)
        if slices and slices[0].value is not None and slices[0].size == len(texts):
            texts = list(slices[0].array.flat)
        shapes = [opened(context, _shape_of_slice(text.decode(errors="replace"))) for text in texts]
        return [Fact(*pair, resource=CHECKPOINT) for pair in zip(self.dtypes, shapes, strict=True)]


def _shape_of_slice(text: str) -> PartialShape:
    """`8 3 2,4:-` is four rows from row 2 of an [8,3] tensor, with all of their columns."""
    if not text:
        return None
    match = SLICE.fullmatch(text)
    if match is None or len(match[1].split()) != len(match[2].split(":")):
        raise ShapeError(f"{text[:80]!r} does not describe a slice")
    pairs = zip(match[1].split(), match[2].split(":"), strict=True)
    return tuple(int(size if extent == "-" else extent.partition(",")[2]) for size, extent in pairs)


@op("Assert", family="control")
class Assert(Op):
    def shape(self, context: ShapeContext, condition: Fact, *data: Fact) -> Inferred:
        return []

    def run(self, context: RunContext, condition: Tensor, *data: Tensor) -> list[Tensor]:
        if not condition.array.all():
            raise KernelError("the assertion does not hold")
        return []

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return FREE


@op("Print", family="io")
class Print(Op):
    def shape(self, context: ShapeContext, x: Fact, *data: Fact) -> Inferred:
        return x.without_value()

    def run(self, context: RunContext, x: Tensor, *data: Tensor) -> list[Tensor]:
        return [x]

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return FREE


@op("PrintV2", family="io")
class PrintV2(Op):
    def shape(self, context: ShapeContext, text: Fact) -> Inferred:
        return []

    def run(self, context: RunContext, text: Tensor) -> list[Tensor]:
        return []
