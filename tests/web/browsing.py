"""Driving the page in the system's Chromium."""

import base64
import shutil
from contextlib import contextmanager
from importlib.resources import files
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect, sync_playwright

SHIPPED = files("hailodds_models")
SOUNDING = SHIPPED / "example_sounding.txt"
PATIENCE_MS = 45_000
COMPILING_MS = 180_000  # the first map waits for the kernel
PHONE = {"width": 375, "height": 667}
REPORT = "**/verify/report?*"
NO_DIAGRAMS = {"body": "<p>A report", "content_type": "text/html"}  # drawing takes seconds
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

expect.set_options(timeout=PATIENCE_MS)


def find_chromium():
    """The headless shell comes first: it opens a tab in half the time."""
    browsers = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
    names = ("chromium-headless-shell", *browsers)
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=find_chromium(), args=["--disable-gpu", *_OFFLINE]
        )
        yield browser
        browser.close()


def _bytes(content):
    return content.encode() if isinstance(content, str) else content


def upload(page, selector, name, content):
    page.wait_for_selector(f"label:has({selector})")
    file = {"name": name, "mimeType": "text/plain", "buffer": _bytes(content)}
    page.set_input_files(selector, file)


def drop(page, selector, name, content):
    """Drop a file on any element."""
    page.wait_for_selector(selector)
    transfer = page.evaluate_handle(
        """([name, base64]) => {
            const transfer = new DataTransfer();
            const bytes = Uint8Array.from(atob(base64), (byte) => byte.charCodeAt());
            transfer.items.add(new File([bytes], name));
            return transfer;
        }""",
        [name, base64.b64encode(_bytes(content)).decode()],
    )
    page.dispatch_event(selector, "drop", {"dataTransfer": transfer})


def hold(page, pattern):
    """Keep matching requests from the service. The test lets each go on, or never does."""
    held = []
    page.route(pattern, lambda route: held.append(route))
    return held


def first_of(page, held):
    for _ in range(PATIENCE_MS // 20):
        if held:
            return held.pop(0)
        page.wait_for_timeout(20)
    raise AssertionError("the request never came")


def query_of(request):
    return {name: value for name, [value] in parse_qs(urlsplit(request.url).query).items()}


def predictor(page, label):
    return page.locator("#predictors .field").filter(has_text=label)


def loaded(image):
    expect(image).not_to_have_js_property("naturalWidth", 0, timeout=COMPILING_MS)
    return image


def report_frame(page):
    expect(page.locator("#verify-status")).to_have_text("The report is below.")
    return page.frame_locator("#report iframe")


def downloaded(page, selector):
    with page.expect_download() as download:
        page.click(selector)
    return download.value.suggested_filename, download.value.path().read_bytes()


def fits_the_window(root):
    return root.evaluate("root => root.scrollWidth <= root.clientWidth")
