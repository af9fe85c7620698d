import json
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.image import imread

from hailodds import predict_grid
from hailodds.grids.regions import extent_of
from hailodds.models.registry import local_model
from hailodds.plots.maps import outlines
from tests.cli.test_grid import run
from tests.grids.runs import forecast_of
from tests.grids.samples import mesh, sample, saved


def distance_degrees(lines, longitude, latitude):
    return np.nanmin(np.hypot(*(np.concatenate(lines) - [longitude, latitude]).T))


def test_known_points():
    """The Four Corners, and Cape Horn on a map whose longitudes run past 180."""
    assert distance_degrees(outlines("states", -115, -100, 30, 45), -109.05, 37) < 0.05
    assert distance_degrees(outlines("gshhs", 285, 300, -60, -50), 292.7, -55.95) < 0.2


def test_extent_across_the_date_line_and_greenwich():
    assert extent_of(*mesh(range(21), [*range(160, 181), *range(-179, -159)]))[:2] == pytest.approx(
        (159.5, 200.5), abs=0.1
    )
    assert extent_of(*mesh(range(21), [*range(340, 360), *range(21)]))[:2] == pytest.approx(
        (-20.5, 20.5), abs=0.1
    )


def texts_of(source, folder, **options):
    predict_grid(source, output=folder / "map.svg", overwrite=True, **options)
    tree = ElementTree.parse(folder / "map.svg")
    return " ".join("".join(each.itertext()) for each in tree.findall(".//{*}text"))


def test_a_long_condition_is_whole_and_inside_the_picture(tmp_path):
    condition = local_model("sars-supercell").manifest.conditional_on
    assert condition in texts_of(sample(), tmp_path, model="sars-supercell")
    predict_grid(sample(), model="sars-supercell", output=tmp_path / "map.png")
    assert (imread(tmp_path / "map.png")[:, -8:] == 1).all()


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"status": 2}, "No column has a forecast: the ground is above 700 hPa"),
        ({}, "No column has a forecast: the air is stable"),
        ({"expected_size_mm": 30.0, "p_severe_hail": 0.1}, "under 15 % everywhere"),
    ],
)
def test_an_empty_map_says_why(tmp_path, fields, words):
    forecast = forecast_of(range(3), range(3), **{"expected_size_mm": np.nan} | fields)
    assert words in texts_of(forecast, tmp_path)


def test_shear_in_knots(tmp_path):
    """25 m/s is 48.6 kt, in the fifth band of ten knots."""
    forecast = forecast_of(range(3), range(3), expected_size_mm=30.0, shear_0_6km=25.0)
    (source,), path = saved(tmp_path, forecast), tmp_path / "map.png"
    flags = ("--field", "shear_0_6km", "--display", "us", "--json")
    legend = json.loads(run(source, "--map", path, *flags).stdout)["legend"]
    assert (legend["unit"], legend["steps"][4:6]) == ("kt", [40, 50])
    assert to_hex(imread(path)[600, 800]) == legend["colours"][4]


def test_the_outlook_marks_what_a_forecaster_must_know(tmp_path):
    chance = np.linspace(0, 0.5, 20)
    fields = {"expected_size_mm": 40.0, "p_severe_hail": chance}
    plain = texts_of(forecast_of(range(20), range(20), **fields), tmp_path)
    assert all(words in plain for words in ("severe hail unlikely", "chance of severe hail"))
    for words, field in {
        "strongly capped": {"mucin": -150.0},
        "training range": {"outside_training": 1.0},
    }.items():
        assert words not in plain
        assert words in texts_of(forecast_of(range(20), range(20), **fields, **field), tmp_path)
