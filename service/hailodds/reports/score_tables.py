"""A report's numbers as tables of text, for the HTML report and the terminal alike."""

from collections.abc import Iterator, Sequence

from hailodds.core.errors import listing
from hailodds.reports.page import TextTable
from hailodds.reports.wording import (
    amount,
    estimate,
    interval,
    interval_name,
    named_events,
    number,
    times_observed,
)
from hailodds.verification.catalogue import SCORES
from hailodds.verification.results import Report, Sample, Score, Scored, Scores

# Overviews have room for few scores: the first of these that the forecast has.
_HEADLINES = (
    *("rpss", "brier_skill", "auc", "mae", "bias", "correlation"),
    *("pod", "false_alarm_ratio", "csi", "accuracy", "heidke", "peirce", "f1_macro"),
)
_ROUNDING = 1e-12
_HEADLINE_COUNT = 4
_MAX_PRINTED_CLASSES = 12


def score_tables(report: Report) -> list[TextTable]:
    """Every table of a report, in reading order."""
    return [*whole_tables(report), *event_tables(report), *strata_tables(report)]


def whole_tables(report: Report) -> list[TextTable]:
    tables = list(_all_scores("Whole forecast", report, report, folded=False))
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
    events = named_events(report)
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
    strata, lead = report.strata, ("Stratum", "n")
    whole = [(name, f"{sample.n:,}", sample) for name, sample in strata.items()]
    tables = list(_overview("Whole forecast by stratum", lead, whole, report))
    events = {name: dict(named_events(sample)) for name, sample in strata.items()}
    labels = [label for label, _ in named_events(report)]
    for label in labels:
        entries = [(name, cases, events[name][label]) for name, cases, _ in whole]
        title = f"Scores of {label if len(labels) > 1 else 'the event'} by stratum"
        tables += _overview(title, lead, entries, report, folded=len(labels) > 1)
    return tables


def all_warnings(report: Report) -> list[str]:
    """The pooled sample's warnings, then each different one of the strata, with their names."""
    places: dict[str, list[str]] = {}
    for name, sample in (report.strata or {}).items():
        for warning in sample.warnings:
            places.setdefault(warning, []).append(name)
    return report.warnings + [f"in {listing(names)}: {text}" for text, names in places.items()]


def _all_scores(title: str, scored: Scored, report: Report, *, folded: bool) -> Iterator[TextTable]:
    resampled = bool(report.conventions.resamples)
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
        verdict = [interval_name(report), "Better"] if resampled else []
        header = ["Score", "Forecast", "Reference", "Difference", *verdict]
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
    """Which side is better, said only where the interval of the difference leaves out zero."""
    sense = {"higher": 1, "lower": -1, None: 0}[SCORES[name].better]
    if not sense or difference.low is None or difference.high is None:
        return "–"
    if difference.low <= _ROUNDING and difference.high >= -_ROUNDING:
        return "unclear"
    return "forecast" if sense * difference.low > 0 else "reference"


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
        names = [name for name in _HEADLINES if name in scores[0]][:_HEADLINE_COUNT]
        rows = [
            [label, size, *(_estimate_or_reason(own[name]) for name in names)]
            for (label, size, _), own in zip(entries, scores, strict=True)
        ]
        brackets = f" ({interval_name(report)}s)" if report.conventions.resamples else ""
        return TextTable(heading + brackets, [*lead, *names], rows, folded)

    yield table(title, [scored.scores for _, _, scored in entries])
    differences = [scored.differences or {} for _, _, scored in entries]
    if all(differences):
        yield table(f"{title}: forecast minus reference", differences)


def _best_cutoffs(sample: Sample) -> Iterator[TextTable]:
    rows = [
        [
            name,
            f"{best.cost_loss:g}",
            "never act" if best.cutoff is None else f"{best.cutoff:g}",
            _estimate_or_reason(best.value),
        ]
        for name, event in named_events(sample)
        if (best := event.economic_value.best)
    ]
    if rows:
        header = ["Event", "Cost ÷ loss", "Act at or above", "Economic value"]
        yield TextTable("Best cutoff, chosen on these same cases", header, rows)
