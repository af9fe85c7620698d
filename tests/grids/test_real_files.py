"""Real models' files, against the models' own diagnostics and against the sounding path."""

import json

import eccodes
import numpy as np
import pytest
import xarray as xr

from hailodds import predict_grid, predict_sounding
from tests.grids.samples import refusal

NAM = "nam.t00z.awp21100.tm00.grib2"
KEYS = ("shortName", "typeOfLevel", "level")


@pytest.fixture(scope="module")
def grids(shared_data):
    return shared_data / "grids"


@pytest.fixture(scope="module")
def nam(grids):
    return predict_grid(grids / NAM)


@pytest.fixture(scope="module")
def own(grids):
    """The NAM's fields by name, kind of level and level, straight from ecCodes."""
    fields = {}
    eccodes.codes_grib_multi_support_on()  # u and v share a message
    try:
        with (grids / NAM).open("rb") as file:
            while handle := eccodes.codes_grib_new_from_file(file):
                key = tuple(eccodes.codes_get(handle, name) for name in KEYS)
                fields[key] = eccodes.codes_get_values(handle).reshape(65, 93)
                eccodes.codes_release(handle)
    finally:
        eccodes.codes_grib_multi_support_off()
    return fields


def test_nam_agrees_with_its_own_diagnostics(nam, own):
    def correlation(name, key):
        return float(xr.corr(nam[name], nam[name].copy(data=own[key])))

    assert correlation("mucape", ("cape", "pressureFromGroundLayer", 18000)) > 0.95
    assert correlation("srh_0_3km", ("hlcy", "heightAboveGroundLayer", 3000)) > 0.98
    assert (nam.status == 2).sum() == (own["sp", "surface", 0] <= 70_000).sum() == 4


def test_nam_columns_agree_with_soundings(nam, own, tmp_path):
    surface = {"gh": ("orog", "surface", 0), "t": ("2t", "heightAboveGround", 2)}
    surface |= {"r": ("2r", "heightAboveGround", 2), "u": ("10u", "heightAboveGround", 10)}
    surface |= {"v": ("10v", "heightAboveGround", 10)}
    ok = np.argwhere(nam.status.values == 0)
    for place in map(tuple, np.random.default_rng(0).choice(ok, 100, replace=False)):
        ground_hpa = own["sp", "surface", 0][place] / 100
        levels = [level for level in range(1000, 99, -50) if level < ground_hpa]
        height, kelvin, humidity, u, v = (
            np.array([own[key][place], *(own[name, "isobaricInhPa", p][place] for p in levels)])
            for name, key in surface.items()
        )
        celsius = kelvin - 273.15
        magnus = np.log(humidity.clip(1e-6) / 100) + 17.67 * celsius / (243.5 + celsius)
        sounding = {
            "pressure_hpa": [ground_hpa, *levels],
            "height_m": height,
            "temperature_c": celsius,
            "dewpoint_c": 243.5 * magnus / (17.67 - magnus),
            "wind_direction_deg": np.degrees(np.arctan2(-u, -v)) % 360,
            "wind_speed_m_s": np.hypot(u, v),
        }
        (path := tmp_path / "column.json").write_text(json.dumps(sounding, default=list))
        position = {name: nam[name].values[place].item() for name in ("latitude", "longitude")}
        reply = predict_sounding(path, explain=True, time="2018-09-17", **position)
        (forecast,) = reply["forecasts"]
        assert forecast["indices"]["cin_j_kg"] == pytest.approx(nam.mucin.values[place], abs=1)
        assert forecast["indices"]["ship"] == pytest.approx(nam.ship.values[place], abs=0.01)
        expected_mm = nam.expected_size_mm.values[place]
        assert forecast["expected_size_mm"] == pytest.approx(expected_mm, abs=0.5)


@pytest.fixture(scope="module")
def nam_levels(nam, own):
    """The NAM without its surface fields."""
    hpa = list(range(1000, 99, -50))
    fields = {
        name: (("level", *nam.latitude.dims), [own[name, "isobaricInhPa", level] for level in hpa])
        for name in ("t", "gh", "r", "u", "v")
    }
    return xr.Dataset(fields, {"level": hpa, "latitude": nam.latitude, "longitude": nam.longitude})


def test_nam_keeps_its_cape_with_its_top_at_250_hpa(nam, own, nam_levels):
    surface = {"sp": ("surface", 0), "orog": ("surface", 0)}
    surface |= dict.fromkeys(("2t", "2r"), ("heightAboveGround", 2))
    surface |= dict.fromkeys(("10u", "10v"), ("heightAboveGround", 10))
    fields = {name: (nam.latitude.dims, own[name, *level]) for name, level in surface.items()}
    cut = predict_grid(nam_levels.assign(fields).sel(level=slice(1000, 250)))
    unstable = nam.mucape.values > 1000
    expected = nam.mucape.values[unstable].mean()
    assert cut.mucape.values[unstable].mean() == pytest.approx(expected, rel=0.06)
    assert (cut.status.values == nam.status.values).all()


def test_nam_keeps_its_shear_over_high_ground_without_surface_fields(nam, own, nam_levels):
    error = (predict_grid(nam_levels).shear_0_6km - nam.shear_0_6km).values
    error = error[own["orog", "surface", 0] > 800]
    assert np.isnan(error).mean() < 0.02  # ground near 700 hPa
    assert np.sqrt(np.nanmean(error**2)) < 1.5


def test_gfs_finds_the_outbreak_of_26_october_2010(grids):
    sizes_mm = predict_grid(grids / "GFS_test.nc").expected_size_mm.squeeze()
    peak = sizes_mm[sizes_mm.argmax(...)]
    assert 33 <= peak.latitude <= 42
    assert 268 <= peak.longitude <= 276


def test_era5_is_unstable_in_the_tropics(grids):
    unstable = predict_grid(grids / "era5_tl31_19590102T00.nc").status == 0
    assert unstable.sel(latitude=slice(-15, 5)).mean() > 0.5
    assert not unstable.sel(latitude=slice(60, 90)).any()


def test_wrf_over_tibet_is_all_high_ground(grids):
    result = predict_grid(grids / "wrf_d01_allvars_cropped.nc")
    assert result.status.shape == (4, 8, 10)
    assert (result.status == 2).all()
    np.testing.assert_allclose(np.diff(result.west_east), 30_000, atol=10)


def test_era5_without_humidity_is_refused(grids):
    message = refusal(grids / "era5_cds2024_no_humidity.nc")
    assert message.startswith("humidity: is missing")
    assert "Found: z, t, u, v" in message
