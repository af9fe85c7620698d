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
_CHUNK_WEIGHTS = 2**16  # cases × sites at a time, which bounds the memory that a grid takes
_FADING = np.array([[1, 2.5], [1, 0]])  # distances in reaches, and what is left at each
# A posterior or a weight that underflowed to 0 could give 0 ÷ 0.
_FLOOR = 1e-100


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
    effects: list[list[float]] | None = Field(
        default=None,
        description="What it adds to the log of each class's prior and, in a last column, to the "
        "log odds of `p_severe_hail`. A row per month, and a last one for an unknown month.",
    )


class Local(NamedTuple):
    """What each case's place and month say."""

    shares: Floats  # a row per case
    log_odds: Floats  # to add to those of `p_severe_hail`
    weight: Floats  # 1 within reach of a site, fading to 0; NaN without a place or a needed month


class LocalPriors(BaseModel):
    """Priors for a place and month, smoothed from counts of the classes at sites.

    Each count is weighted by a Gaussian of its distance and another of the months between. The
    pooled shares of all sites join as a few more cases, so that a place with little hail stays
    near them. The sites' `effects` are averaged by the first Gaussian alone.
    """

    model_config = ConfigDict(allow_inf_nan=False, frozen=True)

    source: str
    sites: list[Site] = Field(min_length=1)
    bandwidth_km: PositiveFloat
    bandwidth_months: PositiveFloat
    shrinkage_cases: PositiveFloat = Field(description="The weight of all sites' pooled shares.")
    reach_km: PositiveFloat = Field(description="How far from a site they hold. Then they fade.")
    monthly_shares: list[list[PositiveFloat]] | None = Field(
        default=None,
        description="For a model of other cases than the sites count: its own shares, a row per "
        "month. They are multiplied by (smoothed ÷ pooled shares) to the power `strength`.",
    )
    strength: float = Field(default=1, ge=0)

    @property
    def class_count(self) -> int:
        return len(self.sites[0].counts[0])

    @property
    def has_effects(self) -> bool:
        return self.sites[0].effects is not None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        tables: list[list[list[int]] | list[list[float]]] = [site.counts for site in self.sites]
        tables += [self.monthly_shares] if self.monthly_shares is not None else []
        if set(map(len, tables)) != {MONTHS} or len({len(row) for t in tables for row in t}) > 1:
            raise ValueError("each site must count every class in every month")
        widths = [self.class_count + 1] * (MONTHS + 1) if self.has_effects else []
        if any(list(map(len, site.effects or [])) != widths for site in self.sites):
            raise ValueError("each site must have all of its effects, or no site any")
        return self

    def at(self, places: Places, elsewhere: Floats) -> Local:
        """Far from every site, and at an unknown place, the shares are those of `elsewhere`."""
        latitude, longitude, month = places
        found = np.zeros((self.class_count + 2, len(latitude)))
        usable = ~np.isnan(latitude + longitude + (0 if self.has_effects else month))
        indices = np.fmin(month - 1, MONTHS).astype(np.intp)
        vectors, step = directions(latitude, longitude), _CHUNK_WEIGHTS // len(self.sites) + 1
        for index in np.bincount(indices[usable]).nonzero()[0].tolist():
            in_month = (usable & (indices == index)).nonzero()[0]
            for start in range(0, len(in_month), step):
                rows = in_month[start : start + step]
                found[:, rows] = self._smoother.at(vectors.take(rows, axis=0), index)
        weight = found[-1]
        shares = weight * found[:-2] + elsewhere[:, np.newaxis] * (1 - weight)
        return Local(shares.T, weight * found[-2], np.where(usable, weight, np.nan))

    @cached_property
    def _smoother(self) -> "_Smoother":
        return _Smoother(self)


class _Smoother:
    """The arrays that every call needs. After the twelve months comes the whole year."""

    def __init__(self, priors: LocalPriors) -> None:
        counts = np.array([site.counts for site in priors.sites], dtype=np.float64)
        apart = (np.subtract.outer(np.arange(MONTHS), np.arange(MONTHS)) + 6) % MONTHS - 6
        nearness = np.exp(-0.5 * (apart / priors.bandwidth_months) ** 2)
        self._counts = np.einsum("mn,snk->mks", _with_mean(nearness), counts)
        self._pooled = counts.sum(axis=(0, 1))[:, np.newaxis] / counts.sum()
        if priors.monthly_shares:
            self._monthly = _with_mean(np.array(priors.monthly_shares))[..., np.newaxis]
        if priors.has_effects:
            self._effects = np.stack([np.array(site.effects) for site in priors.sites], axis=2)
        self._sites = directions(*np.array([(s.latitude, s.longitude) for s in priors.sites]).T)
        self._concentration = (EARTH_RADIUS_KM / priors.bandwidth_km) ** 2
        self._priors = priors

    def at(self, places: Floats, month_index: int) -> Floats:
        """A column per place: its shares and its log odds before any fading, and its weight."""
        priors, weights = self._priors, self._sites @ places.T
        nearest = np.arccos(np.minimum(weights.max(axis=0, initial=-1), 1))
        left = np.interp(nearest * (EARTH_RADIUS_KM / priors.reach_km), *_FADING)
        # The square of a chord is 2(1 − cosine), and at these distances a chord is the arc.
        weights -= 1
        weights *= self._concentration
        np.exp(weights, out=weights)
        if priors.monthly_shares and not priors.strength:
            near = self._monthly[month_index]
        else:
            near = self._counts[month_index] @ weights + priors.shrinkage_cases * self._pooled
            if priors.monthly_shares:
                near = self._monthly[month_index] * (near / self._pooled) ** priors.strength
        found = np.zeros((len(near) + 2, len(places)))
        if priors.has_effects:
            effects = self._effects[month_index] @ weights / (weights.sum(axis=0) + _FLOOR)
            near, found[-2] = near * np.exp(effects[:-1]), effects[-1]
        found[:-2], found[-1] = near / near.sum(axis=0), left**2 * (3 - 2 * left)
        return found


def _with_mean(rows: Floats) -> Floats:
    return np.vstack([rows, rows.mean(axis=0)])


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
    weighted: Floats = np.maximum(posteriors.T, _FLOOR, order="C")
    weighted *= ratios
    weighted /= np.add.reduce(weighted)
    return weighted


def correct_one(posteriors: list[float], ratios: list[float]) -> list[float]:
    """The same for one case."""
    weighted = [max(p, _FLOOR) * ratio for p, ratio in zip(posteriors, ratios, strict=True)]
    total = sum(weighted)
    return [weight / total for weight in weighted]


def correct_labels(posteriors: Floats, priors: Floats, fitted: Floats) -> Floats:
    """The same for labels, each against its own absence. `priors` and `fitted` have a row each."""
    present = np.maximum(posteriors.T, _FLOOR) * (priors / fitted)
    absent = np.maximum(1 - posteriors.T, _FLOOR) * ((1 - priors) / (1 - fitted))
    corrected: Floats = present / (present + absent)
    return corrected
