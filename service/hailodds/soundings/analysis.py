"""From a file's sounding to its predictors. Training and serving both come this way."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from hailodds.core.limits import Limits
from hailodds.core.status import STABLE_BELOW_J_KG
from hailodds.soundings.environment import Environment
from hailodds.soundings.indices import ship_of
from hailodds.soundings.levels import Sounding
from hailodds.soundings.predictors import PREDICTORS
from hailodds.soundings.profile import Profile, clean
from hailodds.soundings.surface import with_surface

_DECIMALS = 3  # further digits are single-precision noise
# About one in a hundred of the SARS soundings, whose surfaces were set by hand, passes these.
_ABSURD_FALL_OF_THETA_K = 8
_ABSURD_FALL_OF_DEWPOINT_K = 10
_NEAR_GROUND_M = 500
_NO_CAPE = (
    "this profile is stable, with no CAPE: it is outside anything the model has seen, "
    "and the forecast means little"
)
_MIRRORED = (
    "south of the equator, so the winds were mirrored: the helicity is the left mover's, "
    "with its sign reversed"
)


class Analysis(NamedTuple):
    """`profile` has the true winds. In the south, `air` and `predictors` have them mirrored."""

    profile: Profile
    air: Environment
    predictors: dict[str, float]
    warnings: list[str]
    notes: list[str]

    @property
    def ship(self) -> float:
        return ship_of(self.air)

    @property
    def stable(self) -> bool:
        return self.predictors["mucape"] < STABLE_BELOW_J_KG


def analyse(
    sounding: Sounding, limits: Limits, surface: Mapping[str, float] | None = None
) -> Analysis:
    profile = clean(sounding.read(limits))
    if surface:
        profile = with_surface(profile, surface)
    air = Environment(profile, southern=(sounding.latitude or 0) < 0)
    predictors = {
        name: round(float(each.compute(air)), _DECIMALS) for name, each in PREDICTORS.items()
    }
    remarks = profile.remarks
    remarks.warnings[:0] = sounding.warnings
    if predictors["mucape"] < 1:
        remarks.note(_NO_CAPE)  # the status says it better
    remarks.warnings += _doubts(air)
    return Analysis(profile, air, predictors, remarks.warnings, remarks.notes)


def _doubts(air: Environment) -> Iterator[str]:
    if air.southern:
        yield _MIRRORED
    theta_k = air.potential_temperature[: air.parcel_levels + 1]
    fall_k = np.maximum.accumulate(theta_k) - theta_k
    if fall_k.max() > _ABSURD_FALL_OF_THETA_K:
        level = theta_k[: fall_k.argmax()].argmax()
        yield (
            f"the temperature at {air.pressure[level] / 100:g} hPa is implausible: it is "
            f"superadiabatic by {fall_k.max():.0f} K, which inflates mucape; check it"
        )
    near_ground = max(2, np.count_nonzero(air.height < _NEAR_GROUND_M))
    if (
        spike_k := air.dewpoint[0] - air.dewpoint[1:near_ground].max()
    ) > _ABSURD_FALL_OF_DEWPOINT_K:
        yield (
            f"the surface dewpoint is implausible: it is {spike_k:.0f} K above that of the air "
            "just over it, which inflates mucape; check it"
        )
    ascent = air.most_unstable
    if ascent.parcel.cape >= 1 and ascent.buoyancy_m_s2[-1] > 0:
        yield (
            f"the parcel is still buoyant at the top of the profile "
            f"({air.pressure[-1] / 100:g} hPa), so mucape is too low"
        )
