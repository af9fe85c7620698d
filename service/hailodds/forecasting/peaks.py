"""Which of several forecasts is the most dangerous: one rule for grids, points and soundings."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from hailodds.models.graph import OCCURRENCE
from hailodds.models.screening import STATUS_NAMES

DAY_START_H = 12  # UTC, as in the Storm Prediction Center's outlooks
_STATUS_RANK = -1e5  # far below any field, and far apart beside any CAPE

Record = Mapping[str, Any]  # one forecast of a reply


def instant(time: str | None) -> np.datetime64:
    return np.datetime64(str(time).removesuffix("Z"), "s")


def day_of(time: str | None, hour: int = DAY_START_H) -> str:
    """The start of the day that holds `time`. A day has its first instant, and not its last."""
    return f"{(instant(time) - np.timedelta64(hour, 'h')).astype('M8[D]')}T{hour:02}:00:00Z"


def danger_field(names: Collection[str], classes: Sequence[str]) -> str:
    """The chance of severe hail, or else the expected size, or the chance of the last class."""
    usual = (OCCURRENCE, "expected_size_mm", *(f"p_{name}" for name in classes[-1:]))
    return next((name for name in usual if name in names), "status")


def danger(values: Any, status: Any, mucape: Any) -> Any:
    """A rank by `values`. Where they are NaN, the best status wins, and then the most CAPE."""
    return np.where(np.isnan(values), _STATUS_RANK * (1 + status) + np.nan_to_num(mucape), values)


def numbers_of(forecast: Record) -> Record:
    """Under the names of a grid's fields. Without a forecast, there are only the predictors."""
    chances = {f"p_{name}": chance for name, chance in (forecast["probabilities"] or {}).items()}
    figures = {name: value for name, value in forecast.items() if isinstance(value, float)}
    return (forecast["predictors"] or {}) | (
        chances | figures if forecast["status"] == "ok" else {}
    )


def danger_of(forecast: Record) -> float:
    numbers, status = numbers_of(forecast), STATUS_NAMES.index(forecast["status"])
    value = numbers.get(danger_field(numbers, list(forecast["probabilities"] or ())), np.nan)
    return float(danger(value, status, numbers.get("mucape", 0)))


def series_in(forecasts: Sequence[Record]) -> dict[str, list[Record]]:
    """Each place's and member's timed forecasts. A time that comes again is the next member's."""
    seen: Counter[tuple[str, str]] = Counter()
    found: dict[tuple[str, int], list[Record]] = {}
    for each in sorted((each for each in forecasts if each["time"]), key=lambda each: each["time"]):
        place = each.get("site") or each.get("station") or ""
        found.setdefault((place, each.get("member", seen[place, each["time"]])), []).append(each)
        seen[place, each["time"]] += 1
    has_members = any(member for _, member in found)
    return {
        f"{place} member {member}".strip() if has_members else place: series
        for (place, member), series in found.items()
    }


def daily_peaks(series: Sequence[Record]) -> Iterator[tuple[str, int, Record]]:
    """Each day's start, how many times it has, and the most dangerous; of equals, the first."""
    for start, within in groupby(series, lambda each: day_of(each["time"])):
        day = list(within)
        yield start, len(day), max(day, key=danger_of)
