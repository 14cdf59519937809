"""Reductions, scans, rankings, histograms and losses."""

from math import inf, nan

from tests.dialects.tensorflow.ops.table import case, noise, of, refused

NUMERIC = ("Sum", "Prod", "Max", "Min", "Mean", "EuclideanNorm")
NO_AXES = of("int32", [])
NO_WEIGHTS = of("float32", [])

CASES = [
    *(
        case(name, x, axes, keep_dims=keep)
        for name in NUMERIC
        for x, axes, keep in [
            (noise(2, 3, 2), [0, -1], False),
            (noise(2, 3, dtype="float16"), of("int64", 1), True),
            ([[-7, 2], [9, 4]], 1, False),
            (noise(2, 0), 1, False),
            ([[nan, 1.0], [1.0, nan], [inf, 1.0]], 1, False),
        ]
    ),
    *(case(name, noise(0, 2, dtype="int32"), 0) for name in ("Sum", "Prod", "Max", "Min", "Mean")),
    *(case(name, [2**31 - 1, 2**31 - 1], 0) for name in ("Sum", "Prod", "Mean")),
    *(case(name, [[True, False], [True, True]], -1) for name in ("All", "Any")),
    case("Sum", noise(2, 3), NO_AXES).costing(6),
    case("EuclideanNorm", [-3.0, 4.0], NO_AXES),
    case("EuclideanNorm", [3 + 4j], 0),
    refused("Sum", noise(2, 3), 2),
    refused("Sum", noise(2, 3), [1, -1]),
    *(case(name, [[1.0, 3.0, 3.0, 1.0], [2.0, nan, 4.0, 0.0]], -1) for name in ("ArgMax", "ArgMin")),
    case("ArgMax", noise(3, 2, 2, dtype="int32"), 0, output_type="int32"),
    *(case(name, [[nan, 1.0, 2.0], [nan, nan, nan]], 1) for name in ("ArgMax", "ArgMin")),
    case("ArgMax", [False, True, True], 0),
    case("Mean", of("uint8", [200, 201]), 0),
    case("Sum", noise(2, 2, dtype="complex64"), 0),
    refused("ArgMax", noise(2, 0), 1),
    *(
        case(name, noise(2, 3), -1, exclusive=exclusive, reverse=reverse)
        for name in ("Cumsum", "Cumprod")
        for exclusive in (False, True)
        for reverse in (False, True)
    ),
    case("CumulativeLogsumexp", noise(3, 2), 0, reverse=True),
    case("Cumsum", of("int8", [100, 100]), 0),
    case("Cumsum", noise(0, 2), 0, exclusive=True),
    refused("Cumsum", noise(2), 1),
    case("TopKV2", [[1.0, 3.0, 3.0, 2.0], [0.0, 0.0, -inf, inf]], 3),
    case("TopKV2", noise(2, 3, dtype="uint8"), 0),
    refused("TopKV2", noise(2), 3),
    *(case("NthElement", noise(2, 4), 1, reverse=reverse) for reverse in (False, True)),
    refused("NthElement", noise(2, 4), 4),
    case("InTopKV2", [[1.0, 2.0, 2.0], [3.0, 2.0, 1.0], [nan, 2.0, 1.0], [1.0, 2.0, 3.0]], [2, 1, 1, 5], 1),
    case("InTopK", noise(3, 4), [0, 1, 2], k=2),
    *(case(name, [[1.0, 3.0, 3.0]], [[0.0, 3.0, 4.0, 1.0]]) for name in ("LowerBound", "UpperBound")),
    case("Bucketize", [[-1.0, 0.0], [5.0, nan]], boundaries=[0.0, 2.0]),
    case("Bincount", [[1, 1], [3, 9]], 4, NO_WEIGHTS),
    case("Bincount", [1, 1, 0], 3, [0.5, 2.0, 4.0]),
    refused("Bincount", [-1], 3, NO_WEIGHTS),
    case("DenseBincount", [[1, 1], [0, 9]], 3, NO_WEIGHTS),
    case("DenseBincount", [1, 1, 2], 3, NO_WEIGHTS, binary_output=True),
    case("HistogramFixedWidth", [-9.0, 0.0, 1.0, 2.5, 5.0, 9.0], [0.0, 5.0], 5),
    case("L2Loss", noise(2, 3)).costing(12),
    case("SoftmaxCrossEntropyWithLogits", noise(2, 3), [[0.0, 1.0, 0.0], [0.25, 0.25, 0.5]]),
    case("SparseSoftmaxCrossEntropyWithLogits", noise(2, 3), [2, 0]),
    refused("SparseSoftmaxCrossEntropyWithLogits", noise(2, 3), [3, 0]),
    case("CTCLoss", noise(4, 2, 3), of("int64", [[0, 0], [1, 0]]), [1, 0], [4, 3]),
    case("CTCGreedyDecoder", noise(4, 2, 3), [4, 3]),
    case("CTCBeamSearchDecoder", noise(4, 2, 3), [4, 3], beam_width=3, top_paths=2),
]
