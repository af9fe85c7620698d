"""A verification as one HTML page."""

from dataclasses import replace

from hailodds.errors import count_of, listing
from hailodds.plots.diagrams import diagrams_for, picture_of
from hailodds.render.html import Section, TextTable, render_page
from hailodds.render.numbers import has_intervals, interval_name, sample_size
from hailodds.render.score_tables import (
    all_warnings,
    event_tables,
    score_tables,
    strata_tables,
    system_tables,
    whole_tables,
)
from hailodds.verification.cases import role_of
from hailodds.verification.results import Report


def report_page(report: Report, title: str = "Verification report") -> str:
    """One page that needs no other file: scores, intervals, diagrams and how to read them."""
    pictures = [replace(picture_of(name, report), anchor=name) for name in diagrams_for(report)]
    conventions = [[name, str(value)] for name, value in report.conventions if value is not None]
    sections = [
        Section("Data", tables=_data_tables(report)),
        Section("Warnings", warnings=all_warnings(report)),
        *_score_sections(report),
        Section("Diagrams", pictures=pictures),
        Section(
            "Strata",
            "Each stratum is scored alone. Pooled skill can exceed that of every stratum when "
            "their climatologies differ. The JSON report has every score of each.",
            tables=strata_tables(report),
        ),
        Section("Each system", tables=_folded_tables(report)),
        Section("Conventions", tables=[TextTable("Conventions", ["Choice", "Made"], conventions)]),
    ]
    filled = [part for part in sections if part.warnings or part.tables or part.pictures]
    return render_page(title, filled, _intro(report))


def _score_sections(report: Report) -> list[Section]:
    if report.systems:
        return [Section("Systems", tables=system_tables(report))]
    whole = Section("Whole forecast", tables=whole_tables(report))
    events = Section("Events", tables=event_tables(report))
    # A single event's scores are what its forecaster came for.
    return [events, whole] if len(report.events) == 1 and not report.joint else [whole, events]


def _folded_tables(report: Report) -> list[TextTable]:
    return [
        replace(table, title=f"{name}: {table.title}", folded=True)
        for name, system in (report.systems or {}).items()
        for table in score_tables(system)
    ]


def _data_tables(report: Report) -> list[TextTable]:
    """Where the cases came from, and how they were cut and split."""
    files = report.sources.files
    rows = (
        [[count_of(len(files), "file") if len(files) > 1 else "File", listing(files)]]
        if files
        else []
    )
    if report.systems:
        rows.append(["Systems", ", ".join(report.systems)])
    for field, columns in report.sources.columns.items():
        if columns and role_of(field) == field:
            rows.append([f"Column{'s' if len(columns) > 1 else ''} of {field}", listing(columns)])
    for name in ("patterns", "conversions", "events"):
        if text := getattr(report.conventions, name):
            rows.append([name.capitalize(), text])
    if report.strata:
        rows.append([f"Strata ({len(report.strata)})", listing(report.strata)])
    return [TextTable("Data", ["What", "Which"], rows)] if rows else []


def _intro(report: Report) -> str:
    intro = f"Kind {report.kind}, {sample_size(report)}"
    if report.n_dropped:
        intro += f"; {report.n_dropped:,} more left out, as the warnings say"
    intro += f". Skill is measured against {report.conventions.skill_reference}; 0 is no better."
    if has_intervals(report):
        resamples = report.conventions.resamples
        intro += (
            f" Each {interval_name(report)} comes from {resamples:,} bootstrap resamples and shows "
            "how far a score could move in another sample like this one."
        )
    return intro
