"""Diagonals and bands of matrices."""


from tests.ops.arrays import CUBE, GRID, NOTHING, ODD, count
from tests.ops.table import case, refused

CASES = [
    case("Diag", count(2, 2)),
    refused("Diag", 1.0),
    case("DiagPart", count(2, 3, 2, 3)),
    refused("DiagPart", GRID),
    case("MatrixDiag", count(2, 3)),
    case("MatrixDiagPart", CUBE),
    case("MatrixSetDiag", CUBE, -count(2, 3)),
    refused("MatrixSetDiag", GRID, count(4)),
    case("MatrixBandPart", GRID, 0, -1),
    case("MatrixBandPart", GRID, -1, 0),
    case("MatrixBandPart", GRID, 1, 1),
    refused("MatrixBandPart", GRID, 4, 0),
    case("MatrixBandPart", ODD.reshape(2, 3), 0, 0),
    case("MatrixDiagV2", count(2), 1, -1, -1, 9.0),
    case("MatrixDiagV2", count(2), -1, 3, -1, 9.0),
    case("MatrixDiagV2", count(2), 0, -1, 4, 9.0),
    refused("MatrixDiagV2", count(2), 0, 3, 3, 9.0),
    refused("MatrixDiagV2", count(2), 1, 1, 3, 9.0),
    case("MatrixDiagPartV2", GRID, 1, 9.0),
    case("MatrixDiagPartV2", GRID, -2, 9.0),
    case("MatrixDiagPartV2", GRID, [-1, 2], 9.0),
    case("MatrixDiagPartV2", GRID, [1, 1], 9.0),
    refused("MatrixDiagPartV2", GRID, [1, 0], 9.0),
    refused("MatrixDiagPartV2", GRID, 4, 9.0),
    case("MatrixSetDiagV2", GRID, -count(2), 2),
    case("MatrixDiagV2", count(2, 2, 3), [0, 1], -1, -1, 9.0),
    case("MatrixDiagV3", count(3, 3), [-1, 1], -1, -1, 0.0, align="LEFT_RIGHT"),
    case("MatrixDiagV3", count(3, 3), [-1, 1], -1, -1, 0.0, align="RIGHT_LEFT"),
    case("MatrixDiagV3", count(3, 3), [-1, 1], -1, -1, 0.0, align="LEFT_LEFT"),
    case("MatrixDiagV3", count(3, 3), [-1, 1], -1, -1, 0.0, align="RIGHT_RIGHT"),
    case("MatrixDiagPartV3", CUBE, [-2, 2], 0.0, align="LEFT_RIGHT"),
    case("MatrixDiagPartV3", CUBE, [-2, 2], 0.0, align="RIGHT_LEFT"),
    case("MatrixSetDiagV3", GRID, -count(4, 3), [-1, 2]),
    case("MatrixDiagPartV3", NOTHING, 0, 0.0),
    case("MatrixDiagV3", count(2, 2), [1, 2], -1, -1, 0.0),
]
