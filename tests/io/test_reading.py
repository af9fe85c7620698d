"""One table, as people save it, gives one result; an ambiguous one gets its cause named."""

import gzip
import io
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hailodds.errors import InputError
from hailodds.io.detect import TableFormat
from hailodds.io.read import from_frame, read_batches
from hailodds.io.table_times import read_times
from hailodds.limits import Limits, local_limits
from hailodds.verification.api import verify_table
from hailodds.verification.schemas import TableVerifyOptions
from tests.io.samples import LIMITS, PACKED, packed, read, workbook, written

CLEAN = "id,size,hail\n007,25.5,yes\nKöln,-3,no\n1e5,NA,yes\n"
ROWS = [["id", "size", "hail"], ["007", 25.5, "yes"], ["Köln", -3, "no"], ["1e5", None, "yes"]]
FRAME = pl.DataFrame(ROWS[1:], schema=ROWS[0], orient="row")
HEADER, BODY = CLEAN.split("\n", 1)

VARIANTS = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16 with no mark": CLEAN.encode("utf-16-le"),
    "Windows text": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned spaces": CLEAN.replace(",", "    "),
    "no-break spaces": CLEAN.replace(",", "\xa0"),
    "numpy's header": "# " + CLEAN.replace(",", " "),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "padding": CLEAN.replace(",", ", "),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.split()),
    "header case and spaces": f" ID , Size,HAIL \n{BODY}",
    "title": f"The size of hail in 2003\n\n{CLEAN}",
    "title from a spreadsheet": f"Reports,,\n,,\n{CLEAN}",
    "comments": f"# size: mm\n# hail: seen\n{CLEAN}# end\n",
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "repeated header": CLEAN.replace("Köln", f"{HEADER}\nKöln"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "extra column": CLEAN.replace("\n", ',"a, b\nc"\n').replace('"a, b\nc"', "note", 1),
    "reordered": "".join(",".join(line.split(",")[::-1]) + "\n" for line in CLEAN.split()),
    "Unicode minus": CLEAN.replace("-", "−"),
    **{f"missing as '{text}'": CLEAN.replace("NA", text) for text in ("", "nan", "#N/A", "NULL")},
    "R's write.table": '"id" "size" "hail"\n"1" "007" 25.5 "yes"\n"2" "Köln" -3 "no"\n'
    '"3" "1e5" NA "yes"\n',
    "R's write.table, unquoted": "id\tsize\thail\n1\t007\t25.5\tyes\n2\tKöln\t-3\tno\n"
    "3\t1e5\tNA\tyes\n",
    **{
        f"{mark!r} in a heading": CLEAN.replace("\n", ",1\n").replace(",1", f",a{mark}b", 1)
        for mark in ";|\t"
    },
    "commas in a heading": CLEAN.replace(",", ";")
    .replace("\n", ";1\n")
    .replace(";1", ";a,b,c,d,e", 1),
    "xlsx": workbook(ROWS),
    "xlsx with a note beside it": workbook([*ROWS[:3], [*ROWS[3], None, "checked"]]),
    "xlsx with a cover and a title": workbook([["Read me"]], [["Reports"], [], *ROWS]),
    **{name: packed(FRAME, write) for name, write in PACKED.items()},
    **{f"{name}, zstd": packed(FRAME, write, compression="zstd") for name, write in PACKED.items()},
}
REFUSED = {
    "the file is empty": "\n",
    "a header but no rows": HEADER,
    "the table has no rows": packed(FRAME.clear(), pl.DataFrame.write_parquet),
    "is a header with the columns size, hail": BODY,
    "no column is named size; the columns are id, mm, hail": CLEAN.replace("size", "mm"),
    "size: 2 columns have this name": CLEAN.replace("id", "size"),
    "line 2: has 4 values where the header has 3": CLEAN.replace(".", ","),
    "line 3: has 2 values": CLEAN.replace("-3,", "").replace("NA", "1,2"),
    "line 2: has a quote that is left open": CLEAN.replace("yes", '"yes', 1),
    "line 3, case 'Köln', size: '3 in' is not a number": CLEAN.replace("-3", "3 in"),
    "'1,234' is not a number; use a decimal point": CLEAN.replace("-3", '"1,234"'),
    "'2.364' is not a number; use a decimal comma": "size;hail\n50;no\n2.364;yes\n",
    "'3.5' is not a number; use a decimal comma": "size;hail\n1,5;no\n2,5;no\n3.5;no\n",
    "write every value with a % sign": CLEAN.replace("-3", "3%"),
    "line 5: is a row of totals": CLEAN + "Total,22.5,\n",
    "line 5: is a row of totals or averages": CLEAN + "Mean,11.25,\n",
    "line 4: is a row of totals": "id,size,hail\na,1,no\nb,2,no\nSUM,3,\nMax,2,\n",
    "line 2: has 3 values where the header has 2": "size,hail\n1,5,no\n2,5,no\n3,5,no\n",
    "line 2: has 3 values where": "size hail\n7 very large\n4 very small\n",
    "size: holds true and false": packed(FRAME.with_columns(size=True), pl.DataFrame.write_ipc),
    "this is a PDF document": b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n1 0 obj\0\1\2",
    "is image/gif, not text": b"GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff!",
    "this is a PNG image": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1",
    "cut short, damaged or locked": b"\x1f\x8b\x08\0",
    "save it as .xlsx": b"\xd0\xcf\x11\xe0\xa1",
    **{
        f"{column}: holds lists": packed(FRAME.with_columns(**{column: pl.lit([1])}), write)
        for column, write in zip("abc", PACKED.values(), strict=True)
    },
}


@pytest.mark.parametrize("content", VARIANTS.values(), ids=VARIANTS)
def test_a_variant_gives_the_clean_result(content):
    table = read(content)
    np.testing.assert_array_equal(table.numbers(["size"])[:, 0], [25.5, -3, np.nan])
    assert table.ids() == ["007", "Köln", "1e5"]
    codes, names = table.labels(["hail"])
    assert [names[code] for code in codes] == ["yes", "no", "yes"]


@pytest.mark.parametrize("content", VARIANTS.values(), ids=VARIANTS)
def test_the_header_is_found_with_no_column_named(content):
    table = read(content, wanted=[])
    assert {"id", "size", "hail"} <= set(map(str.lower, table.headings))
    assert {"007", "25.5", "yes"} <= {cell.replace(",", ".") for cell in table.first_rows(1)[0]}


@pytest.mark.parametrize(("message", "content"), REFUSED.items(), ids=REFUSED)
def test_a_refusal_names_its_cause(message, content):
    with pytest.raises(InputError, match=message):
        read(content).numbers(["size"])


@pytest.mark.parametrize("outcomes", [("1", "0"), ("yes", "No"), ("TRUE", "FALSE")])
def test_spellings_of_an_outcome(outcomes):
    content = "p,hail\n0.8,{}\n0.1,{}\n".format(*outcomes).encode()
    options = TableVerifyOptions(kind="binary", forecasts=["p"], observations=["hail"], resamples=0)
    report = verify_table(io.BytesIO(content), options, None, LIMITS)
    assert report.events["event"].scores["brier"].value == pytest.approx((0.2**2 + 0.1**2) / 2)


@pytest.mark.parametrize(
    "content",
    ["size,hail\n30%,no\n", workbook([["size", "hail"], [0.3, "no"]], formats={"A2": "0%"})],
    ids=["text", "xlsx"],
)
def test_a_percent_sign_is_applied_once(content):
    assert read(content).numbers(["size"]).item() == 0.3
    assert read(content).numbers(["size"], percent=["size"]).item() == 30


def test_an_id_keeps_the_zeros_that_a_spreadsheet_shows():
    assert read(workbook([ROWS[0], [7, 1, "no"]], formats={"A2": "000"})).ids() == ["007"]


def test_a_class_named_average_is_not_a_row_of_totals():
    assert len(read("hail,size\naverage,1\nabove,2\naverage,3\n")) == 3


@pytest.mark.parametrize("dtype", [pl.Int8, pl.UInt64, pl.Float64, pl.String])
def test_labels_of_any_type(dtype):
    frame = pl.DataFrame({"hail": [3, None, 1, 3]}).cast(dtype)
    codes, names = read(packed(frame, pl.DataFrame.write_ipc_stream)).labels(["hail"])
    assert (codes.tolist(), list(map(float, names))) == ([1, -1, 0, 1], [1, 3])


@pytest.mark.parametrize("oddity", ["", '"1",no\n'], ids=["plain", "quoted midway"])
def test_a_line_is_named_rightly_in_a_later_batch(oddity):
    rows = f"1.{'0' * 200},no\n" * 12_000
    text = f"size,hail\n{rows}{oddity}{rows}oops,no\n"
    *earlier, last = read_batches(io.BytesIO(text.encode()), ["size"], LIMITS)
    assert earlier
    with pytest.raises(InputError, match=f"line {text.count(chr(10))}, size: 'oops'"):
        last.numbers(["size"])


@pytest.mark.parametrize("write", PACKED.values(), ids=PACKED)
def test_a_file_on_disk_is_read_in_batches(tmp_path, write):
    names = pl.Series(["a", "b", "c"] * 100_000, dtype=pl.Categorical)
    frame = pl.DataFrame({"hail": names}).with_row_index("size")
    write(frame, tmp_path / "table")
    with (tmp_path / "table").open("rb") as stream:
        batches = list(read_batches(stream, [], local_limits()))
    assert max(map(len, batches)) <= 50_000
    assert pl.concat(batch.frame for batch in batches).equals(frame)


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(st.text("1a #'\t\\é", max_size=2), min_size=1, max_size=3), max_size=4))
def test_plain_text_is_split_as_quoted_text_is(rows):
    """polars splits the first and the csv module the second, which has one pair of quotes."""

    def outcome(last_row):
        try:
            table = read("\n".join(["size,hail", *map(",".join, rows), last_row]))
        except InputError as error:
            return str(error)
        return table.frame.rows(), table.lines.tolist()

    assert outcome("1,no") == outcome('1,"no"')


@pytest.mark.parametrize("name", ["delta_dictionary", "legacy"])
def test_arrow_streams_as_other_libraries_write_them(shared_data, name):
    path = shared_data / f"cases/{name}.arrows"
    assert read(path.read_bytes(), ["f"]).numbers(["f"])[:3, 0].tolist() == [25.4, 1, 30]


def test_an_arrow_stream_from_before_the_continuation_marker():
    content = packed(FRAME, pl.DataFrame.write_ipc_stream).replace(b"\xff" * 4, b"", 1)
    assert read(content).ids() == ["007", "Köln", "1e5"]


def test_commas_between_semicolons_are_decimal_marks():
    assert read("f;o\n1,234;1,100\n", ["f"]).numbers(["f", "o"]).tolist() == [[1.234, 1.1]]


@pytest.mark.parametrize("empty", ["", ",,", " , ,"])
def test_a_skipped_line_is_named_unless_it_ends_the_file(empty):
    assert read(f"{CLEAN}{empty}\n").notes == ()
    (note,) = read(CLEAN.replace("Köln", f"{empty}\nKöln")).notes
    assert note.startswith("skipped 1 line with no case")
    assert note.endswith("line 3")


@pytest.mark.parametrize("name", ["SUM", "Max", "mean"])
def test_a_last_case_may_be_named_like_a_summary(name):
    table = read(f"{CLEAN}{name},40,no\n")
    assert table.ids()[-1] == name
    assert table.notes == (f"line 5 ('{name}') was read as a case, not as a summary",)


def test_missing_cells_are_counted_by_column_and_spelling():
    table = read("size,hail\n1,no\n,no\nNA,no\n-999,no\n,no\n")
    assert table.gaps(["size", "hail"], [-999]) == [
        "size is missing in 4 rows (2 empty, 1 'NA', 1 '-999'): lines 3, 4, 5, 6"
    ]


def test_a_literal_label_may_be_na():
    codes, names = read("size,hail\n1,NA\n2,EU\n3,\n").labels(["hail"], literal=True)
    assert (codes.tolist(), names) == ([1, 0, -1], ["EU", "NA"])


@pytest.mark.parametrize("format_", TableFormat, ids=lambda format_: format_.name)
def test_a_duration_is_a_label_in_hours_and_can_be_written(format_):
    leads = [timedelta(hours=6), timedelta(days=1, minutes=30), None]
    table = read(packed(FRAME.with_columns(lead=pl.Series(leads)), pl.DataFrame.write_parquet))
    codes, names = table.labels(["lead"])
    assert [[*names, None][code] for code in codes] == ["6", "24.5", None]
    assert read(written([table], format_)).first_rows(1)[0][-1] == "PT6H"


@pytest.mark.parametrize(
    "text",
    ["2024-02-01T21:00Z", "2024-02-01 15:00-06:00", "2024/2/1 21:00:00 UTC", "2024020121"],
)
def test_spellings_of_a_time(text):
    times = read_times(read(f"size,time\n1,{text}\n2,\n"), time="time").utc
    assert times.astype(str).tolist() == ["2024-02-01T21:00:00", "NaT"]


def test_a_date_that_could_be_two_is_refused():
    with pytest.raises(InputError, match="line 2, time: '01/02/2024' could be day first"):
        read_times(read("size,time\n1,01/02/2024\n"), time="time")


def test_a_pandas_frame_keeps_its_types_and_gaps():
    import pandas as pd

    frame = pd.DataFrame(
        {
            "size": pd.array([1, None], dtype="Int64"),
            "hail": pd.Categorical(["no", None]),
            "time": pd.to_datetime(["2024-02-01 15:00-06:00", None]),
            "day": pd.to_datetime(["2024-02-01", None]),
        }
    )
    table = from_frame(frame)
    assert table.frame.row(0)[:2] == (1, "no")
    assert table.frame.row(1) == (None,) * 4
    assert str(read_times(table, time="time").utc[0]) == "2024-02-01T21:00:00"
    assert str(read_times(table, date="day").utc[0]) == "2024-02-01T00:00:00"


def test_a_letter_is_one_label_however_it_is_composed():
    assert read("size,hail\n1,K\xf6ln\n2,Ko\u0308ln\n").labels(["hail"]).names == ["Köln"]


@pytest.mark.parametrize("title", ["Hail, 2024", "Forecast p, obs\nNorman, OK\n"])
@pytest.mark.parametrize("separator", ";\t")
def test_a_title_with_a_comma_above_decimal_commas(title, separator):
    table = read(f"{title}\n" + "p;obs\n0,1;0\n0,2;1\n0,5;1\n".replace(";", separator), [])
    assert table.numbers(["p", "obs"]).tolist() == [[0.1, 0], [0.2, 1], [0.5, 1]]


def test_a_long_tables_last_row_is_a_summary_only_if_its_numbers_say_so(monkeypatch):
    monkeypatch.setattr("hailodds.io.csv._BLOCK_CHARACTERS", 10_000)
    text = "id,size\n" + "".join(f"c{row},{5000 - row}\n" for row in range(4000))
    assert len(read(text + "Max,7\n")) == 4001
    with pytest.raises(InputError, match="line 4002: is a row of totals"):
        read(text + "MAX,5000\n")


def test_a_gzipped_table_is_read_within_the_limit():
    content = gzip.compress(b"id,size\n" + b"a,1\n" * 1000)
    assert len(read(content)) == 1000
    with pytest.raises(InputError, match="too many bytes once unpacked"):
        read(content, limits=Limits(max_body_bytes=1000))
