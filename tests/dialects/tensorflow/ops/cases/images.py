"""Resizing, boxes, colours, audio and fused recurrent cells."""

import numpy as np

from tests.dialects.tensorflow.ops.table import case, noise, not_run, of, refused

X, RGB = noise(1, 3, 4, 1), abs(noise(1, 2, 3, 3)) / 4.5
ALIGNMENTS = ({}, {"align_corners": True}, {"half_pixel_centers": True})
BOXES = [[0.0, 0.0, 1.0, 1.0], [0.1, 0.0, 1.2, 0.9], [0.9, 0.8, 0.2, 0.4], [0.0, 0.0, 0.0, 0.0]]
SCORES = [0.5, 0.9, 0.5, 0.1]
STATE, PEEPHOLE = noise(2, 2) / 4, noise(2) / 4
LSTM = (STATE, -STATE, noise(5, 8) / 4, PEEPHOLE, -PEEPHOLE, PEEPHOLE * 2, noise(8))
GRU = (noise(2, 3), STATE, noise(5, 4) / 4, noise(5, 2) / 4, noise(4), noise(2))
SEQUENCE, GATES, CUDNN = noise(3, 2, 3), [noise(3, 2, 2)] * 9, (noise(2, 2, 4), noise(2, 2, 4), noise(50))

CASES = [
    *(
        case(f"Resize{method}", X, size, **alignment).within(1e-4)
        for method in ("NearestNeighbor", "Bilinear", "Bicubic")
        for size in ([5, 3], [1, 6])
        for alignment in ALIGNMENTS
    ),
    *(case("ResizeArea", X, [2, 5], **alignment) for alignment in ALIGNMENTS[:2]),
    case("ResizeBilinear", noise(1, 2, 2, 2, dtype="uint8"), [3, 3]).costing(144),
    case("ResizeNearestNeighbor", noise(1, 2, 2, 2, dtype="int32"), [3, 3]).costing(0),
    refused("ResizeBilinear", X, [0, 2]),
    refused("ResizeBilinear", X, [2, 2], align_corners=True, half_pixel_centers=True),
    *(
        case(f"Resize{method}Grad", noise(1, 5, 2, 1), original, **alignment).within(1e-4)
        for method, original in (("NearestNeighbor", [3, 4]), ("Bilinear", X), ("Bicubic", X))
        for alignment in ALIGNMENTS
    ),
    case("ScaleAndTranslate", X, [2, 2], [1.0, 1.0], [0.0, 0.0]),
    case("ExtractGlimpseV2", X, [2, 2], [[0.0, 0.0]]),
    case("ImageProjectiveTransformV3", X, noise(1, 8), [2, 3], 0.0, interpolation="NEAREST"),
    *(
        case(
            "CropAndResize",
            noise(2, 3, 4, 2),
            BOXES,
            [0, 1, 1, 0],
            size,
            method=method,
            extrapolation_value=9,
        )
        for method in ("bilinear", "nearest")
        for size in ([2, 3], [1, 1])
    ),
    refused("CropAndResize", X, BOXES, [0, 1, 0, 0], [2, 2]),
    case("CropAndResizeGradImage", noise(4, 2, 2, 1), BOXES, [0] * 4, [1, 3, 4, 1], T="float32"),
    case("CropAndResizeGradBoxes", noise(4, 2, 2, 1), X, BOXES, [0] * 4),
    case("DrawBoundingBoxes", X, [BOXES]),
    case("NonMaxSuppression", BOXES, SCORES, 2),
    case("NonMaxSuppressionV2", BOXES, SCORES, 9, 0.5),
    case("NonMaxSuppressionV3", BOXES, SCORES, 9, 0.9, 0.1),
    case("NonMaxSuppressionV3", noise(0, 4), noise(0), 9, 0.9, 0.1),
    case("NonMaxSuppressionV4", BOXES, SCORES, 5, 0.5, 0.2, pad_to_max_output_size=True),
    case("NonMaxSuppressionV5", BOXES, SCORES, 5, 0.5, 0.2, 0.0),
    refused("NonMaxSuppressionV2", BOXES, SCORES, 9, 1.5),
    case("NonMaxSuppressionWithOverlaps", noise(4, 4), SCORES, 3, 0.5, 0.0),
    *(
        case(
            "CombinedNonMaxSuppression", noise(1, 4, 1, 4), noise(1, 4, 2), 2, 5, 0.5, 0.0, pad_per_class=pads
        )
        for pads in (False, True)
    ),
    case("RGBToHSV", RGB),
    case("RGBToHSV", [[0.0, 0.0, 0.0], [0.5, 0.5, 0.5]]),
    case("HSVToRGB", RGB),
    refused("RGBToHSV", noise(2, 4)),
    case("AdjustHue", RGB, -0.3),
    case("AdjustSaturation", RGB, 1.5),
    case("AdjustContrastv2", RGB, 2.0),
    *(not_run(op, "file", channels=3) for op in ("DecodeJpeg", "DecodePng", "DecodeBmp", "DecodeImage")),
    not_run("DecodeImage", "file", expand_animations=False),
    not_run("DecodeGif", "file"),
    not_run("DecodeAndCropJpeg", "file", [0, 1, 2, 3], channels=1),
    not_run("EncodeJpeg", noise(2, 2, 3, dtype="uint8")),
    not_run("EncodePng", noise(2, 2, 2, 3, dtype="uint8")),
    not_run("DecodeWav", "file", desired_channels=2),
    case("EncodeWav", noise(4, 1), 8000),
    *(case("AudioSpectrogram", noise(samples, 2), window_size=5, stride=2) for samples in (3, 10)),
    case("Mfcc", abs(noise(1, 2, 33)), 8000, filterbank_channel_count=4, dct_coefficient_count=3),
    case("LSTMBlockCell", noise(2, 3), *LSTM, use_peephole=True, cell_clip=0.5).costing(160),
    case("BlockLSTM", of("int64", 3), SEQUENCE, *LSTM).costing(480),
    case("BlockLSTMV2", of("int64", 3), SEQUENCE, *LSTM, use_peephole=True),
    case("LSTMBlockCellGrad", noise(2, 3), *LSTM, *[STATE] * 8, use_peephole=True),
    case("BlockLSTMGrad", np.int64(3), SEQUENCE, *LSTM, *GATES, use_peephole=True).costing(960),
    case("GRUBlockCell", *GRU).costing(120),
    case("GRUBlockCellGrad", *GRU, *[STATE] * 4),
    not_run("CudnnRNN", SEQUENCE, *CUDNN, direction="bidirectional").costing(600),
    not_run("CudnnRNNV3", SEQUENCE, *CUDNN, [3, 3], rnn_mode="gru"),
]
