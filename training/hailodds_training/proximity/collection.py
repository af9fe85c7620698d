"""The cases found so far, and an account of what was left out."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any, SupportsInt

import numpy as np
import polars as pl

from hailodds.core.arrays import Floats
from hailodds.core.earth import wrapped
from hailodds.core.errors import count_of
from hailodds.soundings.predictors import PREDICTORS
from hailodds.tables.table import Times
from hailodds_training.proximity.clocks import storm_days

_MEASURES = ("latitude", "longitude", *PREDICTORS, "ship", "size_mm")
_EXAMPLES = 3


@dataclass
class Collection:
    notes: list[str] = field(default_factory=list)
    extent: str | None = None  # of the candidates, to explain why none matched
    _left_out: Counter[tuple[str, str]] = field(default_factory=Counter)
    _examples: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _rows: list[tuple[Any, ...]] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, name: str, time: np.datetime64, *figures: Any) -> None:
        """`figures` are the position, the predictors, SHIP, the size and the count of reports."""
        self._rows.append((name, time, *figures))

    def leave_out(
        self,
        reason: str,
        name: str | None = None,
        *,
        noun: str = "sounding",
        count: SupportsInt = 1,
    ) -> None:
        self._left_out[noun, reason] += int(count)
        if name and len(self._examples[reason]) < _EXAMPLES:
            self._examples[reason].append(name)

    def note_extent(self, latitude: Floats, longitude: Floats, times: Times) -> None:
        self.extent = extent_of(latitude, longitude, times)

    def account(self) -> list[str]:
        lines = []
        for (noun, reason), count in (+self._left_out).items():
            names = self._examples[reason]
            shown = ": " + ", ".join(names + ["…"] * (count > len(names))) if names else ""
            lines.append(f"left out {count_of(count, noun)} with {reason}{shown}")
        return lines

    def table(self) -> pl.DataFrame:
        names, times, *measures, counts = map(np.array, zip(*self._rows, strict=True))
        columns = dict(zip(_MEASURES, (each.round(4) for each in measures), strict=True))
        columns["longitude"] = wrapped(columns["longitude"]).round(4)
        return pl.DataFrame(
            {
                "id": names,
                "time": np.datetime_as_string(times, "s", "UTC"),
                "day": np.datetime_as_string(storm_days(times, columns["longitude"])),
                **columns,
                "reports": counts,
            }
        )


def extent_of(latitude: Floats, longitude: Floats, times: Times) -> str:
    first, last = np.datetime_as_string([times.min(), times.max()], "m", "UTC")
    return (
        f"{first} to {last}, latitude {latitude.min():g} to {latitude.max():g}, "
        f"longitude {longitude.min():g} to {longitude.max():g}"
    )
