"""The `input_sounding` of CM1 and of WRF's idealised cases.

The first line has the surface's pressure in hPa, θ in K and mixing ratio in g/kg. Each other has
height in metres, θ, mixing ratio, and u and v in m/s. Pressure follows from hydrostatic balance.
"""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np
from nwsspc.sharp.calc import constants

from hailodds.io.rows import Row
from hailodds.limits import Limits
from hailodds.soundings.levels import (
    EPSILON,
    Levels,
    Sounding,
    dewpoint_of_vapour,
    direction_and_speed,
    numbered_lines,
    parse_levels,
    unreadable,
)
from hailodds.units import ZERO_CELSIUS_K

_NUMBER = r"[-+]?[\d.]{1,25}(?:e[-+]?\d{1,3})?"
_GAP = r"[ \t,]{1,40}"
SIGNATURE = re.compile(
    # Words may stand above the two lines that tell the format, but no other numbers.
    r"\A(?:[ \t]*+(?:[^\d\s.+-].*+)?\n)*+"
    rf"(?P<start>)[ \t]*+{_NUMBER}(?:{_GAP}{_NUMBER}){{2}}[ \t,]*+\n"
    rf"\s*+{_NUMBER}(?:{_GAP}{_NUMBER}){{4}}[ \t,]*+$",
    re.IGNORECASE | re.MULTILINE,
)

_NAMES = ("pressure_hpa", "height_m", "theta_k", "mixing_ratio_g_kg", "u_m_s", "v_m_s")
_LID_HPA = 10  # higher levels only extend θ past the top of a model, and are often unphysical
_POSSIBLE = {"theta_k": (150, 5000), "mixing_ratio_g_kg": (0, 50)}


def soundings(text: str) -> Iterator[Sounding]:
    if found := SIGNATURE.match(text):
        start = found.start("start")
        yield Sounding(partial(_levels, text[start:], 1 + text.count("\n", 0, start)))


def _rows(section: str, first_line: int) -> Iterator[Row]:
    for number, line in numbered_lines(section, first_line):
        cells = line.replace(",", " ").split()
        if number == first_line:
            yield number, [cells[0], "0", *cells[1:], "", ""]
        elif len(cells) == len(_NAMES) - 1:
            yield number, ["", *cells]
        elif cells:
            raise unreadable(number, f"expected {len(_NAMES) - 1} values, but found {len(cells)}")


def _levels(section: str, first_line: int, limits: Limits) -> Levels:
    given = parse_levels(_rows(section, first_line), limits, speed_unit_m_s=1, names=_NAMES)
    lines = given.lines or []
    hpa, metres, theta_k, grams, u_m_s, v_m_s = given.values.T
    for name, (least, most) in _POSSIBLE.items():
        series = given.values[:, _NAMES.index(name)]
        if len(rows := np.flatnonzero(~((series >= least) & (series <= most)))):
            raise unreadable(lines[rows[0]], f"must be from {least} to {most}", name)
    ratio = grams / 1000
    virtual_theta_k = theta_k * (1 + ratio / EPSILON) / (1 + ratio)
    with np.errstate(all="ignore"):
        if len(rows := np.flatnonzero(~(np.diff(metres) >= 0))):
            raise unreadable(lines[rows[0] + 1], "must be above the level before", "height_m")
        thinning = np.diff(metres) * 2 / (virtual_theta_k[1:] + virtual_theta_k[:-1])
        fall = constants.GRAVITY / constants.CP_DRYAIR * np.append(0, np.cumsum(thinning))
        exner = (hpa[0] / 1000) ** constants.ROCP - fall
        hpa = 1000 * exner ** (1 / constants.ROCP)
        dewpoint_c = dewpoint_of_vapour(hpa * ratio / (EPSILON + ratio))
        celsius = theta_k * exner - ZERO_CELSIUS_K
    wind = direction_and_speed(u_m_s, v_m_s)
    values = np.column_stack([hpa, metres, celsius, dewpoint_c, *wind])
    return Levels(values[hpa > _LID_HPA], lines)
