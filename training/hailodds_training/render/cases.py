"""What `cases` says of its table."""

from hailodds.errors import count_of
from hailodds.render.html import Section, TextTable
from hailodds_training.match_reports import Collection
from hailodds_training.outputs import Printout


def printout(found: Collection, *, draw: bool) -> Printout:
    table, notes = found.table(), list(dict.fromkeys([*found.account(), *found.notes]))
    days, misses = table["day"].n_unique(), int((table["reports"] == 0).sum())
    first = table.head().select("id", "time", "latitude", "longitude", "size_mm", "reports")
    shown = TextTable("The first cases", first.columns, [[*map(str, row)] for row in first.rows()])
    text = f"{count_of(len(table), 'case')} on {count_of(days, 'day')}."
    document = {"n": len(table), "n_days": days, "n_misses": misses, "notes": notes}
    return Printout([Section("Cases", text, notes, [shown])], document)
