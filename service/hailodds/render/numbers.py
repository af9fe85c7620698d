"""How numbers, scores and events are written, in tables and diagrams alike."""

from collections.abc import Iterable, Mapping
from os.path import commonprefix
from typing import NamedTuple

from hailodds.errors import count_of
from hailodds.verification.results import Event, Performance, Report, Score, Scored, scored_parts


def number(value: float | None, decimals: int = 3, *, fixed: bool = False) -> str:
    """Unless `fixed`, the decimals give way where they would hide a small value or bloat one."""
    if value is None:
        return "–"
    size = abs(value)
    if fixed or size < 1e-15:  # that is rounding noise
        return f"{value:z.{decimals}f}"
    if size >= 1e7 or size < 10.0 ** (1 - decimals):
        return f"{value:#.{max(decimals - 1, 2) if size < 1 else 4}g}"
    return f"{value:.{decimals if size < 100 else 1}f}"


def percent(share: float) -> str:
    """Rounding must not turn a small chance into none, or a large one into certainty."""
    if 0 < share <= 0.005:
        return "<1 %"
    return ">99 %" if 0.995 <= share < 1 else f"{share * 100:.0f} %"


def percents(shares: Mapping[str, float]) -> dict[str, str]:
    texts = {name: percent(share) for name, share in shares.items()}
    if abs(sum(shares.values()) - 1) < 1e-6:
        # So that they add to 100, the shares that came nearest to rounding the other way do.
        errors = {name: round(share * 100) - share * 100 for name, share in shares.items()}
        excess = round(sum(errors.values()))
        for name in sorted(errors, key=errors.__getitem__, reverse=excess > 0)[: abs(excess)]:
            whole = round(shares[name] * 100) - (1 if excess > 0 else -1)
            texts[name] = f"{whole} %" if whole else "<1 %"
    return texts


def amount(count: float) -> str:
    """A number of cases, which weights may have made fractional."""
    return f"{count:,.0f}" if count == round(count) and count < 1e12 else number(count, 2)


def interval(score: Score, decimals: int = 3, *, fixed: bool = False) -> str:
    if score.low is None or score.high is None:
        return "–"
    return " to ".join(number(end, decimals, fixed=fixed) for end in (score.low, score.high))


def estimate(score: Score | None, decimals: int = 3, *, fixed: bool = False) -> str:
    """The value, then its interval if it has one: 0.412 (0.371 to 0.455)."""
    if score is None:
        return "–"
    if score.value is None:
        return "undefined"
    value = number(score.value, decimals, fixed=fixed)
    return value if score.low is None else f"{value} ({interval(score, decimals, fixed=fixed)})"


def interval_name(report: Report) -> str:
    return f"{report.conventions.confidence * 100:g} % interval"


def _first_system(report: Report) -> Report:
    return next(iter(report.systems.values())) if report.systems else report


def has_intervals(report: Report) -> bool:
    """Resamples give none where there is one case, block or time to draw."""
    parts = scored_parts(_first_system(report), operator="")
    return any(score.low is not None for _, part in parts for score in part.scores.values())


def interval_suffix(report: Report) -> str:
    return f" ({interval_name(report)}s)" if has_intervals(report) else ""


def sample_size(report: Report) -> str:
    """With weights, the number of rows alone would misstate what the scores rest on."""
    if report.kind == "field":
        return count_of(report.n, "time")
    scored = _first_system(report)
    if report.conventions.weights == "none" and (occurrence := scored.severe_hail):
        cases = sum(count for _, count in occurrence.table)
        return f"{count_of(cases, 'case')}, {report.n:,} with a size"
    if report.conventions.weights == "none" or report.kind == "table":
        return count_of(report.n, "case")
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


NamedEvents = list[tuple[str, Event]]

UNNAMED = "forecast"
# Overviews have room for few scores: the first of these that the forecast has.
_HEADLINES = (
    *("crps", "crps_skill", "spread_error_ratio", "wis", "pinball", "pinball_skill"),
    *("coverage", "width", "interval_score", "fss", "fss_useful"),
    *("brier", "brier_skill", "auc", "rmse", "rps", "rpss", "mae", "bias", "correlation"),
    *("pod", "false_alarm_ratio", "csi", "accuracy", "heidke", "peirce", "f1_macro"),
)
_HEADLINE_COUNT = 5


class NamedForecast(NamedTuple):
    name: str
    scored: Performance
    place: int | None  # among the systems as they were given; None for the reference


def forecasts_of(report: Report) -> list[NamedForecast]:
    """The forecast, or the systems with the best first; and then the reference."""
    forecasts = [NamedForecast(_name_of(report, "forecasts") or UNNAMED, report, 0)]
    if systems := report.systems:
        names = [rank.system for rank in report.ranking or ()]
        forecasts = [
            NamedForecast(name, systems[name], list(systems).index(name)) for name in names
        ]
    if report.reference:
        forecasts.append(NamedForecast(reference_name(report), report.reference, None))
    return forecasts


def reference_name(report: Report) -> str:
    name = _name_of(report, "reference")
    return f"{name} (reference)" if name else "reference"


def _name_of(report: Report, field: str) -> str:
    """Its column, or what its columns' names start with."""
    columns = report.sources.columns.get(field, [])
    if len(columns) < 2:
        return "".join(columns)
    start = commonprefix(columns).rstrip("._- ")  # noqa: RUF071, these are no paths
    return start if len(start) > 2 else ""


def strata_heading(report: Report) -> str:
    return ", ".join(report.sources.columns.get("by", [])) or "Stratum"


def named_parts(scored: Performance, report: Report) -> list[tuple[str, Scored]]:
    """The whole forecast, whose name is empty, and each event, interval and neighbourhood."""
    parts = []
    for place, part in scored_parts(scored, report.conventions.operator):
        name = _event_name(place["event"], report) if "event" in place else ""
        if "window" in place:
            name += f", window {place['window']}"
        if "interval" in place:
            name = f"the {100 * place['interval']:g} % interval"
        if part.scores:
            parts.append((name, part))
    return parts


def named_events(scored: Performance, report: Report) -> NamedEvents:
    return [(name, part) for name, part in named_parts(scored, report) if isinstance(part, Event)]


def _event_name(name: str, report: Report) -> str:
    observed, rule = _name_of(report, "observations"), report.conventions.events or ""
    if name == "event" and report.classes == ["non_event", "event"]:
        if rule:
            return rule.replace("value", observed or "value", 1)
        return f"{observed} = yes" if observed else name
    return with_signs(name) if rule.startswith("value") else name


def with_signs(rule: str) -> str:
    return rule.replace(">=", "≥ ").replace("<=", "≤ ").replace(">", "> ").replace("<", "< ")


def headlines(names: Iterable[str]) -> list[str]:
    present = set(names)
    return [name for name in _HEADLINES if name in present][:_HEADLINE_COUNT]
