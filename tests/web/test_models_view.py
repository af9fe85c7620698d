"""The Models view, and users' own bundles in every view."""

import re

from playwright.sync_api import expect

import hailodds
from tests.web.browsing import PHONE, SOUNDING, drop, fits_the_window
from tests.web.inputs import MARKUP


def card_of(page, name):
    return page.locator("#models-view article").filter(has=page.locator("h2", has_text=name))


def test_independent_scores_lead_and_every_score_is_in_words_on_a_phone(visit, live_url):
    page = visit("models", size=PHONE)
    cards = page.request.get(f"{live_url}/models").json()["models"]
    expect(page.locator("#models-view article")).to_have_count(len(cards))
    expect(page.locator("#models-view article h2").first).to_have_text("us-hail default")
    for card in cards:
        expect(page.locator("#advice")).to_contain_text(card["use_when"])
        article = card_of(page, card["name"])
        scores = article.get_by_role("group", name=f"Scores of {card['name']}", exact=True)
        sets = card["independent_scores"]
        sets = {"sars-supercell": sets, "us-hail": [card, *sets]}.get(card["name"], [*sets, card])
        first = {"sars-supercell": "Supercell soundings", "us-hail": "Training data"}
        heading = first.get(card["name"], "Independent supercell soundings")
        expect(scores.locator("thead th").nth(1)).to_contain_text(heading)
        figures = [f"{each['scores']['rpss']['value']:.2f}".replace("-", "−") for each in sets]
        expect(scores.locator("tbody tr").first.locator("strong")).to_have_text(figures)
        expect(scores.locator("td small").first).to_contain_text(" to ")
        assert fits_the_window(scores)
        rows = article.get_by_role("group", name="cores of", include_hidden=True).locator(
            "tbody th"
        )
        for words in rows.all_text_contents():
            assert re.search("Higher is better|Lower is better|Best at", words)
            assert not re.search(r"[a-z]_[a-z]", words)
    assert fits_the_window(page.locator("html"))


def test_a_users_own_card_says_only_what_was_stated(visit_private):
    page = visit_private("models")
    words = card_of(page, "radar").inner_text()
    assert "1,148 cases" in words
    assert "not stated" not in words


def test_markup_in_classes_and_file_names_stays_text(visit_private):
    page = visit_private()
    page.select_option("#model", "awkward")
    drop(page, "#source", MARKUP[0], SOUNDING.read_text())
    expect(page.locator("#sounding-name")).to_have_text(MARKUP[0])
    expect(page.locator(".classes .bar-name")).to_contain_text(MARKUP)
    page.get_by_label(f"Slide the prior of {MARKUP[1]}").fill("50")
    expect(page.locator("#result")).to_contain_text(f"{MARKUP[1]} 50 %")
    expect(page.locator("#models-view")).to_contain_text(MARKUP[2])
    assert page.locator("main img[src=x], main b").count() == 0


def test_the_form_and_the_example_come_from_the_card(visit_private):
    page = visit_private()
    page.select_option("#model", "radar")
    expect(page.locator("#sounding-field")).to_be_hidden()
    page.click("#forecast-example")
    expect(page.get_by_label("vil")).not_to_have_value("")
    expect(page.locator("#result")).to_contain_text("radar, bundle")
    expect(page.locator(".classes li")).to_have_count(3)
    assert " mm" not in page.inner_text(".classes")
    assert page.locator("#result .tile").count() == 0


def example_of(page, name):
    """Choose one of the fixtures, and type the predictors that they share."""
    case = {"mucape": 3000, "shear_0_6km": 20}
    page.select_option("#model", name)
    for index, value in enumerate(case.values()):
        page.fill(f"#predictor-{index}", str(value))
    return case


def test_labels_each_have_their_own_prior_and_a_regression_has_none(visit_private, bundles):
    page = visit_private()
    case = example_of(page, "v2-multilabel")
    page.get_by_label("Slide the prior of Two inch").fill("90")
    page.get_by_label("Prior of Giant, %").fill("60")
    priors = {"two_inch": 0.9, "giant": 0.6}
    forecast = hailodds.predict([case], model=bundles / "v2-multilabel", priors=priors)[
        "forecasts"
    ][0]
    chances = [f"{share * 100:.0f} %" for share in forecast["probabilities"].values()]
    expect(page.locator("#result .classes strong")).to_have_text(chances)

    example_of(page, "v2-regression")
    forecast = hailodds.predict([case], model=bundles / "v2-regression")["forecasts"][0]
    expect(page.locator(".expected-size")).to_have_text(f"{forecast['expected_size_mm']:.0f} mm")
    expect(page.locator("#priors-field")).to_be_hidden()
    expect(page.locator(".contributions li")).to_have_count(4)
    assert "Priors" not in page.inner_text("#result")


def test_a_category_is_chosen_and_a_gap_may_be_left_where_the_model_fills_it(
    visit_private, bundles
):
    page = visit_private()
    case = example_of(page, "v2-sizes") | {"t500": None, "season": "winter"}
    page.get_by_label("season").select_option("winter")
    forecast = hailodds.predict([case], model=bundles / "v2-sizes")["forecasts"][0]
    expect(page.locator(".contributions")).to_contain_text("winter")
    expect(page.locator(".expected-size")).to_have_text(f"{forecast['expected_size_mm']:.0f} mm")
