"""Checking predictors against what is possible and what the model was trained on."""

import math
from collections.abc import Mapping
from enum import IntEnum
from typing import Literal, NamedTuple

import numpy as np

from hailodds.arrays import Flags, Floats, Integers
from hailodds.errors import InputError, Problem
from hailodds.models.manifest import Predictor

STABLE_BELOW_J_KG = 100.0  # of mucape

StatusName = Literal["ok", "stable", "high_ground", "missing"]


class Status(IntEnum):
    """The values are a grid's flags. The names, in lower case, are what a reply says."""

    OK = 0
    STABLE = 1
    HIGH_GROUND = 2
    MISSING = 3


STATUS_NAMES = [status.name.lower() for status in Status]

# Where a manifest states no bound. Beyond this, single precision and squares overflow.
_UNSTATED_BOUND = 1e15
_BELOW, _ABOVE, _ABSENT = 1, 2, 3


class Refusal(NamedTuple):
    """Why a case has no forecast."""

    status: Status
    reason: str


STABLE = Refusal(
    Status.STABLE, f"mucape is under {STABLE_BELOW_J_KG:g} J/kg: the air supports no storm"
)

_NO_CAPE = Refusal(Status.MISSING, "mucape is 9999, which stands for a missing value")
CAPE_SENTINELS = (9999, 9999.9)  # the only common ones that are also possible


class Findings(NamedTuple):
    """Case i has the `Status` `statuses[i]` and the warnings `warning_lists[warning_codes[i]]`."""

    statuses: Integers
    warning_codes: Integers
    warning_lists: list[list[str]]
    outside_training: dict[str, int]

    @classmethod
    def none(cls, cases: int) -> "Findings":
        return cls(np.zeros(cases, dtype=np.intp), np.zeros(cases, dtype=np.intp), [[]], {})

    @property
    def unanswered(self) -> Flags:
        flags: Flags = self.statuses != Status.OK
        return flags

    def warn(self, cases: Flags, warning: str) -> None:
        """Add a warning to those that `cases` have."""
        if not np.count_nonzero(cases):
            return
        codes, new_codes = np.unique(self.warning_codes[cases], return_inverse=True)
        self.warning_codes[cases] = len(self.warning_lists) + new_codes
        self.warning_lists.extend([[*self.warning_lists[code], warning] for code in codes])

    def refuse(self, cases: Integers | list[int], refusal: Refusal) -> None:
        """Give `cases` the refusal's status, and its reason as their only warning."""
        self.statuses[cases] = refusal.status
        self.warning_codes[cases] = len(self.warning_lists)
        self.warning_lists.append([refusal.reason])


def _possible_range(predictor: Predictor) -> tuple[float, float]:
    return (
        -_UNSTATED_BOUND if predictor.minimum is None else predictor.minimum,
        _UNSTATED_BOUND if predictor.maximum is None else predictor.maximum,
    )


def _range(low: float, high: float, predictor: Predictor) -> str:
    return f"{low:.5g} to {high:.5g} {predictor.unit or ''}".strip()


def _messages(predictor: Predictor, channel: str | None) -> tuple[str, str, str]:
    """For a value that is below the training range, above it, and absent."""
    trained = _range(predictor.training_minimum, predictor.training_maximum, predictor)
    name, where = (channel, " at some levels") if channel else (predictor.name, "")
    below, above = (
        f"{name} is {side} the training range{where or f', {trained}'}"
        for side in ("below", "above")
    )
    filled = ", and was filled in" if predictor.fills_missing else ""
    return below, above, f"{name} is missing{where}{filled}"


class Screen:
    def __init__(self, predictors: list[Predictor], channel_of: Mapping[str, str]) -> None:
        self._predictors = predictors
        self._reported_as = [channel_of.get(each.name, each.name) for each in predictors]
        self._least, self._most = np.array([_possible_range(each) for each in predictors]).T
        self._low = np.array([each.training_minimum for each in predictors])
        self._high = np.array([each.training_maximum for each in predictors])
        self._optional = np.array([each.optional for each in predictors])
        self._needed = ~self._optional & [not each.fills_missing for each in predictors]
        self._is_cape = np.array(
            [(each.name, each.unit) == ("mucape", "J/kg") for each in predictors]
        )
        self._familiar_from = np.where(self._is_cape, self._low.clip(STABLE_BELOW_J_KG), self._low)
        below_sentinels = self._high.clip(max=min(CAPE_SENTINELS) - 1)
        self._familiar_to = np.where(self._is_cape, below_sentinels, self._high)
        self._familiar = list(
            zip(
                self._familiar_from.tolist(),
                self._familiar_to.tolist(),
                self._optional.tolist(),
                strict=True,
            )
        )
        self._messages = [_messages(each, channel_of.get(each.name)) for each in predictors]

    def is_possible(self, values: Floats) -> Flags:
        """For each case, whether it has every predictor, and none that is impossible."""
        possible: Flags = ((values >= self._least) & (values <= self._most)).all(axis=1)
        return possible

    def count_outside_training(self, values: Floats) -> Integers:
        """For each case, how many of its predictors lie outside the training range."""
        counts: Integers = np.count_nonzero((values < self._low) | (values > self._high), axis=1)
        return counts

    def is_familiar(self, case: Floats) -> bool:
        """Whether `examine` would find nothing in this one row."""
        for value, (low, high, optional) in zip(case.tolist()[0], self._familiar, strict=True):
            if not (low <= value <= high or (optional and math.isnan(value))):
                return False
        return True

    def examine(self, values: Floats) -> Findings | None:
        """Refuse impossible values. Return None where, as is usual, there is nothing to report."""
        familiar = values >= self._familiar_from
        familiar &= values <= self._familiar_to
        if self._optional.any():
            familiar |= np.isnan(values) & self._optional
        if np.count_nonzero(familiar) == familiar.size:
            return None
        rows = np.flatnonzero(~familiar.all(axis=1))
        unusual = values[rows]
        self._refuse_impossible(unusual, rows)
        below, above = unusual < self._low, unusual > self._high
        absent = np.isnan(unusual) & ~self._optional
        states = _BELOW * below + _ABOVE * above + _ABSENT * absent
        # Cases that are unusual in the same way share one list of warnings.
        keys = np.ascontiguousarray(states, dtype=np.uint8).view(f"V{states.shape[1]}")[:, 0]
        _, first, pattern = np.unique(keys, return_index=True, return_inverse=True)
        findings = Findings.none(len(values))
        findings.warning_codes[rows] = pattern + 1
        for row in states[first].tolist():
            said = (own[state - 1] for own, state in zip(self._messages, row, strict=True) if state)
            findings.warning_lists.append(list(dict.fromkeys(said)))
        missing = (absent & self._needed).any(axis=1)
        findings.statuses[rows[missing]] = Status.MISSING
        cape = unusual[:, self._is_cape]
        findings.refuse(rows[(cape < STABLE_BELOW_J_KG).any(axis=1) & ~missing], STABLE)
        findings.refuse(rows[np.isin(cape, CAPE_SENTINELS).any(axis=1)], _NO_CAPE)
        counts = findings.outside_training
        for name, count in zip(self._reported_as, (below | above).sum(axis=0), strict=True):
            if count:
                counts[name] = counts.get(name, 0) + int(count)
        return findings

    def refuse_impossible(self, case: list[float]) -> None:
        """For a reader that would rather leave out one case than lose its batch."""
        self._refuse_impossible(np.array([case]), [0])

    def _refuse_impossible(self, unusual: Floats, rows: Integers | list[int]) -> None:
        impossible = (unusual < self._least) | (unusual > self._most)
        if np.count_nonzero(impossible):
            raise InputError(
                Problem(
                    f"{unusual[row, column]:g} is impossible; it must be from "
                    + _range(self._least[column], self._most[column], self._predictors[column]),
                    self._predictors[column].name,
                    int(rows[row]),
                )
                for row, column in np.argwhere(impossible)
            )
