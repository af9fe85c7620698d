"""The table that says where, and perhaps when, each sounding was taken."""

from dataclasses import dataclass, replace
from datetime import UTC
from functools import cached_property
from pathlib import Path

import numpy as np

from hailodds.core.arrays import Floats
from hailodds.core.errors import InputError, listing, quote, refuse_rows
from hailodds.core.limits import local_limits
from hailodds.soundings.levels import Sounding
from hailodds.tables.reading import read_table
from hailodds.tables.table import Times
from hailodds_training.proximity.hail_reports import check_positions
from hailodds_training.proximity.options import CasesOptions
from hailodds_training.proximity.own_tables import HEADINGS, heading_for

_KEYS = ("file", "id", "station")


@dataclass(frozen=True)
class Positions:
    names: list[str]  # of files or stations
    latitude: Floats
    longitude: Floats
    times: Times

    @cached_property
    def _rows(self) -> dict[str, int]:
        rows: dict[str, int] = {}
        entries = np.column_stack([self.latitude, self.longitude, self.times.astype(np.float64)])
        for row, name in enumerate(self.names):
            if (entries[rows.setdefault(name.casefold(), row)] != entries[row]).any():
                raise InputError(f"{quote(name)} has two different rows", "--positions")
        return rows

    def place(self, sounding: Sounding, path: Path, *, alone: bool) -> Sounding:
        """Use its file's row or else its station's. A time can only be a lone profile's."""
        names = (path.as_posix(), path.name, path.stem, sounding.station or "")
        rows = (self._rows.get(name.casefold()) for name in names if name)
        if (row := next((row for row in rows if row is not None), None)) is None:
            return sounding
        time = self.times[row].item() if alone else None
        return replace(
            sounding,
            latitude=float(self.latitude[row]),
            longitude=float(self.longitude[row]),
            time=time.replace(tzinfo=UTC) if time else sounding.time,
        )


def read_positions(path: Path) -> Positions:
    with path.open("rb") as stream:
        wanted = [*_KEYS, *HEADINGS["latitude"], *HEADINGS["longitude"]]
        table = read_table(stream, wanted, local_limits())
    usual = CasesOptions()
    key = next(filter(table.has, _KEYS), None)
    north, east = heading_for(table, "latitude", usual), heading_for(table, "longitude", usual)
    if not (key and north and east):
        raise InputError(
            "needs the columns latitude, longitude and one of file, id and station; it has "
            + listing(table.headings)
        )
    latitude, longitude = table.numbers([north, east]).T
    check_positions(table, latitude, longitude)
    codes, names = table.labels([key], literal=True)
    with table.located():
        for name, gaps in {key: codes < 0, "position": np.isnan(latitude + longitude)}.items():
            refuse_rows(gaps, name, lambda _: "is missing")
    time = heading_for(table, "time", usual)
    times = table.times(time) if time else np.full(len(table), "NaT", "M8[s]")
    return Positions([names[code] for code in codes], latitude, longitude, times)
