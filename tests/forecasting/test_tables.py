"""Forecasts from tables, their units, and what is written back."""

import csv
import io
import json

import numpy as np
import openpyxl
import polars as pl
import pytest

import hailodds
from hailodds.errors import InputError
from hailodds.forecasting.api import forecast_json
from hailodds.io.detect import TableFormat
from hailodds.io.table import Table
from hailodds.limits import Limits
from hailodds.models.registry import local_model
from tests.io.samples import forecast, packed, read, written

CASE = local_model(None).manifest.example
FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1"]


def as_csv(*cases):
    return pl.DataFrame(cases).write_csv().encode()


@pytest.fixture(scope="module")
def expected():
    return hailodds.predict([CASE])["forecasts"][0]


@pytest.mark.parametrize("format_", TableFormat, ids=lambda format_: format_.name)
def test_every_format_carries_the_forecast_that_json_gives(expected, format_):
    content = as_csv({"id": "007", **CASE}, {"id": "008", **CASE, "srh_0_3km": None})
    table = read(written(forecast(content), format_), ["id"])
    assert table.headings[:10] == ["id", *CASE]
    assert table.ids() == ["007", "008"]
    answered, unanswered = table.numbers(["mucape", "p_coin", "expected_size_mm"])
    assert answered.tolist() == pytest.approx(
        [CASE["mucape"], expected["probabilities"]["coin"], expected["expected_size_mm"]]
    )
    assert np.isnan(unanswered[1:]).all()
    assert table.frame["most_likely"].to_list() == [expected["most_likely"], None]
    assert table.frame["warnings"][1] == "srh_0_3km is missing"


def test_json_cases_become_the_same_table():
    body = json.dumps({"cases": [{"id": 7, **CASE}]}).encode()
    (table,) = forecast_json(body, local_model, Limits()).tables
    assert table.typed().equals(forecast(as_csv({"id": 7, **CASE}))[0].typed())


def test_units_change_the_forecast_but_not_the_columns_written_back(expected):
    case = CASE | {"t500": CASE["t500"] + 273.15, "shear_0_6km": CASE["shear_0_6km"] * 3.6}
    (table,) = forecast(as_csv(case), units={"t500": "kelvin", "shear_0_6km": "km/h"})
    assert table.frame["expected_size_mm"][0] == pytest.approx(expected["expected_size_mm"])
    assert table.typed()["t500"][0] == case["t500"]


@pytest.mark.parametrize(
    ("case", "options", "message"),
    [
        ({"id": "A", "t500": 263.0}, {}, "line 2, case 'A', t500: 263 is impossible"),
        ({}, {"units": {"t500": "kt"}}, "t500 cannot be given in 'kt'; use one of"),
        ({"p_coin": 0.5}, {}, "already has p_coin"),
    ],
)
def test_refusals(case, options, message):
    with pytest.raises(InputError, match=message):
        forecast(as_csv(CASE | case), **options)


def test_text_goes_back_with_its_own_separator_and_decimal_mark():
    european = as_csv(CASE).replace(b",", b";").replace(b".", b",")
    reply = written(forecast(european), TableFormat.CSV)
    assert reply.splitlines()[1].startswith(european.splitlines()[1] + b";0,")
    assert b"." not in reply


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_formulas_stay_text_in_csv(dtype):
    frame = pl.DataFrame({"=name": [*FORMULAS, "-9.6", "plain"]}).cast(dtype)
    text = written([Table(frame, frame.columns)], TableFormat.CSV).decode()
    cells = [cell for (cell,) in csv.reader(io.StringIO(text))]
    assert cells == ["'=name", *(f"'{each}" for each in FORMULAS), "-9.6", "plain"]


def test_formulas_and_ids_stay_text_in_xlsx_and_numbers_do_not():
    frame = pl.DataFrame({"=name": FORMULAS, "id": "12", "code": "007", "size": "25.5"})
    content = written([Table(frame, frame.columns)], TableFormat.XLSX)
    header, *rows = openpyxl.load_workbook(io.BytesIO(content)).active.iter_rows()
    assert [[cell.value for cell in row] for row in rows] == [
        [formula, "12", "007", 25.5] for formula in FORMULAS
    ]
    assert {row[0].data_type for row in (header, *rows)} == {"s"}


@pytest.mark.parametrize(
    ("format_", "read_back"),
    [
        (TableFormat.CSV, pl.read_csv),
        (TableFormat.ARROW, pl.read_ipc_stream),
        (TableFormat.ARROW_FILE, pl.read_ipc),
        (TableFormat.PARQUET, pl.read_parquet),
    ],
)
def test_batches_are_written_as_one_table(format_, read_back):
    frame = pl.DataFrame({"n": range(6), "name": pl.Series(list("aabcda"), dtype=pl.Categorical)})
    batches = [Table(frame.slice(start, 2), frame.columns, start) for start in (0, 2, 4)]
    assert read_back(written(batches, format_)).rows() == frame.rows()


def test_any_heading_is_only_a_name():
    frame = pl.DataFrame([CASE | {"*": "a", "": "b", "^m.*$": "c"}])
    for content in (packed(frame, pl.DataFrame.write_ipc_stream), as_csv(frame.row(0, named=True))):
        for format_ in TableFormat:
            assert read(written(forecast(content), format_), ["t500"]).first_rows(1)[0][9:12] == [
                *"abc"
            ]
