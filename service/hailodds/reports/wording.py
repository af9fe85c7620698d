"""How numbers, scores and events are written, in tables and diagrams alike."""

from hailodds.core.errors import count_of
from hailodds.verification.results import Event, Report, Score
from hailodds.verification.tidy import scored_parts


def number(value: float | None, decimals: int = 3) -> str:
    """Fixed decimals, except where they would hide a small value or bloat a large one."""
    if value is None:
        return "–"
    size = abs(value)
    if size < 1e-15:  # rounding noise, and −0
        return f"{0:.{decimals}f}"
    if size >= 1e7 or size < 10.0 ** (1 - decimals):
        return f"{value:#.{max(decimals - 1, 2) if size < 1 else 4}g}"
    return f"{value:.{decimals if size < 100 else 1}f}"


def amount(count: float) -> str:
    """A number of cases, which weights may have made fractional."""
    return f"{count:,.0f}" if count == round(count) and count < 1e12 else number(count, 2)


def interval(score: Score, decimals: int = 3) -> str:
    if score.low is None or score.high is None:
        return "–"
    return f"{number(score.low, decimals)} to {number(score.high, decimals)}"


def estimate(score: Score, decimals: int = 3) -> str:
    """The value, then its interval if it has one."""
    if score.value is None:
        return "undefined"
    value = number(score.value, decimals)
    return value if score.low is None else f"{value} ({interval(score, decimals)})"


def interval_name(report: Report) -> str:
    return f"{report.conventions.confidence * 100:g} % interval"


def has_intervals(report: Report) -> bool:
    """Resamples give none where there is one case, block or time to draw."""
    parts = scored_parts(next(iter((report.systems or {"": report}).values())), operator="")
    return any(score.low is not None for _, part in parts for score in part.scores.values())


def interval_suffix(report: Report) -> str:
    return f" ({interval_name(report)}s)" if has_intervals(report) else ""


def sample_size(report: Report) -> str:
    """With weights, the number of rows alone would misstate what the scores rest on."""
    if report.kind == "field":
        return count_of(report.n, "time")
    if report.conventions.weights == "none" or report.kind == "table":
        return count_of(report.n, "case")
    scored = next(iter((report.systems or {"": report}).values()))
    if scored.joint:
        total = sum(map(sum, scored.joint.counts))
    elif scored.events:
        total = sum(count for _, count in next(iter(scored.events.values())).table)
    else:
        return count_of(report.n, "weighted row")
    return f"{count_of(report.n, 'row')} of total weight {amount(total)}"


def p_value(value: float | None) -> str:
    return "–" if value is None else "< 0.001" if value < 0.001 else f"{value:.3f}"


def unit_suffix(report: Report) -> str:
    return "" if report.conventions.units == "as given" else f" ({report.conventions.units})"


def times_observed(event: Event) -> float:
    return event.table.hits + event.table.misses
