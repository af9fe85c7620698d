"""The HTML report and its template."""

import base64

import hailodds
from hailodds.plots.diagrams import DIAGRAMS, diagrams_for, render_diagram
from hailodds.plots.page import report_page
from hailodds.plots.style import new_figure
from hailodds.render.html import Picture, Section, TextTable, render_page
from tests.plots.samples import AWKWARD_NAMES, Parsed


def page_saying(text):
    tables = [TextTable(text, [text], [[text, text]], folded) for folded in (False, True)]
    section = Section(text, text, [text], tables, [Picture(text, new_figure(), text, text)])
    return Parsed(render_page(text, [section], text))


def test_no_string_can_add_a_tag_or_an_attribute():
    markup = '"><script>alert(1)</script>{{ 7 * 7 }}'
    plain, hostile = page_saying("harmless"), page_saying(markup)
    assert hostile.tags == plain.tags
    assert hostile.texts == [text.replace("harmless", markup) for text in plain.texts]


def test_the_report_is_whole_and_self_contained():
    names = AWKWARD_NAMES[:2]
    report = hailodds.verify(
        kind="categorical",
        forecasts=[*names * 10, None],
        observations=[*names * 9, *names[::-1], names[0]],
        classes=names,
        by=["<i>north</i>"] * 21,
        resamples=20,
    )
    page = Parsed(report_page(report, "<b>$cost$.csv</b>"))
    assert not {tag for tag, _ in page.tags} & {"script", "b", "i"}
    assert all(address.startswith(("data:", "#")) for address in page.addresses)
    assert report.warnings
    assert {
        "<b>$cost$.csv</b>",
        "<i>north</i>",
        *names,
        *report.warnings,
        *(str(choice) for _, choice in report.conventions if choice is not None),
        *(DIAGRAMS[name].reading for name in diagrams_for(report)),
    } <= set(page.texts)
    assert any("1 more left out" in text for text in page.texts)
    images = [address.split(",")[1] for address in page.addresses if "base64" in address]
    assert len(images) == 4
    assert base64.b64decode(images[0]) == render_diagram("contingency", report, "svg")
