"""The scores of one event."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hailodds.core.arrays import Flags, Floats, Integers
from hailodds.verification.bootstrap import Draws, Resampler
from hailodds.verification.curves import Series, series
from hailodds.verification.measures.base import Measure, Measured, Parts, Place, losses_of
from hailodds.verification.measures.contingency import Cells, yes_no_scores
from hailodds.verification.measures.event_curves import (
    NO_CURVES,
    cost_loss_ratios,
    economic_value_of,
    probability_curves,
)
from hailodds.verification.measures.event_scores import PROBABILITY, YES_NO
from hailodds.verification.measures.log_score import log_score, log_terms
from hailodds.verification.measures.probability import EventProbabilities
from hailodds.verification.measures.ranking import (
    Bins,
    EventHistogram,
    bins_for,
)
from hailodds.verification.pairs import Pairs
from hailodds.verification.results import EventTable
from hailodds.verification.summary import Summariser
from hailodds.verification.sums import SLICE_CASES, Points
from hailodds.verification.thresholds import BINARY_CLASSES

if TYPE_CHECKING:
    from hailodds.verification.options import VerifyOptions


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
