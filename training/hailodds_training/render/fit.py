"""What `fit` and `import` say of their bundle."""

import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from scipy.ndimage import gaussian_filter1d

from hailodds.arrays import Floats
from hailodds.errors import count_of
from hailodds.models.manifest import Estimate, Manifest
from hailodds.plots.diagrams import picture_of
from hailodds.plots.style import COLOURS, GUIDE, plain
from hailodds.render.html import Picture, Section, TextTable
from hailodds.render.numbers import number
from hailodds.units import SEVERE_SIZE_MM
from hailodds.verification.results import Report
from hailodds_training.crossval import Importances, chances_out_of_sample, out_of_sample
from hailodds_training.dataset import Dataset, bin_edges
from hailodds_training.features import spreads, typical_values
from hailodds_training.fitting import IMPORTED, Discriminant, Fit, discriminants
from hailodds_training.model import FittedModel, corrected
from hailodds_training.outputs import Printout
from hailodds_training.render import as_document, colours_of, legend_below, panels
from hailodds_training.scoring import Predictions, verify_classes, verify_significant, verify_sizes

_MOST_DRAWN = 12
_BINS = 120
_TAIL = 0.005  # left out at each end, so that an outlier does not crush the axis
_FEWEST_NEARBY = 8
_GRID_POINTS = 150
_MOST_DOTS = 1500
_MOST_BARS = 25


def printout(fit: Fit, groups: dict[str, str] | None = None, *, draw: bool) -> Printout:
    """`groups` are the predictors to shuffle together, for their importance."""
    fit = fit.with_importance(groups) if draw else fit
    return Printout(fit_sections(fit, draw), fit_document(fit))


def fit_document(fit: Fit) -> dict[str, Any]:
    parts = {
        "manifest": fit.manifest.model_dump(exclude={"reference_cases"}),
        "export_error": fit.export_error,
        "discriminants": _discriminants(fit),
        "importance": fit.importance,
        "notes": [*filter(None, [fit.no_skill]), *fit.notes],
    }
    return as_document(parts)


def fit_sections(fit: Fit, draw: bool) -> list[Section]:
    manifest, data = fit.manifest, fit.data
    weighted = any(name.endswith("_under_default_priors") for name in manifest.scores)
    found = [Section("No skill", fit.no_skill)] if fit.no_skill else []
    found += [
        Section(
            f"Bundle {manifest.name}",
            f"{_origin(fit)} {_kept(manifest)}",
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
    if event := manifest.occurrence:
        text = (
            f"p_severe_hail is the chance of {event.event}, given {event.conditional_on}. It was "
            f"learnt from all {len(fit.cases):,} cases, of which {100 * event.frequency:.0f} % had "
            "such hail. Its scores are those named severe_hail."
        )
        found.append(
            Section("Occurrence", text, pictures=_occurrence_pictures(fit) if draw else [])
        )
    if draw and fit.importance:
        found += _predictor_sections(fit, data, fit.importance)
    if functions := _discriminants(fit):
        found.append(_discriminant_section(functions))
    return found


def _origin(fit: Fit) -> str:
    manifest, names = fit.manifest, ", ".join(fit.model.features.names)
    if channels := dict.fromkeys(manifest.channel_of.values()):
        names = f"{len(manifest.predictors) // len(channels)} levels of {', '.join(channels)}"
    made = f"Family {manifest.family}, fitted to"
    if manifest.family == IMPORTED:
        made = "Imported, and checked on"
    return (
        f"{made} {manifest.cases:,} cases of {names}. "
        f"onnxruntime differs from it by at most {fit.export_error:.1g}."
    )


def _kept(manifest: Manifest) -> str:
    if not (cases := manifest.reference_cases) or not cases.are_analogs:
        if manifest.family in ("knn", "svm"):
            return "Callers see none of your cases, but the bundle's graph holds some or all."
        return "The bundle lists none of your cases; --analogs would let callers see them."
    return f"The bundle keeps {count_of(len(cases.values), 'case')}, which callers see as analogs."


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


def _occurrence_pictures(fit: Fit) -> list[Picture]:
    chances = chances_out_of_sample(fit.cases, fit.case_folds)
    report = verify_significant(chances, fit.cases, SEVERE_SIZE_MM, seed=fit.manifest.seed)
    return [picture_of("roc", report), picture_of("attributes", report)]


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
    return Picture("Refinement diagram", figure, caption)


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
    if not (data.classes and strongest):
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


@dataclass(frozen=True)
class Likelihoods:
    """Each array has a row per class, and a column for each of `points`."""

    points: Floats  # values of the predictor, or the numbers of its categories
    densities: Floats  # per unit of the predictor, or each category's share
    shares: Floats  # of the cases near each point; NaN where there are too few
    data: Dataset

    def posteriors(self, priors: Floats) -> Floats:
        return corrected(self.shares.T, priors, self.data.frequencies, self.data.task)


def likelihoods(data: Dataset, name: str) -> Likelihoods:
    """A Gaussian kernel of Silverman's width, reflected at the ends. Categories are counted."""
    data = data.with_predictors([name])
    data = data.take(~np.isnan(data.values[:, 0]))
    values = data.values[:, 0]
    if name in data.categories:
        edges = np.arange(len(data.categories[name]) + 1) - 0.5
    else:
        edges = plotted_edges(values, _BINS)
    parts = [values, *(values[rows] for rows in data.members.T)]
    counts = np.array([np.histogram(part, edges)[0] for part in parts], dtype=np.float64)
    step, reach = (edges[-1] - edges[0]) / (len(edges) - 1), 1.0
    if name not in data.categories:
        inside = values[(values >= edges[0]) & (values <= edges[-1]), np.newaxis]
        width = np.clip(1.06 * spreads(inside)[0] / step * len(values) ** -0.2, 1, _BINS)
        counts, reach = gaussian_filter1d(counts, width, mode="reflect"), 4 * width
    everyone, by_class = counts[0], counts[1:]
    return Likelihoods(
        points=(edges[:-1] + edges[1:]) / 2,
        densities=by_class / data.counts.clip(1)[:, np.newaxis] / step,
        shares=by_class / np.where(everyone * reach >= _FEWEST_NEARBY, everyone, np.nan),
        data=data,
    )


def plotted_edges(values: Floats, bins: int) -> Floats:
    low, high = np.nanquantile(values, [_TAIL, 1 - _TAIL])
    if low == high:
        low, high = np.nanmin(values), np.nanmax(values)
    return bin_edges(low, high, bins)


def importance_bars(found: Importances) -> Picture:
    entries = [*found.groups.items(), *found.alone.items()][:_MOST_BARS]
    value, low, high = np.array(
        [(e.increase.value, e.increase.low, e.increase.high) for _, e in entries], dtype=float
    ).T
    figure, (axes,) = panels()
    figure.set_size_inches(7, 1.2 + 0.32 * len(entries))
    places = np.arange(len(entries))
    axes.barh(places, value, 0.7, color=[COLOURS[int(p < len(found.groups))] for p in places])
    axes.hlines(places, low, high, color="black", linewidth=1)
    axes.axvline(0, color=GUIDE, linewidth=0.8)
    axes.set_yticks(places, [textwrap.fill(plain(name, 70), 38) for name, _ in entries], fontsize=9)
    axes.set(xlabel=f"Increase in {found.loss}", ylim=(len(entries) - 0.4, -0.6))
    caption = "Groups are orange. " if found.groups else ""
    return Picture("Permutation importance", figure, f"{caption}Lines are 95 % intervals.")


def along(name: str, data: Dataset, before: Floats, after: Floats) -> Picture:
    """`before` and `after` are the priors that the model was fitted under, and is served under."""
    found = likelihoods(data, name)
    categories = data.categories.get(name)
    figure, (left, right) = panels(2, shared=False)
    figure.set_figheight(3.4)
    line, marker = ("none", "o") if categories else ("-", "")
    for row, (label, colour) in enumerate(colours_of(data.classes).items()):
        x = found.points + (0.4 * (row + 0.5) / len(data.classes) - 0.2 if categories else 0)
        style: dict[str, Any] = {"color": colour, "marker": marker, "linestyle": line}
        left.plot(x, found.densities[row], label=plain(label, 24), **style)
        right.plot(x, found.posteriors(after)[row], **style)
        if not np.allclose(before, after):
            style |= {"markerfacecolor": "white", "linestyle": "none" if categories else "--"}
            right.plot(x, found.posteriors(before)[row], linewidth=1, **style)
    if not np.allclose(before, after):
        style["color"] = GUIDE
        right.plot([], [], label="before prior correction", **style)
        right.plot([], [], label="after", color=GUIDE, marker=marker, linestyle=line)
    left.set(ylabel="Likelihood", ylim=(0, None))
    right.set(ylabel="Posterior", ylim=(-0.02, 1.02), xlim=left.get_xlim())
    for axes in (left, right):
        axes.set_xlabel(_axis_label(name, data))
        if categories:
            ticks = [plain(each, 14) for each in categories]
            axes.set_xticks(found.points, ticks, rotation=90 if len(ticks) > 5 else 0)
    legend_below(figure)
    caption = (
        "How each class is spread, and what Bayes' rule gives from this predictor alone, "
        "where there are cases enough."
    )
    return Picture(name, figure, caption)


def boundaries(model: FittedModel, data: Dataset, pair: list[str], after: Floats) -> Picture:
    """The model on a plane of two predictors, with each of the others at its typical value."""
    x, y = np.meshgrid(*(plotted_edges(c, _GRID_POINTS) for c in data.columns(pair).T))
    values = np.tile(typical_values(data), (x.size, 1))
    values[:, [data.predictors.index(name) for name in pair]] = np.c_[x.ravel(), y.ravel()]
    plane = Dataset(data.predictors, {}, [], values, np.zeros(x.size, dtype=np.intp))
    priors = {"Before prior correction": model.fitted_frequencies, "After": after}
    if np.allclose(model.fitted_frequencies, after):
        priors = {"": after}
    dots = data.take(np.random.default_rng(0).permutation(len(data))[:_MOST_DOTS])
    draw, title, caption = _PLANES[data.task]
    figure, row = panels(len(priors))
    for axes, (heading, shares) in zip(row, priors.items(), strict=True):
        fields = model.forecast(plane, shares).T.reshape(-1, *x.shape)
        draw(axes, (x, y), fields, dots.with_predictors(pair))
        axes.set(xlim=(x.min(), x.max()), ylim=(y.min(), y.max()))
        axes.set(title=heading, xlabel=_axis_label(pair[0], data))
    row[0].set_ylabel(_axis_label(pair[1], data))
    if data.classes:
        for name, colour in colours_of(data.classes).items():
            row[0].add_line(Line2D([], [], color=colour, marker="o", label=plain(name, 24)))
        legend_below(figure)
    if len(model.features.predictors) > len(pair):
        caption += " Every other predictor is at its median or commonest category."
    return Picture(title, figure, caption)


def _draw_classes(axes: Axes, grid: tuple[Floats, Floats], fields: Floats, dots: Dataset) -> None:
    colours = list(colours_of(dots.classes).values())
    probabilities = fields[: len(colours)]
    for label, colour in enumerate(colours):
        lead = probabilities[label] - np.delete(probabilities, label, axis=0).max(axis=0)
        if lead.max() > 0:
            axes.contourf(*grid, lead, [0, 1.01], cmap=ListedColormap([colour]), alpha=0.16)
        if lead.min() < 0 < lead.max():
            axes.contour(*grid, lead, [0], colors="black", linewidths=0.9)
    axes.scatter(
        dots.values[:, 0],
        dots.values[:, 1],
        s=7,
        c=np.take(colours, dots.labels),
        alpha=0.7,
        linewidths=0,
    )


def _draw_labels(axes: Axes, grid: tuple[Floats, Floats], fields: Floats, dots: Dataset) -> None:
    axes.scatter(dots.values[:, 0], dots.values[:, 1], s=5, color=GUIDE, alpha=0.4, linewidths=0)
    for field, colour in zip(fields, colours_of(dots.classes).values(), strict=True):
        if field.max() > 0.5:
            axes.contourf(*grid, field, [0.5, 1.01], cmap=ListedColormap([colour]), alpha=0.14)
        if field.min() < 0.5 < field.max():
            axes.contour(*grid, field, [0.5], colors=colour, linewidths=1.5)


def _draw_sizes(axes: Axes, grid: tuple[Floats, Floats], fields: Floats, dots: Dataset) -> None:
    cases = axes.scatter(
        dots.values[:, 0], dots.values[:, 1], s=9, c=dots.sizes_mm, cmap="viridis_r", linewidths=0
    )
    axes.figure.colorbar(cases, label="Observed size, mm")
    if np.ptp(fields[0]):
        axes.clabel(axes.contour(*grid, fields[0], colors="black", linewidths=0.9), fontsize=9)


_PLANES = {
    "classes": (_draw_classes, "Decision boundaries", "The shade is the most likely class."),
    "multilabel": (_draw_labels, "Decision boundaries", "A label is shaded from a chance of 0.5."),
    "regression": (_draw_sizes, "Regression surface", "The lines are the expected size in mm."),
}


def _axis_label(name: str, data: Dataset) -> str:
    return plain(f"{name}, {data.units[name]}" if name in data.units else name)
