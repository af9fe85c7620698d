"""Each format, as it is written and as people save it."""

from functools import partial

import numpy as np
import pytest

from hailodds.errors import InputError, TooLargeError
from hailodds.limits import Limits, local_limits
from tests.soundings.samples import (
    DEWPOINT,
    DIRECTION,
    EVERY_WRITER,
    SPEED,
    WRITERS,
    as_json,
    bufkit,
    changed,
    cm1,
    forecast,
    forecasts,
    igra,
    profile,
    sounderpy,
    spc,
    wyoming_csv,
    wyoming_html,
    wyoming_text,
)

IN_METRES_PER_SECOND = [
    partial(wyoming_text, speed="SPED", unit="m/s"),
    partial(wyoming_text, speed="SKNT", unit="m/s"),
    partial(bufkit, speed="SPED"),
]
SAVED_AS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "Windows text": lambda text: f"Météo\n{text}".encode("cp1252"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "empty lines": lambda text: text.replace("\n", "\n\n"),
    "no last newline": str.rstrip,
    "lower case": str.lower,
}


def with_line(text, number, line):
    lines = text.split("\n")
    lines[number - 1] = line
    return "\n".join(lines)


@pytest.mark.parametrize("write", WRITERS + IN_METRES_PER_SECOND)
def test_every_format_gives_the_forecast_that_arrays_give(write):
    expected, found = forecast(profile().round(2)), forecast(write(profile()), priors="training")
    assert found["predictors"] == pytest.approx(expected["predictors"], rel=5e-4)
    assert found["probabilities"] == pytest.approx(expected["probabilities"], abs=1e-3)
    assert found["warnings"] == expected["warnings"]
    assert found["time"] == "1999-05-03T23:00:00Z"
    assert (found["latitude"], found["longitude"]) == (35.25, -97.5)
    assert found["station"] == (None if write is wyoming_csv else "OUN")


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
@pytest.mark.parametrize("write", EVERY_WRITER)
def test_how_a_file_was_saved_does_not_matter(write, save):
    text = write(profile())
    assert forecast(save(text))["predictors"] == forecast(text)["predictors"]


@pytest.mark.parametrize("write", WRITERS)
def test_a_missing_value_shifts_no_column(write):
    levels = changed(slice(3, 30, 2), DEWPOINT, np.nan)
    levels[4:30:3, DIRECTION:] = np.nan
    expected = forecast(levels.round(2))["predictors"]
    assert forecast(write(levels))["predictors"] == pytest.approx(expected, rel=5e-4)


@pytest.mark.parametrize("missing", ["", "nan", "NaN", "-999", "-9999.00", "M"])
def test_spellings_of_missing(missing):
    found = forecast(spc(changed(5, SPEED, np.nan), missing))
    assert "interpolated the wind at 1 level" in found["warnings"]
    assert found["predictors"]["shear_0_3km"] == pytest.approx(9, abs=0.01)


def test_wyoming_csv_from_a_european_spreadsheet():
    text = wyoming_csv(profile())
    saved = text.replace(",", ";").replace(".", ",").replace("1999-05-03", "03.05.1999")
    found = forecast(saved)
    assert found["predictors"] == forecast(text)["predictors"]
    assert found["time"] is None
    assert "'03.05.1999 23:00:00' is not a time, or its day and month" in found["warnings"][0]


def test_wyoming_text_that_lost_its_spacing_is_refused_where_a_value_is_blank():
    lines = wyoming_text(changed(2, DEWPOINT, np.nan)).split("\n")
    with pytest.raises(InputError, match="line 8: its values do not line up"):
        forecast("\n".join(" ".join(line.split()) for line in lines))


@pytest.mark.parametrize("line", ["lost signal", "900,5, 950,0, 20,1, 10,2, 270, 10", "1 2 3"])
@pytest.mark.parametrize("write", EVERY_WRITER)
def test_an_unreadable_line_is_named(write, line):
    with pytest.raises(InputError, match="line 21"):
        forecast(with_line(write(profile()), 21, line))


def test_a_bad_value_is_named_by_line_and_column():
    with pytest.raises(InputError, match="line 9, temperature_c: '2O' is not a number"):
        forecast(with_line(spc(profile()), 9, "945, 500, 2O, 17, 270, 13"))
    with pytest.raises(InputError, match="line 9, temperature_c: 299 is impossible"):
        forecast(with_line(spc(profile()), 9, "945, 500, 299, 17, 270, 13"))


def test_spc_columns_in_another_order_are_refused():
    with pytest.raises(InputError, match="must be in the order"):
        forecast(spc(profile()).replace("WDIR WSPD", "WSPD WDIR"))


@pytest.mark.parametrize("write", WRITERS)
def test_one_bad_profile_does_not_lose_the_rest(write):
    three = profile(), profile()[:20], profile()
    first, bad, last = forecasts(bufkit(*three) if write is bufkit else "".join(map(write, three)))
    alone = forecast(write(profile()))
    for each in (first, last):
        assert each["predictors"] == alone["predictors"]
        # In single precision, the graph rounds a batch a little differently from one case.
        assert each["probabilities"] == pytest.approx(alone["probabilities"], abs=1e-6)
    assert bad["probabilities"] is bad["predictors"] is None
    assert bad["warnings"][0].startswith("not answered: the profile stops at")
    assert (first["status"], bad["status"], {*bad, "priors"}) == ("ok", "missing", {*first})


def test_a_profile_on_high_ground_has_that_status():
    assert forecasts(bufkit(profile(), profile()[14:]))[1]["status"] == "high_ground"


@pytest.mark.parametrize("ending", ["", "0.00\n"], ids=["no last line", "no last value"])
def test_a_bufkit_hour_whose_top_level_lacks_its_height(ending):
    text = bufkit(profile(), profile())
    for hour, whole in zip(
        forecasts(text.replace("0.00 18000.00\n", ending)), forecasts(text), strict=True
    ):
        assert hour["predictors"] == whole["predictors"]
        assert "computed 1 missing or inconsistent height" in hour["notes"]


def test_igra_gives_what_its_tenths_allow():
    found = forecast(igra(profile()))
    assert found["predictors"] == pytest.approx(forecast(profile())["predictors"], rel=0.006)
    assert found["id"] == "USM00072357 1999-05-03T23:00:00Z"
    assert (found["latitude"], found["longitude"]) == (35.25, -97.5)


def test_an_igra_wind_with_only_a_height_is_placed():
    levels = profile()
    levels[12, [0, 2, 3, SPEED]] = np.nan, np.nan, np.nan, 30
    assert forecast(igra(levels))["predictors"]["shear_0_3km"] == pytest.approx(25, abs=0.01)


def test_an_igra_file_that_is_cut_short_says_so():
    text = igra(profile())
    late = forecast(text[:-60])
    assert late["predictors"] == forecast(text)["predictors"]
    assert "the sounding is cut short: it has 71 of its 73 levels" in late["warnings"]
    with pytest.raises(InputError, match="cut short: it has 17 of its 73 levels"):
        forecast(text[:1000])


def test_cm1_pressure_follows_from_hydrostatic_balance():
    """In dry air the sample's own pressures are hydrostatic, so they must come back."""
    levels = changed(slice(None), DEWPOINT, -90)
    expected, found = forecast(levels)["predictors"], forecast(cm1(levels))["predictors"]
    assert found == pytest.approx(expected, abs=0.01)
    moist = forecast(cm1(profile()))
    assert moist["surface"] == forecast(profile())["surface"]


def test_a_json_file_is_recognised_and_its_options_apply():
    text = as_json(profile(), priors="training", station="OUN", time="1999-05-03T18:00-05:00")
    assert forecast(text)["id"] == "OUN 1999-05-03T23:00:00Z"
    for flags, priors in (({}, "training"), ({"priors": "supercell"}, "supercell")):
        expected = forecast(profile(), priors=priors)["probabilities"]
        assert forecast(text, **flags)["probabilities"] == expected


def test_one_profile_may_be_chosen():
    text = bufkit(profile(), profile())
    chosen, second = forecast(text, profile=1), forecasts(text)[1]
    assert (chosen["id"], chosen["predictors"]) == (second["id"], second["predictors"])
    assert chosen["probabilities"] == pytest.approx(second["probabilities"], abs=1e-12)
    with pytest.raises(InputError, match="profile: counts from 0, and the file has 2 profiles"):
        forecast(text, profile=2)


@pytest.mark.parametrize(
    ("start", "kind"),
    [(b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n", "application/pdf"), (b"\x89PNG\r\n\x1a\n", "image/png")],
)
def test_a_picture_of_a_sounding_is_named_for_what_it_is(start, kind):
    with pytest.raises(InputError, match=f"this file is {kind}, not a sounding"):
        forecast(start + bytes(range(256)))


def test_bufkit_gives_a_forecast_for_each_valid_time():
    times = [each["time"] for each in forecasts(bufkit(profile(), profile()))]
    assert times == ["1999-05-03T23:00:00Z", "1999-05-03T22:00:00Z"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "the file is empty"),
        ("a,b\n1,2\n", "not a sounding in a known format"),
        ("SNPARM = PRES;TMPC\n", "SNPARM lacks HGHT, DWPC, DRCT, SKNT"),
        (bufkit(), "holds no profile"),
        ("%RAW%\n" + "1," * 200_000 + "\n%END%", "line 2: is longer than the limit"),
        (wyoming_csv(profile()).replace("speed_m/s", "speed"), "could be in knots or m/s"),
    ],
    ids=lambda value: value[:20],
)
def test_files_that_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        forecast(text)


@pytest.mark.parametrize("write", [*WRITERS, igra, sounderpy, np.asarray])
def test_the_limit_on_levels(write):
    assert forecast(write(profile()), Limits(max_levels=73))["probabilities"]
    with pytest.raises(TooLargeError, match="HAILODDS_MAX_LEVELS"):
        forecast(write(profile()), Limits(max_levels=72))


@pytest.mark.parametrize("line_end", ["\n", "\r"])
@pytest.mark.parametrize("write", EVERY_WRITER)
def test_blank_lines_count_against_the_limit(write, line_end):
    with pytest.raises(TooLargeError, match=r"too many lines.*HAILODDS_MAX_CASES"):
        forecast(write(profile()) + line_end * 1000, Limits(max_cases=1000))


def test_the_limit_on_profiles():
    page = wyoming_html(profile()) * 3
    assert len(forecasts(page, local_limits())) == 3
    with pytest.raises(TooLargeError, match="HAILODDS_MAX_PROFILES"):
        forecasts(page, Limits(max_profiles=2))


def test_a_bufkit_file_that_is_cut_short_says_so():
    text = bufkit(*[profile()] * 3).replace("SELV = 0", "SELV = 0\nSTIM = 0")
    assert "cut short" not in str(forecasts(text))
    first, second = forecasts(text[: len(text) * 2 // 5])
    assert "the file is cut short" in first["warnings"][0]
    assert "cut short, and this profile ends below 300 hPa" in second["warnings"][0]


def test_a_number_that_was_cut_in_two_is_not_used():
    whole = spc(profile())
    cut = forecast(whole[: whole.index("%END%") - 4])
    assert "the file is cut short" in cut["warnings"][0]
    assert cut["predictors"] == forecast(whole)["predictors"]


def test_a_table_of_levels_that_stops_within_a_line_may_be_cut_short():
    with pytest.raises(InputError, match=r"line 3: .* is the file cut short"):
        forecast("PRES,HGHT,TMPC,DWPC,DRCT,SKNT\n1000,0,25,20,180,10\n900,90")


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("time", "5/20/2024 6:00 PM"),
        ("time", "45432.75"),
        ("date,time,tz", "20.05.2024,13:00,America/Chicago"),
    ],
)
def test_a_table_of_levels_takes_times_as_other_tables_do(headings, cells):
    rows = (",".join([cells, *map(str, level)]) for level in profile().tolist())
    text = "\n".join([f"{headings},PRES,HGHT,TMPC,DWPC,DRCT,SPED", *rows])
    assert forecast(text)["time"] == "2024-05-20T18:00:00Z"
