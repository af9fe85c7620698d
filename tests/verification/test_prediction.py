"""Occurrence, conditional sizes and rare events. Expected values are by hand or scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from hailodds import InputError
from hailodds.limits import Limits
from hailodds.plots.page import report_page
from hailodds.render.score_tables import score_tables
from hailodds.verification.engine import accumulate, finish
from hailodds.verification.inputs import Data
from hailodds.verification.schemas import VerifyOptions
from tests.verification.helpers import assert_same, from_file, from_json, verify

SHARES = {"coin": 0.6, "golf_ball": 0.3, "baseball": 0.1}
STABLE = {"probabilities": None, "expected_size_mm": None, "p_severe_hail": None}


def record(chance):
    if chance is None:
        return STABLE | {"status": "stable"}
    return {"probabilities": SHARES, "expected_size_mm": 30, "p_severe_hail": chance}


RECORDS = list(map(record, [0.1, 0.2, 0.3, 0.4, 0.5, None, None]))
SIZES_MM = [0, 10, 20, 25.4, 50, 0, 30]
BRIER = (0.1**2 + 0.2**2 + 0.3**2 + 0.6**2 + 0.5**2 + 0 + 1) / 7


def frame_of(records, sizes_mm):
    shares = [{f"p_{k}": p for k, p in (each["probabilities"] or {}).items()} for each in records]
    figures = pd.DataFrame(records).drop(columns="probabilities")
    return pd.concat([pd.DataFrame(shares), figures], axis=1).assign(size=sizes_mm)


def test_occurrence_takes_every_case_and_sizes_only_those_with_hail():
    frame = frame_of(RECORDS, SIZES_MM)
    for report in (
        verify("prediction", RECORDS, SIZES_MM),
        from_json({"kind": "prediction", "forecasts": RECORDS, "observations": SIZES_MM}),
        from_file(frame.to_csv(index=False), kind="prediction", observations="size"),
        verify("prediction", None, "size", data=[frame[:2], frame[2:6], frame[6:]], resamples=9),
    ):
        assert report.severe_hail.scores["brier"].value == pytest.approx(BRIER)
        assert report.scores["bias"].value == pytest.approx(30 - (20 + 25.4 + 50) / 3)
        assert (report.n, report.n_dropped) == (3, 4)
        warnings = " ".join(report.warnings)
        assert "stable air in 2 cases, of which 1 had hail" in warnings
        assert "no hail of 19 mm or more in 3 rows" in warnings


def test_with_only_severe_hail_occurrence_is_not_scored():
    report = verify("prediction", RECORDS[:2], [30, 40])
    assert report.severe_hail is None
    assert "p_severe_hail is not scored, because every case" in " ".join(report.warnings)


def test_without_any_hail_only_occurrence_is_scored():
    report = verify("prediction", RECORDS[:2], [0, 0], resamples=10)
    assert (report.scores, report.n) == ({}, 0)
    assert report.severe_hail.scores["brier"].value == pytest.approx(0.025)
    assert "severe hail" in report_page(report)
    with pytest.raises(InputError, match="every case is left out"):
        verify("prediction", [{"probabilities": SHARES}], [0])


@pytest.mark.parametrize("role", ["forecasts", "systems"])
def test_a_stratum_may_lack_hail_or_have_nothing_else(role):
    given = {role: RECORDS if role == "forecasts" else {"a": RECORDS, "b": RECORDS}}
    by = ["none", "none", "mixed", "all", "all", "mixed", "mixed"]
    report = verify("prediction", **given, observations=SIZES_MM, reference=RECORDS, by=by)
    assert [stratum.n for stratum in report.strata.values()] == [2, 1, 0]
    assert any("by stratum" in table.title for table in score_tables(report))


def test_the_times_of_a_reply_make_days():
    records = [
        each | {"time": f"2024-05-{day}T21:00Z"} for day in range(10, 22) for each in RECORDS
    ]
    request = {"kind": "prediction", "forecasts": records, "observations": SIZES_MM * 12}
    assert "12 whole days" in from_json(request | {"resamples": 10}).conventions.bootstrap


def test_days_without_hail_do_not_make_enough_days_for_sizes():
    records = [record(0.2) | {"time": f"2024-05-{day}"} for day in range(10, 30)]
    report = verify("prediction", records, [30, 40, 50] + [0] * 17, resamples=10)
    assert report.scores["bias"].low is None
    assert "3 is too few" in " ".join(report.warnings)


def test_a_field_of_chances_is_scored_as_probabilities():
    units = {"forecasts": "percent", "observations": "mm"}
    report = verify("field", [[10, 40]], [[0, 30]], threshold=25.4, units=units)
    assert report.events["event"].scores["brier"].value == pytest.approx((0.1**2 + 0.6**2) / 2)
    assert "rmse" not in report.scores


@pytest.fixture(scope="module")
def rare():
    generator = np.random.default_rng(0)
    chances = 1 / (1 + np.exp(4.2 - 1.3 * generator.normal(size=6000)))
    return pd.DataFrame({"p": chances, "o": generator.random(6000) < chances})


def test_default_bins_follow_the_forecasts_of_a_rare_event(rare):
    whole = verify("binary", "p", "o", data=rare)
    assert max(whole.events["event"].refinement.frequency) < 0.3
    parts = np.array_split(rare.sort_values("p").to_numpy(float), 7)
    chunks = [pd.DataFrame(part, columns=["p", "o"]) for part in parts]
    assert_same(verify("binary", "p", "o", data=chunks), whole)
    asked = verify("binary", rare.p, rare.o, bins=10).events["event"].refinement
    assert asked.bin_low == pytest.approx(np.arange(10) / 10)


def test_scores_at_the_base_rate_stand_beside_those_at_the_cutoff(rare):
    report = verify("binary", rare.p, rare.o, resamples=20)
    base, yes = report.events["event"].at_base_rate, rare.p >= rare.o.mean()
    assert base.scores["pod"].value == pytest.approx(metrics.recall_score(rare.o, yes))
    assert base.scores["csi"].value == pytest.approx(metrics.jaccard_score(rare.o, yes))
    assert base.scores["pod"].low < base.scores["pod"].value < base.scores["pod"].high
    assert any("at the base rate" in table.title for table in score_tables(report))


def test_a_binary_forecast_has_brier_and_auc_among_its_own_scores(rare):
    report = verify("binary", rare.p, rare.o, reference=0.03)
    assert report.scores["auc"].value == pytest.approx(metrics.roc_auc_score(rare.o, rare.p))
    assert report.scores["brier"].value == pytest.approx(metrics.brier_score_loss(rare.o, rare.p))
    assert report.differences["brier"] == report.events["event"].differences["brier"]


def test_no_hail_is_scored_where_it_has_a_class_of_its_own():
    records = [{"probabilities": {"none": 0.8, "hail": 0.2}}] * 2
    report = verify("prediction", records, [0, 30], classes=["none", "hail"], edges=[5])
    assert (report.n, report.n_dropped) == (2, 0)
    assert report.events["hail"].scores["brier"].value == pytest.approx((0.2**2 + 0.8**2) / 2)


@pytest.mark.parametrize(("smallest_mm", "n"), [(0, 3), (6, 2), (19.05, 1), (None, 2)])
def test_sizes_are_scored_on_the_cases_that_a_model_speaks_of(smallest_mm, n):
    options = VerifyOptions(kind="prediction", classes=list(SHARES), edges=[35, 60])
    data = Data(forecasts=RECORDS[:3], observations=[0, 10, 20])
    statistics = accumulate(data, options.settling(smallest_size_mm=smallest_mm), Limits())
    assert finish(statistics, Limits()).n == n
