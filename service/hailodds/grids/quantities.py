"""The quantities that make a column: the names that files give them, and their units."""

from collections.abc import Mapping
from typing import NamedTuple

from hailodds.units import KNOT_M_S, ZERO_CELSIUS_K

GRAVITY_M_S2 = 9.80665


class Conversion(NamedTuple):
    scale: float
    offset: float = 0.0


class Measure(NamedTuple):
    """The units that a file may use, and what is possible in the unit that they convert to."""

    units: Mapping[str, Conversion]
    least: float
    most: float

    def conversion(self, unit: str) -> Conversion | None:
        spelled = "".join(letter for letter in unit.lower() if letter not in " *^_.()")
        return self.units.get(spelled)


def _measure(least: float, most: float, units: Mapping[str, Conversion]) -> Measure:
    spellings = {name: each for names, each in units.items() for name in names.split()}
    return Measure(spellings, least, most)


_SAME = Conversion(1)
PRESSURE_HPA = _measure(
    0,
    1100,
    {
        "pa pascal pascals": Conversion(0.01),
        "hpa hectopascal hectopascals mb mbar millibar millibars": _SAME,
        "kpa": Conversion(10),
    },
)
_HEIGHT_M = _measure(
    -1500,
    150_000,
    {
        "m gpm meter meters metre metres": _SAME,
        "dam": Conversion(10),
        "km": Conversion(1000),
        "m2s-2 m2/s2 m+2s-2 m²/s² j/kg jkg-1": Conversion(1 / GRAVITY_M_S2),
    },
)
_TEMPERATURE_C = _measure(
    -150,
    65,
    {
        "k kelvin degk degreek degreesk": Conversion(1, -ZERO_CELSIUS_K),
        "c °c degc celsius degreec degreesc degreecelsius degreescelsius": _SAME,
    },
)
_SPEED_M_S = _measure(
    -250,
    250,
    {
        "m/s ms-1 m/sec meter/second meters/second": _SAME,
        "kt kts knot knots": Conversion(KNOT_M_S),
    },
)
# Models overshoot: humidity over ice passes 100 %, and spectral noise dips under zero.
_SATURATION = _measure(-0.2, 2, {"% percent": Conversion(0.01), "1 0-1 fraction": _SAME})
_VAPOUR_KG_KG = _measure(
    -0.001, 0.05, {"kg/kg kgkg-1 g/g 1 dimensionless": _SAME, "g/kg gkg-1": Conversion(0.001)}
)


class Quantity(NamedTuple):
    """`name` is its key in `variables`. Quantities with one `part` are alternatives."""

    name: str
    part: str
    measure: Measure
    usual_unit: str
    standard_names: list[str]
    usual_names: list[str]

    @property
    def at_surface(self) -> bool:
        return self.name.startswith("surface_")

    @property
    def slot(self) -> str:
        return f"surface_{self.part}" if self.at_surface else self.part


def _quantity(
    name: str, part: str, measure: Measure, unit: str, standard_names: str, usual_names: str
) -> Quantity:
    return Quantity(name, part, measure, unit, standard_names.split(), usual_names.split())


# Of alternatives on as many levels, the first is taken. Relative humidity comes last, because
# some models give it over ice.
# fmt: off
_TABLE = [
    _quantity("temperature", "temperature", _TEMPERATURE_C, "K", "air_temperature",
              "t temperature ta temp tmp tk air Temperature_isobaric Temperature_hybrid"),
    _quantity("height", "height", _HEIGHT_M, "m", "geopotential_height altitude",
              "gh height hgt zg h geopotential_height Geopotential_height_isobaric "
              "Geopotential_height_hybrid"),
    _quantity("geopotential", "height", _HEIGHT_M, "m2 s-2", "geopotential",
              "z geopotential fi Geopotential_isobaric"),
    _quantity("specific_humidity", "humidity", _VAPOUR_KG_KG, "kg/kg", "specific_humidity",
              "q specific_humidity hus qv shum spfh Specific_humidity_isobaric "
              "Specific_humidity_hybrid"),
    _quantity("mixing_ratio", "humidity", _VAPOUR_KG_KG, "kg/kg", "humidity_mixing_ratio",
              "QVAPOR mixing_ratio mixr"),
    _quantity("dewpoint", "humidity", _TEMPERATURE_C, "K", "dew_point_temperature",
              "dpt dewpoint td dew_point Dewpoint_temperature_isobaric"),
    _quantity("relative_humidity", "humidity", _SATURATION, "%", "relative_humidity",
              "r relative_humidity rh hur rhum relhum Relative_humidity_isobaric"),
    _quantity("u", "u", _SPEED_M_S, "m/s", "eastward_wind x_wind grid_eastward_wind",
              "u ua uwnd ugrd u_component_of_wind u-component_of_wind_isobaric "
              "u-component_of_wind_hybrid"),
    _quantity("v", "v", _SPEED_M_S, "m/s", "northward_wind y_wind grid_northward_wind",
              "v va vwnd vgrd v_component_of_wind v-component_of_wind_isobaric "
              "v-component_of_wind_hybrid"),
    _quantity("pressure", "pressure", PRESSURE_HPA, "Pa", "air_pressure",
              "pres pressure p pfull Pressure_hybrid"),
    _quantity("surface_pressure", "pressure", PRESSURE_HPA, "Pa", "surface_air_pressure",
              "sp surface_pressure ps PSFC pres_surface pressfc Pressure_surface"),
    _quantity("surface_height", "height", _HEIGHT_M, "m", "surface_altitude",
              "orog orography HGT hgt_surface hsurf terrain Geopotential_height_surface"),
    _quantity("surface_geopotential", "height", _HEIGHT_M, "m2 s-2", "surface_geopotential",
              "z phis geopotential_at_surface"),
    _quantity("surface_temperature", "temperature", _TEMPERATURE_C, "K", "air_temperature",
              "t2m 2t T2 tas t_2m tmp2m 2m_temperature TMP_2maboveground "
              "Temperature_height_above_ground"),
    _quantity("surface_dewpoint", "humidity", _TEMPERATURE_C, "K", "dew_point_temperature",
              "d2m 2d td2 td_2m dpt2m 2m_dewpoint_temperature DPT_2maboveground "
              "Dewpoint_temperature_height_above_ground"),
    _quantity("surface_specific_humidity", "humidity", _VAPOUR_KG_KG, "kg/kg", "specific_humidity",
              "sh2 2sh huss qv2m SPFH_2maboveground Specific_humidity_height_above_ground"),
    _quantity("surface_mixing_ratio", "humidity", _VAPOUR_KG_KG, "kg/kg", "humidity_mixing_ratio",
              "Q2"),
    _quantity("surface_relative_humidity", "humidity", _SATURATION, "%", "relative_humidity",
              "r2 2r rh2 hurs rh2m RH_2maboveground Relative_humidity_height_above_ground"),
    _quantity("surface_u", "u", _SPEED_M_S, "m/s", "eastward_wind x_wind",
              "u10 10u uas u10m u_10m 10m_u_component_of_wind UGRD_10maboveground "
              "u-component_of_wind_height_above_ground"),
    _quantity("surface_v", "v", _SPEED_M_S, "m/s", "northward_wind y_wind",
              "v10 10v vas v10m v_10m 10m_v_component_of_wind VGRD_10maboveground "
              "v-component_of_wind_height_above_ground"),
]
# fmt: on
QUANTITIES = {quantity.name: quantity for quantity in _TABLE}
NEEDED_PARTS = ("temperature", "height", "humidity", "u", "v")
