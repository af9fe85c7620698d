"""Trying the API at /docs."""

import xarray as xr
from playwright.sync_api import expect

from hailodds.grids.example import made_up_grid
from tests.web.browsing import COMPILING_MS, downloaded


def tried(page, path):
    route = page.locator(f".opblock:has([data-path='{path}'])")
    route.locator(".opblock-summary-control").click()
    route.get_by_role("button", name="Try it out").click()
    return route


def test_a_model_may_be_typed_beside_the_example_and_a_grid_downloads_whole(
    page, live_url, tmp_path
):
    page.goto(f"{live_url}/docs")
    route = tried(page, "/predict")
    route.get_by_placeholder("model", exact=True).fill("sars-lda")
    with page.expect_response("**/predict?*") as answered:
        route.get_by_role("button", name="Execute").click()
    assert answered.value.json()["model"] == "sars-lda"

    made_up_grid(5, 6, times=1).to_netcdf(tmp_path / "run.nc")
    route = tried(page, "/predict/grid")
    route.locator("[type=file]").set_input_files(tmp_path / "run.nc")
    route.get_by_role("button", name="Execute").click()
    expect(route.get_by_text("Download file")).to_be_visible(timeout=COMPILING_MS)
    with xr.open_dataset(downloaded(page, "text=Download file")[1], engine="netcdf4") as saved:
        assert saved.p_severe_hail.size == 5 * 6
