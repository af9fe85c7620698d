"""The bootstrap. A resample says how often each unit counts, so its sums are a matrix product.

Row 0 of everything that a `Resampler` returns is the sample itself.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hailodds.arrays import Floats, Integers
from hailodds.errors import TooLargeError
from hailodds.verification.sums import Matrix, Sums, dense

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
    """Draws units with replacement, the same ones for every statistic.

    Identical units share a row of sums, and `copies` says how many each row stands for.
    """

    def __init__(self, copies: Floats, *, resamples: int, seed: int) -> None:
        self._copies, self._seed = copies, seed
        self.units = int(copies.sum()) if resamples else 0
        self.resamples = resamples if self.units > 1 else 0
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
        few_rows = self.units > _MULTINOMIAL_FROM_COUNT * rows
        row_of_unit = None
        if not few_rows and self.units > rows:
            row_of_unit = np.repeat(np.arange(rows), self._copies.astype(np.intp))

        def draw_one() -> Integers:
            if few_rows:
                return generator.multinomial(self.units, self._copies / self.units)
            picks = generator.integers(self.units, size=self.units)
            return np.bincount(picks if row_of_unit is None else row_of_unit[picks], None, rows)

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
