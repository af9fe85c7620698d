"""What scoring keeps of the cases: sums, with a row for each unit of resampling."""
# Every way of combining rows is a matrix product, whether it merges files, pools strata or draws a
# resample.

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from hailodds.arrays import Floats, Integers
from hailodds.errors import TooLargeError

Matrix = Any  # a numpy array or a scipy sparse array

# Small enough to stay in the processor's cache.
SLICE_CASES, SLICE_VALUES = 2**15, 2**16
_MOST_EXACT_KEYS = 5000
_VALUE_STEPS = 4096
_POINT_STEPS = 256


def sparse(*arguments: Any, **keywords: Any) -> Matrix:
    from scipy.sparse import csc_array  # slow to import, and forecasting has no use for it

    return csc_array(*arguments, **keywords)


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
    return sparse((amounts, (entries.row, cells[entries.col])), shape=(matrix.shape[0], size))


def _stack(matrices: Sequence[Matrix]) -> Matrix:
    from scipy.sparse import vstack

    if all(isinstance(matrix, np.ndarray) for matrix in matrices):
        return np.vstack(matrices)
    return vstack([sparse(matrix) for matrix in matrices], format="csc")


class Statistic(Protocol):
    @classmethod
    def merged(cls, parts: Sequence[Self], grouping: Matrix) -> Self:
        """One statistic, whose rows are `grouping` times the rows of all the parts."""

    def binned(self) -> Self:
        """The same in bounded memory, at some cost in exactness."""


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
        from scipy.sparse import block_diag

        side_by_side = block_diag([sparse(part.matrix) for part in parts], format="csc")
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
    """Weighted pairs, for curves that have no intervals and so need no units."""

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
    """The weight that each case (a column) has in each unit (a row). One unit's row is dense."""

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


MOST_CASE_UNITS = 5000
GROUPS = 1000
_MOST_FURTHER_SHARES = 5_000_000  # a row that counts for several cases is shared among groups

Columns = Sequence[NDArray[Any]]


@dataclass(frozen=True)
class Units:
    """In the order of their `keys`, so that draws do not depend on the order of rows or files.

    A block's key is its label. A case's is 0 and then its values, and identical cases are `copies`
    of one unit. A group's is its number and then zeros.
    """

    of: Literal["blocks", "cases"]
    keys: NDArray[Any]
    copies: Floats

    @property
    def count(self) -> int:
        return int(self.copies.sum())

    @property
    def is_pooled(self) -> bool:
        return self.of == "cases" and bool(self.keys[:, 0].any())


def of_blocks(codes: Integers, labels: Sequence[str]) -> tuple[Units, Matrix]:
    """The units, and the share of each row (a column of the matrix) that is in each."""
    present, places = np.unique(codes, return_inverse=True)
    keys, ranks = np.unique(np.array(labels, dtype=object)[present], return_inverse=True)
    return Units("blocks", keys, np.ones(len(keys))), _membership(ranks[places], len(keys))


def of_cases(columns: Columns, copies: Floats, seed: int) -> tuple[Units, Matrix]:
    return _gather([np.zeros(len(copies)), *columns], copies, seed)


def merged(parts: Sequence[Units], seed: int) -> tuple[Units, Matrix]:
    keys = np.concatenate([part.keys for part in parts])
    if parts[0].of == "blocks":
        return of_blocks(np.arange(len(keys)), keys.tolist())
    return _gather(list(keys.T), np.concatenate([part.copies for part in parts]), seed)


def _membership(units: Integers, count: int) -> Matrix:
    size = len(units)
    return sparse((np.ones(size), units, np.arange(size + 1)), shape=(count, size))


def _gather(columns: Columns, copies: Floats, seed: int) -> tuple[Units, Matrix]:
    """All cases go into groups, or none: groups that lacked some sort of case would vary more."""
    order, ranks = _rank_rows(columns)
    groups = columns[0].astype(np.intp) - 1
    is_costly = np.minimum(copies, GROUPS).sum() > len(copies) + _MOST_FURTHER_SHARES
    if groups.max() < 0 and (ranks[order[-1]] < MOST_CASE_UNITS or is_costly):
        return _distinct(columns, copies, ranks)
    if is_costly:
        raise TooLargeError(
            "these counts are too large to resample in parts; give blocks", "weights"
        )
    if copies.max() > 1:
        order = np.lexsort([copies, ranks])
    cases = order[groups[order] < 0]
    # With one seed for all chunks, their k-th cases, which are alike, would share a group.
    some = cases[:: len(cases) // GROUPS + 1]
    content = [zlib.crc32((column[some] + 0.0).tobytes()) for column in (*columns, copies)]
    generator = np.random.default_rng([seed, len(cases), *content])

    few, many = cases[copies[cases] <= GROUPS], cases[copies[cases] > GROUPS]
    singly, grouped = np.repeat(few, copies[few].astype(np.intp)), np.flatnonzero(groups >= 0)
    dealt = generator.multinomial(copies[many].astype(np.int64), np.full(GROUPS, 1 / GROUPS))
    row, group = np.nonzero(dealt)
    rows = np.concatenate([grouped, singly, many[row]])
    places = np.concatenate([groups[grouped], generator.integers(GROUPS, size=len(singly)), group])
    counts = np.append(np.ones(len(grouped) + len(singly)), dealt[row, group])

    is_filled = np.bincount(places) > 0
    keys = np.zeros((is_filled.sum(), len(columns)))
    keys[:, 0] = np.flatnonzero(is_filled) + 1
    entries = (counts / copies[rows], (is_filled.cumsum()[places] - 1, rows))
    return Units("cases", keys, np.ones(len(keys))), sparse(entries, shape=(len(keys), len(copies)))


def _distinct(columns: Columns, copies: Floats, ranks: Integers) -> tuple[Units, Matrix]:
    totals = np.bincount(ranks, copies).astype(np.float64)
    examples = np.empty(len(totals), dtype=np.intp)
    examples[ranks] = np.arange(len(ranks))
    keys = np.column_stack([column[examples] for column in columns])
    return Units("cases", keys, totals), _membership(ranks, len(totals))


def _rank_rows(columns: Columns) -> tuple[Integers, Integers]:
    """The order of np.lexsort, and each row's place among the distinct rows.

    Only the rows that tie in the last column need the others to be sorted.
    """
    order = columns[-1].argsort()
    starts = np.append(True, np.diff(columns[-1][order]) != 0)
    tied = np.flatnonzero(~(starts & np.append(starts[1:], True)))
    values = [column[order[tied]] for column in columns]
    within = np.lexsort(values)
    order[tied] = order[tied][within]
    for column in values:
        after, before = column[within[1:]], column[within[:-1]]
        starts[tied[1:]] |= (after != before) & ~(np.isnan(after) & np.isnan(before))
    ranks = np.empty(len(order), dtype=np.intp)
    ranks[order] = starts.cumsum() - 1
    return order, ranks
