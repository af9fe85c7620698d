"""The forecasts and events of a report, under the names that its reader knows them by."""

from collections.abc import Iterable
from os.path import commonprefix
from typing import NamedTuple

from hailodds.verification.results import Event, Performance, Report, Scored
from hailodds.verification.tidy import scored_parts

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
    if rule.startswith("value"):
        return name.replace(">=", "≥ ").replace("<=", "≤ ").replace(">", "> ").replace("<", "< ")
    return name


def headlines(names: Iterable[str]) -> list[str]:
    present = set(names)
    return [name for name in _HEADLINES if name in present][:_HEADLINE_COUNT]
