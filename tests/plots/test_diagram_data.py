"""What is drawn is what the report says. Guide lines are checked against their definitions."""

import numpy as np
import pytest
from matplotlib.path import Path
from numpy.testing import assert_allclose

import hailodds
from tests.plots.samples import (
    CLASSES,
    classes_request,
    lines,
    pairs,
    points,
    report_of,
    request_of,
)


def draw(name, report):
    return hailodds.diagram(report, name)


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def test_roc_has_each_classs_curve_error_bars_and_auc():
    report = report_of("multiclass")
    (axes,) = draw("roc", report).axes
    for index, (name, event) in enumerate(report.events.items()):
        rate, pod = event.roc.false_alarm_rate, event.roc.pod
        (line,) = lines(axes, f"{name}: AUC {event.scores['auc'].value:.3f} (")
        assert_allclose(line.get_xydata(), pairs(rate.value, pod.value))
        across, up = (np.array(bars.get_segments()) for bars in axes.collections[2 * index :][:2])
        marked = line.get_markevery()
        assert len(marked) >= 5
        assert_allclose(across[:, :, 0], pairs(rate.low, rate.high)[marked])
        assert_allclose(up[:, :, 1], pairs(pod.low, pod.high)[marked])


def test_attributes_has_reliability_with_error_bars_and_refinement_on_the_same_axes():
    report = report_of("multiclass")
    panels = draw("attributes", report).axes
    assert [axes.get_title() for axes in panels] == CLASSES
    for axes, event in zip(panels, report.events.values(), strict=True):
        band, base = event.reliability.observed_frequency, event.reliability.climatology
        drawn = points(axes, "Observed frequency")
        assert_allclose(drawn, pairs(event.reliability.mean_forecast, band.value))
        bars = np.array(axes.collections[0].get_segments())
        assert_allclose(bars[:, :, 1], pairs(band.low, band.high))
        assert_allclose(points(axes, "Share of forecasts")[:, 1], event.refinement.frequency)
        no_skill = np.interp(drawn[:, 0], *points(axes, "No skill").T)
        assert_allclose(no_skill, (drawn[:, 0] + base) / 2)
        assert_allclose(points(axes, "Climatology")[:2], [[0, base], [1, base]])


def test_a_bin_without_an_interval_is_marked():
    forecasts, observations = [0.4] * 20 + [0.9], [0, 1] * 10 + [1]
    report = hailodds.verify(kind="binary", forecasts=forecasts, observations=observations)
    assert_allclose(points(draw("attributes", report).axes[0], "Cases all alike"), [[0.9, 1]])


def test_the_shaded_region_is_where_resolution_exceeds_unreliability():
    report = report_of("binary")
    base = report.events["event"].reliability.climatology
    (region,) = draw("attributes", report).axes[0].patches
    forecast, observed = places = np.random.default_rng(0).random((2, 2000))
    adds_skill = (observed - base) ** 2 > (forecast - observed) ** 2  # Hsu and Murphy (1986)
    assert (Path(region.get_xy()).contains_points(places.T) == adds_skill).all()


def test_corp_has_the_isotonic_fit_and_the_histogram():
    event = report_of("binary").events["event"]
    (axes,) = draw("corp", report_of("binary")).axes
    curve = event.reliability.isotonic
    assert_allclose(points(axes, "Isotonic"), pairs(curve.forecast, curve.observed_frequency.value))
    assert_allclose([bar.get_height() for bar in axes.patches], event.refinement.frequency)
    assert f"DSC {event.scores['corp_discrimination'].value:.3f}" in axes.texts[0].get_text()


def test_discrimination_has_a_curve_per_observed_class_in_each_panel():
    report = report_of("multiclass")
    panels = draw("discrimination", report).axes
    for axes, event in zip(panels, report.events.values(), strict=True):
        for name in CLASSES:
            assert_allclose(points(axes, f"Observed: {name}")[:, 1], event.discrimination[name])
            assert max(event.discrimination[name]) < axes.get_ylim()[1]


def test_contingency_puts_observed_in_rows():
    axes = draw("contingency", report_of("table")).axes[0]
    cells = {text.get_position(): text.get_text() for text in axes.texts}
    assert cells == {(0.5, 0.5): "2,680", (1.5, 0.5): "72", (0.5, 1.5): "23", (1.5, 1.5): "28"}
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("Forecast", "Observed")
    assert axes.yaxis_inverted()


def test_contingency_of_labels_has_a_yes_no_table_for_each():
    report = report_of("multilabel")
    cells = report.events["rain"].table
    drawn = [float(text.get_text()) for text in draw("contingency", report).axes[0].texts]
    assert drawn == [cells.hits, cells.misses, cells.false_alarms, cells.correct_negatives]


def test_performance_places_finleys_tornadoes_among_true_guides():
    (axes,) = draw("performance", report_of("table")).axes
    assert_allclose(points(axes, "tornado: CSI 0.228"), [[28 / 100, 28 / 51]])
    for tenths, line in enumerate(lines(axes, "Critical success"), 1):
        success, pod = line.get_xydata().T
        assert_allclose(1 / (1 / success + 1 / pod - 1), tenths / 10)
    ends = [line.get_xydata()[1] for line in lines(axes, "Frequency bias")]
    labels = [text.get_text() for text in axes.texts[-len(ends) :]]
    assert labels == [f"×{pod / success:g}" for success, pod in ends]


def test_economic_value_has_three_curves_and_the_users_ratio():
    report = hailodds.verify(**request_of("binary"), cost_loss=0.25, resamples=20)
    value = report.events["event"].economic_value
    (axes,) = draw("economic-value", report).axes
    for label, series in [
        ("At the best", value.potential),
        ("Probabilities", value.face_value),
        ("The yes/no", value.yes_no),
    ]:
        assert_allclose(points(axes, label), pairs(value.cost_loss, series))
    assert_allclose(points(axes, "Your cost"), [[0.25, value.best.value.value]])


@pytest.mark.parametrize(("kind", "scale"), [("table", "log"), ("binary", "linear")])
def test_economic_value_of_a_rare_event_has_a_logarithmic_axis(kind, scale):
    assert draw("economic-value", report_of(kind)).axes[-1].get_xscale() == scale


def test_scatter_has_the_joint_counts_and_the_conditional_mean():
    joint = report_of("prediction").joint
    axes = draw("scatter", report_of("prediction")).axes[0]
    assert_allclose(axes.collections[0].get_array().filled(0), joint.counts)
    assert_allclose(points(axes, "Mean observed"), pairs(joint.mean_forecast, joint.mean_observed))
    assert axes.get_xlabel() == "Forecast (mm)"


def test_of_fifty_classes_the_extremes_are_named_and_the_commonest_get_panels():
    report = hailodds.verify(**classes_request([f"c{i}" for i in range(50)], 1000), resamples=0)
    by_auc = sorted(report.events, key=lambda name: -report.events[name].scores["auc"].value)
    figure = draw("roc", report)
    assert [label.split(":")[0] for label in legend(figure)[:4]] == by_auc[:2] + by_auc[-2:]
    assert len(lines(figure.axes[0], "46 other classes")) == 46

    figure = draw("discrimination", report)
    observed = dict(zip(report.classes, map(sum, report.table), strict=True))
    shown = [observed.pop(axes.get_title()) for axes in figure.axes]
    assert min(shown) >= max(observed.values())
    assert "12 most observed of 50" in figure.get_suptitle()


def test_weighted_rows_are_not_passed_off_as_cases():
    labels = ["a", "b"]
    report = hailodds.verify(
        kind="categorical", forecasts=labels, observations=labels, weights=[900, 100], resamples=0
    )
    assert draw("contingency", report).get_supxlabel() == "2 rows of total weight 1,000"


def test_long_names_that_are_cut_alike_keep_their_own_legend_entries():
    names = [f"{'a' * 30}{middle}{'z' * 30}" for middle in "12"]
    report = hailodds.verify(**classes_request(names), resamples=0)
    assert len(legend(draw("discrimination", report))) == 2
