"""Pools and normalizations, with their gradients."""

from math import inf

import numpy as np

from tests.dialects.tensorflow.ops.table import case, noise, not_run, refused


def pooling(padding, window, strides, **more):
    return {"padding": padding, "ksize": [1, *window, 1], "strides": [1, *strides, 1], **more}


X, Y = noise(2, 4, 3, 2), noise(2, 2, 2, 2, seed=1)
VOLUME, POOLED = noise(1, 3, 4, 2, 1), noise(1, 2, 2, 2, 1, seed=1)
SAME, VALID = pooling("SAME", (3, 2), (2, 2)), pooling("VALID", (2, 2), (2, 1))
CUBES = pooling("SAME", (2, 3, 1), (2, 2, 1))
SETTINGS = [1, 2, 2, 1], [1, 2, 1, 1]
WINNERS = np.arange(16, dtype=np.int64).reshape(Y.shape) % 5
SCALE, OFFSET, MEAN, VARIANCE = [0.5, -2.0], [1.0, 0.25], [0.5, -1.0], [2.0, 0.5]
NONE = np.zeros(0, np.float32)
CHANNELS_FIRST = {"data_format": "NCHW"}

CASES = [
    *(case(op, X, **window) for op in ("MaxPool", "AvgPool") for window in (SAME, VALID)),
    *(case("MaxPool", noise(1, 4, 3, 2, dtype=dtype), **SAME) for dtype in ("float16", "float64", "int32")),
    case("AvgPool", noise(1, 4, 3, 2, dtype="float16"), **SAME),
    case("MaxPool", [[[[inf], [1.0]], [[-inf], [2.0]]]], **SAME),
    case("MaxPool", noise(0, 4, 3, 2), **SAME),
    case("MaxPool", X, **pooling("EXPLICIT", (2, 2), (2, 2), explicit_paddings=[0, 0, 1, 0, 0, 1, 0, 0])),
    case("MaxPool", noise(1, 2, 2, 4), ksize=[1, 1, 1, 2], strides=[1, 1, 1, 2], padding="VALID"),
    case("AvgPool", X, ksize=[1, 1, 2, 2], strides=[1, 1, 2, 1], padding="SAME", **CHANNELS_FIRST),
    case("AvgPool", X, **pooling("SAME", (9, 9), (3, 3))),
    case("MaxPoolV2", X, *SETTINGS, padding="VALID"),
    refused("MaxPool", X, **pooling("VALID", (5, 2), (1, 1))),
    refused("AvgPool", X, ksize=[2, 1, 1, 1], strides=[1, 1, 1, 1], padding="VALID"),
    refused("MaxPool", noise(4, 3, 2), **SAME),
    *(case("MaxPoolGrad", X, Y, Y, **window) for window in (SAME, VALID)),
    case("MaxPoolGrad", np.ones_like(X), np.ones_like(Y), Y, **SAME),
    case("MaxPoolGradV2", X, Y, Y, *SETTINGS, padding="VALID"),
    case("MaxPoolGradGrad", np.ones_like(X), np.ones_like(Y), X, **VALID),
    *(case("AvgPoolGrad", list(X.shape), Y, **window) for window in (SAME, VALID)),
    *(case("MaxPoolWithArgmax", X, include_batch_in_index=whole, **SAME) for whole in (False, True)),
    case("MaxPoolGradWithArgmax", X, Y, WINNERS, **SAME),
    *(case(op, VOLUME, **CUBES) for op in ("MaxPool3D", "AvgPool3D")),
    case("AvgPool3DGrad", list(VOLUME.shape), POOLED, **CUBES),
    case("MaxPool3DGrad", (VOLUME > 0).astype(np.float32), np.ones_like(POOLED), POOLED, **CUBES),
    case("FractionalMaxPool", noise(1, 9, 8, 1), pooling_ratio=[1, 1.5, 2, 1], deterministic=True, seed=1),
    case("BiasAdd", X, SCALE).costing(48),
    case("BiasAdd", noise(1, 2, 3), SCALE, **CHANNELS_FIRST),
    case("BiasAdd", [[2**31 - 1, 1]], [1, 1]),
    case("BiasAddV1", noise(3, 2), SCALE),
    refused("BiasAdd", noise(2, 3), SCALE),
    refused("BiasAdd", noise(2), SCALE),
    case("BiasAddGrad", X),
    case("BiasAddGrad", X, **CHANNELS_FIRST),
    case("BiasAddGrad", noise(0, 3)),
    case("FusedBatchNorm", X, SCALE, OFFSET, NONE, NONE).costing(288),
    case("FusedBatchNorm", X, SCALE, OFFSET, MEAN, VARIANCE, exponential_avg_factor=0.25),
    case("FusedBatchNorm", X, SCALE, OFFSET, MEAN, VARIANCE, is_training=False).costing(96),
    case("FusedBatchNormV2", noise(2, 2, 1, 3), SCALE, OFFSET, NONE, NONE, **CHANNELS_FIRST),
    not_run("FusedBatchNormV3", noise(1, 2, 2, 2, 2), SCALE, OFFSET, NONE, NONE, data_format="NDHWC"),
    refused("FusedBatchNormV3", noise(1, 2, 2, 3), SCALE, OFFSET, NONE, NONE),
    *(
        case("FusedBatchNormGrad", noise(*X.shape, seed=3), X, SCALE, MEAN, VARIANCE, is_training=False),
        case("FusedBatchNormGrad", noise(*X.shape, seed=3), X, SCALE, X.mean((0, 1, 2)), X.var((0, 1, 2))),
    ),
    case("LRN", noise(1, 2, 1, 5), depth_radius=1, alpha=0.5, beta=0.75),
    case("LRNGrad", Y, noise(*Y.shape), noise(*Y.shape) / 2, depth_radius=0, bias=2, beta=0.75),
]
