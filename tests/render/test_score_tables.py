"""A report's numbers as text."""

from typing import get_args

import numpy as np
import pytest

import hailodds
from hailodds.render.numbers import number
from hailodds.render.score_tables import all_warnings, score_tables
from hailodds.verification.schemas import KindName
from tests.plots.samples import report_of, request_of, table_of


@pytest.mark.parametrize("kind", get_args(KindName))
def test_every_score_is_printed_with_its_interval(kind):
    report = report_of(kind)
    parts = {"Whole forecast": report} | {
        f"Scores of {name if len(report.events) > 1 else 'the event'}": event
        for name, event in report.events.items()
    }
    for title, part in parts.items():
        rows = table_of(report, title)
        assert list(rows) == list(part.scores)
        for name, score in part.scores.items():
            if score.undefined:
                assert score.undefined in rows[name]["Meaning"]
                continue
            printed = [rows[name]["Value"], *rows[name]["95 % interval"].split(" to ")]
            expected = [score.value, score.low, score.high]
            assert list(map(float, printed)) == pytest.approx(
                expected, rel=5e-4, abs=5.001e-4
            )  # ties too


def test_finleys_tornadoes_read_as_published():
    """Wilks, Statistical Methods in the Atmospheric Sciences, on Finley (1884)."""
    report = report_of("table")
    scores = table_of(report, "Scores of tornado")
    assert [scores[name]["Value"] for name in ("pod", "csi", "heidke")] == [
        "0.549",
        "0.228",
        "0.355",
    ]
    counts = table_of(report, "Yes/no counts")["tornado"]
    assert (counts["Hits"], counts["False alarms"], counts["Misses"]) == ("28", "72", "23")
    assert table_of(report, "Counts")["none"]["tornado"] == "72"


def test_an_undefined_score_gives_its_reason():
    report = hailodds.verify(kind="binary", forecasts=[0.1, 0.2], observations=[0, 0], resamples=0)
    row = table_of(report, "Scores of the event")["pod"]
    assert row["Value"] == "undefined"
    assert "never observed" in row["Meaning"]
    assert "95 % interval" not in row


@pytest.mark.parametrize(
    ("reference", "better"),
    [
        (lambda request: 1 - request["forecasts"], "forecast"),
        (lambda request: request["observations"] * 0.98 + 0.01, "reference"),
        (lambda request: request["forecasts"], "unclear"),
    ],
)
def test_paired_differences_name_the_better_side_whichever_way_a_score_runs(reference, better):
    request = request_of("binary")
    report = hailodds.verify(**request, reference=reference(request), resamples=50)
    rows = table_of(report, "Scores of the event: paired")
    assert [rows[name]["Better"] for name in ("brier", "auc")] == [better, better]
    assert rows["frequency_bias"]["Better"] == "–"
    difference = report.events["event"].differences["brier"].value
    assert float(rows["brier"]["Difference"]) == pytest.approx(difference, abs=5e-4)


def test_a_paired_table_gives_only_the_reasons_that_are_new():
    report = hailodds.verify(
        kind="binary", forecasts=[0.1, 0.2], observations=[0, 0], reference=[1.0, 0.0]
    )
    rows = table_of(report, "Scores of the event: paired")
    assert (rows["pod"]["Forecast"], rows["pod"]["Reference"]) == ("undefined", "undefined")
    assert "probability 0" in rows["log_score"]["Reference"]


def test_many_strata_make_rows_not_tables_and_share_their_warnings():
    report = hailodds.verify(**request_of("binary"), by=np.arange(200) % 40, resamples=10)
    assert len(score_tables(report)) == len(score_tables(report_of("binary"))) + 2
    rows = table_of(report, "Scores of the event by stratum")
    assert list(rows) == list(report.strata)
    for name, stratum in report.strata.items():
        auc = stratum.events["event"].scores["auc"]
        expected = f"undefined: {auc.undefined}" if auc.undefined else f"{auc.value:.3f}"
        assert rows[name]["auc"].startswith(expected)
    (few,) = [warning for warning in all_warnings(report) if "only 5 cases" in warning]
    assert few.startswith("in 0, 1, 2")


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.12345, "0.123"),
        (-0.0, "0.000"),
        (0.00042, "0.00042"),
        (-3.21e-7, "-3.2e-07"),
        (1234.56, "1234.6"),
        (6.0221e23, "6.022e+23"),
        (None, "–"),
    ],
)
def test_small_numbers_do_not_print_as_zero(value, text):
    assert number(value) == text
