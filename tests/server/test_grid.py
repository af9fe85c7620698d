import sys

import pytest
import xarray as xr
from starlette.testclient import TestClient

from hailodds import predict_grid
from hailodds.server.app import create_app
from hailodds.server.settings import Settings


@pytest.fixture(scope="module")
def example(client, tmp_path_factory):
    path = tmp_path_factory.mktemp("grid") / "example.nc"
    path.write_bytes(client.get("/examples/grid.nc").raise_for_status().content)
    return path


def test_the_reply_is_the_netcdf_that_python_gives(client, example):
    declared = {"Content-Type": "application/x-netcdf"}
    reply = client.post("/predict/grid", content=example.read_bytes(), headers=declared)
    assert reply.headers["content-type"] == "application/x-netcdf"
    example.with_name("reply.nc").write_bytes(reply.content)
    with xr.open_dataset(example.with_name("reply.nc")) as given:
        expected = predict_grid(example)
        xr.testing.assert_allclose(given.expected_size_mm, expected.expected_size_mm)


@pytest.mark.parametrize(
    ("query", "accept", "media_type", "mark"),
    [
        ("", "image/png", "image/png", b"\x89PNG"),
        ("?at=37,-99", "*/*", "application/json", b'"distance_km"'),
    ],
)
def test_a_map_and_a_point(client, example, query, accept, media_type, mark):
    body = example.read_bytes()
    reply = client.post(f"/predict/grid{query}", content=body, headers={"Accept": accept})
    assert reply.headers["content-type"] == media_type
    assert mark in reply.content


def test_a_file_cut_short_is_refused(client, example):
    assert client.post("/predict/grid", content=example.read_bytes()[:9000]).status_code == 422


def test_without_the_extra_it_says_what_to_install(client, monkeypatch):
    monkeypatch.setitem(sys.modules, "xarray", None)
    for reply in (client.post("/predict/grid", content=b"GRIB"), client.get("/examples/grid.nc")):
        assert reply.status_code == 501
        assert "[grid]" in reply.json()["detail"]


def test_a_grid_has_its_own_limit(example):
    body = example.read_bytes()
    settings = Settings(max_body_bytes=1000, max_grid_bytes=len(body))
    with TestClient(create_app(settings)) as client:
        assert client.post("/predict/grid?at=37,-99", content=iter([body])).status_code == 200
        for content in (body + b"\0", iter([body, b"\0"])):
            refused = client.post("/predict/grid", content=content)
            assert refused.status_code == 413
            assert "HAILODDS_MAX_GRID_BYTES" in refused.json()["detail"]
        assert client.post("/predict", content=body).status_code == 413


def test_a_reply_is_used_again_without_the_models_file(client, example):
    stored = client.post(
        "/predict/grid?region=30,-104,42,-90", content=example.read_bytes()
    ).content

    def ask(accept, **query):
        headers = {"Accept": accept}
        return client.post("/predict/grid", content=stored, params=query, headers=headers)

    reply = ask("*/*", daily=12, sites="Norman,35.2,-97.4;Paris,48.9,2.3").json()
    assert reply["times"] == ["2000-05-20T12:00:00Z"]
    assert [(each["site"], each["hours_covered"]) for each in reply["forecasts"]] == [("Norman", 9)]
    assert "Paris" in reply["notes"][-1]
    table = ask("text/csv", sites="lat\tlon\tname\n35.2\t-97.4\tNorman; OK\n").text
    assert table.count("\nNorman; OK,35.2,-97.4,") == 3
    assert ask("application/geo+json", field="mucape").json()["features"]
    assert ask("text/csv").status_code == 406
    assert ask("image/png", priors="local").json()["errors"][0]["field"] == "priors"
    assert ask("text/csv", sites=str(example)).status_code == 422  # never a file of the service's
