"""Which columns to predict from."""

import re

import numpy as np

from hailodds.core.arrays import Floats
from hailodds.core.errors import InputError, listing
from hailodds.forecasting.manifest import ESCAPED_IN_JSON
from hailodds.tables.table import Table, plain_heading
from hailodds_training.dataset.case_tables import describing_columns

# Anything meant as a number, however it is spelled, but not a date such as 23.05.1995.
_MEANT_AS_NUMBER = re.compile(r"(?!\d\d?\.\d\d?\.\d)[-+−(]?[.,]?\d[\d.,\s']*([eE][-+]?\d+)?[-)%]?")
# What pandas, Dask, Spark, polars and R call a column of row numbers. A predictor could have one
# of the second kind of name, so there the values decide.
_ALWAYS_ROW_NUMBERS = re.compile(r"\s*|Unnamed: [\d.]+|__(index_level_\d+|null_dask_index)__")
_OFTEN_ROW_NUMBERS = re.compile(
    r"X(\.\d+)?|(X|V)1|\.\.\.\d+|_c0|(?i:index|idx|level_\d+|column_?1|row[ _.]?(id|nr|names?)?)"
)
_FEWEST_TO_COUNT = 20  # fewer values than this may well run 1, 2, 3 by chance


def is_among(heading: str, names: list[str]) -> bool:
    return plain_heading(heading) in map(plain_heading, names)


def default_predictors(
    table: Table, reserved: list[str], categorical: list[str], notes: list[str]
) -> list[str]:
    """Columns that are mostly numbers count, so that a typing slip is reported, not skipped."""
    names: list[str] = []
    texts: list[str] = []
    counters: list[str] = []
    unasked = [n for n in describing_columns(table) if not is_among(n, [*reserved, *categorical])]
    for heading in table.headings:
        if _ALWAYS_ROW_NUMBERS.fullmatch(heading) or is_among(heading, [*reserved, *unasked, "id"]):
            continue
        if is_among(heading, categorical):
            names += (name for name in categorical if is_among(name, [heading]))
            continue
        codes, cells = table.labels([heading])
        codes = codes[codes >= 0]
        numeric = np.array([bool(_MEANT_AS_NUMBER.fullmatch(cell)) for cell in cells], dtype=bool)
        if not (len(codes) and numeric[codes].mean() > 0.5):
            texts.append(heading)
        elif _numbers_the_rows(heading, np.array(list(map(_whole_number, cells)))[codes]):
            counters.append(heading)
        else:
            names.append(heading)
    if unasked:
        notes.append(f"not predictors, unless --predictors names them: {listing(unasked)}")
    if texts:
        notes.append(f"not predictors, since they are not numbers: {listing(texts)}")
    if counters:
        notes.append(f"not predictors, since they number the rows: {listing(counters)}")
    if not names:
        raise InputError("the table has no other column of numbers to predict from")
    return names


def _whole_number(cell: str) -> float:
    return float(cell) if re.fullmatch(r"[0-9]+(\.0*)?", cell) else np.nan


def _numbers_the_rows(heading: str, values: Floats) -> bool:
    """Under a telling name they may have been filtered, shuffled or joined end to end."""
    if np.isnan(values).any():
        return False
    steps = np.diff(values) == 1
    if _OFTEN_ROW_NUMBERS.fullmatch(heading):
        return len(np.unique(values)) == len(values) or bool(steps.mean() > 0.5)
    return len(values) >= _FEWEST_TO_COUNT and values[0] <= 1 and bool(steps.all())


def check_predictors(names: list[str], targets: list[str], categorical: list[str]) -> None:
    if unfit := [name for name in names if is_among(name, [*targets, "id"])]:
        raise InputError(f"{listing(unfit)} cannot be a predictor", "--predictors")
    if unfit := [name for name in categorical if name not in names]:
        raise InputError(f"{listing(unfit)} must be among the predictors", "--categorical")
    if unfit := list(filter(ESCAPED_IN_JSON.search, names)):
        raise InputError(
            f"rename {listing(unfit)}: a predictor's name cannot have a quotation mark, "
            "backslash or line break"
        )
