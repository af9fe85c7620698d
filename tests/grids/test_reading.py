"""The same air, however a data set spells it, gives the same forecast or a clear refusal."""

import re

import numpy as np
import pyproj
import pytest
import xarray as xr

from hailodds import predict_grid
from tests.grids.samples import SURFACE, assert_same, in_unit, reference, refusal, sample

GRAVITY = 9.80665


def vapour_hpa(temperature_k, humidity_percent):
    """Bolton (1980), equation 10."""
    celsius = temperature_k - 273.15
    return humidity_percent / 100 * 6.112 * np.exp(17.67 * celsius / (celsius + 243.5))


def with_specific_humidity(air):
    vapour, ground = vapour_hpa(air.t, air.r), vapour_hpa(air.t2m, air.r2)
    return air.drop_vars(["r", "r2"]).assign(
        q=in_unit(0.622 * vapour / (air.level - 0.378 * vapour), "kg kg**-1"),
        sh2=in_unit(622 * ground / (air.sp / 100 - 0.378 * ground), "g/kg"),
    )


def with_dewpoint(air):
    def dewpoint(vapour):
        return in_unit(243.5 / (17.67 / np.log(vapour / 6.112) - 1), "degC")

    return air.drop_vars(["r", "r2"]).assign(
        dpt=dewpoint(vapour_hpa(air.t, air.r)), d2m=dewpoint(vapour_hpa(air.t2m, air.r2))
    )


def with_standard_names(air):
    names = {"t": "air_temperature", "gh": "geopotential_height", "r": "relative_humidity"}
    names |= {"u": "eastward_wind", "v": "northward_wind", "sp": "surface_air_pressure"}
    for name, standard_name in names.items():
        air[name].attrs["standard_name"] = standard_name
    return air.rename({name: f"var{number}" for number, name in enumerate(names)})


def on_model_levels(air):
    pressure = in_unit(air.level.broadcast_like(air.t) * 100, "Pa")
    return air.assign(pres=pressure).drop_vars("level").rename(level="k")


def as_thredds(air):
    heights = {"height_above_ground": ("height_above_ground", [80, 2], {"units": "m"})}
    both = xr.concat([air.t2m - 9, air.t2m], "height_above_ground").assign_attrs(units="K")
    air = air.drop_vars("t2m").assign(Temperature_height_above_ground=both).assign_coords(heights)
    air["r"] = air.r.rename(level="isobaric1", time="time1")
    return air.rename(t="Temperature_isobaric", level="isobaric", latitude="lat", longitude="lon")


def as_wrf(air):
    """Staggered values whose neighbours' means are the original ones."""

    def staggered(values, axis):
        values = np.moveaxis(values.astype(np.float64), axis, 0)
        edges = [values[0]]
        for centre in values:
            edges.append(2 * centre - edges[-1])
        return np.moveaxis(np.array(edges), 0, axis)

    time, level, y, x = mass = ("Time", "bottom_top", "south_north", "west_east")
    pascals = (100 * air.level).broadcast_like(air.t).transpose(*air.t.dims).values
    vapour, ground = vapour_hpa(air.t, air.r), vapour_hpa(air.t2m, air.r2)
    geopotential = staggered(air.gh.values * GRAVITY, 1)
    positions = [each.values for each in xr.broadcast(air.time, air.latitude, air.longitude)[1:]]
    return xr.Dataset(
        {
            "Times": (time, np.array([b"2000-05-20_18:00:00", b"2000-05-20_21:00:00"])),
            "P": (mass, 0.1 * pascals),
            "PB": (mass, 0.9 * pascals),
            "T": (mass, air.t.values * (1e5 / pascals) ** (2 / 7) - 300),
            "PH": ((time, f"{level}_stag", y, x), 0.25 * geopotential),
            "PHB": ((time, f"{level}_stag", y, x), 0.75 * geopotential),
            "U": ((time, level, y, f"{x}_stag"), staggered(air.u.values, 3)),
            "V": ((time, level, f"{y}_stag", x), staggered(air.v.values, 2)),
            "QVAPOR": (mass, (0.622 * vapour / (air.level - vapour)).values, {"units": "kg kg-1"}),
            "Q2": ((time, y, x), (0.622 * ground / (air.sp / 100 - ground)).values),
            "XLAT": ((time, y, x), positions[0]),
            "XLONG": ((time, y, x), positions[1]),
            **{
                new: ((time, y, x), air[old].broadcast_like(air.t2m).values, air[old].attrs)
                for old, new in zip(SURFACE, ("PSFC", "HGT", "T2", "", "U10", "V10"), strict=True)
                if new
            },
        }
    )


SPELLINGS = {
    "top first": lambda air: air.isel(level=slice(None, None, -1)),
    "shuffled levels": lambda air: air.isel(level=np.random.default_rng(0).permutation(16)),
    "pascals": lambda air: air.assign_coords(level=in_unit(air.level * 100, "Pa")),
    "kilopascals": lambda air: air.assign_coords(level=in_unit(air.level / 10, "kPa")),
    "levels without a unit": lambda air: air.assign_coords(level=air.level.values.astype(int)),
    "levels last": lambda air: air.transpose("latitude", "time", "longitude", "level"),
    "one variable transposed": lambda air: air.assign(u=air.u.T, sp=air.sp.T),
    "celsius and knots": lambda air: air.assign(
        t=in_unit(air.t - 273.15, "degC"), u=in_unit(air.u * 3600 / 1852, "knots")
    ),
    "geopotential": lambda air: air.drop_vars("gh").assign(
        z=in_unit(air.gh * GRAVITY, "m**2 s**-2")
    ),
    "capitals": lambda air: air.rename({name: name.upper() for name in air.data_vars}),
    "longitudes to 360": lambda air: air.assign_coords(longitude=air.longitude + 360),
    "specific humidity": with_specific_humidity,
    "dew point": with_dewpoint,
    "standard names": with_standard_names,
    "model levels": on_model_levels,
    "the Climate Data Store": lambda air: air.rename(
        time="valid_time", level="pressure_level"
    ).assign_coords(number=0, expver=("valid_time", ["0001", "0005"])),
    "THREDDS": as_thredds,
    "WRF": as_wrf,
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings(spelling):
    assert_same(predict_grid(SPELLINGS[spelling](sample())))


def test_longitude_first_is_kept():
    result = predict_grid(sample().transpose("longitude", "latitude", ...))
    assert result.status.dims == ("time", "longitude", "latitude")
    assert_same(result.transpose("time", "latitude", "longitude"))


def test_members_and_unstructured_columns():
    air = sample().stack(cell=("latitude", "longitude")).reset_index("cell")
    result = predict_grid(air.assign(t=xr.concat([air.t, air.t - 1], "member")))
    assert result.status.dims == ("member", "time", "cell")
    np.testing.assert_allclose(result.mucape[0].values.ravel(), reference().mucape.values.ravel())
    assert float((result.t500[0] - result.t500[1]).mean()) == pytest.approx(1, abs=1e-3)


def test_a_single_column():
    place = {"time": 1, "latitude": 4, "longitude": 7}
    result = predict_grid(sample().isel(place))
    assert result.expected_size_mm.item() == pytest.approx(
        reference().expected_size_mm[place].item()
    )


def test_a_calendar_of_360_days():
    dates = xr.date_range("2050-02-30", periods=2, freq="3h", calendar="360_day", use_cftime=True)
    assert_same(predict_grid(sample().assign_coords(time=dates)))


def test_positions_come_from_a_projection():
    system = pyproj.CRS("+proj=lcc +lat_1=25 +lat_0=25 +lon_0=-95 +R=6371229")
    axes = {
        "y": (
            "y",
            81.0 * np.arange(11),
            {"standard_name": "projection_y_coordinate", "units": "km"},
        ),
        "x": (
            "x",
            81.0 * np.arange(14),
            {"standard_name": "projection_x_coordinate", "units": "km"},
        ),
    }
    air = sample().rename(latitude="y", longitude="x").assign_coords(axes)
    result = predict_grid(air.assign(lambert=((), 0, system.to_cf())))
    assert (result.latitude[0, 0], result.longitude[0, 0]) == pytest.approx((25, -95))
    assert result.latitude[1, 0] == pytest.approx(25 + 81 / 111.2, abs=1e-3)
    assert result.mucape.grid_mapping == "lambert"
    assert result.lambert.grid_mapping_name == "lambert_conformal_conic"


def test_variables_overrides_the_usual_names():
    air = sample().rename(t="warmth")
    air["t"] = air.warmth - 20
    assert_same(predict_grid(air, variables={"temperature": "warmth"}))


def test_without_the_ground_its_fields_are_not_used():
    result = predict_grid(sample().drop_vars(["sp", "orog"]))
    assert "start at the lowest level" in result.comment
    assert "2 m and 10 m fields were not used" in result.comment
    assert_same(result, predict_grid(sample().drop_vars(SURFACE)))


def test_a_wind_at_100_m_is_not_the_surface_wind():
    air = sample().rename(u10="fast").assign_coords(height=100)
    air.fast.attrs["standard_name"] = "eastward_wind"
    assert "10 m wind" in predict_grid(air).comment


def test_too_few_levels_are_noted():
    result = predict_grid(sample().sel(level=slice(850, 400)))
    for words in ("no level below 850 hPa", "stop at 400 hPa", "only 7 levels"):
        assert words in result.comment
    assert (result.status >= 2).all()


def test_an_absent_surface_field_is_noted():
    assert "nearest the ground: 10 m wind." in predict_grid(sample().drop_vars("v10")).comment


@pytest.mark.parametrize("marker", [np.nan, -9999, 1e20])
def test_levels_under_the_ground_may_be_blank(marker):
    air = sample()
    for name in ("t", "gh", "r", "u", "v"):
        air[name] = air[name].where(air.level * 100 < air.sp, marker)
    assert_same(predict_grid(air))


def twice(air):
    air = with_standard_names(air)
    return air.assign(other=air.var0)


FAULTS = {
    r"humidity: is missing.*Tried: q, .*Found: t, gh, u, v, sp": lambda air: air.drop_vars("r"),
    "pressure: is missing": lambda air: air.assign_coords(level=np.arange(16)),
    "latitude: is missing": lambda air: air.drop_vars("latitude"),
    "t is in 'furlongs'": lambda air: air.assign(t=in_unit(air.t, "furlongs")),
    "t has values such as .* impossible in K": lambda air: air.assign(t=in_unit(air.t - 273, "K")),
    "gh, read in m, puts 500 hPa": lambda air: air.assign(gh=in_unit(air.gh / 10, "m")),
    "is it a fraction": lambda air: air.assign(r=in_unit(air.r / 100, "%")),
    "share 3 levels": lambda air: air.isel(level=[0, 5, 10]),
    "the same level twice": lambda air: air.isel(level=[0, *range(16)]),
    "t has no values": lambda air: air.isel(time=[]),
    "could both be temperature": twice,
    "u is not given for every time and member": lambda air: air.assign(
        u=xr.concat([air.u, air.u], "member")
    ),
}


@pytest.mark.parametrize("message", FAULTS)
def test_faults_are_named(message):
    assert re.search(message, refusal(FAULTS[message](sample())))


def test_wrong_overrides_are_named():
    assert "did you mean 'temperature'" in refusal(sample(), variables={"temprature": "t"})
    assert "no 'T9' on levels" in refusal(sample(), variables={"temperature": "T9"})
