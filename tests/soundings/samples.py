"""A synthetic profile whose predictors can be worked out by hand, and writers for each format.

Temperature falls by 7 K/km from 30 °C at 1000 hPa and sea level, up to 13 km. A west wind grows by
3 m/s per km from 5 m/s. The dewpoint starts at 22 °C and falls by 9 K/km.
"""

import numpy as np

from hailodds.core.limits import Limits
from hailodds.forecasting.catalogue import local_model
from hailodds.operations.predict import Forecaster
from hailodds.operations.predict_sounding import forecast_soundings
from hailodds.operations.schemas import ForecastOptions
from hailodds.operations.sounding_input import sounding_from_arrays
from hailodds.soundings.formats import read_file
from hailodds.soundings.levels import COLUMNS

PRESSURE, HEIGHT, TEMPERATURE, DEWPOINT, DIRECTION, SPEED = range(6)
KNOTS_PER_M_S = 3600 / 1852
EXPONENT = 9.80665 / (287.05 * 0.007)  # of pressure against temperature, at a constant lapse rate
LIMITS = Limits()


def profile(levels=73):
    km = np.linspace(0, 18, levels)
    kelvin = 303.15 - 7 * np.minimum(km, 13)
    pressure = 1000 * (kelvin / 303.15) ** EXPONENT
    pressure *= np.exp(-np.maximum(km - 13, 0) / (0.02927 * kelvin))
    dewpoint = 22 - 9 * np.minimum(km, 13)
    west = np.full(levels, 270)
    return np.column_stack([pressure, 1000 * km, kelvin - 273.15, dewpoint, west, 5 + 3 * km])


def changed(rows, columns, value):
    levels = profile()
    levels[rows, columns] = value
    return levels


def _cells(levels, *, knots, missing):
    scaled = levels * [1, 1, 1, 1, 1, KNOTS_PER_M_S if knots else 1]
    return [[missing if np.isnan(x) else f"{x:.2f}" for x in row] for row in scaled]


def spc(levels, missing="-9999.00"):
    rows = (",  ".join(row) for row in _cells(levels, knots=True, missing=missing))
    title = "%TITLE%\n OUN   990503/2300\n\n LEVEL HGHT TEMP DWPT WDIR WSPD\n------\n%RAW%\n"
    return title + "\n".join(rows) + "\n%END%\n"


def wyoming_text(levels, speed="SKNT", unit="knot"):
    rows = [
        ["PRES", "HGHT", "TEMP", "DWPT", "RELH", "DRCT", speed],
        ["hPa", "m", "C", "C", "%", "deg", unit],
        *([*row[:4], "50", *row[4:]] for row in _cells(levels, knots=unit == "knot", missing="")),
    ]
    lines = ["".join(cell.rjust(9) for cell in row) for row in rows]
    title, rule = "72357 OUN Norman Observations at 23Z 03 May 1999", "-" * 63
    return "\n".join([title, rule, *lines[:2], rule, *lines[2:], ""])


def wyoming_html(levels):
    title, table = wyoming_text(levels).split("\n", 1)
    after = "<H3>Station information</H3><PRE>\n Station number: 72357\n</PRE></HTML>\n"
    return f"<HTML><H2>{title}</H2>\n<PRE>\n{table}</PRE>{after}"


def wyoming_csv(levels):
    header = (
        "time,pressure_hPa,geopotential height_m,temperature_C,dew point temperature_C,"
        "wind direction_degree,wind speed_m/s\n"
    )
    rows = _cells(levels, knots=False, missing="")
    return header + "".join(f"1999-05-03 23:00:00,{','.join(row)}\n" for row in rows)


def bufkit(*profiles, speed="SKNT"):
    text = f"SNPARM = PRES;TMPC;DWPC;DRCT;{speed};CFRL;HGHT\nSTNPRM = CAPE\n\n"
    for earlier, levels in enumerate(profiles):
        text += f"STID = OUN STNM = 723570 TIME = 990503/{23 - earlier}00\nCAPE = 0.00\n\n"
        text += f"PRES TMPC DWPC DRCT {speed}\nCFRL HGHT\n"
        for pressure, height, *rest in _cells(levels, knots=speed == "SKNT", missing="-9999.00"):
            text += f"{pressure} {' '.join(rest)}\n0.00 {height}\n"
    return text + "STN YYMMDD/HHMM PMSL\n723570 990503/2300 1000.00\n"


WRITERS = [spc, wyoming_text, wyoming_html, wyoming_csv, bufkit]


def forecasts(source, limits=LIMITS, model=None):
    """Forecast an array of levels as JSON would bring it, or a file's text or bytes."""
    if isinstance(source, np.ndarray):
        soundings = [sounding_from_arrays(dict(zip(COLUMNS, source.T.tolist(), strict=True)))]
    else:
        content = source.encode() if isinstance(source, str) else source
        soundings = read_file(content, limits)
    forecaster = Forecaster(model or local_model(None), ForecastOptions())
    return forecast_soundings(soundings, forecaster, limits)["forecasts"]


def forecast(source, limits=LIMITS):
    (only,) = forecasts(source, limits)
    return only
