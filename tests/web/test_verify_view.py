"""The Verify view."""

import json
import re

import polars as pl
import pytest
from playwright.sync_api import expect

import hailodds
from hailodds.verification.schemas import TableVerifyOptions
from tests.cases import DODGE_CITY
from tests.web.browsing import (
    NO_DIAGRAMS,
    PHONE,
    REPORT,
    downloaded,
    drop,
    first_of,
    fits_the_window,
    hold,
    query_of,
    report_frame,
    upload,
)
from tests.web.inputs import RAIN


def value_of(frame, score):
    return frame.locator(f"tr:has(th:text-is('{score}')) td").first


def choose_rain(page):
    upload(page, "#table", "rain.csv", RAIN)
    page.select_option("#option-forecasts", "chance, 24 h")
    page.select_option("#option-observations", "rain_mm")


def test_a_csv_gives_a_report_with_diagrams_and_downloads_that_show_progress(visit):
    page = visit("verify", refusals=1, size=PHONE)
    choose_rain(page)
    page.fill("#option-threshold", "wet")
    page.click("#verify-button")
    expect(page.locator("#option-threshold-error")).to_contain_text("number")
    expect(page.locator("#option-threshold-error")).to_be_in_viewport()

    page.fill("#option-threshold", "1")
    page.press("#option-threshold", "Enter")
    frame = report_frame(page)
    expect(page.locator("#report-card")).to_be_in_viewport()
    expect(value_of(frame, "brier")).to_have_text("0.175")
    drawn = frame.locator("figure img").evaluate_all("all => all.map((img) => img.naturalWidth)")
    assert len(drawn) >= 7
    assert min(drawn) > 300
    assert fits_the_window(page.locator("html"))
    assert fits_the_window(frame.locator("html"))

    name, html = downloaded(page, "#download-report")
    assert name == "rain-report.html"
    assert html.count(b"data:image/svg+xml") == len(drawn)
    scores = json.loads(downloaded(page, "#download-json")[1])["events"]["event"]["scores"]
    assert scores["brier"]["value"] == pytest.approx(0.175)

    page.select_option("#diagram", label="Attributes diagram")
    held = hold(page, "**/verify/diagrams/*")
    with page.expect_download() as download:
        page.click("#download-png")
        expect(page.locator("#download-png")).to_have_attribute("aria-busy", "true")
        first_of(page, held).continue_()
    assert download.value.suggested_filename == "rain-attributes.png"
    assert download.value.path().read_bytes()[:4] == b"\x89PNG"
    expect(page.locator("#download-png")).to_have_attribute("aria-busy", "false")


def test_the_example_is_verified_at_once(visit):
    page = visit("verify")
    held = hold(page, REPORT)
    page.click("#verify-example")
    asked = query_of(first_of(page, held).request)
    wanted = {"kind": "prediction", "model": "sars-mlp", "observations": "observed_size_mm"}
    assert asked.items() >= (wanted | {"blocks": "day"}).items()


def test_hail_forecasts_are_scored_for_occurrence_too_and_resampled_by_day(visit):
    cases = [
        DODGE_CITY | {"id": n, "mucape": 300 + 90 * n, "time": f"2020-05-{1 + n // 2:02}T21:00Z"}
        for n in range(40)
    ]
    table = hailodds.predict(pl.DataFrame(cases))
    table = table.with_columns(seen_mm=pl.Series([0, 0, 30, 70] * 10))
    page = visit("verify")
    upload(page, "#table", "hail.csv", table.drop("warnings").write_csv())
    expect(page.locator("#kind")).to_have_value("prediction")
    page.select_option("#option-observations", "seen_mm")
    page.click("#verify-button")
    report = report_frame(page).locator("main")
    expect(report).to_contain_text("Scores of severe hail")
    expect(report).to_contain_text("20 whole days")


def test_every_kind_is_offered_with_options_that_the_api_knows(visit):
    page = visit("verify")
    drop(page, "#verify-view", "rain.csv", RAIN)
    expect(page.locator("#kind")).to_be_visible()
    for kind in TableVerifyOptions.model_json_schema()["properties"]["kind"]["enum"]:
        page.select_option("#kind", kind)
        slots = page.locator("#verify-form [data-error]")
        names = set(slots.evaluate_all("all => all.map((slot) => slot.dataset.error)"))
        assert {"resamples"} < names - {"arrangement"} <= set(TableVerifyOptions.model_fields)


def test_a_mended_file_keeps_the_columns_edges_and_operator(visit):
    page = visit("verify")
    upload(page, "#table", "sizes.csv", "a,b,c,seen\n0.2,0.8,x,3\n")
    page.select_option("#kind", "multiclass")
    for column in "ba":
        page.locator("#option-forecasts").get_by_label(column, exact=True).check()
    page.select_option("#option-observations", "seen")
    page.select_option("#option-blocks", "c")
    page.fill("#option-edges", "2.5")
    page.select_option("#option-operator", ">")

    upload(page, "#table", "sizes.csv", "a,b,seen\n0.2,0.8,4\n")
    expect(page.locator("#preview")).to_contain_text("This file lacks “c”, chosen earlier.")
    expect(page.locator("#option-edges")).to_have_value("2.5")
    expect(page.locator("#option-operator")).to_have_value(">")
    held = hold(page, REPORT)
    page.click("#verify-button")
    asked = query_of(first_of(page, held).request)
    wanted = {"forecasts": "b,a", "observations": "seen", "edges": "2.5", "operator": ">"}
    assert asked.items() >= wanted.items()
    assert "blocks" not in asked


def test_another_file_gets_the_earlier_choices_only_when_asked_and_errors_name_them(visit):
    page = visit("verify", refusals=1)
    choose_rain(page)
    page.get_by_text("More options").click()
    page.fill("#option-threshold", "1")
    page.fill("#option-units", "forecasts:percent")
    upload(page, "#table", "snow.csv", RAIN.replace("0.8", "800"))
    expect(page.locator("#preview")).to_contain_text("800")
    for option in ("units", "threshold", "forecasts"):
        expect(page.locator(f"#option-{option}")).to_have_value("")
    page.get_by_role("button", name="Use the choices made for rain.csv").click()
    expect(page.locator("#option-threshold")).to_have_value("1")
    page.click("#verify-button")
    expect(page.locator("#verify-form")).to_contain_text("In force: “Units”: forecasts:percent.")


def test_a_decimal_comma_and_a_missing_value_are_explained_in_the_forms_words(visit):
    page = visit("verify")
    choose_rain(page)
    page.fill("#option-threshold", "0,2")
    page.click("#verify-button")
    expect(page.locator("#option-threshold-error")).to_contain_text("Write 0.2 for one number")
    body = '<ul class="warnings"><li>If that marks a missing value, pass missing=999'
    page.route(REPORT, lambda route: route.fulfill(body=body, content_type="text/html"))
    page.fill("#option-threshold", "0.2")
    page.click("#verify-button")
    expect(report_frame(page).locator("li")).to_contain_text("put 999 in “Missing values”")


def test_strata_are_in_the_years_order_and_offer_only_their_own_scores(visit):
    rows = [f"{month},{n},{n * n}" for month in ("Jan", "Feb", "Apr") for n in (1, 2, 3)]
    page = visit("verify")
    upload(page, "#table", "heat.csv", "\n".join(["month,forecast,seen", *rows]))
    page.select_option("#kind", "continuous")
    page.select_option("#option-forecasts", "forecast")
    page.select_option("#option-observations", "seen")
    page.get_by_text("More options").click()
    page.locator("#option-by").get_by_label("month").check()
    page.fill("#option-resamples", "0")
    page.click("#verify-button")
    assert re.search("Jan.*Feb.*Apr", report_frame(page).locator("main").inner_text(), re.S)
    page.select_option("#diagram", "strata")
    page.select_option("#diagram-score", "mae")
    expect(page.locator("#diagram-score [value=brier]")).to_have_count(0)
    assert downloaded(page, "#download-svg")[0] == "heat-strata-mae.svg"


def test_a_report_for_choices_that_changed_during_scoring_says_so(visit):
    page = visit("verify")
    choose_rain(page)
    held = hold(page, REPORT)
    page.click("#verify-button")
    scoring = first_of(page, held)
    page.select_option("#option-observations", "day")
    scoring.fulfill(**NO_DIAGRAMS)
    expect(page.locator("#verify-status")).to_contain_text("for your earlier choices")
    page.select_option("#option-observations", "rain_mm")
    expect(page.locator("#verify-status")).to_have_text("The report is below.")


def test_a_link_within_the_report_scrolls_and_costs_no_press_of_back(visit):
    page = visit("verify")
    choose_rain(page)
    body = '<a href="#end">End</a><p style="height: 3000px"><h2 id="end">The end</h2>'
    page.route(REPORT, lambda route: route.fulfill(body=body, content_type="text/html"))
    page.click("#verify-button")
    report_frame(page)
    entries = page.evaluate("history.length")
    page.evaluate("document.querySelector('iframe').contentDocument.querySelector('a').click()")
    assert page.evaluate("scrollY") > 3000
    assert page.evaluate("history.length") == entries


def test_edges_are_read_back_and_blamed_when_they_are_missing(visit):
    page = visit("verify", refusals=1)
    upload(page, "#table", "rain.csv", "dry,wet,mm\n0.9,0.1,0\n0.2,0.8,3.5\n0.5,0.5,0.7\n")
    page.select_option("#kind", "multiclass")
    for column in ("dry", "wet"):
        page.locator("#option-forecasts").get_by_label(column).check()
    page.select_option("#option-observations", "mm")
    page.click("#verify-button")
    expect(page.locator("#verify-form .error:not(:empty)")).to_have_id("option-edges-error")

    reading = page.locator("#option-edges-hint .reading")
    page.fill("#option-edges", "0,2")
    expect(reading).to_have_text("Read as 2 edges: 0 and 2. If you meant a decimal, write 0.2.")
    page.fill("#option-edges", "0.2")
    expect(reading).to_have_text("Read as 1 edge: 0.2.")


def test_one_wrong_column_is_one_line_beside_its_control(visit):
    page = visit("verify", refusals=2)
    upload(page, "#table", "empty.csv", "")
    expect(page.locator("#table-error")).to_contain_text("empty")
    expect(page.locator("#verify-form")).to_be_hidden()

    upload(page, "#table", "rain.csv", "p,mm\n" + "".join(f"0.5,{n}.5\n" for n in range(30)))
    page.select_option("#option-forecasts", "p")
    page.select_option("#option-observations", "mm")
    page.click("#verify-button")
    expect(page.locator("#verify-form .error span")).to_have_count(1)
    error = page.locator("#option-observations-error")
    for words in ("Line 2, column “mm”", "“Threshold”", "Likewise in at least 19 more."):
        expect(error).to_contain_text(words)


def test_markup_in_a_table_stays_text_and_columns_go_in_the_order_ticked(visit):
    first, second = "<img src=x onerror=alert(1)>", "$a^2$ & <b>b</b>"
    name = "<img src=x onerror=alert(2)>$x$.csv"
    page = visit("verify")
    drop(page, "#table", name, f"{second},{first},seen\n0.1,0.9,{first}\n0.7,0.3,{second}\n")
    expect(page.locator("#table-name")).to_have_text(name)
    expect(page.locator("#preview thead th")).to_have_text([second, first, "seen"])
    page.select_option("#kind", "multiclass")
    for column in (first, second):
        page.locator("#option-forecasts").get_by_label(column).check()
    page.select_option("#option-observations", "seen")
    page.click("#verify-button")
    frame = report_frame(page)
    expect(frame.locator("h1")).to_have_text(f"Verification of {name}")
    expect(value_of(frame, "accuracy")).to_have_text("1.000")
    counts = frame.get_by_role("group", name="Counts: rows observed")
    expect(counts.locator("thead th")).to_have_text(["Observed", first, second])
    assert page.locator("main img[src=x], main b").count() == frame.locator("b").count() == 0
