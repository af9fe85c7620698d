"""What is known of a table that `cases` wrote."""

from typing import Any, TypeVar

from hailodds.soundings.predictors import PREDICTORS
from hailodds.tables.table import Table
from hailodds_training.options import TableOptions

_Options = TypeVar("_Options", bound=TableOptions)
_COLUMNS = ("day", *PREDICTORS, "ship", "size_mm", "reports")


def with_case_defaults(table: Table, options: _Options) -> _Options:
    """Its predictors, their units and its days, wherever no flag says otherwise.

    Left to itself a fit would take the count of reports, which is known only after the storm.
    """
    if not all(map(table.has, _COLUMNS)):
        return options
    predictors = options.predictors or list(PREDICTORS)
    units = {name: PREDICTORS[name].unit for name in predictors if name in PREDICTORS}
    known: dict[str, Any] = {
        "predictors": predictors,
        "group": options.group or ["day"],
        "units": units | (options.units or {}),
    }
    return options.model_copy(update=known)
