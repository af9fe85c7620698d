"""JSON, tables and Python give one answer."""

import io

import numpy as np
import polars as pl
import pytest

import hailodds
from hailodds import InputError
from hailodds.models.registry import local_model
from tests.verification.helpers import (
    CASE_KINDS,
    assert_same,
    from_file,
    from_json,
    request_of,
    verify,
)

DESIGN = {
    "weights": np.linspace(0.5, 2, 60).tolist(),
    "by": ["east", "west"] * 30,
    "blocks": [f"2011-05-{row // 3 + 1:02}" for row in range(60)],
}


def as_table(request):
    """The request's data as a frame, and its options as flags."""
    columns, flags = {}, {}
    for field, entry in request.items():
        if not isinstance(entry, list) or len(entry) != len(request["forecasts"]):
            flags[field] = ",".join(map(str, entry)) if isinstance(entry, list) else str(entry)
            continue
        if isinstance(entry[0], dict):
            columns |= pl.DataFrame(entry).drop("probabilities").to_dict()
            entry = [list(record["probabilities"].values()) for record in entry]
        cells = np.array(entry).reshape(len(entry), -1).T
        names = [f"{field}_{place}" for place in range(len(cells))]
        columns |= dict(zip(names, cells, strict=True))
        flags[field] = ",".join(names)
    return pl.DataFrame(columns), flags


@pytest.mark.parametrize("kind", CASE_KINDS)
def test_every_interface_gives_the_same_report(kind):
    request = request_of(kind, size=60) | DESIGN | {"resamples": 10}
    if kind == "prediction":
        request["reference"] = [0.5, 0.3, 0.2]
    expected = verify(**request)
    assert from_json(request) == expected
    frame, flags = as_table(request)
    for write in (frame.write_csv, frame.write_ipc_stream, frame.write_parquet):
        write(stream := io.BytesIO())
        assert_same(from_file(stream.getvalue(), **flags), expected)


@pytest.mark.parametrize("kind", CASE_KINDS)
def test_null_is_missing_in_json(kind):
    request = request_of(kind, size=20) | {"resamples": 0}
    request["forecasts"][0] = request["observations"][1] = request["reference"][2] = None
    report = from_json(request)
    assert report.n_dropped == 3
    assert report == verify(**request)


def test_a_refused_row_is_named_by_its_id():
    with pytest.raises(InputError, match="line 3, case '007', forecasts"):
        from_file("p,o,ID\n0.5,1,006\n50,0,007\n", kind="binary", forecasts="p", observations="o")


def test_a_frame_of_predictions_is_sent_to_data():
    with pytest.raises(InputError, match="forecasts: is a frame; pass it as data"):
        verify("prediction", pl.DataFrame({"p_coin": [1.0]}), [20])


def test_a_json_reply_gives_the_reports_table_of_scores():
    report = verify(**request_of("ensemble", size=20))
    reply = report.model_dump(mode="json")
    assert hailodds.scores_table(reply).equals(hailodds.scores_table(report))


def test_a_predict_reply_is_verified_unchanged():
    model = local_model(None)
    ranges = {
        each.name: (each.training_minimum, each.training_maximum)
        for each in model.manifest.predictors
    }
    cases = [
        {name: low + share * (high - low) for name, (low, high) in ranges.items()}
        for share in (0.3, 0.4, 0.5)
    ]
    cases.append(dict.fromkeys(ranges))
    reply = hailodds.predict(cases)
    request = {"kind": "prediction", "model": reply["model"], "forecasts": reply["forecasts"]}
    request |= {"observations": [25, 45, 70, 30], "resamples": 0}
    report = from_json(request)
    assert report == verify(**request)
    assert (report.classes, report.n, report.n_dropped) == (reply["classes"], 3, 1)
    mean_mm = np.mean([forecast["expected_size_mm"] for forecast in reply["forecasts"][:3]])
    assert report.scores["bias"].value == pytest.approx(mean_mm - 140 / 3)


@pytest.mark.parametrize(
    "text",
    [
        "no,yes\n2680,72\n23,28\n",
        "yes,no\n28,23\n72,2680\n",
        "observed,no,yes\nYes,23,28\nNo,2680,72\n",
    ],
)
def test_a_table_of_counts_may_be_in_any_order(text):
    assert from_file(text, kind="table", classes="no,yes").table == [[2680, 72], [23, 28]]


def test_headings_name_the_classes():
    text = "p_wet,p_dry,seen\n0.8,0.2,Wet\n0.3,0.7,dry\n"
    report = from_file(text, kind="multiclass", forecasts="p_wet,p_dry", observations="seen")
    assert (report.classes, report.table) == (["wet", "dry"], [[1, 0], [0, 1]])


def test_a_spreadsheets_spellings_are_read():
    text = "Rain;Chance\nyes;80 %\nNO;12,5%\nTRUE;NA\n0;-999\n"
    flags = {"units": "forecasts:percent", "missing": "-999", "reference": "0.5"}
    report = from_file(text, kind="binary", forecasts="chance", observations="rain", **flags)
    expected = verify("binary", [0.8, 0.125, None, None], [1, 0, 1, 0], reference=0.5)
    assert_same(report, expected, ignoring=("warnings", "conventions"))
    assert report.conventions.conversions == "forecasts from percent to fraction"


def test_several_columns_make_one_stratum():
    text = "site,hour,f,o\nA,0,1,2\nA,12,1,3\nB,0,1,5\nA,0,1,4\n"
    report = from_file(text, kind="continuous", forecasts="f", observations="o", by="site,hour")
    biases = {name: stratum.scores["bias"].value for name, stratum in report.strata.items()}
    assert biases == {"A 0": -2, "A 12": -2, "B 0": -4}


def test_a_fixed_label_may_be_the_reference():
    flags = {"kind": "categorical", "forecasts": "f", "observations": "o", "reference": "dry"}
    report = from_file("f,o\nwet,wet\ndry,dry\ndry,dry\nwet,dry\n", **flags)
    assert report.reference_scores["accuracy"].value == 0.75


TEXT = "p_none,p_light,p_heavy,seen\n0.6,0.3,0.1,none\n\n0.1,0.1,0.3,heavy\n"
FLAGS = {"kind": "multiclass", "forecasts": "p_none,p_light,p_heavy", "observations": "seen"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (FLAGS, "line 4, forecasts: the probabilities sum to 0.5"),
        (FLAGS | {"observations": "obs"}, "obs"),
        (FLAGS | {"classes": "none,heavy"}, "names 3 columns for 2 classes"),
        (FLAGS | {"kind": "binary"}, "must name one column"),
        ({"kind": "binary", "forecasts": "p_none"}, "observations: is required"),
        ({"kind": "table"}, "classes: is required"),
        ({"kind": "table", "classes": "p_none,p_light"}, "no column labels the rows"),
        ({"kind": "table", "by": "seen"}, "by: does not apply"),
    ],
)
def test_a_tables_refusals(flags, message):
    with pytest.raises(InputError, match=message):
        from_file(TEXT, **flags)
