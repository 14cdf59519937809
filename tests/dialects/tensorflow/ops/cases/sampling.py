"""Random tensors, of which only the shapes are compared."""

from tests.dialects.tensorflow.ops.table import case, noise, of

SEED = [1, 2]
STATE = of("uint64", [1]), of("uint64", [2, 3]), 1
CANDIDATES = {"num_true": 1, "num_sampled": 3, "unique": True, "range_max": 9}

CASES = [
    *(case(name, [2, 3], dtype="float32").costing(6) for name in ("RandomUniform", "TruncatedNormal")),
    case("RandomUniformInt", [2, 0], 0, 5),
    case("StatelessRandomNormal", [2], SEED),
    case("StatelessRandomUniformV2", [1, 2], *STATE),
    case("StatelessRandomGetKeyCounter", SEED),
    case("RandomGamma", [2], [[1.0, 2.0, 3.0]]),
    case("RandomPoissonV2", [2], [1.0, 2.0, 3.0]),
    case("Multinomial", noise(2, 3), 4),
    case("SobolSample", 2, 3, 0),
    case("RandomShuffle", noise(3, 2)),
    case("LogUniformCandidateSampler", of("int64", [[1], [2]]), **CANDIDATES),
    case("ComputeAccidentalHits", of("int64", [[1], [2]]), of("int64", [2, 5, 7]), num_true=1),
]
