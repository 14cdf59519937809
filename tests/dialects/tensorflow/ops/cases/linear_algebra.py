"""Linear algebra and Fourier transforms."""

from tests.dialects.tensorflow.ops.table import case, noise, of, refused

DEFINITE = [[[4.0, 1.0], [1.0, 3.0]], [[2.0, -1.0], [-1.0, 5.0]]]
SKEWED = [[[1.0, 2.0], [3.0, 4.0]], [[2.0, 7.0], [1.0, 5.0]]]
SPECTRUM = noise(2, 3, 4, dtype="complex64")

CASES = [
    *(case(name, SKEWED) for name in ("MatrixDeterminant", "LogMatrixDeterminant", "Lu")),
    case("MatrixDeterminant", noise(0, 0)),
    refused("MatrixDeterminant", noise(2, 3)),
    *(case("MatrixInverse", SKEWED, adjoint=adjoint).costing(32) for adjoint in (False, True)),
    refused("MatrixInverse", [[1.0, 1.0], [1.0, 1.0]]),
    *(case(name, DEFINITE) for name in ("Cholesky", "MatrixSquareRoot", "SelfAdjointEigV2")),
    case("Eig", SKEWED, Tout="complex64"),
    case("MatrixSolve", SKEWED, noise(2, 2, 3), adjoint=True),
    case("MatrixSolveLs", noise(3, 2), noise(3, 1), of("float64", 0.0), fast=False),
    case("MatrixTriangularSolve", SKEWED, noise(2, 3)),
    case("MatrixTriangularSolve", SKEWED, noise(2, 2, 1), lower=False, adjoint=True),
    case("BandedTriangularSolve", noise(2, 3), noise(3, 1)),
    case("TridiagonalSolve", noise(2, 3, 4), noise(2, 4, 1)),
    case("TridiagonalMatMul", noise(1, 3), noise(1, 3), noise(1, 3), noise(3, 2)),
    *(case(name, noise(2, 3, 2), full_matrices=full) for name in ("Qr", "Svd") for full in (False, True)),
    case("Cross", noise(2, 3), noise(2, 3, seed=1)),
    *(case(name, SPECTRUM) for name in ("IFFT", "FFT2D", "IFFT2D", "FFT3D", "IFFT3D")),
    case("FFT", SPECTRUM).costing(5 * 24 * 2),
    case("RFFT", noise(2, 6), [5]),
    case("RFFT2D", noise(3, 4), [2, 4]),
    case("RFFT3D", noise(2, 2, 2), [2, 2, 2]),
    refused("RFFT", noise(2, 4), [8]),
    case("IRFFT", SPECTRUM, [6]),
    case("IRFFT2D", SPECTRUM, [3, 5]),
    case("IRFFT3D", SPECTRUM, [2, 2, 4]),
]
