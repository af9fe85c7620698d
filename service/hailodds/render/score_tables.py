"""A report's numbers as tables of text, for the HTML report and the terminal alike."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hailodds.errors import listing
from hailodds.render.html import TextTable
from hailodds.render.numbers import (
    amount,
    estimate,
    forecasts_of,
    has_intervals,
    headlines,
    interval,
    interval_name,
    interval_suffix,
    named_events,
    named_parts,
    number,
    p_value,
    reference_name,
    strata_heading,
    times_observed,
)
from hailodds.verification.results import Event, Report, Sample, Score, Scored, Scores
from hailodds.verification.scores import SCORES

_POOLED = "all strata"
_ROUNDING = 1e-12
_MAX_SCORECARD_COLUMNS = 12
_MAX_PRINTED_CLASSES = 12


def score_tables(report: Report) -> list[TextTable]:
    """Every table of a report, in reading order."""
    if report.systems:
        return [*system_tables(report), *strata_tables(report)]
    return [*whole_tables(report), *event_tables(report), *strata_tables(report)]


def system_tables(report: Report) -> list[TextTable]:
    """The ranking, and every system's headline scores side by side."""
    tables, lead = _ranking_tables(report), ("System", "Rank")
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
        tables += _all_scores(
            title, event, report, folded=several and event is not report.severe_hail
        )
        tables += _at_base_rate(title, event, report, folded=several)
    return [*tables, *_best_cutoffs(report)]


def strata_tables(report: Report) -> list[TextTable]:
    if not report.strata:
        return []
    if report.systems:
        return [*_stratum_rankings(report), *_scorecard_tables(report)]
    parts = {name: dict(named_parts(sample, report)) for name, sample in report.strata.items()}
    labels = [label for label, _ in named_parts(report, report)]
    tables: list[TextTable] = []
    for label in labels:
        entries = [
            (name, f"{own.n:,}", parts[name][label])
            for name, own in report.strata.items()
            if label in parts[name]
        ]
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


def _at_base_rate(title: str, event: Event, report: Report, *, folded: bool) -> Iterator[TextTable]:
    if base := event.at_base_rate:
        header = ["Score", "At the cutoff", f"Yes from the base rate, {number(base.cutoff)}"]
        rows = [
            [name, estimate(event.scores[name]), estimate(base.scores[name])]
            for name in ("pod", "false_alarm_rate", "false_alarm_ratio", "csi", "peirce", "sedi")
        ]
        yield TextTable(f"{title} at the base rate{interval_suffix(report)}", header, rows, folded)


def _value(score: Score) -> str:
    return "undefined" if score.value is None else number(score.value)


def _paired_values(own: Score, reference: Score) -> tuple[str, str]:
    """The table above says why the forecast's is undefined, so only a new reason is given."""
    is_new = reference.undefined not in (None, own.undefined)
    return _value(own), _estimate_or_reason(reference) if is_new else _value(reference)


def _estimate_or_reason(score: Score) -> str:
    return f"undefined: {score.undefined}" if score.value is None else estimate(score)


def _better(name: str, difference: Score) -> str:
    return {1: "forecast", -1: "reference", 0: "unclear", None: "–"}[_verdict(name, difference)]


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


def _ranking_tables(report: Report) -> list[TextTable]:
    name, ranking, pairs = report.ranked_by or "", report.ranking or [], report.comparisons or []
    brackets = interval_suffix(report)
    rows = [
        [
            rank.system,
            str(rank.rank or "–"),
            _estimate_or_reason(rank.score),
            ", ".join(pair.second for pair in pairs if pair.better == rank.system) or "–",
        ]
        for rank in ranking
    ]
    title = f"Ranking by {name}: {SCORES[name].better} is better{brackets}"
    tables = [TextTable(title, ["System", "Rank", name, "Clearly better than"], rows)]
    rows = [
        [
            f"{pair.first} − {pair.second}",
            estimate(pair.difference),
            number(pair.statistic, 2),
            p_value(pair.p_value),
            p_value(pair.p_adjusted),
            pair.better or "unclear",
        ]
        for pair in pairs
    ]
    if rows:
        test = "Diebold–Mariano t" if pairs[0].test == "diebold-mariano" else "Bootstrap t"
        header = ["Pair", f"Difference in {name}", test, "p", "Holm's p", "Better"]
        tables.append(TextTable(f"Every pair{brackets}", header, rows, folded=len(rows) > 6))
    return tables


def _stratum_rankings(report: Report) -> list[TextTable]:
    systems, rows = [rank.system for rank in report.ranking or ()], []
    for name, sample in (report.strata or {}).items():
        ranking = sample.ranking or []
        scores = {rank.system: number(rank.score.value) for rank in ranking}
        best = ", ".join(rank.system for rank in ranking if rank.rank == 1) or "–"
        rows.append([name, f"{sample.n:,}", best, *(scores.get(each, "–") for each in systems)])
    header = [strata_heading(report), "n", "Best", *systems]
    return [TextTable(f"{report.ranked_by} by stratum", header, rows)]


def _scorecard_tables(report: Report) -> list[TextTable]:
    if (card := scorecard_of(report)) is None:
        return []
    rows = [[name, *map(str, cells)] for name, cells in card.rows]
    title = f"Scorecard: {card.title} (▲ clearly better, ▼ clearly worse)"
    return [TextTable(title, [strata_heading(report), *card.columns], rows)]


class Cell(NamedTuple):
    difference: float | None
    verdict: int | None

    def __str__(self) -> str:
        return {1: "▲ ", -1: "▼ "}.get(self.verdict or 0, "") + number(self.difference)


class Scorecard(NamedTuple):
    title: str
    columns: list[str]
    rows: list[tuple[str, list[Cell]]]


def _verdict(name: str, difference: Score) -> int | None:
    """1 for better, −1 for worse, 0 if the interval holds zero, and None if nothing can be said."""
    better = SCORES[name].better
    if not better or difference.low is None or difference.high is None:
        return None
    if difference.low <= _ROUNDING and difference.high >= -_ROUNDING:
        return 0
    return 1 if (difference.low > 0) == (better == "higher") else -1


def scorecard_of(report: Report) -> Scorecard | None:
    if not report.strata:
        return None
    card = _against_reference(report) if report.reference else _against_best(report)
    return card if card and card.columns else None


def _samples(report: Report) -> list[tuple[str, Sample]]:
    return [*(report.strata or {}).items(), (_POOLED, report)]


def _against_best(report: Report) -> Scorecard | None:
    if not report.ranking:
        return None
    best, *others = (rank.system for rank in report.ranking)

    def cell(sample: Sample, system: str) -> Cell:
        for pair in sample.comparisons or ():
            if {pair.first, pair.second} == {system, best} and pair.difference.value is not None:
                sign = 1 if pair.first == system else -1
                return Cell(sign * pair.difference.value, sign if pair.better else 0)
        return Cell(None, None)

    rows = [(name, [cell(sample, each) for each in others]) for name, sample in _samples(report)]
    return Scorecard(f"{report.ranked_by} minus that of {best}", others, rows)


def _against_reference(report: Report) -> Scorecard:
    """A column for each system's ranking score, or for each headline score of one forecast."""
    wanted: list[tuple[str, Report, str, str]] = []
    for forecast in forecasts_of(report)[:-1]:
        own = (report.systems or {}).get(forecast.name, report)
        parts = [(label, part.differences or {}) for label, part in named_parts(own, report)]
        for label, differences in parts:
            names = [
                n for n in headlines(differences) if SCORES[n].better and not SCORES[n].skill_of
            ]
            if report.ranked_by:
                is_first = not any(each[1] is own for each in wanted) or wanted[-1][2]
                names = [report.ranked_by] if report.ranked_by in differences and is_first else []
            for name in names[: 2 if label and len(parts) > 2 else None]:
                words = [forecast.name if report.systems else name, label]
                wanted.append((": ".join(filter(None, words)), own, label, name))
    wanted = wanted if report.systems else wanted[:_MAX_SCORECARD_COLUMNS]

    def cell(sample: Sample, label: str, name: str) -> Cell:
        part = dict(named_parts(sample, report)).get(label)
        if not (part and part.differences):
            return Cell(None, None)
        return Cell(part.differences[name].value, _verdict(name, part.differences[name]))

    columns = [[cell(s, label, name) for _, s in _samples(own)] for _, own, label, name in wanted]
    rows = [(name, [own[row] for own in columns]) for row, (name, _) in enumerate(_samples(report))]
    subject = f"{report.ranked_by} minus that of" if report.systems else "forecast minus"
    return Scorecard(f"{subject} {reference_name(report)}", [each[0] for each in wanted], rows)
