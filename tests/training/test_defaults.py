"""What every training command does unasked about days, sentinels, inches, order and its inputs."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from hailodds import InputError
from hailodds_training import calibrate, evaluate, fit
from tests.training.helpers import as_frame, gaussian_cases, read, run

SIZES = {"target": "size", "edges": [35], "family": "lda"}
FLAGS = ["--target", "size", "--edges", "35"]


@pytest.fixture
def storms(tmp_path, monkeypatch):
    """Forty days of ten cases. A day has its own x and its own size, which x does not foretell."""
    monkeypatch.chdir(tmp_path)
    generator = np.random.default_rng(0)
    day = np.arange(400) // 10
    x = generator.normal(size=40)[day] + generator.normal(0, 0.001, 400)
    size = generator.choice([25.0, 50.0], 40)[day]
    return pl.DataFrame({"date": np.datetime64("2021-05-01") + day, "x": x, "size": size})


def rpss(report):
    return report["manifest"]["scores"]["rpss"]


@pytest.mark.parametrize(
    "dated",
    [
        {"date": pl.col("date")},
        {"Date": pl.col("date").dt.strftime("%d.%m.%Y")},
        {"date": pl.col("date").dt.strftime("%Y%m%d").cast(int)},
        {"valid_time": pl.format("{}T{}:00Z", "date", 10 + pl.int_range(400) % 10)},
        {part: getattr(pl.col("date").dt, part)() for part in ("year", "month", "day")},
    ],
)
def test_folds_follow_the_days_unasked(storms, dated):
    table, knn = storms.select("x", "size", **dated), SIZES | {"family": "knn", "neighbours": 5}
    report = fit(table, output="days", **knn)
    assert rpss(report)["value"] < 0
    assert any("--group none" in note for note in report["notes"])
    assert [each["name"] for each in report["manifest"]["predictors"]] == ["x"]
    assert rpss(fit(table, output="off", group="none", predictors="x", **knn))["value"] > 0.8


def test_evaluate_resamples_the_days_unasked(storms):
    fit(storms, output="m", **SIZES)
    assert evaluate("m", storms, target="size", resamples=100)["n_groups"] == 40
    assert evaluate("m", storms, target="size", group="none", resamples=100)["n_groups"] == 400


@pytest.mark.parametrize("days", [1, 3])
def test_too_few_days_give_scores_but_no_intervals(storms, days):
    table = storms.with_columns(date=pl.format("2021-05-0{}", 1 + pl.int_range(400) % days))
    report = fit(table, output="m", html="m.html", **SIZES)
    found = evaluate("m", table, target="size", resamples=100)
    again = calibrate("m", table, target="size", output="again", resamples=100)
    for each, score in [
        (report, rpss(report)),
        *((e, e["scores"]["rpss"]) for e in (found, again)),
    ]:
        assert (score["value"] is None, score["low"]) == (False, None)
        assert any("too few days" in note for note in each["notes"])


def test_a_case_without_a_date_is_kept():
    data = read("date,x,y\n2021-05-01,1,a\n,2,b\n2021-05-02,3,a\n", target="y").complete()
    assert data.groups.tolist() == [0, 2, 1]


def test_sentinels_are_left_out_and_counted_unless_missing_is_given(storms):
    at = pl.int_range(400)
    table = storms.with_columns(
        x=pl.when(at < 3).then(-999).otherwise("x"),
        size=pl.when(at == 9).then(999).otherwise("size"),
    )
    table.write_csv("t.csv")
    report = json.loads(run("audit", "t.csv", *FLAGS, "--json").stdout)
    assert report["missing"] == {"x": 3, "the target": 1}
    assert (
        json.loads(run("audit", "t.csv", *FLAGS, "--missing", "", "--json").stdout)["missing"] == {}
    )
    assert fit(table, output="all", missing=[], **SIZES)["manifest"]["cases"] == 400
    assert fit(table, output="m", **SIZES)["manifest"]["cases"] == 396
    assert evaluate("m", table, target="size", resamples=100)["n"] == 396


def test_a_cape_of_9999_is_missing_however_near_the_others(storms):
    table = storms.select("size", mucape=np.append(np.linspace(500, 8000, 398), [9999, 9999]))
    assert fit(table, **SIZES)["manifest"]["cases"] == 398


def test_a_bundle_that_learnt_from_a_cape_of_9999_does_not_forecast_it(storms):
    table = storms.select("size", mucape=np.append(np.linspace(500, 8000, 398), [9999, 9999]))
    model = fit(table, missing=[], units={"mucape": "J/kg"}, **SIZES)
    assert model.predict(table.tail(3))["status"].to_list() == ["ok", "missing", "missing"]
    assert model.predict(table.tail(1))["status"].to_list() == ["missing"]


def test_a_sentinel_is_no_class():
    assert read("x,y\n1,0\n2,1\n3,-999\n", target="y").classes == ["0", "1"]


def test_sizes_that_can_only_be_inches_are_refused(storms):
    inches = storms.with_columns(pl.col("size") / 25.4)
    with pytest.raises(InputError, match=r"--units.*size:in"):
        fit(inches, target="size", regression=True, output="m")
    fit(inches, output="m", units={"size": "in"}, **SIZES)
    with pytest.raises(InputError, match=r"--units.*size:in"):
        evaluate("m", inches, target="size")


def test_text_labels_have_no_order_until_classes_gives_one(table):
    frame, quick = as_frame(gaussian_cases([50, 30, 20])).drop("half"), {"target": "kind"}
    assert "rpss" not in fit(frame, output="m", family="lda", **quick)["manifest"]["scores"]
    found = evaluate("m", frame, resamples=100, **quick)
    assert "rpss" not in found["scores"]
    assert len(found["diagnosis"]) == 3
    assert "rpss" not in calibrate("m", frame, output="again", resamples=100, **quick)["scores"]
    for asks in ({"family": "ordinal"}, {"ordered": True}):
        with pytest.raises(InputError, match="--classes"):
            fit(frame, output="o", **asks, **quick)
    assert rpss(fit(frame, output="o", family="lda", classes=list("bac"), **quick))


def test_the_predictor_whose_gaps_remove_a_class_is_named(storms):
    table = storms.with_columns(damage=pl.when(pl.col("size") > 35).then(pl.col("x") * 2))
    with pytest.raises(InputError, match=r"class below_35 have gaps in damage .*--predictors"):
        fit(table, output="m", **SIZES)


@pytest.mark.parametrize(
    "words",
    [
        ["fit", "t.csv", *FLAGS, "--output", "new", "--out-of-fold", "t.csv"],
        ["fit", "t.csv", *FLAGS, "--output", "new", "--named-priors", "p.csv", "--html", "p.csv"],
        *(
            [command, "t.csv", *FLAGS, "--html", "t.csv"]
            for command in ("audit", "compare", "select")
        ),
        ["import", "m/model.onnx", "t.csv", *FLAGS, "--output", "m"],
        ["evaluate", "m", "t.csv", "--target", "size", "--html", "m/manifest.json"],
        ["calibrate", "m", "t.csv", "--target", "size", "--output", "m"],
        ["cases", "m", "--reports", "t.csv", "--output", "t.csv"],
        ["cases", "m", "--reports", ".", "--output", "p.csv"],
        ["cases", "m", "--reports", "t.csv", "--positions", "p.csv", "--output", "p.csv"],
    ],
)
def test_overwrite_never_replaces_an_input(storms, words):
    storms.write_csv("t.csv")
    Path("p.csv").write_text("name,below_35,above_35\nwet,0.5,0.5\n")
    Path("m").mkdir()
    for name in ("manifest.json", "model.onnx"):
        Path("m", name).write_text("{}")
    assert "would replace an input" in run(*words, "--overwrite", exit_code=2).stderr
