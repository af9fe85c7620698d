"""A table's times. Each expected time is worked out by hand from its zone."""

from datetime import datetime

import numpy as np
import polars as pl
import pytest

from hailodds import InputError
from hailodds.io.read import from_frame
from hailodds.io.table_times import read_times
from tests.io.samples import read


def times_of(header, *rows):
    table = read("\n".join([f"size,{header}", *(f"1,{row}" for row in rows)]))
    date = next(filter(table.has, ("date", "day")), None)
    return read_times(table, time=next(filter(table.has, ("time", "time_utc")), None), date=date)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("time", "2021-06-24 16:05"),
        ("time", "24.06.2021 16:05"),
        ("time,tz", "2021-06-24 10:05,CST"),
        ("time,tz", "2021-06-24 16:05 UTC,CST"),
        ("time,tz", "2021-06-24T18:05+02:00,Europe/Prague"),
        ("time_utc,tz", "2021-06-24 16:05,CST"),
        ("date,time,tz", "2021-06-25,0205,+10"),
        ("date,time,tz", "2021-06-24,1605Z,+10"),
        ("date,time", "2021-06-24 16:05,"),
        ("year,month,day,hour,minute", "2021,6,24,16,5"),
    ],
)
def test_every_layout_gives_the_same_time_in_utc(header, row):
    assert times_of(header, row).utc[0] == np.datetime64("2021-06-24T16:05")


def test_a_zone_never_moves_a_date_alone_into_another_month():
    times = times_of("date,tz", "2021-06-01,+02:00")
    assert (times.utc[0], times.has_clock[0]) == (np.datetime64("2021-06-01"), False)


def test_a_typed_column_keeps_its_own_zone():
    local = pl.Series([datetime(2021, 6, 24, 18, 5)]).dt.replace_time_zone("Europe/Prague")
    table = from_frame(pl.DataFrame({"time": local, "tz": "CST"}))
    assert read_times(table, time="time").utc[0] == np.datetime64("2021-06-24T16:05")


@pytest.mark.parametrize(
    ("header", "rows", "message"),
    [
        ("time", ["13/06/2021", "06/13/2021"], "line 2, time: '13/06/2021' is not a time"),
        ("time,tz", ["2021-06-24 16:05,Prague"], "line 2, tz: 'Prague' is not a time zone"),
        ("date,time", ["2021-06-24,16:05", "2021-06-24,25:00"], "line 3, time: '25:00'"),
    ],
)
def test_what_is_unclear_is_refused_by_its_line(header, rows, message):
    with pytest.raises(InputError, match=message):
        times_of(header, *rows)
