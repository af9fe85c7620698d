"""Tables of levels, in the names and units that people use, and archives of soundings."""

import gzip
import io
import zipfile

import numpy as np
import pytest

from hailodds.errors import InputError, TooLargeError
from hailodds.limits import Limits
from hailodds.models.registry import local_model
from hailodds.soundings.api import holds_soundings
from hailodds.soundings.levels import COLUMNS
from tests.soundings.samples import (
    EVERY_WRITER,
    KNOTS_PER_M_S,
    as_json,
    components,
    forecast,
    forecasts,
    profile,
    sounderpy,
    spc,
    table,
    telling,
    vaisala,
    wyoming_csv,
)

HPA, METRES, CELSIUS, DEWPOINT, DIRECTION, M_S = profile().T
AIR, WIND, KNOTS = (HPA, METRES, CELSIUS, DEWPOINT), (DIRECTION, M_S), M_S * KNOTS_PER_M_S
PERCENT = 100 * np.exp(17.67 * (DEWPOINT / (DEWPOINT + 243.5) - CELSIUS / (CELSIUS + 243.5)))
OURS = table(",".join(COLUMNS), *AIR, *WIND)
TABLES = {
    "our names": OURS,
    "SounderPy": sounderpy(profile()),
    "Vaisala": vaisala(profile()),
    "Vaisala with the descent": vaisala(np.vstack([profile(), profile()[-2::-1] + np.eye(6)[2]])),
    "another order": table("Wind dir,Speed (kt),Td,T,z,p", DIRECTION, KNOTS, *AIR[::-1]),
    "a row of units": table(
        "P;Alt;Temp;Dewp;Dir;Speed\nkPa;ft;°F;°F;deg;km/h",
        HPA / 10,
        METRES / 0.3048,
        1.8 * CELSIUS + 32,
        1.8 * DEWPOINT + 32,
        DIRECTION,
        3.6 * M_S,
        separator=";",
    ),
    "unstated pascals and kelvin": table(
        "# p z T Td u_m_s v_m_s",
        100 * HPA,
        METRES,
        CELSIUS + 273.15,
        DEWPOINT + 273.15,
        *components(profile()),
        separator=" ",
    ),
    "relative humidity": table("p,z,T,RH (%),wdir,wspd [m/s]", *AIR[:3], PERCENT, *WIND),
    "R's row names": "\n".join(
        f'"{row}" ' * (row > 0) + line.replace(",", " ") for row, line in enumerate(OURS.split())
    ),
    "decimal commas": OURS.replace(",", ";").replace(".", ","),
    "thousands marks": OURS.replace(",", "\t").replace("1000.000", "1,000.000"),
}
REFUSED = {
    "'speed' could be in knots or m/s": table("p,z,T,Td,dir,speed", *AIR, *WIND),
    "'u' could be in knots or m/s": table("pres,z,T,Td,u,v", *AIR, *WIND),
    "no heading names the height": table("p,T,Td,dir,speed_kt", HPA, *AIR[2:], *WIND),
    "'t' and 'T' could each be the temperature": table("t,p,z,T,Td,dir,sknt", HPA, *AIR, *WIND),
    "'furlongs' is not a known unit of height": OURS.replace(
        "\n", "\nhPa,furlongs,C,C,deg,m/s\n", 1
    ),
    "humidity: must be in per cent": table("p,z,T,RH,dir,sknt", *AIR[:3], PERCENT / 100, *WIND),
    "line 2, pressure_hpa: '#REF!' is not a number": OURS.replace("1000.000", "#REF!", 1),
    "line 4: expected 7 values, but found 8": OURS.replace("\n", ",\n")
    .replace(",\n", ",note\n", 1)
    .replace(OURS.split()[3], OURS.split()[3].replace(".", ",", 1)),
    "line 75: starts another sounding": wyoming_csv(profile())
    + wyoming_csv(profile() * 0.999).partition("\n")[2].replace("05-03", "05-04"),
}


def zipped(**files):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return output.getvalue()


@pytest.mark.parametrize("text", TABLES.values(), ids=TABLES)
def test_a_table_gives_the_forecast_that_arrays_give(text):
    assert forecast(text)["predictors"] == pytest.approx(forecast(profile())["predictors"], 5e-4)


@pytest.mark.parametrize(("message", "text"), REFUSED.items(), ids=REFUSED)
def test_what_is_ambiguous_is_refused(message, text):
    with pytest.raises(InputError, match=message):
        forecast(text)


def test_sounderpys_unstated_knots_are_said():
    assert "took u and v as knots" in telling(forecast(TABLES["SounderPy"]))[0]


def test_vaisala_gives_its_launch():
    found = forecast(TABLES["Vaisala"])
    assert (found["time"], found["latitude"], found["longitude"]) == (
        "1999-05-03T23:00:00Z",
        35.25,
        -97.5,
    )


def test_an_unreadable_latitude_is_said():
    found = forecast(wyoming_csv(profile()).replace(",35.25,", ",35.25 S,"))
    assert found["latitude"] is None
    assert "left out the latitude, because '35.25 S'" in telling(found)[0]


def test_archives_are_unpacked():
    text = spc(profile())
    assert forecast(gzip.compress(text.encode())) == forecast(text)
    both = zipped(first=text, second=OURS, **{"__MACOSX/._first": "\0"})
    assert forecasts(both) == [forecast(text), forecast(OURS)]


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped(only=content)])
def test_an_archive_is_bounded_and_checked(pack):
    with pytest.raises(TooLargeError, match="bytes once unpacked"):
        forecast(pack(b" " * 5_000_000), Limits(max_body_bytes=100_000))
    with pytest.raises(InputError, match="the archive is cut short"):
        forecast(pack(OURS.encode())[:-30])


def test_a_workbook_is_named():
    with pytest.raises(InputError, match="this is a workbook"):
        forecast(zipped(**{"[Content_Types].xml": "<Types/>"}))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        *((write(profile()).encode(), True) for write in [*EVERY_WRITER, as_json]),
        (gzip.compress(OURS.encode()), True),
        (zipped(only=OURS), True),
        (b"mucape,t500\n1000,-10\n", False),
        (b"mucape,p,z,T,Td,u,v\n1,2,3,4,5,6,7\n", False),
        (b'{"cases": [{"temperature_c": 1}]}', False),
        (zipped(**{"[Content_Types].xml": "<Types/>"}), False),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_soundings_are_told_from_cases(content, expected):
    stream = io.BytesIO(content)
    assert holds_soundings(stream, local_model(None)) is expected
    assert stream.tell() == 0
