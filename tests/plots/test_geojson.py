"""GeoJSON, judged by GEOS through shapely."""

import json

import numpy as np
import pytest
import shapely
from scipy.ndimage import gaussian_filter

from hailodds import predict_grid
from tests.grids.runs import forecast_of


def features_of(forecast, folder, **options):
    predict_grid(forecast, output=folder / "out.geojson", **options)
    features = json.loads((folder / "out.geojson").read_text())["features"]
    for each in features:
        for polygon in each["geometry"]["coordinates"]:
            assert all(ring[0] == ring[-1] and len(ring) > 3 for ring in polygon)
    shapes = [shapely.geometry.shape(each["geometry"]) for each in features]
    for shape in shapes:
        assert shapely.is_valid_reason(shape) == "Valid Geometry"
        assert shapely.box(-180, -90, 180, 90).covers(shape)
        for polygon in shape.geoms:
            assert polygon.exterior.is_ccw
            assert not any(hole.is_ccw for hole in polygon.interiors)
    return [(each["properties"], shape) for each, shape in zip(features, shapes, strict=True)]


def test_a_cone_on_the_date_line_has_rings_of_the_right_area(tmp_path):
    latitude, longitude = np.arange(-10, 10.1, 0.5), np.arange(170, 190.1, 0.5)
    size_mm = 59 - 4 * np.hypot(latitude[:, None], longitude - 180)
    found = features_of(forecast_of(latitude, longitude, expected_size_mm=size_mm), tmp_path)
    bands = {properties["lower"]: shape for properties, shape in found}
    assert bands[40].area == pytest.approx(np.pi * (4.75**2 - 3.5**2), rel=0.02)
    assert [round(abs(half.centroid.x)) for half in bands[40].geoms] == [177, 177]
    assert bands[40].bounds[::2] == (-180, 180)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("longitude", [range(0, 360, 12), range(-120, -90), range(165, 195)])
def test_rough_fields_with_gaps_and_values_on_the_levels(tmp_path, seed, longitude):
    random = np.random.default_rng(seed)
    latitude = np.linspace(-90, 90, 21) if len(longitude) * 12 == longitude.stop else range(21)
    size_mm = 5.0 * random.integers(3, 15, (21, 30))
    size_mm[gaussian_filter(random.normal(size=size_mm.shape), 0.5) > 0.3] = np.nan
    found = features_of(forecast_of(latitude, longitude, expected_size_mm=size_mm), tmp_path)
    shapes = [shape for _, shape in found]
    assert len(shapes) > 10
    assert shapely.union_all(shapes).area == pytest.approx(sum(each.area for each in shapes))


def test_each_time_has_its_features_and_size_is_shown_where_hail_is_likely(tmp_path):
    chance = np.array([0.14, 0.15])[:, None, None, None]
    forecast = forecast_of(range(5), range(5), (0, 1), expected_size_mm=42.0, p_severe_hail=chance)
    ((properties, _),) = features_of(forecast, tmp_path)
    assert (properties["time"], properties["lower"], properties["upper"]) == (
        "2000-05-20T13:00:00Z",
        40,
        45,
    )
    assert len(features_of(forecast, tmp_path, field="expected_size_mm", overwrite=True)) == 2
