"""Scores of a whole forecast of classes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hailodds.arrays import Floats, Integers
from hailodds.errors import listing
from hailodds.verification.bootstrap import Draws, Resampler
from hailodds.verification.cases import Pairs
from hailodds.verification.scores.base import (
    LOG_SCORE,
    Family,
    Measure,
    Measured,
    NamedSums,
    Reason,
    higher_to_one,
    log_score,
    log_terms,
    losses_of,
    lower_to_zero,
)
from hailodds.verification.sums import Sums, column_totals

_ONE_CLASS = (Reason("only one class was observed"),)
_NONE_FORECAST = (Reason("no class was ever forecast"),)
_NONE_OBSERVED = (Reason("no class was ever observed"),)
_POOLED = "equals accuracy, except for multilabel"

CLASSES = Family(
    "Classes",
    "In the top-level `scores`. There are K classes. Oᵢ and Fᵢ are the shares of cases in which "
    "class i was observed and forecast. Probabilities forecast their most likely class; for one "
    "event, `cutoff` decides. `rps`, `rpss` and `gerrity` need ordered classes. Kind `multilabel` "
    "has no single forecast class, so it has none of those three, nor `heidke`, `peirce` or "
    "`log_score`; its events have the last three.",
    (
        higher_to_one(
            "accuracy",
            "Share of cases right",
            "How often the forecast class occurred.",
            "PC = the share of cases with the right class (multilabel: with every label right)",
            "0 to 1",
            synonyms="proportion correct, subset accuracy",
            tested_as="misclassification_rate",
        ),
        lower_to_zero(
            "misclassification_rate",
            "Share of cases wrong",
            "How often another class occurred.",
            "1 − PC",
            "0 to 1",
            synonyms="error rate, zero-one loss",
            precedence=1,
        ),
        lower_to_zero(
            "hamming_loss",
            "Share of labels wrong",
            "How often one label's yes or no was wrong.",
            "multilabel only: the share of labels that are wrong",
            "0 to 1",
            synonyms="label error rate",
        ),
        higher_to_one(
            "heidke",
            "Heidke skill score",
            "Accuracy beyond chance; 0 is no skill.",
            "(PC − Σ OᵢFᵢ) / (1 − Σ OᵢFᵢ)",
            "−1 to 1",
            synonyms="HSS, Cohen's kappa",
            undefined=(Reason("one class was always both forecast and observed"),),
        ),
        higher_to_one(
            "peirce",
            "Peirce skill score",
            "How well outcomes are told apart; 0 is no skill.",
            "(PC − Σ OᵢFᵢ) / (1 − Σ Oᵢ²)",
            "up to 1",
            synonyms="Hanssen–Kuipers discriminant",
            undefined=_ONE_CLASS,
        ),
        higher_to_one(
            "gerrity",
            "Gerrity skill score",
            "Skill that rewards near misses and rare classes.",
            "the mean of H − F over the K − 1 ways to cut the ordered classes in two",
            "−1 to 1",
            synonyms="GSS",
            undefined=(Reason("the first or the last class was never observed"),),
        ),
        higher_to_one(
            "precision_micro",
            "Precision, classes pooled",
            "The share of all yeses that were right.",
            "Σ a / Σ (a + b), over the classes",
            "0 to 1",
            synonyms=_POOLED,
            undefined=_NONE_FORECAST,
        ),
        higher_to_one(
            "recall_micro",
            "Recall, classes pooled",
            "The share of all events that were forecast.",
            "Σ a / Σ (a + c)",
            "0 to 1",
            synonyms=_POOLED,
            undefined=_NONE_OBSERVED,
        ),
        higher_to_one(
            "f1_micro",
            "F1, classes pooled",
            "The harmonic mean of pooled precision and recall.",
            "Σ 2a / Σ (2a + b + c)",
            "0 to 1",
            synonyms=_POOLED,
            undefined=_NONE_OBSERVED,
        ),
        higher_to_one(
            "precision_macro",
            "Precision, mean of classes",
            "Precision, with every class counting alike.",
            "the mean precision of the classes that were ever forecast",
            "0 to 1",
            synonyms="macro-averaged success ratio",
            undefined=_NONE_FORECAST,
        ),
        higher_to_one(
            "recall_macro",
            "Recall, mean of classes",
            "Detection, with every class counting alike.",
            "the mean POD of the classes that were ever observed",
            "0 to 1",
            synonyms="balanced accuracy",
            undefined=_NONE_OBSERVED,
        ),
        higher_to_one(
            "f1_macro",
            "F1, mean of classes",
            "F1, with every class counting alike.",
            "the mean F1 of the classes that were ever forecast or observed",
            "0 to 1",
            synonyms="macro-averaged F-measure",
            undefined=_NONE_OBSERVED,
        ),
        lower_to_zero(
            "rps",
            "Ranked probability score",
            "The squared error of the cumulative probabilities.",
            'the mean Brier score of the K − 1 events "class i or lower"',
            "0 to 1",
            synonyms="the plain sum is K − 1 times this",
            precedence=4,
        ),
        higher_to_one(
            "rpss",
            "Ranked probability skill",
            "The share of the reference's RPS that is saved.",
            "1 − RPS / RPS of the reference, which is the sample's class frequencies by default",
            "−∞ to 1",
            synonyms="ranked probability skill score",
            undefined=_ONE_CLASS,
            skill_of="rps",
        ),
        LOG_SCORE,
    ),
)


@dataclass
class ExclusiveClasses(Measure):
    """With `by_cutoff`, there are two classes and the cutoff chooses between them."""

    names: list[str]
    ordered: bool
    by_cutoff: bool = False
    families = (CLASSES,)

    def accumulate(self, pairs: Pairs) -> NamedSums:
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

    def finish(self, sums: NamedSums, resampler: Resampler) -> Measured:
        size = len(self.names)

        def of_tables(totals: Floats) -> Draws:
            tables = totals.reshape(-1, size, size)
            climatology = {"_climatology": _climatological_rps(tables.sum(axis=2))}
            return _table_scores(tables, ordered=self.ordered) | climatology

        draws = resampler.measure(of_tables, sums["table"].matrix)
        means = resampler.means(sums["means"])
        if "rps" in means:
            draws |= {"rps": means["rps"], "rpss": 1 - means["rps"] / draws["_climatology"]}
        if "log_score" in means:
            draws["log_score"] = log_score(means)
        table = column_totals(sums["table"].matrix).reshape(size, size)
        return Measured(
            draws,
            lambda _: {"table": table.tolist()},
            losses_of(sums["means"], "misclassification_rate", "rps", "log_score"),
            list(_macro_notes(self.names, table.sum(axis=1), table.sum(axis=0))),
        )


@dataclass
class OverlappingClasses(Measure):
    names: list[str]
    families = (CLASSES,)

    def accumulate(self, pairs: Pairs) -> NamedSums:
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

    def finish(self, sums: NamedSums, resampler: Resampler) -> Measured:
        means = resampler.means(sums["means"])
        hits, observed, forecast = np.hsplit(resampler.totals(sums["totals"].matrix), 3)
        accuracy = {"accuracy": 1 - means["misclassification_rate"]}
        return Measured(
            accuracy | means | _averaged_scores(hits, observed, forecast),
            losses=losses_of(sums["means"], *means),
            warnings=list(_macro_notes(self.names, observed[0], forecast[0])),
        )


def _table_scores(tables: Floats, *, ordered: bool) -> Draws:
    """Scores of K×K tables whose rows are observed."""
    observed, forecast = tables.sum(axis=2), tables.sum(axis=1)
    hits = np.diagonal(tables, axis1=1, axis2=2)
    total = observed.sum(axis=1)
    others = 1 - np.eye(tables.shape[1])
    errors = (tables * others).sum(axis=(1, 2))
    errors_by_chance = (observed @ others * forecast).sum(axis=1) / total
    errors_if_unbiased = (observed @ others * observed).sum(axis=1) / total
    scores = {
        "accuracy": hits.sum(axis=1) / total,
        "misclassification_rate": errors / total,
        "heidke": 1 - errors / errors_by_chance,
        "peirce": (errors_by_chance - errors) / errors_if_unbiased,
    }
    if ordered:
        scores["gerrity"] = _gerrity(tables)
    return scores | _averaged_scores(hits, observed, forecast)


def _gerrity(tables: Floats) -> Floats:
    """The mean Peirce score of the K − 1 ways to cut the classes in two (Gerrity, 1992)."""
    forecast_above = tables[:, :, ::-1].cumsum(axis=2)[:, :, ::-1]
    below = forecast_above.cumsum(axis=1)[:, :-1]
    above = forecast_above[:, ::-1].cumsum(axis=1)[:, ::-1][:, 1:]
    cuts = np.arange(tables.shape[1] - 1)
    pod = above[:, cuts, cuts + 1] / above[:, :, 0]
    false_alarm_rate = below[:, cuts, cuts + 1] / below[:, :, 0]
    gerrity: Floats = (pod - false_alarm_rate).mean(axis=1)
    return gerrity


def _averaged_scores(hits: Floats, observed: Floats, forecast: Floats) -> Draws:
    """Micro and macro averages, from each class's hits and its observed and forecast totals."""
    ratios = {
        "precision": (hits, forecast),
        "recall": (hits, observed),
        "f1": (2 * hits, observed + forecast),
    }
    micro = {f"{name}_micro": top.sum(1) / bottom.sum(1) for name, (top, bottom) in ratios.items()}
    macro = {
        f"{name}_macro": np.nansum(top / bottom, axis=1) / (bottom > 0).sum(1)
        for name, (top, bottom) in ratios.items()
    }
    return micro | macro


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
