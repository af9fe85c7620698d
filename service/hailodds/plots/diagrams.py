"""Every diagram: what it needs, what draws it, and how to read it.

matplotlib is slow to import, so it is first imported when something is drawn.
"""

from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import Field

from hailodds.errors import InputError, NotFoundError, listing, quote
from hailodds.io.detect import ImageFormat
from hailodds.options import Name, Options
from hailodds.render.html import Picture
from hailodds.render.numbers import forecasts_of
from hailodds.render.score_tables import scorecard_of
from hailodds.verification.results import Performance, Report

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class FigureOptions(Options):
    width: float | None = Field(None, ge=3, le=24, description="The figure's width in inches.")
    height: float | None = Field(None, ge=3, le=24, description="The figure's height in inches.")
    title: Name | None = Field(None, description="In place of the diagram's own title.")
    score: Name | None = Field(None, description="The score that the strata diagram shows.")


class Need(NamedTuple):
    words: str
    is_met: Callable[[Report], bool]


class Diagram(NamedTuple):
    title: str
    need: Need
    function: str  # of this package, which draws a report
    reading: str


def _of_forecasts(words: str, has: Callable[[Performance], object]) -> Need:
    return Need(words, lambda report: bool(has(forecasts_of(report)[0].scored)))


_PROBABILITIES = _of_forecasts(
    "probability forecasts",
    lambda scored: scored.severe_hail or any(event.roc for event in scored.events.values()),
)
_CLASSES = _of_forecasts("classes (give edges or a threshold)", lambda scored: scored.events)
_VALUES = _of_forecasts("forecasts of values", lambda scored: scored.joint)

DIAGRAMS: dict[str, Diagram] = {
    "roc": Diagram(
        "ROC",
        _PROBABILITIES,
        "events:roc",
        "Each point is one cutoff for saying yes. The nearer a curve bends to the top left, the "
        "better the forecast tells events from non-events; the diagonal is guessing. The curve "
        "says nothing of whether the probabilities can be taken at face value.",
    ),
    "attributes": Diagram(
        "Attributes diagram",
        _PROBABILITIES,
        "events:attributes",
        "On the diagonal, the event happens as often as forecast; below it, the forecast is too "
        "high. Points in the shaded region add skill over the sample's climatology. The share of "
        "forecasts shows how often each probability was issued, and so which points to trust. "
        "For a rare event, the axes are stretched towards 0.",
    ),
    "corp": Diagram(
        "CORP reliability diagram",
        _PROBABILITIES,
        "events:corp",
        "Reliability with no choice of bins: the best rising fit of outcome to forecast, which "
        "should follow the diagonal. The Brier score is miscalibration (MCB) − discrimination "
        "(DSC) + uncertainty (UNC).",
    ),
    "discrimination": Diagram(
        "Discrimination diagram",
        _PROBABILITIES,
        "events:discrimination",
        "Each panel is the probability given to one class, with a curve for each class that was "
        "then observed. The less the curves overlap, the better the forecast tells them apart.",
    ),
    "contingency": Diagram(
        "Contingency table",
        _CLASSES,
        "distributions:contingency",
        "Rows are observed and columns are forecast, so right forecasts lie on the diagonal. The "
        "shade is each cell's share of its row.",
    ),
    "performance": Diagram(
        "Performance diagram",
        _CLASSES,
        "events:performance",
        "The top right is perfect. Curves join equal critical success indices and dashed lines "
        "equal frequency biases: above the ×1 line, a class is forecast too often.",
    ),
    "economic-value": Diagram(
        "Economic value",
        _CLASSES,
        "events:economic_value",
        "Find your cost of protecting divided by the loss that it prevents. The height is the "
        "share of a perfect forecast's saving over climatology that you would get; where a curve "
        "leaves the bottom, climatology serves you better. A best cutoff is chosen on these same "
        "cases, which flatters it.",
    ),
    "scatter": Diagram(
        "Forecast against observed",
        _VALUES,
        "distributions:scatter",
        "Darker cells hold more cases. The line of means should follow the diagonal; where it "
        "lies above, the forecasts run low.",
    ),
    "rank-histogram": Diagram(
        "Rank histogram",
        _of_forecasts("an ensemble", lambda scored: scored.rank_histogram),
        "distributions:rank_histogram",
        "Where the observation fell among the sorted members. Flat is right. A U means too little "
        "spread, a dome too much, and a pile at the left that the members run high.",
    ),
    "spread-error": Diagram(
        "Spread against error",
        _of_forecasts("an ensemble of two or more members", lambda scored: scored.spread_error),
        "distributions:spread_error",
        "Cases are sorted by their spread into groups of about equal size. Above the diagonal, "
        "the ensemble is too sure of itself. A rising line means that spread foretells error.",
    ),
    "calibration": Diagram(
        "Calibration of quantiles",
        _of_forecasts("quantiles", lambda scored: scored.calibration),
        "distributions:calibration",
        "Each quantile should have its level's share of the observations below it, and each "
        "central interval should hold its nominal share. Where observations tie with a quantile, "
        "the shading spans the shares below it and at or below it, and should reach the diagonal.",
    ),
    "fss": Diagram(
        "Fractions skill score",
        _of_forecasts("fields with a threshold and windows", lambda scored: scored.neighbourhoods),
        "distributions:fss",
        "Skill rises as the window forgives larger errors of position. The scale at which a curve "
        "crosses the dotted line is the smallest that is commonly called useful.",
    ),
    "murphy": Diagram(
        "Murphy diagram",
        Need("probabilities or values", lambda r: _PROBABILITIES.is_met(r) or _VALUES.is_met(r)),
        "events:murphy",
        "The mean loss of a user who acts when the forecast reaches each threshold; lower is "
        "better. A curve that is lowest everywhere is best for every user. Where curves cross, "
        "the better forecast depends on the user. The area is the Brier score or the MSE.",
    ),
    "ranking": Diagram(
        "Ranking",
        Need("systems", lambda report: bool(report.ranking)),
        "systems:ranking",
        "The intervals on the left overlap more than the systems do, because all meet the same "
        "hard cases. Judge by the paired differences on the right: a filled marker is clearly "
        "worse than the best, after allowing for the number of pairs.",
    ),
    "strata": Diagram(
        "Score by stratum",
        Need("strata (give by)", lambda report: bool(report.strata)),
        "systems:strata",
        "Each stratum is scored alone. Intervals that overlap may still hide a clear paired "
        "difference between two forecasts, which the scorecard shows.",
    ),
    "scorecard": Diagram(
        "Scorecard",
        Need("strata, and systems or a reference", lambda r: scorecard_of(r) is not None),
        "systems:scorecard",
        "Each cell is a paired difference in one stratum. Blue with ▲ is clearly better, orange "
        "with ▼ clearly worse, and grey is unclear. No allowance is made for the number of strata.",
    ),
}


def diagram_named(name: str) -> Diagram:
    if name not in DIAGRAMS:
        raise NotFoundError(f"there is no diagram {quote(name)}; choose from {listing(DIAGRAMS)}")
    return DIAGRAMS[name]


def diagrams_for(report: Report) -> list[str]:
    return [name for name, diagram in DIAGRAMS.items() if diagram.need.is_met(report)]


def diagram(
    report: Report | Mapping[str, Any],
    name: str,
    *,
    width: float | None = None,
    height: float | None = None,
    title: str | None = None,
    score: str | None = None,
) -> "Figure":
    """Draw one diagram of a verification, as POST /verify/diagrams/{name} does.

    Args:
        report: What `verify` returned, or the JSON reply of /verify.
        name: Such as roc, attributes or scorecard. docs/reference/scores.md lists them all.
        width: In inches, from 3 to 24. By default it suits the number of panels.
        height: Likewise.
        title: In place of the diagram's own.
        score: The score that the diagram strata shows.

    Returns:
        A matplotlib figure, whose `savefig` writes PDF, SVG or PNG.

    Raises:
        InputError: If an option is out of range, or the report has no such diagram. The message
            then lists those that it has.
    """
    from hailodds.plots.style import plain

    given = {"width": width, "height": height, "title": title, "score": score}
    look = FigureOptions.from_values(given)
    chosen, report = diagram_named(name), Report.model_validate(report)
    if not chosen.need.is_met(report):
        raise InputError(
            f"the {name} diagram needs {chosen.need.words}, which this verification of kind "
            f"{report.kind} does not have; choose from {listing(diagrams_for(report))}"
        )
    draw = resolve_name(f"hailodds.plots.{chosen.function}")
    figure: Figure = draw(report, look.score) if name == "strata" else draw(report)
    own_width, own_height = figure.get_size_inches()
    figure.set_size_inches(look.width or own_width, look.height or own_height)
    if look.title and figure.get_suptitle():
        figure.suptitle(plain(look.title, 200), fontsize=12)
    elif look.title:
        figure.axes[0].title.set_text(plain(look.title, 200))
    return figure


def render_diagram(
    name: str, report: Report, format_: ImageFormat = "svg", options: FigureOptions | None = None
) -> bytes:
    from hailodds.plots.style import figure_bytes

    return figure_bytes(diagram(report, name, **dict(options or ())), format_)


def picture_of(name: str, report: Report) -> Picture:
    """A diagram for a page, with how to read it."""
    return Picture(DIAGRAMS[name].title, diagram(report, name), DIAGRAMS[name].reading)
