"""`hailodds-train cases`. The reports here are made up."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics.pairwise import haversine_distances

import hailodds
import hailodds_training
from hailodds.limits import Limits
from hailodds.soundings.predictors import PREDICTORS, analyse
from hailodds.soundings.readers import read_file
from hailodds_training import sars
from hailodds_training.options import TableOptions
from hailodds_training.reading import load
from hailodds_training.reports import HailReports, match, storm_days
from tests.cases import CNN_BUNDLE, SOUNDING_FILE
from tests.training.helpers import run

# The sounding is Dodge City's at 00 UTC on 23 May 1995. A degree of latitude is 111.2 km.
POSITIONS = "station,latitude,longitude\nddc,37.77,-99.97\n"
REPORTS = (
    "time,latitude,longitude,size_mm\n"
    "1995-05-22T22:00Z,39.43,-99.97,70\n"  # 184.6 km, and just in time
    "1995-05-23T00:30Z,37.77,-99.97,25\n"
    "1995-05-23T00:00Z,39.44,-99.97,100\n"  # 185.7 km
    "1995-05-23T02:01Z,37.77,-99.97,110\n"
)
FLAGS = ("--reports", "reports.csv", "--output", "cases.csv")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ddc.txt").write_text(SOUNDING_FILE.read_text())
    Path("positions.csv").write_text(POSITIONS)
    Path("reports.csv").write_text(REPORTS)


def cases(*arguments, exit_code=0):
    result = run("cases", *arguments, *FLAGS, exit_code=exit_code)
    assert Path("cases.csv").exists() == (exit_code == 0)
    return (result.stderr if exit_code else result.stdout), None if exit_code else table()


def table():
    return pl.read_csv("cases.csv")


def test_a_case_has_the_served_predictors_and_the_largest_report_in_range():
    _, found = cases("ddc.txt", "--positions", "positions.csv")
    served = hailodds.predict_sounding("ddc.txt", explain=True)["forecasts"][0]
    expected = {
        "id": "ddc.txt",
        "time": "1995-05-23T00:00:00Z",
        "day": "1995-05-22",
        "latitude": 37.77,
        "longitude": -99.97,
        **served["predictors"],
        "ship": served["indices"]["ship"],
        "size_mm": 70,
        "reports": 2,
    }
    assert (found.to_dicts(), found.columns) == ([expected], list(expected))


def test_profiles_add_the_columns_that_a_sounding_gives_a_cnn():
    _, found = cases("ddc.txt", "--positions", "positions.csv", "--profiles")
    served = hailodds.predict_sounding("ddc.txt", model=CNN_BUNDLE)["forecasts"][0]["predictors"]
    assert found.select(*served).to_dicts() == [served]
    assert found.columns[-161:-159] == ["reports", "profile_temperature_0"]
    data, _ = load("cases.csv", TableOptions(target="size_mm", edges=[50]))
    assert data.predictors == list(PREDICTORS)


@pytest.mark.parametrize(
    ("flags", "size_mm"),
    [(["--radius-km", 186], 100), (["--window-hours", 1], 25), (["--whole-days"], 110)],
)
def test_the_rule_can_be_changed(flags, size_mm):
    assert cases("ddc.txt", "--positions", "positions.csv", *flags)[1]["size_mm"].item() == size_mm


def test_a_json_sounding_brings_its_own_place_and_time():
    levels = analyse(read_file(SOUNDING_FILE.read_bytes(), Limits())[0], Limits()).profile
    fields = ("pressure_hpa", "height_m", "temperature_c", "dewpoint_c")
    body = {name: getattr(levels, name).tolist() for name in fields}
    count = len(levels.height_m)
    body |= {"wind_direction_deg": [250] * count, "wind_speed_m_s": [10] * count}
    body |= {"latitude": 37.77, "longitude": -99.97, "time": "1995-05-23T00:00Z"}
    Path("ddc.json").write_text(json.dumps(body))
    assert cases("ddc.json")[1].select("size_mm", "shear_0_6km").row(0) == (70, 0)


@pytest.mark.parametrize(
    ("dropped", "added"), [([], []), (["ship", "t500", "day"], []), (["id"], ["echo_top_km"])]
)
def test_a_fit_to_the_table_takes_soundings_and_not_the_count_of_reports(dropped, added):
    _, found = cases("ddc.txt", "--positions", "positions.csv")
    others = pl.read_csv(sars.TABLE.read_bytes()).gather_every(6)
    others = others.with_columns(
        latitude="year", longitude="spc_t500", reports="size_mm", echo_top_km="spc_mucape"
    )
    others.select(*found.drop(dropped).columns, *added).write_csv("more.csv")
    flags = ("--target=size_mm", "--edges=50", "--family=lda", "--output=own", "--json")
    reply = json.loads(run("fit", "more.csv", *flags).stdout)
    kept = [name for name in PREDICTORS if name not in dropped]
    assert [each["name"] for each in reply["manifest"]["predictors"]] == kept + added
    assert f"grouped by {'time' if 'day' in dropped else 'day'}" in reply["manifest"]["validation"]
    assert reply["notes"][1].endswith("reports")
    if not added:
        forecast = hailodds.predict_sounding("ddc.txt", model="own")["forecasts"][0]
        assert list(forecast["predictors"]) == kept


def test_the_output_must_be_named_as_a_table():
    refusal = run("cases", "ddc.txt", "--reports=reports.csv", "--output=cases.json", exit_code=2)
    assert "--output: must end in one of .csv" in refusal.stderr


def test_a_southern_position_mirrors_the_winds():
    Path("positions.csv").write_text("file,lat,lon,time\nddc.txt,-27,153,1995-11-02T06:00Z\n")
    Path("reports.csv").write_text("date,lat,lon,size_cm\n1995-11-02,-27,153,5\n")
    _, found = cases("ddc.txt", "--positions", "positions.csv")
    served = hailodds.predict_sounding("ddc.txt", latitude=-27)["forecasts"][0]
    assert found["srh_0_3km"].item() == served["predictors"]["srh_0_3km"]
    assert found["day"].item() == "1995-11-02"


def test_every_sounding_that_is_left_out_is_counted_with_its_reason():
    text = SOUNDING_FILE.read_text()
    Path("more").mkdir()
    Path("more/elsewhere.txt").write_text(text.replace("DDC", "XYZ"))
    Path("more/later.txt").write_text(text.replace("950523", "950623"))
    Path("more/timeless.txt").write_text(text.replace("950523/0000", ""))
    Path("more/short.txt").write_text("\n".join(text.splitlines()[:12]))
    Path("more/notes.txt").write_text("To do")
    Path("positions.csv").write_text(POSITIONS + "timeless.txt,37,-99\n")
    said, found = cases("ddc.txt", "more", "--positions", "positions.csv")
    assert len(found) == 1
    for reason in (
        "1 sounding with no position in the file or in --positions: elsewhere.txt",
        "1 sounding with no report within 185 km at that time: later.txt",
        "1 sounding with no time in the file or in --positions: timeless.txt",
        "1 sounding with an unusable profile: short.txt",
        "1 file with no sounding in it: notes.txt",
    ):
        assert reason in said


def test_no_match_says_where_and_when_both_sides_are():
    Path("positions.csv").write_text(POSITIONS.replace("-99", "99"))
    said, _ = cases("ddc.txt", "--positions", "positions.csv", exit_code=2)
    assert "no case was matched" in said
    assert "longitude 99.97 to 99.97" in said
    assert "longitude -99.97 to -99.97" in said


@pytest.mark.parametrize(
    ("positions", "message"),
    [
        ("place,latitude,longitude\nddc,37,-99\n", "one of file, id and station"),
        (POSITIONS + "DDC,30,-90\n", "'DDC' has two different rows"),
        (POSITIONS + "OUN,,-97\n", "line 3, position: is missing"),
    ],
)
def test_bad_positions_are_named(positions, message):
    Path("positions.csv").write_text(positions)
    assert message in cases("ddc.txt", "--positions", "positions.csv", exit_code=2)[0]


def test_reports_that_a_wildcard_left_among_the_soundings_are_not_lost_quietly():
    Path("second.csv").write_text(REPORTS)
    said, _ = cases("ddc.txt", "second.csv", "--positions", "positions.csv", exit_code=2)
    assert "second.csv holds hail reports" in said


def test_an_existing_table_is_kept():
    Path("cases.csv").write_text("mine")
    run("cases", "ddc.txt", "--positions", "positions.csv", *FLAGS, exit_code=2)
    assert Path("cases.csv").read_text() == "mine"


def test_a_storm_day_holds_an_afternoon_and_its_night():
    times = np.array(["2020-06-02T11:59", "2020-06-02T12:00", "2020-06-02T11:00"], "M8[s]")
    days = storm_days(times, np.array([-104.0, 280, 11]))
    assert days.astype(str).tolist() == ["2020-06-01", "2020-06-02", "2020-06-02"]


@pytest.mark.parametrize(("radius_km", "window_hours"), [(185, 2), (900, 0), (40, 30)])
def test_the_index_finds_what_brute_force_does(radius_km, window_hours):
    """By scikit-learn's great circles, across the date line."""
    generator = np.random.default_rng(0)

    def scattered(count):
        times = np.datetime64("2020-06-01", "s") + generator.integers(0, 400_000, count)
        return generator.uniform(55, 65, count), generator.uniform(170, 190, count), times

    north, east, first = scattered(3000)
    last = first + generator.choice([0, 86_399], 3000)
    reports = HailReports(north, (east + 180) % 360 - 180, generator.random(3000), first, last)
    *place, times = scattered(100)
    found = match(reports, *place, times, radius_km=radius_km, window_hours=window_hours)
    apart_km = 6371 * haversine_distances(np.radians(place).T, np.radians([north, east]).T)
    window, times = np.timedelta64(window_hours, "h"), times[:, np.newaxis]
    near = (apart_km <= radius_km) & (times + window >= first) & (times - window <= last)
    assert near.any()
    assert found.counts.tolist() == near.sum(axis=1).tolist()
    assert np.nan_to_num(found.largest_mm).tolist() == (near * reports.size_mm).max(1).tolist()


class TestGrids:
    """The made-up grid has a column every half degree, at 18, 21 and 00 UTC."""

    REPORTS = (
        "time,lat,lon,size_mm\n"
        "2000-05-20T21:10Z,35.1,-97.1,30\n"
        "2000-05-20T20:50Z,34.9,-96.9,45\n"
        "2000-05-20T21:00Z,36,-97,70\n"
        "2000-05-20T21:00Z,10,-97,20\n"
        "2000-05-22T21:00Z,35,-97,20\n"
    )

    @pytest.fixture(autouse=True)
    def grid(self, files):
        example = pytest.importorskip("hailodds.grids.example")
        Path("reports.csv").write_text(self.REPORTS)
        example.made_up_grid().to_netcdf("grid.nc")

    def test_reports_that_share_a_column_make_one_case(self):
        said, found = cases("grid.nc")
        assert found.select("latitude", "size_mm", "reports").rows() == [(35, 45, 2), (36, 70, 1)]
        assert "left out 2 reports with no column at that place and time" in said
        column = hailodds.predict_grid("grid.nc").isel(time=1).sel(latitude=35, longitude=-97)
        expected = [column[name].item() for name in PREDICTORS]
        assert found.select(*PREDICTORS).row(0) == pytest.approx(expected, abs=1e-3)

    def test_a_radius_takes_in_the_neighbours(self):
        _, found = cases("grid.nc", "--radius-km", 185)
        assert found.select("size_mm", "reports").rows() == [(70, 3), (70, 3)]

    def test_positions_choose_the_columns(self):
        rows = "id,lat,lon,time\na,35,-98,2000-05-20T21:00Z\nb,45,-90,2000-05-20T21:00Z\n"
        Path("positions.csv").write_text(rows)
        said, found = cases("grid.nc", "--positions", "positions.csv")
        assert found.select("id", "longitude", "size_mm").rows() == [("a", -98, 70)]
        assert "left out 1 column with no report within 185 km at that time: b" in said


def soundings_at(*places):
    rows = ["file,latitude,longitude,time"]
    for name, *rest in places:
        Path("many").mkdir(exist_ok=True)
        Path("many", name).write_text(SOUNDING_FILE.read_text())
        rows.append(",".join([name, *map(str, rest)]))
    Path("positions.csv").write_text("\n".join(rows))
    return "many", "--positions", "positions.csv", "--keep-misses"


def test_a_miss_lies_in_the_period_and_the_area_of_the_reports():
    Path("reports.csv").write_text(
        "time,latitude,longitude,size_mm\n1995-05-01T23:00Z,35,-100,30\n"
        "1995-05-20T23:00Z,40,-102,40\n1995-05-20T23:00Z,39,-96,40\n1997-05-01T23:00Z,35,-100,30\n"
    )
    shown, found = cases(
        *soundings_at(
            ("hit", 35, -100, "1995-05-02T00:00Z"),
            ("quiet", 35, -100, "1995-05-10T00:00Z"),
            ("surrounded", 38, -99.5, "1995-05-10T00:00Z"),
            ("before", 35, -100, "1995-04-10T00:00Z"),
            ("absent_year", 35, -100, "1996-05-10T00:00Z"),
            ("beyond", 32, -100, "1995-05-10T00:00Z"),
        )
    )
    assert dict(found["id", "size_mm"].rows()) == {"hit": 30, "quiet": 0, "surrounded": 0}
    assert "3 soundings with a time or place that the reports do not cover" in shown
    data = load("cases.csv", TableOptions(target="size_mm", edges=[25]))[0]
    assert (data.reach, data.predictors) == ("within 185 km and 2 h", list(PREDICTORS))


def test_an_empty_daily_file_covers_its_day_and_an_absent_one_does_not():
    header = "Time,Size,Location,County,State,Lat,Lon,Comments\n"
    Path("daily").mkdir()
    Path("daily/950501_rpts_hail.csv").write_text(header + "2300,100,A,B,KS,35.0,-100.0,C\n")
    Path("daily/950503_rpts_hail.csv").write_text(header)
    places = [(f"day{day}", 35, -100, f"1995-05-0{day}T23:00Z") for day in (1, 2, 3)]
    run("cases", *soundings_at(*places), "--reports", "daily", "--output", "cases.csv")
    assert dict(table()["id", "size_mm"].rows()) == {"day1": 25.4, "day3": 0}


@pytest.mark.parametrize(("size", "is_miss"), [("", False), ("999", False), ("0", True)])
def test_hail_of_unknown_size_is_no_miss(size, is_miss):
    Path("reports.csv").write_text(
        "time,latitude,longitude,size_mm\n1995-05-01T23:00Z,35,-100,30\n"
        f"1995-05-05T23:00Z,35,-100,{size}\n1995-05-09T23:00Z,35,-100,30\n"
    )
    places = [(f"day{day}", 35, -100, f"1995-05-0{day}T23:00Z") for day in (1, 3, 5)]
    sizes = dict(cases(*soundings_at(*places))[1]["id", "size_mm"].rows())
    assert sizes == {"day1": 30, "day3": 0} | ({"day5": 0} if is_miss else {})


def test_the_function_takes_frames_and_gives_the_commands_table():
    _, expected = cases(SOUNDING_FILE, "--positions", "positions.csv")
    reports = pd.read_csv("reports.csv", parse_dates=["time"])
    found = hailodds_training.cases(
        SOUNDING_FILE, reports=reports, positions=pl.read_csv("positions.csv")
    )
    assert found.table.equals(expected)
    assert repr(found) == "<Cases. 1 case on 1 day.>"
