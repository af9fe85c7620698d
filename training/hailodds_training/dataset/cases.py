"""The cases that training works on."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hailodds.core.arrays import (
    Flags,
    Floats,
    Integers,
)
from hailodds.core.errors import InputError, count_of


@dataclass(frozen=True)
class Dataset:
    """A row per case. Until `complete`, a missing value is NaN and a missing code is −1."""

    predictors: list[str]
    units: dict[str, str]
    classes: list[str]
    values: Floats
    labels: Integers
    sizes_mm: Floats | None = None
    groups: Integers | None = None  # each group's rank among the sorted groups
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Integers | Flags) -> Self:
        return replace(
            self,
            values=self.values[rows],
            labels=self.labels[rows],
            sizes_mm=None if self.sizes_mm is None else self.sizes_mm[rows],
            groups=None if self.groups is None else self.groups[rows],
        )

    def with_predictors(self, names: list[str]) -> Self:
        return replace(self, predictors=names, values=self.columns(names))

    def columns(self, names: list[str]) -> Floats:
        return self.values[:, [self.predictors.index(name) for name in names]]

    @property
    def counts(self) -> Integers:
        return np.bincount(self.labels, minlength=len(self.classes))

    @property
    def frequencies(self) -> Floats:
        return self.counts / len(self)

    def missing(self) -> dict[str, Flags]:
        """Where the target, the group and each predictor are missing, if they ever are."""
        gaps = {"the target": self.labels < 0}
        if self.groups is not None:
            gaps["the group"] = self.groups < 0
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
        return replace(self.take(~incomplete), notes=(*self.notes, note))
