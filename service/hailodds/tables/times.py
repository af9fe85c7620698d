"""Times as numpy holds them."""

import numpy as np
from numpy.typing import NDArray

from hailodds.core.times import utc_time

Times = NDArray[np.datetime64]

NO_TIME = -(2**63)  # numpy's NaT


def epoch_seconds(text: str) -> int | None:
    time = utc_time(text)
    return int(time.timestamp()) if time else None
