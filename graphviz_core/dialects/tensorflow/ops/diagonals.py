"""Ops that build, read or replace the diagonals of matrices."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.shapes import Dims
from graphviz_core.ir.sizes import Size, minimum
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Inferred, KernelError, ShapeError
from graphviz_core.ops.meanings.moving import Moves, at_least_rank, integer, integers, zeros


@op("Diag", family="array")
class Diag(Moves):
    def shape(self, context: ShapeContext, diagonal: Fact) -> Inferred:
        return at_least_rank(diagonal, 1) * 2

    def kernel(self, diagonal: Array) -> Array:
        if diagonal.ndim == 0:
            raise KernelError("the diagonal must not be a scalar")
        return np.diagflat(diagonal).reshape(diagonal.shape * 2)


@op("DiagPart", family="array")
class DiagPart(Moves):
    rearranges = True

    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        half = len(at_least_rank(x, 2)) // 2
        return context.equate_shapes(x.dims[:half], x.dims[half:])

    def kernel(self, x: Array) -> Array:
        dims = x.shape[: x.ndim // 2]
        return x.reshape(math.prod(dims), math.prod(dims)).diagonal().reshape(dims)


@op("MatrixBandPart", "BatchMatrixBandPart", family="array")
class MatrixBandPart(Moves):
    """Keeps so many diagonals below and above the main one. A negative count keeps them all."""

    def shape(self, context: ShapeContext, x: Fact, below: Fact, above: Fact) -> Inferred:
        return x.shape

    def kernel(self, x: Array, below: Array, above: Array) -> Array:
        rows, columns = x.shape[-2:]
        if below > rows or above > columns:
            raise KernelError("the band is wider than the matrix")
        offsets = np.arange(columns) - np.arange(rows)[:, None]
        kept = ((below < 0) | (offsets >= -below)) & ((above < 0) | (offsets <= above))
        return np.where(kept, x, zeros((), x))


@dataclass(frozen=True)
class Band:
    """A run of diagonals, counted upwards from the main one. They are stored as rows, the highest first."""

    lowest: int = 0
    highest: int = 0

    @staticmethod
    def of(k: Array | None) -> "Band":
        offsets = [0] if k is None else integers(k)
        if len(offsets) not in (1, 2) or offsets[0] > offsets[-1]:
            raise ShapeError(f"{offsets} is neither one diagonal nor a rising range of them")
        return Band(offsets[0], offsets[-1])

    @property
    def count(self) -> int:
        return self.highest - self.lowest + 1

    @property
    def unused(self) -> tuple[int, int]:
        """The rows and the columns that lie before the start of its longest diagonal."""
        return max(-self.highest, 0), max(self.lowest, 0)

    def stored_dims(self, matrices: Dims) -> Dims:
        """The shape of the diagonals of these matrices. A single diagonal gets no axis to count it."""
        *batch, rows, columns = matrices
        for offset in (self.lowest, self.highest):
            reach = columns if offset > 0 else rows
            if offset and isinstance(reach, int) and abs(offset) >= reach:
                raise ShapeError(f"A matrix of {rows} by {columns} has no diagonal {offset}")
        longest = minimum(rows - self.unused[0], columns - self.unused[1])
        return (*batch, longest) if self.count == 1 else (*batch, self.count, longest)


class Banded(Moves):
    """The first version of each of these ops has no `k`, and means the main diagonal."""

    def places(self, band: Band, rows: int, columns: int) -> Iterator[tuple[Array, Array, Array]]:
        """For each diagonal: its rows, its columns, and where it lies in the flattened store."""
        above, below = self.attrs.get("align", "LEFT_LEFT").split("_")
        longest = min(rows - band.unused[0], columns - band.unused[1])
        for index, offset in enumerate(range(band.highest, band.lowest - 1, -1)):
            row, column = max(-offset, 0), max(offset, 0)
            steps = np.arange(min(rows - row, columns - column))
            is_left = (offset >= 0 and above == "LEFT") or (offset <= 0 and below == "LEFT")
            yield (
                row + steps,
                column + steps,
                index * longest + steps + (0 if is_left else longest - len(steps)),
            )

    def with_diagonals(self, matrices: Array, diagonals: Array, band: Band) -> Array:
        if diagonals.shape != band.stored_dims(matrices.shape):
            raise KernelError("the diagonals do not fit the matrices")
        result = matrices.copy()
        store = diagonals.reshape(*matrices.shape[:-2], band.count * diagonals.shape[-1])
        for rows, columns, stored in self.places(band, *matrices.shape[-2:]):
            result[..., rows, columns] = store[..., stored]
        return result


@op("MatrixDiag", "MatrixDiagV2", "MatrixDiagV3", "BatchMatrixDiag", family="array")
class MatrixDiag(Banded):
    """The later versions also take `k`, the numbers of rows and columns, and a value for the rest."""

    def shape(self, context: ShapeContext, diagonals: Fact, *options: Fact) -> Inferred:
        if not options:
            return (*at_least_rank(diagonals, 1), diagonals.dims[-1])
        band = Band.of(options[0].array)
        dims = at_least_rank(diagonals, min(band.count, 2))
        batch = dims[: -min(band.count, 2)]
        rows, columns = (size.as_size() for size in options[1:3])
        if rows is None or columns is None:
            return (*batch, *(None if size == -1 else size for size in (rows, columns)))
        return (*batch, *_matrix_dims(band, dims[-1], rows, columns))

    def kernel(self, diagonals: Array, *options: Array) -> Array:
        band = Band.of(options[0] if options else None)
        wanted = map(integer, options[1:3]) if options else (-1, -1)
        dims = (*diagonals.shape[: -min(band.count, 2)], *_matrix_dims(band, diagonals.shape[-1], *wanted))
        blank = np.broadcast_to(options[3] if options else zeros((), diagonals), integers(np.array(dims)))
        return self.with_diagonals(blank, diagonals, band)


def _matrix_dims(band: Band, longest: Size, rows: Size, columns: Size) -> tuple[Size, Size]:
    """A size of -1 is as small as the diagonals allow. If both are -1 the matrix is square."""
    if rows == columns == -1:
        return (longest + max(band.unused),) * 2
    return (
        longest + band.unused[0] if rows == -1 else rows,
        longest + band.unused[1] if columns == -1 else columns,
    )


@op("MatrixDiagPart", "MatrixDiagPartV2", "MatrixDiagPartV3", "BatchMatrixDiagPart", family="array")
class MatrixDiagPart(Banded):
    def shape(
        self, context: ShapeContext, x: Fact, k: Fact | None = None, filler: Fact | None = None
    ) -> Inferred:
        return Band.of(k.array if k else None).stored_dims(at_least_rank(x, 2))

    def kernel(self, x: Array, k: Array | None = None, filler: Array | None = None) -> Array:
        band = Band.of(k)
        dims = integers(np.array(band.stored_dims(x.shape)))
        store = np.full((*x.shape[:-2], band.count * dims[-1]), zeros((), x) if filler is None else filler)
        for rows, columns, stored in self.places(band, *x.shape[-2:]):
            store[..., stored] = x[..., rows, columns]
        return store.reshape(dims)


@op("MatrixSetDiag", "MatrixSetDiagV2", "MatrixSetDiagV3", "BatchMatrixSetDiag", family="array")
class MatrixSetDiag(Banded):
    def shape(self, context: ShapeContext, x: Fact, diagonals: Fact, k: Fact | None = None) -> Inferred:
        if diagonals.rank is None or (k is not None and k.value is None):
            return x.shape
        band = Band.of(k.array if k else None)
        batch = diagonals.dims[: -min(band.count, 2)]
        *own_batch, rows, columns = context.ranked(x, len(batch) + 2)
        return (*map(context.equate, own_batch, batch), rows, columns)

    def kernel(self, x: Array, diagonals: Array, k: Array | None = None) -> Array:
        return self.with_diagonals(x, diagonals, Band.of(k))
