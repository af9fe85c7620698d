"""Contributions against Shapley's own formula, and analogs against scikit-learn."""

import itertools
import math

import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

import hailodds
from hailodds import InputError
from hailodds.models.registry import local_model
from tests.cases import DODGE_CITY, ROOT
from tests.models.bundles import write_linear


def explained(case=DODGE_CITY, **options):
    return hailodds.predict([case], explain=True, **options)["forecasts"][0]


def test_a_linear_models_contributions_are_its_terms_about_the_mean(tmp_path):
    cases = {"values": [[1, 2], [3, 4], [5, 9]], "sizes_mm": [20, 30, 40], "are_analogs": True}
    regression = {"task": "regression", "shares": {}, "residual_quantiles_mm": [0]}
    write_linear(
        tmp_path,
        [[2], [10]],
        output="size_mm",
        link="Identity",
        reference_cases=cases,
        **regression,
    )
    answer = explained({"x": 4, "y": 3}, model=tmp_path)
    assert answer["baseline_size_mm"] == pytest.approx(2 * 3 + 10 * 5)
    assert answer["contributions_mm"] == pytest.approx({"x": 2 * (4 - 3), "y": 10 * (3 - 5)})
    assert [analog["size_mm"] for analog in answer["analogs"]] == [30, 20, 40]


def test_contributions_are_the_sum_over_every_coalition():
    model = local_model("sars-mlp")
    names, training = model.predictor_names, np.array(model.manifest.reference_cases.values)
    case = np.array([DODGE_CITY[name] for name in names])
    worth_mm = {
        members: model.forecast(np.where(members, case, training), model.priors(None))
        .numbers[len(model.classes)]
        .mean()
        for members in itertools.product([False, True], repeat=len(names))
    }
    exact_mm = dict.fromkeys(names, 0)
    for members, without_mm in worth_mm.items():
        for place in np.flatnonzero(~np.array(members)):
            gain_mm = worth_mm[(*members[:place], True, *members[place + 1 :])] - without_mm
            exact_mm[names[place]] += gain_mm / len(names) / math.comb(len(names) - 1, sum(members))
    answer = explained(model="sars-mlp")
    assert answer["baseline_size_mm"] == pytest.approx(worth_mm[(False,) * len(names)])
    assert answer["contributions_mm"] == pytest.approx(exact_mm, abs=0.15)


@pytest.mark.parametrize("model", ["sars-mlp", "sars-lda", "sars-qda", "sars-supercell"])
@pytest.mark.parametrize("priors", [None, "training", "local"])
def test_contributions_add_up_under_any_priors(model, priors):
    place = {"latitude": 35.2, "longitude": -101.7, "time": "2024-05-21"}
    answer = explained(DODGE_CITY | place, model=model, priors=priors)
    total_mm = answer["baseline_size_mm"] + sum(answer["contributions_mm"].values())
    assert total_mm == pytest.approx(answer["expected_size_mm"], abs=1e-4)


def test_analogs_are_the_nearest_standardised_cases():
    model = local_model("sars-mlp")
    cases = model.manifest.reference_cases
    scaler = StandardScaler().fit(cases.values)
    case = scaler.transform([[DODGE_CITY[name] for name in model.predictor_names]])
    distances, rows = NearestNeighbors().fit(scaler.transform(cases.values)).kneighbors(case, 10)
    analogs = explained()["analogs"]
    assert [each["id"] for each in analogs] == [cases.ids[row] for row in rows[0]]
    assert [each["distance"] for each in analogs] == pytest.approx(distances[0] / 3, abs=1e-3)
    # The example is itself in SARS, with 6 in of hail.
    first = analogs[0]
    assert (first["station"], first["time"][:10], first["size_mm"]) == ("DDC", "1995-05-23", 152.4)


def test_a_case_with_no_forecast_has_no_explanation():
    answer = explained(DODGE_CITY | {"mucape": None})
    assert (answer["contributions_mm"], answer["analogs"]) == (None, None)


def test_a_bundle_without_its_cases_says_so():
    folder = ROOT / "tests/fixtures/bundles/v1-sizes"
    with pytest.raises(InputError, match=r"explain: .* holds no training cases"):
        explained(local_model(str(folder)).manifest.example, model=folder)
