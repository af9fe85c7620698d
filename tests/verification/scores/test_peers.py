"""Seeded random forecasts, against scikit-learn, scores and textbook definitions."""

import numpy as np
import pytest
import scores as peer
import xarray as xr
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.isotonic import IsotonicRegression

from tests.verification.helpers import CLASSES, binary, request_of, three_classes, values, verify


@pytest.fixture(params=[(seed, decimals) for seed in range(3) for decimals in (1, 2, 3, None)])
def sample(request):
    """Probabilities with many ties, some or none; the classes that occurred; and weights."""
    seed, decimals = request.param
    probabilities, codes = three_classes(seed, 600, decimals)
    generator = np.random.default_rng(seed)
    weights = [np.ones(600), generator.integers(4, size=600), generator.exponential(size=600)][seed]
    return probabilities, codes, weights


@pytest.fixture
def one_event(sample):
    probabilities, codes, weights = sample
    return probabilities[:, 0], (codes == 0).astype(int), weights


def averages(observed, forecast, weights):
    for average in ("micro", "macro"):
        found = metrics.precision_recall_fscore_support(
            observed, forecast, average=average, sample_weight=weights
        )
        names = (f"{name}_{average}" for name in ("precision", "recall", "f1"))
        yield from zip(names, found[:3], strict=True)


def assert_agree(scores, expected):
    assert {name: scores[name].value for name in expected} == pytest.approx(expected, abs=1e-11)


def test_class_scores_agree_with_scikit_learn(sample):
    probabilities, codes, weights = sample
    report = verify("multiclass", probabilities, codes, weights=weights)
    likeliest, weighted = probabilities.argmax(axis=1), {"sample_weight": weights}
    assert np.array(report.table) == pytest.approx(
        metrics.confusion_matrix(codes, likeliest, **weighted)
    )
    expected = {
        "accuracy": metrics.accuracy_score(codes, likeliest, **weighted),
        "misclassification_rate": metrics.zero_one_loss(codes, likeliest, **weighted),
        "heidke": metrics.cohen_kappa_score(codes, likeliest, **weighted),
        "log_score": metrics.log_loss(codes, probabilities, **weighted),
    }
    assert_agree(report.scores, expected | dict(averages(codes, likeliest, weights)))
    for code, event in enumerate(report.events.values()):
        arguments = (codes == code, probabilities[:, code])
        expected = {
            "auc": metrics.roc_auc_score(*arguments, **weighted),
            "brier": metrics.brier_score_loss(*arguments, **weighted),
            "brier_skill": metrics.d2_brier_score(*arguments, **weighted),
            "log_score": metrics.log_loss(*arguments, **weighted),
            "f1": metrics.f1_score(codes == code, likeliest == code, **weighted),
        }
        assert_agree(event.scores, expected)


def test_rps_is_the_mean_brier_score_of_the_cumulative_events(sample):
    probabilities, codes, weights = sample
    cuts = [(codes <= cut, probabilities[:, : cut + 1].sum(axis=1).clip(0, 1)) for cut in (0, 1)]
    rps = np.mean([metrics.brier_score_loss(*cut, sample_weight=weights) for cut in cuts])
    base_rates = np.array([np.average(occurred, weights=weights) for occurred, _ in cuts])
    report = verify("multiclass", probabilities, codes, weights=weights)
    assert_agree(report.scores, {"rps": rps, "rpss": 1 - rps / np.mean(base_rates - base_rates**2)})


@pytest.mark.parametrize("size", [2, 3, 4, 7])
def test_gerrity_and_peirce_follow_their_textbook_forms(size):
    counts = np.random.default_rng(size).integers(1, 50, (size, size))
    joint = counts / counts.sum()
    observed, forecast = joint.sum(axis=1), joint.sum(axis=0)
    odds = 1 / observed.cumsum()[:-1] - 1
    rewards = np.empty((size, size))
    for i, j in zip(*np.triu_indices(size), strict=True):
        rewards[i, j] = rewards[j, i] = (1 / odds[:i]).sum() - (j - i) + odds[j:].sum()
    expected = {
        "gerrity": (joint * rewards).sum() / (size - 1),
        "peirce": (np.trace(joint) - observed @ forecast) / (1 - observed @ observed),
    }
    assert_agree(verify("table", counts=counts, classes=list("abcdefg"[:size])).scores, expected)


@pytest.mark.parametrize("seed", range(4))
def test_yes_no_scores_agree_with_scores(seed):
    probabilities, codes = three_classes(seed)
    forecast, occurred = probabilities[:, 0], codes == 0
    table = peer.categorical.BinaryContingencyManager(
        xr.DataArray(1.0 * (forecast >= 0.4)), xr.DataArray(1.0 * occurred)
    )
    same = ("false_alarm_rate", "false_alarm_ratio", "specificity", "precision", "frequency_bias")
    their_names = {name: name for name in (*same, "odds_ratio")} | {
        "pod": "probability_of_detection",
        "f1": "f1_score",
        "csi": "critical_success_index",
        "ets": "equitable_threat_score",
        "heidke": "heidke_skill_score",
        "peirce": "peirce_skill_score",
        "sedi": "symmetric_extremal_dependence_index",
    }
    expected = {ours: float(getattr(table, theirs)()) for ours, theirs in their_names.items()}
    assert_agree(binary(forecast, occurred, cutoff=0.4).scores, expected)


def test_probability_scores_and_economic_value_agree_with_scores(one_event):
    forecast, occurred, weights = one_event
    event = binary(forecast, occurred, weights=weights, cost_loss=0.333)
    arrays = [xr.DataArray(forecast), xr.DataArray(occurred)]
    weighted = {"weights": xr.DataArray(weights)}
    expected = {
        "brier": float(peer.probability.brier_score(*arrays, **weighted)),
        "auc": float(peer.probability.roc_auc(*arrays, **weighted)),
    }
    assert_agree(event.scores, expected)

    ours = event.economic_value
    cutoffs = np.union1d(forecast, [*ours.cost_loss, 1]).tolist()
    value = peer.probability.relative_economic_value(
        *arrays, cost_loss_ratios=ours.cost_loss, probability_thresholds=cutoffs, **weighted
    )
    face_value = [value.sel(probability_threshold=r, cost_loss_ratio=r) for r in ours.cost_loss]
    assert ours.yes_no == pytest.approx(value.sel(probability_threshold=0.5).values)
    assert ours.face_value == pytest.approx(np.array(face_value))
    assert ours.potential == pytest.approx(value.max("probability_threshold").values, abs=1e-9)
    for_user = value.sel(cost_loss_ratio=0.333)
    assert ours.best.value.value == pytest.approx(float(for_user.max()))
    at_best = for_user.sel(probability_threshold=ours.best.cutoff, method="nearest")
    assert ours.best.value.value == pytest.approx(float(at_best))


def test_roc_points_lie_on_the_curve_of_scikit_learn(one_event):
    forecast, occurred, weights = one_event
    roc = binary(forecast, occurred, weights=weights).roc
    rates, pods, cutoffs = metrics.roc_curve(
        occurred, forecast.round(14), sample_weight=weights, drop_intermediate=False
    )
    places = [0] + [cutoffs.tolist().index(cutoff) for cutoff in roc.cutoff[1:]]
    assert roc.false_alarm_rate.value == pytest.approx(rates[places])
    assert roc.pod.value == pytest.approx(pods[places])
    assert (roc.false_alarm_rate.value[-1], roc.pod.value[-1]) == (1, 1)


def test_a_long_curve_is_thinned_evenly_while_auc_stays_exact():
    probabilities, codes = three_classes(0, 20_000)
    event = binary(probabilities[:, 0], codes == 0)
    steps = np.diff(event.roc.pod.value) + np.diff(event.roc.false_alarm_rate.value)
    assert len(event.roc.cutoff) == 200
    assert steps.max() < 0.011
    assert_agree(event.scores, {"auc": metrics.roc_auc_score(codes == 0, probabilities[:, 0])})


def test_corp_agrees_with_isotonic_regression(one_event):
    forecast, occurred, weights = one_event
    event = binary(forecast, occurred, weights=weights)
    fit = IsotonicRegression(out_of_bounds="clip").fit(forecast.round(14), occurred, weights)
    curve = event.reliability.isotonic
    assert curve.observed_frequency.value == pytest.approx(fit.predict(curve.forecast))
    calibrated = np.average((fit.predict(forecast.round(14)) - occurred) ** 2, weights=weights)
    ours = values(event.scores)
    assert ours["corp_miscalibration"] == pytest.approx(ours["brier"] - calibrated)
    assert ours["corp_discrimination"] == pytest.approx(ours["brier_uncertainty"] - calibrated)


@pytest.mark.parametrize("bins", [None, 1, 7, [0, 0.05, 0.4, 1]])
def test_decompositions_add_up(one_event, bins):
    forecast, occurred, weights = one_event
    event = binary(forecast, occurred, weights=weights, bins=bins)
    score = values(event.scores)
    # The within-bin term of Stephenson, Coelho and Jolliffe (2008), worked out on its own.
    index = np.searchsorted(event.refinement.bin_low, forecast.round(14), "right") - 1
    off_mean = forecast - np.array(event.reliability.mean_forecast, dtype=float)[index]
    terms = np.nan_to_num(off_mean**2 - 2 * off_mean * occurred)
    assert score["brier_within_bin"] == pytest.approx(np.average(terms, weights=weights), abs=1e-12)
    binned = score["brier_reliability"] - score["brier_resolution"] + score["brier_within_bin"]
    corp = score["corp_miscalibration"] - score["corp_discrimination"]
    assert [binned, corp] == pytest.approx(
        [score["brier"] - score["brier_uncertainty"]] * 2, abs=1e-14
    )


def test_binned_curves_agree_with_scikit_learn_and_numpy():
    probabilities, codes = three_classes(0, 3000)
    forecast, occurred = probabilities[:, 0], codes == 0
    event = verify("multiclass", probabilities, codes).events["0"]
    frequency, mean = calibration_curve(occurred, forecast, n_bins=10)
    reliability, climatology = event.reliability, occurred.mean()
    assert reliability.observed_frequency.value == pytest.approx(frequency)
    assert reliability.mean_forecast == pytest.approx(mean)
    assert reliability.no_skill == pytest.approx((mean + climatology) / 2)
    beyond_no_skill = (frequency - (mean + climatology) / 2) * (mean - climatology) > 0
    assert reliability.adds_skill == beyond_no_skill.tolist()
    assert event.refinement.count == np.histogram(forecast, 10, (0, 1))[0].tolist()
    assert list(event.discrimination) == ["0", "1", "2"]
    for code, shares in enumerate(event.discrimination.values()):
        counts = np.histogram(forecast[codes == code], 10, (0, 1))[0]
        assert shares == pytest.approx(counts / counts.sum())


@pytest.mark.parametrize("seed", range(4))
def test_value_scores_agree_with_both(seed):
    generator = np.random.default_rng(seed)
    observed = generator.normal(280, 8, 200)
    forecast, weights = observed + generator.normal(1, 4, 200), generator.random(200)
    arrays = [xr.DataArray(forecast), xr.DataArray(observed)]
    their_names = {"bias": "additive_bias", "mae": "mae", "mse": "mse", "rmse": "rmse"}
    expected = {
        ours: float(getattr(peer.continuous, theirs)(*arrays, weights=xr.DataArray(weights)))
        for ours, theirs in their_names.items()
    }
    covariance = np.cov(forecast, observed, aweights=weights)
    expected["correlation"] = covariance[0, 1] / np.sqrt(covariance.diagonal().prod())
    expected["mse_skill"] = metrics.r2_score(observed, forecast, sample_weight=weights)
    report = verify("continuous", forecast, observed, weights=weights)
    assert_agree(report.scores, expected)
    joint = np.histogram2d(observed, forecast, [report.joint.edges] * 2, weights=weights)[0]
    assert np.array(report.joint.counts) == pytest.approx(joint)


def test_multilabel_scores_agree_with_scikit_learn(sample):
    probabilities, _, weights = sample
    occurred = np.random.default_rng(0).random(probabilities.shape) < probabilities
    report = verify("multilabel", probabilities, occurred, classes=CLASSES, weights=weights)
    yes = probabilities >= 0.5
    expected = {
        "accuracy": metrics.accuracy_score(occurred, yes, sample_weight=weights),
        "hamming_loss": metrics.hamming_loss(occurred, yes, sample_weight=weights),
    }
    assert_agree(report.scores, expected | dict(averages(occurred, yes, weights)))
    aucs = metrics.roc_auc_score(occurred, probabilities, average=None, sample_weight=weights)
    assert [event.scores["auc"].value for event in report.events.values()] == pytest.approx(aucs)


def test_a_prediction_is_scored_as_classes_sizes_and_significant_hail():
    request = request_of("prediction") | {"reference": None}
    report = verify(**request)
    records, sizes_mm = request["forecasts"], np.array(request["observations"])
    expected_mm = np.array([record["expected_size_mm"] for record in records])
    rows = np.array([list(record["probabilities"].values()) for record in records])
    expected = {
        "mae": metrics.mean_absolute_error(sizes_mm, expected_mm),
        "interval_coverage": np.mean(np.abs(sizes_mm - expected_mm) <= 15),
        "log_score": metrics.log_loss(np.digitize(sizes_mm, [35, 60]), rows),
    }
    assert_agree(report.scores, expected)
    brier = metrics.brier_score_loss(sizes_mm >= 50.8, rows[:, 2])
    assert_agree(report.significant.scores, {"brier": brier})
