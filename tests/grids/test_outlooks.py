"""Days, members, regions and sites, against calculations by hand."""

import json
from statistics import fmean

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from numpy import nan

from hailodds import predict_grid
from tests.cli.test_grid import run
from tests.grids.runs import forecast_of, write_run
from tests.grids.samples import reference, refusal, sample, saved

SITES = {f"Site {n}": (30 + 2 * (n % 5), -100 + 2 * (n // 2)) for n in range(10)}


def one_column(hours, **fields):
    """Each field has a row per time, and a value per member."""
    return forecast_of(
        [35], [-97], hours, **{n: np.array(v)[..., None, None] for n, v in fields.items()}
    )


@pytest.fixture(scope="module")
def ensemble():
    """Member 1 peaks at 18 UTC, though its size is larger later; 2 at 00; 3 is stable; 4 absent."""
    return one_column(
        [6, 12],
        p_severe_hail=[[0.6, 0.1, nan, nan], [0.2, 0.3, nan, nan]],
        expected_size_mm=[[40, 30, nan, nan], [70, 50, nan, nan]],
        mucape=[[3000, 500, 10, nan], [1000, 1500, 60, nan]],
        status=[[0, 0, 1, 3], [0, 0, 1, 3]],
    )


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        (None, ((0.6 + 0.3 + 0) / 3, (40 + 50) / 2, (3000 + 1500 + 60) / 3, 21, 0)),
        ("max", (0.6, 40, 3000, 18, 0)),
        (2, (0.3, 50, 1500, 0, 0)),
        (3, (0, nan, 60, nan, 1)),
        (4, (nan, nan, nan, nan, 3)),
    ],
)
def test_a_day_by_hand(ensemble, members, expected):
    day = predict_grid(ensemble, daily=12, members=members)
    names = ("p_severe_hail", "expected_size_mm", "mucape", "peak_hour", "status")
    assert [day[name].item() for name in names] == pytest.approx(expected, nan_ok=True)


def test_members_are_kept_unless_asked(ensemble):
    assert predict_grid(ensemble).sizes["number"] == 4
    mean = predict_grid(ensemble, members="mean").squeeze()
    np.testing.assert_allclose(mean.p_severe_hail, [0.7 / 3, 0.5 / 3], rtol=1e-6)
    assert "the grid has 1, 2, 3, 4" in refusal(ensemble, members=0)
    assert "daily: needs every hour of every member" in refusal(mean, daily=12)
    assert "members: this forecast file is reduced" in refusal(mean, members="max")


def test_without_the_chance_the_size_decides(ensemble):
    day = predict_grid(ensemble.drop_vars("p_severe_hail"), daily=12)
    assert (day.expected_size_mm.item(), day.peak_hour.item()) == ((70 + 50) / 2, 0)


def test_a_day_has_its_first_hour_and_not_its_last():
    hours = np.arange(-3, 25, 3)
    forecast = one_column(hours, expected_size_mm=30 + hours[:, None])
    days = predict_grid(forecast, daily=12).squeeze()
    assert days.expected_size_mm.values.tolist() == [27, 51, 54]
    assert days.peak_hour.values.tolist() == [9, 9, 12]
    assert days.hours_covered.values.tolist() == [3, 24, 3]
    assert "only 3 h of the day from 2000-05-21T12" in days.comment
    for source in (forecast, days.expand_dims(["latitude", "longitude"])):
        assert predict_grid(source, daily=12, time="2000-05-21T03").expected_size_mm.item() == 51


def test_a_table_of_unevenly_covered_days():
    """Three times 10 h apart more than fill a day."""
    hours = np.arange(0, 41, 10)
    forecast = one_column(hours, expected_size_mm=30 + hours[:, None])
    table = predict_grid(forecast, daily=12, sites="Home,35,-97")
    assert table.hours_covered.tolist() == [24, 20]


@pytest.fixture(scope="module")
def outlook(tmp_path_factory):
    """A three-member, two-day run in a folder, and what one command makes of it."""
    folder = tmp_path_factory.mktemp("outlook")
    write_run(folder / "run", hours=range(9, 48, 12))
    (folder / "run" / "mem01.f003.nc.idx").write_text("1:0:d=2000052012")
    rows = "".join(f"{name};{north};{east}\n" for name, (north, east) in SITES.items())
    (folder / "sites.csv").write_text(f"Our depots\n\nName;Lat;Long\n{rows}Paris;48,9;2,3\n")
    outputs = [f"--output={folder}/day.{end}" for end in ("svg", "geojson", "csv", "nc")]
    result = run(folder / "run", "--daily", 12, "--sites", folder / "sites.csv", *outputs)
    assert "not forecast: Paris" in result.stdout
    return folder


@pytest.fixture(scope="module")
def hourly(outlook):
    return predict_grid(outlook / "run")


def test_one_command_makes_the_days_table(outlook, hourly):
    key = "p_severe_hail" if "p_severe_hail" in hourly else "expected_size_mm"
    table = pl.read_csv(outlook / "day.csv")
    assert table.filter(site="Paris")["status"].to_list() == ["outside_grid"] * 2
    compared = 0
    for name, (north, east) in SITES.items():
        column = hourly.sel(latitude=north, longitude=east).to_dataframe().reset_index()
        for day, row in enumerate(table.filter(site=name).to_dicts()):
            within = (column.valid_time - column.valid_time.min()).dt.days == day
            stormy = column[within & (column.status == 0)]
            peaks = [each.loc[each[key].idxmax()] for _, each in stormy.groupby("number")]
            if "p_severe_hail" in hourly:
                assert row[key] == pytest.approx(sum(peak[key] for peak in peaks) / 3, abs=1e-5)
            if peaks:
                size_mm = fmean(peak.expected_size_mm for peak in peaks)
                assert row["expected_size_mm"] == pytest.approx(size_mm, abs=1e-3)
                compared += 1
    assert compared > 10


def test_the_same_command_makes_two_maps_and_their_contours(outlook):
    picture = (outlook / "day.svg").read_text()
    for words in (
        "05-20 12 to 2000-05-21 12 UTC",
        "05-21 12 to 2000-05-22 12",
        "mean of 3 members",
    ):
        assert words in picture
    features = json.loads((outlook / "day.geojson").read_text())["features"]
    days = {each["properties"]["time"] for each in features}
    assert days == {"2000-05-20T12:00:00Z", "2000-05-21T12:00:00Z"}


def test_a_forecast_file_gives_what_the_run_gave(outlook, hourly, tmp_path):
    predict_grid(hourly, output=tmp_path / "hourly.zarr")
    for number, source in enumerate([outlook / "day.nc", tmp_path / "hourly.zarr"]):
        again = tmp_path / f"{number}.csv"
        predict_grid(source, daily=12, sites=outlook / "sites.csv", output=again)
        assert pl.read_csv(again).to_dicts() == pl.read_csv(outlook / "day.csv").to_dicts()


@pytest.mark.parametrize("lost", [["mem01.f009"], ["mem02.f021", "mem01.f033"]])
def test_a_members_absent_hour_is_missing(outlook, hourly, lost):
    files = [
        each for each in (outlook / "run").glob("mem0[12].f0[023]?.nc") if each.stem not in lost
    ]
    result, whole = predict_grid(files), hourly.isel(number=[0, 1], time=[0, 1, 2])
    absent = xr.zeros_like(whole.status, bool)
    for name in lost:
        absent[{"number": int(name[3:5]) - 1, "time": int(name[-3:]) // 12}] = True
    xr.testing.assert_equal(result.status, whole.status.where(~absent, 3))
    xr.testing.assert_equal(result.mucape, whole.mucape.where(~absent))


def test_a_forecast_file_gives_the_same_reply(tmp_path):
    (source,), stored = saved(tmp_path, sample()), tmp_path / "hail.nc"
    asked = ("--at", "36,-96", "--explain", "--json")
    made = run(source, "--priors", "local", "--exceed-mm", 40, "--output", stored, *asked)
    assert json.loads(run(stored, *asked).stdout) == json.loads(made.stdout)
    for option, value in {"model": "sars-lda", "priors": "local", "exceed_mm": 30}.items():
        assert f"{option}: would need forecasting again" in refusal(stored, **{option: value})


def test_a_forecast_is_sampled_without_its_bundle(tmp_path):
    (stored,) = saved(tmp_path, reference().assign_attrs(model="gone"))
    (record, _) = json.loads(run(stored, "--at", "36,-96", "--json").stdout)["forecasts"]
    assert record["expected_size_mm"] == pytest.approx(
        reference().expected_size_mm.values[0, 4, 7], 1e-5
    )
    assert sum(record["probabilities"].values()) == pytest.approx(1, 1e-5)
    assert "explain: needs the bundle" in run(stored, "--at", "36,-96", "--explain").stderr


def test_a_damaged_forecast_is_refused():
    assert "has lost status" in refusal(reference().drop_vars("status"))
    assert "attributes have been changed" in refusal(reference().assign_attrs(priors="many"))


def test_a_region_is_that_part_of_the_whole():
    part = predict_grid(sample(), region="34,-100,40,-94")
    whole = reference().sel(latitude=slice(34, 40), longitude=slice(-100, -94))
    xr.testing.assert_allclose(part, whole)
    assert predict_grid(sample(), region=(36.1, -96.2, 36.2, -96.1)).status.shape == (2, 1, 1)
    assert "region: is outside the grid" in refusal(sample(), region="34,94,40,100")
    assert "SOUTH below NORTH" in refusal(sample(), region="40,-100,34,-94")


@pytest.mark.parametrize(
    ("first", "west", "east", "kept"),
    [
        (0, -20, 10, [-20, -10, 0, 10]),
        (0, 170, -170, [170, 180, 190]),
        (-180, 170, -170, [170, 180, 190]),
        (-180, 200, 220, [-160, -150, -140]),
    ],
)
def test_a_region_across_the_ends_of_a_global_grid(first, west, east, kept):
    longitude = first + np.arange(0, 360, 10)
    forecast = forecast_of(range(-80, 81, 10), longitude, expected_size_mm=longitude % 360.0)
    part = predict_grid(forecast, region=(0, west, 20, east))
    assert part.longitude.values.tolist() == kept
    np.testing.assert_array_equal(part.expected_size_mm[0, 0], [np.mod(kept, 360)] * 3)


def test_a_region_of_a_projected_grid(shared_data):
    path = shared_data / "grids" / "nam.t00z.awp21100.tm00.grib2"
    whole, part = predict_grid(path), predict_grid(path, region="40,-104,43,-95")
    inside = (abs(whole.latitude - 41.5) <= 1.5) & (abs(whole.longitude % 360 - 260.5) <= 4.5)
    assert 0 < inside.sum() <= part.status.size < 100
    assert np.isin(whole.mucape.values[inside.values], part.mucape).all()


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_sites_from_a_frame(frame):
    table = predict_grid(sample(), sites=frame({"town": ["NA"], "lat": [36.2], "lon": [264.0]}))
    assert isinstance(table, frame)
    assert list(table["site"]) == ["NA", "NA"]
    assert list(table["mucape"]) == pytest.approx(reference().mucape[:, 4, 7], 1e-5)


def test_names_stay_text_in_spreadsheets(tmp_path):
    outputs = [tmp_path / "out.xlsx", tmp_path / "out.csv"]
    predict_grid(reference(), sites="=1+1,36,-96;72357,36,-96;007,36,-96", output=outputs)
    cells = [row[0] for row in openpyxl.load_workbook(outputs[0]).active.iter_rows(min_row=2)]
    assert {(cell.value, cell.data_type) for cell in cells} == {
        (name, "s") for name in ("=1+1", "72357", "007")
    }
    assert "\n'=1+1," in outputs[1].read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,lat,lon\nA,36,-96\nB,,-96\n", "sites: line 3, latitude: is missing"),
        ("name,lat,lon\nA,-96,36\n", "sites: line 2, latitude: -96 is impossible"),
        ("name,lat,x\nA,36,-96\n", "no column is named longitude"),
    ],
)
def test_bad_sites_are_named(text, message):
    assert message in refusal(reference(), sites=text)
