"""The predictors of one clean column, by the rules of `soundings.predictors`."""

import math
from typing import Any

from hailodds.grids.kernel.column import Column, at_pressure
from hailodds.grids.kernel.thermodynamics import (
    GRAVITY,
    KAPPA,
    adiabat_of,
    compiled,
    lcl_k,
    log_ratio,
    log_theta_e,
    mixing_ratio,
    saturated_virtual_k,
    to_theta,
    wet_bulb_theta_k,
)
from hailodds.soundings.predictors import PARCEL_DEPTH_PA, PREDICTORS, STORM_DEPTH_M
from hailodds.units import ZERO_CELSIUS_K

OUTPUTS = (*PREDICTORS, "mucin", "freezing_level_m")

_BUNKERS_M_S = 7.5  # to the right of the shear
_BUNKERS_END_M = 500  # the depth of the two layers between which that shear is taken


@compiled
def outputs_of(column: Column, southern: bool) -> tuple[float, ...]:
    """A value for each of `OUTPUTS`."""
    cape, cin, mixing_ratio = most_unstable(column)
    z700, _, virtual700 = at_pressure(column, 700.0)
    z500, t500, virtual500 = at_pressure(column, 500.0)
    z300, _, virtual300 = at_pressure(column, 300.0)
    shear_0_3km, shear_0_6km, shear_0_9km, helicity = wind_predictors(column, southern)
    return (
        cape,
        mixing_ratio,
        t500 - ZERO_CELSIUS_K,
        1000 * (virtual700 - virtual500) / (z500 - z700),
        1000 * (virtual500 - virtual300) / (z300 - z500),
        shear_0_3km,
        shear_0_6km,
        shear_0_9km,
        helicity,
        cin,
        freezing_level_m(column),
    )


@compiled
def most_unstable(column: Column) -> tuple[float, float, float]:
    """Its CAPE, its CIN (NaN without CAPE), and its mixing ratio in g/kg."""
    low = 0
    while low < len(column) and column[low].pressure >= column[0].pressure - PARCEL_DEPTH_PA / 100:
        level = column[low]
        condensation_k = lcl_k(level.temperature, level.dewpoint)
        theta_k = level.temperature * to_theta(level.step, level.past_step)
        level.wet_bulb_theta = wet_bulb_theta_k(theta_k, condensation_k)
        level.lcl_ascent = level.ascent + log_ratio(level.temperature, condensation_k) / KAPPA
        low += 1
    # Each parcel tried is colder than the last and saturates lower, so it stops no higher.
    best, best_cape, best_cin, ceiling = -1, 0.0, 0.0, len(column) - 1
    source, warmer_lcl = _warmest_saturating_below(column, low, math.inf), math.inf
    while source >= 0:
        cape, cin, ceiling = _lift(column, source, ceiling, warmer_lcl)
        if cape > best_cape:
            best, best_cape, best_cin = source, cape, cin
        warmer_lcl = column[source].lcl_ascent
        source = _warmest_saturating_below(column, low, warmer_lcl)
    chosen = column[best if best >= 0 else _highest_theta_e(column, low)]
    cin = best_cin + _dry_inhibition(column, best) if best >= 0 else math.nan
    return best_cape, cin, 1000 * mixing_ratio(chosen.pressure, chosen.dewpoint)


@compiled
def _warmest_saturating_below(column: Column, low: int, ascent: float) -> int:
    found, warmest = -1, 0.0
    for k in range(low):
        if (column[k].lcl_ascent < ascent) & (column[k].wet_bulb_theta > warmest):
            found, warmest = k, column[k].wet_bulb_theta
    return found


@compiled
def _highest_theta_e(column: Column, low: int) -> int:
    found, highest = 0, -math.inf
    for k in range(low):
        value = log_theta_e(column[k].pressure, column[k].temperature, column[k].dewpoint)
        if value > highest:
            found, highest = k, value
    return found


@compiled
def _dry_excess(start: Any, level: Any) -> float:
    """The buoyancy ÷ gravity at `level` of an unsaturated parcel from `start`."""
    cooling = to_theta(start.step, start.past_step) / to_theta(level.step, level.past_step)
    return float(start.virtual * cooling / level.virtual - 1)


@compiled
def _dry_inhibition(column: Column, source: int) -> float:
    """The CIN of the whole slabs under a parcel's LCL."""
    k, below, negative = source + 1, 0.0, 0.0
    while k < len(column) and column[k].ascent <= column[source].lcl_ascent:
        excess = _dry_excess(column[source], column[k])
        negative += min(below + excess, 0.0) * (column[k].height - column[k - 1].height)
        k, below = k + 1, excess
    return GRAVITY * negative / 2


@compiled
def _lift(column: Column, source: int, ceiling: int, warmer_lcl: float) -> tuple[float, float, int]:
    """The CAPE of the parcel's best layer, the CIN under it, and the level above all buoyancy.

    That CIN starts at the last level under the LCL. Only the chosen parcel needs the rest.
    """
    start = column[source]
    first = source + 1
    while first < len(column) and column[first].ascent <= start.lcl_ascent:
        first += 1
    if first == len(column):
        return 0.0, 0.0, ceiling
    adiabat = adiabat_of(start.wet_bulb_theta)
    dry, wet = column[first - 1], column[first]
    dry_excess = _dry_excess(start, dry)
    wet_excess = saturated_virtual_k(adiabat, wet.step, wet.past_step) / wet.virtual - 1
    share = (start.lcl_ascent - dry.ascent) / (wet.ascent - dry.ascent)
    below = dry_excess + share * (wet_excess - dry_excess)
    below_m = dry.height + share * (wet.height - dry.height)
    # As in sharplib, whole slabs choose the layer, and then its ends are cut exactly. A layer's
    # `inner` area is that of the slabs between its ends.
    inner = end_slabs = ends = best_slabs = best_area = 0.0
    # Its CIN is the sum of the slabs that are negative as a whole, up to where the layer starts.
    under_lcl = (dry_excess + below) * (below_m - dry.height)
    negative, inhibition, best_inhibition = 0.0, min(under_lcl, 0.0), 0.0
    reach, last = first, max(first, ceiling)
    for k in range(first, last + 1):
        level = column[k]
        excess = saturated_virtual_k(adiabat, level.step, level.past_step) / level.virtual - 1
        thickness_m = level.height - below_m
        if excess > 0 and below > 0 and k < last:
            inner += (below + excess) * thickness_m
        elif excess > 0 or below > 0:
            reach = k
            if below <= 0:
                under_lfc = under_lcl + below * below / (below - excess) * thickness_m
                inhibition = negative + min(under_lfc, 0.0)
            end_slabs += max(below + excess, 0.0) * thickness_m
            buoyant = max(below, 0.0) + max(excess, 0.0)
            ends += buoyant * buoyant / (abs(below) + abs(excess)) * thickness_m
            if excess <= 0 or k == last:
                if inner + end_slabs > best_slabs:
                    best_slabs, best_area = inner + end_slabs, inner + ends
                    best_inhibition = inhibition
                inner = end_slabs = ends = 0.0
        elif level.ascent > warmer_lcl and not best_slabs:
            return 0.0, 0.0, ceiling  # from here up, the warmer parcel had all that this one could
        negative += min(under_lcl + (below + excess) * thickness_m, 0.0)
        below, below_m, under_lcl = excess, level.height, 0.0
    return GRAVITY * best_area / 2, GRAVITY * best_inhibition / 2, reach


@compiled
def freezing_level_m(column: Column) -> float:
    for k in range(1, len(column)):
        below, above = column[k - 1], column[k]
        if below.temperature > ZERO_CELSIUS_K >= above.temperature:
            share = (below.temperature - ZERO_CELSIUS_K) / (below.temperature - above.temperature)
            return float(below.height + share * (above.height - below.height))
    return 0.0


@compiled
def _at_height(column: Column, height_m: float, k: int) -> tuple[int, float]:
    """The first level from `k` on that reaches a height, and the share of the step up to it."""
    while k < len(column) - 1 and column[k].height < height_m:
        k += 1
    return k, (height_m - column[k - 1].height) / (column[k].height - column[k - 1].height)


@compiled
def _wind(column: Column, k: int, share: float) -> complex:
    below, above = complex(column[k - 1].u, column[k - 1].v), complex(column[k].u, column[k].v)
    return below + share * (above - below)


@compiled
def _size(wind: complex) -> float:
    return math.sqrt(wind.real**2 + wind.imag**2)


@compiled
def _cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


@compiled
def _pressure_and_wind(column: Column, k: int, share: float) -> tuple[float, complex]:
    """sharplib finds a height's pressure linearly, and then its wind by the logarithm."""
    below, above = column[k - 1], column[k]
    pressure = below.pressure + share * (above.pressure - below.pressure)
    by_logarithm = (math.log(1000 / pressure) - below.ascent) / (above.ascent - below.ascent)
    return pressure, _wind(column, k, by_logarithm)


@compiled
def _mean_wind(column: Column, bottom: tuple[int, float], top: tuple[int, float]) -> complex:
    bottom_hpa, wind = _pressure_and_wind(column, *bottom)
    top_hpa, top_wind = _pressure_and_wind(column, *top)
    pressure, total = bottom_hpa, 0j
    for k in range(bottom[0], top[0]):
        following = complex(column[k].u, column[k].v)
        total += (wind + following) * (pressure - column[k].pressure)
        pressure, wind = column[k].pressure, following
    total += (wind + top_wind) * (pressure - top_hpa)
    return complex(total * (0.5 / (bottom_hpa - top_hpa)))


@compiled
def wind_predictors(column: Column, southern: bool) -> tuple[float, float, float, float]:
    """Shear to 3, 6 and 9 km, and helicity to 3 km. A wind is the complex number u + iv."""
    ground = 1, 0.0
    low = _at_height(column, _BUNKERS_END_M, 1)
    at_3km = _at_height(column, 3000, low[0])
    high = _at_height(column, STORM_DEPTH_M - _BUNKERS_END_M, at_3km[0])
    at_6km = _at_height(column, STORM_DEPTH_M, high[0])
    at_9km = _at_height(column, 9000, at_6km[0])
    surface = complex(column[0].u, column[0].v)
    to_3km = _wind(column, *at_3km) - surface

    # To mirror the winds is to take the left mover, and reverse its helicity.
    side = -1.0 if southern else 1.0
    storm = _mean_wind(column, ground, at_6km)
    shear = _mean_wind(column, high, at_6km) - _mean_wind(column, ground, low)
    if _size(shear) > 0:
        storm += shear * complex(0, -side * _BUNKERS_M_S / _size(shear))
    helicity, below = 0.0, surface - storm
    for k in range(1, at_3km[0]):
        above = complex(column[k].u, column[k].v) - storm
        helicity += _cross(above, below)
        below = above
    helicity += _cross(surface + to_3km - storm, below)
    to_6km, to_9km = _wind(column, *at_6km) - surface, _wind(column, *at_9km) - surface
    return _size(to_3km), _size(to_6km), _size(to_9km), side * helicity
