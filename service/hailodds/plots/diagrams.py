"""Every diagram: what it needs, what draws it, and how to read it."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from matplotlib.figure import Figure

from hailodds.errors import InputError, listing
from hailodds.plots import distributions as joint_diagrams
from hailodds.plots import distributions as spread_diagrams
from hailodds.plots import events as event_diagrams
from hailodds.plots import systems as rival_diagrams
from hailodds.plots import systems as strata_diagrams
from hailodds.plots.names import DiagramName, FigureOptions, ImageFormat, diagram_named
from hailodds.plots.style import figure_bytes, plain
from hailodds.render.html import Picture
from hailodds.render.numbers import forecasts_of
from hailodds.render.score_tables import scorecard_of
from hailodds.verification.results import Performance, Report

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Need(NamedTuple):
    words: str
    is_met: Callable[[Report], bool]


class Diagram(NamedTuple):
    title: str
    need: Need
    draw: Callable[[Report], Figure]
    reading: str


def _of_forecasts(words: str, has: Callable[[Performance], object]) -> Need:
    return Need(words, lambda report: bool(has(forecasts_of(report)[0].scored)))


_PROBABILITIES = _of_forecasts(
    "probability forecasts", lambda scored: any(event.roc for event in scored.events.values())
)
_CLASSES = _of_forecasts("classes (give edges or a threshold)", lambda scored: scored.events)
_VALUES = _of_forecasts("forecasts of values", lambda scored: scored.joint)

DIAGRAMS: dict[DiagramName, Diagram] = {
    "roc": Diagram(
        "ROC",
        _PROBABILITIES,
        event_diagrams.roc,
        "Each point is one cutoff for saying yes. The nearer a curve bends to the top left, the "
        "better the forecast tells events from non-events; the diagonal is guessing. The curve "
        "says nothing of whether the probabilities can be taken at face value.",
    ),
    "attributes": Diagram(
        "Attributes diagram",
        _PROBABILITIES,
        event_diagrams.attributes,
        "On the diagonal, the event happens as often as forecast; below it, the forecast is too "
        "high. Points in the shaded region add skill over the sample's climatology. The share of "
        "forecasts shows how often each probability was issued, and so which points to trust.",
    ),
    "corp": Diagram(
        "CORP reliability diagram",
        _PROBABILITIES,
        event_diagrams.corp,
        "Reliability with no choice of bins: the best rising fit of outcome to forecast, which "
        "should follow the diagonal. The Brier score is miscalibration (MCB) − discrimination "
        "(DSC) + uncertainty (UNC).",
    ),
    "discrimination": Diagram(
        "Discrimination diagram",
        _PROBABILITIES,
        event_diagrams.discrimination,
        "Each panel is the probability given to one class, with a curve for each class that was "
        "then observed. The less the curves overlap, the better the forecast tells them apart.",
    ),
    "contingency": Diagram(
        "Contingency table",
        _CLASSES,
        joint_diagrams.contingency,
        "Rows are observed and columns are forecast, so right forecasts lie on the diagonal. The "
        "shade is each cell's share of its row.",
    ),
    "performance": Diagram(
        "Performance diagram",
        _CLASSES,
        event_diagrams.performance,
        "The top right is perfect. Curves join equal critical success indices and dashed lines "
        "equal frequency biases: above the ×1 line, a class is forecast too often.",
    ),
    "economic-value": Diagram(
        "Economic value",
        _CLASSES,
        event_diagrams.economic_value,
        "Find your cost of protecting divided by the loss that it prevents. The height is the "
        "share of a perfect forecast's saving over climatology that you would get; where a curve "
        "leaves the bottom, climatology serves you better. A best cutoff is chosen on these same "
        "cases, which flatters it.",
    ),
    "scatter": Diagram(
        "Forecast against observed",
        _VALUES,
        joint_diagrams.scatter,
        "Darker cells hold more cases. The line of means should follow the diagonal; where it "
        "lies above, the forecasts run low.",
    ),
    "rank-histogram": Diagram(
        "Rank histogram",
        _of_forecasts("an ensemble", lambda scored: scored.rank_histogram),
        spread_diagrams.rank_histogram,
        "Where the observation fell among the sorted members. Flat is right. A U means too little "
        "spread, a dome too much, and a pile at the left that the members run high.",
    ),
    "spread-error": Diagram(
        "Spread against error",
        _of_forecasts("an ensemble of two or more members", lambda scored: scored.spread_error),
        spread_diagrams.spread_error,
        "Cases are sorted by their spread into groups of about equal size. Above the diagonal, "
        "the ensemble is too sure of itself. A rising line means that spread foretells error.",
    ),
    "calibration": Diagram(
        "Calibration of quantiles",
        _of_forecasts("quantiles", lambda scored: scored.calibration),
        spread_diagrams.calibration,
        "Each quantile should have its level's share of the observations below it, and each "
        "central interval should hold its nominal share. Where observations tie with a quantile, "
        "the shading spans the shares below it and at or below it, and should reach the diagonal.",
    ),
    "fss": Diagram(
        "Fractions skill score",
        _of_forecasts("fields with a threshold and windows", lambda scored: scored.neighbourhoods),
        spread_diagrams.fss,
        "Skill rises as the window forgives larger errors of position. The scale at which a curve "
        "crosses the dotted line is the smallest that is commonly called useful.",
    ),
    "murphy": Diagram(
        "Murphy diagram",
        Need("probabilities or values", lambda r: _PROBABILITIES.is_met(r) or _VALUES.is_met(r)),
        rival_diagrams.murphy,
        "The mean loss of a user who acts when the forecast reaches each threshold; lower is "
        "better. A curve that is lowest everywhere is best for every user. Where curves cross, "
        "the better forecast depends on the user. The area is the Brier score or the MSE.",
    ),
    "ranking": Diagram(
        "Ranking",
        Need("systems", lambda report: bool(report.ranking)),
        strata_diagrams.ranking,
        "The intervals on the left overlap more than the systems do, because all meet the same "
        "hard cases. Judge by the paired differences on the right: a filled marker is clearly "
        "worse than the best, after allowing for the number of pairs.",
    ),
    "strata": Diagram(
        "Score by stratum",
        Need("strata (give by)", lambda report: bool(report.strata)),
        strata_diagrams.by_stratum,
        "Each stratum is scored alone. Intervals that overlap may still hide a clear paired "
        "difference between two forecasts, which the scorecard shows.",
    ),
    "scorecard": Diagram(
        "Scorecard",
        Need("strata, and systems or a reference", lambda r: scorecard_of(r) is not None),
        strata_diagrams.scorecard,
        "Each cell is a paired difference in one stratum. Blue with ▲ is clearly better, orange "
        "with ▼ clearly worse, and grey is unclear. No allowance is made for the number of strata.",
    ),
}


def diagrams_for(report: Report) -> list[DiagramName]:
    return [name for name, diagram in DIAGRAMS.items() if diagram.need.is_met(report)]


def draw_diagram(name: DiagramName, report: Report, options: FigureOptions | None = None) -> Figure:
    diagram, options = DIAGRAMS[name], options or FigureOptions()
    if not diagram.need.is_met(report):
        raise InputError(
            f"the {name} diagram needs {diagram.need.words}, which this verification of kind "
            f"{report.kind} does not have; choose from {listing(diagrams_for(report))}"
        )
    if options.score and name == "strata":
        figure = strata_diagrams.by_stratum(report, options.score)
    else:
        figure = diagram.draw(report)
    width, height = figure.get_size_inches()
    figure.set_size_inches(options.width or width, options.height or height)
    if options.title and figure.get_suptitle():
        figure.suptitle(plain(options.title, 200), fontsize=12)
    elif options.title:
        figure.axes[0].title.set_text(plain(options.title, 200))
    return figure


def render_diagram(
    name: DiagramName,
    report: Report,
    format: ImageFormat = "svg",
    options: FigureOptions | None = None,
) -> bytes:
    return figure_bytes(draw_diagram(name, report, options), format)


def picture_of(name: DiagramName, report: Report) -> Picture:
    """A diagram for a page, with how to read it."""
    return Picture(DIAGRAMS[name].title, render_diagram(name, report), DIAGRAMS[name].reading)


def diagram(report: Report | Mapping[str, Any], name: str, **options: Any) -> "Figure":
    """Draw one of a report's diagrams as a matplotlib figure; `savefig` writes PDF, SVG or PNG.

    The options are `width` and `height` in inches, `title` and, for the diagram strata, `score`.
    """
    from hailodds.plots.names import FigureOptions

    look = FigureOptions.from_values(options)
    return draw_diagram(diagram_named(name), Report.model_validate(report), look)
