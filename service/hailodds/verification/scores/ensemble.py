"""Scores of an ensemble. One sort of each case's members gives them all."""

from typing import Any

import numpy as np

from hailodds.arrays import Floats, Integers
from hailodds.verification.bootstrap import Draws, Resampler, Summariser
from hailodds.verification.cases import Pairs
from hailodds.verification.results import SpreadError, series
from hailodds.verification.scores.base import (
    CONSTANT_OBSERVATIONS,
    Family,
    Measure,
    Measured,
    NamedSums,
    Reason,
    ScoreDefinition,
    binning_notes,
    climatological,
    higher_to_one,
    losses_of,
    lower_to_zero,
)
from hailodds.verification.sums import Grouping, Histogram, Points, Sums, dense, sum_columns

_ONE_MEMBER = Reason("no case has two members", lambda draws: not draws["_several"][0])

ENSEMBLES = Family(
    "Ensembles",
    "In the top-level `scores`. A case has the m members xᵢ that are not missing, and the "
    "observation y. In Hersbach's (2000) decomposition, gᵢ is the mean width between the i-th and "
    "the next sorted member, and oᵢ is how often y lay below it. It adds up: CRPS = reliability − "
    "resolution + uncertainty. `crps_fair` and `spread` leave out cases with one member.",
    (
        lower_to_zero(
            "crps",
            "Continuous ranked probability score",
            "The absolute error of a whole distribution.",
            "mean [Σ |xᵢ − y| / m − Σ Σ |xᵢ − xⱼ| / 2m²]",
            "0 to ∞",
            synonyms="empirical CRPS; for one member, the MAE",
            precedence=5,
        ),
        lower_to_zero(
            "crps_fair",
            "Fair CRPS",
            "The CRPS to expect from infinitely many such members.",
            "the same, with 2m(m − 1) for 2m²",
            "0 to ∞",
            synonyms="Ferro's adjusted CRPS",
            undefined=(_ONE_MEMBER,),
        ),
        higher_to_one(
            "crps_skill",
            "CRPS skill score",
            "The share of the reference's CRPS that is saved.",
            "1 − CRPS / CRPS of the reference, which is crps_uncertainty by default",
            "−∞ to 1",
            synonyms="CRPSS",
            undefined=(CONSTANT_OBSERVATIONS,),
            skill_of="crps",
        ),
        lower_to_zero(
            "crps_reliability",
            "CRPS term: unreliability",
            "What bias and a wrong spread cost.",
            "Σ gᵢ (oᵢ − i / m)²",
            "0 to ∞",
            synonyms="Reli",
            recentred=True,
        ),
        ScoreDefinition(
            "crps_resolution",
            "CRPS term: resolution",
            "What the calibrated ensemble saves over climatology.",
            "crps_uncertainty − crps_potential",
            "up to crps_uncertainty",
            better="higher",
            synonyms="Resol",
        ),
        ScoreDefinition(
            "crps_uncertainty",
            "CRPS term: uncertainty",
            "How much the observations vary.",
            "half the mean |y − y₂| over all pairs of observations",
            "0 to ∞",
            synonyms="CRPS of the sample climatology",
        ),
        lower_to_zero(
            "crps_potential",
            "Potential CRPS",
            "The CRPS if the ensemble were reliable.",
            "Σ gᵢ oᵢ (1 − oᵢ)",
            "0 to ∞",
            synonyms="CRPSpot",
        ),
        ScoreDefinition(
            "spread",
            "Ensemble spread",
            "How far the members lie from their mean.",
            "√ mean s², where s² is the members' variance with divisor m − 1",
            "0 to ∞",
            synonyms="ensemble standard deviation",
            undefined=(_ONE_MEMBER,),
        ),
        ScoreDefinition(
            "spread_error_ratio",
            "Spread ÷ error",
            "Below 1, the ensemble is too sure of itself.",
            "√ mean [s² (m + 1) / m] / RMSE of the ensemble mean",
            "0 to ∞",
            perfect="1",
            synonyms="spread–skill ratio, corrected for the ensemble's size",
            undefined=(_ONE_MEMBER, Reason("the ensemble mean is perfect")),
        ),
    ),
)


_SPREAD_BINS = 10
_MEANS = ("weight", "crps", "crps_fair", "several", "variance", "inflated", "error", "low", "high")


class Members(Measure):
    families = (ENSEMBLES,)

    def accumulate(self, pairs: Pairs) -> NamedSums:
        members, sizes = pairs.forecast.samples, pairs.forecast.sample_sizes
        mean, observed, grouping = pairs.forecast.values, pairs.observed.values, pairs.grouping
        assert members is not None and sizes is not None  # noqa: PT018
        assert mean is not None and observed is not None  # noqa: PT018
        spreads = []
        # Cases with as many members are summed together, and then spread over the full m + 1 bins.
        counts = np.flatnonzero(np.bincount(sizes)).tolist()
        totals: dict[str, Floats] = {}
        for count in counts:
            rows = np.flatnonzero(sizes == count) if len(counts) > 1 else slice(None)
            errors = mean[rows] - observed[rows]
            own, spread = _sums(members[rows], observed[rows], errors, count, grouping.take(rows))
            totals = {name: totals.get(name, 0) + own[name] for name in own}
            if count > 1:
                spreads.append(Points(spread, np.abs(errors), grouping.weights[rows]))
        return {
            "means": Sums(totals.pop("means"), _MEANS),
            **{name: Sums(matrix) for name, matrix in totals.items()},
            "spreads": Points.merged(spreads or [Points(*np.empty((3, 0)))], None),
            "observed": Histogram(*grouping.sorted_by(observed.copy())),
        }

    def finish(self, sums: NamedSums, resampler: Resampler) -> Measured:
        means = resampler.means(sums["means"])
        below, above, ranks = (
            resampler.totals(sums[n].matrix) for n in ("below", "above", "ranks")
        )
        weight = ranks.sum(axis=1, keepdims=True)
        potential = _potential_crps(below / weight, above / weight, means)
        uncertainty = climatological(sums["observed"], resampler, _crps_of_own_distribution)
        crps, several = means["crps"], means["several"]
        draws = {
            "crps": crps,
            "crps_fair": means["crps_fair"] / several,
            "crps_skill": 1 - crps / uncertainty,
            "crps_reliability": crps - potential,
            "crps_resolution": uncertainty - potential,
            "crps_uncertainty": uncertainty,
            "crps_potential": potential,
            "spread": np.sqrt(means["variance"] / several),
            "spread_error_ratio": np.sqrt(means["inflated"] / means["error"]),
            "_several": several,
        }

        def details(summariser: Summariser) -> dict[str, Any]:
            return {
                "rank_histogram": summariser.band(ranks / weight),
                "spread_error": _spread_error(sums["spreads"]) if several[0] else None,
            }

        all_are_fair = np.isclose(several[0], 1, rtol=1e-12)
        losses = losses_of(sums["means"], "crps", *(["crps_fair"] if all_are_fair else []))
        return Measured(draws, details, losses, binning_notes(sums["observed"], "CRPS"))


def _sums(
    members: Floats, observed: Floats, errors: Floats, count: int, grouping: Grouping
) -> tuple[dict[str, Floats], Floats]:
    """The sums of cases that all have `count` members, and each one's inflated spread.

    The CRPS and Hersbach's terms are linear in how far each sorted member lies above or below
    the observation, so only those distances are summed.
    """
    blocks, width = grouping.matrix.shape[0], members.shape[1]
    over, signed = np.zeros((2, blocks, count))
    squares = np.empty(len(observed))
    lower, ties = np.zeros((2, len(observed)), dtype=np.intp)
    for rows, matrix in grouping.slices(width):
        gaps = members[rows] - observed[rows, np.newaxis]
        gaps.sort(axis=1)
        gaps = gaps[:, :count]  # NaN sorts last
        first = (gaps < 0).argmin(axis=1)
        reached = gaps[np.arange(len(gaps)), first]
        lower[rows] = np.where(reached < 0, count, first)
        if len(tied := np.flatnonzero(reached == 0)):
            ties[rows][tied] = np.count_nonzero(gaps[tied] == 0, axis=1)
        squares[rows] = np.einsum("ij,ij->i", gaps, gaps)
        signed += matrix @ gaps
        over += matrix @ np.maximum(gaps, np.zeros(count), out=gaps)  # quicker than with 0
    under = over - signed

    variance = np.maximum(squares - count * errors**2, 0) / max(count - 1, 1)
    variance[variance < 1e-14 * errors**2] = 0  # what cancellation leaves of equal members
    is_several = count > 1
    weight, *means, low, high = grouping.sums(
        variance=variance * is_several,
        inflated=variance * (is_several * (count + 1) / count),
        error=errors**2 * is_several,
        low=lower + ties == 0,
        high=lower == count,
    ).matrix.T
    absolute = (over + under).sum(axis=1) / count
    apart = signed @ np.arange(1 - count, count, 2) / count
    fair = np.maximum(absolute - apart / (count - 1), 0) if is_several else 0 * absolute
    leading = [weight, absolute - apart / count, fair, weight * is_several]
    nearest = (np.arange(count + 1) * width / count).round().astype(np.intp)
    below, above = np.zeros((2, blocks, width + 1))
    below[:, nearest[1:]] = -np.diff(under, append=0)
    above[:, nearest[:-1]] = np.diff(over, prepend=0)
    sums = {
        "means": np.column_stack([*leading, *means, low, high]),
        "below": below,
        "above": above,
        "ranks": _widened(_rank_totals(lower, ties, count, grouping), width + 1),
    }
    return sums, np.sqrt(variance * (count + 1) / count)


def _rank_totals(lower: Integers, ties: Integers, count: int, grouping: Grouping) -> Floats:
    """An observation that ties with t members is shared equally among the t + 1 ranks."""
    shares = 1 / (ties + 1)
    starts = dense(sum_columns(grouping.matrix, lower, count + 2, shares))
    if not ties.any():
        return starts[:, :-1]
    ends = dense(sum_columns(grouping.matrix, lower + ties + 1, count + 2, shares))
    totals: Floats = np.maximum((starts - ends).cumsum(axis=1)[:, :-1], 0)
    return totals


def _widened(ranks: Floats, size: int) -> Floats:
    """Share each of a smaller ensemble's ranks among the `size` bins that it overlaps."""
    count = ranks.shape[1]
    if count == size:
        return ranks
    share_passed = (np.linspace(0, count, size + 1) - np.arange(count)[:, np.newaxis]).clip(0, 1)
    return ranks @ np.diff(share_passed)


def _potential_crps(below: Floats, above: Floats, means: Draws) -> Floats:
    """From the mean part of each bin that is below the observation, and above (Hersbach, 2000)."""
    inner = np.nansum((below * above / (below + above))[:, 1:-1], axis=1)
    potential: Floats = (
        inner + above[:, 0] * (1 - means["low"]) + below[:, -1] * (1 - means["high"])
    )
    return potential


def _crps_of_own_distribution(values: Floats, shares: Floats) -> Floats:
    crps: Floats = np.vecdot(values * shares, 2 * shares.cumsum(axis=1) - shares - 1)
    return crps


def _spread_error(points: Points) -> SpreadError:
    places = np.ceil(np.arange(1, _SPREAD_BINS) / _SPREAD_BINS * (len(points.x) - 1))
    edges = np.sort(points.x)[places.astype(np.intp)]  # four times as fast as np.quantile
    bins = np.zeros(len(points.x), dtype=np.uint8)
    for edge in edges:
        bins += points.x >= edge * (1 - 1e-9)
    cells = bins.astype(np.intp)
    count, spread, error = (
        np.bincount(cells, points.weights * values) for values in (1, points.x**2, points.y**2)
    )
    filled = count > 0
    return SpreadError(
        spread=series(np.sqrt(spread / count)[filled]),
        rmse=series(np.sqrt(error / count)[filled]),
        count=count[filled].tolist(),
    )
