"""`hailodds-train audit` and `compare`."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import f1_score, log_loss, roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from hailodds_training.crossval import assign_folds
from tests.training.helpers import read, run

UNTIDY = """x,twice,flat,kind
,0,1,<b>$a$
1,2,1,<b>$a$
2,4,1,<b>$a$
3,6,1,<b>$a$
4,8,1,<b>$a$
99,198,1,<b>$a$
5,10,1,[red]
7,14,1,[red]
"""


def test_audit_finds_what_was_planted(table):
    table.write_text(UNTIDY)
    found = json.loads(run("audit", table, "--target=kind", "--json").stdout)
    assert found["class_counts"] == {"<b>$a$": 5, "[red]": 2}
    assert (found["missing"], found["constant"]) == ({"x": 1}, ["flat"])
    assert found["collinear"] == [["x", "twice"]]
    assert found["outliers"][0] == {"case": 6, "label": "<b>$a$", "predictor": "x", "value": 99}
    assert found["predictors"]["x"]["histogram"]["counts"]["<b>$a$"] == [4, *[0] * 18, 1]
    assert found["correlations"]["[red]"][0] == [pytest.approx(1), pytest.approx(1), None]


def test_labels_stay_text_and_a_report_is_not_overwritten(table):
    table.write_text(UNTIDY)
    assert "[red]" in run("audit", table, "--target=kind", "--html=audit.html").stdout
    page = Path("audit.html").read_text()
    assert "&lt;b&gt;$a$" in page
    assert "<b>$a$" not in page
    assert "exists" in run("audit", table, "--target=kind", "--html=audit.html", exit_code=2).stderr


def test_compare_agrees_with_scikit_learn_on_the_same_folds(table):
    flags = ("--target=kind", "--families=knn,lda", "--no-ordered", "--resamples=50", "--json")
    reply = json.loads(run("compare", table, *flags).stdout)
    data = read(table.read_text(), target="kind")
    expected = cross_val_predict(
        LinearDiscriminantAnalysis(solver="lsqr"),
        data.values,
        data.labels,
        cv=PredefinedSplit(assign_folds(data, seed=0)),
        method="predict_proba",
    )
    assert (reply["best"], reply["ranked_by"]) == ("lda", "log_score")
    lda = {name: each["value"] for name, each in reply["methods"]["lda"]["scores"].items()}
    assert "rpss" not in lda
    assert lda["log_score"] == pytest.approx(log_loss(data.labels, expected))
    assert lda["auc_b"] == pytest.approx(roc_auc_score(data.labels == 1, expected[:, 1]))
    assert lda["f1_macro"] == pytest.approx(
        f1_score(data.labels, expected.argmax(1), average="macro")
    )
    worse = reply["methods"]["climatology"]["differences"]["log_score"]
    entropy = -(data.frequencies @ np.log(data.frequencies))
    assert 0 < worse["low"] < worse["value"] == pytest.approx(entropy - lda["log_score"])


def test_a_family_that_cannot_be_fitted_is_left_out_with_its_reason(table):
    flags = ("--target=kind", "--families=knn,lda", "--neighbours=95", "--resamples=20")
    printed = run("compare", table, *flags, "--html=compare.html").stdout
    for text in (printed, Path("compare.html").read_text()):
        assert "left out knn: in training fold 1: --neighbours: must be below the 90" in text
        assert "Paired: minus lda" in text


def test_on_sars_todays_guidance_is_compared_too():
    reply = json.loads(run("compare", "sars", "--families=lda", "--resamples=20", "--json").stdout)
    scores = {name: each["scores"] for name, each in reply["methods"].items()}
    # Measured independently, from SPC's own columns.
    assert scores["calibrated SHIP"]["rpss"]["value"] == pytest.approx(0.388, abs=0.005)
    assert scores["calibrated SHIP"]["size_rmse_mm"]["value"] == pytest.approx(20.0, abs=0.1)
    assert scores["SARS analogs"]["significant_brier"]["value"] == pytest.approx(0.131, abs=0.006)
    assert scores["MODELb"]["size_rmse_mm"]["value"] == pytest.approx(24.7, abs=0.05)
    assert scores["climatology"]["size_rmse_mm"]["value"] == pytest.approx(27.0, abs=0.05)
    assert reply["best"] == "calibrated SHIP"
    gap = reply["methods"]["lda"]["differences"]["rpss"]
    assert scores["lda"]["rpss"]["value"] == pytest.approx(0.349, abs=0.005)
    expected = scores["lda"]["rpss"]["value"] - scores["calibrated SHIP"]["rpss"]["value"]
    assert gap["low"] < gap["value"] == pytest.approx(expected)
    assert reply["notes"] == ["MODELb is scored, and paired, on the 1,113 cases it has"]
