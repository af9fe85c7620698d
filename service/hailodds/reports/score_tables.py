"""A report's numbers as tables of text, for the HTML report and the terminal alike."""

from collections.abc import Iterator, Sequence

from hailodds.core.errors import listing
from hailodds.reports.naming import headlines, named_events, named_parts, strata_heading
from hailodds.reports.page import TextTable
from hailodds.reports.scorecard import verdict
from hailodds.reports.system_tables import ranking_tables, scorecard_tables, stratum_rankings
from hailodds.reports.wording import (
    amount,
    estimate,
    has_intervals,
    interval,
    interval_name,
    interval_suffix,
    number,
    times_observed,
)
from hailodds.verification.catalogue import SCORES
from hailodds.verification.results import Report, Score, Scored, Scores

_MAX_PRINTED_CLASSES = 12


def score_tables(report: Report) -> list[TextTable]:
    """Every table of a report, in reading order."""
    if report.systems:
        return [*system_tables(report), *strata_tables(report)]
    return [*whole_tables(report), *event_tables(report), *strata_tables(report)]


def system_tables(report: Report) -> list[TextTable]:
    """The ranking, and every system's headline scores side by side."""
    tables, lead = ranking_tables(report), ("System", "Rank")
    parts = {name: dict(named_parts(own, report)) for name, own in (report.systems or {}).items()}
    # The whole of a binary forecast says little that its event does not.
    labels = [label for label in next(iter(parts.values())) if label or report.kind != "binary"]
    for label in labels:
        ranked = [rank for rank in report.ranking or () if label in parts[rank.system]]
        entries = [
            (rank.system, str(rank.rank or "–"), parts[rank.system][label]) for rank in ranked
        ]
        title = f"Scores of {label}" if label else "Whole forecast"
        tables += _overview(title, lead, entries, report, folded=bool(label) and len(labels) > 2)
    return tables


def whole_tables(report: Report) -> list[TextTable]:
    tables = list(
        _all_scores("Whole forecast", report, report, folded=False) if report.scores else ()
    )
    if intervals := [
        (f"{100 * c.nominal:g} %", f"{c.lower_level:g} to {c.upper_level:g}", c)
        for c in report.coverage or ()
    ]:
        tables += _overview("Central intervals", ("Nominal", "Levels"), intervals, report)
    if windows := [(f"{n.threshold:g}", str(n.window), n) for n in report.neighbourhoods or ()]:
        tables += _overview("Neighbourhoods", ("Threshold", "Window"), windows, report)
    if report.table and report.classes and len(report.classes) <= _MAX_PRINTED_CLASSES:
        rows = zip(report.classes, report.table, strict=True)
        tables.append(
            TextTable(
                "Counts: rows observed, columns forecast",
                ["Observed", *report.classes],
                [[name, *map(amount, counts)] for name, counts in rows],
            )
        )
    return tables


def event_tables(report: Report) -> list[TextTable]:
    events = named_events(report, report)
    if not events:
        return []
    several = len(events) > 1
    tables: list[TextTable] = []
    if several:
        entries = [(name, amount(times_observed(event)), event) for name, event in events]
        tables += _overview("Each class against the rest", ("Class", "Observed"), entries, report)
    tables.append(
        TextTable(
            "Yes/no counts",
            ["Event", "Hits", "False alarms", "Misses", "Correct negatives"],
            [[name, *(amount(count) for _, count in event.table)] for name, event in events],
            folded=several,
        )
    )
    for name, event in events:
        title = f"Scores of {name}" if several else "Scores of the event"
        tables += _all_scores(title, event, report, folded=several)
    return [*tables, *_best_cutoffs(report)]


def strata_tables(report: Report) -> list[TextTable]:
    if not report.strata:
        return []
    if report.systems:
        return [*stratum_rankings(report), *scorecard_tables(report)]
    parts = {name: dict(named_parts(sample, report)) for name, sample in report.strata.items()}
    labels = [label for label, _ in named_parts(report, report)]
    tables: list[TextTable] = []
    for label in labels:
        entries = [(name, f"{own.n:,}", parts[name][label]) for name, own in report.strata.items()]
        is_only_event = len(labels) == 2 and len(report.events) == 1
        title = (
            f"Scores of {'the event' if is_only_event else label}" if label else "Whole forecast"
        )
        folded = bool(label) and len(labels) > 2
        tables += _overview(
            f"{title} by stratum", (strata_heading(report), "n"), entries, report, folded=folded
        )
    return tables


def all_warnings(report: Report) -> list[str]:
    """The pooled sample's warnings, then each different one of the strata, with their names."""
    places: dict[str, list[str]] = {}
    of_systems: dict[str, list[str]] = {}
    for name, sample in (report.strata or {}).items():
        for warning in sample.warnings:
            places.setdefault(warning, []).append(name)
    shared = report.warnings + [f"in {listing(names)}: {text}" for text, names in places.items()]
    for name, system in (report.systems or {}).items():
        for warning in all_warnings(system):
            if {warning, f"{name}: {warning}"}.isdisjoint(shared):
                of_systems.setdefault(warning, []).append(name)
    return shared + [f"{listing(names)}: {text}" for text, names in of_systems.items()]


def _all_scores(title: str, scored: Scored, report: Report, *, folded: bool) -> Iterator[TextTable]:
    resampled = has_intervals(report)
    spread = ["Standard error", interval_name(report)] if resampled else []
    rows = [
        [
            name,
            _value(score),
            *([number(score.standard_error), interval(score)] if resampled else []),
            SCORES[name].perfect or "–",
            SCORES[name].label + (f"; undefined: {score.undefined}" if score.undefined else ""),
        ]
        for name, score in scored.scores.items()
    ]
    yield TextTable(title, ["Score", "Value", *spread, "Perfect", "Meaning"], rows, folded)
    if scored.differences and scored.reference_scores:
        rows = [
            [
                name,
                *_paired_values(scored.scores[name], scored.reference_scores[name]),
                number(difference.value),
                *([interval(difference), _better(name, difference)] if resampled else []),
            ]
            for name, difference in scored.differences.items()
        ]
        judged = [interval_name(report), "Better"] if resampled else []
        header = ["Score", "Forecast", "Reference", "Difference", *judged]
        yield TextTable(f"{title}: paired with the reference", header, rows, folded)


def _value(score: Score) -> str:
    return "undefined" if score.value is None else number(score.value)


def _paired_values(own: Score, reference: Score) -> tuple[str, str]:
    """The table above says why the forecast's is undefined, so only a new reason is given."""
    is_new = reference.undefined not in (None, own.undefined)
    return _value(own), _estimate_or_reason(reference) if is_new else _value(reference)


def _estimate_or_reason(score: Score) -> str:
    return f"undefined: {score.undefined}" if score.value is None else estimate(score)


def _better(name: str, difference: Score) -> str:
    return {1: "forecast", -1: "reference", 0: "unclear", None: "–"}[verdict(name, difference)]


def _overview(
    title: str,
    lead: tuple[str, str],
    entries: Sequence[tuple[str, str, Scored]],
    report: Report,
    *,
    folded: bool = False,
) -> Iterator[TextTable]:
    """A row of headline scores for each entry, then likewise for the paired differences."""

    def table(heading: str, scores: list[Scores]) -> TextTable:
        names = headlines(scores[0])
        rows = [
            [label, size, *(_estimate_or_reason(own[name]) for name in names)]
            for (label, size, _), own in zip(entries, scores, strict=True)
        ]
        return TextTable(heading + interval_suffix(report), [*lead, *names], rows, folded)

    yield table(title, [scored.scores for _, _, scored in entries])
    differences = [scored.differences or {} for _, _, scored in entries]
    if all(differences):
        yield table(f"{title}: forecast minus reference", differences)


def _best_cutoffs(report: Report) -> Iterator[TextTable]:
    rows = [
        [
            name,
            f"{best.cost_loss:g}",
            "never act" if best.cutoff is None else f"{best.cutoff:g}",
            _estimate_or_reason(best.value),
        ]
        for name, event in named_events(report, report)
        if (best := event.economic_value.best)
    ]
    if rows:
        header = ["Event", "Cost ÷ loss", "Act at or above", "Economic value"]
        yield TextTable("Best cutoff, chosen on these same cases", header, rows)
