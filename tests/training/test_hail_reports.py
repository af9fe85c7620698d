"""Reading hail reports. Each expected time is worked out by hand from its publisher's rule."""

import gzip
import io
import zipfile
from datetime import date

import numpy as np
import polars as pl
import pytest

from hailodds import InputError
from hailodds.io.hail_reports import OwnTable, reports_in
from hailodds.io.read import read_table
from hailodds.limits import Limits
from hailodds_training.options import CasesOptions
from hailodds_training.reports import read_reports

DAILY_HEADER = "Time,Size,Location,County,State,Lat,Lon,Comments\n"
DAILY = DAILY_HEADER + (
    "1200,100,A,B,KS,37.5,-99.5,(DDC)\n"
    '0005,275,A,B,KS,37.6,-99.6,BROKE A 2" PANE, AND A FENCE, (DDC)\n'
    "1159,175,A,B,KS,37.7,-99.7,\n"
)
WIND = "Time,Speed,Location,County,State,Lat,Lon,Comments\n" + "1300,UNK,A,B,KS,30,-90,\n" * 120
YEARLY_HEADER = "om,yr,mo,dy,date,time,tz,st,stf,stn,mag,inj,fat,loss,closs,slat,slon,elat,elon\n"
YEARLY = (
    "1,1995,5,22,1995-05-22,18:30:00,3,KS,20,0,1.75,0,0,0,0,37.5,-99.5,0,0\n"
    "2,1995,5,22,1995-05-22,18:30:00,9,KS,20,0,2.75,0,0,0,0,37.5,-99.5,0,0\n"
)
STORM_EVENTS = (
    "BEGIN_YEARMONTH,BEGIN_DAY,BEGIN_TIME,EVENT_TYPE,BEGIN_DATE_TIME,CZ_TIMEZONE,MAGNITUDE,"
    "BEGIN_LAT,BEGIN_LON,EVENT_NARRATIVE\n"
    '195505,22,1830,"Hail","22-MAY-55 18:30:00","CST",1.75,37.5,-99.5,"One, two\nthree"\n'
    '199505,22,5,"Hail","22-MAY-95 00:05:00","MST-7",1,39,-104,\n'
    '199505,22,1830,"Thunderstorm Wind","22-MAY-95 18:30:00","CST-6",61,37.5,-99.5,\n'
    '201012,31,2330,"Hail","31-DEC-10 23:30:00","EST-5",0.75,33,-84,\n'
    '201012,31,900,"Hail","31-DEC-10 09:00:00","GST10",0.75,13.4,144.8,\n'
    '201012,31,900,"Hail","31-DEC-10 09:00:00","CST-6",0.75,,,\n'
)
STORM_EVENT_TIMES = ["1955-05-23T00:30", "1995-05-22T07:05", "2011-01-01T04:30", "2010-12-30T23:00"]


@pytest.fixture
def read(tmp_path):
    def read(content, name="reports.csv", notes=None, **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_reports([path], CasesOptions(**options), [] if notes is None else notes)

    return read


def minutes(times):
    return np.datetime_as_string(times, "m").tolist()


@pytest.mark.parametrize("above", ["", WIND], ids=["hail alone", "under wind"])
@pytest.mark.parametrize("name", ["181231_rpts_hail.csv", "spc_20181231.csv"])
def test_a_daily_file_runs_from_12_to_12_utc(read, above, name):
    reports = read(above + DAILY, name)
    assert minutes(reports.first) == ["2018-12-31T12:00", "2019-01-01T00:05", "2019-01-01T11:59"]
    assert reports.size_mm.tolist() == [25.4, 69.85, 44.45]
    assert reports.longitude.tolist() == [-99.5, -99.6, -99.7]


def test_a_daily_file_as_a_spreadsheet_saves_it(read):
    text = 'Lat,Lon,Size,Time,Location,County,Comments\n37.5,-99.5,175,5,A,B,"One, two\nthree"\n'
    reports = read(text, "180615_rpts_hail.csv")
    assert (minutes(reports.first), reports.size_mm.tolist()) == (["2018-06-16T00:05"], [44.45])


def test_a_folder_of_daily_files_may_have_a_quiet_day(tmp_path):
    (tmp_path / "180615_rpts_hail.csv").write_text(DAILY + "1300,UNK,A,B,KS,37,-99,\n")
    (tmp_path / "180616_rpts_hail.csv").write_text(DAILY_HEADER)
    notes = []
    assert len(read_reports([tmp_path], CasesOptions(), notes).size_mm) == 3
    assert notes == ["left out 1 report with no size"]


def test_spcs_real_daily_file(shared_data):
    path = shared_data / "hail" / "spc_180615_rpts_filtered_hail.csv"
    reports = read_reports([path], CasesOptions(), [])
    assert len(reports.size_mm) == len(path.read_text().splitlines()) - 1
    assert (minutes(reports.first)[0], reports.size_mm[0]) == ("2018-06-15T13:35", 25.4)
    assert (np.diff(reports.first) >= np.timedelta64(0)).all()


@pytest.mark.parametrize("header", [YEARLY_HEADER, ""], ids=["headed", "bare"])
def test_a_yearly_file_is_in_cst_or_utc(read, header):
    reports = read(header + YEARLY)
    assert minutes(reports.first) == ["1995-05-23T00:30", "1995-05-22T18:30"]
    assert reports.size_mm.tolist() == [44.45, 69.85]


def test_a_report_in_an_unknown_zone_covers_its_day(read):
    reports = read(YEARLY_HEADER + YEARLY.replace(",9,KS", ",?,KS"))
    assert minutes([reports.first[1], reports.last[1]]) == ["1995-05-22T06:00", "1995-05-23T05:59"]


def test_a_gap_among_the_zones_is_never_taken_for_utc(read):
    rows = "2021-06-24 18:05,CST,35,-97,50\n2021-06-24 18:05,,35,-97,50\n"
    reports = read("time,tz,lat,lon,size_mm\n" + rows)
    assert minutes(reports.first) == ["2021-06-25T00:05", "2021-06-24T06:00"]
    assert minutes(reports.last) == ["2021-06-25T00:05", "2021-06-25T05:59"]


def test_storm_events_are_in_local_standard_time(read):
    notes = []
    reports = read(gzip.compress(STORM_EVENTS.encode()), "details.csv.gz", notes)
    assert minutes(reports.first) == STORM_EVENT_TIMES
    assert reports.size_mm.tolist() == [44.45, 25.4, 19.05, 19.05]
    assert notes == [
        "details.csv.gz: left out 1 row of events other than hail",
        "left out 1 report with no position",
    ]


def test_storm_events_with_only_the_spelled_out_time(read):
    text = pl.read_csv(STORM_EVENTS.encode()).drop("^BEGIN_(YEARMONTH|DAY|TIME)$").write_csv()
    assert minutes(read(text).first) == STORM_EVENT_TIMES


def test_whole_days_go_by_the_local_date(read):
    """00:05 UTC on the 16th is the evening of the 15th."""
    reports = read(DAILY, "180615_rpts_hail.csv", whole_days=True)
    assert minutes(reports.first) == ["2018-06-15T06:00"] * 2 + ["2018-06-16T06:00"]
    assert minutes(read(STORM_EVENTS, whole_days=True).first)[2] == "2010-12-31T06:00"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("time,latitude,longitude,size_mm\n2021-06-24T16:05Z,48.8,17.1,50\n", {}),
        (
            "time,latitude,longitude,size_mm\n2021-06-24T18:05+02:00,48.8,17.1,50\n",
            {"utc_offset": 5},
        ),
        ("time,latitude,longitude,size_mm\n2021-06-24 18:05,48.8,17.1,50\n", {"utc_offset": 2}),
        ("Hail\n\nDate;Time;Lat;Lon;Diameter (cm)\n2021/6/24;16:05;48,8;17,1;5,0\n", {}),
        ("date,time,tz,lat,lon,size\n2021-06-24,6:05 PM,+02:00,48.8,17.1,5\n", {"size_unit": "cm"}),
        ("year,month,day,hour,minute,lat,lon,hail_mm\n2021,6,24,16,5,48.8,17.1,50\n", {}),
        ("date,time,lat,lon,size_mm\n24.06.2021,1605,48.8,17.1,50\n", {}),
        ("time,lat,lon,size_mm\n6/24/2021 16:05,48.8,17.1,50\n", {}),
        ("date,lat,lon,size [mm]\n2021-06-24 16:05,48.8,17.1,50\n", {}),
        (
            "wann,lat,lon,korn\n2021-06-24 16:05,48.8,17.1,50\n",
            {"columns": {"time": "wann", "size": "korn"}, "size_unit": "mm"},
        ),
    ],
)
def test_own_tables_however_they_are_written(read, text, options):
    reports = read(text, **options)
    assert minutes(reports.first) == minutes(reports.last) == ["2021-06-24T16:05"]
    assert [column.item() for column in reports[:3]] == [48.8, 17.1, 50]


@pytest.mark.parametrize("day", ["2021-06-24", "20210624", "2021-06-24 00:00:00"])
def test_a_date_alone_is_a_local_day(read, day):
    reports = read(f"date,lat,lon,size_in\n{day},35,-104,2\n{day},-27,153,2\n")
    assert minutes(reports.first) == ["2021-06-24T06:00", "2021-06-23T14:00"]
    assert minutes(reports.last) == ["2021-06-25T05:59", "2021-06-24T13:59"]


def test_typed_dates_and_a_zip(tmp_path):
    frame = pl.DataFrame({"date": [date(2021, 6, 24)], "lat": 48.8, "lon": 17.1, "size_mm": 50})
    frame.write_parquet(tmp_path / "a.parquet")
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as archive:
        archive.writestr("b.csv", frame.write_csv())
    assert minutes(read_reports([tmp_path], CasesOptions(), []).first) == ["2021-06-23T23:00"] * 2


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("wann,wo,korn\n1,2,3\n", "a.csv", "latitude, longitude, size, time; its columns are wann"),
        ("date,lat,lon,size\n2021-06-24,48,17,2\n", "a.csv", "give --size-unit"),
        ("date,lat,lon,size_in\n2021-06-24,48,17,175\n", "a.csv", "median stone would be 4445"),
        ("date,lat,lon,size_mm\n2021-06-24,48,17,1.75\n", "a.csv", "median stone would be 1.75"),
        ("date,lat,lon,size_mm\n01/02/2021,48,17,20\n", "a.csv", "line 2, date: '01/02/2021'"),
        ("date,lat,lon,size_mm\n2021-06-24,-99,37,20\n", "a.csv", "line 2, latitude: -99"),
        ("time,lat,lon,size_mm\n16:05,48,17,20\n", "a.csv", "no column of dates"),
        ("date,time,lat,lon,size_mm\n2021-06-24,16,48,17,20\n", "a.csv", "may be hours"),
        ("year,month,day,lat,lon,size_mm\n2021,6,31,48,17,20\n", "a.csv", "no day 31 in month 6"),
        ("date,tz,lat,lon,size_mm\n2021-06-24,Prague,48,17,20\n", "a.csv", "not a time zone"),
        ("date,lat,lon,size_mm\n2021-06-24,,,20\n", "a.csv", "only 1 report with no position"),
        (DAILY, "today_hail.csv", "date only in its name"),
        (WIND, "180615_rpts_wind.csv", "no section for hail"),
        (WIND + DAILY.replace("1159", "1175"), "180615_rpts.csv", "line 125, time: '1175'"),
        (DAILY.replace(",175,", ",1.75,"), "180615_rpts.csv", "not in hundredths"),
        (YEARLY_HEADER + YEARLY.replace(".75", "") * 10, "1995.csv", "tornadoes or wind"),
    ],
)
def test_what_cannot_be_read_is_named(read, text, name, message):
    with pytest.raises(InputError) as refusal:
        read(text, name)
    assert message in str(refusal.value)


MIXED = {
    "local storm reports": "VALID,VALID2,LAT,LON,MAG,TYPECODE,TYPETEXT\n"
    "202405062305,2024/05/06 23:05,35.2,-97.4,1.0,H,HAIL\n"
    "202405062330,2024/05/06 23:30,35.2,-97.5,3.4,R,RAIN\n"
    "202405062335,2024/05/06 23:35,35.2,-97.5,None,T,TORNADO\n",
    "search results": "BEGIN_DATE,BEGIN_TIME,EVENT_TYPE,MAGNITUDE,CZ_TIMEZONE,BEGIN_LAT,BEGIN_LON\n"
    "05/06/2024,1705,Hail,1.00,CST-6,35.2,-97.4\n05/06/2024,5,Thunderstorm Wind,61,CST-6,35,-97\n",
    "Alaska": "BEGIN_DATE_TIME,EVENT_TYPE,MAGNITUDE,CZ_TIMEZONE,BEGIN_LAT,BEGIN_LON\n"
    "06-MAY-24 14:05:00,Hail,1.0,AST,64.8,-147.7\n",
    "own": "Time (CDT),type,lat,lon,size_in\n"
    "5/6/2024 6:05 PM,hail,35.2,-97.4,1\n5/13/2024 6:05 PM,tornado,35.2,-97.4,EF2\n",
    "no kinds of event": "time,type,lat,lon,size_in\n2024-05-06 23:05,measured,35.2,-97.4,1\n",
    "zone code": "date,time,tz,lat,lon,mag_in\n2024-05-06,17:05:00,3,35.2,-97.4,1\n",
    "daily": WIND
    + DAILY_HEADER
    + "2305,100,A,B,OK,35.2,-97.4,Size and time by county. Location from lat/lon.\n",
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("text", MIXED.values(), ids=MIXED)
def test_each_kind_of_file_gives_its_one_stone_and_no_other_event(read, text, pack):
    reports = read(pack(text.encode()), "240506_rpts.csv")
    assert reports.size_mm.tolist() == [25.4]
    assert reports.first[0] == np.datetime64("2024-05-06T23:05")


def own_reports(text):
    table = read_table(io.BytesIO(text.encode()), ["lat"], Limits())
    return reports_in(table, "own.csv", OwnTable(assumes_mm=True))


@pytest.mark.parametrize(("zone", "hour"), [("CDT", 23), ("OKZ025", 18), ("3", 18), ("West", 18)])
def test_a_column_called_zone_counts_only_if_it_holds_time_zones(zone, hour):
    reports = own_reports(f"time,zone,lat,lon,size\n2024-05-20 18:05,{zone},35,-97,30\n")
    assert reports.times.utc[0] == np.datetime64(f"2024-05-20T{hour}:05")


def test_a_type_may_be_one_letter():
    reports = own_reports("type,lat,lon,mag\nH,35,-97,30\nW,35,-97,60\n")
    assert reports.size_mm[reports.usable()[0]].tolist() == [30]


def test_times_under_an_unknown_heading_are_not_ignored():
    with pytest.raises(InputError, match="local_time: holds dates"):
        own_reports("local_time,lat,lon,size\n2024-05-20 18:05,35,-97,30\n")
