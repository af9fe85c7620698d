"""Scores of quantiles, and of the central intervals that they make."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hailodds.arrays import Floats
from hailodds.verification.bootstrap import Resampler, Summariser
from hailodds.verification.cases import Pairs
from hailodds.verification.results import Calibration, Coverage, series
from hailodds.verification.scores.base import (
    CONSTANT_OBSERVATIONS,
    Family,
    Loss,
    Measure,
    Measured,
    NamedSums,
    Reason,
    ScoreDefinition,
    Slot,
    binning_notes,
    climatological,
    higher_to_one,
    losses_of,
    lower_to_zero,
)
from hailodds.verification.sums import Histogram, Sums

_UNPAIRED = (Reason("the levels are not symmetric about 0.5, so they make no set of intervals"),)

QUANTILES = Family(
    "Quantiles",
    "The first six are in the top-level `scores`, and the last three in each entry of `coverage`. "
    "q is the forecast quantile at level τ, and y the observation. A central interval runs from l "
    "at level τ to u at level 1 − τ. `wis` is the sum of the three terms that follow it.",
    (
        lower_to_zero(
            "pinball",
            "Pinball loss",
            "The mean loss of the quantiles, each judged at its level.",
            "mean (q − y)(1 − τ) where q ≥ y, and (y − q) τ elsewhere",
            "0 to ∞",
            synonyms="quantile score, check loss",
            precedence=5,
        ),
        higher_to_one(
            "pinball_skill",
            "Pinball skill score",
            "The share of the reference's pinball loss, or WIS, that is saved.",
            "1 − pinball / that of the reference, which is the sample's own quantiles by default",
            "−∞ to 1",
            synonyms="quantile skill score",
            undefined=(CONSTANT_OBSERVATIONS,),
            skill_of="pinball",
        ),
        lower_to_zero(
            "wis",
            "Weighted interval score",
            "The intervals' width, plus penalties for missing.",
            "2 × pinball",
            "0 to ∞",
            synonyms="WIS; it nears the CRPS as levels are added",
            undefined=_UNPAIRED,
            tested_as="pinball",
        ),
        ScoreDefinition(
            "wis_dispersion",
            "WIS term: width",
            "What the width of the intervals costs.",
            "2 Σ τ (u − l) / the number of levels",
            "0 to ∞",
            synonyms="sharpness",
            undefined=_UNPAIRED,
        ),
        lower_to_zero(
            "wis_overprediction",
            "WIS term: too high",
            "What observations below the intervals cost.",
            "2 Σ max(l − y, 0) / the number of levels; the median counts half",
            "0 to ∞",
            synonyms="overprediction",
            undefined=_UNPAIRED,
        ),
        lower_to_zero(
            "wis_underprediction",
            "WIS term: too low",
            "What observations above the intervals cost.",
            "2 Σ max(y − u, 0) / the number of levels; the median counts half",
            "0 to ∞",
            synonyms="underprediction",
            undefined=_UNPAIRED,
        ),
        ScoreDefinition(
            "coverage",
            "Share within the interval",
            "It should equal the interval's nominal share.",
            "the share of cases with l ≤ y ≤ u",
            "0 to 1",
            synonyms="PICP",
        ),
        ScoreDefinition(
            "width",
            "Mean width of the interval",
            "Narrow is good only if the coverage is right.",
            "mean (u − l)",
            "0 to ∞",
            synonyms="sharpness",
        ),
        lower_to_zero(
            "interval_score",
            "Interval score",
            "The width, plus a penalty for each miss.",
            "mean [u − l + max(l − y, 0) / τ + max(y − u, 0) / τ]",
            "0 to ∞",
            synonyms="Winkler score",
        ),
    ),
)


@dataclass
class Levels(Measure):
    levels: Floats
    families = (QUANTILES,)

    def accumulate(self, pairs: Pairs) -> NamedSums:
        quantiles, observed, grouping = pairs.forecast.rows, pairs.observed.values, pairs.grouping
        assert quantiles is not None and observed is not None  # noqa: PT018
        totals = np.zeros((grouping.matrix.shape[0], 4 * len(self.levels)))
        for rows, matrix in grouping.slices(4 * len(self.levels)):
            gaps = quantiles[rows] - observed[rows, np.newaxis]
            totals += matrix @ np.hstack(
                [gaps.clip(min=0), (-gaps).clip(min=0), gaps > 0, gaps >= 0]
            )
        return {
            "totals": Sums(np.column_stack([grouping.matrix.sum(axis=1), totals])),
            "observed": Histogram(*grouping.sorted_by(observed.copy())),
        }

    def finish(self, sums: NamedSums, resampler: Resampler) -> Measured:
        levels, matrix = self.levels, sums["totals"].matrix
        totals = resampler.totals(matrix)
        over, under, below, at_most = np.hsplit(totals[:, 1:] / totals[:, :1], 4)
        by_level = over * (1 - levels) + under * levels
        pinball = by_level.mean(axis=1)
        # 1 for the lower end of an interval, 0 for the upper, and a half for the median.
        is_lower = (1 - np.sign(levels - 0.5)) / 2
        is_symmetric = np.allclose(levels + levels[::-1], 1, rtol=0, atol=1e-9)
        scale = 2 / len(levels) if is_symmetric else np.nan
        cost_of_width = np.minimum(levels, 1 - levels) * (1 - 2 * is_lower)
        climatology = climatological(sums["observed"], resampler, self._least_loss)
        draws = {
            "pinball": pinball,
            "pinball_skill": 1 - pinball / climatology,
            "wis": scale * len(levels) * pinball,
            "wis_dispersion": scale * (over - under) @ cost_of_width,
            "wis_overprediction": scale * over @ is_lower,
            "wis_underprediction": scale * under @ (1 - is_lower),
        }

        def details(summariser: Summariser) -> dict[str, Any]:
            bands = {"below": summariser.band(below), "at_or_below": summariser.band(at_most)}
            return {
                "calibration": Calibration(
                    level=levels.tolist(), pinball=series(by_level[0]), **bands
                )
            }

        of_blocks = matrix[:, 1 : 1 + 2 * len(levels)] @ np.append(1 - levels, levels) / len(levels)
        losses = {"pinball": Loss(of_blocks, matrix[:, 0])}
        return Measured(draws, details, losses, binning_notes(sums["observed"], "pinball loss"))

    def _least_loss(self, values: Floats, shares: Floats) -> Floats:
        """At its own quantile, a distribution's loss is τ × its mean − its total below τ."""
        before, mean = shares.cumsum(axis=1) - shares, np.vecdot(values, shares)
        losses = [t * mean - np.vecdot(values, (t - before).clip(0, shares)) for t in self.levels]
        least: Floats = np.mean(losses, axis=0)
        return least


@dataclass
class Interval(Measure):
    levels: Floats
    low: int
    high: int
    families = (QUANTILES,)

    def __post_init__(self) -> None:
        self.nominal = round(float(1 - 2 * self.levels[self.low]), 12)
        self.slot = Slot("coverage", Coverage, f"interval {self.nominal:g}", "list")

    def accumulate(self, pairs: Pairs) -> NamedSums:
        quantiles, observed = pairs.forecast.rows, pairs.observed.values
        assert quantiles is not None and observed is not None  # noqa: PT018
        low, high = quantiles[:, self.low], quantiles[:, self.high]
        missed_by = (low - observed).clip(min=0) + (observed - high).clip(min=0)
        score = high - low + missed_by / self.levels[self.low]
        return {
            "means": pairs.grouping.sums(
                coverage=missed_by == 0, width=high - low, interval_score=score
            )
        }

    def finish(self, sums: NamedSums, resampler: Resampler) -> Measured:
        ends = {"lower_level": self.levels[self.low], "upper_level": self.levels[self.high]}
        return Measured(
            resampler.means(sums["means"]),
            lambda _: {"nominal": self.nominal, **ends},
            losses_of(sums["means"], "interval_score"),
        )
