"""One column of a grid, answered as a sounding is."""

from typing import Any

import numpy as np

from hailodds.core.earth import wrapped
from hailodds.core.status import STABLE_BELOW_J_KG, STATUS_NAMES, Status
from hailodds.forecasting.priors import Places
from hailodds.grids.fields import Forecasting
from hailodds.grids.grid import Grid
from hailodds.grids.sampling import columns_of
from hailodds.operations.cases import Cases
from hailodds.operations.predict import Forecaster
from hailodds.operations.records import as_dicts

_DECIMALS = 3  # further digits are single-precision noise
_REASONS = {
    Status.STABLE: f"the column is stable, with under {STABLE_BELOW_J_KG:g} J/kg of CAPE",
    Status.HIGH_GROUND: "the ground is above 700 hPa",
    Status.MISSING: "the column has missing or impossible values, or does not reach 9 km",
}


def forecasts_at(
    column: Grid,
    distance_km: float,
    forecasting: Forecasting,
    forecaster: Forecaster,
    scheduler: str | None,
) -> list[Any]:
    """A forecast for each time and member of a grid of one column."""
    values, statuses = forecasting.screen(columns_of(column, scheduler))
    values = values.round(_DECIMALS)
    latitude, longitude = (float(each.item()) for each in column.positions())
    longitude = wrapped(longitude)
    dated = column.times()
    times = [None] * len(values) if dated is None else dated.ravel().tolist()
    months = [np.nan if time is None else int(time[5:7]) for time in times]
    places = Places(np.full(len(times), latitude), np.full(len(times), longitude), np.array(months))
    answerable = np.where((statuses == Status.OK)[:, np.newaxis], values, np.nan)
    records: Any = as_dicts(forecaster.records(Cases(_labels(column, times), answerable, places)))
    for record, predictors, status, time in zip(records, values, statuses, times, strict=True):
        if status != Status.OK:
            record |= dict.fromkeys(record.keys() - {"id", "priors"})
            record |= {"status": STATUS_NAMES[status], "warnings": [_REASONS[status]]}
        named = dict(zip(forecasting.model.predictor_names, predictors.tolist(), strict=True))
        record |= {
            "predictors": named if status <= Status.STABLE else None,
            "time": time,
            "latitude": round(latitude, 4),
            "longitude": round(longitude, 4),
            "distance_km": round(distance_km, 1),
        }
    return list(records)


def _labels(column: Grid, times: list[Any]) -> list[Any]:
    """The valid time, and whatever else it takes to tell the steps apart."""
    if None not in times and len(set(times)) == len(times):
        return times
    words = []
    for dim in column.extra:
        known = dim in column.frame.coords
        values: Any = column.frame[dim].to_numpy() if known else np.arange(column.sizes[dim])
        if values.dtype.kind == "m":
            words.append([f"+{hours:g} h" for hours in values / np.timedelta64(1, "h")])
        else:
            words.append(["" if values.dtype.kind in "MO" else f"{dim} {n}" for n in values])
    steps = np.ndindex(*map(len, words))
    return [
        " ".join(filter(None, [time, *(each[at] for each, at in zip(words, step, strict=True))]))
        or None
        for time, step in zip(times, steps, strict=True)
    ]
