"""A synthetic profile whose predictors can be worked out by hand, and writers for each format.

Temperature falls by 7 K/km from 30 °C at 1000 hPa and sea level, up to 13 km. A west wind grows by
3 m/s per km from 5 m/s. The dewpoint starts at 22 °C and falls by 9 K/km.
"""

import json

import numpy as np

from hailodds.forecasting.forecasts import Forecaster
from hailodds.limits import Limits
from hailodds.models.registry import local_model
from hailodds.soundings.api import forecast_sounding_file, forecast_soundings, sounding_from_arrays
from hailodds.soundings.levels import COLUMNS
from hailodds.soundings.schemas import SoundingOptions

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


CAPPED = profile()  # by a warm, dry layer from 750 m to 2 km
CAPPED[3:9] += [0, 0, 8, -25, 0, 0]
CAPPED[9:, DEWPOINT] -= 10


def _cells(levels, *, knots, missing):
    scaled = levels * [1, 1, 1, 1, 1, KNOTS_PER_M_S if knots else 1]
    return [[missing if np.isnan(x) else f"{x:.2f}" for x in row] for row in scaled]


def spc(levels, missing="-9999.00"):
    rows = (",  ".join(row) for row in _cells(levels, knots=True, missing=missing))
    title = "%TITLE%\n OUN   990503/2300 35.25,-97.5\n\n"
    title += " LEVEL HGHT TEMP DWPT WDIR WSPD\n------\n%RAW%\n"
    return title + "\n".join(rows) + "\n%END%\n"


def wyoming_text(levels, speed="SKNT", unit="knot"):
    rows = [
        ["PRES", "HGHT", "TEMP", "DWPT", "RELH", "DRCT", speed],
        ["hPa", "m", "C", "C", "%", "deg", unit],
        *([*row[:4], "50", *row[4:]] for row in _cells(levels, knots=unit == "knot", missing="")),
    ]
    lines = ["".join(cell.rjust(9) for cell in row) for row in rows]
    title, rule = "72357 OUN Norman Observations at 23Z 03 May 1999", "-" * 63
    position = ["Station information", "Station latitude: 35.25", "Station longitude: -97.50"]
    return "\n".join([title, rule, *lines[:2], rule, *lines[2:], *position, ""])


def wyoming_html(levels):
    title, table = wyoming_text(levels).split("\n", 1)
    table = table.replace("Station information", "</PRE><H3>Station information</H3><PRE>")
    return f"<HTML><H2>{title}</H2>\n<PRE>\n{table}</PRE></HTML>\n"


def wyoming_csv(levels):
    header = (
        "time,longitude,latitude,pressure_hPa,geopotential height_m,temperature_C,"
        "dew point temperature_C,wind direction_degree,wind speed_m/s\n"
    )
    rows = _cells(levels, knots=False, missing="")
    return header + "".join(f"1999-05-03 23:00:00,-97.5,35.25,{','.join(row)}\n" for row in rows)


def bufkit(*profiles, speed="SKNT"):
    text = f"SNPARM = PRES;TMPC;DWPC;DRCT;{speed};CFRL;HGHT\nSTNPRM = CAPE\n\n"
    for earlier, levels in enumerate(profiles):
        text += f"STID = OUN STNM = 723570 TIME = 990503/{23 - earlier}00\n"
        text += "SLAT = 35.25 SLON = -97.50 SELV = 0\n\n"
        text += f"PRES TMPC DWPC DRCT {speed}\nCFRL HGHT\n"
        for pressure, height, *rest in _cells(levels, knots=speed == "SKNT", missing="-9999.00"):
            text += f"{pressure} {' '.join(rest)}\n0.00 {height}\n"
    return text + "STN YYMMDD/HHMM PMSL\n723570 990503/2300 1000.00\n"


def igra(levels):
    """By the columns of NCEI's igra2-data-format.txt."""
    text = f"#USM00072357 1999 05 03 23 2302 {len(levels):4} ncdc-gts ncdc-gts  352500  -975000\n"
    for hpa, metres, celsius, dewpoint, direction, speed in levels:
        scaled = [100 * hpa, metres, 10 * celsius, 10 * (celsius - dewpoint), direction, 10 * speed]
        cells = [-9999 if np.isnan(each) else round(each) for each in scaled]
        text += "20 -9999 {:6} {:5}B{:5}B-9999 {:5} {:5} {:5} \n".format(*cells)
    return text


def mixing_ratio(hpa, dewpoint_c):
    """From Bolton's (1980) vapour pressure, in kg/kg."""
    vapour_hpa = 6.112 * np.exp(17.67 * dewpoint_c / (dewpoint_c + 243.5))
    return 0.622 * vapour_hpa / (hpa - vapour_hpa)


def components(levels):
    direction = np.radians(levels[:, DIRECTION])
    return -levels[:, SPEED] * np.sin(direction), -levels[:, SPEED] * np.cos(direction)


def cm1(levels):
    hpa, metres, celsius, dewpoint = levels.T[:4]
    theta, grams = (celsius + 273.15) * (1000 / hpa) ** (2 / 7), 1000 * mixing_ratio(hpa, dewpoint)
    rows = np.column_stack([metres, theta, grams, *components(levels)])
    lines = [[hpa[0], theta[0], grams[0]], *rows]
    return "".join("".join(f"{each:12.5f}" for each in line) + "\n" for line in lines)


def table(header, *columns, separator=","):
    rows = (separator.join(f"{each:.3f}" for each in row) for row in zip(*columns, strict=True))
    return "\n".join([header, *rows, ""])


def sounderpy(levels):
    return table("p,z,T,Td,u,v", *levels.T[:4], *np.multiply(components(levels), KNOTS_PER_M_S))


def vaisala(levels):
    names = "Pressure (mb),Altitude (m),Temperature (K),Dewpoint (K),Wind Dir,Wind Spd (m/s)"
    header = ",".join(f"Filtered {name}" for name in f"{names},Latitude,Longitude".split(","))
    rows = table(header, *(levels + np.array([0, 0, 273.15, 273.15, 0, 0])).T).split("\n")[1:-1]
    return f"Radiosonde Type,SFC CAPE\nRS41,3000\nDate-Time,{header},GPS Altitude (m)\n" + "".join(
        f"[1999-05-03T23:00:00.9175926],{row},35.25,-97.5,0,-32768,,\n" for row in rows
    )


def as_json(levels, **fields):
    columns = [
        [None if np.isnan(each) else each for each in column] for column in levels.T.tolist()
    ]
    return json.dumps(dict(zip(COLUMNS, columns, strict=True)) | fields)


WRITERS = [spc, wyoming_text, wyoming_html, wyoming_csv, bufkit]  # the formats that lose nothing
EVERY_WRITER = [*WRITERS, igra, cm1, sounderpy, vaisala]


def forecasts(source, limits=LIMITS, bundle=None, **options):
    """Forecast an array of levels, or a file's text or bytes."""
    chosen, model = SoundingOptions.from_values(options), bundle or local_model(None)
    if isinstance(source, np.ndarray):
        soundings = [sounding_from_arrays(dict(zip(COLUMNS, source.T.tolist(), strict=True)))]
        return forecast_soundings(
            soundings, Forecaster(model, chosen), limits, chosen.surface
        ).to_dicts()
    content = source.encode() if isinstance(source, str) else source
    return forecast_sounding_file(content, chosen, lambda _: model, limits).to_reply()["forecasts"]


def forecast(source, limits=LIMITS, **options):
    (only,) = forecasts(source, limits, **options)
    return only


def telling(forecast):
    """The warnings that are not routine."""
    return [each for each in forecast["warnings"] if each not in forecast["notes"]]
