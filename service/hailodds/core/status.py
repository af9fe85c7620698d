"""Whether a case or a grid's column has a forecast that means something, and if not, why."""

from enum import IntEnum
from typing import Literal

STABLE_BELOW_J_KG = 100.0  # of mucape

StatusName = Literal["ok", "stable", "high_ground", "missing"]


class Status(IntEnum):
    """The values are a grid's flags. The names, in lower case, are what a reply says."""

    OK = 0
    STABLE = 1
    HIGH_GROUND = 2
    MISSING = 3


STATUS_NAMES = [status.name.lower() for status in Status]
