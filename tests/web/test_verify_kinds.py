"""The Verify view's kinds, systems and sheets, from the form to the scores."""

import csv

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.web.browsing import NO_DIAGRAMS, REPORT, downloaded, first_of, hold, query_of, upload


def fill_in(page, choices):
    for name, value in choices.items():
        control = page.locator("#kind" if name == "kind" else f"#option-{name}")
        if isinstance(value, list):
            for column in value:
                control.get_by_label(column, exact=True).check()
        elif control.evaluate("control => control.tagName") == "SELECT":
            control.select_option(value)
        else:
            control.press_sequentially(value)


MEMBERS = "lead,m1,m2,seen\n1,0,2,1\n2,1,5,4\n"
LONG = "day,who,level,q,seen\n" + "".join(
    f"{day},{who},{level},{quantile + shift},2\n"
    for day in (1, 2)
    for who, shift in (("near", 0), ("far", 2))
    for level, quantile in ((0.25, 1), (0.75, 3))
)


@pytest.mark.parametrize(
    ("table", "choices", "wanted"),
    [
        # By hand: mean |x − y| less half of mean |x − x'| is 1 − 0.5 and 2 − 1. Only the first
        # case is under 3, as both of its members are, and the second has one member under 3.
        (
            MEMBERS,
            {"kind": "ensemble", "forecasts": ["m1", "m2"], "threshold": "3,9", "operator": "<"},
            {("", "", "", "crps"): 0.75, ("", "", "<3", "brier"): 0.125},
        ),
        (
            MEMBERS,
            {"kind": "continuous", "arrangement": "wide", "systems": ["m1", "m2"], "by": ["lead"]},
            {("m1", "2", "", "mae"): 3, ("m2", "", "", "mae"): 1},
        ),
        # The pinball losses are (0.25 + 0.25) ÷ 2 and (0.75 + 0.75) ÷ 2.
        (
            LONG,
            {"kind": "quantile", "arrangement": "long", "systems": "who"}
            | {"across": "level", "forecasts": "q"},
            {("near", "", "", "pinball"): 0.25, ("far", "", "", "pinball"): 0.75},
        ),
    ],
    ids=["ensemble", "systems by lead", "long quantiles"],
)
def test_new_kinds_and_systems_give_their_scores_as_a_tidy_csv(visit, table, choices, wanted):
    page = visit("verify")
    page.route(REPORT, lambda route: route.fulfill(**NO_DIAGRAMS))
    upload(page, "#table", "cases.csv", table)
    page.get_by_text("More options").click()
    fill_in(page, choices | {"observations": "seen", "resamples": "0"})
    page.click("#verify-button")
    name, content = downloaded(page, "#download-csv")
    assert name == "cases-scores.csv"
    values = {
        (row["system"], row["stratum"], row["event"], row["score"]): row["value"]
        for row in csv.DictReader(content.decode().splitlines())
    }
    assert {key: float(values[key]) for key in wanted} == pytest.approx(wanted)


def test_a_workbooks_sheet_is_named_and_can_be_changed(visit, tmp_path):
    workbook = openpyxl.Workbook(write_only=True)
    for name in ("spring", "summer"):
        sheet = workbook.create_sheet(name)
        sheet.append([f"p_{name}", "seen"])
        sheet.append([0.5, 1])
    workbook.save(tmp_path / "seasons.xlsx")
    page = visit("verify")
    page.set_input_files("#table", tmp_path / "seasons.xlsx")
    expect(page.get_by_label("Warnings")).to_contain_text("summer")
    page.get_by_label("Sheet").select_option("summer")
    expect(page.locator("#preview thead")).to_contain_text("p_summer")
    held = hold(page, REPORT)
    page.click("#verify-button")
    assert query_of(first_of(page, held).request)["sheet"] == "summer"
