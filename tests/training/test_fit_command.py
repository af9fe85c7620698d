"""`hailodds-train fit`, and the bundles that it writes."""

import json
import os
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest

import hailodds
from hailodds_training import entry, sars, scoring
from hailodds_training.families import Softmax
from hailodds_training.model import fit_model
from hailodds_training.options import FAMILIES, Recipe
from tests.training.helpers import (
    as_frame,
    gaussian_cases,
    manifest_in,
    run,
    served,
    unexplained_mm,
)

LDA = ("--target", "kind", "--family", "lda")
QUICK = {
    "mlp": {"seeds": 1},
    "ordinal": {"seeds": 1},
    "forest": {"trees": 5},
    "boosting": {"trees": 5},
}


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize("family", [name for name in FAMILIES if name != "cnn"])  # see test_cnn
def test_every_family_is_served_with_its_priors_and_explained(family, table):
    settings = QUICK.get(family, {})
    flags = [f"--{name}={value}" for name, value in settings.items()]
    data = gaussian_cases([50, 30, 20])
    frame = as_frame(data, size=20 + 25 * data.labels + np.arange(100) % 7)
    frame.write_csv(table)
    flags += ["--target=size", "--edges=35,60", "--classes=a,b,c", "--group=half"]
    run("fit", table, f"--family={family}", *flags, "--priors=a:0.1,b:0.3,c:0.6", "--output=out")
    posteriors = fit_model(data, family, Recipe(**settings)).outputs(data.values)[0]
    weighted = posteriors * [0.1 / 0.5, 0.3 / 0.3, 0.6 / 0.2]
    expected = weighted / weighted.sum(axis=1, keepdims=True)
    assert served("out", data.predictors, data.values) == pytest.approx(expected, abs=1e-4)
    assert unexplained_mm("out", frame["x", "y"].to_dicts()[::20]) < 0.01


def test_the_same_seed_gives_the_same_bytes_in_another_process(table, monkeypatch):
    monkeypatch.setattr(scoring, "verify", hailodds.verify)  # as the other process has it
    flags = ["fit", str(table), "--target=kind", "--family=forest", "--trees=5", "--balance"]
    run(*flags, "--output=first/model")
    run(*flags, "--output=other/model", "--seed=1")
    command = [sys.executable, "-c", "from hailodds_training.entry import main; main()"]
    environment = os.environ | {"PYTHONHASHSEED": "7", "OMP_NUM_THREADS": "2"}
    subprocess.run([*command, *flags, "--output=again/model"], check=True, env=environment)
    assert contents("first/model") == contents("again/model")
    assert contents("first/model")["model.onnx"] != contents("other/model")["model.onnx"]


def test_a_graph_that_differs_from_the_model_writes_nothing(table, monkeypatch):
    def slightly_wrong(self, graph, features):
        logits = graph.add("Gemm", features, *self.logits, alpha=1.002)
        return graph.add("Softmax", logits, axis=1)

    monkeypatch.setattr(Softmax, "compile", slightly_wrong)
    assert "nothing was written" in run("fit", table, *LDA, "--output=out", exit_code=2).stderr
    assert list(table.parent.iterdir()) == [table]


def test_only_a_bundle_is_overwritten_and_only_when_asked(table):
    run("fit", table, *LDA, "--output=out")
    before = contents("out")
    assert "--overwrite" in run("fit", table, *LDA, "--output=out", exit_code=2).stderr
    run("fit", table, *LDA, "--output=out", "--overwrite", "--balance")
    assert contents("out") != before
    Path("out/thesis.txt").write_text("years of work")
    for target in ("out", ".", table):
        refusal = run("fit", table, *LDA, "--output", target, "--overwrite", exit_code=2)
        assert any(why in refusal.stderr for why in ("did not write", "replace an input"))
    assert Path("out/thesis.txt").read_text() == "years of work"


def test_reports(table):
    printed = run("fit", table, *LDA, "--output=out", "--html=fit.html").stdout
    reply = json.loads(run("fit", table, *LDA, "--output=out", "--overwrite", "--json").stdout)
    manifest = manifest_in("out")
    assert len(manifest.pop("reference_cases")["values"]) == 16
    assert reply["manifest"] == manifest
    assert reply["discriminants"][0]["prior"] == pytest.approx(2 * np.log(30 / 50))
    for text in (printed, Path("fit.html").read_text()):
        assert "-1.02165" in text
        assert "taken to have no order" in text


def test_a_bundle_reads_soundings_once_its_units_are_stated(table):
    table.write_bytes(sars.TABLE.read_bytes())
    flags = (
        "fit",
        table,
        "--target=size_mm",
        "--edges=50.8",
        "--predictors=mucape",
        "--family=lda",
    )
    assert "state the --units of mucape" in run(*flags, "--output=bare").stdout
    assert "--units" not in run(*flags, "--units=mucape:J/kg", "--output=out").stdout
    sounding = str(files("hailodds_models") / "example_sounding.txt")
    forecast = hailodds.predict_sounding(sounding, model="out")["forecasts"][0]
    assert forecast["p_significant"] == pytest.approx(forecast["probabilities"]["above_50.8"])
    with pytest.raises(hailodds.InputError, match="mucape"):
        hailodds.predict_sounding(sounding, model="bare")


def test_a_dropped_predictor_is_not_asked_of_callers(table):
    header, *rows = table.read_text().splitlines()
    table.write_text("\n".join([f"{header},flat", *(f"{row},1" for row in rows)]))
    assert "removed flat, which is constant" in run("fit", table, *LDA, "--output=out").stdout
    forecast = hailodds.predict([{"x": 0, "y": 10}], model="out")["forecasts"][0]
    assert forecast["most_likely"] == "a"
    assert "expected_size_mm" not in forecast


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "--target: is required"),
        ([*LDA, "--hidden=8"], "--hidden: applies only to mlp"),
        ([*LDA, "--priors=a:0.5,b:0.5"], "must name exactly the classes a, b, c"),
        ([*LDA, "--edges=1,2", "--classes=a,b"], "--edges makes 3 classes"),
        ([*LDA, "--group=kind"], "in training fold 1: class a has 0 cases"),
        (["--target=kind", "--family=tree"], "'lda', 'qda'"),
    ],
)
def test_mistakes_get_a_line_and_no_bundle(flags, message, table):
    assert message in run("fit", table, *flags, "--output=out", exit_code=2).stderr
    assert not Path("out").exists()


def test_a_missing_extra_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "skl2onnx", None)
    with pytest.raises(SystemExit, match=r"needs hailodds\[train\].*pip install '\.\[train\]'"):
        entry.main()
