"""The keyboard, a path prefix, and work that outlasts leaving the page."""

from playwright.sync_api import expect

from tests.web.browsing import SOUNDING, fits_the_window, upload
from tests.web.inputs import RAIN, bufkit


def test_the_keyboard_alone_reaches_a_forecast_on_a_small_phone(visit):
    page = visit(size={"width": 320, "height": 480})
    with page.expect_file_chooser() as chooser:
        for _ in ("Forecast", "Map", "Verify", "Models", "API", "Inches", "Knots", "the sounding"):
            page.keyboard.press("Tab")
        expect(page.locator("#sounding")).to_be_focused()
        page.keyboard.press("Space")
    chooser.value.set_files(str(SOUNDING))
    expect(page.locator("#announcement")).to_contain_text("Expected size")
    expect(page.locator("#why-card")).to_be_visible()
    for view in ("Forecast", "Map", "Verify", "Models"):
        page.get_by_role("link", name=view).press("Enter")
        expect(page.get_by_role("region", name=view)).to_be_visible()
        expect(page).to_have_title(f"{view} · hailodds")
        assert fits_the_window(page.locator("html"))


def test_a_file_that_is_refused_is_called_a_file_in_every_view(visit):
    page = visit(refusals=4)
    for view, zone in {"Forecast": "sounding", "Map": "grid", "Verify": "table"}.items():
        page.get_by_role("link", name=view).click()
        upload(page, f"#{zone}", "empty.txt", "")
        expect(page.locator(f"#{zone}-error")).to_have_text("The file is empty.")
    page.evaluate(
        """() => {
          const dataTransfer = new DataTransfer();
          dataTransfer.items.add(new File([new Uint8Array(70e6)], "large.csv"));
          document.dispatchEvent(new DragEvent("drop", { dataTransfer }));
        }"""
    )
    too_large = "The file has 70 MB, and this service takes up to 67.1 MB."
    expect(page.locator("#table-error")).to_have_text(too_large)


def test_the_page_works_behind_a_path_prefix(page, live_url):
    strays = []

    def proxy(route):
        if not route.request.url.startswith(f"{live_url}/hail/"):
            strays.append(route.request.url)
        route.continue_(url=route.request.url.replace("/hail/", "/"))

    page.route(f"{live_url}/**", proxy)
    page.goto(f"{live_url}/hail/")
    page.click("#forecast-example")
    expect(page.locator("#why-card")).to_be_visible()
    assert strays == []


def test_work_outlasts_the_api_tab_and_back(visit, live_url):
    page = visit()
    page.select_option("#model", "sars-lda")
    page.get_by_label("Slide the prior of Coin").fill("20")
    upload(page, "#sounding", "ddc.buf", bufkit([0, 3]))
    page.get_by_label("Profile shown").press("End")
    page.fill("#surface-temperature_c", "30")
    expect(page.locator("#comparison")).to_contain_text("After")
    result, comparison = page.inner_text("#result h2"), page.text_content("#comparison")
    page.get_by_role("link", name="Verify").click()
    upload(page, "#table", "rain.csv", RAIN)
    page.get_by_label("Observation column").select_option("rain_mm")
    page.get_by_label("Threshold", exact=True).fill("1")

    page.context.route("**/docs", lambda route: route.fulfill(body="The API"), times=1)
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="API").click()
    expect(opened.value).to_have_url(f"{live_url}/docs")
    opened.value.close()

    page.goto(f"{live_url}/health")
    page.go_back()
    expect(page.locator("#table-name")).to_have_text("rain.csv")
    expect(page.get_by_label("Observation column")).to_have_value("rain_mm")
    expect(page.get_by_label("Threshold", exact=True)).to_have_value("1")
    page.go_back()
    expect(page.locator("#result h2")).to_have_text(result)
    expect(page.locator("#result")).to_contain_text("Coin 20 %")
    expect(page.locator("#result")).to_contain_text("sars-lda")
    expect(page.locator("#comparison")).to_have_text(comparison)
