"""Any JSON body gives a finite report or an InputError. pytest makes a RuntimeWarning a failure."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hailodds import InputError
from hailodds.verification.schemas import VerifyRequest
from tests.verification.helpers import CASE_KINDS, CLASSES, from_json, verify

seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)

EXTREMES = [0, 1, 5e-324, 1e-300, 1e-160, 1e-15, 1 - 1e-16]
probabilities = st.sampled_from(EXTREMES) | st.floats(0, 1)
sizes = st.sampled_from([*EXTREMES, 999, 1e60]) | st.floats(0, 1e60)
signed = sizes | sizes.map(lambda size: -size)
weights = st.sampled_from([*EXTREMES, 3, 1e14]) | st.floats(0, 1e14)
labels = st.sampled_from(CLASSES)
distributions = st.tuples(probabilities, probabilities).map(
    lambda pair: [pair[0], (1 - pair[0]) * pair[1], (1 - pair[0]) * (1 - pair[1])]
)
records = st.fixed_dictionaries(
    {"probabilities": distributions.map(lambda row: dict(zip(CLASSES, row, strict=True)))},
    optional={"expected_size_mm": sizes, "size_low_mm": sizes, "p_significant": probabilities},
)
anything = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**70), 2**70)
    | st.floats()
    | st.sampled_from(["\ud800", "", " ", "nan", "1e999", "in", "percent", *CLASSES, *CASE_KINDS])
    | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(labels, inner, max_size=3),
    max_leaves=8,
)


def row_of(cells, size=3):
    return st.lists(cells, min_size=size, max_size=size)


NAMED = {"classes": CLASSES}
SHAPES = {
    "multiclass": (distributions, labels, NAMED),
    "binary": (probabilities, st.booleans(), {"cost_loss": 1e-300}),
    "categorical": (labels, labels, {}),
    "continuous": (signed, signed, {"threshold": 0}),
    "multilabel": (row_of(probabilities), row_of(st.booleans()), NAMED),
    "prediction": (records, sizes, NAMED | {"edges": [35, 60]}),
}


@st.composite
def extreme_requests(draw):
    """Well-formed, so that they reach the scores."""
    kind = draw(st.sampled_from([*CASE_KINDS, "table"]))
    request = {
        "kind": kind,
        "resamples": draw(st.sampled_from([0, 2, 9])),
        "confidence": draw(st.sampled_from([0.95, 1e-300, 1 - 1e-16])),
    }
    if kind == "table":
        counts = st.sampled_from([0, 1, 10**14]) | st.integers(0, 10**14)
        return request | NAMED | {"counts": draw(row_of(row_of(counts)))}
    forecast, observed, options = SHAPES[kind]
    size = draw(st.integers(1, 5))
    optional = {"reference": forecast, "weights": weights, "by": st.booleans(), "blocks": labels}
    data = st.fixed_dictionaries(
        {"forecasts": row_of(forecast, size), "observations": row_of(observed, size)},
        optional={name: row_of(cells, size) for name, cells in optional.items()},
    )
    return request | options | draw(data)


@st.composite
def damaged_requests(draw):
    """One field, or one entry of it, is replaced by anything at all."""
    request = draw(extreme_requests())
    field = draw(st.sampled_from([*request, *VerifyRequest.model_fields]))
    damage = draw(anything)
    if isinstance(request.get(field), list) and draw(st.booleans()):
        damage = [damage, *request[field][1:]]
    return request | {field: damage}


def assert_answered_or_refused(interface, request):
    try:
        report = interface(request)
    except InputError as error:
        assert 0 < len(str(error).encode()) < 10_000  # noqa: PT017
        return
    json.dumps(report.model_dump(), allow_nan=False, ensure_ascii=False).encode()
    for sample in (report, *(report.strata or {}).values()):
        for scored in (sample, *sample.events.values()):
            for name, score in (scored.scores | (scored.differences or {})).items():
                assert (score.value is None) == bool(score.undefined), name


@seeded
@given(extreme_requests())
def test_extreme_numbers(request_):
    assert_answered_or_refused(from_json, request_)


@seeded
@given(damaged_requests())
def test_damaged_requests(request_):
    assert_answered_or_refused(from_json, request_)
    assert_answered_or_refused(lambda body: verify(**body), request_)


MANY = [str(number) for number in range(50_000)]


@pytest.mark.parametrize(
    "body",
    [
        b'{"kind": "binary", "forecasts": ' + b"[" * 100_000 + b"]" * 100_000 + b"}",
        b'{"kind": "binary", "classes": ' + b"[" * 5000 + b"]" * 5000 + b"}",
        b'{"kind": "binary", "forecasts": [NaN, 1e999], "observations": [0, 1]}',
        b'{"kind": "continuous", "forecasts": [1' + b"0" * 400 + b'], "observations": [0]}',
        {"kind": "categorical", "forecasts": ["\ud800", "a"], "observations": ["a", "b"]},
        {"kind": "categorical", "forecasts": MANY, "observations": MANY},
        {"kind": "continuous", "forecasts": [0] * 50_000, "observations": [0] * 50_000, "by": MANY},
        {"kind": "table", "counts": [[1e15, 1e15], [1, 1]], "classes": ["a", "b"]},
    ],
    ids=range(8),
)
def test_hostile_bodies_are_refused_briefly(body):
    with pytest.raises(InputError) as refusal:
        from_json(body)
    assert len(str(refusal.value).encode()) < 500
