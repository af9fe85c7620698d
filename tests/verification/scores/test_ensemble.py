"""Ensembles, against a published value, hand calculations and scoringrules."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import rankdata

from hailodds import InputError
from tests.verification.helpers import assert_same, ensemble_of, values, verify
from tests.verification.scores.peer import scoringrules


def test_innsbruck_rain_has_the_published_crps(shared_data):
    """Jordan, Krüger and Lerch (2019) print 1.321."""
    table = pl.read_csv(shared_data / "verification/RainIbk.csv").filter(pl.col("date") >= "2005")
    amounts = np.sqrt(table.drop("date").to_numpy())
    amounts = amounts[np.ptp(amounts[:, 1:], axis=1) > 0]
    report = verify("ensemble", amounts[:, 1:], amounts[:, 0])
    assert report.n == 3153
    assert report.scores["crps"].value == pytest.approx(1.321034, abs=1e-6)
    assert report.scores["crps_fair"].value == pytest.approx(1.258688, abs=1e-6)


@pytest.mark.parametrize(("seed", "size", "decimals"), [(0, 2, 9), (1, 7, 0), (2, 300, 1)])
def test_the_crps_agrees_with_scoringrules(seed, size, decimals):
    members, observed = (part.round(decimals) for part in ensemble_of(seed, 300, size))
    weights = np.random.default_rng(seed).random(300)
    scores = values(verify("ensemble", members, observed, weights=weights).scores)
    for name, estimator in (("crps", "qd"), ("crps_fair", "pwm")):
        each = scoringrules.crps_ensemble(observed, members, estimator=estimator, backend="numpy")
        assert scores[name] == pytest.approx(np.average(each, weights=weights))
    pairs = np.abs(observed - observed[:, np.newaxis])
    climatology = weights @ pairs @ weights / 2 / weights.sum() ** 2
    assert scores["crps_skill"] == pytest.approx(1 - scores["crps"] / climatology)
    variance = np.average(members.var(axis=1, ddof=1), weights=weights)
    assert scores["spread"] == pytest.approx(np.sqrt(variance))
    assert scores["rmse"] ** 2 == pytest.approx(
        np.average((members.mean(1) - observed) ** 2, weights=weights)
    )
    ratio = np.sqrt(variance * (size + 1) / size) / scores["rmse"]
    assert scores["spread_error_ratio"] == pytest.approx(ratio)


def test_the_decomposition_is_hersbachs():
    """Equations 26 to 37 of Hersbach (2000), written out bin by bin."""
    members, observed = ensemble_of(3, 200, 5)
    x, y = np.sort(members), observed[:, np.newaxis]
    alpha = (np.minimum(x[:, 1:], y) - x[:, :-1]).clip(0).mean(axis=0)
    beta = (x[:, 1:] - np.maximum(x[:, :-1], y)).clip(0).mean(axis=0)
    o = np.array(
        [(observed < x[:, 0]).mean(), *beta / (alpha + beta), (observed < x[:, -1]).mean()]
    )
    outliers = (x[:, 0] - observed).clip(0).mean(), (observed - x[:, -1]).clip(0).mean()
    g = np.array([outliers[0] / o[0], *(alpha + beta), outliers[1] / (1 - o[-1])])
    scores = values(verify("ensemble", members, observed).scores)
    assert scores["crps_reliability"] == pytest.approx(g @ (o - np.arange(6) / 5) ** 2)
    assert scores["crps_potential"] == pytest.approx(g @ (o * (1 - o)))
    terms = scores["crps_reliability"] - scores["crps_resolution"] + scores["crps_uncertainty"]
    assert terms == pytest.approx(scores["crps"])


def test_ranks_agree_with_scipy_and_ties_are_shared():
    members, observed = ensemble_of(4, 200, 6)
    ranks = rankdata(np.column_stack([observed, members]), axis=1)[:, 0].astype(int)
    report = verify("ensemble", members, observed)
    assert report.rank_histogram.value == pytest.approx(np.bincount(ranks)[1:] / 200)
    assert sum(report.spread_error.count) == 200
    tied = verify("ensemble", [[0, 0, 0], [0, 1, 2]], [0, 1]).rank_histogram.value
    assert tied == pytest.approx([1 / 8, 3 / 8, 3 / 8, 1 / 8])


def test_missing_members_are_left_out_and_counted():
    rows = [[1, 3, None], [2, None, None], [0, 1, 5], None]
    report = verify("ensemble", rows, [2, 4, 1, 1], threshold=2)
    assert (report.n, report.n_dropped) == (3, 1)
    # By hand, the cases' CRPS are 1 − 1/2, 2 and 5/3 − 10/9; the fair ones 0, none and 0.
    assert report.scores["crps"].value == pytest.approx((1 / 2 + 2 + 5 / 9) / 3)
    assert report.scores["crps_fair"].value == pytest.approx(0)
    assert report.events["event"].scores["brier"].value == pytest.approx((1 / 4 + 1 / 9) / 3)
    assert report.rank_histogram.value == pytest.approx([0, 1 / 3, 1 / 2, 1 / 6])
    assert report.warnings[:2] == [
        "forecasts has 3 members missing",
        "forecasts lacks some members in 2 rows, scored on the members that remain",
    ]


@pytest.mark.parametrize("operator", [">=", "<"])
def test_a_threshold_gives_the_event_report_of_the_share_of_members(operator):
    members, observed = (part.round() for part in ensemble_of(5, 100, 8))
    shares = (members >= 1 if operator == ">=" else members < 1).mean(axis=1)
    options = {"threshold": 1, "operator": operator}
    expected = verify("binary", shares, observed, **options).events["event"]
    assert_same(verify("ensemble", members, observed, **options).events["event"], expected)


def test_edges_give_the_probabilities_of_classes():
    report = verify("ensemble", [[1, 1, 1, 5, 9, None]], [9], edges=[3, 7])
    assert report.scores["rps"].value == pytest.approx((0.6**2 + 0.8**2) / 2)


def test_a_reference_may_be_one_value_for_each_case_or_a_fixed_sample():
    members, observed = ensemble_of(6, 50, 4)
    single = verify("ensemble", members, observed, reference=members[:, 0]).reference_scores
    assert single["crps"].value == pytest.approx(np.abs(members[:, 0] - observed).mean())
    assert single["spread"].undefined == "no case has two members"
    fixed, repeated = (
        verify("ensemble", members, observed, reference=r) for r in ([0, 2], [[0, 2]] * 50)
    )
    assert_same(fixed, repeated, ignoring=["conventions"])


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([[1, 2], [1]], r"row 2 .* a row of 2 numbers, one per member"),
        ([[1, 2], [1, "x"]], "row 2"),
        ([[1, 2], [1, np.inf]], "row 2 .* infinite"),
        ([[], []], "without members"),
    ],
)
def test_bad_members_are_refused_by_row(rows, words):
    with pytest.raises(InputError, match=words):
        verify("ensemble", rows, [1, 2])
