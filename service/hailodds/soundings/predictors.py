"""The predictors that a sounding gives. Training and serving both use these definitions."""

from collections.abc import Callable
from typing import NamedTuple

from hailodds.soundings.environment import Environment


class Definition(NamedTuple):
    label: str
    unit: str
    description: str
    minimum: float
    maximum: float
    compute: Callable[[Environment], float]


def _lapse_rate(bottom_hpa: int, top_hpa: int) -> Definition:
    return Definition(
        f"{bottom_hpa}–{top_hpa} hPa lapse rate",
        "K/km",
        f"Lapse rate of virtual temperature, {bottom_hpa} to {top_hpa} hPa",
        -10,
        15,
        lambda air: air.lapse_rate_k_km(bottom_hpa, top_hpa),
    )


def _shear(top_km: int) -> Definition:
    return Definition(
        f"0–{top_km} km shear",
        "m/s",
        f"Bulk wind difference, surface to {top_km} km above ground",
        0,
        150,
        lambda air: air.shear_m_s(1000 * top_km),
    )


PREDICTORS = {
    "mucape": Definition(
        "MUCAPE",
        "J/kg",
        "CAPE of the most unstable parcel in the lowest 300 hPa, from virtual temperature",
        0,
        15_000,
        lambda air: air.most_unstable.parcel.cape,
    ),
    "mu_mixing_ratio": Definition(
        "MU mixing ratio",
        "g/kg",
        "Mixing ratio of that parcel",
        0,
        45,
        Environment.mu_mixing_ratio_g_kg,
    ),
    "t500": Definition(
        "500 hPa temperature",
        "°C",
        "Temperature at 500 hPa",
        -65,
        15,
        lambda air: air.temperature_c(500),
    ),
    "lapse_700_500": _lapse_rate(700, 500),
    "lapse_500_300": _lapse_rate(500, 300),
    "shear_0_3km": _shear(3),
    "shear_0_6km": _shear(6),
    "shear_0_9km": _shear(9),
    "srh_0_3km": Definition(
        "0–3 km helicity",
        "m²/s²",
        "Storm-relative helicity, surface to 3 km, for Bunkers's right mover",
        -950,
        3000,
        lambda air: air.helicity_m2_s2(3000),
    ),
}
