"""Tables, numbers and surroundings that once misled the commands or crashed them."""

import io
import json
import os
import sys
import time
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import psutil
import pytest

from hailodds_training import entry
from tests.training.helpers import as_frame, fit, gaussian_cases, read, run

COMMAND = [sys.executable, "-c", "from hailodds_training.entry import main; main()"]
COUNT = np.arange(30)
SHUFFLED = np.random.default_rng(0).permutation(90)[:30]


def predictors(heading, values):
    frame = pl.DataFrame({heading: values, "cape": 100.5 * COUNT, "kind": COUNT % 2})
    return read(frame.write_csv(), target="kind").predictors


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("__index_level_0__", SHUFFLED),
        ("Unnamed: 0.1", COUNT % 3),
        ("index", SHUFFLED),
        ("level_0", COUNT % 10),
        ("X", COUNT + 1),
        ("X.1", SHUFFLED),
        ("...1", COUNT + 1),
        ("Case no", COUNT + 1.0),
    ],
)
def test_row_numbers_are_no_predictor(heading, values):
    assert predictors(heading, values) == ["cape"]


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("index", COUNT / 4 - 3),
        ("index", SHUFFLED % 9),
        ("X", SHUFFLED + 0.5),
        ("year", COUNT + 1990),
    ],
)
def test_a_predictor_that_only_resembles_them_stays(heading, values):
    assert predictors(heading, values) == [heading, "cape"]


@pytest.mark.parametrize(
    "values", [[0.3, 0.1 + 0.2], [1e15, 1e15 - 0.125], [1e15] * 2, [0.0, 5e-324], [1e-200, 3e-200]]
)
def test_audit_takes_a_nearly_constant_column(values, table):
    as_frame(gaussian_cases([6, 6]), flat=values * 6).write_csv(table)
    found = json.loads(run("audit", table, "--target=kind", "--json").stdout)
    assert sum(found["predictors"]["flat"]["histogram"]["counts"]["a"]) == 6


@pytest.mark.parametrize("family", ["lda", "qda"])
def test_a_predictors_scale_changes_no_score(family, tmp_path):
    frame = as_frame(gaussian_cases([30, 30]))
    usual, tiny = (
        fit(frame.with_columns(pl.col("x") * k), tmp_path / f"{k}", target="kind", family=family)
        for k in (1, 1e-200)
    )
    assert tiny["manifest"]["scores"] == usual["manifest"]["scores"]
    slopes = [each["discriminants"][0]["linear"][0] for each in (usual, tiny)]
    assert slopes[1] == pytest.approx(slopes[0] * 1e200)


@pytest.mark.parametrize("options", [{"fill_missing": True}, {"transform": {"x": "sqrt"}}])
def test_a_lone_tiny_predictor_is_centred_in_the_graph(options, tmp_path):
    frame = as_frame(gaussian_cases([30, 30])).select("kind", "half", (pl.col("x") + 9) * 1e-200)
    assert (
        fit(frame, tmp_path / "out", target="kind", family="lda", **options)["export_error"] < 1e-9
    )


def test_a_sheet_can_be_chosen_and_is_named(table):
    book = openpyxl.Workbook()
    for name, count in (("May", 4), ("June", 6)):
        sheet = book.create_sheet(name)
        for row in [("x", "kind"), *((1.5 * n, "ab"[n % 2]) for n in range(count))]:
            sheet.append(row)
    book.save("cases.xlsx")
    chosen, unasked = (
        json.loads(run("audit", "cases.xlsx", "--target=kind", "--json", *flags).stdout)
        for flags in (["--sheet=june"], [])
    )
    assert (chosen["cases"], unasked["cases"]) == (6, 4)
    assert all(name in unasked["notes"][0] for name in ("May", "June"))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems need file names to be text")
def test_a_windows_code_page_and_a_latin_1_file_name(table, monkeypatch):
    renamed = table.rename(os.fsdecode(b"gr\xeale.csv"))
    monkeypatch.setattr(sys, "argv", ["", "audit", str(renamed), "--target=kind", "--html=a.html"])
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    with pytest.raises(SystemExit, match=r"^0$"):
        entry.main()
    printed = sys.stdout.buffer.getvalue().decode("cp1252")
    assert "100 cases" in printed
    assert "Audit of gr?le.csv" in Path("a.html").read_text()


def test_sigterm_leaves_no_process_and_no_staged_file(table):
    flags = ["select", table, "--target=kind", "--hidden=1", "--trials=300", "--jobs=2"]
    with psutil.Popen([*COMMAND, *flags]) as process:
        try:
            while not any(Path().glob(".hailodds-trials/trial-*")):
                assert process.poll() is None
                time.sleep(0.05)
            children = process.children(recursive=True)
        finally:
            process.terminate()
        assert process.wait(30) == 143
    assert len(children) >= 2
    alive = psutil.wait_procs(children, timeout=5)[1]
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []
    assert not any(Path().rglob(".staged-*"))
