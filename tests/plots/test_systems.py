"""Systems, references and strata in diagrams and tables."""

from functools import cache

import numpy as np
import pytest
from matplotlib.text import Text
from numpy.testing import assert_allclose

import hailodds
from hailodds.errors import InputError
from hailodds.plots.diagrams import diagrams_for
from hailodds.plots.page import report_page
from hailodds.render.score_tables import all_warnings, score_tables, scorecard_of
from hailodds.verification.results import Sources
from tests.plots.samples import Parsed, pairs, points, report_of, table_of
from tests.verification.helpers import ensemble_of, request_of

MEMBERS, OBSERVED = ensemble_of(0, 240, 5)
LEAD = np.tile([24, 6, 120], 80)
# The second system is the first, until it goes wrong at the longest lead.
SYSTEMS = {"$steady$": MEMBERS, "_drifting": MEMBERS + 3 * (LEAD == 120)[:, np.newaxis]}


@cache
def compared(**options):
    request = {"kind": "ensemble", "observations": OBSERVED, "by": {"lead": LEAD}, "threshold": 0.5}
    return hailodds.verify(**request, systems=SYSTEMS, resamples=40, **options)


def words(figure):
    return " ".join(text.get_text() for text in figure.findobj(Text))


@pytest.mark.parametrize("kind", ["ensemble", "quantile", "field"])
def test_every_diagram_names_every_system_and_the_reference(kind):
    request = request_of(kind)
    systems = {"alpha": request.pop("forecasts"), "beta": request["reference"]}
    by = np.arange(len(request["observations"])) % 2
    report = hailodds.verify(**request, systems=systems, by=by, resamples=0)
    for name in diagrams_for(report):
        drawn = words(hailodds.diagram(report, name))
        expected = ["alpha", "beta"] + ([] if name == "ranking" else ["reference"])
        assert all(each in drawn for each in expected), name


def test_a_forecast_its_reference_and_its_event_are_named_after_their_columns():
    report = hailodds.verify(**request_of("binary"), resamples=0)
    columns = {"forecasts": ["p24"], "reference": ["p48"], "observations": ["hail"]}
    report.sources = Sources(columns=columns)
    (axes,) = hailodds.diagram(report, "roc").axes
    assert axes.get_title() == "hail = yes"
    for label, own in (("p24: AUC", report), ("p48 (reference): AUC", report.reference)):
        roc = own.events["event"].roc
        assert_allclose(points(axes, label), pairs(roc.false_alarm_rate.value, roc.pod.value))


def test_any_score_is_drawn_against_lead_time_at_the_size_and_with_the_title_asked():
    figure = hailodds.diagram(
        compared(), "strata", score="rmse", width=8, height=4, title="Day $1$"
    )
    strata = compared().systems["$steady$"].strata
    expected = [(int(lead), own.scores["rmse"].value) for lead, own in strata.items()]
    assert_allclose(points(figure.axes[0], r"\$steady"), expected, atol=1)
    assert_allclose(points(figure.axes[0], r"\$steady")[:, 1], np.array(expected)[:, 1])
    assert (figure.axes[0].get_xlabel(), figure.get_suptitle()) == ("lead", r"Day \$1\$")
    assert tuple(figure.get_size_inches()) == (8, 4)
    with pytest.raises(InputError, match="did you mean 'rmse'"):
        hailodds.diagram(compared(), "strata", score="rsme")


@pytest.mark.parametrize("options", [{}, {"reference": 50.0}])
def test_the_scorecard_marks_only_clear_differences(options):
    card = scorecard_of(compared(**options))
    verdicts = {name: cells[-1].verdict for name, cells in card.rows}
    if options:
        assert set(verdicts.values()) == {1}
    else:
        assert verdicts == {"6": 0, "24": 0, "120": -1, "all strata": -1}


def test_the_ranking_says_who_is_clearly_better():
    rows = table_of(compared(), "Ranking by crps")
    assert [row["Clearly better than"] for row in rows.values()] == ["_drifting", "–"]
    assert table_of(compared(), "crps by stratum")["120"]["Best"] == "$steady$"


def test_a_reversed_system_is_named_once():
    request = request_of("binary", size=300) | {"reference": None}
    forecasts = np.array(request.pop("forecasts"))
    report = hailodds.verify(
        **request, systems={"up": forecasts, "down": 1 - forecasts}, resamples=0
    )
    (warning,) = all_warnings(report)
    assert warning.startswith("down: the forecasts look reversed")


def test_the_report_names_its_data_and_shows_rmse_by_stratum():
    request = {"forecasts": MEMBERS[:, 0], "observations": OBSERVED, "by": LEAD, "threshold": 0.5}
    report = hailodds.verify(kind="continuous", **request, operator="<", resamples=0)
    report.sources = Sources(files=["june.csv"], columns={"forecasts": ["t2m"], "by": ["lead"]})
    assert {"june.csv", "t2m", "value < 0.5", "6, 24, 120"} <= set(
        Parsed(report_page(report)).texts
    )
    rmse = np.sqrt(np.mean((MEMBERS[:, 0] - OBSERVED)[LEAD == 6] ** 2))
    assert table_of(report, "Whole forecast by stratum")["6"]["rmse"] == f"{rmse:.3f}"


def test_one_field_is_not_said_to_have_intervals():
    fields = {"forecasts": [[0, 9, 0]], "observations": [[0, 0, 9]]}
    report = hailodds.verify(kind="field", **fields, threshold=5, windows=[3])
    titles = [" ".join([table.title, *table.header]) for table in score_tables(report)]
    assert "% interval" not in " ".join([*titles, words(hailodds.diagram(report, "fss"))])
    assert "% interval" in score_tables(compared())[0].title


def test_diagrams_of_ensembles_quantiles_and_fields_draw_the_replys_numbers():
    def first_panel(name, kind):
        return hailodds.diagram(report_of(kind), name).axes[0]

    ensemble, curve = report_of("ensemble"), report_of("quantile").calibration
    bars = first_panel("rank-histogram", "ensemble").patches
    assert_allclose([bar.get_height() for bar in bars], ensemble.rank_histogram.value)
    murphy, spread = report_of("quantile").murphy, ensemble.spread_error
    fss = [entry.scores["fss"].value for entry in report_of("field").neighbourhoods]
    for name, kind, x, y in (
        ("spread-error", "ensemble", spread.spread, spread.rmse),
        ("calibration", "quantile", curve.level, curve.at_or_below.value),
        ("murphy", "quantile", murphy.threshold, murphy.score),
        ("fss", "field", [1, 5], fss),
    ):
        assert_allclose(points(first_panel(name, kind), "forecast"), pairs(x, y))
