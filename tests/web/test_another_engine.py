"""Every view once in Firefox. This runs first, so that one browser is open at a time."""

import hailodds
from tests.web.browsing import SOUNDING
from tests.web.conftest import missing
from tests.web.firefox import find_firefox, firefox


def test_every_view_works_in_firefox(live_url, tmp_path):
    if not find_firefox():
        missing("Firefox")

    def size(**options):
        forecast = hailodds.predict_sounding(SOUNDING, **options)["forecasts"][0]
        return f"{forecast['expected_size_mm']:.0f} mm"

    with firefox(tmp_path) as tab:
        tab.open(live_url)
        tab.choose_file("#sounding", SOUNDING)
        assert tab.text(".expected-size") == size()
        assert "MUCAPE" in tab.text(".contributions")
        tab.type("#surface-dewpoint_c", "15")
        drier = size(surface={"dewpoint_c": 15})
        tab.until(f"$('#comparison')?.innerText.includes('\\t{drier}\\n')")

        tab.click("[href='#map']")
        tab.click("#map-example")
        tab.until("!$('#map-figure').hidden")
        tab.click("#map-image")
        assert "° N" in tab.text("#point-result h2")

        tab.click("[href='#verify']")
        tab.click("#verify-example")
        tab.until("$('#verify-status').innerText === 'The report is below.'")
        report = tab.until(
            "$('iframe').height > 1000 && $('iframe').contentDocument.body.innerText"
        )
        assert "1,148 cases" in report["value"]

        tab.click("[href='#models']")
        assert "Higher is better" in tab.text("#models-view")
        assert tab.errors == []
