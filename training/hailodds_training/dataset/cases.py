"""The cases that training works on."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hailodds.core.arrays import Flags, Floats, Integers
from hailodds.core.errors import InputError, count_of
from hailodds.forecasting.manifest import Task

_PER_CASE = ("values", "labels", "sizes_mm", "groups", "rows", "dates")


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
