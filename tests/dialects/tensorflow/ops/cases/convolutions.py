"""Convolutions with their gradients, fused convolutions, dilation and patches."""

from math import nan

from tests.dialects.tensorflow.ops.table import case, noise, not_run, refused


def sliding(padding, *strides, **more):
    return {"padding": padding, "strides": [1, *strides, 1], **more}


def with_gradients(forward, image, filter_, output, ops, version="", **attrs):
    x, w, dy = noise(*image), noise(*filter_, seed=1), noise(*output, seed=2)
    return [
        case(forward, x, w, **attrs).costing(ops),
        case(f"{forward}BackpropInput{version}", image, w, dy, **attrs).costing(ops),
        case(f"{forward}BackpropFilter{version}", x, filter_, dy, **attrs).costing(ops),
    ]


VALID, SAME = sliding("VALID", 1, 1), sliding("SAME", 2, 2)
EXPLICIT = sliding("EXPLICIT", 2, 1, explicit_paddings=[0, 0, 1, 2, 0, 1, 0, 0])
FIRST = {"padding": "SAME", "strides": [1, 1, 2, 1], "data_format": "NCHW"}
X, W = noise(1, 4, 3, 2), noise(2, 2, 2, 3, seed=1)
VOLUME, CUBE, VALID_3D = noise(1, 3, 2, 2, 1), noise(2, 2, 2, 1, 2), sliding("VALID", 1, 1, 1)
DEPTHWISE = "DepthwiseConv2dNative"
DILATION = sliding("SAME", 2, 1, rates=[1, 1, 2, 1])
MIRRORS = [[0, 0], [1, 0], [1, 2], [0, 0]]

CASES = [
    *with_gradients("Conv2D", [2, 4, 3, 2], [2, 2, 2, 3], [2, 3, 2, 3], 576, **VALID),
    *with_gradients("Conv2D", [1, 5, 4, 2], [3, 3, 2, 2], [1, 3, 2, 2], 432, **SAME),
    *with_gradients("Conv2D", [1, 4, 3, 1], [3, 2, 1, 2], [1, 3, 3, 2], 216, **EXPLICIT),
    *with_gradients("Conv2D", [1, 2, 4, 3], [2, 2, 2, 3], [1, 3, 2, 3], 288, **FIRST),
    *with_gradients("Conv2D", [1, 5, 4, 1], [2, 2, 1, 2], [1, 3, 3, 2], 144, dilations=[1, 2, 1, 1], **VALID),
    *with_gradients(DEPTHWISE, [2, 4, 3, 2], [3, 2, 2, 2], [2, 2, 2, 4], 384, **SAME),
    *with_gradients(
        "Conv3D", [1, 3, 4, 2, 2], [2, 3, 1, 2, 2], [1, 2, 2, 2, 2], 384, "V2", **sliding("SAME", 2, 2, 1)
    ),
    case("Conv2D", noise(1, 3, 3, 4), noise(2, 2, 2, 6), **VALID).costing(384),
    case("Conv2D", noise(1, 2, 2, 1), noise(5, 5, 1, 1), **SAME),
    case("Conv2D", noise(0, 4, 3, 2, dtype="float64"), W.astype("float64"), **VALID).costing(0),
    case("Conv2D", [[[[nan], [1.0], [2.0]]]], noise(1, 2, 1, 1), **VALID),
    *(
        case("Conv2D", noise(1, 3, 3, 2, dtype=dtype), noise(2, 2, 2, 1, dtype=dtype), **VALID)
        for dtype in ("float16", "float64", "int32")
    ),
    case("Conv2DBackpropInput", [4, 3], W, noise(1, 3, 2, 3), **VALID).costing(288),
    not_run("Conv2DBackpropInputV2", X, W, noise(1, 3, 2, 3), **VALID).costing(288),
    not_run("Conv2DBackpropFilterV2", X, W, noise(1, 3, 2, 3), **VALID).costing(288),
    case("Conv", noise(2, 1, 3, 3, 2), W, batch_dims=2, **VALID).costing(384),
    case("Conv3D", VOLUME, CUBE, **VALID_3D).costing(64),
    refused("Conv2D", noise(1, 4, 3, 3), W, **VALID),
    refused("Conv2D", noise(1, 1, 3, 2), W, **VALID),
    refused("Conv2D", X, W, padding="VALID", strides=[1, 1, 1, 2]),
    refused("Conv2DBackpropInput", [1, 4, 3, 2], W, noise(1, 2, 2, 3), **VALID),
    refused(DEPTHWISE, noise(1, 4, 3, 4), W, **VALID),
    case("_FusedConv2D", X, W, noise(3), num_args=1, num_host_args=0, fused_ops=["BiasAdd", "Relu"], **SAME),
    case(
        "_FusedConv2D",
        *(X, W, noise(3), noise(3, seed=1), noise(3, seed=2), [1.0, 2.0, 3.0]),
        **{"num_args": 4, "num_host_args": 0, "fused_ops": ["FusedBatchNorm"], **VALID},
    ),
    case("FusedPadConv2D", X, MIRRORS, W, mode="REFLECT", **SAME),
    case("FusedResizeAndPadConv2D", X, [3, 4], MIRRORS, W, mode="SYMMETRIC", **SAME),
    case("Dilation2D", X, noise(2, 2, 2), **DILATION).costing(96),
    case("Dilation2DBackpropInput", X, noise(2, 2, 2), noise(1, 2, 3, 2), **DILATION),
    case("Dilation2DBackpropFilter", X, noise(2, 2, 2), noise(1, 2, 3, 2), **DILATION),
    case("ExtractImagePatches", X, ksizes=[1, 2, 2, 1], **DILATION).costing(0),
    case("ExtractVolumePatches", VOLUME, ksizes=[1, 2, 1, 2, 1], **VALID_3D),
]
