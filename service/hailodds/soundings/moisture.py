"""Dewpoints from the other measures of moisture, by Bolton's (1980) vapour pressure."""

import numpy as np

from hailodds.core.arrays import Floats

DRY_DEWPOINT_C = -120
EPSILON = 0.62197  # the molar mass of water ÷ that of dry air
MAGNUS_HPA, MAGNUS_SLOPE, MAGNUS_C = 6.112, 17.67, 243.5  # his equation 10


def vapour_hpa(dewpoint_c: Floats | float) -> Floats:
    pressure: Floats = MAGNUS_HPA * np.exp(MAGNUS_SLOPE * dewpoint_c / (dewpoint_c + MAGNUS_C))
    return pressure


def dewpoint_of_vapour(pressure_hpa: Floats) -> Floats:
    exponent = np.log(np.maximum(pressure_hpa, vapour_hpa(DRY_DEWPOINT_C)) / MAGNUS_HPA)
    dewpoint_c: Floats = MAGNUS_C * exponent / (MAGNUS_SLOPE - exponent)
    return dewpoint_c


def dewpoint_of_humidity(temperature_c: Floats, percent: Floats) -> Floats:
    with np.errstate(all="ignore"):  # an impossible temperature is refused later, by its line
        return dewpoint_of_vapour(vapour_hpa(temperature_c) * percent / 100)
