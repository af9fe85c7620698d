"""Noticing forecasts that are so much worse than guessing that something was probably mixed up."""

import math
from collections.abc import Iterator

from hailodds.core.errors import listing
from hailodds.verification.results import Event, Sample

# Both must hold, so that neither a small sample nor a slight lack of skill raises the alarm.
_STANDARD_ERRORS = 2.33
_AUC_BELOW, _CORRELATION_BELOW = 0.4, -0.3
_FEWEST_CASES, _HOPELESS_SKILL = 30, -1


def signs_of_reversal(sample: Sample) -> Iterator[str]:
    signs = [
        sign for name, event in sample.events.items() for sign in _of_event(name, event, sample.n)
    ]
    correlation = sample.scores["correlation"].value if "correlation" in sample.scores else None
    if correlation and correlation < min(_CORRELATION_BELOW, -_STANDARD_ERRORS / sample.n**0.5):
        signs.append(f"correlation {correlation:.2f}")
    if signs:
        yield (
            f"the forecasts look reversed, being clearly worse than guessing ({listing(signs)}): "
            "check the order of the classes and columns, the operator, and which outcome is 1"
        )
    elif "rpss" in sample.scores and not sample.reference_scores and sample.n >= _FEWEST_CASES:
        skill = sample.scores["rpss"].value
        if skill is not None and skill < _HOPELESS_SKILL:
            yield (
                f"the forecasts are far worse than climatology (rpss {skill:.2f}): check that the "
                "classes and columns are not reversed, and that the edges and units are right"
            )


def _of_event(name: str, event: Event, cases: int) -> Iterator[str]:
    score = "auc" if "auc" in event.scores else "peirce"
    if (value := event.scores[score].value) is None:
        return
    auc = value if score == "auc" else (1 + value) / 2
    rate = (event.table.hits + event.table.misses) / sum(count for _, count in event.table)
    # Mann and Whitney's standard error of the AUC of guessing.
    error = math.sqrt((cases + 1) / max(12 * cases**2 * rate * (1 - rate), 1))
    if auc < min(_AUC_BELOW, 0.5 - _STANDARD_ERRORS * error):
        yield f"{score} {value:.2f} for {name}"
