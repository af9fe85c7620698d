"""A table's times. Each expected time is worked out by hand from its zone."""

import gzip
import io
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from hailodds import InputError
from hailodds.io.read import from_frame, read_batches
from hailodds.io.table_times import day_columns, days_of, read_times
from hailodds.limits import Limits
from hailodds.times import parse_time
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
        ("time", "6/24/21 4:05 PM"),
        ("time", "24/06/21 16:05"),
        ("time", "2021/6/24 9:05 PDT"),
        ("time", "2021-06-24 9:05 -0700"),
        ("time", "2021-06-24 10:05:00 UTC-6"),
        ("time", "2021-06-24 11:05 America/Chicago"),
        ("time", "2021-06-24_16:05:00"),
        ("time", "24-JUN-21 16:05:00"),
        ("time", "24JUN2021:16:05:00"),
        ("time", '"Thu, 24 Jun 2021 16:05:00 GMT"'),
        ("time", '"Thursday, June 24th, 2021 at 4:05 p.m."'),
        ("time", "202106241605"),
        ("time", "44371.67013889"),  # 24 June 2021 is Excel's day 44371
        ("time,tz", "2021-06-24 11:05,america/chicago"),
        ("time,tz", "2021-06-24 21:35,5.5"),
        ("date,time", "44371,4:05 PM"),
        ("date,time", "24 June 2021,11:05 CDT"),
        ("date,time,tz,lon", "2021-06-24,10:05,3,-97.4"),  # SPC's code for CST
        ("date,time,tz,lon", "2021-06-24,16:05,9,-97.4"),
        ("date,time,tz,lon", "2021-06-24,19:05,3,37.6"),
        ("time,tz,lon", "2021-06-24 07:05,AST,-147.7"),
        ("time,tz,lon", "2021-06-24 12:05,AST,-66.1"),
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
        ("time", ["13/06/2021", "06/13/2021"], "line 3, time: '06/13/2021' is not a time"),
        ("time,tz", ["2021-06-24 16:05,Prague"], "line 2, tz: 'Prague' is not a time zone"),
        ("time", ["05/06/2021 9:00"], "line 2, time: .* could be day first or month first"),
        ("time", ["21-06-24"], "could be day first or month first"),
        ("time", ["43200"], "'43200' is not a time"),
        ("time", ["2021-06-24 16:05 IST"], "is not a time"),
        ("time,tz,lon", ["2021-06-24 16:05,6,-97"], "tz: '6' is not a time zone"),
        ("date,time", ["2021-06-24,16:05", "2021-06-24,25:00"], "line 3, time: '25:00'"),
    ],
)
def test_what_is_unclear_is_refused_by_its_line(header, rows, message):
    with pytest.raises(InputError, match=message):
        times_of(header, *rows)


def test_a_named_zone_follows_summer_time():
    times = times_of("time,tz", *(f"2021-{month}-15 12:00,America/Chicago" for month in (1, 7)))
    assert times.offset_h.tolist() == [-6, -5]


@pytest.mark.parametrize(
    "layout",
    ["%d.%m.%Y %H:%M", "%m/%d/%y %I:%M %p", "%d-%b-%y %H%MZ", "%B %d %Y %H:%M:%S", "%Y%m%d%H%M"],
)
def test_what_strftime_writes_is_read_back(layout):
    minutes = np.random.default_rng(0).integers(99 * 365 * 1440, size=200).tolist()
    times = [datetime(1950, 1, 1) + timedelta(minutes=each) for each in minutes]
    assert times_of("time", *(time.strftime(layout) for time in times)).utc.tolist() == times


@pytest.mark.parametrize("text", ["May", "2021-06", "12", "1701011200", "2021-02-30", "1 2 3", ""])
def test_no_part_of_a_date_is_made_up(text):
    assert parse_time(text) is None


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("telling_row", [0, 3000])
def test_one_date_settles_the_order_for_every_batch(telling_row, pack, monkeypatch):
    monkeypatch.setattr("hailodds.io.csv._BLOCK_CHARACTERS", 10_000)
    rows = ["1,05/06/2021\n"] * 3000
    rows.insert(telling_row, "1,13/06/2021\n")
    stream = io.BytesIO(pack("".join(["size,date\n", *rows]).encode()))
    days = [read_times(each, date="date").utc for each in read_batches(stream, [], Limits())]
    assert len(days) > 2
    assert (np.concatenate(days) == np.datetime64("2021-06-05")).sum() == 3000


@pytest.mark.parametrize(
    ("header", "rows", "days"),
    [
        ("time,date", ["6,20210624", "12,20210625"], ["2021-06-24", "2021-06-25"]),
        ("Datum", ["24.06.2021 23:00", "24.06.2021 1:00"], ["2021-06-24"] * 2),
        ("init,valid", ["2021-06-24,2021-06-26"], ["2021-06-26"]),
        ("year,month,day", ["2021,6,24", "2021,6,25"], ["2021-06-24", "2021-06-25"]),
        ("time", ["1/2/2021 3:00", "1/2/2021 9:00"], ["1/2/2021"] * 2),
        ("date", ["2021-06-24", "2021-06-25", "soon"], ["2021-06-24", "2021-06-25", "soon"]),
        ("time", ["6", "12"], None),
        ("time", ["12:00:00", "36:00:00"], None),
        ("time", ["32400", "43200"], None),
        ("day,station", ["1,20210624", "2,20210625"], None),
    ],
)
def test_days_are_found_unasked(header, rows, days):
    table = read("\n".join([f"size,{header}", *(f"1,{row}" for row in rows)]))
    found = None
    if columns := day_columns(table):
        codes, names = days_of(table, columns)
        found = [names[code] for code in codes]
    assert found == days


@pytest.mark.parametrize(
    "rows",
    [
        ["2021-06-24T16:05Z", "2021-06-25T00:00Z"],
        ["2021-06-24 16:05", "2021-06-25T00:00:00"],
        ["2021-06-24 16:05", "2021-06-24 24:00"],
        ["2021-06-24T16:05Z", "2021-06-25T00:00"],
    ],
)
def test_iso_times_may_be_mixed_in_a_column(rows):
    expected = [datetime(2021, 6, 24, 16, 5), datetime(2021, 6, 25), None]
    assert times_of("time", *rows, "").utc.tolist() == expected
