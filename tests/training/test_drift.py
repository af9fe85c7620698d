"""`hailodds-train audit --against`."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from hailodds_training import sars
from tests.training.helpers import run

BUNDLES = Path(__file__).parents[1] / "fixtures" / "bundles"
SARS = pl.read_csv(sars.TABLE.read_bytes())


def against(frame, folder, *flags, bundle="sars-mlp"):
    frame.write_csv(folder / "season.csv")
    printed = run("audit", folder / "season.csv", "--against", bundle, "--json", *flags).stdout
    found = json.loads(printed)["drift"]
    shifts = found["predictors"] | found["forecasts"]
    return found, {name for name, shift in shifts.items() if shift["change"] != "none shown"}


def test_halved_cape_shows_in_it_and_in_the_forecasts(tmp_path):
    halved = SARS.with_columns(pl.col("mucape") / 2)
    found, changed = against(halved, tmp_path, "--html", tmp_path / "drift.html")
    assert changed == {"mucape", *found["forecasts"]}
    # The population stability index by hand, with half a case added to each bin.
    edges = np.quantile(SARS["mucape"], np.arange(1, 10) / 10)
    shares = (np.bincount(np.digitize(halved["mucape"], edges), minlength=10) + 0.5) / 1153
    expected = ((shares - 0.1) * np.log(shares / 0.1)).sum()
    assert found["predictors"]["mucape"]["stability_index"] == pytest.approx(expected, rel=0.01)
    assert found["outside_training"]["mucape"] == (halved["mucape"] < SARS["mucape"].min()).sum()
    assert "Distributions against training" in (tmp_path / "drift.html").read_text()


def test_the_same_cases_in_other_units_have_not_changed(tmp_path):
    in_knots = SARS.with_columns(pl.col("shear_0_6km") * 3600 / 1852)
    assert against(in_knots, tmp_path, "--units=shear_0_6km:kt")[1] == set()
    assert "shear_0_6km" in against(in_knots.filter(pl.col("shear_0_6km") < 80), tmp_path)[1]


def test_chance_in_a_small_table_is_no_change(tmp_path):
    found, changed = against(SARS.gather_every(40), tmp_path)
    assert max(each["stability_index"] for each in found["predictors"].values()) > 0.25
    assert changed == set()
    assert "fewer than 100 cases" in found["notes"][0]


def test_categories_and_an_empty_column(tmp_path):
    frame = SARS.with_columns(season=pl.lit("Winter"), t500=None)
    found, changed = against(frame, tmp_path, bundle=BUNDLES / "v2-sizes")
    assert "season" in changed
    assert found["predictors"]["t500"]["stability_index"] is None
    assert "t500 is missing in 1,148 rows" in found["notes"][0]


def test_a_bundle_without_deciles_is_refused():
    refusal = run("audit", "sars", "--against", BUNDLES / "v1-sizes", exit_code=2).stderr
    assert "v1-sizes has no deciles" in refusal
