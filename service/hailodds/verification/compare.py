"""Ranking systems on their common cases, and testing every pair."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, Literal, NamedTuple

import numpy as np
import scipy

from hailodds.arrays import Floats
from hailodds.errors import InputError, quote
from hailodds.options import suggestion
from hailodds.verification.bootstrap import Draws, Summariser
from hailodds.verification.results import Comparison, Scores, Standing
from hailodds.verification.scores.base import Definitions, Loss, ScoreDefinition

_ROUNDING = 1e-12


class ScoredPart(NamedTuple):
    """One system's scores of the whole forecast, or of one event, interval or neighbourhood."""

    is_whole: bool
    definitions: Definitions
    draws: Draws
    scores: Scores
    losses: dict[str, Loss]


class System(NamedTuple):
    """A system's draws of the score that ranks it."""

    name: str
    draws: Floats
    undefined: str
    loss: Loss | None


def ranking_score(systems: Sequence[Sequence[ScoredPart]], asked: str | None) -> ScoreDefinition:
    """The score that was asked for, or the main loss of these forecasts."""
    shared = set.intersection(*({name for e in own for name in e.draws} for own in systems))
    offered = {
        name: part.definitions[name]
        for part in systems[0]
        for name in part.draws
        if name in shared and part.definitions[name].better
    }
    if asked is None:
        return max(offered.values(), key=lambda score: score.precedence)
    if asked not in offered:
        advice = suggestion(asked, list(offered))
        raise InputError(f"{quote(asked)} cannot rank these systems; {advice}", "rank_by")
    return offered[asked]


def _system(name: str, parts: Sequence[ScoredPart], score: ScoreDefinition) -> System:
    """The whole forecast's score or, if it has none of that name, the mean over its parts."""
    having = [part for part in parts if score.name in part.draws]
    having = [part for part in having if part.is_whole] or having
    draws = np.mean([part.draws[score.name] for part in having], axis=0)
    reasons = (part.scores[score.name].undefined for part in having)
    tested = (score.skill_of or score.tested_as if len(having) == 1 else None) or score.name
    loss = None
    if all(tested in part.losses for part in having):
        totals = np.mean([part.losses[tested].totals for part in having], axis=0)
        loss = Loss(totals, having[0].losses[tested].weights)
    return System(name, draws, next(filter(None, reasons), ""), loss)


def compare(
    parts: Mapping[str, Sequence[ScoredPart]],
    score: ScoreDefinition,
    copies: Floats,
    summariser: Summariser,
    confidence: float,
) -> dict[str, Any]:
    """The `ranking` and `comparisons` of a sample."""
    systems = [_system(name, own, score) for name, own in parts.items()]
    sign = 1 if score.better == "lower" else -1
    badness = {system.name: sign * system.draws[0] for system in systems}
    ordered = sorted(systems, key=lambda system: (bool(system.undefined), badness[system.name]))
    defined = [system for system in ordered if not system.undefined]

    def rank(system: System) -> Standing:
        own = badness[system.name]
        ahead = sum(badness[other.name] < own - _ROUNDING * abs(own) for other in defined)
        value = summariser.score(system.draws, lambda: system.undefined, label=system.name)
        return Standing(
            system=system.name, rank=None if system.undefined else ahead + 1, score=value
        )

    ranking = list(map(rank, ordered))
    pairs = [_test(*pair, copies, summariser) for pair in combinations(defined, 2)]
    tested = [pair for pair in pairs if pair.p_value is not None]
    for pair, adjusted in zip(tested, holm([pair.p_value or 0 for pair in tested]), strict=True):
        pair.p_adjusted = adjusted
        pair.better = pair.first if adjusted < 1 - confidence else None
    return {"ranking": ranking, "comparisons": pairs}


def _test(first: System, second: System, copies: Floats, summariser: Summariser) -> Comparison:
    label = f"{first.name} minus {second.name}"
    difference = summariser.score(first.draws - second.draws, lambda: "too large", label=label)
    test: Literal["diebold-mariano", "bootstrap"] | None = None
    statistic = p_value = None
    blocks, gap, error = copies.sum(), abs(difference.value or 0), difference.standard_error
    if first.loss and second.loss and blocks > 1:
        test = "diebold-mariano"
        gap, error = _mean_and_error(first.loss, second.loss, copies)
    elif error is not None:
        test = "bootstrap"
    if error is not None and error > _ROUNDING * abs(gap):
        statistic = float(np.copysign(gap / error, difference.value or 0))
        p_value = float(2 * scipy.special.stdtr(blocks - 1, -abs(statistic)))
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
    """Of the difference in loss, taking blocks as independent (Harvey et al., 1997, with h = 1)."""
    gaps, weight, blocks = first.totals - second.totals, first.weights.sum(), copies.sum()
    mean = gaps.sum() / weight
    squares = ((gaps - mean * first.weights) ** 2 / copies).sum()
    return float(mean), float(np.sqrt(squares * blocks / (blocks - 1)) / weight)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's (1979) step-down adjustment, which bounds the chance of any false finding."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    scaled = np.take(p_values, order) * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return [float(value) for value in adjusted]
