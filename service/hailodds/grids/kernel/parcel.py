"""The most unstable parcel of a column, by the rule of `soundings.environment`."""

import math

from hailodds.grids.kernel.column import Column
from hailodds.grids.kernel.compiling import compiled
from hailodds.grids.kernel.thermodynamics import (
    GRAVITY,
    KAPPA,
    adiabat_of,
    lcl_k,
    log_ratio,
    log_theta_e,
    mixing_ratio,
    saturated_virtual_k,
    to_theta,
    wet_bulb_theta_k,
)
from hailodds.soundings.predictors import PARCEL_DEPTH_PA


@compiled
def most_unstable(column: Column) -> tuple[float, float]:
    """Its CAPE, and its mixing ratio in g/kg."""
    low = 0
    while low < len(column) and column[low].pressure >= column[0].pressure - PARCEL_DEPTH_PA / 100:
        level = column[low]
        condensation_k = lcl_k(level.temperature, level.dewpoint)
        theta_k = level.temperature * to_theta(level.step, level.past_step)
        level.wet_bulb_theta = wet_bulb_theta_k(theta_k, condensation_k)
        level.lcl_ascent = level.ascent + log_ratio(level.temperature, condensation_k) / KAPPA
        low += 1
    # Each contender is colder than the last and saturates lower, so it stops no higher.
    best, best_cape, ceiling = -1, 0.0, len(column) - 1
    source, rival_lcl = _warmest_saturating_below(column, low, math.inf), math.inf
    while source >= 0:
        cape, ceiling = _lift(column, source, ceiling, rival_lcl)
        if cape > best_cape:
            best, best_cape = source, cape
        rival_lcl = column[source].lcl_ascent
        source = _warmest_saturating_below(column, low, rival_lcl)
    chosen = column[best if best >= 0 else _highest_theta_e(column, low)]
    return best_cape, 1000 * mixing_ratio(chosen.pressure, chosen.dewpoint)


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
def _lift(column: Column, source: int, ceiling: int, rival_lcl: float) -> tuple[float, int]:
    """The CAPE of the parcel's best buoyant layer, and the level above its last buoyant one."""
    start = column[source]
    first = source + 1
    while first < len(column) and column[first].ascent <= start.lcl_ascent:
        first += 1
    if first == len(column):
        return 0.0, ceiling
    adiabat = adiabat_of(start.wet_bulb_theta)
    dry, wet = column[first - 1], column[first]
    cooling = to_theta(start.step, start.past_step) / to_theta(dry.step, dry.past_step)
    dry_excess = start.virtual * cooling / dry.virtual - 1
    wet_excess = saturated_virtual_k(adiabat, wet.step, wet.past_step) / wet.virtual - 1
    share = (start.lcl_ascent - dry.ascent) / (wet.ascent - dry.ascent)
    below = dry_excess + share * (wet_excess - dry_excess)
    below_m = dry.height + share * (wet.height - dry.height)
    # As in sharplib, whole slabs choose the layer, and then its ends are cut exactly. A layer's
    # `inner` area is that of the slabs between its ends.
    inner = end_slabs = ends = best_slabs = best_area = 0.0
    reach, last = first, max(first, ceiling)
    for k in range(first, last + 1):
        level = column[k]
        excess = saturated_virtual_k(adiabat, level.step, level.past_step) / level.virtual - 1
        thickness_m = level.height - below_m
        if excess > 0 and below > 0 and k < last:
            inner += (below + excess) * thickness_m
        elif excess > 0 or below > 0:
            reach = k
            end_slabs += max(below + excess, 0.0) * thickness_m
            buoyant = max(below, 0.0) + max(excess, 0.0)
            ends += buoyant * buoyant / (abs(below) + abs(excess)) * thickness_m
            if excess <= 0 or k == last:
                if inner + end_slabs > best_slabs:
                    best_slabs, best_area = inner + end_slabs, inner + ends
                inner = end_slabs = ends = 0.0
        elif level.ascent > rival_lcl and not best_slabs:
            return 0.0, ceiling  # from here up, the warmer rival has had all that this one could
        below, below_m = excess, level.height
    return GRAVITY * best_area / 2, reach
