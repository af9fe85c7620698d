"""sharplib's own functions, as tables that compiled code can read without iterating."""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from nwsspc.sharp.calc import constants, thermo

_Function = TypeVar("_Function", bound=Callable[..., Any])

# NaN means missing, so the compiler may not assume that there is none.
NUMBA_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"arcp", "contract", "nsz"}}


def compiled(function: _Function) -> _Function:
    """A part of the loop. It allocates nothing, so it need not count references to arrays."""
    options = {
        "forceinline": True,
        "_nrt": False,  # numba has no public name for this
        "no_cpython_wrapper": True,
        "no_cfunc_wrapper": True,
        **NUMBA_OPTIONS,
    }
    return cast(_Function, numba.njit(**options)(function))


KAPPA = float(constants.ROCP)
GRAVITY = float(constants.GRAVITY)
TOP_HPA = 25  # no parcel is buoyant this high

_EPSILON = float(constants.EPSILON)

_COLDEST_K, _PER_K = 130.0, 8
_KELVIN = np.arange(_COLDEST_K, 460, 1 / _PER_K, dtype=np.float32)
_VAPOUR_HPA = thermo.vapor_pressure(np.full_like(_KELVIN, 1e9), _KELVIN) / np.float32(100)
_WOBUS_K = thermo.wobf(_KELVIN)

# Moist adiabats, by wet-bulb θ and ln(1000 hPa ÷ p). Between entries they are good to 0.005 K.
_COLDEST_ADIABAT_K, _ADIABATS_PER_K, _ADIABATS = 180.0, 2, 300
_LOWEST_ASCENT, _STEPS_PER_ASCENT, _STEPS = -0.1, 64, 256
_ASCENTS = _LOWEST_ASCENT + np.arange(_STEPS) / _STEPS_PER_ASCENT


def _moist_adiabats() -> np.ndarray:
    kelvin = _COLDEST_ADIABAT_K + np.arange(_ADIABATS) / _ADIABATS_PER_K
    pascals = 1e5 * np.exp(-_ASCENTS)
    start_k = np.repeat(kelvin, _STEPS).astype(np.float32)
    end_pa = np.tile(pascals, _ADIABATS).astype(np.float32)
    end_k = thermo.wetlift(np.full_like(end_pa, 1e5), start_k, end_pa)
    virtual_k = thermo.virtual_temperature(end_k, thermo.mixratio(end_pa, end_k))
    return np.array(virtual_k).reshape(_ADIABATS, _STEPS)


_ADIABAT_VIRTUAL_K = _moist_adiabats()
_TO_THETA = np.exp(KAPPA * _ASCENTS)


@compiled
def _place(position: float, entries: int) -> tuple[int, float]:
    """An entry of a table, and how far it is to the next. Nothing leads outside, not even NaN."""
    inside = position if position > 0 else 0.0
    inside = inside if inside < entries - 1.001 else entries - 1.001
    entry: Any = np.uint32(inside)  # unsigned, so that indexing need not allow for counting back
    return entry, inside - entry


@compiled
def _looked_up(table: np.ndarray, kelvin: float) -> float:
    entry, share = _place((kelvin - _COLDEST_K) * _PER_K, len(table))
    value: float = table[entry] + share * (table[entry + 1] - table[entry])
    return value


@compiled
def vapour_hpa(pressure_hpa: float, dewpoint_k: float) -> float:
    return min(_looked_up(_VAPOUR_HPA, dewpoint_k), pressure_hpa / 2)


@compiled
def mixing_ratio(pressure_hpa: float, dewpoint_k: float) -> float:
    vapour = vapour_hpa(pressure_hpa, dewpoint_k)
    return _EPSILON * vapour / (pressure_hpa - vapour)


@compiled
def virtual_k(pressure_hpa: float, temperature_k: float, dewpoint_k: float) -> float:
    lighter_hpa = pressure_hpa - (1 - _EPSILON) * vapour_hpa(pressure_hpa, dewpoint_k)
    return temperature_k * pressure_hpa / lighter_hpa


@compiled
def log_ratio(a: float, b: float) -> float:
    """ln(a ÷ b) for two temperatures, which are close enough for a short series."""
    x = (a - b) / (a + b)
    return 2 * x * (1 + x * x * (1 / 3 + x * x * (1 / 5 + x * x / 7)))


@compiled
def lcl_k(temperature_k: float, dewpoint_k: float) -> float:
    """Bolton (1980), equation 15."""
    above_k = dewpoint_k - 56
    return 56 + above_k / (1 + above_k * log_ratio(temperature_k, dewpoint_k) / 800)


@compiled
def wet_bulb_theta_k(theta_k: float, condensation_k: float) -> float:
    return theta_k - _looked_up(_WOBUS_K, theta_k) + _looked_up(_WOBUS_K, condensation_k)


@compiled
def log_theta_e(pressure_hpa: float, temperature_k: float, dewpoint_k: float) -> float:
    """After Bolton's equation 39, as sharplib has it, less a constant."""
    ratio, condensation_k = mixing_ratio(pressure_hpa, dewpoint_k), lcl_k(temperature_k, dewpoint_k)
    return (
        log_ratio(temperature_k, 270)
        - KAPPA * math.log(pressure_hpa - vapour_hpa(pressure_hpa, temperature_k))
        + 0.28 * ratio * log_ratio(temperature_k, condensation_k)
        + ratio * (1 + 0.448 * ratio) * (3036 / condensation_k - 1.78)
    )


@compiled
def adiabat_of(wet_bulb_theta: float) -> tuple[int, float]:
    return _place((wet_bulb_theta - _COLDEST_ADIABAT_K) * _ADIABATS_PER_K, _ADIABATS)


@compiled
def step_of(ascent: float) -> tuple[int, float]:
    return _place((ascent - _LOWEST_ASCENT) * _STEPS_PER_ASCENT, _STEPS)


@compiled
def to_theta(step: int, higher: float) -> float:
    factor: float = _TO_THETA[step] + higher * (_TO_THETA[step + 1] - _TO_THETA[step])
    return factor


@compiled
def saturated_virtual_k(adiabat: tuple[int, float], step: int, higher: float) -> float:
    row, warmer = adiabat[0], np.float32(adiabat[1])  # as the table is, which saves converting it
    table = _ADIABAT_VIRTUAL_K
    cold = table[row, step] + higher * (table[row, step + 1] - table[row, step])
    warm = table[row + 1, step] + higher * (table[row + 1, step + 1] - table[row + 1, step])
    kelvin: float = cold + warmer * (warm - cold)
    return kelvin
