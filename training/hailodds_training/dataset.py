"""The cases that training works on, and what is wrong with them."""

from dataclasses import dataclass, field, replace
from datetime import date
from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hailodds.arrays import Flags, Floats, Integers
from hailodds.errors import InputError, count_of, listing, quote
from hailodds.models.manifest import Task
from hailodds.models.screening import STABLE_BELOW_J_KG
from hailodds.options import suggestion

_PER_CASE = ("values", "labels", "sizes_mm", "groups", "rows", "dates")
FENCE_INTERQUARTILE_RANGES = 3
FEWEST_CASES = 3  # of a class, to fit on
FEWEST_GROUPS = 10  # to resample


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
    grouped_by: str | None = None  # what makes the groups, in words
    by_days: bool = False  # the groups are days, and nobody asked for them
    optional: tuple[str, ...] = ()  # predictors that a case may lack, with no filling
    has_misses: bool = False  # a size of 0 is no size: it says that no hail fell
    reach: str | None = None  # how near to a case its hail was, where the table says
    shortage: str | None = None  # the gaps that left a class too few cases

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
    def too_few_days(self) -> bool:
        return self.by_days and len(np.unique(self.blocks)) < FEWEST_GROUPS

    @property
    def resampled(self) -> Integers | None:
        """The blocks for intervals. Too few days make one block, which gives none."""
        return np.zeros(len(self), dtype=np.intp) if self.too_few_days else self.groups

    @property
    def misses(self) -> Flags:
        return np.array(self.sizes_mm) == 0 if self.has_misses else np.zeros(len(self), dtype=bool)

    @property
    def hail(self) -> Self:
        """The cases that teach size."""
        return self.take(~self.misses) if self.has_misses else self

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
        return {n: rows for n, rows in gaps.items() if rows.any() and n not in self.optional}

    def incomplete(self) -> Flags:
        flags: Flags = np.any([np.zeros(len(self), dtype=bool), *self.missing().values()], axis=0)
        return flags

    def answered(self) -> Self:
        """The complete cases but for those in stable air, which no bundle forecasts."""
        has_cape = "mucape" in self.predictors and self.units.get("mucape") == "J/kg"
        if not (has_cape and (stable := self.columns(["mucape"])[:, 0] < STABLE_BELOW_J_KG).any()):
            return self.complete()
        air = f"stable air (mucape under {STABLE_BELOW_J_KG:g} J/kg), which gets no forecast"
        if stable.all():
            raise InputError(f"every case is in {air}; see --units")
        note = f"left out {count_of(stable.sum(), 'case')} in {air}"
        return self.take(~stable).with_notes(note).complete()

    def complete(self) -> Self:
        """Leave out the cases that have a missing value, and note what then remains."""
        data, incomplete = self, self.incomplete()
        if incomplete.any():
            where = _tally(self.missing())
            if incomplete.all():
                raise InputError(f"every case has a missing value: {where}; see --predictors")
            note = f"left out {count_of(incomplete.sum(), 'case')} with a missing value: {where}"
            data = replace(self.take(~incomplete), shortage=self._shortage(incomplete))
            data = data.with_notes(note, *filter(None, [data.shortage]))
        if misses := data.misses.sum():
            if misses == len(data):
                raise InputError("every size is 0, so there is no hail to learn from", "--target")
            data = data.with_notes(f"left out of the sizes: {count_of(misses, 'case')} of size 0")
        if data.too_few_days:
            days = count_of(len(np.unique(data.blocks)), "day")
            data = data.with_notes(
                f"too few days: the cases are from {days}, and intervals need {FEWEST_GROUPS}, so "
                "there are none; the scores may not hold on other days"
            )
        return data

    def _shortage(self, incomplete: Flags) -> str | None:
        """Name the columns whose gaps take nearly all of a class, as one known only after hail."""
        members = self.members & ~self.misses[:, np.newaxis]
        kinds = {f"class {n}": rows for n, rows in zip(self.classes, members.T, strict=True)}
        if self.task == "multilabel":
            absent = (self.labels == 0).T
            kinds |= {f"class not {n}": rows for n, rows in zip(self.classes, absent, strict=True)}
        for kind, rows in (kinds | {"size 0": self.misses}).items():
            if (rows & ~incomplete).sum() < FEWEST_CASES <= rows.sum():
                gaps = {name: gap & rows for name, gap in self.missing().items()}
                return (
                    f"the {rows.sum():,} cases of {kind} have gaps in {_tally(gaps)}; fill them "
                    "in, or leave that out of --predictors"
                )
        return None


def _tally(gaps: dict[str, Flags]) -> str:
    return ", ".join(f"{name} ({rows.sum():,})" for name, rows in gaps.items() if rows.any())


def split_after(data: Dataset, last: date) -> tuple[Dataset, Dataset]:
    """The cases up to and including a date, and those after it."""
    assert data.dates is not None
    if data.dates.dtype == "datetime64[Y]" and (last.month, last.day) != (12, 31):
        message = f"the cases have only a year, so end one: {last.year}-12-31"
        raise InputError(message, "--holdout-after")
    is_later = data.dates > np.datetime64(last)
    if is_later.all() or not is_later.any():
        side = "up to" if is_later.all() else "after"
        span = f"they run from {data.dates.min()} to {data.dates.max()}"
        raise InputError(f"no case is {side} {last}; {span}", "--holdout-after")
    earlier, later = _with_earlier_categories(data.take(~is_later), data.take(is_later))
    groups = data.groups
    if groups is not None and (shared := len(np.intersect1d(groups[is_later], groups[~is_later]))):
        later = later.with_notes(f"{last} divides {count_of(shared, 'group')}")
    return earlier, later


def _with_earlier_categories(earlier: Dataset, later: Dataset) -> tuple[Dataset, Dataset]:
    """The bundle will not know a category that only later cases have, so there it is missing."""
    later = replace(later, notes=())
    categories = {}
    for name, names in earlier.categories.items():
        place = earlier.predictors.index(name)
        seen = np.intersect1d(earlier.values[:, place], np.arange(len(names)))
        categories[name] = [names[int(index)] for index in seen]
        for column in (earlier.values[:, place], later.values[:, place]):
            column[:] = np.where(np.isin(column, seen), np.searchsorted(seen, column), np.nan)
        if new := [each for each in names if each not in categories[name]]:
            later = later.with_notes(f"{name} counts as missing where it is new: {listing(new)}")
    return replace(earlier, categories=categories), replace(later, categories=categories).complete()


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
