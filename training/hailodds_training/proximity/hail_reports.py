"""Hail reports from any archive, in one form."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hailodds.core.arrays import Flags, Floats
from hailodds.core.errors import refuse_rows
from hailodds.tables.clocks import hours
from hailodds.tables.table import Table, Times
from hailodds_training.proximity.clocks import local_offset_h

LARGEST_SIZE_MM = 250  # the largest stone ever measured had 203 mm


class Written(NamedTuple):
    """Reports as their table has them. Where the offset is NaN, the zone is not known."""

    latitude: Floats
    longitude: Floats
    size_mm: Floats
    times: Times  # on the table's own clock
    offset_h: Floats
    timed: Flags  # false where there is a date alone
    is_hail: Flags | bool = True


class HailReports(NamedTuple):
    """A report fell between `first` and `last`, in UTC: an instant, or a whole local day."""

    latitude: Floats
    longitude: Floats
    size_mm: Floats
    first: Times
    last: Times


def joined(parts: Sequence[HailReports]) -> HailReports:
    return HailReports(*map(np.concatenate, zip(*parts, strict=True)))


def check_positions(table: Table, latitude: Floats, longitude: Floats) -> None:
    with table.located():
        refuse_rows(
            abs(latitude) > 90,
            "latitude",
            lambda row: f"{latitude[row]:g} is not from -90 to 90; is it the longitude?",
        )
        refuse_rows(
            (longitude < -180) | (longitude > 360),
            "longitude",
            lambda row: f"{longitude[row]:g} is not from -180 to 360",
        )


def usable(written: Written, left_out: Counter[str], *, whole_days: bool) -> HailReports:
    """The reports that can be matched. The others are counted in `left_out`, by their reason."""
    latitude, longitude, size_mm, times, offset_h, timed, is_hail = written
    faults = {
        "no position": np.isnan(latitude + longitude) | ((latitude == 0) & (longitude == 0)),
        "no date": np.isnat(times),
        "no size": ~(size_mm > 0),
        f"a size over {LARGEST_SIZE_MM} mm": size_mm > LARGEST_SIZE_MM,
    }
    kept = np.full(len(times), is_hail)
    for reason, rows in faults.items():
        left_out += Counter({reason: np.count_nonzero(rows & kept)})
        kept &= ~rows
    local_h = local_offset_h(longitude)
    instant = timed & ~np.isnan(offset_h)
    first = times - hours(offset_h)
    # A report that is written in UTC has another local date than the one beside it.
    dates = np.where(instant & (offset_h == 0), first + hours(local_h), times).astype("M8[D]")
    midnight = dates - hours(np.where(timed | np.isnan(offset_h), local_h, offset_h))
    instant &= not whole_days
    last = np.where(instant, first, midnight + hours(24) - np.timedelta64(1, "s"))
    columns = (latitude, longitude, size_mm.round(2), np.where(instant, first, midnight), last)
    return HailReports(*(column[kept] for column in columns))
