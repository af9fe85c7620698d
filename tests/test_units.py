import numpy as np
import pytest

from hailodds import InputError
from hailodds.units import convert


@pytest.mark.parametrize(
    ("value", "given", "wanted", "result"),
    [
        (3600, "knots", "m/s", 1852),
        (36, "km/h", "m s**-1", 10),
        (263.15, "degK", "°C", -10),
        (263.15, "degrees_K", "degF", 14),
        (14, "°F", "°C", -10),
        (2, "in", "mm", 50.8),
        (2, "cm", "mm", 20),
        (30, "percent", "fraction", 0.3),
        (1000, "FT", "m", 304.8),
        (85_000, "Pa", "mb", 850),
        (12, "g kg-1", "kg/kg", 0.012),
        (150, "m^2/s^2", "J kg-1", 150),
        (7, "C/km", "K/km", 7),
    ],
)
def test_a_unit_in_any_spelling_converts_by_its_definition(value, given, wanted, result):
    converted = convert(np.array([value]), given=given, wanted=wanted, field="x")
    assert converted.item() == pytest.approx(result)


@pytest.mark.parametrize("given", ["ms", "m/s2", "K", ""])
def test_what_is_no_speed_is_refused_with_the_units_that_are(given):
    with pytest.raises(InputError, match="use one of m/s, kt, km/h, mph"):
        convert(np.ones(1), given=given, wanted="m/s", field="x")
