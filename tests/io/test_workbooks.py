"""A workbook is read as a person sees it, and written with nothing lost."""

import gc
import io
import resource
import sys
import tempfile

import numpy as np
import openpyxl
import polars as pl
import pytest

from hailodds.errors import InputError
from hailodds.io.detect import TableFormat, format_to_echo
from hailodds.io.table import Table
from hailodds.io.write import write_table
from tests.io.samples import read, workbook, written

HEADER = ["size", "hail"]
TWO_SHEETS = [HEADER, [1, "no"]], [HEADER, [2, "no"]]


def test_a_merged_cell_stands_in_each_of_its_rows():
    rows = [HEADER, [1, "no"], [2], [3], [4, "yes"], [5]]
    table = read(workbook(rows, change=lambda sheet: sheet.merge_cells("B2:B4")))
    assert table.frame["hail"].to_list() == ["no", "no", "no", "yes", None]


def test_a_formula_with_no_saved_value_is_named():
    table = read(workbook([HEADER, [1, "no"], ["=A2*2", "no"], ["=A2*3", "no"]]))
    np.testing.assert_array_equal(table.numbers(["size"])[:, 0], [1, np.nan, np.nan])
    (note,) = table.notes
    assert note.startswith("size has 2 formulas with no saved value")
    assert note.endswith("lines 3, 4")


def test_a_hidden_sheet_is_read_only_by_name():
    def hide_first(sheet):
        sheet.parent["Sheet1"].sheet_state = "hidden"

    content = workbook(*TWO_SHEETS, change=hide_first)
    table = read(content)
    assert table.numbers(["size"]).item() == 2
    assert "read sheet 'Sheet2' and left 'Sheet1' (hidden)" in table.notes[0]
    assert read(content, sheet="Sheet1").numbers(["size"]).item() == 1


def test_the_sheets_used_and_left_are_named():
    table = read(workbook(*TWO_SHEETS))
    assert (table.sheet, table.sheets) == ("Sheet1", ("Sheet", "Sheet1", "Sheet2"))
    assert table.notes == ("read sheet 'Sheet1' and left 'Sheet2'; choose another with sheet",)


@pytest.mark.parametrize("sheet", ["Sheet2", "sheet2", "3"])
def test_a_sheet_by_name_or_number(sheet):
    table = read(workbook(*TWO_SHEETS), sheet=sheet)
    assert (table.numbers(["size"]).item(), table.notes) == (2, ())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (workbook(*TWO_SHEETS), "there is no sheet 'June'; the sheets are 'Sheet', 'Sheet1'"),
        ("size,hail\n1,no\n", "sheet: applies only to a workbook"),
    ],
    ids=["xlsx", "CSV"],
)
def test_a_sheet_that_is_not_there(content, message):
    with pytest.raises(InputError, match=message):
        read(content, sheet="June")


def test_empty_and_hidden_rows_are_named():
    def hide(sheet):
        sheet.row_dimensions[4].hidden = True

    hidden, skipped = read(workbook([HEADER, [1, "no"], [], [2, "no"]], change=hide)).notes
    assert hidden == "1 hidden row read too: line 4"
    assert skipped.endswith("line 3")


@pytest.mark.parametrize(
    ("value", "shown_as"),
    [(30, r"0\%"), (30, '0"%"'), (30, '0.0" %"'), (0.3, "0.0%_);(0.0%)"), (0.3, '0% "chance"')],
)
def test_what_shows_as_30_percent_is_30_percent(value, shown_as):
    table = read(workbook([HEADER, [value, "no"]], formats={"A2": shown_as}))
    assert table.numbers(["size"]).item() == 0.3


def as_table(**columns):
    return Table(pl.DataFrame(columns), list(columns))


def test_a_cell_too_long_for_a_sheet_is_refused():
    with pytest.raises(InputError, match=r"row 2 .*note: is longer than the 32,767 characters"):
        written([as_table(note=["a", "x" * 32_768])], TableFormat.XLSX)


def test_values_that_a_sheet_cannot_hold_stay_legible():
    table = as_table(note=["a\ufffeb\x07"], count=[2**53 + 1], size=[np.inf])
    sheet = openpyxl.load_workbook(io.BytesIO(written([table], TableFormat.XLSX))).active
    assert [cell.value for cell in sheet[2]] == ["a\ufffdb\ufffd", str(2**53 + 1), "inf"]


@pytest.mark.parametrize("rows", [1, 50, 5_000], ids=["in the sink", "on closing", "midway"])
def test_a_full_disk_gives_one_error_and_leaves_nothing(tmp_path, monkeypatch, rows):
    stray = []
    monkeypatch.setattr(sys, "unraisablehook", stray.append)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    table, before = as_table(size=range(rows)), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2_000, before[1]))
    try:
        with pytest.raises(OSError, match="File too large"), tempfile.TemporaryFile() as sink:
            write_table([table], TableFormat.XLSX, sink)
        gc.collect()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert (stray, list(tmp_path.iterdir())) == ([], [])


def test_tabs_are_answered_as_tsv_and_never_labelled_csv():
    content = b"size\thail\n1,5\tno\n"
    assert format_to_echo(content) is TableFormat.TSV
    assert format_to_echo(content.replace(b"\t", b";")) is TableFormat.CSV
    write_table([read(content)], TableFormat.CSV, sink := io.BytesIO(), keep_tabs=False)
    assert sink.getvalue() == b"size;hail\n1,5;no\n"
