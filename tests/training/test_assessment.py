"""`evaluate` and `calibrate`, on made-up outcomes whose true probabilities are known."""

import json
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

import hailodds
from hailodds.models.registry import local_model
from hailodds_training import calibrate, evaluate, fit, sars
from tests.cases import ROOT
from tests.training.helpers import run, served

NINE = local_model("sars-lda").predictor_names
QUICK = {"target": "size_mm", "resamples": 100}
SIZES_MM = np.array([[20, 25], [40, 52], [70, 100]])


@pytest.fixture(scope="module")
def soundings():
    """SARS's predictors, changed a little so that they are not the training cases."""
    table = pl.read_csv(sars.TABLE.read_bytes()).select(*NINE, "ship", "day")
    return table.with_columns(pl.col("mucape") + 1)


def made_up(soundings, slope=1.0, shifts=(0, 0, 0), seed=0):
    """Outcomes drawn from sars-lda's probabilities, after a known distortion; and the truth."""
    issued = served("sars-lda", NINE, soundings.select(NINE).to_numpy())
    truth = softmax(slope * np.log(issued) + shifts, axis=1)
    generator = np.random.default_rng(seed)
    labels = generator.multinomial(1, truth).argmax(axis=1)
    sizes_mm = SIZES_MM[labels, (generator.random(len(labels)) < 0.2).astype(int)]
    kinds = np.array(sars.CLASSES)[labels]
    return soundings.with_columns(size_mm=sizes_mm, kind=kinds), truth


@pytest.fixture(scope="module")
def blunter(soundings):
    return made_up(soundings, slope=0.5, shifts=(0, 0.5, 1.2))


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def troubles(found):
    return {each["topic"] for each in found["diagnosis"] if each["trouble"]}


def test_scores_are_those_of_the_served_forecasts(blunter):
    table, _ = blunter
    found = evaluate("sars-lda", table, **QUICK)
    observed = table["size_mm"].to_numpy()
    below = observed[:, np.newaxis] < sars.EDGES_MM
    forecasts = hailodds.predict(table.select(NINE), model="sars-lda")
    rps = ((forecasts.select("p_coin", "p_golf_ball").to_numpy().cumsum(1) - below) ** 2).mean()
    expected = {
        "rpss": 1 - rps / below.var(axis=0).mean(),
        "size_bias_mm": forecasts["expected_size_mm"].mean() - observed.mean(),
        "significant_auc": roc_auc_score(observed > 50.8, forecasts["p_significant"]),
    }
    assert {name: found["scores"][name]["value"] for name in expected} == pytest.approx(expected)
    ship_auc = found["ship"]["scores"]["significant_auc"]["value"]
    assert ship_auc == pytest.approx(roc_auc_score(observed > 50.8, table["ship"]))
    assert (found["n"], found["n_groups"]) == (1148, 802)


@pytest.mark.parametrize(
    ("distortion", "expected"),
    [
        ({}, set()),
        ({"shifts": (0, 0.7, 1.5)}, {"priors"}),
        ({"slope": 0.4, "shifts": (0.45, 0.1, 0)}, {"sharpness", "discrimination"}),
        ({"slope": 0}, {"priors", "sharpness", "discrimination"}),
    ],
)
def test_the_diagnosis_names_the_distortion_that_was_made(soundings, distortion, expected):
    table, _ = made_up(soundings, **distortion)
    found = evaluate("sars-lda", table, target="kind", resamples=100)
    assert troubles(found) == expected
    slope = found["scores"]["calibration_slope"]
    assert slope["low"] < distortion.get("slope", 1) < slope["high"]


def test_the_remedies_work_as_printed(blunter):
    blunter[0].rename({"size_mm": "largest stone"}).write_csv("my cases.csv")
    flags = ["my cases.csv", "--target", "largest stone", "--resamples", 100, "--json"]
    found = json.loads(run("evaluate", "sars-lda", *flags).stdout)
    of_priors, of_sharpness, _ = (each["remedy"] for each in found["diagnosis"])
    priors = shlex.split(of_priors)[-1]
    mended = json.loads(run("evaluate", "sars-lda", *flags, "--priors", priors).stdout)
    assert mended["scores"]["rpss"] == found["with_own_priors"]["rpss"]
    run(*shlex.split(of_sharpness)[1:], "--resamples", 100)
    stated = local_model("calibrated").manifest.scores["rpss"].value
    assert stated == pytest.approx(found["recalibrated"]["rpss"]["value"], abs=1e-4)
    again = json.loads(run("evaluate", "calibrated", *flags).stdout)
    assert not troubles(again)
    assert (
        "calibrated was fitted to 1,148 of these 1,148 cases, which flatters it" in again["notes"]
    )


def test_150_cases_recover_most_of_the_truth(blunter):
    table, truth = blunter
    calibrate("sars-lda", table.sample(150, seed=0), output="new", **QUICK)
    values = table.select(NINE).to_numpy()
    before, after = (abs(served(name, NINE, values) - truth).mean() for name in ("sars-lda", "new"))
    assert after < before / 3  # the class shares of 150 cases alone are out by about 0.03
    sizes_mm = hailodds.predict(table.select(NINE), model="new")["expected_size_mm"].to_numpy()
    assert (sizes_mm - truth @ SIZES_MM @ [0.8, 0.2]).mean() == pytest.approx(0, abs=3)


def test_a_recalibrated_bundle_can_be_recalibrated(blunter):
    first = calibrate("sars-lda", blunter[0], output="once", reference_cases=0, **QUICK)
    second = calibrate("once", blunter[0], output="twice", **QUICK)
    assert (first["slope"], second["slope"]) == pytest.approx((0.5, 1), abs=0.08)
    manifest = local_model("once").manifest
    assert (manifest.reference_cases, manifest.independent_scores) == (None, [])


def test_the_stated_skill_holds_each_day_out(soundings):
    """Ten days of one class each: a recalibration that had seen the day would show skill."""
    day = np.arange(len(soundings)) % 10
    table = soundings.with_columns(day=day, kind=np.array(sars.CLASSES)[day % 3])
    found = calibrate("sars-lda", table, output="new", target="kind", resamples=100)
    assert found["scores"]["rpss"]["value"] < -0.15


def test_the_month_stays_in_force_through_a_recalibration(blunter):
    months = np.arange(len(blunter[0])) % 12 + 1
    times = [f"2020-{month:02}-15" for month in months]
    table = blunter[0].with_columns(latitude=36, longitude=-98, time=pl.Series(times))
    calibrate("sars-supercell", table, output="new", **QUICK)
    forecasts = hailodds.predict(table.drop("size_mm"), model="new")
    assert forecasts["p_baseball"].mean() == pytest.approx(
        (table["size_mm"] > 60).mean(), abs=0.002
    )
    in_may, in_october = (forecasts.filter(months == m)["p_baseball"].mean() for m in (5, 10))
    assert in_may > in_october + 0.1


def test_units_and_gaps_are_taken_as_the_service_takes_them(blunter):
    table = blunter[0].head(200)
    other = table.with_columns(pl.col("size_mm") / 25.4, pl.col("shear_0_6km") * 3600 / 1852)
    other = pl.concat([other, other.head(1).with_columns(mucape=-999.0)])
    units = {"size_mm": "in", "shear_0_6km": "kt"}
    found = evaluate("sars-lda", other, units=units, missing=-999, **QUICK)
    expected = evaluate("sars-lda", table, **QUICK)["scores"]["size_rmse_mm"]
    assert found["scores"]["size_rmse_mm"] == pytest.approx(expected)
    assert "left out 1 case with a missing value: mucape (1)" in found["notes"]


def test_the_page_has_the_diagnosis_and_diagrams_and_keeps_names_as_text(blunter):
    blunter[0].head(200).write_csv("<b>.csv")
    flags = ("--target", "size_mm", "--resamples", 100, "--html", "report.html")
    assert "Priors: trouble" in run("evaluate", "sars-lda", "<b>.csv", *flags).stdout
    page = Path("report.html").read_text()
    for shown in ("too sharp", "Attributes diagram", "Discrimination diagram", "&lt;b&gt;.csv"):
        assert shown in page
    assert "<b>" not in page


def test_a_bundle_of_format_1_is_recalibrated_into_the_present_format():
    old = local_model(str(ROOT / "tests/fixtures/bundles/v1-labels")).manifest
    generator = np.random.default_rng(0)
    columns = {
        p.name: generator.uniform(p.training_minimum, p.training_maximum, 90)
        for p in old.predictors
    }
    table = pl.DataFrame(columns | {"kind": generator.choice(old.classes, 90)})
    calibrate(
        ROOT / "tests/fixtures/bundles/v1-labels", table, output="new", target="kind", resamples=100
    )
    assert local_model("new").manifest.format_version == 3
    assert served("new", list(columns), table.drop("kind").to_numpy()).std(axis=0).max() < 0.1


@pytest.mark.parametrize(
    ("options", "score"),
    [
        ({"target": "size_mm", "regression": True}, "size_rmse_mm"),
        ({"target": "big,huge", "multilabel": True, "family": "logistic"}, "auc_big"),
    ],
)
def test_other_tasks_are_scored_but_not_recalibrated(blunter, options, score):
    size = pl.col("size_mm")
    table = blunter[0].with_columns(big=(size > 35).cast(int), huge=(size > 60).cast(int))
    stated = fit(table.head(600), output="own", predictors=NINE, **options)["manifest"]["scores"]
    found = evaluate("own", table.tail(500), target=options["target"], resamples=100)
    assert found["scores"][score]["value"] == pytest.approx(stated[score]["value"], rel=0.15)
    with pytest.raises(hailodds.InputError, match="cannot be recalibrated"):
        calibrate("own", table, output="new", target=options["target"])


@pytest.mark.parametrize("command", ["evaluate", "calibrate"])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (pl.col("size_mm") / 25.4, "--units: the largest size_mm is 3.9"),
        (pl.col("size_mm") / 10, "every case is of one class, coin"),
        (pl.col("t500") + 273.15, "line 2, t500"),
        (pl.lit(None).alias("mucape"), "every case has a missing value"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(blunter, command, change, message):
    blunter[0].with_columns(change).write_csv("cases.csv")
    flags = [
        "--target",
        "size_mm",
        "--html",
        "a.html",
        *["--output", "b"] * (command == "calibrate"),
    ]
    assert message in run(command, "sars-lda", "cases.csv", *flags, exit_code=2).stderr
    assert [path.name for path in Path().iterdir()] == ["cases.csv"]


def test_a_class_too_rare_to_recalibrate_can_still_be_evaluated(blunter):
    table = blunter[0].filter(pl.col("kind") != "coin").head(200)
    assert "priors" in troubles(evaluate("sars-lda", table, **QUICK))
    with pytest.raises(hailodds.InputError, match="class coin has 0 cases"):
        calibrate("sars-lda", table, output="new", **QUICK)


def test_local_priors_need_places(blunter):
    with pytest.raises(hailodds.InputError, match="need the columns latitude, longitude and time"):
        evaluate("sars-lda", blunter[0], priors="local", **QUICK)


def test_naming_the_default_priors_changes_no_score(blunter):
    times = pl.Series([f"2020-{month % 12 + 1:02}-15" for month in range(200)])
    table = blunter[0].head(200).drop("ship").with_columns(latitude=36, longitude=-98, time=times)
    unnamed, named = (evaluate("sars-supercell", table, priors=p, **QUICK) for p in (None, "local"))
    assert named["recalibrated"] == unnamed["recalibrated"]
