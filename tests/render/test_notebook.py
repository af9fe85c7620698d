"""What IPython shows of reports and pictures."""

import pickle

import pytest
from IPython.core.formatters import DisplayFormatter
from matplotlib.figure import Figure

import hailodds
from tests.cases import SOUNDING_FILE
from tests.plots.samples import Parsed

MARKUP = "<script>alert(1)</script>"
CHANCES = {"kind": "binary", "observations": [0, 1] * 10, "resamples": 20}


def shown(value):
    forms = DisplayFormatter().format(value)[0]
    assert max(len(forms["text/plain"]), len(str(value))) < 400
    return forms


def test_a_report_leads_with_its_main_scores():
    report = hailodds.verify(forecasts=[0.1, 0.8] * 10, **CHANCES)
    forms = shown(report)
    assert "brier 0.025" in forms["text/plain"]  # (0.1² + 0.2²) ÷ 2
    assert "0.025" in forms["text/html"].partition("<details>")[0]
    assert len(repr(report.events)) < 2000
    assert pickle.loads(pickle.dumps([hailodds.verify, report])) == [hailodds.verify, report]


def test_names_stay_text():
    systems = {MARKUP: [0.1, 0.8] * 10, "other": [0.4, 0.6] * 10}
    page = Parsed(shown(hailodds.verify(systems=systems, **CHANCES))["text/html"])
    assert MARKUP in page.texts
    assert "script" not in str(page.tags)


def test_a_diagram_is_a_figure_that_shows_itself():
    figure = hailodds.diagram(hailodds.verify(forecasts=[0.1, 0.8] * 10, **CHANCES), "roc")
    assert isinstance(figure, Figure)
    assert "<svg" in shown(figure)["image/svg+xml"]


@pytest.mark.parametrize(("format_", "media"), [("png", "image/png"), ("svg", "image/svg+xml")])
def test_a_sounding_is_bytes_that_show_themselves(format_, media):
    image = hailodds.draw_sounding(SOUNDING_FILE, format=format_)
    assert isinstance(image, bytes)
    assert shown(image).keys() == {"text/plain", media}
