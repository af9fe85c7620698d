"""Quantiles, against published values, scoringrules and scikit-learn."""

import gzip

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import d2_pinball_score, mean_pinball_loss

from hailodds import InputError
from tests.verification.helpers import LEVELS, ensemble_of, values, verify
from tests.verification.scores.peer import scoringrules

MEMBERS, OBSERVED = ensemble_of(0, 301, 30)
QUANTILES = np.quantile(MEMBERS, LEVELS, axis=1).T


def test_the_forecast_hub_has_the_published_wis(shared_data):
    """The README of scoringutils prints three digits of each."""
    file = shared_data / "verification/scoringutils_example_quantile.csv.gz"
    long = pl.read_csv(gzip.decompress(file.read_bytes()), infer_schema_length=None)
    long = long.drop_nulls("predicted").sort("quantile_level")
    case = ["model", "target_type", "location", "target_end_date", "horizon", "observed"]
    cases = long.group_by(case).agg("predicted")
    report = verify(
        "quantile",
        cases["predicted"].to_list(),
        cases["observed"],
        levels=long["quantile_level"].unique().sort().to_list(),
        by={"target": cases["target_type"], "model": cases["model"]},
    )
    published = {
        "Cases EuroCOVIDhub-ensemble": 17943.82,
        "Cases EuroCOVIDhub-baseline": 28483.57,
        "Cases epiforecasts-EpiNow2": 20831.56,
        "Deaths EuroCOVIDhub-ensemble": 41.4225,
        "Deaths EuroCOVIDhub-baseline": 159.4039,
        "Deaths UMass-MechBayes": 52.6519,
        "Deaths epiforecasts-EpiNow2": 66.6428,
    }
    found = {name: stratum.scores["wis"].value for name, stratum in report.strata.items()}
    assert found == pytest.approx(published, rel=2e-6)


def test_scores_agree_with_other_libraries():
    report = verify("quantile", QUANTILES, OBSERVED, levels=LEVELS)
    scores = values(report.scores)
    columns = list(zip(QUANTILES.T, LEVELS, strict=True))
    losses = [mean_pinball_loss(OBSERVED, q, alpha=level) for q, level in columns]
    assert report.calibration.pinball == pytest.approx(losses)
    each = [
        scoringrules.quantile_score(OBSERVED, q, level, backend="numpy") for q, level in columns
    ]
    assert scores["wis"] == pytest.approx(2 * np.mean(each))
    terms = (scores[f"wis_{term}"] for term in ("dispersion", "overprediction", "underprediction"))
    assert sum(terms) == pytest.approx(scores["wis"])
    assert scores["mae"] == pytest.approx(np.abs(QUANTILES[:, 2] - OBSERVED).mean())
    assert [interval.nominal for interval in report.coverage] == [0.5, 0.8]
    low, high = QUANTILES[:, 0], QUANTILES[:, -1]
    assert values(report.coverage[1].scores) == pytest.approx(
        {
            "coverage": ((low <= OBSERVED) & (high >= OBSERVED)).mean(),
            "width": (high - low).mean(),
            "interval_score": scoringrules.interval_score(
                OBSERVED, low, high, 0.2, backend="numpy"
            ).mean(),
        }
    )


def test_one_level_has_scikit_learns_skill_and_no_wis():
    scores = verify("quantile", QUANTILES[:, 0], OBSERVED, levels=[0.1]).scores
    expected = d2_pinball_score(OBSERVED, QUANTILES[:, 0], alpha=0.1)
    assert scores["pinball_skill"].value == pytest.approx(expected)
    assert "not symmetric" in scores["wis"].undefined


def test_an_observation_on_a_quantile_is_covered_and_between_the_two_shares():
    report = verify("quantile", [[0, 0, 2], [1, 2, 3]], [0, 5], levels=[0.1, 0.5, 0.9])
    assert report.coverage[0].scores["coverage"].value == 0.5
    assert report.calibration.below.value == [0, 0, 0.5]
    assert report.calibration.at_or_below.value == [0.5, 0.5, 0.5]
    assert report.scores["wis_underprediction"].value == pytest.approx((2 + 3 / 2) * 2 / 3 / 2)


def test_crossing_quantiles_are_named():
    report = verify("quantile", [[1, 2, 3], [1, 4, 3]], [2, 2], levels=[0.1, 0.5, 0.9])
    assert "cross in 1 row (case 2: level 0.5 is above 0.9)" in report.warnings[0]


@pytest.mark.parametrize(
    ("levels", "words"),
    [
        (None, "levels: is required"),
        ([10, 90], "between 0 and 1"),
        ([0.1, 0.5, 0.9], "one per level"),
    ],
)
def test_levels_must_fit(levels, words):
    with pytest.raises(InputError, match=words):
        verify("quantile", [[1, 2]], [1], levels=levels)
