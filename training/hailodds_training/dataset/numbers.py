"""Columns of numbers: predictors and sizes."""

import numpy as np

from hailodds.core.arrays import (
    Floats,
    without_sentinels,
)
from hailodds.core.errors import refuse_rows
from hailodds.core.units import convert
from hailodds.soundings.predictors import PREDICTORS
from hailodds.tables.table import Table
from hailodds_training.options import TableOptions

_LARGEST_VALUE = 1e15  # the service refuses more
_USUAL_SENTINELS = {-99.0, -999.0, -9999.0, -99999.0, 9999.0, 99999.0}


def read_numbers(
    table: Table, name: str, unit: str | None, options: TableOptions, notes: list[str]
) -> Floats:
    # True and false are 1 and 0, but never of a quantity that has a unit.
    cells = table.numbers([name], booleans=not unit and name not in PREDICTORS)[:, 0]
    values = without_sentinels(cells, options.missing)
    for sentinel in sorted(_USUAL_SENTINELS & {np.fmin.reduce(values), np.fmax.reduce(values)}):
        notes.append(f"{name} holds {sentinel:g}; if that means missing, name it in --missing")
    least, most = -_LARGEST_VALUE, _LARGEST_VALUE
    if unit and (given := (options.units or {}).get(name)):
        values = convert(values, given=given, wanted=unit, field=name)
        if name in PREDICTORS:
            least, most = PREDICTORS[name].minimum, PREDICTORS[name].maximum
    with table.located():
        refuse_rows(
            (values < least) | (values > most),
            name,
            lambda row: _impossible(values[row], f"from {least:g} to {most:g}"),
        )
    return values


def read_sizes_mm(table: Table, target: str, options: TableOptions, notes: list[str]) -> Floats:
    sizes_mm = read_numbers(table, target, "mm", options, notes)
    with table.located():
        refuse_rows(sizes_mm < 0, target, lambda row: _impossible(sizes_mm[row], "0 or more"))
    return sizes_mm.round(9)  # so that 1.5 in is 38.1 mm


def _impossible(value: float, allowed: str) -> str:
    return f"{value:g} is impossible; it must be {allowed}, or be named in --missing"
