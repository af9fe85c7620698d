"""The service's POST operations, by path, as its OpenAPI document gives them."""

from starlette.testclient import TestClient

from hailodds.api.app import create_app
from hailodds.api.settings import Settings

SCHEMA = TestClient(create_app(Settings(access_log=False))).get("/openapi.json").json()
POSTS = {path: item["post"] for path, item in SCHEMA["paths"].items() if "post" in item}
