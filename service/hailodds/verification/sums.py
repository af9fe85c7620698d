"""What scoring keeps of the cases: sums, with a row for each block that the bootstrap draws.

Every way of combining rows is a matrix product, whether it merges files, pools strata or draws a
resample. Each form of sums has `merged`, whose rows are `grouping` times the rows of all the parts,
and `binned`, which is the same in bounded memory at some cost in exactness.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import NDArray

from hailodds.arrays import Floats, Integers

Matrix = Any  # a numpy array or a scipy sparse array

# Small enough to stay in the processor's cache.
SLICE_CASES, SLICE_VALUES = 2**15, 2**16
_MOST_EXACT_KEYS = 5000
_VALUE_STEPS = 4096
_POINT_STEPS = 256


def dense(matrix: Matrix) -> Floats:
    array: Floats = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
    return array


def column_totals(matrix: Matrix) -> Floats:
    totals: Floats = dense(matrix)[0] if matrix.shape[0] == 1 else matrix.sum(axis=0)
    return totals


def sum_columns(matrix: Matrix, cells: Integers, size: int, values: Floats | None = None) -> Matrix:
    """Add each column, times its value, to the one of `size` columns that `cells` names."""
    if isinstance(matrix, np.ndarray):
        rows = matrix if values is None else matrix * values
        return np.array([np.bincount(cells, row, size) for row in rows], dtype=np.float64)
    entries = matrix.tocoo()
    amounts = entries.data if values is None else entries.data * values[entries.col]
    return scipy.sparse.csc_array(
        (amounts, (entries.row, cells[entries.col])), shape=(matrix.shape[0], size)
    )


def _stack(matrices: Sequence[Matrix]) -> Matrix:
    if all(isinstance(matrix, np.ndarray) for matrix in matrices):
        return np.vstack(matrices)
    return scipy.sparse.vstack(
        [scipy.sparse.csc_array(matrix) for matrix in matrices], format="csc"
    )


@dataclass(frozen=True)
class Sums:
    """A fixed set of columns, which merge exactly."""

    matrix: Matrix
    names: tuple[str, ...] = ()

    @classmethod
    def merged(cls, parts: Sequence[Self], grouping: Matrix) -> Self:
        return replace(parts[0], matrix=grouping @ _stack([part.matrix for part in parts]))

    def binned(self) -> Self:
        return self

    def __getitem__(self, name: str) -> Floats:
        column: Floats = self.matrix[:, self.names.index(name)]
        return column


@dataclass(frozen=True)
class Histogram:
    """A column for each of the sorted `keys`, which may repeat. `step` is 0 until it is binned."""

    keys: NDArray[Any]
    matrix: Matrix
    step: float = 0

    @classmethod
    def merged(cls, parts: Sequence[Self], grouping: Matrix) -> Self:
        side_by_side = scipy.sparse.block_diag(
            [scipy.sparse.csc_array(part.matrix) for part in parts], format="csc"
        )
        keys = np.concatenate([part.keys for part in parts])
        whole = cls(keys, grouping @ side_by_side, max(part.step for part in parts))
        return whole._with_keys(*whole._bins()) if whole.step else whole._with_keys(keys, 0)

    def binned(self) -> Self:
        return self._with_keys(*self._bins()) if len(self.keys) > _MOST_EXACT_KEYS else self

    def _bins(self) -> tuple[NDArray[Any], float]:
        """Each key's bin, and the bins' width. Powers of two nest as the range grows."""
        step = 2.0 ** np.ceil(np.log2(np.ptp(self.keys) / _VALUE_STEPS))
        return (self.keys / step).round() * step, max(step, self.step)

    def _with_keys(self, keys: NDArray[Any], step: float) -> Self:
        distinct, cells = np.unique(keys, return_inverse=True)
        return type(self)(distinct, sum_columns(self.matrix, cells, len(distinct)), step)


@dataclass(frozen=True)
class Points:
    """Weighted pairs, for curves that have no intervals and so need no blocks."""

    x: Floats
    y: Floats
    weights: Floats
    is_binned: bool = False

    @classmethod
    def merged(cls, parts: Sequence[Self], grouping: Matrix) -> Self:
        x, y, weights = map(
            np.concatenate, zip(*((p.x, p.y, p.weights) for p in parts), strict=True)
        )
        return cls(x, y, weights, any(part.is_binned for part in parts))

    def binned(self) -> Self:
        """Equal points become one; of too many, those in a cell of a grid go to their centroid."""
        if len(self.x) <= _POINT_STEPS**2:
            return self
        distinct, cells = np.unique(self.x + 1j * self.y, return_inverse=True)
        if len(distinct) <= _POINT_STEPS**2 // 2:
            weights = np.bincount(cells, self.weights).astype(np.float64)
            return replace(self, x=distinct.real.copy(), y=distinct.imag.copy(), weights=weights)
        column, row = (
            equal_bins(values, values.min(), np.ptp(values), _POINT_STEPS)
            for values in (self.x, self.y)
        )
        weights, x, y = (
            np.bincount(row * _POINT_STEPS + column, self.weights * values).astype(np.float64)
            for values in (1, self.x, self.y)
        )
        kept = weights > 0
        return type(self)(x[kept] / weights[kept], y[kept] / weights[kept], weights[kept], True)


def equal_bins(values: Floats, lowest: float, span: float, bins: int) -> Integers:
    return np.minimum(((values - lowest) / (span or 1) * bins).astype(np.intp), bins - 1)


@dataclass(frozen=True)
class Grouping:
    """The weight that each case (a column) has in each block (a row). One block's row is dense."""

    matrix: Matrix
    weights: Floats

    def sums(self, **terms: NDArray[Any]) -> Sums:
        """The weighted total of each term, and that of the weights."""
        totals = np.zeros((self.matrix.shape[0], 1 + len(terms)))
        for rows, matrix in self.slices(1):
            columns = [matrix.sum(axis=1), *(matrix @ term[rows] for term in terms.values())]
            totals += np.column_stack(columns)
        return Sums(totals, ("weight", *terms))

    def counts(self, cells: Integers, size: int) -> Sums:
        return Sums(sum_columns(self.matrix, cells, size))

    def sorted_by(self, keys: NDArray[Any]) -> tuple[NDArray[Any], Matrix]:
        """The keys, which may be overwritten, in order; and the matrix in that order."""
        # Equal weights fit any order, and sorting is much quicker than finding the order.
        if isinstance(self.matrix, np.ndarray) and self.weights.min() == self.weights.max():
            keys.sort()
            return keys, self.matrix
        order = keys.argsort()
        return keys[order], self.matrix[:, order]

    def take(self, rows: Integers | slice) -> "Grouping":
        return Grouping(self.matrix[:, rows], self.weights[rows])

    def slices(self, width: int) -> Iterator[tuple[slice, Matrix]]:
        """A few cases of `width` values at a time, with their columns of the matrix."""
        step = max(SLICE_VALUES // width, self.matrix.shape[0])
        for start in range(0, len(self.weights), step):
            yield slice(start, start + step), self.matrix[:, start : start + step]
