"""An API key, outages, and a bundle that changes under an open page."""

import json
import signal

from playwright.sync_api import expect

from tests.cases import DODGE_CITY
from tests.web.browsing import PATIENCE_MS, SOUNDING, first_of, hold
from tests.web.inputs import KEY


def give_key(page, key):
    page.get_by_label("API key").fill(key)
    page.get_by_label("API key").press("Enter")


def test_the_key_prompt_lets_a_number_be_finished_and_then_the_key_is_kept(visit, private):
    page = visit(url=private.url, refusals=3)
    for name, value in list(DODGE_CITY.items())[1:-1]:
        page.fill(f"#predictors .field:has([data-error={name}]) input", str(value))
    helicity = page.get_by_label("0–3 km helicity")
    helicity.press("3")
    expect(page.get_by_label("API key")).to_be_visible()
    with page.expect_response("**/predict"):
        page.keyboard.type("25")
    expect(helicity).to_have_value("325")

    give_key(page, "mistyped")
    expect(page.locator("#key-error")).to_contain_text("refused")
    with page.expect_request("**/predict") as sent:
        give_key(page, KEY)
    assert sent.value.post_data_json["cases"][0]["srh_0_3km"] == 325
    expect(page.locator(".expected-size")).to_be_visible()
    page.reload()
    expect(page.locator(".expected-size")).to_be_visible()


def test_new_probabilities_never_show_under_old_edges(visit_private, private, bundles):
    page = visit_private()
    page.select_option("#model", "retrained")
    page.click("#forecast-example")
    expect(page.locator(".classes")).to_contain_text("35 to 60 mm")
    expect(page.locator("#why-card")).to_be_visible()

    manifest = bundles / "retrained" / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"edges": [34, 59]}))
    private.process.send_signal(signal.SIGHUP)
    for _ in range(PATIENCE_MS // 100):
        if page.request.get(f"{private.url}/models/retrained").json()["edges"] == [34, 59]:
            break
        page.wait_for_timeout(100)
    page.select_option("#priors-choice", "training")
    expect(page.locator("#result")).to_contain_text("the training sample")
    assert "34 to 59 mm" in page.inner_text(".classes")
    expect(page.locator("#notices")).to_contain_text("models have changed")


def test_a_hung_service_is_reported_and_a_busy_one_is_not(page, visit):
    page.clock.install()
    visit()
    forecasts = hold(page, "**/predict/sounding?*")
    page.set_input_files("#sounding", str(SOUNDING))
    slow = first_of(page, forecasts)
    with page.expect_request_finished(lambda request: request.url.endswith("/health")):
        page.clock.run_for(4500)
    page.wait_for_timeout(100)
    probes = hold(page, "**/health")
    page.clock.run_for(4500)
    first_of(page, probes)
    expect(page.locator("#notice-outage")).to_have_count(0)
    page.clock.run_for(4500)
    expect(page.locator("#notices")).to_contain_text("not answering")

    slow.continue_()
    page.unroute("**/predict/sounding?*")
    expect(page.locator(".expected-size")).to_be_visible()
    expect(page.locator("#notice-outage")).to_have_count(0)


def test_the_tabs_work_while_the_models_cannot_be_listed_and_the_page_recovers(page, live_url):
    page.refusals = 1
    page.route("**/models", lambda route: route.fulfill(status=502, body="Bad Gateway"), times=1)
    page.goto(live_url)
    expect(page.locator("#notices")).to_contain_text("status 502")
    retries = hold(page, "**/models")
    page.get_by_role("link", name="Verify").click()
    expect(page.get_by_role("link", name="Verify")).to_have_attribute("aria-current", "page")
    expect(page.locator("#starting")).to_be_visible()
    page.evaluate("document.querySelector('#notice-start button').click()")
    first_of(page, retries).continue_()
    expect(page.get_by_role("region", name="Verify")).to_be_visible()
    expect(page.locator("#notice-start")).to_have_count(0)


def test_only_a_file_that_has_changed_is_to_be_chosen_again(visit, tmp_path):
    page = visit(refusals=2)
    page.route("**/predict/sounding?*", lambda route: route.abort())
    page.click("#forecast-example")
    expect(page.locator("#sounding-error")).to_contain_text("The service could not be reached.")
    page.unroute("**/predict/sounding?*")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".expected-size")).to_be_visible()

    path = tmp_path / "ddc.txt"
    path.write_text(SOUNDING.read_text())
    page.set_input_files("#sounding", str(path))
    expect(page.locator("#why-card")).to_be_visible()
    path.unlink()
    page.select_option("#model", "sars-lda")
    expect(page.locator("#sounding-error")).to_contain_text("ddc.txt has changed")
