"""Accumulating in chunks and merging; and the approximations that large samples get."""

import pickle
from functools import reduce
from itertools import cycle

import numpy as np
import pytest
from scipy import stats

from hailodds import InputError
from hailodds.verification import bootstrap
from hailodds.verification.engine import finish, merge
from tests.verification.helpers import (
    ALL_KINDS,
    LIMITS,
    accumulated,
    assert_same,
    binary,
    ensemble_of,
    request_of,
    take_rows,
    three_classes,
    values,
    verify,
)


def in_chunks(request, count):
    rows = np.array_split(np.arange(len(request["observations"])), count)
    return reduce(merge, (accumulated(take_rows(request, own)) for own in rows))


@pytest.mark.parametrize(("kind", "design"), list(zip(ALL_KINDS, cycle(["by", "blocks"]))))
def test_chunks_give_the_whole_reply_of_one_table(kind, design):
    request = request_of(kind, size=40) | {"resamples": 10}
    request[design] = (
        np.arange(len(request["observations"])) % (2 if design == "by" else 5)
    ).tolist()
    request[design][3] = None
    merged = pickle.loads(pickle.dumps(in_chunks(request, 3)))
    assert_same(finish(merged, LIMITS), verify(**request))


def test_a_chunk_may_have_nothing_to_score():
    request = {"kind": "binary", "forecasts": [None, 0.2, 0.6], "observations": [1, 0, 1]}
    assert_same(finish(in_chunks(request | {"resamples": 0}, 3), LIMITS), verify(**request))


def test_chunks_that_do_not_belong_together_are_refused():
    first, second = (
        {"kind": "categorical", "forecasts": p, "observations": p} for p in (["a", "b"], ["a", "c"])
    )
    with pytest.raises(InputError, match="differ in their classes; name them"):
        merge(accumulated(first), accumulated(second))
    parts = [accumulated(part | {"all_labels": ["a", "b", "c"]}) for part in (first, second)]
    assert finish(merge(*parts), LIMITS).table == [[2, 0, 0], [0, 1, 0], [0, 0, 1]]


def test_binned_scores_are_within_their_stated_bounds_and_the_rest_are_exact():
    probabilities, codes = three_classes(0, 260_000)
    request = {"kind": "binary", "forecasts": probabilities[:, 0], "observations": codes == 0}
    report = finish(in_chunks(request | {"resamples": 0}, 3), LIMITS)
    binned, exact = (values(each.events["event"].scores) for each in (report, verify(**request)))
    bound = float(report.warnings[0].split("within ")[1].split()[0])
    assert 0 < abs(binned["auc"] - exact["auc"]) < bound < 0.001
    assert binned == pytest.approx(exact, abs=1e-4)
    assert all(binned[name] == pytest.approx(exact[name]) for name in ("brier", "log_score", "pod"))

    members, observed = ensemble_of(0, 260_000, 3)
    request = {"kind": "ensemble", "forecasts": members, "observations": observed}
    report = finish(in_chunks(request | {"resamples": 0}, 3), LIMITS)
    binned, exact = values(report.scores), values(verify(**request).scores)
    bound = float(report.warnings[0].split("steps of ")[1].split(",")[0])
    assert 0 < abs(binned["crps_uncertainty"] - exact["crps_uncertainty"]) < bound < 0.01
    assert binned["crps"] == pytest.approx(exact["crps"])


def test_what_is_kept_does_not_grow_with_the_chunks():
    def chunk(seed):
        members, observed = ensemble_of(seed, 130_000, 1)
        return accumulated(
            {"kind": "continuous", "forecasts": members[:, 0], "observations": observed}
        )

    few, many = (len(pickle.dumps(reduce(merge, map(chunk, range(n))))) for n in (2, 6))
    assert many < 1.3 * few < 2e6


@pytest.mark.parametrize("chunks", [1, 8])
@pytest.mark.parametrize("copies", [1, 3, 2000])
def test_random_groups_give_the_standard_error_of_the_cases(chunks, copies):
    errors = np.sort(np.random.default_rng(0).normal(size=6000))  # sorted, as files by date can be
    weights = np.where(np.arange(6000) < 5990, 1, copies)
    request = {
        "kind": "continuous",
        "forecasts": errors,
        "observations": 0 * errors,
        "weights": weights,
    }
    report = finish(in_chunks(request | {"resamples": 500}, chunks), LIMITS)
    assert f"{bootstrap.GROUPS:,} random groups" in report.conventions.bootstrap
    bias = report.scores["bias"]
    assert bias.value == pytest.approx(np.average(errors, weights=weights))
    assert bias.standard_error == pytest.approx(stats.sem(np.repeat(errors, weights)), rel=0.12)


def test_random_groups_do_not_depend_on_the_order_of_rows():
    probabilities, codes = three_classes(0, 6000)
    one, other = (
        binary(probabilities[::step, 0], codes[::step] == 0, resamples=10) for step in (1, -1)
    )
    assert_same(one, other)
