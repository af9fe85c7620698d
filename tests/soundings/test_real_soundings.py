"""Real files, which are kept out of this repository."""

from importlib.resources import files

import httpx2
import numpy as np
import polars as pl
import pytest

from hailodds.soundings.predictors import analyse
from hailodds.soundings.profile import UPPER_WEIGHTS
from scripts.sars_database import Database, download_wheel
from scripts.upper_air import fitted
from tests.grids.kernel_checks import assert_kernel_agrees
from tests.soundings.samples import LIMITS, forecasts, telling

# The temperature at 500 hPa is as each file lists it; for BUFKIT, between the two nearest levels.
SAMPLES = [
    ("spc_OAX_20140616_19z.txt", 1, "OAX 2014-06-16T19:00:00Z", -11.1),
    ("spc_mesoanalysis_20160524_23z.snd", 1, "2016-05-24T23:00:00Z", -12.23),
    ("wyoming_OUN_20230522_12z.csv", 1, "2023-05-22T11:04:00Z", -11.3),
    ("wyoming_legacy_OUN_20181222_12z.html", 1, "OUN 2018-12-22T12:00:00Z", -14.1),
    ("bufkit_rap_OUN_20181219_04z.buf", 22, "OUN 2018-12-19T04:00:00Z", -16.8),
    ("igra2_OAX_25030812.txt", 1, "USM00072558 2025-03-08T12:00:00Z", -24.6),
    ("vaisala_mw41_20190520_2142z.csv.gz", 1, "2019-05-20T21:43:54Z", -8.16),
    ("wyoming_94578.2008111612.txt", 1, "YBBN 2008-11-16T12:00:00Z", -8.7),
]
POSITIONS = {  # as each file states it
    "spc_mesoanalysis_20160524_23z.snd": (37.57, -100.13),
    "wyoming_OUN_20230522_12z.csv": (35.18, -97.44),
    "wyoming_legacy_OUN_20181222_12z.html": (35.18, -97.44),
    "bufkit_rap_OUN_20181219_04z.buf": (35.23, -97.47),
    "igra2_OAX_25030812.txt": (41.32, -96.3669),
    "vaisala_mw41_20190520_2142z.csv.gz": (34.5069, -99.333),
    "wyoming_94578.2008111612.txt": (-27.38, 153.13),
}


@pytest.mark.parametrize(("name", "profiles", "first_id", "t500"), SAMPLES)
def test_every_sample_gives_a_forecast(shared_data, name, profiles, first_id, t500):
    found = forecasts((shared_data / "soundings" / name).read_bytes())
    totals = [sum((each["probabilities"] or {}).values()) for each in found]
    assert len(found) == profiles
    assert totals == pytest.approx([int(each["predictors"]["mucape"] >= 100) for each in found])
    assert found[0]["id"] == first_id
    assert found[0]["predictors"]["t500"] == pytest.approx(t500, abs=0.05)
    assert (found[0]["latitude"], found[0]["longitude"]) == POSITIONS.get(name, (None, None))


def test_a_zipped_igra_station_whose_last_sounding_has_no_levels(shared_data):
    found = forecasts((shared_data / "soundings/igra2_USM00070026-data.txt.zip").read_bytes())
    assert [each["status"] for each in found] == ["stable", "stable", "missing"]
    assert [each["predictors"]["t500"] for each in found[:2]] == [-27.2, -25.1]
    assert "it has 0 of its 147 levels" in found[2]["warnings"][0]


def test_cm1s_own_sample(shared_data):
    (found,) = forecasts((shared_data / "soundings/cm1_input_sounding_trier").read_bytes())
    assert found["predictors"]["mu_mixing_ratio"] == pytest.approx(20, abs=0.01)
    assert found["surface"]["temperature_c"] == pytest.approx(
        299.35 * 1.006 ** (2 / 7) - 273.15, abs=0.01
    )


def test_a_day_of_stable_hours_gives_no_flood_of_warnings(shared_data):
    hours = forecasts((shared_data / "soundings/bufkit_rap_OUN_20181219_04z.buf").read_bytes())
    stable = [each for each in hours if each["status"] == "stable"]
    assert stable == [each for each in hours if each["predictors"]["mucape"] < 100]
    assert len(stable) > 15
    assert not any(map(telling, stable))


@pytest.fixture(scope="module")
def database():
    return Database(download_wheel())


@pytest.fixture(scope="module")
def table():
    return pl.read_csv((files("hailodds_training.sars") / "sars_hail.csv").read_bytes())


@pytest.fixture(scope="module")
def analyses(database, table):
    return [analyse(database.sounding(case), LIMITS) for case in table["id"]]


@pytest.mark.system
def test_the_parcel_has_the_most_cape_of_any_level(analyses, table):
    for case, each in zip(table["id"], analyses, strict=True):
        every = [each.air.lift(level).parcel.cape for level in range(each.air.parcel_levels)]
        assert each.predictors["mucape"] == pytest.approx(max(every), abs=1), case
    # The three levels of highest θe give 2,081 J/kg here.
    assert analyses[table["id"].index_of("06062100.BNA")].predictors["mucape"] > 2400


@pytest.mark.system
def test_ship_agrees_with_spcs_own_column(analyses, table):
    ours, theirs = np.array([each.ship for each in analyses]), table["ship"].to_numpy()
    assert np.corrcoef(ours, theirs)[0, 1] > 0.995
    assert abs(np.mean(ours - theirs)) < 0.01
    assert np.median(abs(ours - theirs)) < 0.05  # SPC gives one decimal


@pytest.mark.system
def test_the_upward_rule_is_the_one_that_its_script_fits(database):
    assert fitted(database) == pytest.approx(UPPER_WEIGHTS, abs=0.0015)


@pytest.mark.system
def test_the_kernel_equals_the_sounding_path_on_every_sars_sounding(analyses):
    assert_kernel_agrees(analyses)


@pytest.mark.system
def test_each_sars_sounding_over_http_gives_the_predictors_that_training_used(
    live_url, database, table
):
    assert table.height == 1148
    with httpx2.Client(base_url=live_url, trust_env=False) as client:
        for row in table.iter_rows(named=True):
            reply = client.post("/predict/sounding", content=database.text(row["id"]))
            served = reply.raise_for_status().json()["forecasts"][0]["predictors"]
            assert len(served) == 9
            # Single precision may round differently on another processor.
            trained = {name: pytest.approx(row[name], rel=1e-4, abs=0.002) for name in served}
            assert served == trained, row["id"]
