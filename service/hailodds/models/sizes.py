"""The distribution of size: a mixture of the classes' own observed distributions.

Within a class, let u be a size's quantile level. The regression tilts that class's distribution
to the density 1 + t(2u − 1), with the tilt t from −1 to 1 chosen to give the regressed mean.
Sizes therefore stay inside their class, the mean and the percentiles describe one distribution,
and a percentile is the root of a quadratic instead of a search.
"""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, NotRequired

import numpy as np
from pydantic import Field
from typing_extensions import TypedDict

from hailodds.arrays import Floats, exceeds
from hailodds.units import SIGNIFICANT_SIZE_MM

SIZE_FIELDS = ("expected_size_mm", "size_low_mm", "size_high_mm", "p_significant")

_Numbers = Any  # one case's float, or an array of many cases'
_TINY = 1e-300


class ForecastFigures(TypedDict):
    """The numbers of a forecast. A model trained on labels alone has no size fields."""

    probabilities: Annotated[
        dict[str, float] | None, Field(description="Each class's posterior, from 0 to 1.")
    ]
    expected_size_mm: NotRequired[Annotated[float | None, Field(description="The mean, in mm.")]]
    size_low_mm: NotRequired[Annotated[float | None, Field(description="10th percentile, mm.")]]
    size_high_mm: NotRequired[Annotated[float | None, Field(description="90th percentile, mm.")]]
    p_significant: NotRequired[
        Annotated[float | None, Field(description="P(size ≥ 50.8 mm), from 0 to 1.")]
    ]
    p_severe_hail: NotRequired[
        Annotated[
            float | None,
            Field(
                description="For us-hail, the chance of hail of 1 in (25.4 mm) or more within "
                "40 km that day, if a thunderstorm occurs. See the reply's `occurrence`."
            ),
        ]
    ]


def exceedance_name(size_mm: float) -> str:
    """What a table or a grid calls the chance of this size or more."""
    return f"p_exceed_{size_mm:.15g}_mm"


class SizeMixture:
    def __init__(self, quantiles_mm: Floats) -> None:
        """`quantiles_mm` has a row per class: the sizes at the middles of equal slices."""
        self._slices = quantiles_mm.shape[1]
        self._sizes_mm = quantiles_mm.ravel()
        levels = (np.arange(self._slices) + 0.5) / self._slices
        means_mm = quantiles_mm.mean(axis=1)
        # How far a full tilt moves the mean.
        reaches_mm = (quantiles_mm * (2 * levels - 1)).mean(axis=1).clip(1e-12)
        significant = exceeds(quantiles_mm, SIGNIFICANT_SIZE_MM).mean(axis=1)
        self._classes = np.column_stack([means_mm, reaches_mm, significant]).tolist()
        self._quantiles_mm = quantiles_mm

    def describe(self, probabilities: Floats, class_sizes_mm: Floats) -> Floats:
        """A row for each of `SIZE_FIELDS`.

        `probabilities` has a row per class; the regression's `class_sizes_mm` has a row per case.
        """
        fields = np.array(self._mix(probabilities, class_sizes_mm.T))
        fields[1:3] = self._sizes_mm.take(fields[1:3].astype(np.intp), mode="clip")
        return fields

    def describe_one(self, probabilities: list[float], class_sizes_mm: list[float]) -> list[float]:
        expected_mm, low, high, p_significant = self._mix(probabilities, class_sizes_mm)
        size_mm, last = self._sizes_mm.item, len(self._sizes_mm) - 1
        return [
            expected_mm,
            size_mm(min(int(low), last)),
            size_mm(min(int(high), last)),
            p_significant,
        ]

    def exceedance(
        self, probabilities: Floats, class_sizes_mm: Floats, sizes_mm: Sequence[float]
    ) -> Floats:
        """A row for each of `sizes_mm`: the chance of that size or more."""
        means_mm, reaches_mm, _ = np.array(self._classes).T
        tilts = ((class_sizes_mm - means_mm) / reaches_mm).clip(-1, 1).T
        above = np.array([exceeds(self._quantiles_mm, size).mean(axis=1) for size in sizes_mm])
        chances: Floats = above @ probabilities + (above * (1 - above)) @ (probabilities * tilts)
        return chances.clip(0, 1)

    def _mix(
        self, probabilities: Iterable[_Numbers], class_sizes_mm: Iterable[_Numbers]
    ) -> tuple[_Numbers, ...]:
        """The size fields, with each percentile as its place among the classes' sizes."""
        expected_mm = low = high = p_significant = p_smaller = 0.0
        for (mean_mm, reach_mm, significant), p, size_mm in zip(
            self._classes, probabilities, class_sizes_mm, strict=True
        ):
            tilt = _clip((size_mm - mean_mm) / reach_mm, -1, 1)
            expected_mm += p * (mean_mm + tilt * reach_mm)
            p_significant += p * (significant + tilt * (significant * (1 - significant)))
            low += _level((0.1 - p_smaller) / (p + _TINY), tilt)
            high += _level((0.9 - p_smaller) / (p + _TINY), tilt)
            p_smaller += p
        return expected_mm, low * self._slices, high * self._slices, _clip(p_significant, 0, 1)


class SizeRegression:
    """A regression alone has no classes: its distribution is its size plus its past errors."""

    def __init__(self, residuals_mm: Floats, smallest_mm: float) -> None:
        self._residuals_mm, self._smallest_mm = residuals_mm, smallest_mm
        self._offsets_mm = np.array([0, *np.quantile(residuals_mm, [0.1, 0.9])])[:, np.newaxis]

    def describe(self, probabilities: Floats, size_mm: Floats) -> Floats:
        sizes_mm = np.maximum(size_mm.T + self._offsets_mm, self._smallest_mm)
        return np.vstack([sizes_mm, self.exceedance(probabilities, size_mm, [SIGNIFICANT_SIZE_MM])])

    def exceedance(
        self, probabilities: Floats, size_mm: Floats, sizes_mm: Sequence[float]
    ) -> Floats:
        asked_mm = np.array(sizes_mm)[:, np.newaxis]
        smaller = np.searchsorted(self._residuals_mm, asked_mm - size_mm.T)
        return np.where(asked_mm <= self._smallest_mm, 1, 1 - smaller / len(self._residuals_mm))


def _level(share: _Numbers, tilt: _Numbers) -> _Numbers:
    """The level u that has `share` of the tilted class below it: share = u + t·u(u − 1)."""
    share = _clip(share, 0, 1)
    half = (1 - tilt) * 0.5
    return share / (half + abs(half * half + tilt * share) ** 0.5 + _TINY)


def _clip(numbers: _Numbers, least: float, most: float) -> _Numbers:
    if isinstance(numbers, float):
        return least if numbers < least else most if numbers > most else numbers
    return numbers.clip(least, most)
