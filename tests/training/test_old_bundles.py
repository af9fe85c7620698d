"""Bundles of each format version must load, and answer the same, in every later release.

Never regenerate the fixtures. The answers are those of the release that wrote them.
"""

from pathlib import Path

import pytest

import hailodds
from tests.training.helpers import unexplained_mm

BUNDLES = Path(__file__).parents[1] / "fixtures" / "bundles"


def test_version_1_with_sizes():
    case = {"mucape": 3000, "shear_0_6km": 20}
    forecast = hailodds.predict([case], model=BUNDLES / "v1-sizes")["forecasts"][0]
    expected = {"coin": 0.33026, "golf_ball": 0.40124, "baseball": 0.26850}
    assert forecast["probabilities"] == pytest.approx(expected, abs=1e-4)
    assert forecast["p_significant"] == pytest.approx(0.37477, abs=1e-4)
    sizes = [forecast[name] for name in ("size_low_mm", "expected_size_mm", "size_high_mm")]
    assert sizes == pytest.approx([19.05, 46.97, 69.85], abs=0.01)


def test_version_1_with_labels_only():
    case = {"alcohol": 13, "flavanoids": 2}
    forecast = hailodds.predict([case], model=BUNDLES / "v1-labels")["forecasts"][0]
    expected = {"0": 0.10142, "1": 0.82121, "2": 0.07737}
    assert forecast["probabilities"] == pytest.approx(expected, abs=1e-4)
    assert "expected_size_mm" not in forecast


def test_version_2_with_a_category_a_gap_and_named_priors():
    case = {"mucape": 3000, "shear_0_6km": 20, "t500": None, "season": "spring"}
    forecast = hailodds.predict([case], model=BUNDLES / "v2-sizes", priors="plains")["forecasts"][0]
    expected = {"coin": 0.34206, "golf_ball": 0.36870, "baseball": 0.28925}
    assert forecast["probabilities"] == pytest.approx(expected, abs=1e-4)
    assert forecast["expected_size_mm"] == pytest.approx(47.86, abs=0.01)
    assert unexplained_mm(BUNDLES / "v2-sizes", [case]) < 0.01


def test_version_2_with_labels_that_occur_together():
    case = {"mucape": 3000, "shear_0_6km": 20}
    forecast = hailodds.predict([case], model=BUNDLES / "v2-multilabel")["forecasts"][0]
    expected = {"two_inch": 0.34720, "giant": 0.01282}
    assert forecast["probabilities"] == pytest.approx(expected, abs=1e-4)


def test_version_2_with_a_regression_alone():
    case = {"mucape": 3000, "shear_0_6km": 20}
    forecast = hailodds.predict([case], model=BUNDLES / "v2-regression")["forecasts"][0]
    sizes = [forecast[name] for name in ("size_low_mm", "expected_size_mm", "size_high_mm")]
    assert sizes == pytest.approx([35.39, 62.45, 88.98], abs=0.01)
    assert forecast["p_significant"] == pytest.approx(0.695)
