"""Scores of a whole forecast of classes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hailodds.core.arrays import Floats, Integers
from hailodds.core.errors import listing
from hailodds.verification.bootstrap import Draws, Resampler
from hailodds.verification.measures.base import Measure, Measured, Parts, losses_of
from hailodds.verification.measures.class_scores import CLASSES
from hailodds.verification.measures.contingency import averaged_scores, table_scores
from hailodds.verification.measures.log_score import log_score, log_terms
from hailodds.verification.pairs import Pairs
from hailodds.verification.sums import Sums, column_totals


@dataclass
class ExclusiveClasses(Measure):
    """With `by_cutoff`, there are two classes and the cutoff chooses between them."""

    names: list[str]
    ordered: bool
    by_cutoff: bool = False
    families = (CLASSES,)

    def accumulate(self, pairs: Pairs) -> Parts:
        observed, size = pairs.observed.labels, len(self.names)
        assert observed is not None
        labels = pairs.says_yes(1, by_cutoff=True) if self.by_cutoff else pairs.most_likely
        terms = {"misclassification_rate": observed != labels}
        if (raw := pairs.forecast.probabilities) is not None and pairs.probabilities:
            if self.ordered:
                terms["rps"] = _rps_terms(pairs.probabilities, observed)
            terms |= log_terms(raw[np.arange(len(raw)), observed])
        return {
            "table": pairs.grouping.counts(observed * size + labels, size * size),
            "means": pairs.grouping.sums(**terms),
        }

    def finish(self, parts: Parts, resampler: Resampler) -> Measured:
        size = len(self.names)

        def of_tables(totals: Floats) -> Draws:
            tables = totals.reshape(-1, size, size)
            climatology = {"_climatology": _climatological_rps(tables.sum(axis=2))}
            return table_scores(tables, ordered=self.ordered) | climatology

        draws = resampler.measure(of_tables, parts["table"].matrix)
        means = resampler.means(parts["means"])
        if "rps" in means:
            draws |= {"rps": means["rps"], "rpss": 1 - means["rps"] / draws["_climatology"]}
        if "log_score" in means:
            draws["log_score"] = log_score(means)
        table = column_totals(parts["table"].matrix).reshape(size, size)
        return Measured(
            draws,
            lambda _: {"table": table.tolist()},
            losses_of(parts["means"], "misclassification_rate", "rps", "log_score"),
            list(_macro_notes(self.names, table.sum(axis=1), table.sum(axis=0))),
        )


@dataclass
class OverlappingClasses(Measure):
    names: list[str]
    families = (CLASSES,)

    def accumulate(self, pairs: Pairs) -> Parts:
        indices, matrix = range(len(self.names)), pairs.grouping.matrix
        yes = np.column_stack([pairs.says_yes(index, by_cutoff=True) for index in indices])
        occurred = np.column_stack([pairs.occurred(index) for index in indices])
        wrong = (yes != occurred).mean(axis=1)
        return {
            "totals": Sums(
                np.hstack([matrix @ flags for flags in (yes & occurred, occurred, yes)])
            ),
            "means": pairs.grouping.sums(misclassification_rate=wrong > 0, hamming_loss=wrong),
        }

    def finish(self, parts: Parts, resampler: Resampler) -> Measured:
        means = resampler.means(parts["means"])
        hits, observed, forecast = np.hsplit(resampler.totals(parts["totals"].matrix), 3)
        accuracy = {"accuracy": 1 - means["misclassification_rate"]}
        return Measured(
            accuracy | means | averaged_scores(hits, observed, forecast),
            losses=losses_of(parts["means"], *means),
            warnings=list(_macro_notes(self.names, observed[0], forecast[0])),
        )


def _rps_terms(probabilities: list[Floats], observed: Integers) -> Floats:
    cumulative = np.zeros(len(observed))
    terms = np.zeros_like(cumulative)
    for index, probability in enumerate(probabilities[:-1]):
        cumulative += probability
        error = cumulative - (observed <= index)
        terms += np.square(error, out=error)
    terms /= len(probabilities) - 1
    return terms


def _climatological_rps(observed_totals: Floats) -> Floats:
    """The RPS of always forecasting the sample's own class frequencies."""
    cumulative = observed_totals.cumsum(axis=1)
    shares = cumulative[:, :-1] / cumulative[:, -1:]
    rps: Floats = (shares * (1 - shares)).mean(axis=1)
    return rps


def _macro_notes(names: list[str], observed: Floats, forecast: Floats) -> Iterator[str]:
    for score, totals, cause in (
        ("precision_macro", forecast, "never forecast"),
        ("recall_macro", observed, "never observed"),
        ("f1_macro", observed + forecast, "neither forecast nor observed"),
    ):
        if absent := [name for name, total in zip(names, totals, strict=True) if not total]:
            yield f"{score} leaves out {listing(absent)}: {cause}"
