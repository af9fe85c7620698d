"""The cases that training works on, and what is wrong with them."""

from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hailodds.arrays import Flags, Floats, Integers
from hailodds.errors import InputError, count_of, quote
from hailodds.models.manifest import Task
from hailodds.options import suggestion

_PER_CASE = ("values", "labels", "sizes_mm", "groups", "rows", "dates")
FENCE_INTERQUARTILE_RANGES = 3


@dataclass(frozen=True)
class Dataset:
    """A row per case. Until `complete`, a missing value is NaN and a missing code is −1.

    Where classes exclude each other, `labels` holds each case's class. Otherwise it has a column
    of 0 and 1 for each of `classes`, and for a regression alone there are none.
    """

    predictors: list[str]
    units: dict[str, str]
    classes: list[str]
    values: Floats
    labels: Integers
    sizes_mm: Floats | None = None
    groups: Integers | None = None  # each group's rank among the sorted groups
    notes: tuple[str, ...] = ()
    categories: dict[str, list[str]] = field(default_factory=dict)  # `values` index these
    keeps_gaps: bool = False  # a case may lack a predictor, which each fit then fills
    rows: Integers | None = None  # each case's place in the table
    tags: dict[str, NDArray[np.object_]] = field(default_factory=dict)  # id and the like, as text
    dates: NDArray[np.datetime64] | None = None

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def task(self) -> Task:
        if self.labels.ndim == 1:
            return "classes"
        return "multilabel" if self.classes else "regression"

    def take(self, rows: Integers | Flags) -> Self:
        columns = {name: getattr(self, name) for name in _PER_CASE}
        taken = {name: column[rows] for name, column in columns.items() if column is not None}
        return replace(self, **taken, tags={name: tag[rows] for name, tag in self.tags.items()})

    def with_predictors(self, names: list[str]) -> Self:
        return replace(self, predictors=names, values=self.columns(names))

    def without_classes(self) -> Self:
        return replace(self, classes=[], labels=np.empty((len(self), 0), dtype=np.intp))

    def with_notes(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))

    def columns(self, names: list[str]) -> Floats:
        return self.values[:, [self.predictors.index(name) for name in names]]

    def require_predictor(self, name: str, flag: str) -> None:
        if name not in self.predictors:
            advice = suggestion(name, self.predictors)
            raise InputError(f"{quote(name)} is not a predictor; {advice}", flag)

    def by_class(self, rows: NDArray[Any]) -> dict[str, Any]:
        return dict(zip(self.classes, rows.tolist(), strict=True))

    @property
    def members(self) -> Flags:
        """A column per class: whether each case is in it."""
        if self.task == "classes":
            return np.equal.outer(self.labels, np.arange(len(self.classes)))
        return np.equal(self.labels, 1)

    @property
    def strata(self) -> Integers:
        """The classes where they divide the cases, and otherwise one stratum for all."""
        return self.labels if self.task == "classes" else np.zeros(len(self), dtype=np.intp)

    @property
    def blocks(self) -> Integers:
        """What is resampled whole: the groups or, without any, each case."""
        return np.arange(len(self)) if self.groups is None else self.groups

    @property
    def counts(self) -> Integers:
        counts: Integers = self.members.sum(axis=0)
        return counts

    @property
    def frequencies(self) -> Floats:
        return self.counts / len(self)

    def missing(self) -> dict[str, Flags]:
        """Where the target, the group, the date and each predictor are missing, if they are."""
        target = (
            self.labels < 0
            if self.task == "classes"
            else (self.labels < 0).max(axis=1, initial=False)
        )
        gaps: dict[str, Flags] = {
            "the target": target if self.sizes_mm is None else target | np.isnan(self.sizes_mm)
        }
        if self.groups is not None:
            gaps["the group"] = self.groups < 0
        if self.dates is not None:
            gaps["the date"] = np.isnat(self.dates)
        if not self.keeps_gaps:
            gaps |= zip(self.predictors, np.isnan(self.values.T), strict=True)
        return {name: rows for name, rows in gaps.items() if rows.any()}

    def incomplete(self) -> Flags:
        flags: Flags = np.any([np.zeros(len(self), dtype=bool), *self.missing().values()], axis=0)
        return flags

    def complete(self) -> Self:
        """Leave out the cases that have a missing value, and note it."""
        if not (gaps := self.missing()):
            return self
        incomplete = self.incomplete()
        where = ", ".join(f"{name} ({rows.sum():,})" for name, rows in gaps.items())
        if incomplete.all():
            raise InputError(f"every case has a missing value: {where}; see --predictors")
        note = f"left out {count_of(incomplete.sum(), 'case')} with a missing value: {where}"
        return self.take(~incomplete).with_notes(note)


def constant_predictors(data: Dataset) -> list[str]:
    spreads = np.ptp(data.values, axis=0)
    return [name for name, spread in zip(data.predictors, spreads, strict=True) if not spread]


def class_correlations(data: Dataset) -> Floats:
    """A correlation matrix for each class; NaN where a predictor does not vary in that class."""
    size = len(data.predictors)
    matrices = np.full((len(data.classes) if data.task == "classes" else 1, size, size), np.nan)
    for label in np.unique(data.strata):
        matrices[label] = correlations(data.take(data.strata == label))
    return matrices


def correlations(data: Dataset) -> Floats:
    """NaN for a predictor that does not vary, or whose values are categories."""
    ranges = np.ptp(data.values, axis=0)
    varies = (ranges > 0) & _are_numbers(data)
    matrix = np.full((len(ranges), len(ranges)), np.nan)
    if varies.any():
        # On a scale of 0 to 1, no square underflows and no offset swamps the differences.
        scaled = (data.values - data.values.min(axis=0))[:, varies] / ranges[varies]
        matrix[np.ix_(varies, varies)] = np.corrcoef(scaled.T)
    return matrix


def _are_numbers(data: Dataset) -> Flags:
    return np.array([name not in data.categories for name in data.predictors])


def collinear_pairs(data: Dataset, threshold: float) -> list[tuple[str, str]]:
    """Pairs correlated alike in every class. Where classes differ, the pair tells them apart."""
    matrices = class_correlations(data).round(12)
    alike = (matrices.min(axis=0) >= threshold) | (matrices.max(axis=0) <= -threshold)
    names = data.predictors
    return [(names[i], names[j]) for i, j in combinations(range(len(names)), 2) if alike[i, j]]


def redundant_predictors(data: Dataset, threshold: float) -> dict[str, str]:
    """Each predictor to drop, with the earlier one that stays in its place."""
    dropped: dict[str, str] = {}
    for earlier, later in collinear_pairs(data, threshold):
        if earlier not in dropped:
            dropped.setdefault(later, earlier)
    return dropped


def outlying(data: Dataset) -> Flags:
    """For each value, whether it lies beyond Tukey's outer fences for its own class."""
    flags = np.zeros(data.values.shape, dtype=bool)
    for label in np.unique(data.strata):
        members = data.strata == label
        values = data.values[members]
        lower, upper = np.quantile(values, [0.25, 0.75], axis=0)
        # A predictor that is mostly one value has no fences: its other values are the signal.
        reach = np.where(upper > lower, FENCE_INTERQUARTILE_RANGES * (upper - lower), np.inf)
        flags[members] = (values < lower - reach) | (values > upper + reach)
    return flags & _are_numbers(data)


def bin_edges(low: float, high: float, bins: int) -> Floats:
    """Equal bins. Values that differ only in their last digits, if at all, get a margin."""
    if not (np.diff(np.linspace(low, high, 4 * bins)) > 0).all():
        margin = max(0.5, abs(low) * 1e-9)
        low, high = low - margin, high + margin
    return np.linspace(low, high, bins + 1)
