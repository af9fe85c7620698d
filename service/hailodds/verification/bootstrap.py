"""The bootstrap: the blocks that it draws, its resamples, and the intervals that they give.

A resample says how often each block counts, so its sums are a matrix product. Row 0 of everything
that a `Resampler` returns is the sample itself.
"""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import scipy
from numpy.typing import NDArray

from hailodds.arrays import Floats, Integers
from hailodds.errors import TooLargeError
from hailodds.verification.results import Band, Score, series
from hailodds.verification.sums import Matrix, Sums, dense

MOST_CASE_BLOCKS = 5000
GROUPS = 1000
FEWEST_DAYS = 10  # of fewer, the intervals would be too narrow
_MOST_FURTHER_SHARES = 5_000_000  # a row that counts for several cases is shared among groups

Columns = Sequence[NDArray[Any]]


@dataclass(frozen=True)
class Blocks:
    """What is drawn whole: the cases of one label in `blocks`, single cases, or random groups.

    They are in the order of their `keys`, so that draws do not depend on the order of rows or
    files. A key is the label; or 0 and then a case's values, identical cases being `copies` of one
    block; or a group's number and then zeros.
    """

    of: Literal["labels", "cases"]
    keys: NDArray[Any]
    copies: Floats

    @property
    def is_pooled(self) -> bool:
        return self.of == "cases" and bool(self.keys[:, 0].any())


def blocks_of_labels(codes: Integers, labels: Sequence[str]) -> tuple[Blocks, Matrix]:
    """The blocks, and the share of each row (a column of the matrix) that is in each."""
    present, places = np.unique(codes, return_inverse=True)
    keys, ranks = np.unique(np.array(labels, dtype=object)[present], return_inverse=True)
    return Blocks("labels", keys, np.ones(len(keys))), _membership(ranks[places], len(keys))


def blocks_of_cases(columns: Columns, copies: Floats, seed: int) -> tuple[Blocks, Matrix]:
    return _gather([np.zeros(len(copies)), *columns], copies, seed)


def merged_blocks(parts: Sequence[Blocks], seed: int) -> tuple[Blocks, Matrix]:
    keys = np.concatenate([part.keys for part in parts])
    if parts[0].of == "labels":
        return blocks_of_labels(np.arange(len(keys)), keys.tolist())
    return _gather(list(keys.T), np.concatenate([part.copies for part in parts]), seed)


def _membership(blocks: Integers, count: int) -> Matrix:
    size = len(blocks)
    return scipy.sparse.csc_array((np.ones(size), blocks, np.arange(size + 1)), shape=(count, size))


def _gather(columns: Columns, copies: Floats, seed: int) -> tuple[Blocks, Matrix]:
    """All cases go into groups, or none: groups that lacked some sort of case would vary more."""
    order, ranks = _rank_rows(columns)
    groups = columns[0].astype(np.intp) - 1
    is_costly = np.minimum(copies, GROUPS).sum() > len(copies) + _MOST_FURTHER_SHARES
    if groups.max() < 0 and (ranks[order[-1]] < MOST_CASE_BLOCKS or is_costly):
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
    return Blocks("cases", keys, np.ones(len(keys))), scipy.sparse.csc_array(
        entries, shape=(len(keys), len(copies))
    )


def _distinct(columns: Columns, copies: Floats, ranks: Integers) -> tuple[Blocks, Matrix]:
    totals = np.bincount(ranks, copies).astype(np.float64)
    examples = np.empty(len(totals), dtype=np.intp)
    examples[ranks] = np.arange(len(ranks))
    keys = np.column_stack([column[examples] for column in columns])
    return Blocks("cases", keys, totals), _membership(ranks, len(totals))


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


Draws = dict[str, Floats]

DEFAULT_RESAMPLES = 1000
MAX_RESAMPLES = 10_000
FEWEST_DEFAULT_RESAMPLES = 40  # below this, the extreme draws do not span 95 %
# What an event's curves cost in each resample, as a number of cases.
EVENT_OVERHEAD_CASES = 5000
_CHUNK_WEIGHTS = 2**19
_CHUNK_RESAMPLES = 100
_KEPT_COUNTS = 2**24  # mostly a byte each; more are drawn again for each statistic
_MULTINOMIAL_FROM_COUNT = 8
_DENSE_FROM_SHARE = 0.1  # fuller than this, a dense product is the quicker


def resamples_within(budget: int, *, cost: int, asked: int | None) -> int:
    """How many resamples to draw, when each costs `cost` of the budget."""
    fitting = min(budget // cost, MAX_RESAMPLES)
    if asked is None:
        return min(DEFAULT_RESAMPLES, fitting) if fitting >= FEWEST_DEFAULT_RESAMPLES else 0
    if asked > fitting:
        raise TooLargeError(
            f"too many for this request; the largest number that fits is "
            f"{fitting if fitting > 1 else 0} (HAILODDS_RESAMPLE_BUDGET, and never more than "
            f"{MAX_RESAMPLES:,})",
            "resamples",
        )
    return asked


class Resampler:
    """Draws blocks with replacement, the same ones for every statistic.

    Identical blocks share a row of sums, and `copies` says how many each row stands for.
    """

    def __init__(self, copies: Floats, *, resamples: int, seed: int) -> None:
        self._copies, self._seed = copies, seed
        self.blocks = int(copies.sum()) if resamples else 0
        self.resamples = resamples if self.blocks > 1 else 0
        self._kept: list[NDArray[Any]] | None = None
        if self.resamples * len(copies) <= _KEPT_COUNTS:
            self._kept = [part.astype(np.min_scalar_type(part.max())) for part in self._draw()]

    def measure(self, statistic: Callable[..., Draws], *matrices: Matrix) -> Draws:
        """Apply `statistic` to the column totals of `matrices`, a few resamples at a time."""
        filled = [_quickest(matrix) for matrix in matrices]
        measured: Draws = {}
        row = 0
        for weights in self._weight_chunks():
            totals = (np.ascontiguousarray(weights @ matrix) for matrix in filled)
            for name, values in statistic(*totals).items():
                if name not in measured:
                    measured[name] = np.empty((self.resamples + 1, *values.shape[1:]))
                measured[name][row : row + len(weights)] = values
            row += len(weights)
        return measured

    def totals(self, matrix: Matrix) -> Floats:
        return self.measure(lambda totals: {"": totals}, matrix)[""]

    def means(self, sums: Sums) -> Draws:
        """Each named column, divided by the weight."""
        totals = dict(zip(sums.names, self.totals(sums.matrix).T, strict=True))
        weight = totals.pop("weight")
        return {name: total / weight for name, total in totals.items()}

    def _weight_chunks(self) -> Iterator[Floats]:
        yield np.ones((1, len(self._copies)))
        for drawn in self._kept or self._draw():
            yield drawn / self._copies

    def _draw(self) -> Iterator[Integers]:
        generator = np.random.default_rng(self._seed)
        rows = len(self._copies)
        few_rows = self.blocks > _MULTINOMIAL_FROM_COUNT * rows
        row_of_block = None
        if not few_rows and self.blocks > rows:
            row_of_block = np.repeat(np.arange(rows), self._copies.astype(np.intp))

        def draw_one() -> Integers:
            if few_rows:
                return generator.multinomial(self.blocks, self._copies / self.blocks)
            picks = generator.integers(self.blocks, size=self.blocks)
            return np.bincount(picks if row_of_block is None else row_of_block[picks], None, rows)

        step = min(max(_CHUNK_WEIGHTS // rows, 1), _CHUNK_RESAMPLES)
        for start in range(0, self.resamples, step):
            yield np.array([draw_one() for _ in range(min(step, self.resamples - start))])


def _quickest(matrix: Matrix) -> Matrix:
    return dense(matrix) if matrix.size > _DENSE_FROM_SHARE * np.prod(matrix.shape) else matrix


def shifted(draws: Floats, exact: Floats) -> Floats:
    """Draws of an approximation, moved so that the sample's is the `exact` one."""
    moved: Floats = draws + (exact - draws[0])
    moved[0] = exact
    return moved


_LEAST_DEFINED_SHARE = 0.5
_NOTED_UNDEFINED_SHARE = 0.025


class Summariser:
    """Summarises the draws of one sample, and notes which intervals rest on too few of them."""

    def __init__(self, confidence: float, blocks: int) -> None:
        self.blocks, self._ends_z = blocks, _expanded_ends(confidence, blocks)
        self.patchy: list[str] = []

    def score(self, draws: Floats, why: Callable[[], str], *, label: str) -> Score:
        if not np.isfinite(draws[0]):
            return Score(value=None, standard_error=None, low=None, high=None, undefined=why())
        resampled = draws[1:][np.isfinite(draws[1:])]
        count, error, low, high = len(resampled), None, None, None
        if count < (1 - _NOTED_UNDEFINED_SHARE) * (len(draws) - 1):
            self.patchy.append(label)
        if count >= max(2, _LEAST_DEFINED_SHARE * (len(draws) - 1)):
            # Shifting first gives a score that never varies an error of exactly 0.
            spread = (resampled - resampled[0]).std(ddof=1)
            places = _places(_for_skew(self._ends_z, resampled) if spread else self._ends_z, count)
            ends = np.interp(places, np.arange(count), np.sort(resampled))
            # Repeated blocks can bias every resample one way, as they do an AUC of paired cases.
            error, low, high = series(
                np.array([spread, min(ends[0], draws[0]), max(ends[1], draws[0])])
            )
        return Score(value=draws[0], standard_error=error, low=low, high=high, undefined=None)

    def band(self, draws: Floats) -> Band:
        if len(draws) == 1:
            return Band(value=series(draws[0]), low=None, high=None)
        low, high = self._interval(draws[1:])
        return Band(value=series(draws[0]), low=series(low), high=series(high))

    def _interval(self, resampled: Floats) -> Floats:
        """Both ends for each column, ignoring NaN. numpy's nanquantile would loop in Python."""
        ordered = np.sort(resampled, axis=0)  # NaN sorts last
        defined = np.isfinite(ordered).sum(axis=0)
        places = _places(self._ends_z, defined).clip(0, np.maximum(defined - 1, 0))
        before, after = (
            np.take_along_axis(ordered, whole(places).astype(np.intp), axis=0)
            for whole in (np.floor, np.ceil)
        )
        ends = before + places % 1 * (after - before)
        return np.where(defined < _LEAST_DEFINED_SHARE * len(ordered), np.nan, ends)


def _expanded_ends(confidence: float, blocks: int) -> Floats:
    """The ends of an expanded percentile interval (Hesterberg, 2014), as normal deviates.

    Plain percentiles run narrow for few blocks, by the factor that separates z from Student's t.
    """
    levels = np.array([1 - confidence, 1 + confidence]) / 2
    if blocks < 2:
        return np.asarray(scipy.special.ndtri(levels))
    return np.asarray(np.sqrt(blocks / (blocks - 1)) * scipy.special.stdtrit(blocks - 1, levels))


def _for_skew(ends_z: Floats, resampled: Floats) -> Floats:
    """Move the end in the longer tail as BCa does for a mean, whose a and z₀ are skewness ÷ 6.

    The other end stays, and the skewness is kept to what a mean can have: a ratio is skewed by its
    own curvature too, for which percentiles are right already.
    """
    deviations = resampled - resampled.mean()
    squares = deviations**2
    skewness = np.nan_to_num(squares @ deviations / squares.sum() / np.sqrt(squares.mean()))
    moved: Floats = ends_z + (ends_z**2 + 2) / 6 * np.clip(skewness, [-1, 0], [0, 1])
    return moved


def _places(ends_z: Floats, count: Any) -> Floats:
    """Where the two ends lie among `count` sorted draws.

    The k-th of B stands for the quantile k ÷ (B + 1), which keeps the coverage right for a small B.
    """
    places: Floats = np.multiply.outer(scipy.special.ndtr(ends_z), count + 1) - 1
    return places
