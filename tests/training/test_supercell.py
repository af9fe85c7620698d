"""sars-supercell, refitted from the cases that its manifest keeps."""

from types import SimpleNamespace

import numpy as np
import pytest

import hailodds
from hailodds.arrays import classify
from hailodds.models.priors import Places
from hailodds.models.registry import local_model
from hailodds.soundings.predictors import significant_hail_parameter
from hailodds_training import sars
from hailodds_training.crossval import held_out
from hailodds_training.dataset import Dataset
from hailodds_training.model import export
from scripts import supercell
from tests.cases import DODGE_CITY

MODEL = local_model("sars-supercell")
CLIMATOLOGY = local_model("sars-mlp").manifest.local_priors


@pytest.fixture(scope="module")
def cases():
    kept = MODEL.manifest.reference_cases
    sizes_mm = np.array(kept.sizes_mm)
    times = np.array([time.removesuffix("Z") for time in kept.times], "M8[s]")
    days = (times - np.timedelta64(12, "h")).astype("M8[D]")
    data = Dataset(
        *(MODEL.predictor_names, {}, sars.CLASSES, np.array(kept.values)),
        *(classify(sizes_mm, sars.EDGES_MM), sizes_mm, np.unique(days, return_inverse=True)[1]),
        tags={"time": np.array(kept.times, dtype=object)},
    )
    # The manifest keeps no positions, so every case is put in Oklahoma.
    months = times.astype("M8[M]").astype(int) % 12 + 1.0
    return data, Places(np.full(len(data), 36.0), np.full(len(data), -98.0), months)


@pytest.fixture(scope="module")
def refitted(sars_cases, cases):
    return supercell.fit_supercell(sars_cases, *cases, CLIMATOLOGY)


def test_a_new_fit_gives_what_is_served(refitted, cases):
    data, places = cases
    for given, tolerance in ((None, 0.003), (places, 0.01)):
        served = MODEL.forecast(data.values, MODEL.priors(None), given).numbers
        assert abs(served - refitted.forecast(data, given).T)[:3].mean() < tolerance
    assert export(refitted.model, data.values)[1] < 1e-9


def test_its_ship_is_the_soundings_but_for_the_freezing_level(refitted, sars_cases):
    columns = dict(zip(sars_cases.predictors, sars_cases.values.T, strict=True))
    used = ("mucape", "mu_mixing_ratio", "t500", "lapse_700_500", "shear_0_6km")
    ship = significant_hail_parameter(**{n: columns[n] for n in used}, freezing_level_m=2400)
    log_ship = refitted.model.features.ingredients.of(sars_cases.values)[:, 1]
    assert np.exp(log_ship) == pytest.approx(ship.clip(0.05))


def test_a_day_that_is_held_out_is_in_neither_set(monkeypatch, refitted, sars_cases, cases):
    data, places = cases
    seen = []

    def spy(hail, training, *_):
        seen.append(hail.tags["time"])
        assert not set(training.groups) & set(data.groups[trial.folds[len(seen) - 1]])
        return refitted

    monkeypatch.setattr(supercell, "fit_supercell", spy)
    trial = SimpleNamespace(data=data, places=places, folds=held_out(data, 0))
    supercell.cross_validated(sars_cases, trial, CLIMATOLOGY, lambda: None)
    for times, rows in zip(seen, trial.folds, strict=True):
        dates = {time[:10] for time in data.tags["time"][rows]}
        assert not dates & {time[:10] for time in times}
        assert 1050 < len(times) < len(sars_cases)


def test_no_season_is_found_where_the_months_are_shuffled(sars_cases, cases, monkeypatch, refitted):
    data, places = cases
    monkeypatch.setattr(supercell, "fit_ingredients", lambda _: refitted.model.features.ingredients)
    shuffled = places._replace(month=np.random.default_rng(0).permutation(places.month))
    local = supercell.fit_supercell(sars_cases, data, shuffled, CLIMATOLOGY).local
    swings = [np.ptp(each.monthly_shares, axis=0)[2] for each in (local, refitted.local)]
    assert swings[0] < 0.1 < 0.25 < swings[1]


def test_the_stated_skill_with_and_without_the_month():
    for each in MODEL.manifest.independent_scores:
        assert 0.8 < each.scores["calibration_slope"].value < 1.2
        assert abs(each.scores["size_bias_mm"].value) < 3
        assert each.scores["rpss"].value > 0.1


def test_the_month_counts_only_where_the_place_and_time_are_given():
    def forecast(**place):
        return hailodds.predict([DODGE_CITY | place], model="sars-supercell")["forecasts"][0]

    here = {"latitude": 37.8, "longitude": -100}
    may, october = (forecast(**here, time=f"2020-{month}-20") for month in ("05", "10"))
    assert may["p_significant"] > forecast()["p_significant"] > october["p_significant"]
    assert forecast()["warnings"] == []
    abroad = forecast(latitude=48, longitude=11, time="2020-05-20")
    assert abroad["probabilities"] == pytest.approx(forecast()["probabilities"])
