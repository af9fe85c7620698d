"""Priors for a place and month, smoothed from counts of the classes at sites."""

from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveFloat, model_validator

from hailodds.core.arrays import Floats

_EARTH_RADIUS_KM = 6371.0
_MONTHS = 12


class Site(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, frozen=True)

    latitude: float
    longitude: float
    counts: list[list[NonNegativeInt]] = Field(description="A row per month, a column per class.")


class LocalPriors(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, frozen=True)

    source: str
    sites: list[Site] = Field(min_length=1)
    bandwidth_km: PositiveFloat
    bandwidth_months: PositiveFloat
    shrinkage_cases: PositiveFloat = Field(description="The weight of all sites' pooled shares.")
    reach_km: PositiveFloat = Field(description="How far from a site the priors hold.")

    @property
    def class_count(self) -> int:
        return len(self.sites[0].counts[0])

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        months = {len(site.counts) for site in self.sites}
        if months != {_MONTHS} or len({len(row) for s in self.sites for row in s.counts}) > 1:
            raise ValueError("each site must count every class in every month")
        return self

    def shares(self, latitude: Floats, longitude: Floats, month: Floats) -> Floats:
        """A row per case; NaN where its place or month (1 to 12) is NaN, or is out of reach."""
        counts = np.array([site.counts for site in self.sites], dtype=np.float64)
        pooled = counts.sum(axis=(0, 1)) / counts.sum()
        sites = _directions(*np.array([(each.latitude, each.longitude) for each in self.sites]).T)
        shares = np.full((len(latitude), self.class_count), np.nan)
        for number in np.unique(month[np.isfinite(month)]):
            rows = np.flatnonzero(month == number)
            apart = (np.arange(1, _MONTHS + 1) - number + 6) % _MONTHS - 6
            seasonal = np.exp(-0.5 * (apart / self.bandwidth_months) ** 2) @ counts
            cosines = _directions(latitude[rows], longitude[rows]) @ sites.T
            distance_km = _EARTH_RADIUS_KM * np.arccos(cosines.clip(-1, 1))
            near = np.exp(-0.5 * (distance_km / self.bandwidth_km) ** 2) @ seasonal
            near += self.shrinkage_cases * pooled
            inside = distance_km.min(axis=1) <= self.reach_km
            shares[rows[inside]] = (near / near.sum(axis=1, keepdims=True))[inside]
        return shares


def _directions(latitude: Floats, longitude: Floats) -> Floats:
    north, east = np.radians(latitude), np.radians(longitude)
    level = np.cos(north)
    return np.column_stack([level * np.cos(east), level * np.sin(east), np.sin(north)])
