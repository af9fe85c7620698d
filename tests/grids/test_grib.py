"""GRIB's layouts. Each must give what the same air gives as a data set."""

from functools import cache

import eccodes
import numpy as np
import pytest
import xarray as xr

from hailodds import InputError, predict_grid
from hailodds.grids.api import predictors_at
from hailodds.grids.grib import open_grib
from hailodds.limits import Limits
from tests.grids.samples import SURFACE, assert_same, refusal, sample
from tests.grids.writing_grib import (
    as_grib,
    damaged,
    fields_of,
    lambert,
    message,
    regular,
    sections_of,
    together,
)

AIR = sample().isel(time=[0], level=slice(None, None, 2))
GRID = regular(AIR)
T = {"typeOfLevel": "isobaricInhPa", "level": 500, "shortName": "t"}
VALUES = 250 + np.arange(11 * 14.0).reshape(11, 14) / 8


@cache
def expected():
    return predict_grid(AIR)


@pytest.fixture
def write(tmp_path):
    def written(content, name="model"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return written


def temperature(path):
    return open_grib([path], [], Limits())[0][0].t.load()


def test_several_fields_in_a_message(write):
    messages = [message(GRID | keys, values) for keys, values in fields_of(AIR.isel(time=0))]
    assert_same(predict_grid(write(together(messages))), expected())


@pytest.mark.parametrize(
    "packing", ["grid_simple", "grid_complex_spatial_differencing", "grid_ccsds"]
)
def test_missing_values(write, packing):
    holed = np.where(VALUES % 1, VALUES, 9999)
    content = message(GRID | T | {"bitmapPresent": 1}, holed, packing=packing, bits=16)
    np.testing.assert_allclose(
        temperature(write(content)), np.where(VALUES % 1, VALUES, np.nan), atol=0.01
    )


def test_a_bitmap_that_serves_two_fields(write):
    holed = np.where(VALUES % 1, VALUES, 9999)
    keys = GRID | T | {"bitmapPresent": 1}
    messages = [message(keys | {"level": level}, holed) for level in (500, 700)]
    read = temperature(write(together(messages, share_bitmap=True)))
    assert (read.isnull() == (holed == 9999)).all()


MERCATOR = {
    "gridDefinitionTemplateNumber": 10,
    "Ni": 14,
    "Nj": 11,
    "LaDInDegrees": 20,
    "DiInMetres": 2e5,
    "DjInMetres": 1e5,
    "orientationOfTheGrid": 0,
}
POLAR = {
    "gridDefinitionTemplateNumber": 20,
    "Nx": 14,
    "Ny": 11,
    "LaDInDegrees": 60,
    "DxInMetres": 2e5,
    "DyInMetres": 1e5,
    "orientationOfTheGridInDegrees": 255,
}
CORNER = {
    "shapeOfTheEarth": 6,
    "jScansPositively": 1,
    "latitudeOfFirstGridPointInDegrees": 28,
    "longitudeOfFirstGridPointInDegrees": 250,
}
GRIDS = {
    "regular": GRID,
    "lambert": lambert(11, 14),
    "mercator": MERCATOR | CORNER,
    "polar": POLAR | CORNER,
}


@pytest.mark.parametrize("mode", [0, 16, 32, 64, 96, 112, 128, 192, 224])
@pytest.mark.parametrize("grid", GRIDS)
def test_scanning_modes(write, grid, mode):
    """The positions are ecCodes' own for the usual mode, 64. The flags are WMO's table 3.4."""
    handle = eccodes.codes_new_from_message(message(GRIDS[grid] | T, VALUES))
    north, east = (
        eccodes.codes_get_array(handle, k).reshape(11, 14) for k in ("latitudes", "longitudes")
    )
    eccodes.codes_release(handle)
    order = np.s_[:: 1 if mode & 64 else -1, :: -1 if mode & 128 else 1]
    keys = {"scanningMode": mode}
    for end, at in {"First": 0, "Last": -1}.items():
        if end == "First" or grid in ("regular", "mercator"):
            keys[f"latitudeOf{end}GridPointInDegrees"] = north[order][at, at]
            keys[f"longitudeOf{end}GridPointInDegrees"] = east[order][at, at] % 360
    stored = (VALUES[order].T if mode & 32 else VALUES[order]).copy()
    if mode & 16:
        stored[1::2] = stored[1::2, ::-1]
    read = temperature(write(message(GRIDS[grid] | T | keys, stored)))
    latitude, longitude = xr.broadcast(read.latitude, read.longitude)
    np.testing.assert_allclose(read, VALUES[order], atol=1e-3)
    np.testing.assert_allclose(latitude, north[order], atol=1e-4)
    np.testing.assert_allclose(longitude % 360, east[order] % 360, atol=1e-4)


def test_steps_of_minutes_and_hours(write):
    steps = [{"indicatorOfUnitOfTimeRange": unit, "forecastTime": 15} for unit in (0, 1)]
    read = temperature(write(b"".join(message(GRID | T | step, VALUES) for step in steps)))
    np.testing.assert_array_equal(read.step, np.array([15, 900], "m8[m]"))


def test_runs_that_reach_different_leads(write):
    def run(hour, lead):
        warmed = AIR.assign(t=AIR.t + lead / 10)
        warmed["time"] = AIR.time + np.timedelta64(lead, "h")
        return write(as_grib(warmed, dataTime=100 * hour), f"{hour}+{lead}")

    paths = [run(0, 12), run(6, 0), run(0, 6)]
    whole = predict_grid(paths)
    assert whole.valid_time.dt.hour.values.tolist() == [6, 6, 12]
    t500 = expected().t500.values[0]
    np.testing.assert_allclose(
        (whole.t500 - t500).mean(["latitude", "longitude"]), [0, 0.6, 1.2], atol=1e-3
    )
    for hour, warming in {6: 0, 12: 1.2}.items():
        result = predict_grid(paths, time=f"20000520{hour:02}")
        np.testing.assert_allclose(result.t500[0] - t500, warming, atol=1e-3)
        time = np.array([f"2000-05-20T{hour:02}"], "M8[s]")
        case = predictors_at(paths, np.array([36.0]), np.array([-98.0]), time)
        assert np.isclose(case.predictors, t500[4, 6] + warming, atol=1e-3).any()


def test_terrain_is_known_by_its_numbers_and_serves_every_time(write):
    """DWD's HSURF lies between the ground and the sea, and comes only with the first step."""
    air = sample().isel(level=slice(None, None, 2)).drop_vars("sp")
    hsurf = {"centre": 78, "parameterCategory": 3, "parameterNumber": 6}
    hsurf |= {"typeOfFirstFixedSurface": 1, "typeOfSecondFixedSurface": 101}
    terrain = air.orog.isel(time=0, missing_dims="ignore")
    path = write(as_grib(air.drop_vars("orog")) + message(GRID | hsurf, terrain.values))
    for variables in (None, {"surface_height": "HSURF"}):
        result = predict_grid(path, variables=variables)
        assert "surface_height:" in result.input_variables
        assert_same(result, predict_grid(air))


@pytest.mark.parametrize("lacking", ["low levels", "high levels", "temperature"])
def test_a_time_that_lacks_much_is_missing(write, lacking):
    later = AIR.assign_coords(time=AIR.time + np.timedelta64(3, "h"))
    cut = {
        "low levels": later.sel(level=slice(700, None)),
        "high levels": later.sel(level=slice(None, 500)),
        "temperature": later.drop_vars("t"),
    }
    result = predict_grid(write(as_grib(AIR) + as_grib(cut[lacking])))
    assert_same(result.isel(step=0), expected())
    assert result.expected_size_mm.isel(step=1).isnull().all()
    assert (result.status.isel(step=1) == 3).mean() > 0.9


def test_lost_fields_are_named(write):
    def without(air, *lost):
        fields = fields_of(air.isel(time=0))
        kept = (each for each in fields if (each[0]["shortName"], each[0].get("level")) not in lost)
        return b"".join(message(GRID | keys, values) for keys, values in kept)

    notes = predict_grid(write(without(AIR, ("gh", 600), ("r", 850)))).comment
    assert "height or wind: 600 hPa.\nLevels without humidity: 850 hPa." in notes
    later = AIR.assign_coords(time=AIR.time + np.timedelta64(3, "h")).drop_vars("t2m")
    notes = predict_grid(write(as_grib(AIR) + as_grib(later))).comment
    assert "lacks 2t (1 field in all)" in notes
    assert notes.count("lack") == 1


def test_files_that_share_levels_as_gfs_does(write):
    main = write(as_grib(AIR.isel(level=[0, 2, 4, 6, 7])), "pgrb2")
    rest = fields_of(AIR.drop_vars(SURFACE).isel(time=0, level=[1, 3, 5, 6, 7]))
    extra = write(b"".join(message(GRID | keys, values, bits=16) for keys, values in rest))
    assert_same(predict_grid([main, extra]), expected())


@pytest.mark.parametrize("packing", ["grid_simple", "grid_ieee"])
def test_two_models_are_refused(write, packing):
    one, other = (message(GRID | T, VALUES + n, packing=packing, bits=32) for n in (0, 0.1))
    assert "model: there are two different fields of t" in refusal(write(one + other))
    assert "a and b: there are two" in refusal([write(one, "a"), write(other, "b")])
    assert "t on a second grid" in refusal(write(one + message(lambert(11, 14) | T, VALUES)))


def test_a_grid_without_positions_is_named(write):
    keys = {"centre": 7, "gridDefinitionTemplateNumber": 32769, "Ni": 14, "Nj": 11}
    assert "NCEP's rotated grid 32769" in refusal(write(message(keys | T, VALUES)))


@pytest.mark.parametrize("edition", [1, 2])
@pytest.mark.parametrize("at", [0, 5, 7, 9, 14, 18, -1])
def test_no_message_is_passed_over(write, edition, at):
    first, second = (
        bytearray(message(GRID | T | {"step": n}, VALUES, edition=edition)) for n in (0, 1)
    )
    second[at] ^= 0x55
    if (edition, at) in [(1, 14), (1, 18), (2, 5)]:  # not of the message's structure
        second = second[:-at]
    assert "model: the file is cut short or damaged" in refusal(write(first + second))


def test_every_handle_is_released(write, monkeypatch):
    live = set()
    new, release = eccodes.codes_new_from_message, eccodes.codes_release
    monkeypatch.setattr(
        eccodes, "codes_new_from_message", lambda *given: (h := new(*given), live.add(h))[0]
    )
    monkeypatch.setattr(
        eccodes, "codes_release", lambda handle: (live.discard(handle), release(handle))
    )
    messages = [
        message(GRID | T | {"level": level}, VALUES + n) for n, level in enumerate((1, 2, 2))
    ]
    assert temperature(write(together(messages[:2]))).shape == (2, 11, 14)
    assert "two different" in refusal(write(together(messages)))
    assert not live


@pytest.mark.parametrize(
    "packing", ["grid_simple", "grid_complex_spatial_differencing", "grid_jpeg", None]
)
def test_damaged_headers_are_read_or_refused(write, packing):
    """A crash would end the test run. Nothing is refused for its size, which would be a 413."""
    content = message(GRID | T, VALUES, edition=2 if packing else 1, packing=packing, bits=16)
    refusals = []
    for each in damaged(content, 40):
        try:
            for dataset in open_grib([write(each)], [], Limits())[0]:
                dataset.load()
        except InputError as error:
            refusals.append(error)
    assert len(refusals) > 10
    assert all(type(error) is InputError and str(error).startswith("model:") for error in refusals)


@pytest.mark.parametrize(
    ("packing", "section", "octet"),
    [("grid_jpeg", 7, 17), ("grid_simple", 3, 39), ("grid_simple", 5, 6), ("grid_complex", 5, 36)],
    ids=["an image's width", "the unit of angles", "the count of values", "the width of groups"],
)
def test_damage_that_would_crash_or_hang_eccodes(write, packing, section, octet):
    content = bytearray(message(GRID | T, VALUES, packing=packing, bits=16))
    content[content.index(sections_of(content)[section]) + octet - 1] = 255
    with pytest.raises(InputError, match="model: the file is cut short or damaged"):
        temperature(write(content))
