"""What format 2 can serve, against hand calculations on graphs that are formulas."""

import json
import math
import shutil

import pytest

import hailodds
from hailodds import InputError
from hailodds.models.registry import local_model
from tests.cases import DODGE_CITY, ROOT
from tests.models.bundles import predictor, write_linear


def forecast(folder, case, **options):
    return hailodds.predict([case], model=folder, **options)["forecasts"][0]


def test_each_label_is_corrected_by_its_own_odds(tmp_path):
    shares = {"hail": 0.5, "wind": 0.8}
    write_linear(tmp_path, [[1, 1]], link="Sigmoid", task="multilabel", shares=shares)
    case = {"x": math.log(3)}  # odds of 3 for both labels
    assert forecast(tmp_path, case)["probabilities"] == pytest.approx({"hail": 0.75, "wind": 0.75})
    # Prior odds go from 1 to 1/9, and from 4 to 1: posterior odds of 1/3 and 3/4.
    moved = forecast(tmp_path, case, priors={"hail": 0.1, "wind": 0.5})
    assert moved["probabilities"] == pytest.approx({"hail": 1 / 4, "wind": 3 / 7})
    certain = forecast(tmp_path, {"x": 900}, priors={"hail": 0, "wind": 1})
    assert certain["probabilities"] == {"hail": 0, "wind": 1}


def test_a_regression_alone_spreads_its_size_by_its_past_errors(tmp_path):
    errors = {"residual_quantiles_mm": list(range(-10, 11, 2)), "smallest_size_mm": 19}
    write_linear(
        tmp_path, [[10]], output="size_mm", link="Identity", task="regression", shares={}, **errors
    )
    answer = forecast(tmp_path, {"x": 4.5}, exceed_mm=[19, 45, 60])
    sizes = [answer[f"{name}_mm"] for name in ("size_low", "expected_size", "size_high")]
    assert sizes == pytest.approx([37, 45, 53])
    assert answer["p_significant"] == pytest.approx(3 / 11)  # 51, 53 and 55 mm
    assert answer["p_exceed"] == pytest.approx([1, 6 / 11, 0])
    assert (answer["probabilities"], answer["most_likely"]) == ({}, None)
    assert forecast(tmp_path, {"x": 0})["expected_size_mm"] == 19
    with pytest.raises(InputError, match="priors: this model is a regression alone"):
        forecast(tmp_path, {"x": 1}, priors="training")


def test_a_category_reaches_the_graph_as_its_index(tmp_path):
    mode = predictor("mode", categories=["cell", "line", "cluster"])
    write_linear(tmp_path, [[0, math.log(2)]], predictors=[mode])
    for name, odds in [("cell", 1), (" Line", 2), ("cluster", 4)]:
        chance = forecast(tmp_path, {"mode": name})["probabilities"]["b"]
        assert chance == pytest.approx(odds / (1 + odds))
    assert forecast(tmp_path, {"mode": None})["status"] == "missing"
    with pytest.raises(InputError, match="mode: '1' is not one of cell, line, cluster"):
        forecast(tmp_path, {"mode": 1})


def test_a_gap_is_answered_only_where_the_graph_fills_it(tmp_path):
    predictors = [predictor("x", fills_missing=True), predictor("y")]
    write_linear(tmp_path, [[0, math.log(3)], [0, 0]], filled=True, predictors=predictors)
    answer = forecast(tmp_path, {"x": None, "y": 0})
    assert answer["probabilities"]["b"] == pytest.approx(0.75)
    assert (answer["status"], answer["warnings"]) == ("ok", ["x is missing, and was filled in"])
    assert forecast(tmp_path, {"x": 0, "y": None})["probabilities"] is None


def test_a_class_called_significant_has_a_column_of_its_own(tmp_path):
    folder = shutil.copytree(ROOT / "tests/fixtures/bundles/v1-sizes", tmp_path / "mine")
    text = (folder / "manifest.json").read_text()
    last = json.loads(text)["classes"][-1]
    (folder / "manifest.json").write_text(text.replace(f'"{last}"', '"significant"'))
    names = local_model(str(folder)).output_names
    assert (names[-5], names[-1]) == ("p_class_significant", "p_significant")


def test_the_chance_of_any_size_agrees_with_the_classes():
    answer = forecast("sars-mlp", DODGE_CITY, exceed_mm=[19, 35, 50.8, 60, 300])
    coin, _, baseball = answer["probabilities"].values()
    assert answer["p_exceed"] == pytest.approx([1, 1 - coin, answer["p_significant"], baseball, 0])


def test_the_chances_of_exceeding_add_up_to_the_expected_size():
    # E[size] = ∫ P(size ≥ s) ds, here in steps of 0.1 mm.
    sizes_mm = [(step + 0.5) / 10 for step in range(2000)]
    parts = (sizes_mm[start : start + 20] for start in range(0, 2000, 20))
    answers = [forecast("sars-mlp", DODGE_CITY, exceed_mm=part) for part in parts]
    integral_mm = sum(sum(answer["p_exceed"]) for answer in answers) / 10
    assert integral_mm == pytest.approx(answers[0]["expected_size_mm"], abs=0.05)


def test_a_model_of_labels_has_no_size_to_exceed(tmp_path):
    with pytest.raises(InputError, match=r"exceed_mm: .* has no sizes"):
        forecast(write_linear(tmp_path, [[0, 1]]), {"x": 1}, exceed_mm=[20])


@pytest.mark.parametrize(
    ("mucape", "status"), [(0, "stable"), (99.9, "stable"), (100, "ok"), (None, "missing")]
)
def test_stable_air_is_marked_and_has_no_figures(mucape, status):
    answer = forecast("sars-mlp", DODGE_CITY | {"mucape": mucape})
    assert answer["status"] == status
    assert (answer["expected_size_mm"] is None) == (status != "ok")
