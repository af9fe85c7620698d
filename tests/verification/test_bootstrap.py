"""The bootstrap, against standard errors that theory gives; and the budget that bounds it."""

import numpy as np
import pytest
from scipy import stats

import hailodds
from hailodds.errors import TooLargeError
from hailodds.verification import bootstrap
from hailodds.verification.scores import SCORES
from tests.verification.helpers import (
    CASE_KINDS,
    assert_same,
    binary,
    from_json,
    request_of,
    three_classes,
    values,
    verify,
)

PROBABILITIES, CODES = three_classes(0, 400)
FORECAST, OCCURRED = PROBABILITIES[:, 0], CODES == 0


@pytest.mark.parametrize("kind", CASE_KINDS)
def test_every_score_has_an_interval_by_default(kind):
    report = hailodds.verify(**request_of(kind, size=400) | {"reference": None})
    assert report.conventions.resamples == 1000
    for scored in (report, *report.events.values()):
        for name, score in scored.scores.items():
            if score.value is not None:
                assert score.standard_error >= 0, name
                assert score.low <= score.value <= score.high, name


def test_curves_have_error_bars_of_binomial_width():
    event = binary(FORECAST, OCCURRED, resamples=1000, bins=2)
    frequency, roc = event.reliability.observed_frequency, event.roc
    for band, point, cases in (
        (frequency, 0, event.refinement.count[0]),
        (roc.pod, 100, OCCURRED.sum()),
        (roc.false_alarm_rate, 100, (~OCCURRED).sum()),
    ):
        error = np.sqrt(band.value[point] * (1 - band.value[point]) / cases)
        assert band.high[point] - band.low[point] == pytest.approx(2 * 1.96 * error, rel=0.12)


@pytest.mark.parametrize(("size", "confidence"), [(12, 0.9), (400, 0.95), (400, 0.5)])
def test_the_interval_of_a_mean_is_students(size, confidence):
    errors = stats.norm.ppf((np.arange(size) + 0.5) / size)
    options = {"resamples": 5000, "confidence": confidence}
    bias = verify("continuous", errors, np.zeros(size), **options).scores["bias"]
    expected = stats.ttest_1samp(errors, 0).confidence_interval(confidence)
    assert bias.high - bias.low == pytest.approx(expected.high - expected.low, rel=0.05)


def test_the_error_of_auc_is_delongs():
    outranks = FORECAST[OCCURRED, np.newaxis] > FORECAST[~OCCURRED]
    variance = sum(outranks.mean(axis).var() / outranks.shape[1 - axis] for axis in (0, 1))
    auc = binary(FORECAST, OCCURRED, resamples=1000).scores["auc"]
    assert auc.standard_error == pytest.approx(np.sqrt(variance), rel=0.08)


@pytest.mark.parametrize("scale", [1, 10**9])
def test_a_table_is_resampled_from_its_counts(scale):
    counts = np.array([[60, 10], [10, 20]]) * scale
    accuracy = verify("table", counts=counts, classes=["n", "y"], resamples=1000).scores["accuracy"]
    assert accuracy.standard_error == pytest.approx(np.sqrt(0.8 * 0.2 / counts.sum()), rel=0.08)


def test_differences_are_paired():
    second = (FORECAST + 0.02).clip(0, 1)
    event = binary(FORECAST, OCCURRED, reference=second, resamples=1000)
    gaps = (FORECAST - OCCURRED) ** 2 - (second - OCCURRED) ** 2
    difference = event.differences["brier"]
    assert difference.value == pytest.approx(gaps.mean())
    assert difference.standard_error == pytest.approx(stats.sem(gaps), rel=0.08)
    assert difference.standard_error < event.scores["brier"].standard_error / 5


@pytest.mark.parametrize("kind", CASE_KINDS)
def test_the_reference_is_scored_as_a_forecast_is(kind):
    request = request_of(kind)
    report = verify(**request)
    alone = verify(**request | {"forecasts": request["reference"], "reference": None})
    skills = {"rpss": "rps", "mse_skill": "mse", "brier_skill": "brier"}
    pairs = zip((report, *report.events.values()), (alone, *alone.events.values()), strict=True)
    for both, single in pairs:
        own, other = values(both.scores), values(single.scores)
        for name in own.keys() & skills:
            assert own[name] == pytest.approx(1 - own[skills[name]] / other[skills[name]])
            other[name] = 0
        assert values(both.reference_scores) == pytest.approx(other)
        for name, difference in values(both.differences).items():
            defined = None not in (own[name], other[name])
            assert difference == (pytest.approx(own[name] - other[name]) if defined else None)


def test_a_fixed_climatology_may_be_a_list_or_a_mapping():
    request = request_of("multiclass")
    climatology = {"heavy": 0.2, "none": 0.5, "light": 0.3}
    repeated = verify(**request | {"reference": [[0.5, 0.3, 0.2]] * 120})
    for reference in (climatology, [0.5, 0.3, 0.2]):
        report = verify(**request | {"reference": reference})
        assert_same(report, repeated, ignoring=("conventions",))


def test_copies_of_a_case_add_nothing_when_they_share_a_block():
    def error(copies, **options):
        cases = np.repeat(FORECAST, copies), np.repeat(OCCURRED, copies)
        return binary(*cases, resamples=500, **options).scores["brier"].standard_error

    assert error(4) == pytest.approx(error(1) / 2, rel=0.12)
    assert error(4, blocks=np.repeat(np.arange(400), 4)) == pytest.approx(error(1), rel=0.12)


def test_whole_weights_are_counts_unless_told_otherwise():
    counts, importance = (
        verify("binary", FORECAST, OCCURRED, weights=[100] * 400, resamples=500, weighting=meaning)
        for meaning in (None, "importance")
    )
    ratio = importance.scores["rps"].standard_error / counts.scores["rps"].standard_error
    assert ratio == pytest.approx(10, rel=0.12)
    assert "counts of 40,000 cases" in counts.warnings[0]
    assert not importance.warnings


# In a large sample, the resamples tell apart only a few hundred of the probabilities.
@pytest.mark.parametrize(("size", "tolerance"), [(400, 1e-6), (4800, 0.1)])
def test_each_resample_is_scored_as_a_sample_with_those_weights_would_be(size, tolerance):
    probabilities, codes = three_classes(0, size)
    days, resamples = np.arange(size) % 40, 30

    def scores(**options):
        event = binary(probabilities[:, 0], codes == 0, bins=4, cost_loss=0.4, **options)
        return event.scores | {"best value": event.economic_value.best.value}

    times_drawn = bootstrap.Resampler(np.ones(40), resamples=resamples, seed=0).totals(np.eye(40))
    sample, *alone = (values(scores(weights=times[days])) for times in times_drawn)
    for name, score in scores(blocks=days + 10, resamples=resamples).items():
        draws = np.array([each[name] for each in alone])
        if name in SCORES and SCORES[name].recentred:
            draws = np.maximum(draws - np.median(draws) + score.value, 0)
        assert score.value == pytest.approx(sample[name]), name
        assert score.standard_error == pytest.approx(draws.std(ddof=1), rel=tolerance), name


def test_one_request_has_one_answer_and_the_seed_changes_it():
    first, again, other = (binary(FORECAST, OCCURRED, resamples=50, seed=s) for s in (0, 0, 1))
    assert first == again
    assert first.scores["auc"].low != other.scores["auc"].low


def test_resamples_that_are_too_many_to_keep_are_drawn_alike_each_time():
    column = np.random.default_rng(0).normal(size=(5000, 1))
    many, few = (bootstrap.Resampler(np.ones(5000), resamples=n, seed=0) for n in (3400, 30))
    totals = many.totals(column)
    assert np.array_equal(many.totals(column), totals)
    assert totals[:31] == pytest.approx(few.totals(column))


def test_one_block_gives_no_interval():
    report = verify("binary", FORECAST, OCCURRED, blocks=["May 3"] * 400, resamples=50)
    assert report.scores["rps"].low is None
    assert "only one case or block" in report.warnings[0]


def test_an_interval_that_rests_on_few_resamples_is_flagged():
    report = verify("binary", [0.9] + [0.1] * 39, [1] + [0] * 39, resamples=100)
    assert "event auc" in report.warnings[0]


BINARY = {"kind": "binary", "forecasts": FORECAST.tolist(), "observations": OCCURRED.tolist()}
COST = 2 * (400 + bootstrap.EVENT_OVERHEAD_CASES)


@pytest.mark.parametrize(
    ("fitting", "used", "warning"),
    [(300, 300, None), (60, 60, "ends of intervals are rough"), (39, 0, "no intervals")],
)
def test_the_default_number_of_resamples_shrinks_to_the_budget(fitting, used, warning):
    report = from_json(BINARY, resample_budget=fitting * COST)
    assert report.conventions.resamples == used
    assert warning in report.warnings[0] if warning else not report.warnings


def test_a_request_past_the_budget_is_told_the_largest_that_fits():
    with pytest.raises(TooLargeError, match="largest number that fits is 60 "):
        from_json(BINARY | {"resamples": 61}, resample_budget=60 * COST)
    report = from_json(BINARY | {"resamples": 60}, resample_budget=60 * COST)
    assert report.conventions.resamples == 60


@pytest.mark.parametrize("sign", [1, -1])
def test_the_long_tail_of_a_skewed_mean_ends_where_scipys_bca_does(sign):
    errors = sign * np.random.default_rng(5).lognormal(size=150)
    asked = {"forecasts": errors, "observations": 0 * errors, "resamples": 10_000}
    bias = hailodds.verify(kind="continuous", **asked).scores["bias"]
    bca, plain = (
        stats.bootstrap([errors], np.mean, method=method, rng=0).confidence_interval[::sign]
        for method in ("BCa", "percentile")
    )
    short, long = (bias.low, bias.high)[::sign]
    assert abs(long - bca[1]) < abs(long - plain[1]) / 2
    assert short == pytest.approx(plain[0], abs=0.15 * bias.standard_error)


def test_an_interval_holds_its_estimate_even_if_every_resample_is_higher():
    """By hand: each day's event outranks its own non-event and the earlier days', 55 of 100."""
    report = hailodds.verify(
        kind="binary",
        forecasts=[case / 20 for case in range(20)],
        observations=[0, 1] * 10,
        blocks=[case // 2 for case in range(20)],
    )
    auc = report.events["event"].scores["auc"]
    assert auc.low == auc.value == pytest.approx(0.55)
