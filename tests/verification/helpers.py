"""Made-up forecasts of every kind, and ways to call and to compare verifications."""

import dataclasses
import io
import json
import math

import numpy as np

import hailodds
from hailodds.limits import Limits
from hailodds.models.registry import local_model
from hailodds.verification.api import verify_json, verify_table
from hailodds.verification.engine import accumulate
from hailodds.verification.inputs import Data
from hailodds.verification.schemas import TableVerifyOptions, VerifyOptions

CLASSES = ["none", "light", "heavy"]
CASE_KINDS = ["multiclass", "binary", "categorical", "continuous", "multilabel", "prediction"]
ALL_KINDS = [*CASE_KINDS, "ensemble", "quantile", "field"]
LEVELS = [0.1, 0.25, 0.5, 0.75, 0.9]
LIMITS = Limits()
PER_CASE = ("forecasts", "observations", "reference", "weights", "by", "blocks")


def verify(kind, forecasts=None, observations=None, **options):
    """Without intervals, unless `resamples` is given."""
    options = {"resamples": 0} | options
    return hailodds.verify(kind=kind, forecasts=forecasts, observations=observations, **options)


def accumulated(request):
    arrays = {field.name for field in dataclasses.fields(Data)}
    options = VerifyOptions.from_values({k: v for k, v in request.items() if k not in arrays})
    return accumulate(Data(**{k: v for k, v in request.items() if k in arrays}), options, LIMITS)


def binary(forecasts, observations, **options):
    return verify("binary", forecasts, observations, **options).events["event"]


def from_json(request, **limits):
    body = request if isinstance(request, bytes) else json.dumps(request).encode()
    return verify_json(body, local_model, Limits(**limits))


def from_file(content, **flags):
    stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
    options = TableVerifyOptions.from_values({"resamples": "0"} | flags)
    return verify_table(stream, options, local_model, Limits())


def values(scores):
    return {name: score.value for name, score in scores.items()}


def three_classes(seed, size=300, decimals=None):
    """Calibrated probabilities and the classes that occur. Few `decimals` make many ties."""
    generator = np.random.default_rng(seed)
    probabilities = generator.dirichlet([2, 1.5, 1], size)
    if decimals is not None:
        steps = 10**decimals
        probabilities = (1 + generator.multinomial(steps - 3, probabilities)) / steps
    return probabilities, generator.multinomial(1, probabilities).argmax(axis=1)


def ensemble_of(seed, size, members):
    """Members that run a little high and are too sure of themselves, and the observations."""
    generator = np.random.default_rng(seed)
    signal, spread = generator.normal(size=(size, 1)), generator.uniform(0.4, 1.4, (size, 1))
    noise = spread * generator.normal(size=(size, members + 1))
    return signal + 0.2 + 0.7 * noise[:, 1:], (signal + noise)[:, 0]


def fields_of(seed, times=6):
    observed, noise = np.random.default_rng(seed).normal(size=(2, times, 13, 17))
    return np.roll(observed, 1, axis=2) + noise / 2, observed


def _request_of_values(kind, seed, size):
    if kind == "field":
        forecasts, observed = fields_of(seed)
        options = {"threshold": 1, "windows": [1, 5]}
    else:
        forecasts, observed = ensemble_of(seed, size, len(LEVELS))
        options = {"threshold": 0.5} if kind == "ensemble" else {"levels": LEVELS}
        forecasts.sort(axis=1)
    arrays = {"forecasts": forecasts, "observations": observed, "reference": forecasts / 2 + 0.5}
    return {"kind": kind, **{name: array.tolist() for name, array in arrays.items()}, **options}


def request_of(kind, seed=0, size=120, decimals=None):
    """A request of any kind but table, with a second forecast, in plain lists."""
    if kind not in CASE_KINDS:
        return _request_of_values(kind, seed, size)
    probabilities, codes = three_classes(seed, size, decimals)
    second = (probabilities + three_classes(seed + 1, size, decimals)[0]) / 2
    labels = np.array(CLASSES)
    sizes_mm = 15 + 25 * codes + np.random.default_rng(seed).integers(15, size=size)
    means_mm = np.array([22, 47, 72])

    def records(rows):
        return [
            {
                "probabilities": dict(zip(CLASSES, row.tolist(), strict=True)),
                "expected_size_mm": float(row @ means_mm),
                "size_low_mm": float(row @ means_mm - 15),
                "size_high_mm": float(row @ means_mm + 15),
                "p_significant": float(row[2]),
            }
            for row in rows
        ]

    named = {"classes": CLASSES}
    forecast, observations, options = {
        "multiclass": (np.asarray, labels[codes], named),
        "binary": (lambda rows: rows[:, 2], codes == 2, {"cost_loss": 0.23}),
        "categorical": (lambda rows: labels[rows.argmax(axis=1)], labels[codes], named),
        "continuous": (lambda rows: rows @ means_mm, sizes_mm, {"edges": [35, 60]}),
        "multilabel": (np.asarray, np.eye(3)[codes], named),
        "prediction": (records, sizes_mm, named | {"edges": [35, 60]}),
    }[kind]
    return {
        "kind": kind,
        "forecasts": np.array(forecast(probabilities)).tolist(),
        "observations": observations.tolist(),
        "reference": np.array(forecast(second)).tolist(),
        **options,
    }


def take_rows(request, rows):
    return {
        name: [entry[row] for row in rows] if name in PER_CASE else entry
        for name, entry in request.items()
    }


def assert_same(first, second, *, ignoring=()):
    """Every score, interval and curve agrees, to within rounding."""
    pairs = (part.model_dump(exclude=set(ignoring)) for part in (first, second))
    differences = list(_differences(*pairs))
    assert not differences, str(differences[:3])[:1000]


def _differences(one, other, path=()):
    if one == other:
        return
    if isinstance(one, dict) and isinstance(other, dict) and list(one) == list(other):
        for key in one:
            yield from _differences(one[key], other[key], (*path, key))
    elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        for place, pair in enumerate(zip(one, other, strict=True)):
            yield from _differences(*pair, (*path, place))
    elif not (type(one) is type(other) is float and math.isclose(one, other, abs_tol=1e-9)):
        yield path, one, other
