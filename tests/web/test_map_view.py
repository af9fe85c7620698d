"""The Map view, on the made-up example. Expected figures come from the HTTP API."""

import pytest
from playwright.sync_api import expect

from tests.web.browsing import PHONE, downloaded, drop, fits_the_window, loaded, query_of


def drawn(page):
    return loaded(page.locator("#map-frame:not([aria-busy=true]) img"))


def test_the_example_is_labelled_and_a_click_gives_that_points_forecast(visit, live_url):
    page = visit("map", size=PHONE, refusals=1)
    example = page.request.get(f"{live_url}/examples/grid.nc").body()

    def ask(**query):
        headers = {"Accept": "application/json", "Content-Type": "application/octet-stream"}
        url = f"{live_url}/predict/grid"
        return page.request.post(url, data=example, params=query, headers=headers).json()

    contents = ask()
    page.click("#map-example")
    expect(page.locator("#made-up")).to_be_in_viewport()
    drawn(page)
    page.select_option("#map-field", "p_significant")
    with page.expect_request(lambda request: "time=" in request.url) as asked:
        page.select_option("#map-time", contents["times"][1])
    assert query_of(asked.value)["field"] == "p_significant"

    frame, box = contents["map"], drawn(page).bounding_box()
    across = frame["left"] + 0.6 * (frame["right"] - frame["left"])
    down = frame["top"] + 0.55 * (frame["bottom"] - frame["top"])
    page.click("#map-image", position={"x": across * box["width"], "y": down * box["height"]})
    expect(page.locator("#point-result h2")).to_contain_text(contents["times"][1][11:16])
    latitude, longitude = (
        float(page.input_value(f"#point-{name}")) for name in ("latitude", "longitude")
    )
    assert latitude == pytest.approx(
        frame["north"] + 0.55 * (frame["south"] - frame["north"]), abs=0.15
    )
    assert longitude == pytest.approx(
        frame["west"] + 0.6 * (frame["east"] - frame["west"]), abs=0.15
    )
    forecast = ask(at=f"{latitude},{longitude}")["forecasts"][1]
    expect(page.locator("#point-result .expected-size")).to_have_text(
        f"{forecast['expected_size_mm']:.0f} mm"
    )
    expect(page.locator("#marker")).to_be_visible()
    assert fits_the_window(page.locator("html"))

    name, netcdf = downloaded(page, "#map-nc")
    assert (name, netcdf[1:4]) == ("made-up-hail.nc", b"HDF")

    page.fill("#point-latitude", "-60")
    page.press("#point-latitude", "Enter")
    expect(page.locator("#point-error")).to_contain_text("grid")
    expect(page.locator("#point-result")).to_be_empty()


def test_a_file_that_is_no_grid_gets_an_error_and_no_map(visit):
    page = visit("map", refusals=1)
    drop(page, "#map-source", "notes.txt", "Buy milk.")
    expect(page.locator("#grid-error")).to_contain_text("GRIB")
    expect(page.locator("#map-card")).to_be_hidden()
