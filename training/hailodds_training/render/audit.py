"""What `audit` shows."""

import math
from itertools import combinations
from typing import Any

import numpy as np

from hailodds.errors import count_of, listing
from hailodds.plots.style import COLOURS, new_figure, open_frame, plain
from hailodds.render.html import Picture, Section, TextTable
from hailodds.render.numbers import number
from hailodds_training.auditing import LARGE, MODERATE, Audit, Description, Drift, Histogram, Shift
from hailodds_training.dataset import FENCE_INTERQUARTILE_RANGES
from hailodds_training.outputs import Printout
from hailodds_training.render import as_document, colours_of, legend_below, panels

_LISTED = 20
_PER_ROW = 3
_MOST_DRAWN = 24
_SPARKS = "·▁▂▃▄▅▆▇█"


def printout(audit: Audit, *, draw: bool) -> Printout:
    sections: list[Section] = []
    document: dict[str, Any] = {}
    if found := audit.description:
        sections += [_classes(found, draw), _predictors(found, draw), _pairs(found, draw)]
        sections.append(_outliers(found))
        document |= as_document(found)
    if audit.drift:
        sections.append(_drift(audit.drift, draw))
        document["drift"] = as_document(audit.drift)
    return Printout(sections, document)


def _classes(audit: Description, draw: bool) -> Section:
    complete = sum(audit.class_counts.values())
    rows = [[name, f"{n:,}", f"{n / complete:.3f}"] for name, n in audit.class_counts.items()]
    text = f"{count_of(audit.cases, 'case')}, of which {complete:,} have no missing value"
    text += f", in {count_of(audit.groups, 'group')}." if audit.groups else "."
    tables, pictures = [TextTable("", ["class", "cases", "share"], rows)], []
    if sizes := audit.size_histogram_mm:
        spread = [f"{sizes.edges[0]:g}", _spark(sizes), f"{sizes.edges[-1]:g}"]
        tables.append(
            TextTable("", ["target", "least", "histogram", "most"], [["size, mm", *spread]])
        )
        pictures = [_histogram("size", "mm", sizes, shares=False)] if draw else []
    return Section("Classes", text, audit.notes, tables, pictures)


def _predictors(audit: Description, draw: bool) -> Section:
    medians = (f"median, {name}" for name in audit.class_counts)
    rows = [
        [
            name,
            f"{audit.missing.get(name, 0):,}",
            f"{each.minimum:.5g}",
            _spark(each.histogram),
            f"{each.maximum:.5g}",
            *("–" if median is None else f"{median:.4g}" for median in each.medians.values()),
        ]
        for name, each in audit.predictors.items()
    ]
    return Section(
        "Predictors",
        warnings=[f"constant, so fit drops: {listing(audit.constant)}"] if audit.constant else [],
        tables=[
            TextTable("", ["predictor", "missing", "least", "histogram", "most", *medians], rows)
        ],
        pictures=[
            _histogram(name, each.unit, each.histogram, shares=True)
            for name, each in audit.predictors.items()
            if draw
        ],
    )


def _pairs(audit: Description, draw: bool) -> Section:
    names, matrices = list(audit.predictors), np.array(list(audit.correlations.values()))
    rows = [
        [
            f"{names[i]}, {names[j]}",
            *("–" if np.isnan(each) else f"{each:.2f}" for each in matrices[:, i, j]),
            "yes" if (names[i], names[j]) in audit.collinear else "no",
        ]
        for i, j in combinations(range(len(names)), 2)
        if (abs(matrices[:, i, j]).round(12) >= audit.collinearity).any()
    ]
    header = ["pair", *audit.correlations, "collinear"]
    return Section(
        "Correlations",
        f"Pairs whose correlation reaches ±{audit.collinearity:g} in some class: {len(rows):,}. "
        f"Collinear, which means in every class and with one sign: {len(audit.collinear):,}.",
        tables=[TextTable("", header, rows)] if rows else [],
        pictures=[_heat_map(label, names, audit) for label in audit.correlations if draw],
    )


def _outliers(audit: Description) -> Section:
    rows = [[str(o.case), o.label, o.predictor, f"{o.value:.6g}"] for o in audit.outliers]
    header = ["case", "class", "predictor", "value"]
    tables = [TextTable("", header, rows)] if rows else []
    if len(rows) > _LISTED:
        tables = [
            TextTable(f"The first {_LISTED}", header, rows[:_LISTED]),
            TextTable("The rest", header, rows[_LISTED:], folded=True),
        ]
    return Section(
        "Outliers",
        f"Cases with a value over {FENCE_INTERQUARTILE_RANGES} interquartile ranges beyond their "
        f"class's quartiles: {len({each.case for each in audit.outliers}):,}. "
        "Cases are counted from 1, in the table's order.",
        tables=tables,
    )


def _spark(histogram: Histogram) -> str:
    return spark(np.sum(list(histogram.counts.values()), axis=0).tolist())


def _histogram(name: str, unit: str | None, histogram: Histogram, *, shares: bool) -> Picture:
    figure, (axes,) = panels()
    figure.set_figheight(3)
    for label, colour in colours_of(list(histogram.counts)).items():
        counts = np.array(histogram.counts[label])
        heights = counts / max(counts.sum(), 1) if shares else counts
        axes.stairs(heights, histogram.edges, color=colour, fill=True, alpha=0.12)
        axes.stairs(heights, histogram.edges, color=colour, linewidth=1.5, label=plain(label))
    axes.set_xlabel(plain(f"{name}, {unit}" if unit else name))
    axes.set_ylabel("Share of the class" if shares else "Cases")
    axes.legend(fontsize=8, frameon=False)
    return Picture(name, figure)


def _heat_map(label: str, names: list[str], audit: Description) -> Picture:
    figure = new_figure(5.4, 4.6)
    axes = figure.subplots()
    mesh = axes.pcolormesh(audit.correlations[label], cmap="RdBu_r", vmin=-1, vmax=1)
    middles, ticks = np.arange(len(names)) + 0.5, [plain(name, 20) for name in names]
    size = min(8, 200 / len(names))
    axes.set_xticks(middles, ticks, rotation=90, fontsize=size)
    axes.set_yticks(middles, ticks, fontsize=size)
    axes.invert_yaxis()
    figure.colorbar(mesh, label="Correlation")
    return Picture(f"Correlations within {label}", figure)


def _drift(drift: Drift, draw: bool) -> Section:
    shifts = [*drift.predictors.items(), *drift.forecasts.items()]
    changed = [name for name, shift in shifts if shift.change != "none shown"]
    header = ["cases", "deciles", "stability index", "change"]
    predictors = [
        [name, *_cells(shift), f"{drift.outside_training[name]:,}"]
        for name, shift in drift.predictors.items()
    ]
    forecasts = [[name, *_cells(shift)] for name, shift in drift.forecasts.items()]
    return Section(
        f"Against {drift.model}",
        f"Changed from training, in {count_of(drift.cases, 'case')}: "
        f"{listing(changed) or 'nothing that shows'}. A stability index over {MODERATE} is a "
        f"moderate change and over {LARGE} a large one, where chance does not explain it.",
        drift.notes,
        [
            TextTable("", ["predictor", *header, "outside training"], predictors),
            TextTable("Under the default priors", ["forecast", *header], forecasts),
        ],
        [_bars(shifts)] if draw else [],
    )


def _cells(shift: Shift) -> list[str]:
    index = number(shift.stability_index, fixed=True)
    return [f"{shift.cases:,}", spark(shift.shares), index, shift.change]


def _bars(shifts: list[tuple[str, Shift]]) -> Picture:
    shifts = sorted(shifts, key=lambda item: -(item[1].stability_index or 0))[:_MOST_DRAWN]
    rows = -(-len(shifts) // _PER_ROW)
    figure = new_figure(9, 0.7 + 1.7 * rows)
    for place, (name, shift) in enumerate(shifts):
        axes = figure.add_subplot(rows, _PER_ROW, place + 1, sharey=next(iter(figure.axes), None))
        bins, first = np.arange(len(shift.shares) + 1), place == 0
        axes.bar(bins[:-1] + 0.5, shift.shares, color=COLOURS[0], label="this table" * first)
        axes.stairs(
            shift.training_shares, bins, color="black", baseline=None, label="training" * first
        )
        axes.set_xticks(bins[1:-1:4], [f"{edge:.4g}" for edge in shift.edges[::4]])
        axes.set_title(f"{plain(name, 22)}: {shift.stability_index or 0:.2f}", fontsize=10)
        axes.tick_params(labelsize=8)
        open_frame(axes)
    figure.supylabel("Share of cases", fontsize=10)
    legend_below(figure)
    caption = "The bins lie between the training deciles. The largest stability index is first."
    return Picture("Distributions against training", figure, caption)


def spark(amounts: list[float]) -> str:
    tallest = max(amounts) or 1
    return "".join(_SPARKS[math.ceil(each / tallest * (len(_SPARKS) - 1))] for each in amounts)
