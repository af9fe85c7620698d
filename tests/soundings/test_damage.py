"""Damage to a sounding gives a sound forecast or our own error, and slight damage is answered."""

import gzip
import math
from collections import Counter

import numpy as np
import pytest

from hailodds.errors import InputError
from tests.soundings.samples import EVERY_WRITER, WRITERS, as_json, forecast, forecasts, profile

TRIALS = 160
PIECES = [
    *["", "\n", ",", " ", "\t", "-", ".", '"', "0", "9", "e99", "nan", "inf", "-9999", "\0", "٣"],
    *["%RAW%", "%END%", "%TITLE%", "STID =", "SNPARM = ", "PRES HGHT TEMP DWPT", "</PRE>", "#"],
    *["\np,z,T,Td,u,v\n", "\n#USM00072357 1999 05 03 99 9999    3\n", "\nhPa,m,C,C,kt,kt\n"],
]
NUMBERS = [np.nan, np.inf, -np.inf, 0, -1, 1e-300, 1e300, 59, -129, 359, 199, 700, 1100, 99_000]


def zipped(levels):
    return gzip.compress(WRITERS[0](levels).encode(), mtime=0)


def outcome(source):
    """Any exception but ours fails the test, as does an answer that is not whole."""
    try:
        found = forecasts(source)
    except InputError as error:
        assert 0 < len(str(error)) < 5000  # noqa: PT017
        return "refused"
    for each in found:
        if each["probabilities"] is None:
            assert each["warnings"][-1].startswith("not answered")
        else:
            assert sum(each["probabilities"].values()) == pytest.approx(1)
            assert all(map(math.isfinite, each["predictors"].values()))
    return "answered"


def damaged(content, random):
    content = bytearray(content.encode() if isinstance(content, str) else content)
    for _ in range(random.integers(1, 3)):
        start = random.integers(random.choice([250, len(content)]))
        piece = random.bytes(2) if random.random() < 0.2 else random.choice(PIECES).encode()
        content[start : start + random.choice([0, 0, 1, 1, 3, 60, 5000])] = piece
    return bytes(content)


@pytest.mark.parametrize("write", [*EVERY_WRITER, as_json, zipped])
def test_damaged_files(write):
    random, content = np.random.default_rng(0), write(profile(37))
    outcomes = Counter(outcome(damaged(content, random)) for _ in range(TRIALS))
    assert outcomes["refused"] >= 20
    assert outcomes["answered"] >= 3 or write is zipped  # where a checksum finds all damage


def test_damaged_arrays():
    random, outcomes = np.random.default_rng(0), Counter()
    for _ in range(2 * TRIALS):
        levels = profile(37)
        for _ in range(random.integers(1, 3)):
            start = random.integers(37)
            rows = slice(start, start + random.choice([1, 1, 2, 10, 37]))
            levels[rows, random.integers(6)] = random.choice(NUMBERS)
        outcomes[outcome(levels)] += 1
    assert min(outcomes["answered"], outcomes["refused"]) >= 40


@pytest.mark.parametrize("write", WRITERS)
def test_any_one_level_aloft_may_be_lost(write):
    whole = forecast(write(profile(37)))["predictors"]
    for level in range(2, 37, 3):
        found = forecast(write(np.delete(profile(37), level, axis=0)))
        assert found["predictors"] == pytest.approx(whole, rel=0.02)
