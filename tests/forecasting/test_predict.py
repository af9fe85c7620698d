"""The shipped models through the Python interface."""

import numpy as np
import pytest

import hailodds
from hailodds import InputError
from hailodds.models.priors import correct
from hailodds.models.registry import local_model
from tests.cases import DODGE_CITY, SOUNDING_FILE

MODELS = ["sars-mlp", "sars-lda", "sars-qda"]


def forecast(case=DODGE_CITY, **options):
    return hailodds.predict([case], **options)["forecasts"][0]


def test_correction_by_hand():
    # (0.5, 0.5) fitted on shares (0.8, 0.2) has a likelihood ratio of 1 : 4.
    corrected = correct(np.array([[0.5, 0.5]]), np.array([[0.5 / 0.8], [0.5 / 0.2]]))
    assert corrected[:, 0] == pytest.approx([0.2, 0.8])


def test_a_zero_prior_against_a_certain_posterior_is_not_nan():
    corrected = correct(np.array([[1.0, 0.0]]), np.array([[0.0], [2.0]]))
    assert corrected[:, 0].tolist() == [0, 1]


@pytest.mark.parametrize("model", MODELS)
def test_default_priors_are_bayes_rule_applied_to_the_training_posterior(model):
    fitted = hailodds.predict([DODGE_CITY], model=model, priors="training")
    reply = hailodds.predict([DODGE_CITY], model=model)
    weighted = np.array(
        [
            posterior * reply["priors"][name] / fitted["priors"][name]
            for name, posterior in fitted["forecasts"][0]["probabilities"].items()
        ]
    )
    probabilities = list(reply["forecasts"][0]["probabilities"].values())
    assert probabilities == pytest.approx(weighted / weighted.sum())
    # The shares of 3,851 station-days in SPC's reports.
    assert list(reply["priors"].values()) == pytest.approx([0.577, 0.311, 0.112], abs=1e-3)


@pytest.mark.parametrize("model", ["us-hail", *MODELS])
def test_sizes_never_contradict_probabilities(model):
    predictors = local_model(model).manifest.predictors
    random = np.random.default_rng(0)
    cases = [
        {each.name: random.uniform(each.minimum, each.maximum) for each in predictors}
        for _ in range(300)
    ] + [
        {p.name: random.uniform(p.training_minimum, p.training_maximum) for p in predictors}
        for _ in range(300)
    ]
    unstable = [case for case in cases if case["mucape"] >= 100]
    for each in hailodds.predict(unstable, model=model)["forecasts"]:
        coin, golf_ball, baseball = each["probabilities"].values()
        assert coin + golf_ball + baseball == pytest.approx(1)
        assert baseball - 1e-9 <= each["p_significant"] <= baseball + golf_ball + 1e-9
        assert (each["size_low_mm"] < 35) == (coin > 0.1)
        assert (each["size_high_mm"] >= 60) == (baseball > 0.1)


def test_size_follows_the_priors():
    only_coins = forecast(priors={"coin": 1, "golf_ball": 0, "baseball": 0})
    assert only_coins["size_high_mm"] < 35
    assert only_coins["p_significant"] == 0
    assert (
        forecast(priors="climatology")["expected_size_mm"]
        < forecast(priors="training")["expected_size_mm"]
    )


def test_other_units_give_the_same_forecast():
    case = DODGE_CITY | {"shear_0_6km": 19.4 * 3600 / 1852, "t500": 263.55}
    converted = forecast(case, units={"shear_0_6km": "kt", "t500": "K"})
    assert converted["probabilities"] == pytest.approx(forecast()["probabilities"])


@pytest.mark.parametrize("gap", [None, float("nan"), -999])
def test_a_missing_value_costs_only_its_own_case(gap):
    cases = [DODGE_CITY | {"shear_0_6km": gap}, DODGE_CITY]
    absent, whole = hailodds.predict(cases, missing=[-999])["forecasts"]
    assert (absent["probabilities"], absent["expected_size_mm"]) == (None, None)
    assert absent["warnings"] == ["shear_0_6km is missing"]
    assert whole["probabilities"] == pytest.approx(forecast()["probabilities"], abs=1e-6)


def test_an_unfamiliar_value_is_answered_with_a_warning():
    answer = forecast(DODGE_CITY | {"mucape": 12_000})
    assert answer["probabilities"] is not None
    assert answer["warnings"][0].startswith("mucape is above the training range")


def test_an_impossible_value_names_its_case_even_in_a_later_batch():
    cases = [DODGE_CITY] * 20_001 + [DODGE_CITY | {"id": "last", "mucape": -5}]
    with pytest.raises(InputError) as refusal:
        hailodds.predict(cases)
    (problem,) = refusal.value.problems
    assert (problem.index, problem.id, problem.field) == (20_001, "last", "mucape")


@pytest.mark.parametrize(
    ("priors", "message"),
    [
        ({"coin": 0.5, "golf_ball": 0.5}, "must name exactly the classes"),
        ({"coin": 50, "golf_ball": 30, "baseball": 20}, "fraction from 0 to 1"),
        ({"coin": 0.5, "golf_ball": 0.3, "baseball": 0.1}, "must sum to 1, not 0.9"),
    ],
)
def test_bad_priors_are_refused(priors, message):
    with pytest.raises(InputError, match=message):
        forecast(priors=priors)


def test_a_sounding_gives_the_forecast_of_its_predictors():
    (from_file,) = hailodds.predict_sounding(SOUNDING_FILE)["forecasts"]
    assert from_file["probabilities"] == forecast(from_file["predictors"])["probabilities"]


def test_changing_a_reply_does_not_change_the_model():
    hailodds.predict([DODGE_CITY])["priors"]["coin"] = 0
    assert hailodds.predict([DODGE_CITY])["priors"]["coin"] > 0.5


@pytest.mark.parametrize("name", [*MODELS, "sars-supercell"])
def test_a_case_alone_gets_what_it_gets_in_a_batch(name):
    model = local_model(name)
    values, priors = np.array(model.manifest.reference_cases.values[::10]), model.priors(None)
    alone = np.hstack([model.forecast(case[np.newaxis], priors).numbers for case in values])
    assert alone == pytest.approx(model.forecast(values, priors).numbers, abs=1e-4)
