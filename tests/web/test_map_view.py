"""The Map view, on made-up runs. Expected figures come from the Python API."""

import csv
import json
from xml.etree import ElementTree

import numpy as np
import pytest
import xarray as xr
from playwright.sync_api import expect

import hailodds
from hailodds.grids.example import made_up_grid
from tests.cases import DODGE_CITY
from tests.web.browsing import (
    COMPILING_MS,
    downloaded,
    drop,
    first_of,
    fits_the_window,
    hold,
    query_of,
    upload,
)

GRID = "**/predict/grid*"
PLACE = (35, -97)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Two members, at two times on each of two days. The second member is drier."""
    times = np.array(["2000-05-20T18", "2000-05-20T21", "2000-05-21T18", "2000-05-21T21"], "M8[ns]")
    first = made_up_grid(11, 14, times=4).assign_coords(time=times)
    second = first.assign({name: first[name].copy(data=first[name] * 0.9) for name in ("r", "r2")})
    path = tmp_path_factory.mktemp("run") / "run.nc"
    xr.concat([first, second], "member").assign_coords(member=[0, 1]).to_netcdf(path)
    return path


def at_place(run, **options):
    sites = "Here,{},{}".format(*PLACE)
    return hailodds.predict_grid(run, sites=sites, **{"members": "mean", **options})


def drawn(page):
    image = page.locator("#map-answer:not([aria-busy=true]) #map-image")
    expect(image).to_be_visible(timeout=COMPILING_MS)
    return image


def opened(visit, run, **options):
    page = visit("map", **options)
    page.set_input_files("#grid", run)
    drawn(page)
    return page


def type_point(page, latitude, longitude):
    page.fill("#point-latitude", str(latitude))
    page.fill("#point-longitude", str(longitude))
    page.press("#point-longitude", "Enter")


def expect_point(page, row):
    drawn(page)
    result = page.locator("#point-answer:not([aria-busy=true])")
    expect(result.locator("#point-result h2")).to_contain_text(row.time[:16].replace("T", " "))
    expect(result.locator(".severe")).to_have_text(f"{row.p_severe_hail * 100:.0f} %")
    expect(result.locator(".expected-size")).to_have_text(f"{row.expected_size_mm:.0f} mm")


def test_the_file_is_sent_once_and_a_point_is_always_of_the_maps_time(page, visit, run):
    queries = []
    page.on("request", lambda request: queries.append(query_of(request)))
    opened(visit, run)
    rows = at_place(run)
    type_point(page, *PLACE)
    expect_point(page, rows.loc[rows.p_severe_hail.idxmax()])

    assert rows.p_coin.idxmax() != rows.p_severe_hail.idxmax()
    page.select_option("#map-field", "p_coin")
    expect_point(page, rows.loc[rows.p_coin.idxmax()])

    page.get_by_label("Time shown").fill("1")
    expect(page.locator("#map-title")).to_contain_text("Valid 2000-05-20 21:00")
    expect(page.locator("#map-time")).to_have_value(rows.time[1])
    expect_point(page, rows.loc[1])
    # The service refuses `model` beside a forecast file, and uses the default without it.
    assert sum("model" in query for query in queries) == 1


def test_days_members_a_region_and_sites_reach_the_downloads(visit, run):
    page = opened(visit, run)
    page.select_option("#map-daily", "12")
    expect(page.locator("#map-time option")).to_have_count(2)
    page.select_option("#map-members", "1")
    type_point(page, *PLACE)
    days = at_place(run, daily=12, members=1)
    expect_point(page, days.loc[0])

    page.get_by_text("Region", exact=True).click()
    for edge, degrees in {"south": 32, "west": -101, "north": 38, "east": -93}.items():
        page.fill(f"#region-{edge}", str(degrees))
    page.press("#region-east", "Enter")
    name, contours = downloaded(page, "#map-geojson")
    assert name == "run-hail-outlook-day-2000-05-20T1200Z-member-1-32_-101_38_-93.geojson"
    times = {each["properties"]["time"] for each in json.loads(contours)["features"]}
    assert times == {days.time[0]}
    with xr.open_dataset(downloaded(page, "#map-nc")[1], engine="netcdf4") as saved:
        assert saved.attrs["daily"] == "12"
        assert saved.latitude.min() >= 30

    drop(page, "#map-card", "sites.csv", "Site;Lat;Lon\nHere;35;-97\nOslo;60;10.7\n")
    expect(page.locator("#sites-result .warnings")).to_contain_text("Oslo")
    chances = [f"{share * 100:.0f} %" for share in days.p_severe_hail]
    expect(page.locator("#sites-result tbody td:first-of-type")).to_have_text(chances)
    table = csv.DictReader(downloaded(page, "#sites-csv")[1].decode("utf-8-sig").splitlines())
    assert [row["site"] for row in table] == ["Here", "Here", "Oslo", "Oslo"]


@pytest.mark.parametrize("size", [(390, 664), (1366, 650)], ids=str)
def test_the_scale_and_a_tapped_points_forecast_are_in_sight(visit, run, size):
    page = opened(visit, run, size=dict(zip(("width", "height"), size, strict=True)))
    box = drawn(page).bounding_box()
    page.click("#map-image", position={"x": box["width"] / 2, "y": box["height"] * 0.65})
    answer = page.locator("#point-summary" if size[0] < 900 else "#point-result .occurrence")
    expect(answer).to_contain_text("Chance of severe hail")
    for part in (answer, page.locator("#map-scale"), page.locator("#map-image")):
        expect(part).to_be_in_viewport(ratio=0.99)
    label = page.locator("#map-scale span", has_text="45")
    assert label.bounding_box()["height"] >= 12
    assert fits_the_window(page.locator("html"))
    # The run spans 28 to 48° N and 110 to 84° W, and the frame half a cell more.
    place = [float(page.input_value(f"#point-{name}")) for name in ("latitude", "longitude")]
    assert place == pytest.approx([49 - 0.65 * 22, -97], abs=0.2)


def test_a_caption_is_whole_and_a_shear_map_follows_the_knots(visit, run):
    page = visit("map")
    page.select_option("#map-model", "sars-supercell")
    page.get_by_label("Knots").check()
    page.set_input_files("#grid", run)
    drawn(page)
    condition = hailodds.predict([DODGE_CITY], model="sars-supercell")["conditional_on"]
    expect(page.locator("#map-notes")).to_contain_text(condition)
    texts = ElementTree.fromstring(downloaded(page, "#map-svg")[1]).itertext()
    assert condition in " ".join("".join(texts).split())
    page.select_option("#map-field", "shear_0_6km")
    expect(page.locator("#map-title")).to_contain_text("0–6 km shear (made-up example), kt")


def test_an_upload_can_be_cancelled_or_tried_again(visit, run):
    page = visit("map", refusals=1)
    held = hold(page, GRID)
    page.set_input_files("#grid", run)
    first_of(page, held)
    expect(page.get_by_role("progressbar")).to_be_visible()
    with page.expect_event("requestfailed"):
        page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("progressbar")).to_be_hidden()
    page.get_by_role("button", name="Send it again").click()
    first_of(page, held).abort()
    page.unroute(GRID)
    page.get_by_role("button", name="Try again").click()
    drawn(page)


def test_a_file_past_the_limit_is_refused_unsent(visit, tmp_path):
    with (tmp_path / "huge.grib2").open("wb") as file:
        file.truncate(1_200_000_000)
    page = visit("map")
    page.set_input_files("#grid", file.name)
    too_large = "The file has 1,200 MB, and this service takes up to 1,070 MB."
    expect(page.locator("#grid-error")).to_have_text(too_large)


def test_the_example_is_labelled_and_outlasts_a_reload(visit):
    page = visit("map")
    page.click("#map-example")
    drawn(page)
    page.reload()
    expect(page.locator("#grid-name")).to_have_text("made-up.nc")
    drawn(page)
    expect(page.locator("#made-up")).to_be_visible()


def test_a_saved_forecast_opens_with_none_of_the_last_files_choices(visit, run):
    page = opened(visit, run, refusals=2)
    type_point(page, -60, 0)
    expect(page.locator("#point-error")).to_have_text("That point is outside the grid.")
    saved = downloaded(page, "#map-nc")
    page.click("#map-zoom")
    upload(page, "#grid", *saved)
    drawn(page)
    expect(page.locator("#stored")).to_be_visible()
    expect(page.locator("#map-whole")).to_be_hidden()
    expect(page.locator("#point-latitude")).to_be_empty()


def test_an_empty_map_says_why(visit, tmp_path):
    dry = made_up_grid(5, 5, times=1)
    dry["r"][:], dry["r2"][:] = 5, 5
    dry.to_netcdf(tmp_path / "dry.nc")
    page = opened(visit, tmp_path / "dry.nc")
    page.click("#map-image")
    expect(page.locator("#point-result")).to_contain_text("supports no storm")
    assert b"No column has a forecast" in downloaded(page, "#map-svg")[1]


def test_a_file_that_is_cut_or_no_grid_gets_an_error_and_no_map(visit, run):
    page = visit("map", refusals=2)
    upload(page, "#grid", "cut.nc", run.read_bytes()[:5000])
    expect(page.locator("#grid-error")).to_have_text("The file is cut short or damaged.")
    drop(page, "#map-source", "notes.txt", "Buy milk.")
    expect(page.locator("#grid-error")).to_contain_text("GRIB")
    expect(page.locator("#map-card")).to_be_hidden()
