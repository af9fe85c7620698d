"""What is known of a table that `cases` wrote, even with columns added or removed since."""

from typing import TypeVar

from hailodds.soundings.predictors import PREDICTORS
from hailodds.tables.table import Table
from hailodds_training.options import TableOptions

_Options = TypeVar("_Options", bound=TableOptions)
# The size and the count of reports are known only after the storm, and SHIP is the baseline.
_NO_PREDICTORS = ("time", "day", "latitude", "longitude", "ship", "size_mm", "reports")


def _is_of_cases(table: Table) -> bool:
    headings = set(table.headings)
    return {"size_mm", "reports"} <= headings and not headings.isdisjoint(PREDICTORS)


def describing_columns(table: Table) -> list[str]:
    """Those that a fit takes only if it is asked to."""
    return [name for name in _NO_PREDICTORS if name in table.headings and _is_of_cases(table)]


def with_case_defaults(table: Table, options: _Options) -> _Options:
    """Its predictors' units and its days, wherever no flag says otherwise."""
    if not _is_of_cases(table):
        return options
    group = options.group or (["day"] if table.has("day") else None)
    names = set(options.predictors or table.headings) - {options.target, *(group or [])}
    units = {name: each.unit for name, each in PREDICTORS.items() if name in names}
    return options.model_copy(update={"group": group, "units": units | (options.units or {})})
