"""An event's draws as the curves of the reply."""

from typing import Any

import numpy as np

from hailodds.core.arrays import Floats
from hailodds.verification.bootstrap import Draws
from hailodds.verification.curves import (
    IsotonicCurve,
    Murphy,
    Refinement,
    Reliability,
    Roc,
    series,
)
from hailodds.verification.measures.contingency import Cells, economic_value
from hailodds.verification.measures.event_scores import ECONOMIC_VALUE
from hailodds.verification.measures.probability import EventProbabilities
from hailodds.verification.results import BestCutoff, EconomicValue
from hailodds.verification.summary import Summariser

NO_CURVES = dict.fromkeys(("roc", "reliability", "refinement", "discrimination"))
_COST_LOSS_RATIOS = np.concatenate(([0.001, 0.002, 0.005], np.arange(1, 100) / 100))


def cost_loss_ratios(cost_loss: float | None) -> Floats:
    return np.union1d(_COST_LOSS_RATIOS, [] if cost_loss is None else [cost_loss])


def probability_curves(
    event: EventProbabilities, draws: Draws, summariser: Summariser
) -> dict[str, Any]:
    return {
        "roc": _roc(event, draws, summariser),
        "reliability": _reliability(event, draws, summariser),
        "refinement": _refinement(event, draws),
        "murphy": Murphy(threshold=event.ratios.tolist(), score=series(draws["_murphy"][0])),
    }


def _roc(event: EventProbabilities, draws: Draws, summariser: Summariser) -> Roc:
    return Roc(
        cutoff=series(event.roc_cutoffs),
        false_alarm_rate=summariser.band(draws["_false_alarm_rate"]),
        pod=summariser.band(draws["_pod"]),
    )


def _reliability(event: EventProbabilities, draws: Draws, summariser: Summariser) -> Reliability:
    hits, _, misses, _ = table = draws["_table"][0]
    climatology = (hits + misses) / table.sum()
    forecast, frequency = draws["_mean_forecast"][0], draws["_observed_frequency"][0]
    gain = (frequency - climatology) ** 2 - (forecast - frequency) ** 2
    return Reliability(
        mean_forecast=series(forecast),
        observed_frequency=summariser.band(draws["_observed_frequency"]),
        climatology=climatology,
        no_skill=series((forecast + climatology) / 2),
        adds_skill=[None if value is None else value > 1e-12 for value in series(gain)],
        isotonic=IsotonicCurve(
            forecast=event.isotonic_forecasts.tolist(),
            observed_frequency=summariser.band(draws["_isotonic"]),
        ),
    )


def _refinement(event: EventProbabilities, draws: Draws) -> Refinement:
    counts = draws["_bin_weight"][0]
    return Refinement(
        bin_low=event.bins.low.tolist(),
        bin_high=event.bins.high.tolist(),
        count=counts.tolist(),
        frequency=(counts / counts.sum()).tolist(),
    )


def economic_value_of(
    name: str, draws: Draws, summariser: Summariser, cost_loss: float | None
) -> EconomicValue:
    ratios = cost_loss_ratios(cost_loss)
    of_probabilities = "_potential_value" in draws
    best = None
    if of_probabilities and cost_loss is not None:
        place = int(ratios.searchsorted(cost_loss))
        best = BestCutoff(
            cost_loss=cost_loss,
            cutoff=series(draws["_best_cutoff"][0])[place],
            value=summariser.score(
                draws["_potential_value"][:, place],
                lambda: ECONOMIC_VALUE.why_undefined(draws),
                label=f"{name} economic value",
            ),
        )
    return EconomicValue(
        cost_loss=ratios.tolist(),
        yes_no=series(economic_value(Cells(*draws["_table"][0]), ratios)),
        face_value=series(draws["_face_value"][0]) if of_probabilities else None,
        potential=series(draws["_potential_value"][0]) if of_probabilities else None,
        best=best,
    )
