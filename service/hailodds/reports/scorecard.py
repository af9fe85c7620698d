"""Which forecast is better in each stratum, for the scorecard's table and its diagram."""

from typing import NamedTuple

from hailodds.reports.naming import forecasts_of, headlines, named_parts, reference_name
from hailodds.reports.wording import number
from hailodds.verification.catalogue import SCORES
from hailodds.verification.results import Report, Sample, Score

ALL = "all strata"
_ROUNDING = 1e-12
_MOST_COLUMNS = 12


class Cell(NamedTuple):
    difference: float | None
    verdict: int | None

    def __str__(self) -> str:
        return {1: "▲ ", -1: "▼ "}.get(self.verdict or 0, "") + number(self.difference)


class Scorecard(NamedTuple):
    title: str
    columns: list[str]
    rows: list[tuple[str, list[Cell]]]


def verdict(name: str, difference: Score) -> int | None:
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
    return [*(report.strata or {}).items(), (ALL, report)]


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
    wanted = wanted if report.systems else wanted[:_MOST_COLUMNS]

    def cell(sample: Sample, label: str, name: str) -> Cell:
        difference = (dict(named_parts(sample, report))[label].differences or {})[name]
        return Cell(difference.value, verdict(name, difference))

    columns = [[cell(s, label, name) for _, s in _samples(own)] for _, own, label, name in wanted]
    rows = [(name, [own[row] for own in columns]) for row, (name, _) in enumerate(_samples(report))]
    subject = f"{report.ranked_by} minus that of" if report.systems else "forecast minus"
    return Scorecard(f"{subject} {reference_name(report)}", [each[0] for each in wanted], rows)
