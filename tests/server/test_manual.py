"""What the README and the manual say of the service is what it does."""

import json
import re

import pytest

from tests.cases import DODGE_CITY, ROOT

PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
}


def shown_json(page):
    return json.loads(re.search(r"```json(.*?)```", PAGES[ROOT / page], re.DOTALL)[1])


def test_the_readmes_call_gives_its_reply(client):
    body = re.search(r"-d '(.*?)'", PAGES[ROOT / "README.md"], re.DOTALL)[1]
    reply = client.post("/predict", content=body)
    rounded = json.loads(reply.text, parse_float=lambda text: round(float(text), 3))
    shown = shown_json("README.md")
    assert {name: rounded[name] for name in shown} == shown


def test_the_error_shown_is_real(client):
    shown = shown_json("docs/api.md")
    body = {"cases": [DODGE_CITY | {"mucape": -5}]}
    reply = client.post("/predict", json=body, headers={"X-Request-ID": shown["request_id"]})
    assert reply.json() | {"title": shown["title"]} == shown  # Python 3.13 renamed status 422


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", PAGES[page]):
        target = (page.parent / file).resolve() if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[target].lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
