"""Station files, fields and hail reports."""

import numpy as np
import polars as pl
import pytest

import hailodds
from hailodds import InputError
from hailodds.models.screening import Status
from tests.verification.files.samples import assert_same_scores, verify
from tests.verification.helpers import from_file, from_json

xr = pytest.importorskip("xarray")

RANDOM = np.random.default_rng(0)
TIMES = np.arange("2018-06-15T18", "2018-06-16T18", 6, dtype="datetime64[h]").astype("M8[ns]")
DIMS = ("time", "lat", "lon")
FIELDS = xr.Dataset(
    {name: (DIMS, RANDOM.gamma(1, 10, (4, 6, 8))) for name in ("f", "g", "o")},
    {"time": TIMES, "lat": np.arange(40.0, 46), "lon": np.arange(266.0, 274)},
)
OPTIONS = {"kind": "field", "threshold": [10, 20], "windows": [1, 3], "resamples": 0}
NAMES = OPTIONS | {"forecasts": "f", "observations": "o"}


@pytest.fixture(scope="module")
def expected():
    lists = {"forecasts": FIELDS.f.values.tolist(), "observations": FIELDS.o.values.tolist()}
    return from_json(OPTIONS | lists)


def saved(dataset, path):
    dataset.to_netcdf(path)
    return path


def test_fields_in_every_interface(expected, tmp_path, monkeypatch):
    turned = FIELDS.o.transpose("lon", "time", "lat")
    assert_same_scores(
        hailodds.verify(forecasts=FIELDS.f, observations=turned, **OPTIONS), expected
    )
    assert_same_scores(verify(FIELDS, **NAMES), expected)
    flags = {"kind": "field", "threshold": "10,20", "windows": "1,3"}
    content = saved(FIELDS, tmp_path / "a.nc").read_bytes()
    assert_same_scores(from_file(content, forecasts="f", observations="o", **flags), expected)
    monkeypatch.setattr("hailodds.verification.files.fields.CHUNK_CELLS", 1)
    assert_same_scores(verify(FIELDS, **NAMES), expected)


def test_observed_fields_are_matched_by_time(expected, tmp_path):
    files = [saved(FIELDS[["f"]].isel(time=at), tmp_path / f"f{at}.nc") for at in range(4)]
    observed = FIELDS[["o"]].rename(lat="latitude", lon="longitude").isel(time=[3, 1, 0, 2])
    observed["longitude"] = observed.longitude - 360
    assert_same_scores(verify([*files, saved(observed, tmp_path / "o.nc")], **NAMES), expected)
    report = verify(files, against=observed.isel(time=[0, 1, 2]), **NAMES)
    assert (report.n, report.n_dropped) == (3, 1)
    assert any("no observation at 1 time: 2018-06-16T06:00" in each for each in report.warnings)


@pytest.mark.parametrize("split", [False, True])
def test_a_valid_time_is_the_start_plus_the_lead_of_the_latest_run(tmp_path, split):
    """Each forecast is the observation at its valid time, plus a sixth of its lead in hours."""
    leads = np.array([6, 12], "m8[h]").astype("m8[ns]")
    values = [[FIELDS.o.values[run + step] + step for step in (1, 2)] for run in (0, 1)]
    runs = FIELDS[["lat", "lon"]].assign_coords(time=TIMES[:2], step=leads)
    runs["f"] = ("time", "step", "lat", "lon"), np.array(values)
    parts = [runs.isel(time=0), runs.isel(time=1)] if split else [runs]
    files = [saved(part, tmp_path / f"{number}.nc") for number, part in enumerate(parts)]
    report = verify(files, against=FIELDS[["o"]], **NAMES)
    assert (report.n, report.scores["mae"].value) == (3, pytest.approx((1 + 1 + 2) / 3))
    assert any("its latest run" in each for each in report.warnings)
    by_lead = verify(files, against=FIELDS[["o"]], by="step", **NAMES).strata
    assert [(each.n, round(each.scores["mae"].value, 6)) for each in by_lead.values()] == [
        (2, 1),
        (2, 2),
    ]


def test_systems_strata_mask_and_area_weights():
    dataset = FIELDS.assign(land=FIELDS.lon > 268, lead=("time", np.array([6, 6, 12, 12], "m8[h]")))
    names = {"systems": ["f", "g"], "observations": "o", "mask": "land", "by": "lead"}
    report = verify(dataset, weights="cos_latitude", **names, **OPTIONS)
    errors = abs(FIELDS.g - FIELDS.o).isel(time=[2, 3]).where(dataset.land)
    by_xarray = errors.weighted(np.cos(np.radians(FIELDS.lat))).mean().item()
    assert report.systems["g"].strata["12"].scores["mae"].value == pytest.approx(by_xarray)


@pytest.mark.parametrize(
    ("observed", "message"),
    [
        (FIELDS.o.assign_coords(lon=FIELDS.lon + 0.5), "its lon is 266.5"),
        (FIELDS.o.isel(lon=slice(1, None)), "lon: 7, but the forecasts have"),
        (FIELDS.o.assign_coords(time=FIELDS.time + np.timedelta64(1, "h")), "its time is 2018-"),
    ],
)
def test_grids_that_differ_are_refused(observed, message):
    with pytest.raises(InputError, match=message):
        hailodds.verify(forecasts=FIELDS.f, observations=observed, **OPTIONS)


@pytest.fixture(scope="module")
def guidance():
    """As `hailodds grid` writes it: 30 mm in one cell, high ground in one, stable air elsewhere."""
    sizes, status = np.full((6, 8), np.nan), np.full((6, 8), Status.STABLE)
    sizes[2, 3], status[2, 3], status[0, 0] = 30, Status.OK, Status.HIGH_GROUND
    variables = {"expected_size_mm": (DIMS[1:], sizes), "status": (DIMS[1:], status)}
    coordinates = {"lat": FIELDS.lat, "lon": FIELDS.lon, "valid_time": TIMES[1]}
    return xr.Dataset(variables, coordinates, {"bundle_sha256": "0"})


HAIL = {"kind": "field", "forecasts": "expected_size_mm", "threshold": 25, "windows": [1, 3]}


def test_guidance_against_hail_reports(guidance):
    reports = pl.DataFrame(
        [
            (42.1, -90.2, 1.0, "2018-06-15T23:00Z"),  # in the next cell to the east
            (41.9, -89.9, 2.0, "2018-06-16T01:00Z"),  # in the same, and larger
            (42.0, -91.0, 3.0, "2018-06-16T09:00Z"),  # too late
            (30.0, -91.0, 3.0, "2018-06-16T00:00Z"),  # outside
        ],
        ["lat", "lon", "size", "time"],
        orient="row",
    )
    units = {"observations": "in", "forecasts": "mm"}
    report = verify(guidance, against=reports, observations="size", units=units, **HAIL)
    # By hand: two 3 × 3 squares, a cell apart, share 6 of their 9 cells.
    assert [each.scores["fss"].value for each in report.neighbourhoods] == pytest.approx([0, 6 / 9])
    assert report.scores["mae"].value == pytest.approx((30 + 50.8) / 47)
    assert "2 of 4 reports: left 1 of other times and 1 outside the grid" in str(report.warnings)
    with pytest.raises(InputError, match=r"would be 2\.5 mm; .* units=observations:in"):
        verify(guidance, against=reports, observations="size", **HAIL)
    headed = verify(
        guidance, against=reports.rename({"size": "size_in"}), observations="size_in", **HAIL
    )
    assert headed.scores["mae"].value == pytest.approx((30 + 50.8) / 47)


def test_the_chance_of_severe_hail_against_reports(guidance):
    chances = (guidance.expected_size_mm / 100).assign_attrs(units="1")
    reports = pl.DataFrame(
        [
            (42.1, -91.0, 30.0, "2018-06-16T09:00Z"),  # 11 km from the cell of 0.3, that night
            (43.5, -91.0, 30.0, "2018-06-16T00:00Z"),  # 56 km from any cell
            (41.0, -91.0, 30.0, "2018-06-16T13:00Z"),  # the next day
            (41.0, -89.5, 30.0, "2018-06-15T13:00Z"),  # 42 km from two cells
            (45.0, -89.5, 30.0, "2018-06-15T13:00Z"),  # 39 km from two stable cells
        ],
        ["lat", "lon", "size", "time"],
        orient="row",
    )
    names = {"kind": "field", "forecasts": "p_severe_hail", "observations": "size"}
    report = verify(guidance.assign(p_severe_hail=chances), against=reports, **names)
    assert report.events["event"].scores["brier"].value == pytest.approx((0.7**2 + 2) / 47)


def test_observed_fields_in_another_unit_are_converted():
    forecast = (FIELDS.o / 10).assign_attrs(units="cm").to_dataset(name="f")
    observed = FIELDS.o.assign_attrs(units="mm").to_dataset()
    report = verify(forecast, against=observed, kind="field", forecasts="f", observations="o")
    assert report.scores["rmse"].value == pytest.approx(0, abs=1e-9)
    assert report.conventions.conversions == "forecasts from cm to mm"


def test_an_spc_daily_file_takes_its_date_from_its_name(guidance, tmp_path):
    path = tmp_path / "180615_rpts_hail.csv"
    path.write_text(
        "Time,Speed,Location,County,State,Lat,Lon,Comments\n0010,300,A,B,IA,43.0,-91.0,wind\n"
        "Time,Size,Location,County,State,Lat,Lon,Comments\n0020,UNK,A,B,IA,43.0,-91.0,\n"
        "1335,400,A,B,IA,44.0,-91.0,early\n0030,175,A,B,IA,42.0,-91.0,next day, a bare comma\n"
    )
    report = verify(guidance, against=path, observations="Size", **HAIL)
    assert report.scores["mae"].value == pytest.approx((44.45 - 30) / 47)
    assert "used 1 of 2 reports" in str(report.warnings)
    units = {"observations": "in", "forecasts": "mm"}  # must not convert them a second time
    again = verify(guidance, against=path, observations="Size", units=units, **HAIL)
    assert again.scores["mae"].value == pytest.approx((44.45 - 30) / 47)


@pytest.mark.parametrize(
    "text",
    [
        "time,tz,lat,lon,size\n2018-06-15 18:30,CST,42,-91,30\n2018-06-16 00:30,CST,43,-90,90\n",
        "datetime,lat,lon,size\n2018-06-16 00:30,42,-91,30\n2018-06-16 06:30,43,-90,90\n",
        "date,time,lat,lon,size\n6/16/2018,00:30,42,-91,30\n6/16/2018,06:30,43,-90,90\n",
        "date,tz,lat,lon,size\n2018-06-15,CST,42,-91,30\n2018-06-16,CST,43,-90,90\n",
    ],
)
def test_reports_are_matched_in_utc_however_their_times_are_written(guidance, tmp_path, text):
    """The field is valid at 00 UTC on the 16th, which is 18 CST on the 15th."""
    (path := tmp_path / "reports.csv").write_text(text)
    report = verify(guidance, against=path, observations="size", **HAIL)
    assert report.scores["mae"].value == 0
    assert "used 1 of 2 reports" in str(report.warnings)


def test_a_lone_report_with_a_date_counts_for_its_local_day(guidance):
    report = pl.DataFrame({"lat": [42], "lon": [-91], "size": [30], "date": ["2018-06-16"]})
    evening = guidance.assign_coords(valid_time=np.datetime64("2018-06-17T02", "ns"))  # 20 CST
    assert verify(evening, against=report, observations="size", **HAIL).scores["mae"].value == 0


def test_sizes_in_hundredths_of_an_inch_are_refused(guidance):
    reports = pl.DataFrame({"lat": [42, 43], "lon": [-91, -91], "size": [100, 175]})
    with pytest.raises(InputError, match="size: has no unit in its heading"):
        verify(guidance, against=reports, observations="size", **HAIL)


def test_a_station_file(tmp_path):
    members, truth = RANDOM.normal(size=(4, 2, 5)), RANDOM.normal(size=(4, 2))
    dataset = xr.Dataset(
        {"f": (("time", "station", "member"), members), "o": (("station", "time"), truth.T)},
        {"time": TIMES, "name": ("station", [b"OUN", b"DDC"])},
    )
    path = saved(dataset, tmp_path / "stations.nc")
    names = {"kind": "ensemble", "forecasts": "f", "observations": "o"}
    arrays = {"forecasts": members.reshape(8, 5), "observations": truth.ravel()}
    expected = hailodds.verify(kind="ensemble", by=["OUN", "DDC"] * 4, resamples=0, **arrays)
    assert_same_scores(verify(path, across="member", by="name", **names), expected)
    with pytest.raises(InputError, match="across: is required, to name the dimension"):
        verify(path, **names)
    with pytest.raises(InputError, match="no column is named rain"):
        verify(path, **names | {"kind": "continuous", "observations": "rain"})
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="cannot be read as NetCDF"):
        verify(path, across="member", **names)


def test_time_is_no_side_of_a_grid_and_a_stratum_is_a_whole_field():
    with pytest.raises(InputError, match="f: is not a grid of rows and columns"):
        verify(FIELDS.isel(lat=0), **NAMES)
    with pytest.raises(InputError, match="lat: must have one value for each field"):
        verify(FIELDS, by="lat", **NAMES)


def test_a_day_with_no_reports_is_observed_as_no_hail(guidance, tmp_path):
    (path := tmp_path / "quiet.csv").write_text("time,lat,lon,size\n")
    report = verify([guidance, path], observations="size", **HAIL)
    assert report.scores["bias"].value == pytest.approx(30 / 47)
