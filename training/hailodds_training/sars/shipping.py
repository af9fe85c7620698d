"""What the shipped bundles say of themselves: priors, independent scores, and when to use each."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from hailodds.models.bundle import Bundle
from hailodds.models.manifest import (
    FORMAT_VERSION,
    Evaluation,
    Manifest,
    NamedPriors,
    manifest_text,
)
from hailodds.models.priors import LocalPriors
from hailodds.render.html import Section, TextTable
from hailodds.render.numbers import estimate, number
from hailodds.verification.results import Scores
from hailodds_training import sars
from hailodds_training.assessment.results import against_ship, leading_table
from hailodds_training.assessment.trial import Trial, measure
from hailodds_training.bundle import describe, with_cases
from hailodds_training.crossval import differences
from hailodds_training.dataset import Dataset
from hailodds_training.export import export
from hailodds_training.fitting import estimates
from hailodds_training.options import BundleOptions
from hailodds_training.progress import Advance
from hailodds_training.sars.climatology import Climatology
from hailodds_training.sars.priors import averaged, named_priors
from hailodds_training.sars.size_index import RECIPE
from hailodds_training.sars.supercell import cross_validated, fit_supercell

SUPERCELL = "sars-supercell"

_CASES = "supercell soundings, mostly model analyses"
_TOO_SHARP = (
    "On model soundings near supercells its probabilities are too sharp and, under the default "
    "priors, its sizes too low: use sars-supercell there."
)
_USE_WHEN = {
    "mlp": "An observed sounding near a storm of any kind. In the US, ask for the priors local. "
    + _TOO_SHARP,
    "lda": f"You want a linear formula to read or teach; sars-mlp has more skill. {_TOO_SHARP}",
    "qda": f"You want a quadratic formula to read or teach; sars-mlp has more skill. {_TOO_SHARP}",
}
_SUPERCELL_OPTIONS = BundleOptions(
    conditional_on="a supercell, with severe hail (at least 0.75 in, 19 mm) within 185 km that day",
    use_when="A model sounding or grid where you expect a supercell. Keep the default priors, and "
    "give the place and time: in the US, the month then counts too. It overforecasts other storms.",
    credit=f"{sars.CREDIT} The supercell soundings are from the same database, and their hail "
    "from the Storm Events Database of NOAA NCEI, in the public domain.",
)


class Shipped(NamedTuple):
    manifest: Manifest
    graph: bytes


def with_populations(named: dict[str, NamedPriors], trial: Trial | None) -> dict[str, NamedPriors]:
    """The priors of all severe hail come first, and those of supercells second."""
    found = {"climatology": NamedPriors(shares=sars.CLIMATOLOGY, source=sars.CLIMATOLOGY_SOURCE)}
    if trial:
        source = f"Supercells: the largest hail within 185 km of {len(trial.data):,} US soundings"
        found["supercell"] = named_priors(trial.data.frequencies, source)
    return found | {name: each for name, each in named.items() if name not in found}


def completed(
    bundle: Shipped,
    hail: Dataset,
    named: dict[str, NamedPriors],
    local: LocalPriors,
    trial: Trial | None,
) -> Shipped:
    """A bundle of SARS alone, with every field that format 2 added. Its answers stay the same."""
    manifest, graph = bundle
    added = {"named_priors": named, "local_priors": local, "use_when": _USE_WHEN[manifest.family]}
    manifest = manifest.model_copy(update={"format_version": FORMAT_VERSION, **added})
    if trial:
        own = replace(trial, bundle=Bundle(manifest.name, manifest_text(manifest).encode(), graph))
        method = "not fitted to these cases, though some share a day with SARS; intervals by day"
        evaluations = [
            _evaluation(own, name, measure(own.forecast(own.model.priors(name)), own.data), method)
            for name in ("climatology", "supercell")
        ]
        manifest = manifest.model_copy(update={"independent_scores": evaluations})
    return Shipped(with_cases(manifest, graph, hail), graph)


def _evaluation(trial: Trial, priors: str, scores: Scores, method: str) -> Evaluation:
    return Evaluation(
        name=_CASES,
        cases=len(trial.data),
        priors=priors,
        validation=method,
        scores=estimates(scores),
    )


def supercell(
    hail: Dataset,
    trial: Trial,
    named: dict[str, NamedPriors],
    climatology: LocalPriors,
    advance: Advance,
) -> tuple[Shipped, Section]:
    data = trial.data
    assert trial.places
    # Sums are ordered by the number of threads, and the same seed must give the same bytes.
    with threadpool_limits(1):
        fit = fit_supercell(hail, data, trial.places, climatology)
        placed, unplaced = cross_validated(hail, trial, climatology, advance)
    seen = np.vstack([hail.values, data.values])
    graph, _ = export(fit.model, seen)
    with_month, without = measure(placed, data), measure(unplaced, data)
    method = (
        f"{len(trial.folds)}-fold cross-validation on supercells, each day held out of SARS too"
    )
    manifest = describe(
        fit.model,
        graph,
        data,
        _SUPERCELL_OPTIONS.model_copy(update={"priors_source": named["supercell"].source}),
        name=SUPERCELL,
        family="blend",
        settings={
            **RECIPE.model_dump(include={"hidden", "decay", "seeds"}),
            "features": fit.model.features.names,
            "ship_weight": round(fit.ship_weight, 4),
            "place_penalty": round(fit.place_penalty, 2),
        },
        edges=sars.EDGES_MM,
        named_priors=named | averaged(fit.local, "the mean of this bundle's local priors"),
        local_priors=fit.local,
        local_by_default=True,
        validation=f"{method}, with each case's place and month",
        scores=estimates(with_month),
        independent_scores=[
            _evaluation(trial, "local", with_month, f"{method}, with each case's place and month"),
            _evaluation(trial, "supercell", without, f"{method}, from the predictors alone"),
        ],
        seed=RECIPE.seed,
    )
    predictors = [
        each.model_copy(update={"training_minimum": least, "training_maximum": most})
        for each, least, most in zip(
            manifest.predictors, seen.min(axis=0).tolist(), seen.max(axis=0).tolist(), strict=True
        )
    ]
    rows = {"with place and month": with_month, "without": without}
    rows["with less without, paired"] = differences(placed, unplaced, data)
    for label, guidance in {"with": placed, "without": unplaced}.items():
        if ship := against_ship(trial, guidance):
            rows |= {"calibrated SHIP": ship.scores, f"{label} less SHIP, paired": ship.differences}
    section = Section(SUPERCELL, f"By {method}.", tables=[leading_table(rows)])
    return Shipped(manifest.model_copy(update={"predictors": predictors}), graph), section


def priors_section(climatology: Climatology) -> Section:
    rows = [[kind, *map(estimate, scores)] for kind, scores in climatology.log_scores.items()]
    local = climatology.local
    return Section(
        "Priors",
        f"Scored on years left out. Local priors are smoothed over {local.bandwidth_km:g} km and "
        f"{local.bandwidth_months:g} month, with {local.shrinkage_cases:g} cases of shrinkage.",
        tables=[TextTable("", ["priors", "log score", "less the national shares'"], rows)],
    )


def overview(bundles: Mapping[str, Shipped], fitted: Sequence[str], text: str) -> Section:
    rows = [
        [
            name,
            "fitted" if name in fitted else "kept",
            each.priors,
            number(each.scores["rpss"].value),
        ]
        for name, (manifest, _) in bundles.items()
        for each in manifest.independent_scores
    ]
    header = ["bundle", "graph", "priors", "RPSS on supercells"]
    return Section("Bundles", text, tables=[TextTable("", header, rows)])
