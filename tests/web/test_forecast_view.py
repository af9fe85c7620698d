"""The Forecast view's inputs and result. Expected figures come from the Python API."""

import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

import hailodds
from hailodds.server.openapi import SOUNDING as JSON_SOUNDINGS
from tests.cases import DODGE_CITY
from tests.web.browsing import PHONE, SOUNDING, drop, first_of, hold, predictor, upload
from tests.web.inputs import bufkit

CASE = {name: value for name, value in DODGE_CITY.items() if name != "id"}
PROFILE = JSON_SOUNDINGS["an idealised profile"]
KNOT_M_S = 1852 / 3600


def shown_chances(page):
    texts = page.locator("#result .classes strong").all_inner_texts()
    return [
        {"<1 %": 0, ">99 %": 100}.get(text) or int(re.sub(r"<1|\D", "", text) or 0)
        for text in texts
    ]


def expect_forecast(page, reply, index=0):
    forecast = reply["forecasts"][index]
    result = page.locator("#outcome:not([aria-busy=true]) #result")
    low, mean, high = (
        forecast[f"{name}_mm"] for name in ("size_low", "expected_size", "size_high")
    )
    expect(result.locator(".expected-size")).to_have_text(f"{mean:.0f} mm")
    expect(result.locator(".size-range")).to_have_text(f"{low:.0f}–{high:.0f} mm")
    expect(result.locator(".significant")).to_have_text(f"{forecast['p_significant'] * 100:.0f} %")
    expect(result).to_contain_text(reply["conditional_on"])
    if "occurrence" in reply:
        expect(result.locator(".severe")).to_have_text(f"{forecast['p_severe_hail'] * 100:.0f} %")
    exact = [share * 100 for share in forecast["probabilities"].values()]
    assert shown_chances(page) == pytest.approx(exact, abs=0.7)


def type_case(page, case):
    for name, value in case.items():
        page.fill(f"#predictors .field:has([data-error={name}]) input", str(value))


def test_a_sounding_gives_a_forecast_that_follows_the_priors_and_the_model(visit):
    page = visit()
    page.set_input_files("#sounding", str(SOUNDING))
    expect_forecast(page, hailodds.predict_sounding(SOUNDING))
    expect(page.locator("#result h2")).to_contain_text("DDC, 1995-05-23 00:00 UTC")
    expect(page.get_by_label("Warnings")).to_have_count(0)
    expect(page.locator("#result .notes")).to_contain_text("Merged 4 repeated levels")

    page.select_option("#priors-choice", "training")
    expect_forecast(page, hailodds.predict_sounding(SOUNDING, priors="training"))

    for label, typed in {"Coin": "50%", "Golf ball": "48 %", "Baseball": "2"}.items():
        page.get_by_label(f"Prior of {label}, %").fill(typed)
    priors = {"coin": 0.5, "golf_ball": 0.48, "baseball": 0.02}
    expect_forecast(page, hailodds.predict_sounding(SOUNDING, priors=priors))

    page.select_option("#model", "sars-lda")
    expect_forecast(page, hailodds.predict_sounding(SOUNDING, priors=priors, model="sars-lda"))

    predictor(page, "MUCAPE").locator("input").fill("900")
    expect(page.locator("#sounding-name")).to_be_empty()
    edited = hailodds.predict_sounding(SOUNDING)["forecasts"][0]["predictors"] | {"mucape": 900}
    expect_forecast(page, hailodds.predict([edited], priors=priors, model="sars-lda"))


def test_four_values_give_the_chance_of_severe_hail_and_then_its_size(visit):
    four = {name: CASE[name] for name in ("mucape", "lapse_700_500", "shear_0_6km", "srh_0_3km")}
    page = visit()
    type_case(page, four)
    expect_forecast(page, hailodds.predict([four]))
    words = page.inner_text("#result")
    assert re.search("if a thunderstorm occurs.*If severe hail falls.*Expected size", words, re.S)
    expect(page.locator(".contributions li")).to_have_count(2 + len(four))
    type_case(page, {"mucape": 0})
    expect(page.locator("#result")).to_contain_text("supports no storm")
    assert "%" not in page.inner_text("#result")


def test_a_strong_cap_is_said_beside_the_chance(visit):
    pressure = np.array(PROFILE["pressure_hpa"])
    lid = np.where((pressure <= 850) & (pressure >= 700), 9, 0)
    capped = PROFILE | {"temperature_c": (PROFILE["temperature_c"] + lid).tolist()}
    page = visit()
    upload(page, "#sounding", "capped.json", json.dumps(capped))
    expect(page.locator(".occurrence + .warnings")).to_contain_text("strongly capped")


def test_a_place_typed_for_one_file_does_not_move_the_next(visit):
    page = visit()
    page.get_by_text("Place and time", exact=True).click()
    page.fill("#place-latitude", "-27.4")
    upload(page, "#sounding", "brisbane.json", json.dumps(PROFILE))
    expect(page.locator("#result .place")).to_have_text("27.40° S")
    page.get_by_text("Place and time", exact=True).click()
    upload(page, "#sounding", "omaha.json", json.dumps(PROFILE | {"latitude": 41.3}))
    expect(page.locator("#result .place")).to_have_text("41.30° N")


def test_a_wrong_file_or_an_edit_loses_nothing(visit):
    page = visit(refusals=1)
    type_case(page, CASE)
    upload(page, "#sounding", "notes.txt", "Buy milk.")
    expect(page.locator("#sounding-error")).to_contain_text("BUFKIT")
    page.click("#predictors-form button")
    expect_forecast(page, hailodds.predict([CASE]))

    upload(page, "#sounding", "ddc.buf", bufkit([0, 3]))
    page.get_by_label("Profile shown").press("End")
    type_case(page, {"mucape": 900})
    expect(page.locator("#series")).to_be_empty()
    page.get_by_role("button", name="Go back to ddc.buf").click()
    expect(page.locator("#result h2")).to_contain_text("01:00 UTC")


def test_the_options_in_a_json_sounding_show_in_the_controls(visit, tmp_path):
    path = tmp_path / "profile.json"
    own = {"model": "sars-lda", "priors": {"coin": 0.2, "golf_ball": 0.3, "baseball": 0.5}}
    path.write_text(json.dumps(PROFILE | own | {"surface": {"dewpoint_c": 15}}))
    page = visit()
    page.set_input_files("#sounding", path)
    expect(page.get_by_label("Prior of Baseball, %")).to_have_value("50")
    expect(page.locator("#model")).to_have_value("sars-lda")
    expect(page.get_by_label("Dew point")).to_have_value("15")
    size_mm = hailodds.predict_sounding(path)["forecasts"][0]["expected_size_mm"]
    after = page.locator("#comparison tr", has_text="Expected size").locator("td").last
    expect(after).to_have_text(f"{size_mm:.0f} mm")


def test_a_slider_keeps_the_priors_whole_and_a_bad_sum_is_explained(visit):
    page = visit()
    page.click("#forecast-example")
    page.get_by_label("Slide the prior of Coin").fill("20")
    # The other two share 80 % as .344 does to .155.
    expect(page.locator("#result")).to_contain_text("Coin 20 %, Golf ball 55.2 %, Baseball 24.8 %")
    page.get_by_label("Prior of Coin, %").fill("50")
    expect(page.locator("#priors-error")).to_contain_text("add up to 130 %")
    expect(page.locator("#result")).to_be_empty()


def test_named_and_local_priors_follow_the_place(visit):
    page = visit()
    type_case(page, CASE)
    page.select_option("#priors-choice", "supercell")
    expect_forecast(page, hailodds.predict([CASE], priors="supercell"))
    page.select_option("#priors-choice", "local")
    page.get_by_text("Place and time", exact=True).click()
    for selector, typed in {
        "latitude": "35.2",
        "longitude": "-101.7",
        "time": "2020-05-20T00:00",
    }.items():
        page.fill(f"#place-{selector}", typed)
    amarillo = {"latitude": 35.2, "longitude": -101.7, "time": "2020-05-20T00:00:00Z"}
    reply = hailodds.predict([CASE | amarillo], priors="local")
    expect_forecast(page, reply)
    baseball = reply["forecasts"][0]["priors"]["baseball"] * 100
    expect(page.get_by_label("Prior of Baseball, %")).to_have_value(f"{baseball:.3g}")


def test_chances_add_up_to_100_and_labels_are_words(visit):
    def rounds_badly(cape):
        shares = hailodds.predict([CASE | {"mucape": cape}])["forecasts"][0]["probabilities"]
        return sum(round(share * 100) for share in shares.values()) != 100

    page = visit()
    case = CASE | {"mucape": next(filter(rounds_badly, range(1000, 5000, 100)))}
    type_case(page, case)
    expect_forecast(page, hailodds.predict([case]))
    assert sum(shown_chances(page)) == 100
    expect(page.locator("#why .contributions")).to_be_visible()
    assert "_" not in page.inner_text("#forecast-view")


def test_ticking_knots_says_what_it_converted_and_can_be_taken_back(visit):
    page = visit()
    type_case(page, CASE | {"shear_0_6km": 40, "t500": "−9,5"})
    case = CASE | {"shear_0_6km": 40, "t500": -9.5}
    expect_forecast(page, hailodds.predict([case]))
    page.get_by_label("Knots").check()
    expect(page.locator("#notices")).to_contain_text("Converted 3 typed values from m/s to kt")
    shear = predictor(page, "0–6 km shear").locator("input")
    expect(shear).to_have_value("77.75")
    expect_forecast(page, hailodds.predict([case]))

    page.get_by_role("button", name="No, I typed kt").click()
    expect(shear).to_have_value("40")
    in_knots = {name: "kt" for name in case if "shear" in name}
    expect_forecast(page, hailodds.predict([case], units=in_knots))


def test_errors_and_warnings_speak_in_knots_beside_their_field(visit):
    page = visit()
    page.click("#predictors-form button")
    shear = predictor(page, "0–6 km shear")
    expect(shear.locator(".error")).to_have_text("Give a number.")
    page.get_by_label("Knots").check()
    type_case(page, CASE | {"shear_0_6km": "120 kt"})
    # The training range is 0.3 to 51.8 m/s, and the most possible is 150 m/s.
    expect(page.get_by_label("Warnings")).to_have_text(
        "0–6 km shear is above the training range, 0.583 to 101 kt."
    )
    for typed, message in [
        ("400", "400 kt is impossible: the most is 291.6 kt."),
        ("20 m/s", "This is not a number in kt."),
        ("4,181", "Write 4181 or 4.181."),
    ]:
        shear.locator("input").fill(typed)
        expect(shear.locator(".error")).to_have_text(message)
        expect(shear.locator("input")).to_have_attribute("aria-invalid", "true")
        expect(page.locator("#result")).to_be_empty()


def test_any_size_has_its_chance_in_inches_too(visit):
    page = visit()
    page.get_by_label("Inches").check()
    type_case(page, CASE)
    page.get_by_label("Chance of another size").fill("2.75")
    forecast = hailodds.predict([CASE], exceed_mm=[25.4, 69.85])["forecasts"][0]
    for size, chance in zip(("1 in", "2.75 in"), forecast["p_exceed"], strict=True):
        tile = page.locator("#result .tile").filter(has_text=f"{size} or more")
        expect(tile.locator("strong")).to_have_text(f"{chance * 100:.0f} %")
    expect(page.locator(".expected-size")).to_have_text(
        f"{forecast['expected_size_mm'] / 25.4:.1f} in"
    )
    expect(page.locator(".classes")).to_contain_text("1.38 to 2.36 in")


def test_a_json_sounding_is_read_and_a_latitude_mirrors_it(visit, tmp_path):
    path = tmp_path / "profile.json"
    path.write_text(json.dumps(PROFILE))
    page = visit()
    page.set_input_files("#sounding", path)
    expect_forecast(page, hailodds.predict_sounding(path))
    page.get_by_text("Place and time", exact=True).click()
    page.fill("#place-latitude", "-27.4")
    expect(page.locator("#result .place")).to_have_text("27.40° S")
    expect(page.get_by_label("Warnings")).to_contain_text("mirror")
    expect_forecast(page, hailodds.predict_sounding(path, latitude=-27.4))


def test_a_file_dropped_anywhere_shows_work_at_once(visit):
    page = visit(refusals=2)
    held = hold(page, "**/predict/sounding?*")
    drop(page, "footer", "ddc.txt", SOUNDING.read_text())
    expect(page.locator("[aria-busy=true] > .drop #sounding-name")).to_have_text("ddc.txt")
    first_of(page, held).continue_()
    page.unroute("**/predict/sounding?*")
    expect(page.locator(".expected-size")).to_be_visible()

    drop(page, "#outcome", "broken.txt", SOUNDING.read_text().replace("26.55", "2x.55"))
    expect(page.locator("#sounding-error")).to_contain_text("Line 10")
    expect(page.locator("#result")).to_be_empty()
    upload(page, "#sounding", "notes.txt", "Buy milk.")
    expect(page.locator("#sounding-error")).to_contain_text("BUFKIT")

    page.get_by_role("link", name="Models").click()
    drop(page, "#models-view", "ddc.txt", SOUNDING.read_text())
    expect(page.locator("#notices")).to_contain_text("ddc.txt was not read")


def test_a_bufkit_file_opens_on_its_peak_and_shows_its_place(visit, tmp_path):
    path = tmp_path / "ddc.buf"
    path.write_text(bufkit([4, 0, None, 2]))
    reply = hailodds.predict_sounding(path)
    sizes = [reply["forecasts"][index]["expected_size_mm"] for index in (0, 1, 3)]
    assert max(sizes) == sizes[1]
    page = visit()
    page.set_input_files("#sounding", path)
    expect_forecast(page, reply, 1)
    expect(page.locator("#result h2")).to_have_text("DDC, 1995-05-23 01:00 UTC 37.77° N, 99.97° W")
    dots = page.get_by_role("img", name="Expected size").locator("circle")
    heights = dots.evaluate_all("dots => dots.map((dot) => dot.cy.baseVal.value)")
    assert (heights[1] - heights[0]) / (heights[2] - heights[0]) == pytest.approx(
        (sizes[1] - sizes[0]) / (sizes[2] - sizes[0]), rel=1e-3
    )
    page.get_by_label("Profile shown").press("End")
    expect_forecast(page, reply, 3)
    page.get_by_label("Profile shown").press("ArrowLeft")
    expect(page.get_by_label("Warnings")).to_contain_text("ot answered")
    expect(page.locator(".expected-size")).to_have_count(0)


def test_stable_air_is_said_once_and_given_no_size(visit):
    page = visit()
    upload(page, "#sounding", "stable.buf", bufkit([0, 1, 2], drying=25))
    expect(page.locator("#series")).to_contain_text("3 profiles, all stable")
    words = page.inner_text("#outcome")
    assert words.count("supports no storm") == 1
    assert not re.search(r"\d mm|%|training range", words)


def test_a_slow_reply_does_not_replace_a_later_one(visit):
    page = visit()
    held = hold(page, "**/predict/sounding?model=us-hail*")
    page.click("#forecast-example")
    slow = first_of(page, held)
    page.select_option("#model", "sars-qda")
    expect(page.locator("#result")).to_contain_text("sars-qda")
    slow.continue_()
    page.wait_for_timeout(300)
    assert "sars-qda" in page.inner_text("#result")


def test_on_a_phone_the_button_brings_the_error_or_the_result_into_sight(visit):
    page = visit(size=PHONE)
    page.click("#predictors-form button")
    expect(predictor(page, "MUCAPE").locator(".error")).to_be_in_viewport()
    type_case(page, CASE)
    expect(page.locator("#announcement.floating")).to_contain_text("Expected size")
    page.click("#predictors-form button")
    expect(page.locator(".expected-size")).to_be_in_viewport()
