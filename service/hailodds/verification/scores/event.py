"""The scores and curves of one event."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hailodds.arrays import Flags, Floats, Integers
from hailodds.verification.bootstrap import Draws, Resampler
from hailodds.verification.pairs import BINARY_CLASSES, Pairs
from hailodds.verification.results import (
    BestCutoff,
    EconomicValue,
    EventTable,
    IsotonicCurve,
    Murphy,
    Refinement,
    Reliability,
    Roc,
    Series,
    series,
)
from hailodds.verification.scores.base import (
    LOG_SCORE,
    Family,
    Measure,
    Measured,
    Parts,
    Place,
    Reason,
    ScoreDefinition,
    Summariser,
    higher_to_one,
    log_score,
    log_terms,
    losses_of,
    lower_to_zero,
)
from hailodds.verification.scores.contingency import Cells, economic_value, yes_no_scores
from hailodds.verification.scores.ranking import Bins, EventHistogram, EventProbabilities, bins_for
from hailodds.verification.sums import SLICE_CASES, Points

if TYPE_CHECKING:
    from hailodds.verification.options import VerifyOptions


# The table is hits, false alarms, misses and correct negatives.
_NEVER = Reason("the event was never observed", lambda draws: not draws["_table"][0, ::2].any())
_ALWAYS = Reason(
    "the event was observed in every case", lambda draws: not draws["_table"][0, 1::2].any()
)
_NEVER_FORECAST = Reason("the event was never forecast")
_ONE_OUTCOME = (_NEVER, _ALWAYS)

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
            undefined=(_NEVER,),
        ),
        lower_to_zero(
            "false_alarm_rate",
            "Share of non-events forecast",
            "How often a non-event got a yes.",
            "F = b / (b + d)",
            "0 to 1",
            synonyms="probability of false detection (POFD), false positive rate",
            undefined=(_ALWAYS,),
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
            undefined=(_ALWAYS,),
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
            undefined=(_NEVER,),
        ),
        ScoreDefinition(
            "frequency_bias",
            "Forecast ÷ observed events",
            "Above 1, the event is forecast too often.",
            "(a + b) / (a + c)",
            "0 to ∞",
            perfect="1",
            synonyms="bias score",
            undefined=(_NEVER,),
        ),
        higher_to_one(
            "csi",
            "Critical success index",
            "The share of hits among cases with a yes or an event.",
            "a / (a + b + c)",
            "0 to 1",
            synonyms="threat score, Jaccard index",
            undefined=(_NEVER,),
        ),
        higher_to_one(
            "ets",
            "Equitable threat score",
            "The CSI without the hits that chance would give.",
            "(a − r) / (a + b + c − r), with r = (a + b)(a + c) / n",
            "−1/3 to 1",
            synonyms="Gilbert skill score",
            undefined=_ONE_OUTCOME,
        ),
        higher_to_one(
            "heidke",
            "Heidke skill score",
            "Accuracy beyond chance; 0 is no skill.",
            "2(ad − bc) / [(a + c)(c + d) + (a + b)(b + d)]",
            "−1 to 1",
            synonyms="HSS, Cohen's kappa",
            undefined=_ONE_OUTCOME,
        ),
        higher_to_one(
            "peirce",
            "Peirce skill score",
            "How well outcomes are told apart; 0 is no skill.",
            "H − F",
            "−1 to 1",
            synonyms="true skill statistic, Hanssen–Kuipers discriminant, Youden's J",
            undefined=_ONE_OUTCOME,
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
                *_ONE_OUTCOME,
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
                *_ONE_OUTCOME,
                Reason("the POD or the false alarm rate is 0 or 1, so a logarithm is infinite"),
            ),
        ),
    ),
)

PROBABILITY = Family(
    "An event's probability",
    "In each event's `scores`. p is the forecast, o is 1 if the event occurred and otherwise 0, "
    "and s is the sample's base rate. Bin k holds a share wₖ of the cases, with mean forecast pₖ "
    "and observed frequency oₖ. BSᵢₛₒ is the Brier score of the isotonic fit of p to "
    "o. Both decompositions add up: BS = REL − RES + UNC + `brier_within_bin` = MCB − DSC + UNC. "
    "The within-bin term is 0 where each distinct forecast has its own bin.",
    (
        lower_to_zero(
            "brier",
            "Brier score",
            "The mean squared error of the probability.",
            "BS = mean (p − o)²",
            "0 to 1",
            synonyms="half of Brier's original two-class score",
            precedence=3,
        ),
        higher_to_one(
            "brier_skill",
            "Brier skill score",
            "The share of the reference's Brier score that is saved.",
            "1 − BS / BS of the reference, which is UNC by default",
            "−∞ to 1",
            synonyms="BSS, D² Brier",
            undefined=_ONE_OUTCOME,
            skill_of="brier",
        ),
        lower_to_zero(
            "brier_reliability",
            "Brier term: unreliability",
            "How far frequencies lie from the probabilities.",
            "REL = Σ wₖ (pₖ − oₖ)²",
            "0 to 1",
            synonyms="calibration term",
            recentred=True,
        ),
        ScoreDefinition(
            "brier_resolution",
            "Brier term: resolution",
            "How far frequencies lie from climatology.",
            "RES = Σ wₖ (oₖ − s)²",
            "0 to UNC",
            better="higher",
            synonyms="resolution term",
            recentred=True,
        ),
        ScoreDefinition(
            "brier_uncertainty",
            "Brier term: uncertainty",
            "How much the observations vary.",
            "UNC = s (1 − s)",
            "0 to 0.25",
            synonyms="Brier score of climatology",
        ),
        ScoreDefinition(
            "brier_within_bin",
            "Brier term: left by binning",
            "What the three binned terms leave out.",
            "BS − (REL − RES + UNC)",
            "either sign",
            synonyms="within-bin variance minus within-bin covariance",
        ),
        lower_to_zero(
            "corp_miscalibration",
            "CORP miscalibration",
            "What recalibration would save.",
            "MCB = BS − BSᵢₛₒ",
            "0 to 1",
            synonyms="reliability without bins",
            recentred=True,
        ),
        ScoreDefinition(
            "corp_discrimination",
            "CORP discrimination",
            "What the recalibrated forecast saves over climatology.",
            "DSC = UNC − BSᵢₛₒ",
            "0 to UNC",
            better="higher",
            synonyms="resolution without bins",
            recentred=True,
        ),
        higher_to_one(
            "auc",
            "Area under the ROC curve",
            "How well the probabilities rank the cases; 0.5 is guessing.",
            "the share of (event, non-event) pairs in which the event has the higher p; "
            "a tie counts half",
            "0 to 1",
            synonyms="c-statistic",
            undefined=_ONE_OUTCOME,
        ),
        LOG_SCORE,
    ),
)

ECONOMIC_VALUE = higher_to_one(
    "economic_value",
    "Relative economic value",
    "The share of a perfect forecast's saving over the better of always and never acting.",
    "1 − [k b + (1 − k) c] / min[k (b + d), (1 − k)(a + c)], where k is cost ÷ loss",
    "−∞ to 1",
    synonyms="relative value, value score",
    undefined=_ONE_OUTCOME,
)


NO_CURVES = dict.fromkeys(("roc", "reliability", "refinement", "discrimination"))
_COST_LOSS_RATIOS = np.concatenate(([0.001, 0.002, 0.005], np.arange(1, 100) / 100))


def cost_loss_ratios(cost_loss: float | None) -> Floats:
    return np.union1d(_COST_LOSS_RATIOS, [] if cost_loss is None else [cost_loss])


def probability_curves(
    event: EventProbabilities, draws: Draws, summariser: Summariser
) -> dict[str, Any]:
    return {
        "roc": _roc(event, draws, summariser),
        "reliability": _reliability(event, draws, summariser),
        "refinement": _refinement(event, draws),
        "murphy": Murphy(threshold=event.ratios.tolist(), score=series(draws["_murphy"][0])),
    }


def _roc(event: EventProbabilities, draws: Draws, summariser: Summariser) -> Roc:
    return Roc(
        cutoff=series(event.roc_cutoffs),
        false_alarm_rate=summariser.band(draws["_false_alarm_rate"]),
        pod=summariser.band(draws["_pod"]),
    )


def _reliability(event: EventProbabilities, draws: Draws, summariser: Summariser) -> Reliability:
    hits, _, misses, _ = table = draws["_table"][0]
    climatology = (hits + misses) / table.sum()
    forecast, frequency = draws["_mean_forecast"][0], draws["_observed_frequency"][0]
    gain = (frequency - climatology) ** 2 - (forecast - frequency) ** 2
    return Reliability(
        mean_forecast=series(forecast),
        observed_frequency=summariser.band(draws["_observed_frequency"]),
        climatology=climatology,
        no_skill=series((forecast + climatology) / 2),
        adds_skill=[None if value is None else value > 1e-12 for value in series(gain)],
        isotonic=IsotonicCurve(
            forecast=event.isotonic_forecasts.tolist(),
            observed_frequency=summariser.band(draws["_isotonic"]),
        ),
    )


def _refinement(event: EventProbabilities, draws: Draws) -> Refinement:
    counts = draws["_bin_weight"][0]
    return Refinement(
        bin_low=event.bins.low.tolist(),
        bin_high=event.bins.high.tolist(),
        count=counts.tolist(),
        frequency=(counts / counts.sum()).tolist(),
    )


def economic_value_of(
    name: str, draws: Draws, summariser: Summariser, cost_loss: float | None
) -> EconomicValue:
    ratios = cost_loss_ratios(cost_loss)
    of_probabilities = "_potential_value" in draws
    best = None
    if of_probabilities and cost_loss is not None:
        place = int(ratios.searchsorted(cost_loss))
        best = BestCutoff(
            cost_loss=cost_loss,
            cutoff=series(draws["_best_cutoff"][0])[place],
            value=summariser.score(
                draws["_potential_value"][:, place],
                lambda: ECONOMIC_VALUE.why_undefined(draws),
                label=f"{name} economic value",
            ),
        )
    return EconomicValue(
        cost_loss=ratios.tolist(),
        yes_no=series(economic_value(Cells(*draws["_table"][0]), ratios)),
        face_value=series(draws["_face_value"][0]) if of_probabilities else None,
        potential=series(draws["_potential_value"][0]) if of_probabilities else None,
        best=best,
    )


class EventCases(NamedTuple):
    """`raw_probabilities` is for the log score, which rounding to 0 or 1 would make infinite."""

    says_yes: Flags
    occurred: Flags
    probabilities: Floats | None = None
    raw_probabilities: Floats | None = None


@dataclass
class ClassEvent(Measure):
    """One class against the rest. `rivals` are the classes that exclude each other, if they do."""

    name: str
    index: int
    rivals: list[str] | None
    options: "VerifyOptions"
    by_cutoff: bool = False
    families = (YES_NO, PROBABILITY)
    has_curves = True

    def __post_init__(self) -> None:
        self.place = Place("events", self.name, "mapping")

    def cases(self, pairs: Pairs) -> EventCases | None:
        yes = pairs.says_yes(self.index, by_cutoff=self.by_cutoff)
        tidy, raw = pairs.probabilities, pairs.forecast.probabilities
        if tidy is None or raw is None:
            return EventCases(yes, pairs.occurred(self.index))
        return EventCases(yes, pairs.occurred(self.index), tidy[self.index], raw[:, self.index])

    def accumulate(self, pairs: Pairs) -> Parts:
        if (cases := self.cases(pairs)) is None:
            return {}
        says_yes, occurred, probabilities, raw = cases
        grouping = pairs.grouping
        cells = (2 * (~says_yes).view(np.uint8) + ~occurred).astype(np.intp)
        parts: Parts = {"table": grouping.counts(cells, len(Cells._fields))}
        if probabilities is None or raw is None:
            return parts
        histogram = EventHistogram.of(probabilities, occurred, grouping)
        errors, given = probabilities - occurred, ~occurred - raw
        means = grouping.sums(
            brier=np.square(errors, out=errors), **log_terms(np.abs(given, out=given))
        )
        classes = pairs.observed.labels if self.rivals else occurred
        assert classes is not None
        bins = bins_for(self.options.bins, histogram.few_distinct())
        by_class = _by_bin_and_class(bins, probabilities, classes, grouping.weights)
        return parts | {"means": means, "histogram": histogram, "by_class": by_class}

    def finish(self, parts: Parts, resampler: Resampler) -> Measured:
        table = resampler.totals(parts["table"].matrix)
        draws = yes_no_scores(Cells(*table.T)) | {"_table": table}
        event, cost_loss = None, self.options.cost_loss
        if "histogram" in parts:
            event = EventProbabilities(
                parts["histogram"],
                bins=self.options.bins,
                cost_loss_ratios=cost_loss_ratios(cost_loss),
            )
            draws |= _probability_scores(resampler.means(parts["means"]), event.measure(resampler))

        def details(summariser: Summariser) -> dict[str, Any]:
            curves = NO_CURVES | {
                "table": EventTable(**dict(zip(Cells._fields, table[0].tolist(), strict=True))),
                "economic_value": economic_value_of(self.name, draws, summariser, cost_loss),
            }
            if event:
                curves["discrimination"] = self._discrimination(parts["by_class"], event.bins)
                curves |= probability_curves(event, draws, summariser)
            return curves

        if event is None:
            return Measured(draws, details)
        losses = losses_of(parts["means"], "brier", "log_score")
        return Measured(draws, details, losses, list(self._binning_notes(parts, event)))

    def _discrimination(self, points: Points, bins: Bins) -> dict[str, Series]:
        size, names = len(bins.low), self.rivals or BINARY_CLASSES
        cells = points.y.astype(np.intp) * size + bins.index_of(points.x)
        rows = np.bincount(cells, points.weights, len(names) * size).reshape(len(names), size)
        return {name: series(row / row.sum()) for name, row in zip(names, rows, strict=True)}

    def _binning_notes(self, parts: Parts, event: EventProbabilities) -> Iterator[str]:
        if step := parts["histogram"].step:
            yield (
                f"the probabilities of {self.name} were merged in bins of at most {step:g}, so its "
                f"curves and Brier terms are approximate, and auc is within "
                f"{event.ranking.share_of_pairs_tied() / 2:.1g} of the exact one"
            )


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


def _probability_scores(means: Draws, ranked: Draws) -> Draws:
    brier, uncertainty = means["brier"], ranked["brier_uncertainty"]
    reliability, resolution = ranked["brier_reliability"], ranked["brier_resolution"]
    return {
        "brier": brier,
        "brier_skill": 1 - brier / uncertainty,
        "brier_reliability": reliability,
        "brier_resolution": resolution,
        "brier_uncertainty": uncertainty,
        "brier_within_bin": brier - (reliability - resolution + uncertainty),
        "corp_miscalibration": np.maximum(brier - ranked["_calibrated_brier"], 0),
        "corp_discrimination": np.maximum(uncertainty - ranked["_calibrated_brier"], 0),
        "auc": ranked["auc"],
        "log_score": log_score(means),
    } | ranked
