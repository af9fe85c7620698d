"""`hailodds grid`, and its maps."""

import json
import re
import resource
import subprocess
import sys

import numpy as np
import pytest
import xarray as xr
from matplotlib.image import imread
from typer.testing import CliRunner

import hailodds
from hailodds.cli.main import app
from hailodds.grids import chunks as blocks
from tests.grids.samples import assert_same, in_unit, reference, sample, saved


def run(*arguments):
    return CliRunner().invoke(app, ["grid", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("grid"), sample())[0]


@pytest.mark.parametrize("name", ["out.nc", "out.zarr"])
def test_output_written_in_blocks(source, tmp_path, monkeypatch, name):
    expected = reference()
    monkeypatch.setattr(blocks, "BLOCK_COLUMNS", 60)
    result = run(source, "--output", tmp_path / name)
    assert f"308 columns: {int((expected.status == 0).sum())} ok" in result.stdout
    written = xr.load_dataset(tmp_path / name)
    assert_same(written, expected)
    assert written.status.dtype == np.int8
    assert written.attrs == expected.attrs
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_failed_run_leaves_the_old_output(tmp_path):
    air = sample()
    (source,) = saved(tmp_path, air.assign(t=in_unit(air.t - 273, "K")))
    (output := tmp_path / "out.nc").write_text("old")
    assert "pass --overwrite" in run(source, "--output", output).stderr
    assert run(source, "--output", output, "--overwrite").exit_code == 2
    assert output.read_text() == "old"
    assert sorted(tmp_path.iterdir()) == [source, output]


def test_at_prints_each_time(source):
    lines = run(source, "--at", "36,-96").stdout
    assert "made up" in lines
    for time, size_mm in zip(("18", "21"), reference().expected_size_mm[:, 4, 7], strict=True):
        assert re.search(f"T{time}:00:00Z: severe hail .* falls, {size_mm.item():.0f} mm", lines)


def test_many_times_at_a_place_give_the_peaks_that_daily_does(tmp_path):
    air = sample()
    times = np.datetime64("2000-05-20T18", "ns") + np.arange(6) * np.timedelta64(6, "h")
    (path,) = saved(tmp_path, air.isel(time=[0, 1, 0, 1, 1, 0]).assign_coords(time=times))
    at = (path, "--at", "36,-96")
    days = json.loads(run(*at, "--daily", 12, "--json").stdout)["forecasts"]
    peaks = re.findall(r"day from (\S+) 12 UTC .*peak at (\d\d)", run(*at).stdout)
    assert peaks == [(day["time"][:10], f"{day['peak_hour']:02.0f}") for day in days]
    assert run(*at, "--series").stdout.count("if severe hail falls") == 6
    hailodds.predict_grid(path, at="36,-96", series=True, output=tmp_path / "at.svg")
    assert "each day's peak" in (tmp_path / "at.svg").read_text()
    assert "series: needs `at`" in run(path, "--series", "--map", tmp_path / "no.png").stderr


def test_pixels_lie_where_the_reply_says(source, tmp_path):
    path = tmp_path / "map.png"
    flags = ("--field", "status", "--time", "2000-05-20T18", "--json")
    frame = json.loads(run(source, "--map", path, *flags).stdout)["map"]
    picture, status = imread(path), reference().status[0]
    down = np.interp(
        status.latitude, (frame["south"], frame["north"]), (frame["bottom"], frame["top"])
    )
    across = np.interp(
        status.longitude, (frame["west"], frame["east"]), (frame["left"], frame["right"])
    )
    white = (picture == 1).all(axis=2)
    shown = [
        [
            white[y - 20 : y + 20, x - 20 : x + 20].mean() > 0.5
            for x in (across * white.shape[1]).astype(int)
        ]
        for y in (down * white.shape[0]).astype(int)
    ]
    np.testing.assert_array_equal(shown, status == 1)


def test_the_map_says_what_it_shows(tmp_path):
    run("--example", "--map", tmp_path / "map.svg")
    text = (tmp_path / "map.svg").read_text()
    for words in (
        "(made-up example)",
        "Most dangerous of 3 times, valid 2000-05-20 18:00 to 2000-05-21 00:00 UTC",
        "if a storm produces severe hail",
        "golf ball",
        "ground above 700 hPa",
    ):
        assert words in text


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "say what to make"),
        (("--output", "out.gif"), "output: must end in .nc"),
        (("--output", "out.csv"), "a table needs `sites` or `at`"),
        (("--example", "--at", "36,-96"), "or pass --example"),
    ],
)
def test_bad_flags(source, flags, message):
    assert message in run(source, *flags).stderr


def test_the_input_is_never_replaced(source):
    assert "would replace an input" in run(source, "--output", source, "--overwrite").stderr


def test_without_the_extra_each_door_says_what_to_install(source, monkeypatch):
    monkeypatch.setitem(sys.modules, "xarray", None)
    assert "[grid]" in run(source, "--at", "36,-96").stderr
    with pytest.raises(hailodds.InputError, match=r"\[grid\]"):
        hailodds.predict_grid(source)


def test_a_full_disk_is_a_message_and_leaves_nothing(tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    (stored,) = saved(tmp_path, reference())
    command = [sys.executable, "-m", "hailodds", "grid", stored, "--output", tmp_path / "out.nc"]
    result = subprocess.run(command, capture_output=True, text=True, preexec_fn=small_disk)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "cannot be written" in result.stderr
    assert list(tmp_path.iterdir()) == [stored]


def test_a_run_with_no_usable_column_says_why(tmp_path):
    (source,) = saved(tmp_path, sample().sel(level=slice(1000, 500)))
    result = run(source, "--output", tmp_path / "out.nc")
    assert "do not reach 300 hPa" in result.stderr
    assert list(tmp_path.iterdir()) == [source]
