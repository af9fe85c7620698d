"""Numbers, such as −999, that probably stand for a missing value."""

from collections.abc import Iterator

import numpy as np

from hailodds.core.arrays import Floats

_LIKELY_SENTINELS = np.array([99, 99.9, 99.99, 999, 999.9, 9999, 9999.9, 99999, 32767, 32768])
_FILL_VALUE_FROM = 1e20
_MOST_SENTINELS = 3  # at each end of a column's range


def extremes(values: Floats) -> tuple[float, float]:
    """The lowest and the highest of the values and 0."""
    return np.fmin.reduce(values, None, initial=0), np.fmax.reduce(values, None, initial=0)


def suspects(values: Floats, ends: tuple[float, float]) -> Iterator[float]:
    """Only the extremes are suspects: 999 among pressures from 980 to 1030 is a reading."""
    for _ in range(_MOST_SENTINELS):
        if not (found := sorted(filter(_is_likely_sentinel, set(ends)))):
            return
        yield from found
        values = values[~np.isin(values, found)]
        ends = extremes(values)


def sentinel_advice(value: float | None) -> str:
    if value is None or not _is_likely_sentinel(value):
        return ""
    return f"; if that marks a missing value, pass missing={value:.8g}"


def _is_likely_sentinel(value: float) -> bool:
    listed = np.isclose(abs(value), _LIKELY_SENTINELS, rtol=1e-7).any()
    return bool(_FILL_VALUE_FROM <= abs(value) < np.inf or (listed and not 0 < value < 100))
