"""The forecasts of one or more places against time."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.dates import DateFormatter
from matplotlib.figure import Figure

from hailodds.errors import InputError
from hailodds.forecasting.peaks import Record, daily_peaks, instant, numbers_of, series_in
from hailodds.forecasting.schemas import Provenance
from hailodds.models.graph import OCCURRENCE
from hailodds.plots.style import COLOURS, FAINT, GUIDE, new_figure, plain
from hailodds.soundings.predictors import CAPPED
from hailodds.units import INCH_MM, Display

_KEY = "UTC. Rings: each day's peak, 12 to 12 UTC. Bars: 80 % range. Stable air has no forecast."


def series_figure(
    forecasts: Sequence[Record], provenance: Provenance, display: Display, place: str
) -> Figure:
    if not (named := series_in(forecasts)):
        raise InputError("needs forecasts that have valid times", "series")
    unit, per_mm = ("in", 1 / INCH_MM) if display == "us" else ("mm", 1)
    last, given = "".join(provenance["classes"][-1:]), f"given {provenance['conditional_on']}"
    panels = {f"p_{last}": (100.0, f"Chance of {last} (%), {given}")}  # each one's scale and title
    if "expected_size_mm" in forecasts[0]:
        panels = {"expected_size_mm": (per_mm, f"Largest hail ({unit}), {given}")}
    if stated := provenance.get("occurrence"):
        panels = {
            OCCURRENCE: (100, "Chance (%) of {event}, given {conditional_on}".format_map(stated)),
            **panels,
        }
    panels["mucape"] = 1, "MUCAPE (J/kg); crosses mark strongly capped air"
    figure = new_figure(10, 1 + 1.9 * len(panels))
    column = figure.subplots(len(panels), sharex=True)
    for axes, (field, (scale, title)) in zip(column, panels.items(), strict=True):
        for (name, series), colour in zip(named.items(), cycle(COLOURS)):
            times = np.array([instant(each["time"]) for each in series])
            values, low, high = (
                scale * np.array([numbers_of(each).get(key, np.nan) for each in series])
                for key in (field, "size_low_mm", "size_high_mm")
            )
            axes.plot(times, values, ".-", color=colour, label=plain(name))
            peaks = [series.index(day[-1]) for day in daily_peaks(series)]
            axes.plot(times[peaks], values[peaks], "o", color=colour, ms=10, mfc="none")
            if field == "expected_size_mm":
                axes.vlines(times, low, high, color=colour, alpha=0.25 / len(named), lw=3)
            if field == "mucape":
                capped = [CAPPED in str(each["warnings"]) for each in series]
                axes.plot(times[capped], values[capped], "x", color="black")
        axes.set_title(plain(title, 110), loc="left", fontsize=11)
        axes.set_ylim(0, max(1, 1.1 * axes.get_ylim()[1]))
        axes.grid(color=FAINT, linewidth=0.4)
    axes.xaxis.set_major_formatter(DateFormatter("%H:%M\n%d %b %Y"))  # type: ignore[no-untyped-call]
    if 1 < len(named) <= len(COLOURS):
        column[0].legend(fontsize=8, frameon=False)
    figure.suptitle(plain(f"{place}   model {provenance['model']}", 80), weight="bold")
    figure.supxlabel(_KEY, fontsize=9, color=GUIDE)
    return figure
