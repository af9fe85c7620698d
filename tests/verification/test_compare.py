"""Several systems: their common cases, their ranking and the tests between them."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

from hailodds import InputError, scores_table
from hailodds.verification.compare import holm
from tests.verification.helpers import ALL_KINDS, request_of, values, verify

GENERATOR = np.random.default_rng(0)
OBSERVED = GENERATOR.normal(size=200)
SYSTEMS = {
    name: OBSERVED + GENERATOR.normal(0, noise, 200)
    for name, noise in {"poor": 2, "good": 1, "as good": 1.02}.items()
}


def compared(**options):
    return verify("continuous", None, OBSERVED, **{"systems": SYSTEMS} | options)


def test_the_solar_flare_systems_are_ranked_by_their_brier_scores(shared_data):
    table = pl.read_csv(
        shared_data / "verification/solar_flares_C1_common577.csv", infer_schema_length=None
    )
    systems = table.drop("date", "obs").to_dict()
    report = verify("binary", None, table["obs"], systems=systems)
    by_hand = {name: ((column - table["obs"]) ** 2).mean() for name, column in systems.items()}
    assert [rank.system for rank in report.ranking] == sorted(by_hand, key=by_hand.get)
    assert {rank.system: rank.score.value for rank in report.ranking} == pytest.approx(by_hand)
    assert len(report.comparisons) == 36


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_each_system_gets_the_report_that_it_would_alone(kind):
    request = request_of(kind)
    systems = {"a": request.pop("forecasts"), "b": request.pop("reference")}
    report = verify(**request, systems=systems, resamples=10)
    assert not report.scores
    assert report.comparisons[0].p_value is not None
    alone, own = verify(**request, forecasts=systems["b"]), report.systems["b"]
    assert values(own.scores) == pytest.approx(values(alone.scores))
    assert list(own.events) == list(alone.events)


def test_only_common_cases_are_scored_and_the_rest_are_accounted_for():
    report = verify("continuous", None, [1, 2, 3], systems={"a": [1, 2, 9], "b": [2, 3, None]})
    assert [(rank.system, rank.score.value) for rank in report.ranking] == [("a", 0), ("b", 1)]
    assert report.warnings[0] == "dropped 1 of 3 cases: systems[b] has no value in 1 row"


@pytest.mark.parametrize("days", [200, 40])
def test_diebold_mariano_is_the_paired_t_test_of_cases_or_blocks(days):
    report = compared(blocks=np.arange(200) % days if days < 200 else None)
    for pair in report.comparisons:
        first, second = (
            ((SYSTEMS[name] - OBSERVED) ** 2).reshape(-1, days).mean(axis=0)
            for name in (pair.first, pair.second)
        )
        expected = stats.ttest_rel(first, second)
        assert pair.test == "diebold-mariano"
        assert (pair.statistic, pair.p_value) == pytest.approx(expected)
        assert pair.better == (pair.first if pair.second == "poor" else None)


def test_holms_adjustment_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_a_score_that_is_no_mean_is_tested_by_the_bootstrap():
    report = compared(rank_by="correlation", resamples=200)
    assert (report.ranked_by, report.ranking[-1].system) == ("correlation", "poor")
    pair = report.comparisons[1]
    assert (pair.test, pair.better) == ("bootstrap", pair.first)
    assert pair.statistic == pytest.approx(pair.difference.value / pair.difference.standard_error)


def test_equal_systems_share_a_rank():
    report = compared(systems={"a": SYSTEMS["good"], "b": SYSTEMS["good"]})
    assert [rank.rank for rank in report.ranking] == [1, 1]
    assert (report.comparisons[0].p_value, report.comparisons[0].better) == (1, None)


def test_strata_of_several_columns_are_in_natural_order_and_ranked_each():
    lead, region = np.tile([120, 6], 100), np.repeat(["NA", "EU"], 100)
    report = compared(by={"lead": lead, "region": region})
    assert list(report.strata) == ["6 EU", "6 NA", "120 EU", "120 NA"]
    errors = (SYSTEMS["poor"] - OBSERVED)[(lead == 6) & (region == "NA")]
    assert report.strata["6 NA"].ranking[-1].score.value == pytest.approx(
        np.sqrt(np.mean(errors**2))
    )
    rows = scores_table(report).to_dicts()
    (row,) = (
        r for r in rows if (r["system"], r["stratum"], r["score"]) == ("poor", "6 NA", "bias")
    )
    assert (row["value"], row["n"]) == pytest.approx((errors.mean(), 50))


def test_the_area_under_a_murphy_curve_is_the_loss():
    report = compared().systems["good"]
    area = np.trapezoid(report.murphy.score, report.murphy.threshold)
    assert area == pytest.approx(report.scores["mse"].value, rel=0.01)
    event = verify(**request_of("binary")).events["event"]
    area = np.trapezoid(event.murphy.score, event.murphy.threshold)
    assert area == pytest.approx(event.scores["brier"].value, rel=0.01)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"systems": {"a": OBSERVED, "b": OBSERVED[1:]}}, r"systems\[b\]: has 199 entries"),
        ({"systems": [OBSERVED]}, "must map each system's name"),
        ({"systems": {"a" * 201: OBSERVED}}, "cannot name a system"),
        ({"rank_by": "bias"}, "rank_by: 'bias' cannot rank"),
    ],
)
def test_what_does_not_fit_is_refused(change, words):
    with pytest.raises(InputError, match=words):
        compared(**change)
