"""`--holdout-after` and `--out-of-fold`."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import log_loss

from hailodds import InputError
from hailodds_training.dataset import split_after
from hailodds_training.options import FitOptions
from hailodds_training.reading import load
from tests.training.helpers import as_frame, fit, gaussian_cases, manifest_in

LAST = date(2020, 12, 31)
LDA = {"target": "kind", "family": "lda", "holdout_after": LAST}
DAYS = [LAST + timedelta(days=1 + row % 10 - 7) for row in range(100)]
IS_LATER = np.arange(100) % 10 >= 7


@pytest.fixture(scope="module")
def frame():
    return as_frame(gaussian_cases([50, 30, 20]))


def split(frame, **options):
    data, chosen = load(frame, FitOptions.from_values(LDA | options))
    return split_after(data.complete(), chosen.holdout_after)


def test_later_cases_are_scored_and_reach_nothing_else(frame, tmp_path):
    dated = frame.with_columns(date=pl.Series(DAYS))
    fit(dated, tmp_path / "a/m", out_of_fold=tmp_path / "folds.csv", **LDA)
    fit(dated.filter(~IS_LATER), tmp_path / "b/m", target="kind", family="lda")
    manifest, without = (manifest_in(tmp_path / name) for name in ("a/m", "b/m"))
    assert manifest | {"independent_scores": []} == without

    values, kinds = frame["x", "y"].to_numpy(), frame["kind"].to_numpy()
    peer = LinearDiscriminantAnalysis(solver="lsqr").fit(values[~IS_LATER], kinds[~IS_LATER])
    expected = peer.predict_proba(values[IS_LATER])
    (later,) = manifest["independent_scores"]
    assert (later["name"], later["cases"]) == ("cases after 2020-12-31", 30)
    assert later["scores"]["log_score"]["value"] == round(log_loss(kinds[IS_LATER], expected), 4)
    written = pl.read_csv(tmp_path / "folds.csv")
    assert written["row", "observed"].rows() == list(enumerate(kinds, start=1))
    held = written.filter(fold="holdout")["p_a", "p_b", "p_c"].to_numpy()
    assert held == pytest.approx(expected)


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"Date": [f"{day:%Y/%m/%d}" for day in DAYS]}, {}),
        ({"day": [int(f"{day:%Y%m%d}") for day in DAYS]}, {}),
        (
            {"day": [d.day for d in DAYS], "time": [f"{d}T23:59Z" for d in DAYS]},
            {"predictors": "x"},
        ),
        ({"valid": [datetime(*d.timetuple()[:3], 23) for d in DAYS]}, {"date_column": "valid"}),
        ({part: [getattr(day, part) for day in DAYS] for part in ("year", "month", "day")}, {}),
        ({"season": [float(day.year) for day in DAYS]}, {"date_column": "season"}),
    ],
)
def test_dates_as_users_write_them(columns, options, frame):
    earlier, later = split(frame.hstack(pl.DataFrame(columns)), **options)
    assert later.rows.tolist() == np.flatnonzero(IS_LATER).tolist()
    assert not columns.keys() & {*earlier.predictors}


def test_a_divided_group_and_a_new_category_are_pointed_out(frame):
    regions = np.where(np.arange(100) == 9, "east", np.where(np.arange(100) % 3, "north", "west"))
    dated = frame.with_columns(date=pl.Series(DAYS), region=regions)
    earlier, later = split(dated, group="half", categorical="region")
    assert earlier.categories == {"region": ["north", "west"]}
    for part in (earlier, later):
        assert (part.columns(["region"])[:, 0] == (regions[part.rows] == "west")).all()
    assert later.notes == (
        "region counts as missing where it is new: east",
        "left out 1 case with a missing value: region (1)",
        "2020-12-31 divides 2 groups",
    )


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"n": 1}, {}, "needs dates such as 2024-05-21"),
        ({"on": "01/02/2021"}, {"date_column": "on"}, "'01/02/2021' could be day first"),
        ({"date": "2019-05-01"}, {}, "no case is after 2020-12-31; they run from 2019-05-01"),
        ({"date": "2021-05-01"}, {}, "no case is up to 2020-12-31"),
        ({"y": 2020}, {"date_column": "y", "holdout_after": "2020-06-01"}, "have only a year"),
    ],
)
def test_faults_are_named(columns, options, message, frame):
    with pytest.raises(InputError, match=message):
        split(frame.with_columns(**{n: pl.lit(cell) for n, cell in columns.items()}), **options)
