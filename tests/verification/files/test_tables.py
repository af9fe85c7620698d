"""However cases are laid out in tables and files, they get the scores of the plain arrays."""

import gzip

import numpy as np
import polars as pl
import pytest

import hailodds
from hailodds import InputError
from tests.verification.files.samples import as_files, assert_same_scores, season, verify
from tests.verification.helpers import from_file, from_json, values

SEASON = season()
KEYS = ["day", "station"]
VALUES = {"kind": "continuous", "forecasts": "good", "observations": "obs"}
REQUESTS = {
    "continuous": VALUES | {"threshold": 25, "reference": "poor", "by": "station"},
    "binary": {"kind": "binary", "forecasts": "p", "observations": "obs", "threshold": 25},
    "categorical": {"kind": "categorical", "forecasts": "said", "observations": "seen"},
    "multiclass": {"kind": "multiclass", "forecasts": "p_*", "observations": "seen"},
    "ensemble": {"kind": "ensemble", "forecasts": "m*", "observations": "obs", "blocks": "day"},
    "systems": {"kind": "continuous", "systems": ["good", "poor"], "observations": "obs"},
}
LONG = SEASON.unpivot(["good", "poor"], index=[*KEYS, "obs"], variable_name="model")
BY_MODEL = {"kind": "continuous", "forecasts": "value", "systems": "model", "observations": "obs"}


@pytest.fixture(scope="module")
def fifty_files(tmp_path_factory):
    return as_files(SEASON.iter_slices(4), tmp_path_factory.mktemp("season"))


@pytest.fixture
def many_parts(monkeypatch):
    monkeypatch.setattr("hailodds.verification.files.joins.PART_BYTES", 3_000)


@pytest.mark.parametrize("request_", REQUESTS.values(), ids=REQUESTS)
def test_fifty_files_give_the_single_tables_scores(fifty_files, request_):
    assert len(fifty_files) == 50
    assert_same_scores(verify(fifty_files, **request_), verify(SEASON, **request_))


def test_columns_of_a_frame_give_the_scores_of_its_arrays():
    import pandas as pd

    arrays = {
        "forecasts": SEASON.select("m1", "m2", "m3").to_numpy(),
        "observations": SEASON["obs"],
    }
    expected = hailodds.verify(kind="ensemble", resamples=0, **arrays)
    for frame in (SEASON, pd.DataFrame(SEASON.to_dicts())):
        report = verify(frame, kind="ensemble", forecasts=["m1", "m2", "m3"], observations="obs")
        assert_same_scores(report, expected)


def test_a_named_pandas_index_serves_as_columns():
    import pandas as pd

    frame = pd.DataFrame(SEASON.to_dicts()).set_index(KEYS)
    report = verify(frame[["good"]], against=frame[["obs"]], on=KEYS, by="station", **VALUES)
    assert_same_scores(report, verify(SEASON, by="station", **VALUES))


def test_a_pattern_keeps_the_first_files_order_of_columns(tmp_path):
    frame = SEASON.select("obs", q_low=pl.col("good") - 3, q_high=pl.col("good") + 5)
    files = as_files([frame[:99], frame[99:].select("q_high", "obs", "q_low")], tmp_path)
    names = {"kind": "quantile", "forecasts": "q_*", "observations": "obs", "levels": [0.1, 0.9]}
    assert_same_scores(verify(files, **names), verify(frame, **names))


def test_patterns_alone_find_the_header():
    content = "Hazards\np_a,p_b,o_a,o_b\n0.8,0.1,1,0\n"
    report = from_file(content, kind="multilabel", forecasts="p_*", observations="o_*")
    assert report.events["o_a"].scores["brier"].value == pytest.approx(0.2**2)


def test_systems_in_json_and_in_wide_and_long_tables(tmp_path, many_parts):
    systems = {name: SEASON[name].to_list() for name in ("good", "poor")}
    request = {"kind": "continuous", "observations": SEASON["obs"].to_list(), "resamples": 0}
    expected = from_json(request | {"systems": systems})
    assert [entry.system for entry in expected.ranking] == ["good", "poor"]
    assert_same_scores(verify(SEASON, **REQUESTS["systems"]), expected)
    assert_same_scores(verify(LONG.sample(fraction=1, shuffle=True, seed=0), **BY_MODEL), expected)
    assert_same_scores(verify(as_files(LONG.partition_by("model"), tmp_path), **BY_MODEL), expected)


def test_systems_of_a_long_table_are_scored_on_common_cases():
    report = verify(LONG.slice(3), **BY_MODEL)
    assert (report.n, report.n_dropped) == (197, 3)


def test_a_system_of_a_long_table_can_be_the_reference():
    report = verify(LONG, **BY_MODEL, reference="poor").systems["good"]
    expected = verify(SEASON, **VALUES, reference="poor")
    assert values(report.differences) == pytest.approx(values(expected.differences))


def test_each_pattern_is_a_system_of_rows():
    frame = SEASON.select("obs", a_1="m1", a_2="m2", b_1="m3", b_2="poor")
    report = verify(frame, kind="ensemble", systems=["a_*", "b_*"], observations="obs")
    alone = verify(frame, kind="ensemble", forecasts=["b_1", "b_2"], observations="obs")
    assert report.systems["b"].scores["crps"].value == pytest.approx(alone.scores["crps"].value)


def test_levels_come_from_a_long_table_in_any_order_and_spelling():
    content = "day,level,q,obs\n1,0.9,6,5\n1,0.10,2,5\n2,0.1,3,1\n2,0.90,4,1\n3,,,7\n"
    report = from_file(content, kind="quantile", forecasts="q", observations="obs", across="level")
    # By hand: the losses are 0.1 × 3, 0.1 × 1, 0.9 × 2 and 0.1 × 3.
    assert report.scores["pinball"].value == pytest.approx(2.5 / 4)
    assert "left out 1 row with an empty cell among level: line 6" in report.warnings


def test_classes_come_from_a_long_table():
    long = SEASON.unpivot(["p_low", "p_mid", "p_high"], index=[*KEYS, "seen"])
    long = long.with_columns(pl.col("variable").str.strip_prefix("p_"))
    names = {"forecasts": "value", "across": "variable", "observations": "seen"}
    report = verify(long, kind="multiclass", classes=["low", "mid", "high"], **names)
    assert_same_scores(report, verify(SEASON, **REQUESTS["multiclass"]))
    with pytest.raises(InputError, match="classes: is required, to give the order"):
        verify(long, kind="multiclass", **names)


def test_published_wis_from_a_long_table(shared_data):
    """As scoringutils gives them for its example."""
    report = verify(
        shared_data / "verification/scoringutils_example_quantile.csv.gz",
        kind="quantile",
        forecasts="predicted",
        across="quantile_level",
        observations="observed",
        by=["model", "target_type"],
    )
    wis = {name: stratum.scores["wis"].value for name, stratum in report.strata.items()}
    assert wis["EuroCOVIDhub-ensemble Cases"] == pytest.approx(17943.82, abs=0.005)
    assert wis["UMass-MechBayes Deaths"] == pytest.approx(52.6519, abs=0.00005)


@pytest.mark.parametrize("name", ["continuous", "categorical", "multiclass", "systems"])
def test_observations_are_joined_from_files_of_their_own(tmp_path, many_parts, name):
    observed = SEASON.select(
        "obs",
        "seen",
        pl.col("day").dt.strftime("%Y/%m/%d 00:00"),
        pl.col("station").str.to_lowercase(),
    )
    files = as_files(SEASON.drop("obs", "seen").iter_slices(70), tmp_path)
    files += as_files(observed.reverse().iter_slices(150), tmp_path, "observed")
    assert_same_scores(verify(files, on=KEYS, **REQUESTS[name]), verify(SEASON, **REQUESTS[name]))


def test_one_observation_serves_every_lead_and_unmatched_rows_are_counted():
    forecasts = pl.DataFrame({"site": ["03772"] * 2 + ["9"], "lead": [6, 12, 6], "t": [1, 4, 9]})
    observed = pl.DataFrame({"site": [3772.0, 5.0], "t": [2, 7]})
    names = {"kind": "continuous", "forecasts": "t", "observations": "t"}
    report = verify(forecasts, against=observed, on="site", **names)
    assert (report.n, report.n_dropped, report.scores["mae"].value) == (2, 1, 1.5)
    assert "1 value of site had forecasts but no observation, such as '9'" in report.warnings
    assert "1 value of site had an observation but no forecast, such as '5'" in report.warnings


@pytest.mark.parametrize(
    ("contents", "options", "message"),
    [
        (["d,f\n1,1\n", "d,o\n1,2\n"], {}, "on: is required, .* both files have d"),
        (["d,f\n1,1\n", "d,o\n2,2\n"], {"on": "d"}, "the forecasts have '1', the observations '2'"),
        (["d,f\n1,1\n", "d,o\n1,2\n1,3\n"], {"on": "d"}, "1.csv: line 3.* differs from .*line 2"),
        (["d,f\n2,1\n1,1e99\n", "d,o\n1,2\n"], {"on": "d"}, "0.csv: line 3, case '1', forecasts"),
        (["f,o\n1,2\n", "f,o\n1,2\nx,2\n"], {}, "1.csv: line 3, f: 'x' is not a number"),
        (["f,o\n1,2\n", "f,obs\n1,2\n"], {}, "1.csv: no column is named o"),
        (["d,f,o\n1,1,2\n"], {"on": "d"}, "on: applies to a long table"),
        (["d,s,f,o\n1,a,1,2\n1,a,3,2\n"], {"systems": "s"}, "line 3.* the same d, s as line 2"),
        (["d,s,f,o\n1,a,1,2\n1,b,3,4\n"], {"systems": "s"}, "line 3.* o: differs from line 2"),
        (["d,s,f,o\n1,a,1,2\n1,b,1e99,2\n"], {"systems": "s"}, r"line 3, case '1', systems\[b\]"),
        (["s,f,o\na,1,2\n"], {"systems": "s"}, "needs a column, such as a date"),
        (["d,f,o\n1,1,2\n"], {"across": "d"}, "across: does not apply to kind continuous"),
        (["d,l,f,o\n1,90,1,2\n"], {"kind": "quantile", "across": "l"}, "between 0 and 1, not 90"),
        (["f,o\n1,2\n"], {"kind": "quantile", "levels": ["l"]}, "column of levels with across"),
        (["f,o\n1,2\n"], {"reference": "other"}, "reference: no column is named other"),
        (["d,s,f,o\n1,a,1,2\n"], {"systems": "s", "reference": "b"}, "nor is it one of a, or"),
        (["f,o\n1,2\n"], {"kind": "field"}, "needs NetCDF or JSON arrays"),
    ],
)
def test_refusals(tmp_path, contents, options, message):
    files = [tmp_path / f"{number}.csv" for number in range(len(contents))]
    for file, content in zip(files, contents, strict=True):
        file.write_text(content)
    with pytest.raises(InputError, match=message):
        verify(files, **{"kind": "continuous", "forecasts": "f", "observations": "o"} | options)


def test_a_file_given_twice_is_refused(fifty_files):
    with pytest.raises(InputError, match="is given twice"):
        verify(fifty_files[:2] * 2, **VALUES)


def test_a_gzip_file_cut_short_is_refused(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(SEASON.write_csv().encode())[:-30])
    with pytest.raises(InputError, match="archive is cut short"):
        verify(tmp_path / "a.gz", **VALUES)


def test_dropped_cases_are_explained_and_a_stratum_may_be_na():
    content = "f,o,region\n1,2,NA\n2,2,EU\n3,NA,EU\n4,,EU\n"
    report = from_file(content, kind="continuous", forecasts="f", observations="o", by="region")
    assert (report.n, list(report.strata)) == (2, ["EU", "NA"])
    assert any("(column o) has no value in 2 rows" in warning for warning in report.warnings)
    assert any(
        warning.startswith("'NA' in region was taken as a name") for warning in report.warnings
    )


def test_notes_on_many_files_are_bounded(tmp_path):
    frames = [pl.DataFrame({"good": [None, 2], "obs": [None, 3]})] * 30
    warnings = verify(as_files(frames, tmp_path), **VALUES).warnings
    assert sum("skipped 1 line" in warning for warning in warnings) == 20
    assert warnings[-1] == "and 10 more notes on the input"


def test_a_fixed_reference_by_class_beside_a_table():
    flags = {"kind": "multiclass", "forecasts": "p_a,p_b", "observations": "o"}
    report = from_file("p_a,p_b,o\n0.9,0.1,a\n", reference="b:0.2,a:0.8", **flags)
    assert report.reference_scores["rps"].value == pytest.approx(0.2**2)


def test_several_by_columns_in_json_and_in_a_table():
    frame = SEASON.with_columns(lead=np.tile([6, 6, 12, 12], 50))
    lists = frame.to_dict(as_series=False)
    request = {"kind": "continuous", "forecasts": lists["good"], "observations": lists["obs"]}
    expected = from_json(request | {"by": {name: lists[name] for name in ("station", "lead")}})
    assert list(expected.strata) == ["DDC 6", "DDC 12", "OUN 6", "OUN 12"]
    assert_same_scores(verify(frame, **VALUES, by=["station", "lead"]), expected)


def test_a_cluster_gives_the_same_report(fifty_files):
    distributed = pytest.importorskip("distributed")
    options = {"processes": False, "n_workers": 1, "dashboard_address": None, "host": "127.0.0.1"}
    request = REQUESTS["ensemble"] | {"resamples": 20}
    with distributed.LocalCluster(protocol="tcp", **options) as cluster:
        report = verify(fifty_files[:12], scheduler=cluster.scheduler_address, **request)
    assert report == verify(fifty_files[:12], **request)


def test_a_file_with_no_rows_is_named_and_passed_over(tmp_path):
    report = verify(as_files([SEASON.clear(), SEASON], tmp_path), **VALUES)
    assert report.n == len(SEASON)
    assert report.warnings[-1].endswith("part00.csv: has no rows")


def test_a_sparse_long_table_is_refused_before_it_is_gathered():
    content = "d,m,f,o\n" + "".join(f"{row},{row % 1000},1,1\n" for row in range(13_000))
    with pytest.raises(InputError, match="too many cells once gathered: 13,000,000"):
        from_file(content, kind="ensemble", forecasts="f", observations="o", across="m")


def test_a_class_named_significant_is_not_mistaken_for_p_significant():
    content = "p_small,p_class_significant,p_significant,size\n0.2,0.8,0.3,45\n"
    flags = {"kind": "prediction", "classes": "small,significant", "edges": "40"}
    report = from_file(content, observations="size", **flags)
    assert report.events["significant"].scores["brier"].value == pytest.approx(0.2**2)
    assert report.significant.scores["brier"].value == pytest.approx(0.3**2)
