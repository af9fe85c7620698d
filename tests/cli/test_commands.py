import io
import json
import os
import sys

import polars as pl
import pytest
from typer.testing import CliRunner

import hailodds
from hailodds.cli.forecast_lines import Lines
from hailodds.cli.main import app
from hailodds.server.openapi import SOUNDING
from tests.cases import DODGE_CITY, FORECASTS_FILE, SOUNDING_FILE, as_csv

CASES = [DODGE_CITY, DODGE_CITY | {"id": "007", "mucape": 900}]
VERIFY = ("verify", FORECASTS_FILE, "--kind", "prediction", "--observations", "observed_size_mm")


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def table(tmp_path):
    (tmp_path / "cases.csv").write_text(as_csv(CASES))
    return tmp_path / "cases.csv"


FORECAST = {
    "probabilities": {"coin": 0.846, "golf_ball": 0.15, "baseball": 0.004},
    "expected_size_mm": 24.4,
    "size_low_mm": 19.05,
    "size_high_mm": 38.1,
    "p_significant": 0.03,
    "warnings": [],
}


def test_a_line_reads_as_a_forecaster_would_say_it():
    forecast = FORECAST | {"warnings": ["mucape is low", "routine"], "notes": ["routine"]}
    assert list(Lines({}).of(forecast, "DDC")) == [
        "DDC: 24 mm (19–38); coin 85 %, golf ball 15 %, baseball <1 %; 2 in or more 3 %",
        "  warning: mucape is low",
    ]


def test_the_chance_of_severe_hail_leads_and_says_what_it_takes_as_given(table):
    chance = hailodds.predict(CASES)["forecasts"][0]["p_severe_hail"]
    printed = run("predict", table).stdout
    assert "within 40 km that day, given a thunderstorm" in printed
    assert f"DDC: severe hail {100 * chance:.0f} %, given a thunderstorm; if severe" in printed


def test_inches_and_knots():
    forecast = FORECAST | {"p_exceed": [0.4], "predictors": {"shear": 10, "t500": -9.6}}
    provenance = {"exceed_mm": [25.4], "units": {"shear": "m/s", "t500": "°C"}}
    first, second = Lines(provenance, us_units=True).of(forecast, "DDC")
    assert first.startswith("DDC: 0.96 in (0.75–1.50); ")
    assert first.endswith("; 1 in or more 40 %")
    assert second == "  predictors: shear 19.4 kt, t500 -9.6 °C"


@pytest.mark.parametrize(
    ("shares", "line"),
    [
        ((0.334, 0.333, 0.333), "x: a 34 %, b 33 %, c 33 %"),
        ((0.106, 0.107, 0.787), "x: a 10 %, b 11 %, c 79 %"),
    ],
)
def test_chances_add_up_to_100(shares, line):
    forecast = {"probabilities": dict(zip("abc", shares, strict=True)), "warnings": []}
    assert list(Lines({}).of(forecast, "x")) == [line]


def test_predict_prints_the_priors_and_a_line_per_case(table):
    lines = run("predict", table, "--model", "sars-mlp").stdout.splitlines()
    assert lines[1].startswith("Priors: coin 58 %, golf ball 31 %, baseball 11 %")
    expected = "DDC: 63 mm (38–102); coin 10 %, golf ball 35 %, baseball 55 %; 2 in or more 69 %"
    assert lines[-2] == expected
    assert lines[-1].startswith("007: ")


def test_stable_air_is_said_once_and_shows_no_size(table):
    capes = {"a": 0, "b": 0, "c": 50, "d": 3000, "e": 0}
    table.write_text(as_csv([DODGE_CITY | {"id": n, "mucape": capes[n]} for n in capes]))
    first, storm, last = run("predict", table).stdout.splitlines()[5:]
    assert first == "a to c (3 cases): stable: under 100 J/kg of CAPE, the air supports no storm"
    assert (storm[:3], last) == ("d: ", "e: stable")


def test_explain_prints_predictors_indices_and_analogs():
    printed = run("predict", SOUNDING_FILE, "--explain").stdout
    for words in ("mm  mucape 42", "indices: ship ", "1995-05-23", "DDC: 152 mm, at a distance"):
        assert words in printed


def test_a_flag_that_a_file_would_ignore_is_refused(table):
    assert "surface: does not" in run("predict", table, "--surface", "dewpoint_c:20").stderr
    assert "units: does not" in run("predict", SOUNDING_FILE, "--units", "t500:K").stderr


def test_json_is_not_written_into_a_workbook(table, tmp_path):
    result = run("predict", table, "--json", "--output", tmp_path / "out.xlsx")
    assert (result.exit_code, "cannot hold JSON" in result.stderr) == (2, True)
    assert not (tmp_path / "out.xlsx").exists()


def test_a_skipped_line_is_named(table):
    header, first, second = as_csv(CASES).splitlines()
    table.write_text("\n".join([header, first, "," * 9, second]))
    result = run("predict", table, "--json")
    assert "line 3" in result.stderr
    assert "line 3" in json.loads(result.stdout)["warnings"][0]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_latin_1_file_name_and_a_windows_redirect(table, tmp_path, monkeypatch):
    odd, output = tmp_path / os.fsdecode(b"gr\xeale.csv"), tmp_path / "out.csv"
    odd.write_text(as_csv([DODGE_CITY | {"id": "雹 ≥ −1"}]))
    assert run("predict", table, odd, "--output", output).exit_code == 0
    assert pl.read_csv(output)["file"][-1].endswith("le.csv")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    app(["predict", str(table), str(odd), "--model", "sars-mlp"], standalone_mode=False)
    printed = sys.stdout.buffer.getvalue().decode("cp1252")
    assert r"\u96f9 \u2265 \u22121: 63 mm (38–102)" in printed


def test_flags_are_the_options_of_python(table):
    flags = ["--model", "sars-lda", "--units", "shear_0_6km:kt", "--units", "shear_0_9km:kt"]
    units = {"shear_0_6km": "kt", "shear_0_9km": "kt"}
    printed = json.loads(run("predict", table, "--json", *flags).stdout)
    assert printed == hailodds.predict(CASES, model="sars-lda", units=units)


def test_a_json_file_is_a_request_whose_options_flags_replace(tmp_path):
    path = tmp_path / "request.json"
    path.write_text(json.dumps({"model": "sars-qda", "priors": "training", "cases": CASES}))
    printed = json.loads(run("predict", path, "--json", "--model", "sars-lda").stdout)
    assert printed == hailodds.predict(CASES, model="sars-lda", priors="training")


def test_a_bad_file_does_not_lose_the_others(tmp_path):
    arrays, notes, output = (tmp_path / name for name in ("arrays.json", "notes.txt", "out.csv"))
    arrays.write_text(json.dumps(SOUNDING["an idealised profile"]))
    notes.write_text("no sounding today")
    result = run("predict", notes, SOUNDING_FILE, tmp_path / "absent", arrays, "--output", output)
    assert result.exit_code == 2
    assert [line.split(": ")[1] for line in result.stderr.splitlines()] == [
        str(notes),
        str(tmp_path / "absent"),
    ]
    assert pl.read_csv(output)["file"].to_list() == [str(SOUNDING_FILE), str(arrays)]


def test_tables_in_other_layouts_join_by_column_name(table, tmp_path):
    other, output = tmp_path / "other.csv", tmp_path / "out.parquet"
    pl.DataFrame(CASES).select(reversed(DODGE_CITY)).write_csv(
        other, separator=";", decimal_comma=True
    )
    assert run("predict", table, other, "--output", output).exit_code == 0
    written = pl.read_parquet(output).drop("file")
    assert written[:2].equals(written[2:])


def test_output_is_neither_overwritten_unasked_nor_left_half_written(table, tmp_path):
    output = tmp_path / "out.csv"
    output.write_text("mine")
    assert "--overwrite" in run("predict", table, "--output", output).stderr
    table.write_text(as_csv([DODGE_CITY] * 60_000 + [DODGE_CITY | {"t500": 263}]))
    result = run("predict", table, "--output", output, "--overwrite")
    assert result.exit_code == 2
    assert "line 60002, case 'DDC', t500: 263 is impossible" in result.stderr
    assert output.read_text() == "mine"


def test_an_id_cannot_drive_the_terminal(table):
    table.write_text(as_csv([DODGE_CITY | {"id": "a\x1b[2Jb"}]))
    assert "a\\x1b[2Jb: " in run("predict", table).stdout


def test_a_table_may_come_through_a_pipe():
    reading, writing = os.pipe()
    with os.fdopen(writing, "w") as pipe:
        pipe.write(as_csv(CASES))
    with os.fdopen(reading):
        printed = run("predict", f"/dev/fd/{reading}", "--json").stdout
    assert json.loads(printed) == hailodds.predict(CASES)


def test_verify_prints_what_its_json_holds():
    rpss = json.loads(run(*VERIFY, "--json").stdout)["scores"]["rpss"]
    printed = run(*VERIFY).stdout
    row = next(line for line in printed.splitlines() if line.startswith("rpss"))
    assert f"{rpss['value']:.3f}" in row
    assert f"{rpss['low']:.3f} to {rpss['high']:.3f}" in row
    assert printed.startswith("1,148 cases scored, 0 dropped")


def test_verify_writes_a_report_once(tmp_path):
    flags = "--kind continuous --forecasts expected_size_mm --observations observed_size_mm"
    arguments = (*VERIFY[:2], *flags.split(), "--resamples", 0, "--html", tmp_path / "report.html")
    assert run(*arguments).exit_code == 0
    assert "Verification of example_forecasts.csv" in (tmp_path / "report.html").read_text()
    assert "--overwrite" in run(*arguments).stderr


def test_verify_names_the_file_and_the_absent_column():
    result = run(*VERIFY[:-1], "hail_mm")
    assert result.exit_code == 2
    assert result.stderr.startswith(f"error: {FORECASTS_FILE}: no column is named hail_mm")


def test_the_heading_does_not_give_general_priors_for_a_case_with_its_own():
    printed = run("predict", SOUNDING_FILE, "--latitude", 37.8, "--longitude", -100).stdout
    assert "Priors: each case's own" in printed
    assert "  priors: coin" in printed
