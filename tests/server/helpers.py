"""What the service says of itself: its operations and its metrics."""

from prometheus_client.parser import text_string_to_metric_families
from starlette.testclient import TestClient

from hailodds.server.app import create_app
from hailodds.server.settings import Settings

SCHEMA = TestClient(create_app(Settings(access_log=False))).get("/openapi.json").json()
POSTS = {path: item["post"] for path, item in SCHEMA["paths"].items() if "post" in item}


def metric_values(text):
    """By the series' name and then its labels' values, in the order of the labels' names."""
    return {
        (name.removeprefix("hailodds_"), *map(labels.get, sorted(labels))): value
        for family in text_string_to_metric_families(text)
        for name, labels, value, *_ in family.samples
    }
