"""One event, or one class against the rest: its 2×2 table, its value, and its measure."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hailodds.arrays import Flags, Floats, Integers
from hailodds.verification.bootstrap import Draws, Resampler, Summariser
from hailodds.verification.cases import Pairs
from hailodds.verification.options import BINARY_CLASSES, ScoringOptions
from hailodds.verification.results import (
    AtBaseRate,
    BestCutoff,
    EconomicValue,
    Event,
    EventTable,
    Series,
    series,
)
from hailodds.verification.scores.base import (
    Family,
    Measure,
    Measured,
    NamedSums,
    Reason,
    ScoreDefinition,
    Slot,
    TwoByTwo,
    economic_value,
    higher_to_one,
    log_terms,
    losses_of,
    lower_to_zero,
)
from hailodds.verification.scores.probability import (
    ALWAYS_OBSERVED,
    NEVER_OBSERVED,
    ONE_OUTCOME,
    PROBABILITY,
    Bins,
    EventHistogram,
    EventProbabilities,
    bins_for,
    probability_scores,
)
from hailodds.verification.sums import SLICE_CASES, Points

_NEVER_FORECAST = Reason("the event was never forecast")

YES_NO = Family(
    "An event as yes or no",
    "In each event's `scores`, from its 2×2 `table`: a is `hits`, b `false_alarms`, c `misses`, "
    "d `correct_negatives`, and n their sum. The false alarm *rate* and the false alarm *ratio* "
    "are both called FAR elsewhere, so neither is abbreviated here.",
    (
        higher_to_one(
            "pod",
            "Probability of detection",
            "The share of events that were forecast.",
            "H = a / (a + c)",
            "0 to 1",
            synonyms="hit rate, recall, sensitivity",
            undefined=(NEVER_OBSERVED,),
        ),
        lower_to_zero(
            "false_alarm_rate",
            "Share of non-events forecast",
            "How often a non-event got a yes.",
            "F = b / (b + d)",
            "0 to 1",
            synonyms="probability of false detection (POFD), false positive rate",
            undefined=(ALWAYS_OBSERVED,),
        ),
        lower_to_zero(
            "false_alarm_ratio",
            "Share of yes forecasts wrong",
            "How often a yes was followed by no event.",
            "b / (a + b)",
            "0 to 1",
            synonyms="false discovery rate",
            undefined=(_NEVER_FORECAST,),
        ),
        higher_to_one(
            "specificity",
            "Share of non-events right",
            "How often a non-event got a no.",
            "d / (b + d)",
            "0 to 1",
            synonyms="true negative rate",
            undefined=(ALWAYS_OBSERVED,),
        ),
        higher_to_one(
            "precision",
            "Success ratio",
            "How often a yes was followed by the event.",
            "a / (a + b)",
            "0 to 1",
            synonyms="positive predictive value",
            undefined=(_NEVER_FORECAST,),
        ),
        higher_to_one(
            "f1",
            "F1 score",
            "The harmonic mean of POD and success ratio.",
            "2a / (2a + b + c)",
            "0 to 1",
            synonyms="F-measure, Dice coefficient",
            undefined=(NEVER_OBSERVED,),
        ),
        ScoreDefinition(
            "frequency_bias",
            "Forecast ÷ observed events",
            "Above 1, the event is forecast too often.",
            "(a + b) / (a + c)",
            "0 to ∞",
            perfect="1",
            synonyms="bias score",
            undefined=(NEVER_OBSERVED,),
        ),
        higher_to_one(
            "csi",
            "Critical success index",
            "The share of hits among cases with a yes or an event.",
            "a / (a + b + c)",
            "0 to 1",
            synonyms="threat score, Jaccard index",
            undefined=(NEVER_OBSERVED,),
        ),
        higher_to_one(
            "ets",
            "Equitable threat score",
            "The CSI without the hits that chance would give.",
            "(a − r) / (a + b + c − r), with r = (a + b)(a + c) / n",
            "−1/3 to 1",
            synonyms="Gilbert skill score",
            undefined=ONE_OUTCOME,
        ),
        higher_to_one(
            "heidke",
            "Heidke skill score",
            "Accuracy beyond chance; 0 is no skill.",
            "2(ad − bc) / [(a + c)(c + d) + (a + b)(b + d)]",
            "−1 to 1",
            synonyms="HSS, Cohen's kappa",
            undefined=ONE_OUTCOME,
        ),
        higher_to_one(
            "peirce",
            "Peirce skill score",
            "How well outcomes are told apart; 0 is no skill.",
            "H − F",
            "−1 to 1",
            synonyms="true skill statistic, Hanssen–Kuipers discriminant, Youden's J",
            undefined=ONE_OUTCOME,
        ),
        ScoreDefinition(
            "odds_ratio",
            "Odds ratio",
            "The odds of a hit over those of a false alarm; 1 is no skill.",
            "ad / bc",
            "0 to ∞",
            perfect="∞",
            better="higher",
            synonyms="diagnostic odds ratio",
            undefined=(
                *ONE_OUTCOME,
                Reason("there are no false alarms or no misses, so it divides by 0"),
            ),
        ),
        higher_to_one(
            "sedi",
            "Symmetric extremal dependence",
            "Skill that stays informative as the event grows rare.",
            "[ln F − ln H − ln(1 − F) + ln(1 − H)] / [ln F + ln H + ln(1 − F) + ln(1 − H)]",
            "−1 to 1",
            synonyms="symmetric extremal dependence index; it reaches 1 only as a limit",
            undefined=(
                *ONE_OUTCOME,
                Reason("the POD or the false alarm rate is 0 or 1, so a logarithm is infinite"),
            ),
        ),
    ),
)

ECONOMIC_VALUE = higher_to_one(
    "economic_value",
    "Relative economic value",
    "The share of a perfect forecast's saving over the better of always and never acting.",
    "1 − [k b + (1 − k) c] / min[k (b + d), (1 − k)(a + c)], where k is cost ÷ loss",
    "−∞ to 1",
    synonyms="relative value, value score",
    undefined=ONE_OUTCOME,
)


_COST_LOSS_RATIOS = np.concatenate(([0.001, 0.002, 0.005], np.arange(1, 100) / 100))


def _yes_no_scores(table: TwoByTwo) -> Draws:
    hits, false_alarms, misses, negatives = table
    events, non_events = hits + misses, false_alarms + negatives
    yeses, noes = hits + false_alarms, misses + negatives
    pod, rate = hits / events, false_alarms / non_events
    # Written through the determinant, ETS and Heidke are exactly 0 ÷ 0 where they are undefined.
    determinant = hits * negatives - false_alarms * misses
    log_rates = np.log([rate, pod, 1 - rate, 1 - pod])
    return {
        "pod": pod,
        "false_alarm_rate": rate,
        "false_alarm_ratio": false_alarms / yeses,
        "specificity": negatives / non_events,
        "precision": hits / yeses,
        "f1": 2 * hits / (events + yeses),
        "frequency_bias": yeses / events,
        "csi": hits / (yeses + misses),
        "ets": determinant / (determinant + (false_alarms + misses) * (events + non_events)),
        "heidke": 2 * determinant / (events * noes + yeses * non_events),
        "peirce": pod - rate,
        "odds_ratio": hits * negatives / (false_alarms * misses),
        "sedi": (log_rates[0] - log_rates[1] - log_rates[2] + log_rates[3]) / log_rates.sum(axis=0),
    }


def _event_table(tables: Floats) -> EventTable:
    return EventTable(**dict(zip(TwoByTwo._fields, tables[0].tolist(), strict=True)))


class EventCases(NamedTuple):
    """`raw_probabilities` is for the log score, which rounding to 0 or 1 would make infinite."""

    says_yes: Flags
    occurred: Flags
    probabilities: Floats | None = None
    raw_probabilities: Floats | None = None


@dataclass
class ClassEvent(Measure):
    """One class against the rest, among `exclusive_classes` if the classes exclude each other."""

    name: str
    index: int
    exclusive_classes: list[str] | None
    options: ScoringOptions
    by_cutoff: bool = False
    families = (YES_NO, PROBABILITY)
    has_curves = True

    def __post_init__(self) -> None:
        self.slot = Slot("events", Event, self.name, "mapping")

    def cases(self, pairs: Pairs) -> EventCases | None:
        yes = pairs.says_yes(self.index, by_cutoff=self.by_cutoff)
        tidy, raw = pairs.probabilities, pairs.forecast.probabilities
        if tidy is None or raw is None:
            return EventCases(yes, pairs.occurred(self.index))
        return EventCases(yes, pairs.occurred(self.index), tidy[self.index], raw[:, self.index])

    def accumulate(self, pairs: Pairs) -> NamedSums:
        if (cases := self.cases(pairs)) is None:
            return {}
        says_yes, occurred, probabilities, raw = cases
        grouping = pairs.grouping
        cells = (2 * (~says_yes).view(np.uint8) + ~occurred).astype(np.intp)
        sums: NamedSums = {"table": grouping.counts(cells, len(TwoByTwo._fields))}
        if probabilities is None or raw is None:
            return sums
        histogram = EventHistogram.of(probabilities, occurred, grouping)
        errors, given = probabilities - occurred, ~occurred - raw
        means = grouping.sums(
            brier=np.square(errors, out=errors), **log_terms(np.abs(given, out=given))
        )
        classes = pairs.observed.labels if self.exclusive_classes else occurred
        assert classes is not None
        bins = bins_for(self.options.bins, histogram.few_distinct())
        by_class = _by_bin_and_class(bins, probabilities, classes, grouping.weights)
        return sums | {"means": means, "histogram": histogram, "by_class": by_class}

    def finish(self, sums: NamedSums, resampler: Resampler) -> Measured:
        table = resampler.totals(sums["table"].matrix)
        draws = _yes_no_scores(TwoByTwo(*table.T)) | {"_table": table}
        cost_loss = self.options.cost_loss
        ratios = np.union1d(_COST_LOSS_RATIOS, [] if cost_loss is None else [cost_loss])

        def details(summariser: Summariser) -> dict[str, Any]:
            return {
                "table": _event_table(table),
                "economic_value": self._economic_value(draws, ratios, summariser),
            }

        if "histogram" not in sums:
            return Measured(draws, details)
        event = EventProbabilities(sums["histogram"], bins=self.options.bins, ratios=ratios)
        draws |= probability_scores(resampler.means(sums["means"]), event.measure(resampler))

        def with_curves(summariser: Summariser) -> dict[str, Any]:
            further = {
                "discrimination": self._discrimination(sums["by_class"], event.bins),
                "at_base_rate": self._at_base_rate(event.base_rate, draws, summariser),
            }
            return details(summariser) | further | event.curves(draws, summariser)

        warnings = []
        if step := sums["histogram"].step:
            warnings.append(
                f"the probabilities of {self.name} were merged in bins of at most {step:g}, so its "
                f"curves and Brier terms are approximate, and auc is within "
                f"{event.cases.share_of_pairs_tied() / 2:.1g} of the exact one"
            )
        losses = losses_of(sums["means"], "brier", "log_score")
        return Measured(draws, with_curves, losses, warnings)

    def _at_base_rate(self, cutoff: float, draws: Draws, summariser: Summariser) -> AtBaseRate:
        table = draws["_table_at_base_rate"]
        own, scores = _yes_no_scores(TwoByTwo(*table.T)), {}
        for score in YES_NO.scores:
            label = f"{self.name} {score.name} at the base rate"
            why = partial(score.why_undefined, draws)
            scores[score.name] = summariser.score(own[score.name], why, label=label)
        return AtBaseRate(cutoff=cutoff, table=_event_table(table), scores=scores)

    def _economic_value(
        self, draws: Draws, ratios: Floats, summariser: Summariser
    ) -> EconomicValue:
        has_probabilities, best = "_potential_value" in draws, None
        if has_probabilities and (cost_loss := self.options.cost_loss) is not None:
            index = int(ratios.searchsorted(cost_loss))
            best = BestCutoff(
                cost_loss=cost_loss,
                cutoff=series(draws["_best_cutoff"][0])[index],
                value=summariser.score(
                    draws["_potential_value"][:, index],
                    lambda: ECONOMIC_VALUE.why_undefined(draws),
                    label=f"{self.name} economic value",
                ),
            )
        return EconomicValue(
            cost_loss=ratios.tolist(),
            yes_no=series(economic_value(TwoByTwo(*draws["_table"][0]), ratios)),
            face_value=series(draws["_face_value"][0]) if has_probabilities else None,
            potential=series(draws["_potential_value"][0]) if has_probabilities else None,
            best=best,
        )

    def _discrimination(self, points: Points, bins: Bins) -> dict[str, Series]:
        size, names = len(bins.low), self.exclusive_classes or BINARY_CLASSES
        cells = points.y.astype(np.intp) * size + bins.index_of(points.x)
        rows = np.bincount(cells, points.weights, len(names) * size).reshape(len(names), size)
        return {name: series(row / row.sum()) for name, row in zip(names, rows, strict=True)}


def _by_bin_and_class(
    bins: Bins, probabilities: Floats, classes: Integers | Flags, weights: Floats
) -> Points:
    size = len(bins.low)
    totals = np.zeros(size * (int(classes.max()) + 1))
    for start in range(0, len(weights), SLICE_CASES):
        rows = slice(start, start + SLICE_CASES)
        cells = bins.index_of(probabilities[rows]) + classes[rows] * size
        totals += np.bincount(cells, weights[rows], len(totals))
    filled = np.flatnonzero(totals)
    return Points(bins.low[filled % size], (filled // size).astype(np.float64), totals[filled])
