"""The diagrams of a model's out-of-fold forecasts."""

import numpy as np

from hailodds import verify
from hailodds.core.arrays import Floats
from hailodds.reports.diagrams import DIAGRAMS, render_diagram
from hailodds.reports.drawing import plain
from hailodds.reports.names import DiagramName
from hailodds.reports.page import Picture
from hailodds.verification.results import Report
from hailodds_training.dataset import Dataset
from hailodds_training.reports.figures import colours_of, legend_below, panels, picture
from hailodds_training.scoring import Guidance, verify_classes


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


def _diagram(name: DiagramName, report: Report) -> Picture:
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
