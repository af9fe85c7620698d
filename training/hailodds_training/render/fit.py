"""What `fit` says of the bundle that it wrote."""

from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
from pydantic import BaseModel

from hailodds import verify
from hailodds.arrays import Floats
from hailodds.errors import count_of
from hailodds.models.manifest import Estimate, Manifest
from hailodds.plots.diagrams import DIAGRAMS, render_diagram
from hailodds.plots.style import plain
from hailodds.render.html import Picture, Section, TextTable
from hailodds.render.numbers import number
from hailodds.verification.results import Report
from hailodds_training.crossval import Guidance, Importances, out_of_sample, verify_classes
from hailodds_training.dataset import Dataset
from hailodds_training.families.base import Softmax
from hailodds_training.families.classical import Converted
from hailodds_training.fitting import IMPORTED, Trained
from hailodds_training.model import FittedModel
from hailodds_training.render.predictors import along, boundaries, importance_bars
from hailodds_training.render.style import colours_of, legend_below, panels, picture


@dataclass(frozen=True)
class Discriminant:
    """D² = xᵀ·quadratic·x + linear·x + constant + prior, for features x in their own units."""

    numerator: str
    denominator: str
    features: list[str]
    quadratic: list[list[float]]
    linear: list[float]
    constant: float
    prior: float


def discriminants(model: FittedModel, priors: dict[str, float]) -> list[Discriminant]:
    """Each class against the first, for a model of the family lda or qda."""
    classes = list(priors)
    scales = model.features.scales
    shifts = model.features.means / scales
    quadratics, linears, constants = (terms - terms[0] for terms in _log_densities(model))
    with np.errstate(divide="ignore", invalid="ignore"):
        log_priors = 2 * np.log(list(priors.values()))
        prior_terms = log_priors - log_priors[0]
    functions = []
    for label in range(1, len(classes)):
        # Undo the z-scores.
        quadratic, linear = quadratics[label], linears[label]
        with np.errstate(over="ignore"):
            own_quadratic = quadratic / scales / scales[:, np.newaxis]
            own_linear = (linear - 2 * quadratic @ shifts) / scales
        functions.append(
            Discriminant(
                numerator=classes[label],
                denominator=classes[0],
                features=model.features.names,
                quadratic=own_quadratic.tolist(),
                linear=own_linear.tolist(),
                constant=float(constants[label] - linear @ shifts + shifts @ quadratic @ shifts),
                prior=float(prior_terms[label]),
            )
        )
    return functions


def _log_densities(model: FittedModel) -> tuple[Floats, Floats, Floats]:
    """Twice each class's log density in z-scores, less what all share, as its three terms."""
    if isinstance(model.classifier, Softmax):
        weights, biases = model.classifier.logits
        flat = np.zeros((len(biases), len(weights), len(weights)))
        return flat, 2 * weights.T, 2 * (biases - np.log(model.fitted_frequencies))
    assert isinstance(model.classifier, Converted)
    qda = model.classifier.estimator
    axes, variances = np.array(qda.rotations_), np.array(qda.scalings_)
    precisions = np.einsum("kia,ka,kja->kij", axes, 1 / variances, axes)
    pulls = np.einsum("kij,kj->ki", precisions, qda.means_)
    return -precisions, 2 * pulls, -(pulls * qda.means_).sum(axis=1) - np.log(variances).sum(axis=1)


def forecast_pictures(figures: Floats, data: Dataset, seed: int) -> list[Picture]:
    guidance, pictures = Guidance.from_forecast(figures, data), []
    if guidance.probabilities is not None:
        report = verify_classes(guidance.probabilities, data, blocks=data.groups, seed=seed)
        pictures += [_diagram("roc", report), _diagram("attributes", report)]
        pictures += [_refinement(report), _diagram("discrimination", report)]
    if guidance.size_mm is not None:
        sizes = verify(
            kind="continuous", forecasts=guidance.size_mm, observations=data.sizes_mm, resamples=0
        )
        pictures.append(_diagram("scatter", sizes))
    return pictures


def _diagram(name: str, report: Report) -> Picture:
    return Picture(DIAGRAMS[name].title, render_diagram(name, report), DIAGRAMS[name].reading)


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


_MOST_DRAWN = 12


def document(trained: Trained, data: Dataset, ranked: Importances | None = None) -> dict[str, Any]:
    parts = {
        "manifest": trained.manifest.model_dump(exclude={"reference_cases"}),
        "export_error": trained.export_error,
        "discriminants": _discriminants(trained),
        "importance": ranked,
        "notes": [*data.notes, *trained.notes],
    }
    plain: dict[str, Any] = msgspec.to_builtins(parts, enc_hook=BaseModel.model_dump)
    return plain


def sections(trained: Trained, data: Dataset, ranked: Importances | None = None) -> list[Section]:
    """With `ranked`, the figures too."""
    manifest = trained.manifest
    weighted = any(name.endswith("_under_default_priors") for name in manifest.scores)
    figures = out_of_sample(data, trained.folds) if ranked else None
    found = [
        Section(
            f"Bundle {manifest.name}",
            f"{_origin(trained)} {_kept(manifest)}".strip(),
            [*data.notes, *trained.notes],
            [_classes(manifest, data)] if data.classes else [],
        ),
        Section(
            "Skill on the table" if manifest.family == IMPORTED else "Skill out of sample",
            f"By {manifest.validation}."
            + (" Scores under the default priors weight cases to match." if weighted else ""),
            tables=[_scores(manifest.scores)],
            pictures=[] if figures is None else forecast_pictures(figures, data, manifest.seed),
        ),
    ]
    for each in manifest.independent_scores:
        text = f"{count_of(each.cases, 'case')}, {each.validation}."
        found.append(Section(f"Skill on {each.name}", text, tables=[_scores(each.scores)]))
    if ranked:
        found += _predictor_sections(trained, data, ranked)
    if functions := _discriminants(trained):
        found.append(_discriminant_section(functions))
    return found


def _origin(trained: Trained) -> str:
    manifest, names = trained.manifest, ", ".join(trained.model.features.names)
    made = f"Family {manifest.family}, fitted to"
    if manifest.family == IMPORTED:
        made = "Imported, and checked on"
    return (
        f"{made} {manifest.cases:,} cases of {names}. "
        f"onnxruntime differs from it by at most {trained.export_error:.1g}."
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


def _predictor_sections(trained: Trained, data: Dataset, ranked: Importances) -> list[Section]:
    model, priors = trained.model, np.array(list(trained.manifest.default_priors.values()))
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


def _discriminants(trained: Trained) -> list[Discriminant] | None:
    if trained.manifest.family not in ("lda", "qda") or trained.manifest.task != "classes":
        return None
    return discriminants(trained.model, trained.manifest.default_priors)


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
