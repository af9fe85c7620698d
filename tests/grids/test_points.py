import numpy as np
import pytest

from hailodds.grids.points import Locator
from hailodds.grids.regions import extent_of
from tests.grids.samples import mesh


def test_a_grid_ends_half_a_cell_past_its_last_column():
    locator = Locator(*mesh(range(30, 41), range(260, 271)))
    found = locator.nearest(
        np.array([35.2, 40.4, 40.6, 35, 35]), np.array([-94.9, -95, -95, -89.6, -89.4])
    )
    assert found.inside.tolist() == [True, True, False, True, False]
    assert found.column[0] == 5 * 11 + 5
    assert found.distance_km[1] == pytest.approx(0.4 * 111.195, rel=1e-4)


SPIRAL = np.degrees(np.arcsin(np.linspace(-0.999, 0.999, 2000))), np.arange(2000) * 137.508 % 360


@pytest.mark.parametrize("positions", [mesh(range(-87, 88, 6), range(0, 360, 6)), SPIRAL])
def test_a_global_grid_has_no_outside(positions):
    places = np.random.default_rng(0).uniform([-90, -180], [90, 180], (5000, 2)).T
    assert Locator(*positions).nearest(*places).inside.all()
    assert extent_of(*positions)[:2] == (-180, 180)


def test_a_lone_column_has_a_map_and_a_reach():
    position = np.array(35.0), np.array(-97.0)
    west, east, south, north = extent_of(*position)
    assert west < -97 < east
    assert south < 35 < north
    found = Locator(*position).nearest(np.array([35.1, 36]), np.array([-97.0, -97]))
    assert found.inside.tolist() == [True, False]
