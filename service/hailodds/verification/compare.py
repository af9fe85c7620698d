"""Ranking systems on their common cases, and testing every pair."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, Literal, NamedTuple

import numpy as np

from hailodds.arrays import Floats
from hailodds.errors import InputError, quote
from hailodds.options import suggestion
from hailodds.verification.bootstrap import Draws
from hailodds.verification.results import Comparison, Rank, Scores
from hailodds.verification.scores.base import Definitions, Loss, ScoreDefinition, Summariser

_ROUNDING = 1e-12


class Entry(NamedTuple):
    """One system's scores of the whole forecast, or of one event, interval or neighbourhood."""

    is_whole: bool
    definitions: Definitions
    draws: Draws
    scores: Scores
    losses: dict[str, Loss]


class Contender(NamedTuple):
    name: str
    draws: Floats
    undefined: str
    loss: Loss | None


def ranking_score(systems: Sequence[Sequence[Entry]], asked: str | None) -> ScoreDefinition:
    """The score that was asked for, or the main loss of these forecasts."""
    shared = set.intersection(*({name for e in own for name in e.draws} for own in systems))
    offered = {
        name: entry.definitions[name]
        for entry in systems[0]
        for name in entry.draws
        if name in shared and entry.definitions[name].better
    }
    if asked is None:
        return max(offered.values(), key=lambda score: score.precedence)
    if asked not in offered:
        advice = suggestion(asked, list(offered))
        raise InputError(f"{quote(asked)} cannot rank these systems; {advice}", "rank_by")
    return offered[asked]


def contender(name: str, entries: Sequence[Entry], score: ScoreDefinition) -> Contender:
    """The whole forecast's score or, if it has none of that name, the mean over its parts."""
    having = [entry for entry in entries if score.name in entry.draws]
    having = [entry for entry in having if entry.is_whole] or having
    draws = np.mean([entry.draws[score.name] for entry in having], axis=0)
    reasons = (entry.scores[score.name].undefined for entry in having)
    tested = (score.skill_of or score.tested_as if len(having) == 1 else None) or score.name
    loss = None
    if all(tested in entry.losses for entry in having):
        totals = np.mean([entry.losses[tested].totals for entry in having], axis=0)
        loss = Loss(totals, having[0].losses[tested].weights)
    return Contender(name, draws, next(filter(None, reasons), ""), loss)


def compare(
    systems: Sequence[Contender],
    score: ScoreDefinition,
    copies: Floats,
    summariser: Summariser,
    confidence: float,
) -> dict[str, Any]:
    """The `ranking` and `comparisons` of a sample."""
    sign = 1 if score.better == "lower" else -1
    badness = {system.name: sign * system.draws[0] for system in systems}
    ordered = sorted(systems, key=lambda system: (bool(system.undefined), badness[system.name]))
    defined = [system for system in ordered if not system.undefined]

    def rank(system: Contender) -> Rank:
        own = badness[system.name]
        ahead = sum(badness[other.name] < own - _ROUNDING * abs(own) for other in defined)
        value = summariser.score(system.draws, lambda: system.undefined, label=system.name)
        return Rank(system=system.name, rank=None if system.undefined else ahead + 1, score=value)

    ranking = list(map(rank, ordered))
    pairs = [_test(*pair, copies, summariser) for pair in combinations(defined, 2)]
    tested = [pair for pair in pairs if pair.p_value is not None]
    for pair, adjusted in zip(tested, holm([pair.p_value or 0 for pair in tested]), strict=True):
        pair.p_adjusted = adjusted
        pair.better = pair.first if adjusted < 1 - confidence else None
    return {"ranking": ranking, "comparisons": pairs}


def _test(
    first: Contender, second: Contender, copies: Floats, summariser: Summariser
) -> Comparison:
    from scipy.special import stdtr

    label = f"{first.name} minus {second.name}"
    difference = summariser.score(first.draws - second.draws, lambda: "too large", label=label)
    test: Literal["diebold-mariano", "bootstrap"] | None = None
    statistic = p_value = None
    units, gap, error = copies.sum(), abs(difference.value or 0), difference.standard_error
    if first.loss and second.loss and units > 1:
        test = "diebold-mariano"
        gap, error = _mean_and_error(first.loss, second.loss, copies)
    elif error is not None:
        test = "bootstrap"
    if error is not None and error > _ROUNDING * abs(gap):
        statistic = float(np.copysign(gap / error, difference.value or 0))
        p_value = float(2 * stdtr(units - 1, -abs(statistic)))
    elif error is not None:
        p_value = 0.0 if gap else 1.0
    return Comparison(
        first=first.name,
        second=second.name,
        difference=difference,
        test=test,
        statistic=statistic,
        p_value=p_value,
        p_adjusted=None,
        better=None,
    )


def _mean_and_error(first: Loss, second: Loss, copies: Floats) -> tuple[float, float]:
    """Of the difference in loss, taking units as independent (Harvey et al., 1997, with h = 1)."""
    gaps, weight, units = first.totals - second.totals, first.weights.sum(), copies.sum()
    mean = gaps.sum() / weight
    squares = ((gaps - mean * first.weights) ** 2 / copies).sum()
    return float(mean), float(np.sqrt(squares * units / (units - 1)) / weight)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's (1979) step-down adjustment, which bounds the chance of any false finding."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    scaled = np.take(p_values, order) * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return [float(value) for value in adjusted]
