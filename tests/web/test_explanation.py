"""Why, what if and the sounding diagram. Expected figures come from the Python API."""

import re

import pytest
from playwright.sync_api import expect

import hailodds
from tests.web.browsing import (
    PHONE,
    SOUNDING,
    downloaded,
    fits_the_window,
    loaded,
    query_of,
    upload,
)
from tests.web.inputs import bufkit


@pytest.mark.parametrize("decimals", [0, 1, 2])
def test_the_page_rounds_as_the_diagram_beside_it_does(visit, decimals):
    """Python's formatting is the reference. Eighths are exact ties; most twentieths are not."""
    values = [step / parts for parts in (8, 20) for step in range(-40, 320)]
    shown = visit().evaluate(
        """async ([values, decimals]) => {
          const { fixed } = await import("./static/shared/numbers.js");
          return values.map((value) => fixed(value, decimals));
        }""",
        [values, decimals],
    )
    assert shown == [f"{value:z.{decimals}f}".replace("-", "−") for value in values]


def test_contributions_add_up_on_show_beside_the_indices_and_analogs(visit):
    forecast = hailodds.predict_sounding(SOUNDING, explain=True)["forecasts"][0]
    page = visit()
    page.click("#forecast-example")
    figures = page.locator(".contributions strong")
    expect(figures).to_have_count(11)
    baseline, *parts, total = (
        float(text.removesuffix(" mm").replace("−", "-")) for text in figures.all_inner_texts()
    )
    assert baseline + sum(parts) == pytest.approx(total)
    assert total == pytest.approx(forecast["expected_size_mm"], abs=0.05)
    exact = sorted(forecast["contributions_mm"].values(), key=abs, reverse=True)
    assert parts == pytest.approx(exact, abs=0.1)

    expect(page.locator(".indices")).to_contain_text(f"SHIP{forecast['indices']['ship']:.1f}")
    assert "–\n" not in page.inner_text(".indices") + "\n"
    rows = page.get_by_role("group", name="Analogs").locator("tbody tr").all_inner_texts()
    for row, analog in zip(rows[1:], forecast["analogs"], strict=True):
        assert f"{analog['station']}\t{analog['size_mm']:.0f} mm" in row
        assert row.startswith(analog["time"][:10])


def test_another_surface_shows_before_and_after_for_the_chosen_hour(visit, tmp_path):
    path = tmp_path / "ddc.buf"
    path.write_text(bufkit([0, 3]))

    def size(**options):
        forecast = hailodds.predict_sounding(path, profile=1, **options)["forecasts"][0]
        return f"{forecast['expected_size_mm']:.0f} mm"

    page = visit()
    page.route("**/predict/sounding/diagram?*", lambda route: route.fulfill(body=""))
    page.set_input_files("#sounding", path)
    page.get_by_label("Profile shown").press("End")
    page.get_by_label("°F", exact=True).check()
    page.get_by_label("Dew point").press_sequentially("59")
    before, after = size(), size(surface={"dewpoint_c": 15})
    assert before != after
    sizes = page.locator("#comparison tr").filter(has_text="Expected size").locator("td")
    expect(sizes).to_have_text([before, after])
    expect(page.locator("#comparison")).to_contain_text("MUCAPE")
    expect(page.locator("#why-card h2")).to_have_text("Why with your surface", use_inner_text=True)
    expect(page.locator(".expected-size")).to_have_text(before)

    page.get_by_label("Dew point").fill("wet")
    expect(page.locator("#surface-dewpoint_c-error")).to_contain_text("not a number")
    expect(page.locator("#comparison")).to_be_empty()
    page.get_by_role("button", name="Reset").click()
    expect(page.locator("#why-card h2")).to_have_text("Why", use_inner_text=True)


def compared(page, label):
    return page.locator(f"#comparison tr:has(th:text-is('{label}')) td")


def test_a_signed_number_is_a_change_and_the_comparison_shows_its_result(visit):
    before = hailodds.predict_sounding(SOUNDING)["forecasts"][0]["surface"]["dewpoint_c"]
    page = visit()
    page.click("#forecast-example")
    for typed, after in [("+2", before + 2), ("-2", before - 2), ("=-2", -2)]:
        page.get_by_label("Dew point").fill(typed)
        texts = [f"{value:.3g} °C".replace("-", "−") for value in (before, after)]
        expect(compared(page, "Dew point")).to_have_text(texts)
    expect(compared(page, "10th to 90th percentile").first).to_contain_text("mm")
    page.get_by_label("Dew point").fill("+5")
    page.get_by_label("°F", exact=True).check()
    expect(page.get_by_label("Dew point")).to_have_value("+9")


def test_a_what_if_follows_the_slider_to_a_cooler_hour(visit):
    first, second = bufkit([0, 0]).split("STID")[1:]
    cooler = re.sub(
        r"(?m)^(9\d\d\.\d\d \S+) (\d\S+) (\d\S+)",
        lambda level: f"{level[1]} {float(level[2]) - 7:.2f} {float(level[3]) - 7:.2f}",
        second,
    )
    warm = hailodds.predict_sounding(SOUNDING)["forecasts"][0]["surface"]
    page = visit()
    upload(page, "#sounding", "ddc.buf", bufkit([]) + f"STID{first}STID{cooler}")
    slider = page.get_by_label("Profile shown")
    slider.press("Home")
    page.get_by_label("Dew point").fill(f"{warm['temperature_c'] - 1:.2f}")
    expect(compared(page, "Dew point")).to_have_count(2)
    slider.press("End")
    expect(compared(page, "Dew point").last).to_have_text(f"{warm['temperature_c'] - 8:.3g} °C")
    expect(page.locator("#surface-error")).to_be_empty()


def test_a_picture_saved_while_a_what_if_computes_has_the_new_surface(visit):
    page = visit()
    page.route("**/predict/sounding/diagram?*", lambda route: route.fulfill(body="A picture"))
    page.click("#forecast-example")
    expect(page.locator("#why-card")).to_be_visible()
    page.get_by_label("Dew point").fill("15")
    with page.expect_request(lambda request: request.headers.get("accept") == "image/png") as asked:
        name, _ = downloaded(page, "#sounding-png")
    assert query_of(asked.value).get("surface") == "dewpoint_c:15"
    assert name == "sounding-1995-05-23T0000Z-what-if-15.png"


def test_the_diagram_is_drawn_when_it_comes_into_sight_and_fits_a_phone(visit):
    page = visit(size=PHONE)
    page.get_by_label("Knots").check()
    page.click("#forecast-example")
    with page.expect_request("**/predict/sounding/diagram?*") as asked:
        page.locator("#diagram-card").scroll_into_view_if_needed()
    assert query_of(asked.value)["display"] == "us"
    loaded(page.locator("#sounding-diagram"))
    name, image = downloaded(page, "#sounding-png")
    assert (name, image[:4]) == ("sounding-1995-05-23T0000Z.png", b"\x89PNG")
    assert fits_the_window(page.locator("html"))
