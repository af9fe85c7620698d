"""Frames and tables get the forecasts that mappings do."""

import io

import pandas as pd
import polars as pl
import pytest

import hailodds
from hailodds import InputError
from hailodds.forecasting.api import forecast_table
from hailodds.forecasting.schemas import PredictTableOptions
from hailodds.limits import Limits
from hailodds.models.registry import local_model
from tests.cases import DODGE_CITY, as_csv
from tests.models.bundles import predictor, write_linear

PLACE = {"latitude": 35.2, "longitude": -101.7, "time": "2024-12-21T21:00:00Z"}
CASES = [DODGE_CITY | PLACE, DODGE_CITY | PLACE | {"shear_0_6km": None}]


def from_text(text, **options):
    stream, chosen = io.BytesIO(text.encode()), PredictTableOptions(**options)
    return forecast_table(stream, chosen, local_model, Limits()).to_reply()["forecasts"]


def test_a_pandas_frame_keeps_its_index_and_columns():
    frame = pd.DataFrame(CASES, index=pd.Index(["b", "b"], name="site"))
    frame = frame.assign(note=[{"any": "object"}, None], time=pd.to_datetime(frame["time"]))
    before = frame.copy()
    answer = hailodds.predict(frame, priors="local", exceed_mm=[25.4], explain=True)
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(answer[frame.columns], before)
    (plain,) = hailodds.predict(CASES[:1], priors="local", exceed_mm=[25.4])["forecasts"]
    first = answer.iloc[0]
    assert first["p_exceed_25.4_mm"] == pytest.approx(plain["p_exceed"][0], abs=1e-6)
    assert first["prior_baseball"] == pytest.approx(plain["priors"]["baseball"])
    explained_mm = first["baseline_size_mm"] + first.filter(like="contribution_").sum()
    assert explained_mm == pytest.approx(plain["expected_size_mm"], abs=1e-4)
    assert answer["status"].tolist() == ["ok", "missing"]
    assert answer.attrs["hailodds"]["model"] == "us-hail"


def test_a_polars_frame_comes_back_as_one_and_may_have_a_status_of_its_own():
    frame = pl.DataFrame(CASES).with_columns(status=pl.lit("manned"))
    answer = hailodds.predict(frame)
    assert answer.select(frame.columns).equals(frame)
    assert answer["most_likely"].to_list() == ["golf_ball", None]
    assert answer["forecast_status"].to_list() == ["ok", "missing"]


def test_a_frames_categories_are_names(tmp_path):
    predictors = [predictor("mode", categories=["cell", "line"]), predictor("y")]
    write_linear(tmp_path, [[0, 50], [0, -1]], predictors=predictors)
    frame = pd.DataFrame({"y": [5, 5], "mode": pd.Categorical(["line", "cell"])})
    assert hailodds.predict(frame, model=tmp_path)["most_likely"].tolist() == ["b", "a"]


def test_categories_may_be_numbers_and_a_predictor_without_a_unit_a_boolean(tmp_path):
    predictors = [predictor("code", categories=["0", "1"]), predictor("capped")]
    write_linear(tmp_path, [[0, 5], [0, -9]], predictors=predictors)
    frame = pd.DataFrame({"code": [1.0, 1.0], "capped": [False, True]})
    assert hailodds.predict(frame, model=tmp_path)["most_likely"].tolist() == ["b", "a"]
    with pytest.raises(InputError, match="mucape: holds true and false"):
        hailodds.predict(pd.DataFrame(CASES).assign(mucape=True))


def test_bad_frames_are_named():
    with pytest.raises(InputError, match="no column is named mucape"):
        hailodds.predict(pd.DataFrame(CASES).drop(columns="mucape"))
    with pytest.raises(InputError, match="already has p_coin"):
        hailodds.predict(hailodds.predict(pd.DataFrame(CASES)))
    with pytest.raises(InputError, match="a list with a mapping for each case"):
        hailodds.predict(DODGE_CITY)
    with pytest.raises(InputError, match="exceed_mm: must not repeat a size"):
        hailodds.predict(pl.DataFrame([DODGE_CITY]), exceed_mm=[20, 20.0])


def test_a_tables_places_come_back_in_json():
    expected = hailodds.predict(CASES[:1], priors="local")["forecasts"]
    text = as_csv(CASES[:1]).replace("latitude", "Lat").replace("longitude", "LON")
    assert from_text(text, priors="local") == expected


@pytest.mark.parametrize("clock", ["21:00", "2100", "21Z", "9 PM", "21:00:00"])
def test_a_date_and_a_time_of_day_make_one_time(clock):
    text = as_csv([DODGE_CITY | PLACE | {"date": "2024-12-21", "time": clock}])
    assert from_text(text, priors="local") == from_text(as_csv(CASES[:1]), priors="local")


def test_a_bare_hour_is_never_taken_for_minutes():
    text = as_csv([DODGE_CITY | PLACE | {"date": "2024-12-21", "time": "21"}])
    assert "time" not in from_text(text, model="sars-mlp")[0]
    with pytest.raises(InputError, match="time: may be hours, or minutes past midnight"):
        from_text(text, priors="local")


def test_a_missing_latitude_does_not_hide_the_others():
    text = as_csv([CASES[0], CASES[0] | {"latitude": -999}])
    assert [each["latitude"] for each in from_text(text, missing=[-999])] == [35.2, None]


def test_a_time_of_day_is_refused_only_where_it_is_needed():
    text = as_csv([DODGE_CITY | PLACE | {"time": "21:00"}])
    assert "time" not in from_text(text, model="sars-mlp")[0]
    with pytest.raises(InputError, match="line 2, case 'DDC', time: '21:00'"):
        from_text(text, priors="local")


def _chance(**columns):
    case = DODGE_CITY | {"latitude": 35.2, "longitude": -101.7} | columns
    (forecast,) = from_text(as_csv([case]))
    assert hailodds.predict(pd.DataFrame([case]))["p_severe_hail"][0] == forecast["p_severe_hail"]
    return forecast["p_severe_hail"], forecast["warnings"]


@pytest.mark.parametrize(
    "columns",
    [
        {"Timestamp": "2024-12-21 21:00"},
        {"valid": "21/12/2024"},
        {"day": "2024-12-21", "time": "21:00"},
        {"year": 2024, "month": 12, "day": 21},
        {"init_time": "2024-11-30T00:00Z", "timestamp": "2024-12-01T00:00Z"},
    ],
)
def test_the_month_is_found_under_any_heading(columns):
    assert _chance(**columns) == _chance(time=PLACE["time"]) != _chance()


@pytest.mark.parametrize("columns", [{"datetime": "01/02/2024 21:00"}, {"time": "21:00"}])
def test_a_month_that_cannot_be_told_is_left_out_with_a_warning(columns):
    chance, (warning,) = _chance(**columns)
    assert chance == _chance()[0]
    assert warning.startswith("the month was not used: line 2")


def test_one_day_over_12_settles_the_order_for_all_cases():
    cases = [DODGE_CITY | {"time": time} for time in ("01/02/2024 21:00", "13/02/2024")]
    assert hailodds.predict(cases)["forecasts"][0]["time"] == "2024-02-01T21:00:00Z"
    with pytest.raises(InputError, match="02/14/2024"):
        hailodds.predict([*cases, DODGE_CITY | {"time": "02/14/2024"}])
