"""A report's scores as one long table."""

from collections.abc import Iterator
from typing import Any

from hailodds.units import SIGNIFICANT_SIZE_MM
from hailodds.verification.results import Performance, Report, Scored

COLUMNS: dict[str, type] = {
    "system": str,
    "stratum": str,
    "event": str,
    "window": int,
    "interval": float,
    "score": str,
    "value": float,
    "standard_error": float,
    "low": float,
    "high": float,
    "undefined": str,
    "n": int,
    "reference": float,
    "difference": float,
    "difference_low": float,
    "difference_high": float,
}


def scored_parts(sample: Performance, operator: str) -> Iterator[tuple[dict[str, Any], Scored]]:
    """Everything in a sample that has scores, with the columns that say which part it is."""
    yield {}, sample
    for name, event in sample.events.items():
        yield {"event": name}, event
    if sample.significant:
        yield {"event": f"significant (≥ {SIGNIFICANT_SIZE_MM:g} mm)"}, sample.significant
    for interval in sample.coverage or ():
        yield {"interval": interval.nominal}, interval
    for each in sample.neighbourhoods or ():
        yield {"event": f"{operator}{each.threshold:.15g}", "window": each.window}, each


def tidy_scores(report: Report) -> list[dict[str, Any]]:
    """A row for each score. `stratum` is null for all cases, and `event` for the whole forecast."""
    rows = []
    systems: dict[Any, Report] = report.systems or {None: report}
    for system, own in systems.items():
        for stratum, sample in [(None, own), *(own.strata or {}).items()]:
            for place, scored in scored_parts(sample, report.conventions.operator):
                lead = dict.fromkeys(COLUMNS) | place | {"system": system, "stratum": stratum}
                rows += [lead | {"n": sample.n} | _row(scored, name) for name in scored.scores]
    return rows


def _row(scored: Scored, name: str) -> dict[str, Any]:
    row = {"score": name, **dict(scored.scores[name])}
    if scored.reference_scores and (difference := (scored.differences or {}).get(name)):
        row |= {
            "reference": scored.reference_scores[name].value,
            "difference": difference.value,
            "difference_low": difference.low,
            "difference_high": difference.high,
        }
    return row
