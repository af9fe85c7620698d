import pytest
from starlette.testclient import TestClient

from hailodds.server.app import create_app
from hailodds.server.settings import Settings


@pytest.fixture(scope="session")
def client():
    """Shared, so that its worker process starts once and loads each library once."""
    with TestClient(create_app(Settings(access_log=False))) as client:
        yield client
