"""Priors: given, named or local, and the correction of posteriors to them."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveFloat, model_validator

from hailodds.arrays import Floats, rounding_allowance
from hailodds.errors import InputError, listing
from hailodds.geo import EARTH_RADIUS_KM, directions

MONTHS = 12
_CHUNK_WEIGHTS = 2**17  # cases × sites at a time, which bounds the memory that a grid takes
# A posterior that underflowed to 0, times a prior of 0 for every other class, would give 0 ÷ 0.
_POSTERIOR_FLOOR = 1e-100


class Places(NamedTuple):
    """Each case's degrees north and east, and its month from 1 to 12. NaN is not known."""

    latitude: Floats
    longitude: Floats
    month: Floats


class Site(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, frozen=True)

    latitude: float
    longitude: float
    counts: list[list[NonNegativeInt]] = Field(description="A row per month, a column per class.")


class LocalPriors(BaseModel):
    """Priors for a place and month, smoothed from counts of the classes at sites.

    Each count is weighted by a Gaussian of its distance and another of the months between. The
    pooled shares of all sites join as a few more cases, so that a place with little hail stays
    near them.
    """

    model_config = ConfigDict(allow_inf_nan=False, frozen=True)

    source: str
    sites: list[Site] = Field(min_length=1)
    bandwidth_km: PositiveFloat
    bandwidth_months: PositiveFloat
    shrinkage_cases: PositiveFloat = Field(description="The weight of all sites' pooled shares.")
    reach_km: PositiveFloat = Field(description="How far from a site the priors hold.")
    monthly_shares: list[list[PositiveFloat]] | None = Field(
        default=None,
        description="For a model of other cases than the sites count: its own shares, a row per "
        "month. They are multiplied by (smoothed ÷ pooled shares) to the power `strength`.",
    )
    strength: float = Field(default=1, ge=0)

    @property
    def class_count(self) -> int:
        return len(self.sites[0].counts[0])

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        tables: list[list[list[int]] | list[list[float]]] = [site.counts for site in self.sites]
        tables += [self.monthly_shares] if self.monthly_shares is not None else []
        if set(map(len, tables)) != {MONTHS} or len({len(row) for t in tables for row in t}) > 1:
            raise ValueError("each site must count every class in every month")
        return self

    def shares(self, latitude: Floats, longitude: Floats, month: Floats) -> Floats:
        """A row per case; NaN where its place or month (1 to 12) is NaN, or is out of reach."""
        shares = np.full((len(latitude), self.class_count), np.nan)
        step = _CHUNK_WEIGHTS // len(self.sites) + 1
        for number in np.unique(month[(month >= 1) & (month <= MONTHS)]):
            in_month = np.flatnonzero(month == number)
            for start in range(0, len(in_month), step):
                rows = in_month[start : start + step]
                places = directions(latitude[rows], longitude[rows])
                shares[rows] = self._smoother.shares(places, int(number) - 1)
        return shares

    @cached_property
    def _smoother(self) -> "_Smoother":
        return _Smoother(self)


class _Smoother:
    """The arrays that every call needs."""

    def __init__(self, priors: LocalPriors) -> None:
        counts = np.array([site.counts for site in priors.sites], dtype=np.float64)
        apart = (np.subtract.outer(np.arange(MONTHS), np.arange(MONTHS)) + 6) % MONTHS - 6
        nearness = np.exp(-0.5 * (apart / priors.bandwidth_months) ** 2)
        self._counts = np.einsum("mn,snk->msk", nearness, counts)
        self._pooled = counts.sum(axis=(0, 1)) / counts.sum()
        self._sites = directions(*np.array([(s.latitude, s.longitude) for s in priors.sites]).T).T
        self._concentration = (EARTH_RADIUS_KM / priors.bandwidth_km) ** 2
        self._least_cosine = np.cos(min(priors.reach_km / EARTH_RADIUS_KM, np.pi))
        self._priors = priors

    def shares(self, places: Floats, month_index: int) -> Floats:
        weights = places @ self._sites
        reached = weights.max(axis=1) >= self._least_cosine
        # The square of a chord is 2(1 − cosine), and at these distances a chord is the arc.
        weights -= 1
        weights *= self._concentration
        near: Floats = np.exp(weights, out=weights) @ self._counts[month_index]
        near += self._priors.shrinkage_cases * self._pooled
        if monthly := self._priors.monthly_shares:
            near = monthly[month_index] * (near / self._pooled) ** self._priors.strength
        near /= near.sum(axis=1, keepdims=True)
        near[~reached] = np.nan
        return near


class Priors(NamedTuple):
    """With `local`, `shares` are those of the cases that it does not reach."""

    shares: dict[str, float]
    source: str
    local: LocalPriors | None = None
    needs_places: bool = False  # whether a case that has none is warned


def checked_shares(
    given: Mapping[str, float], classes: Sequence[str], *, exclusive: bool = True
) -> dict[str, float]:
    """Put a caller's priors in class order. Rounding is mended; anything more is refused."""
    if set(given) != set(classes):
        raise InputError(f"must name exactly the classes {listing(classes)}", "priors")
    if not all(0 <= share <= 1 for share in given.values()):
        raise InputError("each must be a fraction from 0 to 1", "priors")
    total = sum(given.values()) if exclusive else 1
    if abs(total - 1) > rounding_allowance(len(classes)):
        raise InputError(f"must sum to 1, not {total:.4g}", "priors")
    return {name: given[name] / round(total, 12) for name in classes}


def correct(posteriors: Floats, ratios: Floats) -> Floats:
    """Apply Bayes' rule to a row per case, and return a row per class.

    `ratios` has a row per class: its prior ÷ the frequency that the model was fitted on.
    """
    weighted: Floats = np.maximum(posteriors.T, _POSTERIOR_FLOOR, order="C")
    weighted *= ratios
    weighted /= np.add.reduce(weighted)
    return weighted


def correct_one(
    posteriors: list[float], shares: Mapping[str, float], fitted: Mapping[str, float]
) -> list[float]:
    """The same for one case. `shares` is in the order of the classes."""
    weighted = [
        max(posterior, _POSTERIOR_FLOOR) * (share / fitted[name])
        for posterior, (name, share) in zip(posteriors, shares.items(), strict=True)
    ]
    total = sum(weighted)
    return [weight / total for weight in weighted]


def correct_labels(posteriors: Floats, priors: Floats, fitted: Floats) -> Floats:
    """The same for labels, each against its own absence. `priors` and `fitted` have a row each."""
    present = np.maximum(posteriors.T, _POSTERIOR_FLOOR) * (priors / fitted)
    absent = np.maximum(1 - posteriors.T, _POSTERIOR_FLOOR) * ((1 - priors) / (1 - fitted))
    corrected: Floats = present / (present + absent)
    return corrected
