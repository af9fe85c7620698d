"""Every test here fails on a console error, a dialog or a request that leaves the service."""

import os
import re

import pytest

from tests.servers import running_service
from tests.web.browsing import PATIENCE_MS, chromium, find_chromium
from tests.web.inputs import KEY, write_bundles

# Chromium logs each refusal by the service, and no page can stop it.
REFUSAL = re.compile(r"Failed to load resource: ")
_SHORT = {"width": 1280, "height": 480}  # the slow sounding diagram stays out of sight


def missing(program):
    stop = pytest.fail if os.environ.get("HAILODDS_REQUIRE_BROWSER") else pytest.skip
    stop(f"there is no {program} on PATH")


@pytest.fixture(scope="package")
def browser():
    if not find_chromium():
        missing("Chromium")
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """A blank tab. Set `page.refusals` to how many of its requests should fail."""
    context = browser.new_context(viewport=_SHORT)
    context.set_default_timeout(PATIENCE_MS)
    tab = context.new_page()
    tab.refusals = 0
    faults, refused = [], []

    def note(message):
        if message.type in ("error", "warning"):
            said = f"{message.text} ({message.location['url']})"
            (refused if REFUSAL.match(said) else faults).append(said)

    def check_address(request):
        if not request.url.removeprefix("blob:").startswith(("http://127.0.0.1:", "data:")):
            faults.append(f"outside request: {request.url}")

    tab.on("console", note)
    tab.on("request", check_address)
    tab.on("pageerror", lambda error: faults.append(str(error)))
    tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    yield tab
    context.close()
    assert faults == []
    assert len(refused) == tab.refusals, refused


@pytest.fixture
def visit(page, live_url):
    """Open a view, and wait until it has started."""

    def open_view(view="forecast", *, refusals=0, url=live_url, size=_SHORT):
        page.refusals = refusals
        page.set_viewport_size(size)
        page.goto(f"{url}/#{view}")
        page.wait_for_selector(f"#{view}-view")
        return page

    return open_view


@pytest.fixture(scope="package")
def bundles(tmp_path_factory):
    return write_bundles(tmp_path_factory.mktemp("models"))


@pytest.fixture(scope="package")
def private(browser, bundles):
    """A service with a key and its user's own bundles."""
    with running_service("--models", bundles, env={"HAILODDS_API_KEY": KEY}) as service:
        yield service


@pytest.fixture
def visit_private(page, visit, private):
    """Open a view of the private service, with the key already given."""
    page.add_init_script(f"sessionStorage.setItem('hailodds-api-key', '{KEY}')")
    return lambda *view, **options: visit(*view, url=private.url, **options)
