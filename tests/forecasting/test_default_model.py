"""us-hail, and what every shipped model does with stable air and with places."""

import io
import json

import numpy as np
import polars as pl
import pytest

import hailodds
from hailodds import InputError
from hailodds.forecasting.api import forecast_columns, forecast_json, forecast_table
from hailodds.forecasting.schemas import PredictTableOptions
from hailodds.limits import Limits
from hailodds.models.registry import local_model
from tests.cases import DODGE_CITY, as_csv

SHIPPED = ["us-hail", "sars-mlp", "sars-lda", "sars-qda", "sars-supercell"]
FOUR = {"mucape": 2500, "lapse_700_500": 7.5, "shear_0_6km": 22, "srh_0_3km": 200}
OPTIONAL = [name for name in DODGE_CITY if name not in ("id", *FOUR)]
AMARILLO = {"latitude": 35.23, "longitude": -101.71}
MAY = {"time": "2024-05-21T21:00:00Z"}
FIGURES = ["expected_size_mm", "p_significant", "p_severe_hail"]


def forecasts(*cases, **options):
    return hailodds.predict(cases, **options)["forecasts"]


def figures(forecast):
    return [forecast[name] for name in FIGURES]


def as_json(case):
    body = json.dumps({"cases": [case]}).encode()
    return forecast_json(body, local_model, Limits()).to_reply()["forecasts"][0]


def as_columns(case):
    body = json.dumps({"columns": {name: [value] for name, value in case.items()}}).encode()
    columns = json.loads(forecast_columns(body, local_model, Limits())[1])["columns"]
    return {name: column[0] for name, column in columns.items() if isinstance(column, list)}


def as_table(case):
    stream = io.BytesIO(as_csv([case]).replace("None", "").encode())
    (table,) = forecast_table(stream, PredictTableOptions(), local_model, Limits()).tables
    return table.frame.row(0, named=True)


def as_frame(case):
    return hailodds.predict(pl.DataFrame([case])).row(0, named=True)


ROUTES = [as_json, as_columns, as_table, as_frame]


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("case", [FOUR, FOUR | dict.fromkeys(OPTIONAL)], ids=["absent", "null"])
def test_four_predictors_are_enough(route, case):
    (expected,), found = forecasts(FOUR | dict.fromkeys(OPTIONAL, np.nan)), route(case)
    assert figures(found) == pytest.approx(figures(expected))
    assert (found["status"], len(found["warnings"])) == ("ok", 0)


@pytest.mark.parametrize("route", ROUTES)
def test_each_of_the_four_is_required(route):
    with pytest.raises(InputError, match="srh_0_3km"):
        route({name: FOUR[name] for name in list(FOUR)[:3]})


@pytest.mark.parametrize("route", ROUTES)
def test_stable_air_has_no_figures(route):
    found = route(FOUR | {"mucape": 99})
    assert (found["status"], figures(found)) == ("stable", [None] * 3)


@pytest.mark.parametrize("model", SHIPPED)
def test_no_model_explains_stable_air_or_takes_9999_for_cape(model):
    cases = (DODGE_CITY | {"mucape": mucape} for mucape in (0, 9999, 9998))
    found = forecasts(*cases, model=model, exceed_mm=[30], explain=True)
    assert [each["status"] for each in found] == ["stable", "missing", "ok"]
    for name in ("probabilities", "most_likely", "p_exceed", "contributions_mm", "analogs"):
        assert [each[name] is None for each in found] == [True, True, False]


@pytest.mark.parametrize("name", [*FOUR, *OPTIONAL])
def test_each_predictor_counts_and_always_the_same_way(name):
    """Over all that is possible, and whichever of the optional ones are given."""
    model, random = local_model(None), np.random.default_rng(0)
    least, most = np.array([(each.minimum, each.maximum) for each in model.manifest.predictors]).T
    values = random.uniform(least, most, (200, 9))
    values[np.isin(model.predictor_names, OPTIONAL) & (random.random(values.shape) < 0.6)] = np.nan
    column, lines = model.predictor_names.index(name), np.tile(values, (30, 1, 1))
    lines[..., column] = np.linspace(least[column], most[column], 30)[:, np.newaxis]
    numbers = model.compute(lines.reshape(-1, 9), model.as_column(model.priors(None).shares))
    rows = numbers[[model.output_names.index(each) for each in FIGURES]].reshape(3, 30, -1)
    rows *= -1 if name in ("mu_mixing_ratio", "t500") else 1  # warm, moist air melts hail
    assert np.diff(rows, axis=1).min() > -1e-9
    assert (rows[0, -1] - rows[0, 0]).max() > 1


def test_the_optional_predictors_do_not_shift_the_level():
    model = local_model(None)
    cases = pl.DataFrame(model.manifest.reference_cases.values, model.predictor_names, orient="row")
    nine, four = (hailodds.predict(each)["expected_size_mm"] for each in (cases, cases[list(FOUR)]))
    assert abs((nine - four).mean()) < 0.5 < (nine - four).std()


@pytest.mark.parametrize("route", ROUTES)
def test_a_place_counts_with_its_month_or_without(route):
    seattle = {"latitude": 47.6, "longitude": -122.3}
    places = [seattle, {}, AMARILLO, AMARILLO | MAY]
    found = np.array([figures(route(FOUR | place)) for place in places])
    assert (np.diff(found, axis=0) > 0).all()


def test_priors_take_the_place_of_the_local_ones_but_leave_the_chance_of_hail():
    case = FOUR | AMARILLO | MAY
    (own,), (other,) = forecasts(case), forecasts(case, priors="winter")
    (spelled,) = forecasts(case, priors=own["priors"])
    assert figures(spelled) == pytest.approx(figures(own))
    assert other["expected_size_mm"] < own["expected_size_mm"] - 2
    assert other["p_severe_hail"] == own["p_severe_hail"]


@pytest.mark.parametrize("model", SHIPPED)
@pytest.mark.parametrize("month", [5, 11])
def test_no_seam_between_the_tropics_and_the_arctic(model, month):
    """Steps of 11 km up the meridian of Dodge City."""
    line = pl.DataFrame({"latitude": np.arange(5, 70, 0.1)}).with_columns(
        time=pl.date(2024, month, 15),
        longitude=-100,
        **{n: DODGE_CITY[n] for n in (*FOUR, *OPTIONAL)},
    )
    sizes_mm = hailodds.predict(line, model=model, priors="local")["expected_size_mm"]
    assert sizes_mm.diff().abs().max() < 0.7
    (default,) = forecasts(DODGE_CITY, model=model)
    assert [sizes_mm[0], sizes_mm[-1]] == pytest.approx([default["expected_size_mm"]] * 2, abs=1e-3)


@pytest.mark.parametrize("model", SHIPPED)
def test_a_place_outside_the_united_states_is_warned_of(model):
    inside = [(24.56, -81.76), (25.9, -97.43), (48.8, -95.7), (46.87, -68.01), (32.7, 242.8)]
    # Toronto, Winnipeg, Monterrey, Havana, Munich, and Kansas with the wrong sign.
    outside = [(43.7, -79.4), (49.9, -97.1), (25.7, -100.3), (23.1, -82.4), (48, 11.6), (38, 100)]
    cases = [DODGE_CITY | {"latitude": y, "longitude": x} for y, x in inside + outside]
    warnings = hailodds.predict(pl.DataFrame(cases), model=model)["warnings"]
    untested = warnings.str.contains("has not been tested there").to_list()
    assert untested == [False] * len(inside) + [True] * len(outside)


@pytest.mark.parametrize("route", ROUTES)
def test_negative_helicity_in_the_south_is_doubted(route):
    cases = [(-31, -200), (-31, 200), (31, -200)]
    found = [route(FOUR | {"latitude": y, "srh_0_3km": srh})["warnings"] for y, srh in cases]
    assert ["sign reversed" in str(each) for each in found] == [True, False, False]
