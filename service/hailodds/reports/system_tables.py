"""The ranking of systems as tables of text."""

from hailodds.reports.naming import strata_heading
from hailodds.reports.page import TextTable
from hailodds.reports.scorecard import scorecard_of
from hailodds.reports.wording import estimate, interval_suffix, number, p_value
from hailodds.verification.catalogue import SCORES
from hailodds.verification.results import Report


def ranking_tables(report: Report) -> list[TextTable]:
    name, ranking, pairs = report.ranked_by or "", report.ranking or [], report.comparisons or []
    brackets = interval_suffix(report)
    rows = [
        [
            rank.system,
            str(rank.rank or "–"),
            f"undefined: {rank.score.undefined}" if rank.score.undefined else estimate(rank.score),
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


def stratum_rankings(report: Report) -> list[TextTable]:
    systems, rows = [rank.system for rank in report.ranking or ()], []
    for name, sample in (report.strata or {}).items():
        ranking = sample.ranking or []
        scores = {rank.system: number(rank.score.value) for rank in ranking}
        best = ", ".join(rank.system for rank in ranking if rank.rank == 1) or "–"
        rows.append([name, f"{sample.n:,}", best, *(scores[system] for system in systems)])
    header = [strata_heading(report), "n", "Best", *systems]
    return [TextTable(f"{report.ranked_by} by stratum", header, rows)]


def scorecard_tables(report: Report) -> list[TextTable]:
    if (card := scorecard_of(report)) is None:
        return []
    rows = [[name, *map(str, cells)] for name, cells in card.rows]
    title = f"Scorecard: {card.title} (▲ clearly better, ▼ clearly worse)"
    return [TextTable(title, [strata_heading(report), *card.columns], rows)]
