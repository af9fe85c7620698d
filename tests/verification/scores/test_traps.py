"""Mistakes that verification tools have made. Every expected value is a hand calculation."""

import numpy as np
import pytest

from hailodds import InputError
from tests.verification.helpers import CLASSES, binary, values, verify

TENTHS = [step / 10 for step in range(11)]


@pytest.mark.parametrize("forecasts", [TENTHS, np.arange(11) * 0.1, np.float32(TENTHS)])
def test_a_probability_on_an_edge_opens_its_bin(forecasts):
    event = binary(forecasts, [0] * 11, bins=10)
    assert event.refinement.count == [1] * 9 + [2]
    assert event.discrimination["non_event"] == pytest.approx([1 / 11] * 9 + [2 / 11])


def test_few_distinct_forecasts_get_a_bin_each():
    refinement = binary(TENTHS, [0] * 11).refinement
    assert refinement.bin_low == refinement.bin_high == TENTHS
    assert refinement.count == [1] * 11


def test_certain_forecasts_are_binned_and_empty_bins_are_null():
    event = binary([0, 1, 1], [0, 1, 0], bins=5)
    assert event.refinement.count == [1, 0, 0, 0, 2]
    assert event.reliability.observed_frequency.value == [0, None, None, None, 0.5]


@pytest.mark.parametrize("forecasts", [[0.1 + 0.2, 0.3], [1 - 0.7 - 0.3, 0], [-0.0, 0.0]])
def test_float_noise_is_a_tie(forecasts):
    assert binary(forecasts, [1, 0]).scores["auc"].value == 0.5


def test_single_precision_meets_its_cutoff():
    assert binary(np.float32([0.7]), [1], cutoff=0.7).table.hits == 1


def test_the_roc_curve_runs_from_corner_to_corner():
    event = binary([0.2, 0.6, 1, 1], [0, 1, 1, 0])
    assert event.scores["auc"].value == 0.625
    assert event.roc.cutoff == [None, 1, 0.6, 0.2]
    assert event.roc.false_alarm_rate.value == [0, 0.5, 0.5, 1]
    assert event.roc.pod.value == [0, 0.5, 1, 1]


@pytest.mark.parametrize("scale", [0.01, 1e-20, 1e-200])
def test_auc_comes_from_the_pairs_however_small_the_probabilities(scale):
    assert binary(scale * np.arange(1, 5), [0, 0, 1, 1]).scores["auc"].value == 1


def test_one_class_observed():
    scores = binary([0.9, 0.7], [1, 1]).scores
    assert scores["brier"].value == pytest.approx(0.05)
    for name in ("auc", "brier_skill"):
        assert scores[name].value is None
        assert scores[name].undefined == "the event was observed in every case"


def test_classes_keep_their_given_order():
    report = verify("multiclass", 0.1 + 0.7 * np.eye(3), CLASSES, classes=CLASSES)
    assert list(report.events) == CLASSES
    assert [event.scores["brier"].value for event in report.events.values()] == pytest.approx(
        [0.02] * 3
    )


def test_brier_never_comes_from_bin_midpoints():
    assert binary([0, 1], [0, 1], bins=10).scores["brier"].value == 0


def test_the_within_bin_term_is_reported():
    scores = values(binary([0.1, 0.3, 0.7, 0.9], [0, 1, 0, 1], bins=2).scores)
    parts = ("", "_reliability", "_resolution", "_uncertainty", "_within_bin")
    assert [scores[f"brier{part}"] for part in parts] == pytest.approx([0.25, 0.09, 0, 0.25, -0.09])


def test_rps_is_divided_by_one_less_than_the_classes():
    report = verify("multiclass", [[0.6, 0.3, 0.1]], ["heavy"], classes=CLASSES)
    assert report.scores["rps"].value == pytest.approx(1.17 / 2)


@pytest.mark.parametrize("row", [None, [None] * 3, [0.5, np.nan, 0.5]])
def test_missing_rows_are_dropped_and_counted(row):
    report = verify("multiclass", [[0.6, 0.3, 0.1], row], ["heavy", "none"], classes=CLASSES)
    assert (report.scores["rps"].value, report.n, report.n_dropped) == (pytest.approx(0.585), 1, 1)


def test_a_macro_average_skips_an_absent_class_and_says_so():
    report = verify("categorical", list("aab"), list("aab"), classes=list("abc"))
    assert report.events["c"].scores["f1"].value is None
    assert report.scores["f1_macro"].value == 1
    assert "f1_macro leaves out c: neither forecast nor observed" in report.warnings


def test_no_events():
    scores = values(binary([0] * 5, [0] * 5).scores)
    assert [scores[name] for name in ("pod", "false_alarm_ratio", "ets", "heidke")] == [None] * 4
    assert scores["false_alarm_rate"] == 0


def test_rows_are_observed():
    report = verify("categorical", [1, 1, 1, 0], [1, 0, 0, 0])
    scores = values(report.events["1"].scores)
    assert report.table == [[1, 2], [0, 1]]
    assert (scores["pod"], scores["false_alarm_ratio"]) == pytest.approx((1, 2 / 3))


def test_large_counts_do_not_overflow():
    counts = np.int32([[900_000, 20_000], [20_000, 60_000]])
    scores = values(verify("table", counts=counts, classes=["no", "yes"]).events["yes"].scores)
    assert (scores["heidke"], scores["ets"]) == pytest.approx((0.728261, 0.572650), abs=5e-7)


@pytest.mark.parametrize(
    ("reference", "skill", "named"), [(None, 0, "sample climatology"), (0.5, 0.25, "stated")]
)
def test_the_reply_names_the_skill_reference(reference, skill, named):
    report = verify("binary", [0.25] * 4, [1, 0, 0, 0], reference=reference)
    assert report.events["event"].scores["brier_skill"].value == pytest.approx(skill)
    assert named in report.conventions.skill_reference


def test_zero_is_a_threshold_and_a_cutoff():
    table = binary([0, 0, 0], [0, 0.0005, -1], threshold=0, cutoff=0).table
    assert (table.hits, table.false_alarms) == (2, 1)


def test_gerrity_needs_both_end_classes():
    gerrity = verify("categorical", CLASSES[:2], CLASSES[:2], classes=CLASSES).scores["gerrity"]
    assert gerrity.value is None
    assert gerrity.undefined == "the first or the last class was never observed"


@pytest.mark.parametrize("row", [[60, 30, 10], [0.3, 0.1, 0.1]])
def test_what_is_not_a_distribution_is_refused_by_row(row):
    with pytest.raises(InputError, match=r"row 2 \(index 1\), forecasts"):
        verify("multiclass", [[0.6, 0.3, 0.1], row], ["none", "none"], classes=CLASSES)


def test_rounded_probabilities_are_accepted():
    assert verify("multiclass", [[0.33] * 3], ["none"], classes=CLASSES).n == 1


def test_the_log_score_is_never_clipped():
    score = binary([0, 0], [1, 0]).scores["log_score"]
    assert score.value is None
    assert score.undefined.startswith("infinite")
    assert binary([1e-300], [1]).scores["log_score"].value == pytest.approx(300 * np.log(10))


def test_unordered_classes_get_no_ranked_scores():
    report = verify("multiclass", np.eye(3), CLASSES, classes=CLASSES, ordered=False)
    assert not {"rps", "rpss", "gerrity"} & set(report.scores)


def test_alphabetical_order_is_not_taken_for_a_ranking():
    report = verify("categorical", CLASSES, CLASSES)
    assert "gerrity" not in report.scores
    assert "no gerrity score: name the classes to give their order" in report.warnings


def test_numbers_as_labels_are_ordered_by_value():
    assert verify("categorical", [2, 10, 1], [2.0, 10.0, 1.0]).classes == ["1", "2", "10"]


def test_a_tie_for_most_likely_goes_to_the_first_class():
    report = verify("multiclass", [[0.2, 0.4, 0.4]], ["heavy"], classes=CLASSES)
    assert report.table[2] == [0, 1, 0]


def test_a_large_offset_does_not_cancel_the_variance():
    scores = verify("continuous", 1e9 + np.array([1, 2, 4]), 1e9 + np.array([1, 2, 3])).scores
    assert scores["mse_skill"].value == pytest.approx(0.5)
    assert scores["correlation"].value == pytest.approx(np.sqrt(27 / 28))


def test_a_converted_value_meets_its_edge():
    event = binary([1, 1], [1.5, 1.49], threshold=38.1, units={"observations": "in"})
    assert (event.table.hits, event.table.false_alarms) == (1, 1)
