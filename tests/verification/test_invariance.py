"""Changes to a request that must change nothing, intervals and curves included."""

from itertools import cycle

import numpy as np
import pandas as pd
import polars as pl
import pytest

from hailodds.verification.results import Report, Sample
from tests.verification.helpers import (
    CASE_KINDS,
    CLASSES,
    assert_same,
    request_of,
    take_rows,
    three_classes,
    verify,
)

SIZE = 240  # enough for curves to be thinned
every_kind = pytest.mark.parametrize("kind", CASE_KINDS)
ONLY_OF_REPORTS = Report.model_fields.keys() - Sample.model_fields.keys()
DESIGNS = {
    "plain": {},
    "blocks": {"blocks": (np.arange(SIZE) // 5).tolist()},
    "importance": {"weights": np.linspace(0.1, 2, SIZE).tolist()},
    "strata": {"by": (np.arange(SIZE) % 2).tolist()},
}


@every_kind
@pytest.mark.parametrize("design", DESIGNS)
def test_row_order_does_not_matter(kind, design):
    request = request_of(kind, size=SIZE, decimals=2) | DESIGNS[design] | {"resamples": 20}
    shuffled = take_rows(request, np.random.default_rng(1).permutation(SIZE))
    assert_same(verify(**request), verify(**shuffled))


@every_kind
@pytest.mark.parametrize(("design", "resamples"), [("plain", 0), ("plain", 20), ("blocks", 20)])
def test_whole_weights_equal_repeated_rows(kind, design, resamples):
    request = request_of(kind, size=SIZE) | DESIGNS[design] | {"resamples": resamples}
    weights = np.random.default_rng(2).integers(7, size=SIZE)
    repeated = take_rows(request, np.repeat(np.arange(SIZE), weights))
    assert_same(
        verify(**request, weights=weights),
        verify(**repeated),
        ignoring=("n", "conventions", "warnings"),
    )


@every_kind
def test_the_scale_of_importance_weights_does_not_matter(kind):
    request = request_of(kind) | {"resamples": 20, "weighting": "importance"}
    weights = np.random.default_rng(3).integers(1, 5, size=120)
    small, large = (verify(**request, weights=weights * scale) for scale in (2.0**-20, 2.0**20))
    assert small.scores == large.scores
    assert small.differences == large.differences


@pytest.mark.parametrize("largest", [3, 300])
def test_a_table_equals_its_expanded_pairs(largest):
    counts = np.random.default_rng(largest).integers(largest, size=(3, 3))
    observed, forecast = np.array(CLASSES)[np.indices((3, 3))].reshape(2, -1)
    pairs = (np.repeat(labels, counts.ravel()) for labels in (forecast, observed))
    assert_same(
        verify("table", counts=counts, classes=CLASSES, resamples=50),
        verify("categorical", *pairs, classes=CLASSES, resamples=50),
        ignoring=("kind", "conventions"),
    )


@pytest.mark.parametrize(
    ("kind", "field"), list(zip(CASE_KINDS, cycle(["observations", "weights", "by", "blocks"])))
)
def test_a_row_with_a_missing_value_counts_for_nothing(kind, field):
    design = {"weights": [1] * 120, "by": ["all"] * 120, "blocks": list(range(120))}
    request = request_of(kind) | design | {"resamples": 10}
    without = verify(**take_rows(request, range(1, 120)))
    gappy = verify(**request | {field: [None, *request[field][1:]]})
    assert gappy.n_dropped == 1
    assert_same(gappy, without, ignoring=("n_dropped", "strata", "warnings"))


@every_kind
def test_strata_are_verified_alone_and_pooled(kind):
    request = request_of(kind) | {"resamples": 20}
    report = verify(**request, by=[12, 3] * 60)
    assert list(report.strata) == ["3", "12"]
    assert_same(report, verify(**request), ignoring=("strata",))
    alone = verify(**take_rows(request, range(1, 120, 2)))
    assert_same(report.strata["3"], alone, ignoring=ONLY_OF_REPORTS)


@every_kind
def test_resampling_changes_no_value(kind):
    request = request_of(kind, size=SIZE)
    plain, resampled = (verify(**request, resamples=count) for count in (0, 10))
    for one, other in zip(
        (plain, *plain.events.values()), (resampled, *resampled.events.values()), strict=True
    ):
        for name, score in one.scores.items():
            assert score.value == pytest.approx(other.scores[name].value)
            assert (score.standard_error, score.low, score.high) == (None, None, None)


def with_gap(labels):
    return [None, *labels[1:]]


@pytest.mark.parametrize(
    ("rows", "column"),
    [
        (np.asfortranarray, lambda labels: np.ma.array(labels, mask=np.arange(len(labels)) == 0)),
        (pd.DataFrame, lambda labels: pd.Series(with_gap(labels), dtype="Int64")),
        (pd.DataFrame, lambda labels: pd.Series(with_gap(labels), dtype="string")),
        (pd.DataFrame, lambda labels: pd.Series(with_gap(labels), dtype="category")),
        (pl.DataFrame, lambda labels: pl.Series(with_gap(labels))),
    ],
)
def test_arrays_and_frames_equal_lists(rows, column):
    probabilities, codes = three_classes(0, 30)
    second = probabilities[::-1]
    assert_same(
        verify("multiclass", rows(probabilities), column(codes.tolist()), reference=rows(second)),
        verify("multiclass", probabilities.tolist(), with_gap(codes), reference=second.tolist()),
    )
