"""Thresholds and operators, and what a reply says without being asked."""

import numpy as np
import pytest

from hailodds import InputError
from hailodds.verification.engine import finish
from hailodds.verification.results import Sources
from tests.verification.helpers import (
    LIMITS,
    accumulated,
    request_of,
    three_classes,
    values,
    verify,
)


@pytest.mark.parametrize(("operator", "events"), [(">=", 3), (">", 1), ("<", 1), ("<=", 3)])
def test_each_operator_counts_its_events(operator, events):
    sizes = [0.1, 0.1 + 0.2, 0.3, 0.5]
    report = verify("continuous", sizes, sizes, threshold=0.3, operator=operator)
    assert report.events["event"].table.hits == events


@pytest.mark.parametrize("kind", ["continuous", "ensemble"])
def test_a_list_of_thresholds_gives_each_ones_event(kind):
    request = request_of(kind) | {"edges": None, "operator": "<="}
    thresholds = np.quantile(request["observations"], [0.3, 0.7]).round(1).tolist()
    report = verify(**request | {"threshold": thresholds})
    for threshold in thresholds:
        alone = verify(**request | {"threshold": threshold}).events["event"]
        assert values(report.events[f"<={threshold:g}"].scores) == pytest.approx(
            values(alone.scores)
        )


def test_binary_takes_a_probability_for_each_threshold():
    report = verify("binary", [[0.9, 0.4], [0.3, 0.1]], [30, 10], threshold=[25, 50])
    briers = [event.scores["brier"].value for event in report.events.values()]
    assert briers == pytest.approx([(0.01 + 0.09) / 2, (0.16 + 0.01) / 2])


def test_dropped_cases_are_counted_by_column_and_cause():
    request = {
        "kind": "multiclass",
        "forecasts": [[0.5, 0.5], [0.5, None], [0.5, 0.5], [0.5, 0.5], [0.5, 0.5]],
        "observations": [0, 1, -999, 1, 0],
        "by": ["NA", "NA", "NA", None, " "],
        "missing": [-999],
        "sources": Sources(
            columns={"forecasts": ["p_0", "p_1"], "observations": ["obs"], "by": ["area"]}
        ),
    }
    report = finish(accumulated(request | {"resamples": 0}), LIMITS)
    assert list(report.strata) == ["NA"]
    assert report.warnings[0] == (
        "dropped 4 of 5 cases: forecasts (column p_1) has no value in 1 row; observations (column "
        "obs) is -999, which stands for missing, in 1 row; by (column area) has no value in 2 rows"
    )


@pytest.mark.parametrize("field", ["observations", "by", "blocks"])
def test_a_long_label_is_refused_by_row(field):
    request = {"forecasts": ["a", "b"], "observations": ["a", "b"], field: ["a", "b" * 201]}
    with pytest.raises(InputError, match=f"row 2 .* {field}: .* 200 characters"):
        verify("categorical", **request)


def test_a_class_named_significant_is_not_significant_hail():
    forecast = {"probabilities": {"small": 0.2, "significant": 0.8}, "p_significant": 0.3}
    report = verify("prediction", [forecast], [40], classes=["small", "significant"], edges=[35])
    assert report.events["significant"].scores["brier"].value == pytest.approx(0.2**2)
    assert report.significant.scores["brier"].value == pytest.approx(0.3**2)


def test_strata_that_differ_only_in_spelling_are_named():
    report = verify("continuous", [1, 2, 3], [2, 2, 5], by=["6", "12", "6.0"])
    assert report.warnings == ["strata that differ only in spelling are scored apart: 6, 6.0"]


def test_an_ensembles_reference_is_never_probabilities_taken_for_members():
    classes = {"edges": [2], "classes": ["dry", "wet"], "reference": {"dry": 0.7, "wet": 0.3}}
    with pytest.raises(InputError, match="reference: must be one forecast, or one per case"):
        verify("ensemble", [[1, 3]] * 3, [0, 2, 4], **classes)


def test_reversed_forecasts_are_noticed_and_others_are_not():
    probabilities, codes = three_classes(0, 300)
    sizes = probabilities @ [1, 2, 3]
    for right, reversed_ in (
        [("multiclass", rows, codes) for rows in (probabilities, probabilities[:, ::-1])],
        [("binary", probabilities[:, 0], events) for events in (codes == 0, codes != 0)],
        [("continuous", sign * sizes, codes) for sign in (1, -1)],
        [("categorical", labels, codes == 0) for labels in (sizes < 1.7, sizes > 1.7)],
    ):
        assert not any("reversed" in warning for warning in verify(*right).warnings)
        assert any("look reversed" in warning for warning in verify(*reversed_).warnings)
    assert not verify("binary", [0.9, 0.2, 0.1], [0, 1, 1]).warnings
