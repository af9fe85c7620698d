"""`hailodds verify`: its inputs and outputs."""

import csv
import io
import json
import os

import polars as pl
import pytest
from typer.testing import CliRunner

import hailodds
from hailodds.cli.main import app
from tests.verification.files.samples import season, verify

TABLE = "f,g,o\n1,5,2\n4,9,2\n"
VALUES = "--kind continuous --observations o --resamples 0"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text(TABLE)
    return tmp_path


def run(arguments, **options):
    return CliRunner().invoke(app, ["verify", *arguments.split()], **options)


def test_standard_input_beside_a_file():
    result = run(f"a.csv - --forecasts f {VALUES} --json", input="o,f\n0,6\n")
    assert json.loads(result.stdout)["scores"]["mae"]["value"] == 3


def test_tidy_scores_are_printed_or_written(folder):
    printed = run(f"a.csv --systems f,g {VALUES} --csv").stdout
    rows = csv.DictReader(io.StringIO(printed))
    assert {row["system"]: row["value"] for row in rows if row["score"] == "mae"} == {
        "f": "1.5",
        "g": "5.0",
    }
    run(f"a.csv --systems f,g {VALUES} --output scores.csv")
    assert (folder / "scores.csv").read_text() == printed


def test_a_figure_has_the_size_and_title_asked_for(folder):
    season(20).write_csv("season.csv")
    flags = "--kind binary --forecasts p --observations obs --threshold 20 --resamples 0"
    look = "--width 4 --height 3 --title Spring"
    result = run(f"season.csv {flags} --figure roc.pdf --figure roc=two.svg {look}")
    assert result.exit_code == 0
    assert b"/MediaBox [ 0 0 288 216 ]" in (folder / "roc.pdf").read_bytes()
    assert "Spring" in (folder / "two.svg").read_text()


def test_a_figure_in_python():
    report = verify(season(20), kind="ensemble", forecasts="m*", observations="obs")
    figure = hailodds.diagram(report, "rank-histogram", width=4, height=3)
    assert figure.get_size_inches().tolist() == [4, 3]


def test_the_report_names_its_file_whatever_the_names_encoding(folder):
    name = os.fsdecode(b"K\xf6ln.csv")
    (folder / name).write_text(TABLE)
    assert run(f"{name} --forecasts f {VALUES} --html out.html").exit_code == 0
    assert r"Verification of K\udcf6ln.csv" in (folder / "out.html").read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--json --output x.xlsx", "not both"),
        ("--output x.doc", "output: must end in one of"),
        ("--figure roc.gif", "figure: must end in one of"),
        ("--figure plot.pdf", "there is no diagram 'plot'"),
        ("--width 3", "width: applies to a --figure"),
        ("--output a.csv", "a.csv would replace an input"),
        ("--output x.csv --html x.csv", "the same name"),
        ("--output x.csv --figure roc.pdf", "roc"),
        ("absent.csv", "absent.csv: No such file"),
    ],
)
def test_a_refusal_writes_nothing(folder, flags, message):
    result = run(f"a.csv --forecasts f {VALUES} {flags}")
    assert (result.exit_code, [path.name for path in folder.iterdir()]) == (2, ["a.csv"])
    assert message in result.stderr


def test_tidy_scores_cannot_steer_a_terminal(folder, capsysbinary, monkeypatch):
    pl.DataFrame({"f": [1], "o": [2], "site": ["\x1b[2J"]}).write_parquet(folder / "a")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    app(f"verify a --forecasts f --by site {VALUES} --csv".split(), standalone_mode=False)
    printed = capsysbinary.readouterr().out
    assert b"\x1b" not in printed
    assert rb"\x1b[2J" in printed
