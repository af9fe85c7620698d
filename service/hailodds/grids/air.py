"""From a batch of stored values to columns of air: in the kernel's units, checked, and grounded."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates

from hailodds.arrays import Floats
from hailodds.errors import InputError
from hailodds.grids.chunks import Singles
from hailodds.grids.grid import Reading
from hailodds.grids.kernel import Air
from hailodds.grids.variables import ABOVE_GROUND, Quantity
from hailodds.soundings.levels import EPSILON, MAGNUS_C, MAGNUS_HPA, MAGNUS_SLOPE, vapour_hpa
from hailodds.soundings.profile import SCALE_HEIGHT_M_PER_K
from hailodds.units import ZERO_CELSIUS_K

TERRAIN_STEP_M = 25

_DRIEST = 1e-10  # of saturation at 0 °C: a dew point near −138 °C
_STRAY_SHARE = 0.1
_MARKERS = (0, 99, 999, 9999, 99999, 999999, 32767, 32768)  # for missing, with either sign
_HUGE = 1e7  # so is anything larger
_SCALE_HEIGHT_M = 7600
_SOME = slice(None, None, 61)  # enough columns to put the levels in order
_LEAST_SATURATION = 0.015
_GROUNDS_APART_M = 300
_NEAR_ASCENT = 0.2  # in ln(pressure): a level that is farther off cannot place the ground


def air_of(
    stored: Mapping[str, Any], readings: Mapping[str, Reading], pressures_hpa: Floats | None
) -> dict[str, Singles]:
    """The values by slot, with the levels first, and with dew points for humidities."""
    values = {slot: _read(stored[slot], each) for slot, each in readings.items()}
    if pressures_hpa is None:
        values = _in_order(values)
    else:
        values["pressure"] = pressures_hpa.astype(np.float32)[:, np.newaxis]
    unknown = np.full(len(stored["latitude"]), np.nan, np.float32)
    ground_hpa, ground_m = (values.get(f"surface_{p}", unknown) for p in ("pressure", "height"))
    groundless = np.isnan(ground_m)
    above_ground = readings["height"].quantity.name == ABOVE_GROUND
    if not above_ground:
        groundless &= np.isnan(ground_hpa)
        if pressures_hpa is None:  # whole model levels start at the model's own ground
            groundless &= np.isnan(values["temperature"][[0, -1]]).any(axis=0)
    if groundless.any():
        packaged_m = terrain_m(stored["latitude"], stored["longitude"])
        values["surface_height"] = np.where(groundless, packaged_m, ground_m)
    if above_ground:
        values["height"] += values["surface_height"]
    for prefix in ("", "surface_"):
        if (slot := f"{prefix}humidity") in values:
            celsius, hpa = values.get(f"{prefix}temperature"), values.get(f"{prefix}pressure")
            values[slot] = dewpoint_c(readings[slot].quantity, values[slot], celsius, hpa)
    return values


def levels_and_surface(values: Mapping[str, Singles]) -> tuple[Air, Air]:
    parts = ("pressure", "height", "temperature", "humidity", "u", "v")
    return Air(*(values[p].T for p in parts)), Air(*(values.get(f"surface_{p}") for p in parts))


def _read(stored: Any, reading: Reading) -> Singles:
    """The values on the grid's levels, in the kernel's unit, with NaN for the impossible."""
    picks, measure = reading.levels, reading.quantity.measure
    own = slice(None) if picks is None else picks
    values: Singles = stored[own].astype(np.float32, copy=picks is None)
    if reading.conversion.scale != 1:
        values *= reading.conversion.scale
    if reading.conversion.offset:
        values += reading.conversion.offset
    if picks is not None:
        values[picks < 0] = np.nan
    if np.fmin.reduce(values, None) < measure.least or np.fmax.reduce(values, None) > measure.most:
        impossible = (values < measure.least) | (values > measure.most)
        strays = stored[own][impossible]
        strays = strays[~np.isin(np.trunc(np.abs(strays)), _MARKERS) & (np.abs(strays) < _HUGE)]
        # One odd number among good ones marks missing values. Anything else means a wrong unit.
        if len(strays) > _STRAY_SHARE * values.size and (np.ptp(strays) or impossible.all()):
            raise InputError(
                f"{reading.name} has values such as {strays[0]:.6g}, which are impossible in "
                f"{reading.unit}; is its unit right?",
                reading.quantity.name,
            )
        values[impossible] = np.nan
    return values


def _in_order(values: dict[str, Singles]) -> dict[str, Singles]:
    """Model levels by their pressure, whatever their numbers. The kernel starts at either end."""
    pressure_hpa = values["pressure"][:, _SOME]
    order = np.argsort(pressure_hpa[:, np.isfinite(pressure_hpa).all(axis=0)].sum(axis=1))
    if np.isnan(pressure_hpa).any(axis=0).all() or (np.abs(np.diff(order)) == 1).all():
        return values
    return {slot: each[order] if each.ndim > 1 else each for slot, each in values.items()}


def dewpoint_c(quantity: Quantity, humidity: Singles, temperature_c: Any, pressure_hpa: Any) -> Any:
    """The dew point, over water, from any of the measures of humidity."""
    kind = quantity.name.removeprefix("surface_")
    if kind == "dewpoint":
        return humidity
    if kind == "relative_humidity":
        exponent = np.log(np.maximum(humidity, _DRIEST))
        exponent += MAGNUS_SLOPE * temperature_c / (temperature_c + MAGNUS_C)
    else:
        weight = 1 - EPSILON if kind == "specific_humidity" else 1
        vapour = humidity * (pressure_hpa / MAGNUS_HPA) / (EPSILON + weight * humidity)
        exponent = np.log(np.maximum(vapour, _DRIEST))
    return MAGNUS_C * exponent / (MAGNUS_SLOPE - exponent)


def refuse_misfits(values: Mapping[str, Any], readings: Mapping[str, Reading]) -> None:
    """Some wrong units give values that are possible alone, but not beside the other fields."""

    def refusal(slot: str, finding: str, question: str = "is its unit right?") -> InputError:
        name, unit = readings[slot].name, readings[slot].unit
        message = f"{name}, read in {unit}, {finding}; {question}"
        return InputError(message, readings[slot].quantity.name)

    height_m = values["height"]
    pressure_hpa = np.broadcast_to(values["pressure"], height_m.shape)
    if "pressure" in readings and (most_hpa := np.fmax.reduce(pressure_hpa, None)) < 120:
        raise refusal("pressure", f"is nowhere above {most_hpa:.3g} hPa")
    middle = (pressure_hpa > 200) & (pressure_hpa < 600) & np.isfinite(height_m)
    middle_hpa, middle_m = pressure_hpa[middle], height_m[middle]
    ratios = middle_m / (_SCALE_HEIGHT_M * np.log(1013 / middle_hpa))
    if len(ratios) > 2 and np.ptp(middle_m) and not 0.5 < np.median(ratios) < 2:
        raise refusal("height", f"puts {middle_hpa[0]:.0f} hPa at {middle_m[0]:,.0f} m")

    low_c = np.where(pressure_hpa > 500, values["temperature"], np.nan)
    ground_c = values.get("surface_temperature", np.fmax.reduce(low_c))
    for slot, celsius in (("humidity", low_c), ("surface_humidity", ground_c)):
        saturation = vapour_hpa(values.get(slot, np.nan)) / vapour_hpa(celsius)
        if 100 * _DRIEST < np.fmax.reduce(saturation, None) < _LEAST_SATURATION:
            finding = f"is nowhere above {100 * _LEAST_SATURATION:g} % of saturation"
            raise refusal(slot, finding, "is it a fraction, and its unit wrong?")

    if readings.keys() >= {"surface_pressure", "surface_height"}:
        ascent = np.log(values["surface_pressure"] / pressure_hpa)
        kelvin = values["temperature"] + ZERO_CELSIUS_K
        ground_m = height_m - SCALE_HEIGHT_M_PER_K * kelvin * ascent
        distance = np.where(np.isnan(ground_m), np.inf, np.abs(ascent))
        nearest = distance.argmin(axis=0), np.arange(distance.shape[1])
        apart_m = np.abs(ground_m[nearest] - values["surface_height"])
        apart_m[distance[nearest] > _NEAR_ASCENT] = 0
        if np.mean(apart_m > _GROUNDS_APART_M) > _STRAY_SHARE:
            others = f"{readings['surface_pressure'].name} and {readings['height'].name}"
            raise refusal(
                "surface_height",
                f"is up to {np.nanmax(apart_m):,.0f} m from where {others} put the ground",
                "are their units right, and the heights above sea level?",
            )


@cache
def _terrain() -> NDArray[np.uint8]:
    """Cells of equal angles, from 90° N and 180° W. `scripts/terrain.py` makes the file."""
    with (files(__package__) / "terrain.npz").open("rb") as file:
        steps: NDArray[np.uint8] = np.load(file)["steps"]
    return steps


def terrain_m(latitude: Floats, longitude: Floats) -> Singles:
    """The height of the ground, from the packaged elevation grid."""
    steps = _terrain()
    per_degree = len(steps) / 180
    cells = np.array([90 - latitude, (longitude + 180) % 360]) * per_degree - 0.5
    between = map_coordinates(steps, np.nan_to_num(cells), np.float32, order=1, mode="nearest")
    height_m: Singles = TERRAIN_STEP_M * between
    return height_m
