"""Ops on bounding boxes: cropping to them, drawing them, and non-maximum suppression."""

import numpy as np

from graphviz_core.dialects.tensorflow.ops.windows import stated_sizes
from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.sizes import Size, minimum
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import COPY, Cost, Inferred, KernelError, Op


class OnBoxes(Op):
    def count_boxes(self, context: ShapeContext, boxes: Fact, one_each: Fact) -> Size:
        count, corners = context.ranked(boxes, 2)
        context.equate(corners, 4)
        return context.equate(count, context.ranked(one_each, 1)[0])

    def interpolation(self, context: CostContext, crops: Fact) -> Cost:
        if self.attrs["method"] == "nearest":
            return COPY
        return Cost(8 * context.size(crops), "2 × cropped elements × the 4 pixels that each one mixes")


@op("CropAndResize", family="image")
class CropAndResize(OnBoxes):
    def shape(self, context: ShapeContext, images: Fact, boxes: Fact, owners: Fact, size: Fact) -> Inferred:
        return (
            self.count_boxes(context, boxes, owners),
            *stated_sizes(size, 2),
            context.ranked(images, 4)[3],
        )

    def kernel(self, images: Array, boxes: Array, owners: Array, size: Array) -> Array:
        if (size < 1).any() or ((owners < 0) | (owners >= len(images))).any():
            raise KernelError("a crop must have a positive size, and come from an image of the batch")
        rows = _sample_points(boxes[:, 0::2], images.shape[1], size[0])[:, :, np.newaxis, np.newaxis]
        columns = _sample_points(boxes[:, 1::2], images.shape[2], size[1])[:, np.newaxis, :, np.newaxis]
        inside = (
            (rows >= 0) & (rows <= images.shape[1] - 1) & (columns >= 0) & (columns <= images.shape[2] - 1)
        )

        def at(row: Array, column: Array) -> Array:
            place = (np.where(inside, index, 0)[..., 0].astype(int) for index in (row, column))
            pixels: Array = images[(owners.reshape(-1, 1, 1), *place)]
            return pixels.astype(np.float32)

        def along(row: Array) -> Array:
            return _blend(at(row, np.floor(columns)), at(row, np.ceil(columns)), columns)

        if self.attrs["method"] == "nearest":
            crops = at(np.floor(rows + 0.5), np.floor(columns + 0.5))
        else:
            crops = _blend(along(np.floor(rows)), along(np.ceil(rows)), rows)
        return np.where(inside, crops, self.attrs["extrapolation_value"])

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return self.interpolation(context, context.outputs[0])


@op("CropAndResizeGradImage", "CropAndResizeGradBoxes", family="image")
class CropAndResizeGradient(OnBoxes):
    def shape(self, context: ShapeContext, gradient: Fact, *others: Fact) -> Inferred:
        return stated_sizes(others[2], 4) if self.node.op.endswith("Image") else others[1].shape

    def cost(self, context: CostContext, gradient: Fact, *others: Fact) -> Cost:
        return self.interpolation(context, gradient)


@op("RandomCrop", family="image")
class RandomCrop(Op):
    def shape(self, context: ShapeContext, image: Fact, size: Fact) -> Inferred:
        return (*stated_sizes(size, 2), context.ranked(image, 3)[2])

    def cost(self, context: CostContext, image: Fact, size: Fact) -> Cost:
        return COPY


@op("DrawBoundingBoxes", "DrawBoundingBoxesV2", family="image")
class DrawBoxes(Op):
    def shape(self, context: ShapeContext, images: Fact, boxes: Fact, *colours: Fact) -> Inferred:
        return context.ranked(images, 4)

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return COPY


@op(
    *("SampleDistortedBoundingBox", "SampleDistortedBoundingBoxV2", "StatelessSampleDistortedBoundingBox"),
    family="image",
)
class SampleBox(Op):
    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        return [(3,), (3,), (1, 1, 4)]


@op("NonMaxSuppression", *(f"NonMaxSuppressionV{version}" for version in (2, 3, 4, 5)), family="image")
class NonMaxSuppression(OnBoxes):
    """How long it takes depends on the boxes, so it has no cost."""

    def shape(
        self, context: ShapeContext, boxes: Fact, scores: Fact, limit: Fact, *thresholds: Fact
    ) -> Inferred:
        self.count_boxes(context, boxes, scores)
        padded = limit.as_size() if self.attrs.get("pad_to_max_output_size") else None
        kept = context.fresh() if padded is None else padded
        return [
            (kept,) if port == 0 or port < len(self.dtypes) - 1 else () for port in range(len(self.dtypes))
        ]

    def kernel(self, boxes: Array, scores: Array, limit: Array, *thresholds: Array) -> list[Array]:
        most_overlap = thresholds[0] if thresholds else self.attrs["iou_threshold"]
        if not 0 <= most_overlap <= 1 or limit < 0:
            raise KernelError("the overlap threshold must be from 0 to 1, and the limit 0 or more")
        if any(thresholds[2:]):
            raise KernelError("foldlens has no kernel for soft suppression")
        left = np.argsort(-scores, kind="stable")
        left = left[scores[left] > (thresholds[1] if thresholds[1:] else -np.inf)]
        kept: list[int] = []
        while left.size and len(kept) < limit:
            kept.append(left[0])
            left = left[1:][_overlaps(boxes[left[0]], boxes[left[1:]]) <= most_overlap]
        padding = (0, limit.item() - len(kept) if self.attrs.get("pad_to_max_output_size") else 0)
        results = [np.pad(np.array(kept, int), padding), np.pad(scores[kept], padding), np.array(len(kept))]
        return {1: results[:1], 2: results[::2], 3: results}[len(self.dtypes)]


@op("NonMaxSuppressionWithOverlaps", family="image")
class SuppressionByOverlaps(Op):
    def shape(self, context: ShapeContext, overlaps: Fact, scores: Fact, *limits: Fact) -> Inferred:
        context.equate(*context.ranked(overlaps, 2), *context.ranked(scores, 1))
        return (None,)


@op("CombinedNonMaxSuppression", family="image")
class CombinedSuppression(Op):
    def shape(
        self,
        context: ShapeContext,
        boxes: Fact,
        scores: Fact,
        per_class: Fact,
        limit: Fact,
        *thresholds: Fact,
    ) -> Inferred:
        batch, _, classes = context.ranked(scores, 3)
        batch, kept = context.equate(context.ranked(boxes, 4)[0], batch), limit.as_size()
        if kept is not None and self.attrs["pad_per_class"]:
            each = per_class.as_size()
            kept = None if each is None else minimum(kept, each * classes)
        kept = context.fresh() if kept is None else kept
        return [(batch, kept, 4), (batch, kept), (batch, kept), (batch,)]


@op("GenerateBoundingBoxProposals", family="image")
class ProposeBoxes(Op):
    def shape(self, context: ShapeContext, scores: Fact, *others: Fact) -> Inferred:
        batch, kept = context.ranked(scores, 4)[0], self.attrs["post_nms_topn"]
        return [(batch, kept, 4), (batch, kept)]


def _sample_points(edges: Array, pixels: int, count: int) -> Array:
    """For each pair of edges, given as fractions of the image, `count` evenly spaced positions."""
    start, end = edges[:, :1], edges[:, 1:]
    if count == 1:
        return np.asarray(0.5 * (start + end) * (pixels - 1))
    step = (end - start) * (pixels - 1) / np.float32(count - 1)
    return np.asarray(start * (pixels - 1) + np.arange(count, dtype=np.float32) * step)


def _blend(below: Array, above: Array, position: Array) -> Array:
    return np.asarray(below + (above - below) * (position - np.floor(position)))


def _overlaps(box: Array, others: Array) -> Array:
    """Intersection over union. A box may name either pair of opposite corners."""
    (low, high), (lows, highs) = (
        np.sort(box.reshape(2, 2), 0),
        np.sort(others.reshape(-1, 2, 2), 1).swapaxes(0, 1),
    )
    shared = (np.minimum(high, highs) - np.maximum(low, lows)).clip(min=0).prod(axis=1)
    return np.where(shared > 0, shared / ((high - low).prod() + (highs - lows).prod(axis=1) - shared), 0)
