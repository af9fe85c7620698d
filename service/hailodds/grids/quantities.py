"""The quantities that make a column: the names that files give them, and their units."""

from typing import NamedTuple

from hailodds.units import Conversion, conversion

GRAVITY_M_S2 = 9.80665


class Measure(NamedTuple):
    """The unit that the kernel takes, and the values that are possible in it."""

    unit: str
    least: float
    most: float

    def conversion(self, given: str) -> Conversion | None:
        """A height may come as geopotential, and a ratio of masses as a bare number."""
        if self.unit == "m" and conversion(given, "J/kg"):
            return Conversion(1 / GRAVITY_M_S2)
        if self.unit == "kg/kg" and conversion(given, "1") == Conversion():
            return Conversion()
        return conversion(given, self.unit)


PRESSURE_HPA = Measure("hPa", 0, 1100)
_HEIGHT_M = Measure("m", -1500, 150_000)
_TEMPERATURE_C = Measure("°C", -150, 65)
_SPEED_M_S = Measure("m/s", -250, 250)
# Models overshoot: humidity over ice passes 100 %, and spectral noise dips under zero.
_SATURATION = Measure("fraction", -0.2, 2)
_VAPOUR_KG_KG = Measure("kg/kg", -0.001, 0.05)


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
