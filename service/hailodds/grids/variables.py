"""The quantities that make a column, and finding them among the variables of data sets."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

import xarray as xr

from hailodds.arrays import Floats
from hailodds.errors import InputError, Problem, listing, quote
from hailodds.grids.cf_units import cf_conversion
from hailodds.grids.coordinates import (
    LEVEL,
    POSITION_NAMES,
    Positions,
    heights_m,
    positions_of,
    pressures_hpa,
    vertical_dims,
)
from hailodds.options import suggestion
from hailodds.units import Conversion

GRAVITY_M_S2 = 9.80665
ABOVE_GROUND = "height_above_ground"
ABSENT_FIELDS = "absent_fields"  # an attribute: how many of a variable's GRIB fields were not there


class Measure(NamedTuple):
    """The unit that the kernel takes, and the values that are possible in it."""

    unit: str
    least: float
    most: float

    def conversion(self, given: str) -> Conversion | None:
        """A height may come as geopotential, and a ratio of masses as a bare number."""
        if found := cf_conversion(given, self.unit):
            return found
        if self.unit == "m" and (found := cf_conversion(given, "J/kg")):
            return Conversion(found.scale / GRAVITY_M_S2)
        return cf_conversion(given, "dimensionless") if self.unit == "kg/kg" else None


_PRESSURE_HPA = Measure("hPa", 0, 1100)
_HEIGHT_M = Measure("m", -1500, 150_000)
_GROUND_HPA = Measure("hPa", 250, 1100)
_GROUND_M = Measure("m", -500, 9000)
_TEMPERATURE_C = Measure("degC", -150, 65)
_SPEED_M_S = Measure("m/s", -250, 250)
# Models overshoot: humidity over ice passes 100 %, and spectral noise dips under zero.
_SATURATION = Measure("dimensionless", -0.2, 2)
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
    _quantity("height", "height", _HEIGHT_M, "m",
              "geopotential_height altitude height_above_mean_sea_level",
              "gh height hgt zg h geopotential_height Geopotential_height_isobaric "
              "Geopotential_height_hybrid"),
    _quantity("geopotential", "height", _HEIGHT_M, "m2 s-2", "geopotential",
              "z geopotential fi Geopotential_isobaric"),
    _quantity(ABOVE_GROUND, "height", _HEIGHT_M, "m", "height",
              "height_above_ground height_agl"),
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
    _quantity("pressure", "pressure", _PRESSURE_HPA, "Pa", "air_pressure",
              "pres pressure p pfull Pressure_hybrid"),
    _quantity("surface_pressure", "pressure", _GROUND_HPA, "Pa", "surface_air_pressure",
              "sp surface_pressure ps PSFC pres_surface pressfc Pressure_surface"),
    _quantity("surface_height", "height", _GROUND_M, "m", "surface_altitude",
              "orog orography HGT hgt_surface hsurf terrain Geopotential_height_surface"),
    _quantity("surface_geopotential", "height", _GROUND_M, "m2 s-2", "surface_geopotential",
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
_NEEDED_PARTS = ("temperature", "height", "humidity", "u", "v")
_NEAR_GROUND_M = 10
_NAMES_SHOWN = 80


class VariableMatch(NamedTuple):
    """A variable that could serve as a quantity. The lower its `rank`, the surer the match."""

    quantity: Quantity
    array: xr.DataArray
    dataset: xr.Dataset
    positions: Positions
    vertical: Hashable | None
    pressures_hpa: Floats | None
    rank: int

    @property
    def level_kind(self) -> str:
        if self.pressures_hpa is not None:
            return "isobaric"
        return str(self.vertical or "").rstrip("0123456789")

    @property
    def levels(self) -> list[float]:
        if self.pressures_hpa is not None:
            return list(self.pressures_hpa)
        return list(self.array[self.vertical].to_numpy()) if self.vertical else []


def check_keys(variables: Mapping[str, str]) -> None:
    keys = [*QUANTITIES, *POSITION_NAMES]
    for key in variables:
        if key not in keys:
            raise InputError(f"{quote(key)} is no quantity; {suggestion(key, keys)}", "variables")


def find_variables(
    datasets: Sequence[xr.Dataset], names: Sequence[str], variables: Mapping[str, str]
) -> dict[str, list[VariableMatch]]:
    """For each slot that can be filled, its variable in each data set that has a piece of it."""
    matches: list[VariableMatch] = []
    for dataset in datasets:
        positions = positions_of(dataset, variables)
        known = matches[-1].positions if matches else positions
        # Each of many files would otherwise keep its own copy in memory.
        same = known.dims == positions.dims and known.coincide(positions)
        matches += _matches_in(dataset, known if same else positions, variables)
    present = {name for dataset in datasets for name in dataset.variables}
    for key, name in variables.items():
        used = any(match.quantity.name == key for match in matches)
        if not (name in present if key in POSITION_NAMES else used):
            place = ""
            if key in QUANTITIES:
                place = " at the surface" if QUANTITIES[key].at_surface else " on levels"
            raise InputError(
                f"there is no {quote(name)}{place} to serve as {key}. Found: {_all(names)}",
                "variables",
            )
    kind = _best_level_kind(matches)
    chosen = {}
    for slot in dict.fromkeys(quantity.slot for quantity in QUANTITIES.values()):
        fitting = [
            match
            for match in matches
            if match.quantity.slot == slot
            and (match.quantity.at_surface or match.level_kind == kind)
        ]
        if fitting and (slot, kind) != ("pressure", "isobaric"):
            chosen[slot] = _best(fitting)
    needed = _NEEDED_PARTS if kind == "isobaric" else (*_NEEDED_PARTS, "pressure")
    if absent := [part for part in needed if part not in chosen]:
        raise InputError(_absence(part, names) for part in absent)
    return chosen


def _matches_in(
    dataset: xr.Dataset, positions: Positions, variables: Mapping[str, str]
) -> Iterator[VariableMatch]:
    verticals = vertical_dims(dataset, positions)
    named_slots = {QUANTITIES[key].slot for key in variables if key in QUANTITIES}
    for array in _fields(dataset, positions, verticals):
        if array.dtype.kind not in "fiu" or not set(positions.dims) <= set(array.dims):
            continue
        along = [dim for dim in array.dims if dim in verticals]
        for quantity in QUANTITIES.values():
            if quantity.slot in named_slots:
                rank = 0 if variables.get(quantity.name) in _names_of(array) else None
            else:
                rank = _rank(quantity, array)
            if rank is None or len(along) > 1:
                continue
            if quantity.at_surface:
                if (near := _near_ground(array, along)) is not None:
                    yield VariableMatch(quantity, near, dataset, positions, None, None, rank)
            elif along:
                yield VariableMatch(
                    quantity, array, dataset, positions, along[0], verticals[along[0]], rank
                )
            elif (pressure_hpa := _single_level_hpa(array)) is not None:
                yield VariableMatch(quantity, array, dataset, positions, None, pressure_hpa, rank)


def _fields(
    dataset: xr.Dataset, positions: Positions, verticals: Mapping[Hashable, Floats | None]
) -> Iterator[xr.DataArray]:
    """The variables, and the coordinates that may give each level's pressure or height."""
    yield from dataset.data_vars.values()
    for name in dataset.coords:
        coordinate = dataset[name]
        if not verticals.keys() & set(coordinate.dims):
            continue
        if coordinate.ndim > 1:
            yield coordinate.drop_vars([name])
        elif "units" in coordinate.attrs and heights_m(coordinate) is not None:
            plane = {dim: dataset.sizes[dim] for dim in positions.dims}
            yield coordinate.expand_dims(plane)


def _names_of(array: xr.DataArray) -> list[str]:
    given = (array.name, array.attrs.get("GRIB_shortName"), array.attrs.get("short_name"))
    return [str(name) for name in given if name is not None]


def _rank(quantity: Quantity, array: xr.DataArray) -> int | None:
    names = {name.lower() for name in _names_of(array)}
    standard_name = str(array.attrs.get("standard_name"))
    if standard_name == "height" and quantity.part == "height":  # whatever it is called
        return 0 if quantity.name == ABOVE_GROUND else None
    for rank, usual in enumerate(quantity.usual_names):
        if usual.lower() in names:
            return rank
    if standard_name not in quantity.standard_names:
        return None
    # The air temperature of a single level may be that of the tropopause.
    placed = standard_name.startswith("surface_") or any(
        metres.min() <= _NEAR_GROUND_M for metres in _heights_above_ground(array).values()
    )
    return len(quantity.usual_names) if placed or not quantity.at_surface else None


def _heights_above_ground(array: xr.DataArray) -> dict[tuple[Hashable, ...], Floats]:
    """In metres, by the dimensions of their coordinates."""
    return {
        each.dims: metres
        for name, each in array.coords.items()
        if str(each.attrs.get("standard_name", str(name).lower()[:6])) == "height"
        and (metres := heights_m(each)) is not None
    }


def _near_ground(array: xr.DataArray, along: list[Hashable]) -> xr.DataArray | None:
    if not along:
        own_level = array.attrs.get("GRIB_typeOfLevel", "surface")
        if "GRIB_typeOfLevel" not in array.attrs and _single_level_hpa(array) is not None:
            return None
        return array if own_level in ("surface", "heightAboveGround") else None
    metres = _heights_above_ground(array).get((along[0],))
    if metres is not None and metres.min() <= _NEAR_GROUND_M:
        return array.isel({along[0]: int(metres.argmin())}, drop=True)
    return None


def _single_level_hpa(array: xr.DataArray) -> Floats | None:
    """The pressure of a variable that comes in a file for each level."""
    if any(LEVEL in str(dim) or pressures_hpa(array[dim]) is not None for dim in array.dims):
        return None
    for coordinate in array.coords.values():
        if not coordinate.ndim and (pressure_hpa := pressures_hpa(coordinate)) is not None:
            return pressure_hpa.reshape(1)
    return None


def _level_count(matches: Sequence[VariableMatch]) -> int:
    return len({level for match in matches for level in match.levels})


def _best_level_kind(matches: Sequence[VariableMatch]) -> str:
    """Of the kinds of level that have the most of what is needed, the one with most levels."""

    def merit(kind: str) -> tuple[int, int]:
        own = [match for match in matches if match.level_kind == kind]
        parts = {match.quantity.part for match in own} | (
            {"pressure"} if kind == "isobaric" else set()
        )
        return len(parts), _level_count(
            [each for each in own if each.quantity.part == "temperature"]
        )

    kinds = dict.fromkeys(match.level_kind for match in matches if not match.quantity.at_surface)
    return max(kinds, key=merit, default="isobaric")


def _best(matches: Sequence[VariableMatch]) -> list[VariableMatch]:
    """The pieces of the variable with most levels; of equals, the first in the table."""
    by_variable: dict[tuple[str, Hashable], list[VariableMatch]] = {}
    for match in matches:
        by_variable.setdefault((match.quantity.name, match.array.name), []).append(match)
    order = list(QUANTITIES)

    def demerit(pieces: list[VariableMatch]) -> tuple[int, int, int]:
        return -_level_count(pieces), order.index(pieces[0].quantity.name), pieces[0].rank

    best, *others = sorted(by_variable.values(), key=demerit)
    key = best[0].quantity.name
    for other in others:
        if other[0].quantity.name != key:
            continue
        if all(other[0].dataset is not piece.dataset for piece in best) and best[0].vertical:
            best = [*best, *other]  # a file that calls the same quantity something else
        elif demerit(other) == demerit(best):
            one, another = quote(best[0].array.name), quote(other[0].array.name)
            raise InputError(
                f"{one} and {another} could both be {key}; choose with {key}:NAME", "variables"
            )
    return best


def _absence(part: str, names: Sequence[str]) -> Problem:
    options = [each for each in QUANTITIES.values() if each.slot == part]
    tried = [name for each in options for name in (*each.usual_names, *each.standard_names)]
    return Problem(
        f"is missing from the {'model levels' if part == 'pressure' else 'levels'}. "
        f"Tried: {_all(tried)}. Found: {_all(names)}. If it has another name, give `variables` "
        + " or ".join(f"{each.name}:NAME" for each in options),
        part,
    )


def _all(names: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(names))
    shown = ", ".join(listing([name]) for name in distinct[:_NAMES_SHOWN]) or "nothing"
    return shown + (", …" if len(distinct) > _NAMES_SHOWN else "")
