"""What a whole sounding offers beyond the nine predictors. Only `profile_search` uses these."""

import numpy as np
from nwsspc.sharp.calc import params, parcel, thermo

from hailodds.soundings.predictors import Environment
from hailodds.soundings.profile import Profile
from hailodds.units import ZERO_CELSIUS_K

_STEP_M = 50
_SHARPLIB_MISSING = -9999


def extra_predictors(profile: Profile) -> dict[str, float]:
    """Energies and indices are skewed, so they come as square roots."""
    air = Environment(profile)
    lifted, buoyancy = air.most_unstable.parcel, air.most_unstable.buoyancy_m_s2
    heights = np.arange(0, air.height[-1], _STEP_M)

    def on_grid(series: np.ndarray) -> np.ndarray:
        return np.interp(heights, air.height, series)

    def height_of(pressure_pa: float) -> float:
        return float(np.interp(-pressure_pa, -air.pressure, air.height))

    celsius = on_grid(air.temperature) - ZERO_CELSIUS_K
    freezing, bottom, top = (heights[np.argmax(celsius <= limit)] for limit in (0, -10, -30))
    growth = (heights >= bottom) & (heights <= top)
    energy = on_grid(buoyancy.clip(0)) * _STEP_M
    has_top = lifted.eql_pressure != _SHARPLIB_MISSING
    wind = on_grid(air.u) + 1j * on_grid(air.v)
    relative = np.abs(wind - complex(air.storm_motion.u, air.storm_motion.v))
    humidity = on_grid(
        thermo.mixratio(air.pressure, air.dewpoint) / thermo.mixratio(air.pressure, air.temperature)
    )
    lapse_rate = air.lapse_rate_k_km(700, 500)
    ship = params.significant_hail_parameter(
        lifted, lapse_rate, air.temperature_c(500) + ZERO_CELSIUS_K, freezing, air.shear_m_s(6000)
    )
    large_hail = params.large_hail_parameter(
        lifted,
        lapse_rate,
        params.hail_growth_layer(air.pressure, air.temperature),
        air.storm_motion,
        *(air.pressure, air.height, air.u, air.v),
    )
    return {
        "growth_layer_cape": np.sqrt(energy[growth].sum()),
        "cape_above_growth_layer": np.sqrt(energy[heights > top].sum()),
        "cape_below_growth_layer": np.sqrt(energy[heights < bottom].sum()),
        "growth_layer_depth": top - bottom,
        "freezing_level": freezing,
        "equilibrium_level": height_of(lifted.eql_pressure) if has_top else heights[-1],
        "condensation_level": height_of(lifted.lcl_pressure),
        "inhibition": np.sqrt(abs(lifted.cinh)),
        "effective_shear": _effective_shear_m_s(air),
        "shear_0_1km": air.shear_m_s(1000),
        "inflow_0_1km": relative[heights <= 1000].mean(),
        "growth_layer_relative_wind": relative[growth].mean(),
        "humidity_0_1km": humidity[heights <= 1000].mean(),
        "humidity_1_3km": humidity[(heights > 1000) & (heights <= 3000)].mean(),
        "humidity_3_6km": humidity[(heights > 3000) & (heights <= 6000)].mean(),
        "elevation": profile.height_m[0],
        "ship": np.sqrt(max(ship, 0)),
        "large_hail_parameter": np.sqrt(max(large_hail, 0)),
    }


def _effective_shear_m_s(air: Environment) -> float:
    """Zero where there is no effective inflow layer, as on SPC's charts."""
    inflow = params.effective_inflow_layer(
        parcel.lifter_wobus(),
        *(air.pressure, air.height, air.temperature, air.dewpoint, air.virtual_temperature),
    )
    top_pa = air.most_unstable.parcel.eql_pressure
    top_pa = air.pressure[-1] if top_pa == _SHARPLIB_MISSING else top_pa
    if inflow.bottom == _SHARPLIB_MISSING:
        return 0
    shear = params.effective_bulk_wind_difference(
        air.pressure, air.height, air.u, air.v, inflow, top_pa
    )
    return float(np.hypot(shear.u, shear.v))
