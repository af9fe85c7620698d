"""Fixtures that tests in several folders use."""

import gc
import os
from pathlib import Path

import pytest

from tests.servers import running_service

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

# A warm-up takes seconds of a core, in each of many services. Its own tests turn it on.
os.environ["HAILODDS_KEEP_WARM"] = "false"


def pytest_collection_finish():
    gc.freeze()  # every library is loaded by now, and each full collection would walk them all


@pytest.fixture(scope="session")
def shared_data():
    """Real files whose licences keep them out of this repository."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the reference data in ../shared/data is absent")
    return SHARED_DATA


@pytest.fixture(scope="session")
def live_url():
    """The address of a real `hailodds serve` on loopback."""
    with running_service() as service:
        yield service.url
