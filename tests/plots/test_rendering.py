"""Diagrams as bytes."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib
import pytest

import hailodds
from hailodds.errors import InputError
from hailodds.plots.diagrams import DIAGRAMS, diagrams_for, render_diagram
from tests.plots.samples import AWKWARD_NAMES, classes_request, report_of

OF_CLASSES = ["contingency", "performance", "economic-value"]
OF_PROBABILITIES = ["roc", "attributes", "corp", "discrimination", *OF_CLASSES, "murphy"]


def texts(svg):
    root = ElementTree.fromstring(svg)
    assert not root.findall(".//{*}script")
    return "\n".join("".join(node.itertext()) for node in root.findall(".//{*}text"))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("plot", {}, "there is no diagram 'plot'; choose from roc"),
        ("roc", {"width": 1}, "width: .* 3"),
    ],
)
def test_a_wrong_name_or_size_is_refused(name, options, message):
    with pytest.raises(InputError, match=message):
        hailodds.diagram(report_of("binary"), name, **options)


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("binary", OF_PROBABILITIES),
        ("multiclass", OF_PROBABILITIES),
        ("multilabel", OF_PROBABILITIES),
        ("prediction", [*OF_PROBABILITIES[:-1], "scatter", "murphy"]),
        ("categorical", OF_CLASSES),
        ("table", OF_CLASSES),
        ("continuous", ["scatter", "murphy"]),
        (
            "ensemble",
            [*OF_PROBABILITIES[:-1], "scatter", "rank-histogram", "spread-error", "murphy"],
        ),
        ("quantile", ["scatter", "calibration", "murphy"]),
        ("field", [*OF_CLASSES, "scatter", "fss", "murphy"]),
    ],
)
def test_each_kind_has_its_diagrams_and_is_told_why_not_the_others(kind, names):
    report = report_of(kind)
    assert diagrams_for(report) == names
    for name in DIAGRAMS:
        if name in names:
            assert hailodds.diagram(report, name).axes[0].has_data()
            continue
        with pytest.raises(InputError, match=f"{name} diagram needs .* kind {kind} .* {names[0]}"):
            render_diagram(name, report, "svg")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", OF_PROBABILITIES)
def test_markup_and_dollars_in_class_names_stay_text(name):
    report = hailodds.verify(**classes_request(AWKWARD_NAMES, 40), resamples=0)
    drawn = texts(render_diagram(name, report, "svg"))
    assert "<script>" in drawn
    assert r"$\oops$ & $x^2$" in drawn
    assert "_雹" in drawn


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "request_",
    [
        {"kind": "binary", "forecasts": [0.0, 0.0, 0.0], "observations": [0, 0, 0]},
        {"kind": "binary", "forecasts": [0.3], "observations": [1], "cost_loss": 0.2},
        {"kind": "continuous", "forecasts": [5.0, 5.0], "observations": [5.0, 5.0]},
    ],
)
def test_undefined_scores_are_drawn_as_undefined(request_):
    report = hailodds.verify(**request_, resamples=10)
    drawn = [texts(render_diagram(name, report, "svg")) for name in diagrams_for(report)]
    assert "undefined" in drawn[0]
    assert not any("nan" in text.split() for text in drawn)


@pytest.mark.parametrize(
    ("image_format", "start"), [("svg", b"<?xml"), ("png", b"\x89PNG"), ("pdf", b"%PDF")]
)
def test_threads_get_the_same_bytes_and_leave_no_trace(image_format, start):
    report, settings = report_of("binary"), matplotlib.rcParams.find_all("svg")
    with ThreadPoolExecutor(3) as pool:
        (image,) = set(pool.map(lambda _: render_diagram("roc", report, image_format), range(3)))
    assert image.startswith(start)
    assert matplotlib.rcParams.find_all("svg") == settings


def test_only_drawing_imports_matplotlib_and_never_pyplot():
    program = (
        "import sys, hailodds.plots.page\n"
        "assert 'matplotlib' not in sys.modules\n"
        "import hailodds.plots.events, hailodds.plots.distributions, hailodds.plots.systems\n"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
