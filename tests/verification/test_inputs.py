"""What is refused, what is warned of, and why a score is undefined."""

import numpy as np
import pytest

from hailodds import InputError
from hailodds.errors import TooLargeError
from tests.verification.helpers import CLASSES, binary, from_json, request_of, verify

BINARY = {"kind": "binary", "forecasts": [0.1, 0.8, 0.6], "observations": [0, 1, 0]}
ROWS = [[0.6, 0.3, 0.1], [0.1, 0.1, 0.8]]
MULTICLASS = {
    "kind": "multiclass",
    "forecasts": ROWS,
    "observations": ["none", "heavy"],
    "classes": CLASSES,
}
MULTILABEL = MULTICLASS | {"kind": "multilabel", "observations": [[1, 0, 0], [0, 1, 1]]}
VALUES = {"kind": "continuous", "forecasts": [1, 2, 4], "observations": [1, 2, 3]}
TABLE = {"kind": "table", "counts": [[5, 1], [2, 3]], "classes": ["no", "yes"]}
PREDICTION = request_of("prediction", size=2)

# The request, then the field and index that are named, then words of the message.
REFUSALS = [
    (BINARY | {"observations": [0, 1]}, "observations", 2, "has 2 entries but forecasts has 3"),
    (BINARY | {"weights": [1]}, "weights", 1, "has 1 entries"),
    (BINARY | {"by": [1] * 4}, "by", 3, "has 4 entries"),
    (BINARY | {"blocks": []}, "blocks", 0, "has 0 entries"),
    (BINARY | {"reference": [0.5]}, "reference", 1, "has 1 entries"),
    (BINARY | {"forecasts": [], "observations": []}, "forecasts", None, "no cases"),
    (BINARY | {"observations": None}, "observations", None, "is required"),
    (BINARY | {"forecasts": [0.1, 80, 60]}, "forecasts", 1, "pass units=forecasts:percent"),
    (BINARY | {"forecasts": [0.1, 0.2, -999], "missing": []}, "forecasts", 2, "pass missing=-999"),
    (BINARY | {"forecasts": [0.1, "0.8", 0.6]}, "forecasts", 1, "expected a number"),
    (BINARY | {"forecasts": [0.1, 0.8, True]}, "forecasts", 2, "expected a number"),
    (BINARY | {"forecasts": [[0.1], [0.8], [0.6]]}, "forecasts", 0, "expected a number"),
    (BINARY | {"observations": [0, 2.5, 0]}, "observations", 1, "give a threshold"),
    (BINARY | {"observations": [0, 1, 999], "missing": []}, "observations", 2, "pass missing=999"),
    (
        BINARY | {"observations": [None] * 3},
        None,
        None,
        "missing value (observations has no value in 3 rows)",
    ),
    (BINARY | {"weights": [1, -1, 1]}, "weights", 1, "a weight cannot be -1"),
    (BINARY | {"weights": [0, 0, 0]}, None, None, "every case has weight 0"),
    (BINARY | {"weights": [1, 1e300, 1]}, "weights", 1, "too large"),
    (BINARY | {"weights": [1e-300] * 3}, "weights", None, "the total must be"),
    (BINARY | {"weights": [1, 1, 0.5], "weighting": "counts"}, "weights", 2, "whole number"),
    (BINARY | {"reference": 30}, "reference", None, "not a probability"),
    (BINARY | {"reference": {"non_event": 0.7, "event": 0.3}}, "reference", None, "one forecast"),
    (BINARY | {"counts": [[1]]}, "counts", None, "only to kind table"),
    (BINARY | {"edges": [1]}, None, None, "edges does not apply to kind binary"),
    (BINARY | {"bins": [0.1, 1]}, None, None, "from 0 to 1"),
    (BINARY | {"resamples": 1}, None, None, "at least 2"),
    (BINARY | {"treshold": 1}, "treshold", None, "did you mean 'threshold'"),
    (BINARY | {"units": {"forecasts": "kt"}}, "units", None, "cannot be given in 'kt'"),
    (BINARY | {"units": {"observations": "in"}}, "units", None, "observations has no unit"),
    (BINARY | {"units": {"reference": "%"}}, "units", None, "reference has no unit"),
    (MULTICLASS | {"observations": ["none", "hail"]}, "observations", 1, "'hail' is not one of"),
    (MULTICLASS | {"observations": ROWS}, "observations", None, "one label per case"),
    (MULTICLASS | {"forecasts": [ROWS[0], [0.5, 0.5]]}, "forecasts", 1, "a row of 3 numbers"),
    (MULTICLASS | {"forecasts": [ROWS[0], [0.3, 0.1, 0.1]]}, "forecasts", 1, "sum to 0.5"),
    (MULTICLASS | {"classes": None}, "classes", None, "which probability belongs to which"),
    (MULTICLASS | {"classes": ["a"]}, None, None, "at least two"),
    (MULTICLASS | {"edges": [1]}, None, None, "1 edges make 2 classes"),
    (MULTICLASS | {"edges": [2, 1]}, "edges", None, "increasing"),
    (MULTICLASS | {"reference": {"none": 1}}, "reference", None, "for each of none, light, heavy"),
    (MULTILABEL | {"observations": [[1, 0, 0], [0, 2, 0]]}, "observations", 1, "0 or 1"),
    (MULTILABEL | {"classes": None}, "classes", None, "is required"),
    (VALUES | {"forecasts": [1, 2, 1e99]}, "forecasts", 2, "too large"),
    (VALUES | {"cutoff": 0.3}, None, None, "cutoff does not apply"),
    (VALUES | {"cost_loss": 0.3}, None, None, "cost_loss needs"),
    (VALUES | {"edges": [1], "threshold": 1}, None, None, "not both"),
    (VALUES | {"classes": ["a", "b"]}, None, None, "classes needs edges"),
    (VALUES | {"edges": [1, 1 + 1e-9, 1 + 2e-9]}, "classes", None, "too close"),
    (VALUES | {"units": {"forecasts": "kt", "observations": "in"}}, "units", None, "not compare"),
    (
        VALUES | {"kind": "categorical", "forecasts": [1], "observations": [1]},
        "classes",
        None,
        "two",
    ),
    (TABLE | {"counts": None}, "counts", None, "is required"),
    (TABLE | {"classes": None}, "classes", None, "which row is which"),
    (TABLE | {"classes": CLASSES}, "counts", None, "2 rows for 3 classes"),
    (TABLE | {"counts": [[5, 1], [2]]}, "counts", 1, "a row of 2 numbers"),
    (TABLE | {"counts": [[5, 1], [-2, 3]]}, "counts", 1, "not a whole number"),
    (TABLE | {"counts": [[0.5, 0.1], [0.1, 0.3]]}, "counts", 0, "not a whole number"),
    (TABLE | {"counts": [[0, 0], [0, 0]]}, "counts", None, "the total must be"),
    (TABLE | {"weighting": "importance"}, None, None, "weighting does not apply"),
    (TABLE | {"weights": [1]}, "weights", None, "does not apply to kind table"),
    (PREDICTION | {"observations": [30, -1]}, "observations", 1, "a size cannot be -1"),
    (PREDICTION | {"forecasts": ROWS}, "forecasts", 0, "expected a forecast from /predict"),
    (PREDICTION | {"classes": list("abc")}, "forecasts", 0, "probabilities of a, b, c"),
    (PREDICTION | {"edges": None}, None, None, "either model, or both"),
    (PREDICTION | {"units": {"forecasts": "in"}}, "units", None, "always in mm"),
]


@pytest.mark.parametrize(
    "interface", [from_json, lambda body: verify(**body)], ids=["json", "python"]
)
@pytest.mark.parametrize(("body", "field", "index", "words"), REFUSALS)
def test_a_refusal_names_its_place_and_cause(interface, body, field, index, words):
    with pytest.raises(InputError) as refusal:
        interface(body)
    problem = refusal.value.problems[0]
    assert words in problem.message
    assert (problem.field, problem.index) == (field, index)


def test_only_the_first_rows_at_fault_are_listed():
    with pytest.raises(InputError) as refusal:
        binary([0.5] + [50] * 999, [0] * 1000)
    assert [problem.index for problem in refusal.value.problems] == list(range(1, 21))


@pytest.mark.parametrize(
    ("body", "limit"),
    [
        (BINARY, {"max_cases": 2}),
        (BINARY | {"bins": 11}, {"max_bins": 10}),
        (BINARY | {"by": [1, 2, 3]}, {"max_strata": 2}),
        (BINARY | {"by": [1, 2, 3]}, {"max_events": 3}),
        (MULTICLASS, {"max_classes": 2}),
        (MULTICLASS, {"max_values": 5}),
        (TABLE, {"max_classes": 1}),
        (VALUES | {"kind": "categorical"}, {"max_classes": 3}),
    ],
)
def test_a_limit_is_named(body, limit):
    with pytest.raises(TooLargeError, match=f"HAILODDS_{next(iter(limit)).upper()}"):
        from_json(body, **limit)


def test_a_reading_within_the_range_is_no_sentinel():
    assert not verify("continuous", [990, 999, 1020], [99, 999, 1020]).warnings


def test_a_unit_given_for_only_one_side_is_warned_of():
    report = verify(**VALUES, units={"observations": "in"})
    assert report.warnings == ["forecasts has no stated unit, and was taken to be in mm"]


def test_a_stratum_with_nothing_to_score_is_named():
    report = verify(**BINARY | {"observations": [0, 1, None], "by": list("aab")})
    assert list(report.strata) == ["a"]
    assert "strata with nothing to score are left out: b" in report.warnings


@pytest.mark.parametrize(
    ("forecasts", "observations", "names", "reason"),
    [
        ([0.1, 0.9], [0, 0], "pod frequency_bias peirce auc brier_skill sedi", "never observed"),
        ([0.1, 0.9], [1, 1], "false_alarm_rate specificity peirce auc", "observed in every case"),
        ([0.1, 0.2], [0, 1], "false_alarm_ratio precision", "never forecast"),
        ([0.1, 0.2], [0, 0], "f1 csi ets heidke", "never observed"),
        ([0.1, 0.9], [0, 1], "odds_ratio", "no false alarms or no misses"),
        ([0.1, 0.9], [0, 1], "sedi", "logarithm is infinite"),
        ([1.0, 0.9], [0, 1], "log_score", "given probability 0"),
    ],
)
def test_why_an_events_score_is_undefined(forecasts, observations, names, reason):
    scores = binary(forecasts, observations, resamples=10).scores
    for name in names.split():
        assert (scores[name].value, scores[name].low) == (None, None)
        assert reason in scores[name].undefined


@pytest.mark.parametrize(
    ("body", "names", "reason"),
    [
        (MULTICLASS | {"observations": ["none"] * 2}, "peirce rpss", "only one class"),
        (TABLE | {"counts": [[5, 0], [0, 0]]}, "heidke", "always both forecast and observed"),
        (MULTICLASS | {"forecasts": np.eye(3)[:2]}, "log_score", "given probability 0"),
        (VALUES | {"observations": [0.1] * 3}, "correlation mse_skill", "constant"),
        (VALUES | {"forecasts": [0.1] * 3}, "correlation", "constant"),
        (VALUES | {"reference": [1, 2, 3]}, "mse_skill", "the reference is perfect"),
        (MULTILABEL | {"cutoff": 0.9}, "precision_micro precision_macro", "ever forecast"),
        (
            MULTILABEL | {"observations": [[0] * 3] * 2},
            "recall_micro recall_macro",
            "ever observed",
        ),
    ],
)
def test_why_a_whole_forecasts_score_is_undefined(body, names, reason):
    scores = verify(**body).scores
    for name in names.split():
        assert scores[name].value is None
        assert reason in scores[name].undefined
