"""How often the 95 % intervals of a verification contain the truth: python -m benchmarks.coverage

A hidden value is the sum of a signal, which the forecaster knows, and noise. Cut at two edges it
gives three classes, observed about 52, 32 and 16 % of the time. The forecaster is overconfident.
In the clustered cases half of the variance of both signal and noise is shared within a day.
Every case has the same distribution either way, so the true scores are the same too.
"""

import argparse
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import ndtr, ndtri

import hailodds
from hailodds.arrays import Floats, Integers

EDGES = np.array([0.07, 1.4])
STATED_NOISE = 0.8  # the real noise has a standard deviation of 1
CLASSES = ["small", "medium", "large"]


class Scenario(NamedTuple):
    name: str
    days: int
    cases_a_day: int
    blocks: bool
    share_of_trials: float = 1
    dated: bool = False  # in a table with a column of dates, and default options


SCENARIOS = [
    Scenario("400 independent cases", 400, 1, blocks=False),
    Scenario("80 days of 5 cases, with `blocks`", 80, 5, blocks=True),
    Scenario("The same, with a column of dates", 80, 5, blocks=False, dated=True),
    Scenario("30 days of 20 cases, with dates", 30, 20, False, share_of_trials=0.5, dated=True),
    Scenario("10 days of 20 cases, with dates", 10, 20, False, share_of_trials=0.5, dated=True),
    Scenario("80 days of 5 cases, with neither", 80, 5, blocks=False, share_of_trials=0.25),
    Scenario("20,000 independent cases, in random groups", 20_000, 1, False, share_of_trials=0.25),
]


def class_probabilities(signal: Floats, noise: float) -> Floats:
    below: Floats = ndtr((EDGES - signal[:, np.newaxis]) / noise)
    return np.diff(below, prepend=0, append=1)


def true_scores() -> dict[str, float]:
    """Integrate over the signal, with none of the code that is being judged."""
    signal = np.linspace(-8, 8, 200_001)
    density = np.exp(-(signal**2) / 2)
    joint = class_probabilities(signal, 1) * (density / density.sum())[:, np.newaxis]
    forecast = class_probabilities(signal, STATED_NOISE)

    def brier(probability: Floats, events: Floats) -> float:
        non_events = joint.sum(axis=1) - events
        return float(events @ (1 - probability) ** 2 + non_events @ probability**2)

    truth = {}
    for name, probability, events in zip(CLASSES, forecast.T, joint.T, strict=True):
        order = probability.argsort()
        yes, no = events[order], (joint.sum(axis=1) - events)[order]
        truth[f"brier {name}"] = brier(probability, events)
        truth[f"auc {name}"] = float(yes @ (no.cumsum() - no / 2) / yes.sum() / no.sum())
    cuts = [(forecast[:, :cut].sum(axis=1), joint[:, :cut].sum(axis=1)) for cut in (1, 2)]
    climatological = sum(events.sum() * (1 - events.sum()) for _, events in cuts)
    return truth | {"rpss": 1 - sum(brier(*cut) for cut in cuts) / climatological}


def simulate(scenario: Scenario, generator: np.random.Generator) -> tuple[Floats, Integers]:
    daily = generator.normal(size=(2, scenario.days, 1))
    own = generator.normal(size=(2, scenario.days, scenario.cases_a_day))
    signal, noise = ((daily + own) / np.sqrt(2)).reshape(2, -1)
    return class_probabilities(signal, STATED_NOISE), np.digitize(signal + noise, EDGES)


def coverage(scenario: Scenario, trials: int, resamples: int) -> dict[str, float]:
    truth, generator = true_scores(), np.random.default_rng(0)
    days = np.repeat(np.arange(scenario.days), scenario.cases_a_day)
    covered = defaultdict(list)
    for trial in range(trials):
        forecasts, observed = simulate(scenario, generator)
        table = pl.DataFrame(forecasts, CLASSES).with_columns(seen=pl.Series(CLASSES)[observed])
        if scenario.dated:
            table = table.with_columns(date=np.datetime64("2020-01-01") + days)
        report = hailodds.verify(
            kind="multiclass",
            data=table.with_columns(storm=days),
            forecasts=CLASSES,
            observations="seen",
            blocks="storm" if scenario.blocks else None,
            resamples=resamples,
            seed=trial,
        )
        for label, true_value in truth.items():
            name, _, event = label.partition(" ")
            score = (report.events[event] if event else report).scores[name]
            low, high = score.low, score.high
            covered[label].append(
                low is not None and high is not None and low <= true_value <= high
            )
    return {label: float(np.mean(hits)) for label, hits in covered.items()}


def other_kinds(seed: int, resamples: int) -> dict[str, bool]:
    """One sample of each. The truths are closed forms for normal noise and independent cells."""
    generator, options = np.random.default_rng(seed), {"resamples": resamples, "seed": seed}
    signal = generator.normal(size=(400, 1))
    observed = signal[:, 0] + generator.normal(size=400)
    members = signal + STATED_NOISE * generator.normal(size=(400, 10))
    ensemble = hailodds.verify(kind="ensemble", forecasts=members, observations=observed, **options)
    crps = np.sqrt(2 / np.pi) * (np.hypot(1, STATED_NOISE) - 0.45 * np.sqrt(2) * STATED_NOISE)

    levels = np.arange(1, 10) / 10
    offsets = STATED_NOISE * ndtri(levels)
    quantile = hailodds.verify(
        kind="quantile",
        forecasts=signal + offsets,
        observations=observed,
        levels=levels.tolist(),
        **options,
    )
    pinball = np.exp(-(offsets**2) / 2) / np.sqrt(2 * np.pi) + offsets * (ndtr(offsets) - levels)

    events, fresh, is_kept = generator.random((3, 40, 12, 12)) < [[[[0.1]]], [[[0.1]]], [[[0.5]]]]
    fields = {"forecasts": np.where(is_kept, events, fresh) * 1.0, "observations": events * 1.0}
    field = hailodds.verify(
        kind="field", threshold=1, windows=[3], border="inner", **fields, **options
    )
    fss = (0.1**2 + 0.5 * 0.09 / 9) / (0.1**2 + 0.09 / 9)

    equals = dict(zip("abcd", members.T, strict=False))
    compared = hailodds.verify(
        kind="continuous", systems=equals, observations=observed, resamples=0
    )
    truths = {
        "CRPS of 10 members": (ensemble.scores["crps"], crps),
        "Its skill": (ensemble.scores["crps_skill"], 1 - crps / np.sqrt(2 / np.pi)),
        "WIS of 9 quantiles": (quantile.scores["wis"], 2 * pinball.mean()),
        "FSS of 40 times": (field.neighbourhoods[0].scores["fss"], fss),
    }
    none_is_better = not any(pair.better for pair in compared.comparisons)
    covered = {name: score.low <= truth <= score.high for name, (score, truth) in truths.items()}
    return covered | {"None of 4 equal systems is called better": none_is_better}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1400, help="samples for each scenario")
    parser.add_argument("--resamples", type=int, default=200)
    parser.add_argument("--rows", type=int, nargs="+", help="only these rows of the two tables")
    arguments = parser.parse_args()
    rows = arguments.rows or range(1, len(SCENARIOS) + 2)
    print(f"| Cases | Samples | Brier ({', '.join(CLASSES)}) | AUC (the same) | RPSS |")
    print("|---|---|---|---|---|")
    for scenario in (each for row, each in enumerate(SCENARIOS, 1) if row in rows):
        trials = max(round(arguments.trials * scenario.share_of_trials), 1)
        shares = coverage(scenario, trials, arguments.resamples)
        cells = (
            ", ".join(f"{100 * share:.1f}" for label, share in shares.items() if name in label)
            for name in ("brier", "auc", "rpss")
        )
        print(f"| {scenario.name} | {trials:,} | {' | '.join(cells)} |", flush=True)
    if len(SCENARIOS) + 1 not in rows:
        return
    samples = [other_kinds(seed, arguments.resamples) for seed in range(arguments.trials // 2)]
    print(f"\n| Samples | {' | '.join(samples[0])} |\n|---{'|---' * len(samples[0])}|")
    shares = (f"{100 * np.mean([each[name] for each in samples]):.1f}" for name in samples[0])
    print(f"| {len(samples):,} | {' | '.join(shares)} |")


if __name__ == "__main__":
    main()
