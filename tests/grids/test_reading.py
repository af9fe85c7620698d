"""The same air, however a data set spells it, gives the same forecast or a clear refusal."""

import re

import numpy as np
import pyproj
import pytest
import xarray as xr

from hailodds import predict_grid
from tests.grids.samples import (
    SURFACE,
    assert_same,
    in_unit,
    on_model_levels,
    reference,
    refusal,
    sample,
)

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


def as_icon(air, **attributes):
    """The levels are numbered from the top by a coordinate called height."""
    air = with_standard_names(on_model_levels(air)).isel(k=slice(None, None, -1))
    numbers = ("height", np.arange(1.0, 17), {"standard_name": "height", **attributes})
    return air.rename(k="height").assign_coords(height=numbers)


def as_arco(air):
    names = {"t": "temperature", "u": "u_component_of_wind", "v": "v_component_of_wind"}
    names |= {"q": "specific_humidity", "sp": "surface_pressure", "t2m": "2m_temperature"}
    names |= {"u10": "10m_u_component_of_wind", "v10": "10m_v_component_of_wind"}
    air = with_specific_humidity(air).drop_vars("sh2").assign(d2m=with_dewpoint(air).d2m)
    for old, new in (("gh", "geopotential"), ("orog", "geopotential_at_surface")):
        air[new] = (air[old] * GRAVITY).broadcast_like(air.sp)
        air[new].attrs = {"short_name": "z", "standard_name": "geopotential", "units": "m**2 s**-2"}
    air = air.drop_vars(["gh", "orog"]).rename(names | {"d2m": "2m_dewpoint_temperature"})
    return air.assign_coords(level=in_unit(air.level.astype(int), "Hectopascal(hPa)"))


def above_ground(air):
    height = in_unit(air.gh - air.orog, "m").assign_attrs(standard_name="height")
    return air.drop_vars("gh").assign(height=height)


def quantified(air):
    import metpy.xarray  # noqa: F401

    air = air.metpy.quantify()
    wanted = {"u": "knot", "v": "knot", "u10": "mph", "t": "degC", "t2m": "degF", "gh": "km"}
    return air.assign({name: air[name].metpy.convert_units(unit) for name, unit in wanted.items()})


SPELLINGS = {
    "MetPy's quantities": quantified,
    "quantities in Dask": lambda air: quantified(air.chunk(latitude=6)),
    "units in words": lambda air: air.assign(
        u=in_unit(air.u, "meter second-1"),
        v=in_unit(air.v * 3.6, "kilometers / hour"),
        t=in_unit(air.t * 1.8 - 459.67, "degree Fahrenheit"),
        t2m=in_unit(air.t2m, "degrees Kelvin"),
        gh=in_unit(air.gh / 0.3048, "foot"),
        sp=in_unit(air.sp / 100, "100 Pa"),
        orog=in_unit(air.orog / 1000, "Kilometers"),
    ),
    "a ratio in words": lambda air: (moist := with_specific_humidity(air)).assign(
        q=in_unit(moist.q, "kilogram / kilogram"), sh2=in_unit(moist.sh2, "1e-3")
    ),
    "ARCO-ERA5": as_arco,
    "heights above the ground": above_ground,
    "heights above a ground that is not given": lambda air: above_ground(air).drop_vars("orog"),
    "shuffled model levels": lambda air: on_model_levels(air).isel(
        k=np.random.default_rng(0).permutation(16)
    ),
    "pressure as a coordinate": lambda air: on_model_levels(air).set_coords("pres"),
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


@pytest.mark.parametrize("attributes", [{}, {"units": "m"}, {"units": "1", "positive": "down"}])
def test_levels_that_height_only_numbers_are_not_the_surface(attributes):
    result = predict_grid(as_icon(sample(), **attributes).drop_vars(SURFACE[2:]))
    assert_same(result, predict_grid(sample().drop_vars(SURFACE[2:])))


@pytest.mark.parametrize(("meaning", "ground_m"), [("altitude", 0), ("height", 400)])
def test_a_vertical_coordinate_may_give_the_heights(meaning, ground_m):
    air = on_model_levels(sample().isel(time=0, latitude=[4] * 3, longitude=[7] * 4))
    air = air.drop_vars(SURFACE).assign(orog=in_unit(0 * air.orog + 400, "m"))
    km = (air.gh.values[:, 0, 0] - ground_m) / 1000
    levels = ("k", km, {"standard_name": meaning, "units": "km", "positive": "up"})
    assert_same(predict_grid(air.drop_vars("gh").assign_coords(k=levels)), predict_grid(air))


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
    february = sample().assign_coords(time=xr.date_range("2050-02-28", periods=2, freq="3h"))
    assert_same(predict_grid(sample().assign_coords(time=dates)), predict_grid(february))


@pytest.mark.parametrize(
    ("unit", "per_km", "origin_km", "false_origin"),
    [
        ("km", 1, 0, 0),
        ("km", 1, 2000, 2000),
        ("kilometres", 1, 2000, 2000),
        ("km", 1, 2000, 2e6),
        ("100 km", 0.01, 2000, 20),
        ("", 1000, 2000, 2e6),
    ],
)
def test_positions_come_from_a_projection(unit, per_km, origin_km, false_origin):
    system = pyproj.CRS("+proj=lcc +lat_1=25 +lat_0=25 +lon_0=-95 +R=6371229")
    mapping = system.to_cf() | dict.fromkeys(["false_easting", "false_northing"], false_origin)
    axes = {
        axis: (
            axis,
            per_km * (origin_km + 81.0 * np.arange(size)),
            {"standard_name": f"projection_{axis}_coordinate", "units": unit},
        )
        for axis, size in (("y", 11), ("x", 14))
    }
    air = sample().rename(latitude="y", longitude="x").assign_coords(axes)
    air["lambert"] = (), 0, mapping
    assert "axis x has no known unit" in refusal(
        air.assign_coords(x=air.x.assign_attrs(units="cells"))
    )
    result = predict_grid(air)
    assert (result.latitude[0, 0], result.longitude[0, 0]) == pytest.approx((25, -95))
    assert result.latitude[1, 0] == pytest.approx(25 + 81 / 111.2, abs=1e-3)
    assert result.mucape.grid_mapping == "lambert"
    assert result.lambert.grid_mapping_name == "lambert_conformal_conic"


def test_variables_overrides_the_usual_names():
    air = sample().rename(t="warmth")
    air["t"] = air.warmth - 20
    assert_same(predict_grid(air, variables={"temperature": "warmth"}))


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
    "r2, read in %, is nowhere above 1.5 %": lambda air: air.assign(r2=in_unit(air.r2 / 100, "%")),
    "q, read in g/kg, is nowhere": lambda air: (moist := with_specific_humidity(air)).assign(
        q=in_unit(moist.q, "g/kg")
    ),
    "sp has values .* in Pa": lambda air: air.assign(sp=in_unit(air.sp / 100, "Pa")),
    "sp has values .* in hPa": lambda air: air.assign(sp=in_unit(0 * air.sp + 101_325, "hPa")),
    "t2m has values .* in degC": lambda air: air.assign(t2m=in_unit(air.t2m, "degC")),
    "orog, read in m, is up to": lambda air: air.assign(orog=in_unit(air.orog / 1000, "m")),
    "where sp and gh put": lambda air: air.assign(sp=in_unit(0 * air.sp + 101_000, "Pa")),
    "heights above sea level": lambda air: air.assign(gh=in_unit(air.gh - air.orog, "m")),
    "pres, read in Pa, is nowhere": lambda air: (model := on_model_levels(air)).assign(
        pres=in_unit(model.pres / 100, "Pa")
    ),
    r"u is in '9\*\*9": lambda air: air.assign(u=in_unit(air.u, "9**9**9 m/s")),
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
