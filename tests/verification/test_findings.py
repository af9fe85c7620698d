"""Numbers that are not data, and units that cannot be. Expected values are worked by hand."""

import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from hailodds import InputError
from hailodds.cli.main import app
from tests.verification.helpers import from_file, from_json, request_of, verify

VALUES = {"kind": "continuous", "forecasts": "f", "observations": "o"}
TEXT = "f,o\n1,2\n-999,3\n4,3\n2,999\n-9999,1\n"


def test_sentinels_are_left_out_and_counted():
    report = from_file(TEXT, **VALUES)
    assert (report.n, report.n_dropped, report.scores["rmse"].value) == (2, 3, 1)
    assert "observations has 1 value of 999, left out as missing" in " ".join(report.warnings)


@pytest.mark.parametrize(
    ("kind", "forecasts", "observations"),
    [
        ("binary", [0.1, 0.9, -999], [0, 1, 1]),
        ("binary", [0.1, 0.9, 0.5], ["no", "yes", "999"]),
        ("categorical", [0, 1, 1], [0, 1, -999.0]),
        ("multiclass", [[1, 0], [0, 1], [0, 1]], [0, 1, -9999]),
        ("ensemble", [[1, -999], [2, 3], [-999, -999]], [1, 2, 3]),
    ],
)
def test_every_kind_leaves_out_sentinels(kind, forecasts, observations):
    report = verify(kind, forecasts, observations)
    assert (report.n, report.n_dropped, len(report.classes or "ab")) == (2, 1, 2)


def test_a_count_or_a_name_is_no_sentinel():
    assert verify("table", counts=[[999, 2], [3, 4]], classes=["a", "b"]).n == 1008
    assert list(verify("continuous", [1, 2], [1, 2], by=[1, 999]).strata) == ["1", "999"]
    assert verify("categorical", [1, 999], [1, 999], classes=["1", "999"]).n == 2


def test_an_empty_missing_keeps_every_number(tmp_path):
    (path := tmp_path / "a.csv").write_text(TEXT)
    flags = [f"--{name}={value}" for name, value in VALUES.items()]
    printed = CliRunner().invoke(app, ["verify", str(path), *flags, "--missing", "", "--json"])
    arrays = {"kind": "continuous", "forecasts": [1, -999], "observations": [1, 2], "missing": []}
    assert json.loads(printed.stdout)["n"] == from_file(TEXT, **VALUES, missing="").n == 5
    assert from_json(arrays).n == verify(**arrays).n == 2


@pytest.mark.parametrize(("rest", "n"), [([0, 20, 45, 60], 6), ([400, 900, 1500, 3000], 8)])
def test_chunks_give_the_verdict_of_the_whole_table(rest, n):
    """Alone, the first chunk would keep its 999, and the second would leave it out."""
    frames = [pd.DataFrame({"f": 1, "o": column}) for column in ([999], [0, 1, 999], rest)]
    for data in (frames, pd.concat(frames)):
        assert verify(**VALUES, data=data).n == n


@pytest.mark.parametrize(
    ("kind", "forecasts"), [("binary", [0.1, 0.9]), ("multiclass", [[0.9, 0.1], [0.2, 0.8]])]
)
def test_fractions_that_are_called_percent_are_refused(kind, forecasts):
    with pytest.raises(InputError, match="lies from 0 to 1; give forecasts:fraction"):
        verify(kind, forecasts, [0, 1], units={"forecasts": "percent"})


def test_a_quiet_day_among_percentages_is_not_refused():
    days = [pd.DataFrame({"f": chances, "o": 0}) for chances in ([0, 1], [0, 30])]
    report = verify("binary", "f", "o", data=days, units="forecasts:percent")
    assert report.scores["brier"].value == pytest.approx((0.01**2 + 0.3**2) / 4)


def test_hail_in_inches_is_refused_until_its_unit_is_given():
    request = request_of("prediction")
    inches = request | {"observations": np.divide(request["observations"], 25.4)}
    with pytest.raises(InputError, match="pass units=observations:in"):
        verify(**inches)
    report = verify(**inches, units="observations:in")
    assert report.scores["bias"].value == pytest.approx(verify(**request).scores["bias"].value)
    assert report.conventions.conversions == "observations from in to mm"
