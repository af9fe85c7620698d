"""What `audit --against` shows."""

import numpy as np

from hailodds.core.errors import count_of, listing
from hailodds.reports.drawing import COLOURS, new_figure, plain
from hailodds.reports.page import Picture, Section, TextTable
from hailodds_training.drift import LARGE, MODERATE, Drift, Shift
from hailodds_training.reports.figures import legend_below, picture
from hailodds_training.reports.sparks import spark

_PER_ROW = 3
_MOST_DRAWN = 24


def sections(drift: Drift, *, draw: bool) -> list[Section]:
    shifts = [*drift.predictors.items(), *drift.forecasts.items()]
    changed = [name for name, shift in shifts if shift.change != "none shown"]
    header = ["cases", "deciles", "stability index", "change"]
    predictors = [
        [name, *_cells(shift), f"{drift.outside_training[name]:,}"]
        for name, shift in drift.predictors.items()
    ]
    forecasts = [[name, *_cells(shift)] for name, shift in drift.forecasts.items()]
    return [
        Section(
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
    ]


def _cells(shift: Shift) -> list[str]:
    index = "–" if shift.stability_index is None else f"{shift.stability_index:.3f}"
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
        axes.spines[["top", "right"]].set_visible(False)
    figure.supylabel("Share of cases", fontsize=10)
    legend_below(figure)
    caption = "The bins lie between the training deciles. The largest stability index is first."
    return picture("Distributions against training", figure, caption)
