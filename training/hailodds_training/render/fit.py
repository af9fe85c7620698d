"""What `fit` and `import` say of their bundle."""

from typing import Any

import numpy as np

from hailodds.errors import count_of
from hailodds.models.manifest import Estimate, Manifest
from hailodds.plots.diagrams import picture_of
from hailodds.plots.style import plain
from hailodds.render.html import Picture, Section, TextTable
from hailodds.render.numbers import number
from hailodds.verification.results import Report
from hailodds_training.crossval import Importances, out_of_sample
from hailodds_training.dataset import Dataset
from hailodds_training.fitting import IMPORTED, Discriminant, Fit, discriminants
from hailodds_training.render import (
    Printout,
    as_document,
    colours_of,
    legend_below,
    panels,
    picture,
)
from hailodds_training.render.predictors import along, boundaries, importance_bars
from hailodds_training.scoring import Predictions, verify_classes, verify_sizes

_MOST_DRAWN = 12


def printout(fit: Fit, *, draw: bool) -> Printout:
    return Printout(fit_sections(fit, draw), fit_document(fit))


def fit_document(fit: Fit) -> dict[str, Any]:
    parts = {
        "manifest": fit.manifest.model_dump(exclude={"reference_cases"}),
        "export_error": fit.export_error,
        "discriminants": _discriminants(fit),
        "importance": fit.importance,
        "notes": fit.notes,
    }
    return as_document(parts)


def fit_sections(fit: Fit, draw: bool) -> list[Section]:
    manifest, data = fit.manifest, fit.data
    weighted = any(name.endswith("_under_default_priors") for name in manifest.scores)
    found = [
        Section(
            f"Bundle {manifest.name}",
            f"{_origin(fit)} {_kept(manifest)}".strip(),
            fit.notes,
            [_classes(manifest, data)] if data.classes else [],
        ),
        Section(
            "Skill on the table" if manifest.family == IMPORTED else "Skill out of sample",
            f"By {manifest.validation}."
            + (" Scores under the default priors weight cases to match." if weighted else ""),
            tables=[_scores(manifest.scores)],
            pictures=_forecast_pictures(fit) if draw else [],
        ),
    ]
    for each in manifest.independent_scores:
        text = f"{count_of(each.cases, 'case')}, {each.validation}."
        found.append(Section(f"Skill on {each.name}", text, tables=[_scores(each.scores)]))
    if draw and fit.importance:
        found += _predictor_sections(fit, data, fit.importance)
    if functions := _discriminants(fit):
        found.append(_discriminant_section(functions))
    return found


def _origin(fit: Fit) -> str:
    manifest, names = fit.manifest, ", ".join(fit.model.features.names)
    made = f"Family {manifest.family}, fitted to"
    if manifest.family == IMPORTED:
        made = "Imported, and checked on"
    return (
        f"{made} {manifest.cases:,} cases of {names}. "
        f"onnxruntime differs from it by at most {fit.export_error:.1g}."
    )


def _kept(manifest: Manifest) -> str:
    if manifest.reference_cases is None:
        return ""
    kept = count_of(len(manifest.reference_cases.values), "case")
    return f"The bundle keeps {kept} to explain forecasts; --reference-cases 0 keeps none."


def _classes(manifest: Manifest, data: Dataset) -> TextTable:
    shares = [manifest.training_frequencies, manifest.fitted_frequencies, manifest.default_priors]
    shares += (each.shares for each in manifest.named_priors.values())
    rows = [
        [name, f"{count:,}", *(number(each[name]) for each in shares)]
        for name, count in zip(data.classes, data.counts, strict=True)
    ]
    noun = "class" if data.task == "classes" else "label"
    header = [noun, "cases", "share", "share fitted", "default prior", *manifest.named_priors]
    return TextTable("", header, rows)


def _scores(scores: dict[str, Estimate]) -> TextTable:
    rows = [[name, *map(number, (e.value, e.low, e.high))] for name, e in scores.items()]
    return TextTable("", ["score", "value", "95 % from", "to"], rows)


def _forecast_pictures(fit: Fit) -> list[Picture]:
    data, pictures = fit.data, []
    predictions = Predictions.from_forecast(out_of_sample(data, fit.folds), data)
    if predictions.probabilities is not None:
        report = verify_classes(predictions.probabilities, data, seed=fit.manifest.seed)
        pictures += [picture_of("roc", report), picture_of("attributes", report)]
        pictures += [_refinement(report), picture_of("discrimination", report)]
    if predictions.size_mm is not None:
        sizes = verify_sizes(predictions.size_mm, data, resamples=0)
        pictures.append(picture_of("scatter", sizes))
    return pictures


def _refinement(report: Report) -> Picture:
    figure, (axes,) = panels()
    for name, colour in colours_of(list(report.events)).items():
        bins = report.events[name].refinement
        assert bins is not None
        middles = np.add(bins.bin_low, bins.bin_high) / 2
        axes.plot(middles, bins.frequency, "o-", color=colour, markersize=4, label=plain(name, 24))
    axes.set(xlabel="Forecast probability", xlim=(-0.02, 1.02))
    axes.set(ylabel="Share of forecasts", ylim=(0, None))
    legend_below(figure)
    caption = "How often each probability was given. A sharp forecast keeps near 0 and 1."
    return picture("Refinement diagram", figure, caption)


def _predictor_sections(fit: Fit, data: Dataset, ranked: Importances) -> list[Section]:
    model, priors = fit.model, np.array(list(fit.manifest.default_priors.values()))
    strongest = [name for name in ranked.alone if name in model.features.predictors]
    pair = [name for name in strongest if name not in data.categories][:2]
    rows = [
        [name, *map(number, (each.increase.value, each.increase.low, each.increase.high))]
        for name, each in [*ranked.groups.items(), *ranked.alone.items()]
    ]
    importance = Section(
        "Importance",
        f"How much the out-of-fold {ranked.loss} rises, from {number(ranked.unshuffled)}, when "
        "predictors are shuffled between cases. Correlated predictors stand in for each other, "
        "so judge them as a group.",
        tables=[TextTable("", ["shuffled", "increase", "95 % from", "to"], rows)],
        pictures=[
            importance_bars(ranked),
            *([boundaries(model, data, pair, priors)] if len(pair) == 2 else []),
        ],
    )
    if not data.classes:
        return [importance]
    pictures = [
        along(name, data, model.fitted_frequencies, priors) for name in strongest[:_MOST_DRAWN]
    ]
    return [importance, Section("Likelihoods and posteriors", pictures=pictures)]


def _discriminants(fit: Fit) -> list[Discriminant] | None:
    if fit.manifest.family not in ("lda", "qda") or fit.manifest.task != "classes":
        return None
    return discriminants(fit.model, fit.manifest.default_priors)


def _discriminant_section(functions: list[Discriminant]) -> Section:
    def row(term: str, coefficients: list[float]) -> list[str]:
        return [term, *(f"{each:.6g}" for each in coefficients)]

    names = functions[0].features
    rows = [
        row("prior", [each.prior for each in functions]),
        row("constant", [each.constant for each in functions]),
        *(row(name, [each.linear[i] for each in functions]) for i, name in enumerate(names)),
    ]
    for i, first in enumerate(names):
        for j, second in enumerate(names[i:], start=i):
            coefficients = [each.quadratic[i][j] * (1 if i == j else 2) for each in functions]
            if any(coefficients):
                rows.append(row(f"{first}²" if i == j else f"{first} × {second}", coefficients))
    header = ["term", *(f"{each.numerator} / {each.denominator}" for each in functions)]
    return Section(
        "Discriminant function",
        "D² = 2 log(P₁/P₀) is the sum of each coefficient times its term, in the predictors' own "
        "units. The prior's share is 2 log of the ratio of the default priors.",
        tables=[TextTable("", header, rows)],
    )
