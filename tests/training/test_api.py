"""`hailodds_training.fit`, and what a bundle keeps of its cases."""

import json
import pydoc
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import polars as pl
import pytest

import hailodds
import hailodds_training
from hailodds_training import options as option_models
from tests.training.helpers import as_frame, fit, gaussian_cases, manifest_in, run, served

LDA = {"target": "kind", "family": "lda"}
WET = {"a": 0.1, "b": 0.2, "c": 0.7}


@pytest.fixture
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return as_frame(gaussian_cases([50, 30, 20]), id=[f"case {row}" for row in range(100)])


def test_frames_and_files_give_the_commands_reply(frame):
    frame.write_csv("cases.csv")
    flags = ("--target=kind", "--family=lda", "--group=half", "--output=command/m", "--json")
    expected = json.loads(run("fit", "cases.csv", *flags).stdout)
    pandas = pd.DataFrame(frame.to_dict(as_series=False), index=np.arange(100)[::-1])
    for number, table in enumerate([frame, pandas, Path("cases.csv")]):
        assert fit(table, f"{number}/m", **LDA) == expected


def test_the_bundle_keeps_deciles_and_as_many_cases_as_allowed(frame):
    fit(frame, "some", analogs=True, reference_cases=30, **LDA)
    manifest = manifest_in("some")
    deciles = np.quantile(frame["x"], np.arange(1, 10) / 10)
    assert manifest["predictor_deciles"]["x"]["edges"] == pytest.approx(deciles, rel=1e-5)
    forecasts = served("some", ["x", "y"], frame["x", "y"].to_numpy())
    median = manifest["forecast_deciles"]["p_a"]["edges"][4]
    assert median == pytest.approx(np.median(forecasts[:, 0]), rel=1e-5)
    kept = manifest["reference_cases"]
    rows = {
        (n, *row, k) for n, row, k in zip(kept["ids"], kept["values"], kept["labels"], strict=True)
    }
    assert len(rows) == 30
    assert rows < set(frame["id", "x", "y", "kind"].rows())

    fit(frame, "none", reference_cases=0, **LDA)
    manifest = manifest_in("none")
    assert (manifest["reference_cases"], manifest["credit"]) == (None, "")
    assert manifest["example"] == pytest.approx({name: frame[name].median() for name in "xy"})


def test_named_priors_come_from_a_table_or_a_mapping(frame):
    Path("priors.csv").write_text("Name;c;b;a;source\nwet;0,7;0,2;0,1;Our log\nNA;0,2;0,3;0,5;\n")
    named = fit(frame, "out", named_priors="priors.csv", **LDA)["manifest"]["named_priors"]
    assert named["wet"] == {"shares": WET, "source": "Our log"}
    assert list(named) == ["wet", "NA"]
    fit(frame, "out", named_priors={"wet": WET}, overwrite=True, **LDA)
    by_name, by_shares = (served("out", "xy", np.ones((1, 2)), priors=p) for p in ("wet", WET))
    assert by_name == pytest.approx(by_shares)


def test_a_class_named_significant_keeps_its_own_column(frame):
    sizes = frame.with_columns(size=40 + 8 * pl.col("x"))
    options = {
        "target": "size",
        "edges": [45],
        "classes": ["small", "significant"],
        "family": "lda",
    }
    assert "p_class_significant" in fit(sizes, "out", out_of_fold="f.csv", **options)["notes"][-1]
    for table in (pl.read_csv("f.csv"), hailodds.predict(frame, model="out")):
        assert (table["p_small"] + table["p_class_significant"]).to_numpy() == pytest.approx(1)
        assert (table["p_significant"] < table["p_class_significant"]).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"famly": "lda"}, "did you mean 'family'"),
        ({"named_priors": {"local": WET}}, "--named-priors: the name 'local' must differ"),
        ({"named_priors": {"wet": WET | {"a": 0.5}}}, "--named-priors: 'wet': must sum to 1"),
        ({"named_priors": {"wet": {"a": 1}}}, "must name exactly the classes a, b, c"),
        ({"named_priors": {"wet": 0.5}}, "--named-priors: wet: .*dictionary"),
        ({"classes": ["a", "b", "c", "C"]}, "c, C would head the same column"),
        ({"out_of_fold": "folds.doc"}, "--out-of-fold: must end in one of .csv"),
        ({"out_of_fold": "same.csv", "html": "same.csv"}, "each have their own path"),
        ({"html": "f.html", "importance_groups": {"z": "g"}}, "'z' is not a predictor"),
        ({"sheet": "first"}, "sheet: applies only to a workbook"),
    ],
)
def test_a_mistake_is_named_and_the_old_bundle_is_unharmed(options, message, frame):
    Path("out").mkdir()
    Path("out/manifest.json").write_text(old := '{"predictors": "as it was"}')
    with pytest.raises(hailodds.InputError, match=message):
        fit(frame, "out", overwrite=True, **LDA | options)
    assert [path.read_text() for path in Path().rglob("*.*")] == [old]


@pytest.mark.parametrize("name", hailodds_training.__all__)
def test_help_and_editors_show_every_flag_as_a_typed_keyword(name):
    function = getattr(hailodds_training, name)
    model = getattr(option_models, f"{name.title().replace('Audit', 'Table')}Options")
    signature, _, text = pydoc.render_doc(function, renderer=pydoc.plaintext).partition(") -> ")
    for option, field in model.model_fields.items():
        assert f" {option}: " in signature
        assert f" {option}: {field.description}" in text
    (keywords,) = get_args(function.__annotations__["keywords"])
    assert keywords.__annotations__.keys() == model.model_fields.keys()


def test_an_array_is_no_table(frame):
    with pytest.raises(hailodds.InputError, match="a pandas or polars frame, not a ndarray"):
        hailodds_training.fit(frame.to_numpy(), output="out", **LDA)
