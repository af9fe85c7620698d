"""Scores of contingency tables. The first axis is the resample; NaN or ±∞ means undefined."""

from typing import NamedTuple

import numpy as np

from hailodds.arrays import Floats
from hailodds.verification.bootstrap import Draws


class Cells(NamedTuple):
    """The four cells of a 2×2 table."""

    hits: Floats
    false_alarms: Floats
    misses: Floats
    correct_negatives: Floats


def yes_no_scores(cells: Cells) -> Draws:
    hits, false_alarms, misses, negatives = cells
    events, non_events = hits + misses, false_alarms + negatives
    yeses, noes = hits + false_alarms, misses + negatives
    pod, rate = hits / events, false_alarms / non_events
    # Written through the determinant, ETS and Heidke are exactly 0 ÷ 0 where they are undefined.
    determinant = hits * negatives - false_alarms * misses
    log_rates = np.log([rate, pod, 1 - rate, 1 - pod])
    return {
        "pod": pod,
        "false_alarm_rate": rate,
        "false_alarm_ratio": false_alarms / yeses,
        "specificity": negatives / non_events,
        "precision": hits / yeses,
        "f1": 2 * hits / (events + yeses),
        "frequency_bias": yeses / events,
        "csi": hits / (yeses + misses),
        "ets": determinant / (determinant + (false_alarms + misses) * (events + non_events)),
        "heidke": 2 * determinant / (events * noes + yeses * non_events),
        "peirce": pod - rate,
        "odds_ratio": hits * negatives / (false_alarms * misses),
        "sedi": (log_rates[0] - log_rates[1] - log_rates[2] + log_rates[3]) / log_rates.sum(axis=0),
    }


def averaged_scores(hits: Floats, observed: Floats, forecast: Floats) -> Draws:
    """Micro and macro averages, from each class's hits and its observed and forecast totals."""
    ratios = {
        "precision": (hits, forecast),
        "recall": (hits, observed),
        "f1": (2 * hits, observed + forecast),
    }
    micro = {f"{name}_micro": top.sum(1) / bottom.sum(1) for name, (top, bottom) in ratios.items()}
    macro = {
        f"{name}_macro": np.nansum(top / bottom, axis=1) / (bottom > 0).sum(1)
        for name, (top, bottom) in ratios.items()
    }
    return micro | macro


def table_scores(tables: Floats, *, ordered: bool) -> Draws:
    """Scores of K×K tables whose rows are observed."""
    observed, forecast = tables.sum(axis=2), tables.sum(axis=1)
    hits = np.diagonal(tables, axis1=1, axis2=2)
    total = observed.sum(axis=1)
    others = 1 - np.eye(tables.shape[1])
    errors = (tables * others).sum(axis=(1, 2))
    errors_by_chance = (observed @ others * forecast).sum(axis=1) / total
    errors_if_unbiased = (observed @ others * observed).sum(axis=1) / total
    scores = {
        "accuracy": hits.sum(axis=1) / total,
        "misclassification_rate": errors / total,
        "heidke": 1 - errors / errors_by_chance,
        "peirce": (errors_by_chance - errors) / errors_if_unbiased,
    }
    if ordered:
        scores["gerrity"] = _gerrity(tables)
    return scores | averaged_scores(hits, observed, forecast)


def _gerrity(tables: Floats) -> Floats:
    """The mean Peirce score of the K − 1 ways to cut the classes in two (Gerrity, 1992)."""
    forecast_above = tables[:, :, ::-1].cumsum(axis=2)[:, :, ::-1]
    below = forecast_above.cumsum(axis=1)[:, :-1]
    above = forecast_above[:, ::-1].cumsum(axis=1)[:, ::-1][:, 1:]
    cuts = np.arange(tables.shape[1] - 1)
    pod = above[:, cuts, cuts + 1] / above[:, :, 0]
    false_alarm_rate = below[:, cuts, cuts + 1] / below[:, :, 0]
    gerrity: Floats = (pod - false_alarm_rate).mean(axis=1)
    return gerrity


def economic_value(cells: Cells, cost_loss: Floats | float) -> Floats:
    """Relative value (Richardson, 2000): 1 for a perfect forecast and 0 for climatology."""
    hits, false_alarms, misses, negatives = cells
    events, non_events = hits + misses, false_alarms + negatives
    # Each expense is counted above that of a perfect forecast, in units of the loss.
    expense = cost_loss * false_alarms + (1 - cost_loss) * misses
    expense_of_climatology = np.minimum(cost_loss * non_events, (1 - cost_loss) * events)
    value: Floats = 1 - expense / expense_of_climatology
    return value
