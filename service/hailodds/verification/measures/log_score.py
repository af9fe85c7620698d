"""The log score, which is never clipped: an infinite term is counted apart from the others."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hailodds.core.arrays import Floats
from hailodds.verification.bootstrap import Draws
from hailodds.verification.scores import Reason, lower_to_zero

LOG_SCORE = lower_to_zero(
    "log_score",
    "Logarithmic score",
    "How surprised the forecast was by what happened, on average.",
    "mean −ln(probability given to what happened)",
    "0 to ∞",
    synonyms="log loss, cross-entropy; ignorance, but in nats",
    undefined=(Reason("infinite: something happened that was given probability 0"),),
)


def log_terms(given: Floats) -> dict[str, NDArray[Any]]:
    """Takes, and overwrites, the probability that each case gave to what happened."""
    impossible = given == 0
    given += impossible
    return {
        "log_score": np.subtract(0, np.log(given, out=given), out=given),
        "_impossible": impossible,
    }


def log_score(means: Draws) -> Floats:
    return np.where(means["_impossible"] > 0, np.inf, means["log_score"])
