"""The sounding diagram says what the reply says. SVG keeps its text as text, so it can be read."""

import re
from xml.etree import ElementTree

import pytest

from hailodds.errors import InputError
from hailodds.models.registry import local_model
from hailodds.plots.skewt import draw_briefing
from hailodds.soundings.schemas import SoundingDiagramOptions
from tests.soundings.samples import (
    CAPPED,
    DEWPOINT,
    LIMITS,
    as_json,
    bufkit,
    changed,
    forecast,
    profile,
)

pytest.importorskip("metpy")
pytestmark = pytest.mark.filterwarnings("ignore:.*interval_contains")  # MetPy's own call

DRY = profile()
DRY[:, DEWPOINT] -= 30


def drawn(text, image_format="svg", **options):
    chosen = SoundingDiagramOptions.from_values(options)
    return draw_briefing(text.encode(), chosen, local_model, LIMITS, image_format=image_format)[0]


def words(text, **options):
    labels = ElementTree.fromstring(drawn(text, **options)).iterfind(".//{*}text")
    return "\n".join("".join(each.itertext()) for each in labels)


def test_of_several_hours_the_most_dangerous_is_drawn():
    text = bufkit(DRY, changed(0, DEWPOINT, 24), profile(), profile()[:9])
    expected, found = forecast(text, profile=1), words(text)
    assert "OUN   1999-05-03 22:00 UTC   35.25° N   97.50° W" in found
    assert "The most dangerous of 4 profiles" in found
    assert f"largest hail {expected['expected_size_mm']:.0f} mm" in found
    assert f"Severe hail {100 * expected['p_severe_hail']:.0f} %, given a thunderstorm" in found
    assert f"MUCAPE\n{expected['predictors']['mucape']:,.0f} J/kg" in found
    for part in (
        "Hail growth layer",
        "Most unstable parcel",
        "Right\nmover",
        "Sizes are conditional on a storm",
    ):
        assert part in found
    assert sum(map(int, re.findall(r"(?:coin|golf ball|baseball)\n(\d+) %", found))) == 100


def test_a_southern_what_if_in_inches_and_knots():
    options = {"latitude": -30, "surface": {"temperature_c": 33}}
    text = as_json(profile(), station="$<b>$")
    expected, found = forecast(text, **options), words(text, display="us", **options)
    assert f"largest hail {expected['expected_size_mm'] / 25.4:.1f} in" in found
    for part in (
        "$<b>$",
        "0–6 km shear\n35 kt",
        "Left\nmover",
        "mirrored",
        "What if: surface 33.0 °C",
    ):
        assert part in found


def test_stable_air_gets_no_size():
    found = words(as_json(DRY))
    assert "this air supports no storm" in found
    assert "argest hail" not in found
    assert "%" not in found
    assert "training range" not in found


def test_the_cap_is_said_with_its_number():
    assert re.search(r"strongly capped: CIN is -\d{3} J/kg", words(as_json(CAPPED)))


@pytest.mark.parametrize("model", ["us-hail", "sars-mlp"])
def test_a_series(model):
    found = words(bufkit(DRY, profile(), profile()[:9]), series=True, display="us", model=model)
    assert "Largest hail (in)" in found
    assert ("given a thunderstorm" in found) == (model == "us-hail")
    with pytest.raises(InputError, match="series: needs forecasts that have valid times"):
        drawn(as_json(profile()), series=True)


def test_a_png():
    assert drawn(as_json(profile()), "png").startswith(b"\x89PNG")


def test_a_bad_sounding_is_refused_as_for_a_forecast():
    with pytest.raises(InputError, match="it must reach 300 hPa"):
        drawn(as_json(profile()[:9]))
