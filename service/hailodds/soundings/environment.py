"""The physics that predictors share, computed with sharplib on first use and then kept."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from nwsspc.sharp.calc import interp, layer, params, parcel, thermo, winds

from hailodds.core.units import ZERO_CELSIUS_K
from hailodds.soundings.profile import Profile

Singles = NDArray[np.float32]
PARCEL_DEPTH_PA = 30_000
STORM_DEPTH_M = 6000
_MOST_PARCELS = 40  # only one-second data has more contenders; this keeps its cost linear


class Ascent(NamedTuple):
    parcel: parcel.Parcel
    virtual_temperature_k: Singles
    buoyancy_m_s2: Singles


class Environment:
    """A profile in sharplib's units: pascals, metres above ground, kelvin and m/s.

    A southern profile is mirrored across the equator, which makes its left mover a right mover.
    """

    def __init__(self, profile: Profile, *, southern: bool = False) -> None:
        self.southern = southern
        self.pressure = (profile.pressure_hpa * 100).astype(np.float32)
        self.height = (profile.height_m - profile.height_m[0]).astype(np.float32)
        self.temperature = (profile.temperature_c + ZERO_CELSIUS_K).astype(np.float32)
        self.dewpoint = (profile.dewpoint_c + ZERO_CELSIUS_K).astype(np.float32)
        self.u = profile.u_m_s.astype(np.float32)
        self.v = (-profile.v_m_s if southern else profile.v_m_s).astype(np.float32)
        mixing_ratio = thermo.mixratio(self.pressure, self.dewpoint)
        self.virtual_temperature = thermo.virtual_temperature(self.temperature, mixing_ratio)
        self.parcel_levels = int(
            np.count_nonzero(self.pressure >= self.pressure[0] - PARCEL_DEPTH_PA)
        )

    @cached_property
    def potential_temperature(self) -> Singles:
        return thermo.theta(self.pressure, self.temperature)

    @cached_property
    def most_unstable(self) -> Ascent:
        """The level with the most CAPE or, where none has any, with the highest θe."""
        return max(map(self.lift, self._contenders()), key=lambda ascent: ascent.parcel.cape)

    def _contenders(self) -> list[int]:
        """A parcel cannot beat one that is on a warmer moist adiabat and saturates lower."""
        low = slice(self.parcel_levels)
        air = self.pressure[low], self.temperature[low], self.dewpoint[low]
        theta = self.potential_temperature[low]
        lcl_k = thermo.lcl_temperature(*air[1:])
        wet_bulb_theta = theta - thermo.wobf(theta) + thermo.wobf(lcl_k)
        warmest_first = np.argsort(-wet_bulb_theta, kind="stable")
        lcl_pa = thermo.theta_level(theta, lcl_k)[warmest_first]
        unbeaten = warmest_first[lcl_pa >= np.maximum.accumulate(lcl_pa)][:_MOST_PARCELS]
        return list(dict.fromkeys([int(thermo.thetae(*air).argmax()), *unbeaten.tolist()]))

    def lift(self, level: int) -> Ascent:
        lifted = parcel.Parcel(
            self.pressure[level], self.temperature[level], self.dewpoint[level], parcel.LPL.MU
        )
        path = lifted.lift_parcel(parcel.lifter_wobus(), self.pressure)
        buoyancy = thermo.buoyancy(path, self.virtual_temperature)
        lifted.cape_cinh(self.pressure, self.height, buoyancy)
        return Ascent(lifted, path, buoyancy)

    @cached_property
    def storm_motion(self) -> winds.WindComponents:
        """Bunkers's right mover. With no shear to turn from, a storm follows the mean wind."""
        deep = layer.HeightLayer(0, STORM_DEPTH_M)
        motion = params.storm_motion_bunkers(self.pressure, self.height, self.u, self.v, deep, deep)
        if math.isfinite(motion.u + motion.v):
            return motion
        between = layer.height_layer_to_pressure(deep, self.pressure, self.height)
        return winds.mean_wind(between, self.pressure, self.u, self.v, False)

    def mu_mixing_ratio_g_kg(self) -> float:
        lifted = self.most_unstable.parcel
        return 1000 * thermo.mixratio(lifted.pres, lifted.dwpk)

    def temperature_c(self, pressure_hpa: float) -> float:
        kelvin = interp.interp_pressure(100 * pressure_hpa, self.pressure, self.temperature)
        return kelvin - ZERO_CELSIUS_K

    def lapse_rate_k_km(self, bottom_hpa: float, top_hpa: float) -> float:
        between = layer.PressureLayer(100 * bottom_hpa, 100 * top_hpa)
        return thermo.lapse_rate(between, self.pressure, self.height, self.virtual_temperature)

    def shear_m_s(self, top_m: float) -> float:
        shear = winds.wind_shear(layer.HeightLayer(0, top_m), self.height, self.u, self.v)
        return winds.vector_magnitude(shear.u, shear.v)

    def helicity_m2_s2(self, top_m: float) -> float:
        inflow = layer.HeightLayer(0, top_m)
        return winds.helicity(inflow, self.storm_motion, self.height, self.u, self.v)
