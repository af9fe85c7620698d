"""Input past a limit is refused before it is unpacked, and damage gives only our own error."""

import io
import random
import zipfile
from datetime import UTC, datetime

import openpyxl
import polars as pl
import pytest

from hailodds.errors import InputError, TooLargeError
from hailodds.io.detect import TableFormat
from hailodds.io.read import read_table
from hailodds.limits import Limits
from tests.io.samples import PACKED, packed, read, workbook, written

FRAME = pl.DataFrame({"size": [1.5] * 30_000, "hail": "no"}).with_row_index()
SMALL = FRAME.head(4).with_columns(
    pl.col("hail").cast(pl.Categorical),
    id=pl.lit("a long name" * 2),
    time=datetime(2020, 5, 1, tzinfo=UTC),
)
ROWS = [FRAME.columns, *FRAME.head(20).rows()]
PAST = {"max_cases": 10, "max_values": 50, "max_body_bytes": 50_000}


@pytest.fixture
def no_unpacking(monkeypatch):
    def fail(*_, **__):
        pytest.fail("the body was unpacked")

    monkeypatch.setattr(pl.LazyFrame, "slice", fail)
    monkeypatch.setattr(openpyxl, "load_workbook", fail)


def with_sheet(content, change):
    sink = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(content)) as old,
        zipfile.ZipFile(sink, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if "sheet2" in name else old.read(name))
    return sink.getvalue()


@pytest.mark.parametrize("limit", PAST)
@pytest.mark.parametrize("write", PACKED.values(), ids=PACKED)
def test_limits_on_a_packed_table(write, limit):
    frame = FRAME.with_columns(note=pl.lit("x" * 20_000)).head(20)
    with pytest.raises(TooLargeError, match=f"HAILODDS_{limit.upper()}"):
        read(packed(frame, write, compression="zstd"), limits=Limits(**{limit: PAST[limit]}))


@pytest.mark.parametrize("limit", ["max_cases", "max_values", "max_columns"])
def test_the_footer_alone_refuses_parquet(no_unpacking, limit):
    with pytest.raises(TooLargeError, match=f"HAILODDS_{limit.upper()}"):
        read(packed(FRAME, pl.DataFrame.write_parquet), limits=Limits(**{limit: 2}))


@pytest.mark.parametrize("filler", ["\n", ",\n", "# note\n", "size,hail\n"])
def test_lines_that_hold_no_case_count_against_a_limit(filler):
    with pytest.raises(TooLargeError, match="too many empty lines and comments: 101"):
        read(f"size,hail\n1,no\n{filler * 200}", limits=Limits(max_cases=100))


def test_lines_within_quotes_count_against_a_limit():
    with pytest.raises(TooLargeError, match="too many lines"):
        read('size,hail\n1,"no' + "\n" * 200 + '"\n', limits=Limits(max_values=100))


def test_too_many_columns_are_refused_before_any_is_compared(monkeypatch):
    for module in ("csv", "rows"):
        monkeypatch.setattr(f"hailodds.io.{module}.matches", pytest.fail)
    with pytest.raises(TooLargeError, match="too many columns: 120,002"):
        read(("size,hail" + ",a" * 120_000 + "\n") * 3)


def test_the_directory_alone_refuses_a_workbook(no_unpacking):
    content = with_sheet(workbook(ROWS), lambda xml: xml + b" " * 100_000)
    with pytest.raises(TooLargeError, match="once decompressed"):
        read(content, limits=Limits(max_body_bytes=50_000))


def test_an_endless_row_is_refused_before_it_is_parsed(no_unpacking):
    cells = b"<c/>" * 2**20
    with pytest.raises(TooLargeError, match="has a row or formatting past the limit"):
        read(with_sheet(workbook(ROWS), lambda xml: xml.replace(b"</row>", cells + b"</row>", 1)))


@pytest.mark.parametrize("write", PACKED.values(), ids=PACKED)
def test_text_that_is_stored_once_counts_each_time_it_is_used(write):
    frame = FRAME.head(500).with_columns(note=pl.lit("x" * 1000).cast(pl.Categorical))
    with pytest.raises(TooLargeError, match="once decompressed"):
        read(packed(frame, write), limits=Limits(max_body_bytes=100_000))


@pytest.mark.parametrize("limit", [{"max_cases": 19}, {"max_values": 59}, {"max_columns": 2}])
@pytest.mark.parametrize(
    "content", [FRAME.head(20).write_csv(), workbook(ROWS)], ids=["CSV", "xlsx"]
)
def test_limits_on_rows_of_cells(content, limit):
    assert len(read(content, limits=Limits(max_cases=20, max_values=63, max_columns=3))) == 20
    with pytest.raises(TooLargeError, match=next(iter(limit)).upper()):
        read(content, limits=Limits(**limit))


def test_an_endless_line_is_named():
    with pytest.raises(TooLargeError, match="line 3: is longer than the limit"):
        read("size,hail\n1,no\n" + "," * 300_000)


INTACT = {name: packed(SMALL, write, compression="lz4") for name, write in PACKED.items()}
INTACT |= {"CSV": SMALL.write_csv().encode(), "xlsx": workbook(ROWS[:4])}


@pytest.mark.parametrize("name", [*PACKED, "xlsx"])
def test_a_file_cut_short_is_refused(name):
    for end in range(9, len(INTACT[name]) - 8, 53):
        with pytest.raises(InputError):
            read(INTACT[name][:end])


def damaged(content, chance):
    place = chance.randrange(len(content))
    noise = chance.choice([chance.randbytes(1), b"\xff\xff\xff\x7f", b"\0"])
    return content[:place] + noise + content[place + len(noise) :]


def is_answered(stream, chance):
    try:
        table = read_table(stream, ["size", "hail"], Limits())
        table.numbers(["size"]), table.labels(["hail"]), table.ids(), table.gaps(["size"])
        written([table], chance.choice([TableFormat.CSV, TableFormat.ARROW]))
    except InputError:
        return False
    return True


@pytest.mark.parametrize("name", ["CSV", "xlsx", "Parquet"])
def test_damage_gives_a_table_or_our_own_error(name):
    chance = random.Random(0)
    answers = {is_answered(io.BytesIO(damaged(INTACT[name], chance)), chance) for _ in range(150)}
    assert answers == {True, False}


@pytest.mark.parametrize("name", ["Arrow stream", "Arrow file"])
def test_a_damaged_arrow_file_does_not_end_the_process(tmp_path, name):
    """A NUL in a column's name is one of the faults that make the library abort."""
    (tmp_path / "table").write_bytes(INTACT[name].replace(b"time", b"ti\0e"))
    with (tmp_path / "table").open("rb") as stream, pytest.raises(InputError, match="damaged"):
        read_table(stream, ["size"], Limits())
