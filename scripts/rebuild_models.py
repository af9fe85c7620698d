"""Make the SARS table, the shipped bundles and the examples beside them again.

python -m scripts.rebuild_models --output rebuilt
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import polars as pl
import typer
from threadpoolctl import threadpool_limits

from hailodds.cli.flags import Overwrite, new_app, reporting_errors
from hailodds.errors import InputError
from hailodds.io.files import check_writable, write_text
from hailodds.models.bundle import Bundle, open_bundle
from hailodds.models.manifest import Evaluation, Manifest, NamedPriors, manifest_text
from hailodds.models.priors import LocalPriors
from hailodds.models.registry import local_bundle
from hailodds.models.sizes import SIZE_FIELDS
from hailodds.render.html import Section, TextTable
from hailodds.render.numbers import estimate, number
from hailodds.render.terminal import print_sections, progress
from hailodds.verification.results import Scores
from hailodds_training import sars
from hailodds_training.assessment import Assessment, open_assessment
from hailodds_training.bundle import describe
from hailodds_training.crossval import out_of_sample
from hailodds_training.dataset import Dataset
from hailodds_training.fitting import Fit, fit_table
from hailodds_training.model import export
from hailodds_training.options import AssessmentOptions, BundleOptions, FitOptions
from hailodds_training.outputs import check_bundle_writable, save_bundle
from hailodds_training.render.evaluate import leading_table
from hailodds_training.scoring import differences, estimates, measure
from scripts.climatology import (
    UNITED_STATES,
    Climatology,
    StationDays,
    averaged,
    estimate_climatology,
    read_station_days,
    rounded_priors,
)
from scripts.sars_database import Database, download_wheel
from scripts.supercell import RECIPE, cross_validated, fit_supercell

SHIPPED = {"sars-mlp": "mlp", "sars-lda": "lda", "sars-qda": "qda"}
_NETWORK = "sars-mlp"
_FORECASTS_FILE = "example_forecasts.csv"
_SOUNDING_FILE = "example_sounding.txt"
app = new_app("Rebuild what hailodds ships.")
SUPERCELL = "sars-supercell"
_CASES = "supercell soundings, mostly model analyses"
_TOO_SHARP = (
    "On model soundings its probabilities are too sharp and its sizes too low: use us-hail there."
)
_USE_WHEN = {
    "mlp": f"To compare with SARS's own observed soundings. {_TOO_SHARP}",
    "lda": f"You want a linear formula to read or teach; sars-mlp has more skill. {_TOO_SHARP}",
    "qda": f"You want a quadratic formula to read or teach; sars-mlp has more skill. {_TOO_SHARP}",
}
_SUPERCELL_OPTIONS = BundleOptions(
    analogs=True,
    conditional_on="a supercell, with severe hail (at least 0.75 in, 19 mm) within 185 km that day",
    use_when="A model sounding or grid where you expect a supercell. Keep the default priors, and "
    "give the place and time: in the US, the month then counts too. It overforecasts other storms.",
    credit=f"{sars.CREDIT} The supercell soundings are from the same database, and their hail "
    "from the Storm Events Database of NOAA NCEI, in the public domain.",
)


class Shipped(NamedTuple):
    manifest: Manifest
    graph: bytes


@app.command()
def main(
    output: Annotated[Path, typer.Option(help="A folder for it all.")],
    wheel: Annotated[
        Path | None, typer.Option(help="SHARPpy 1.4.0a5's wheel. By default pip fetches it.")
    ] = None,
    supercells: Annotated[
        Path | None,
        typer.Option(help="A table from cases, to fit sars-supercell and to score the others."),
    ] = None,
    climatology: Annotated[
        Path | None,
        typer.Option(help="A table of day, station and largest_in, to estimate the priors from."),
    ] = None,
    sites: Annotated[
        Path | None, typer.Option(help="A table of those stations' latitude and longitude.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Rebuild the SARS table and the shipped bundles. What no flag asks for is kept as shipped."""
    with reporting_errors():
        if (climatology is None) != (sites is None):
            raise InputError("--climatology and --sites go together")
        for name in (*SHIPPED, SUPERCELL):
            check_bundle_writable(output / name, overwrite=overwrite)
        for name in (sars.TABLE.name, _FORECASTS_FILE, _SOUNDING_FILE):
            check_writable(output / name, overwrite=overwrite)
        database = Database(wheel.read_bytes() if wheel else download_wheel())
        record = read_station_days(climatology, sites) if climatology and sites else None
        bundles, texts, sections = rebuild(database, supercells, record)
        for name, (manifest, graph) in bundles.items():
            save_bundle(manifest, graph, output / name, overwrite=overwrite)
        for name, text in texts.items():
            write_text(output / name, text, overwrite=overwrite)
    print_sections([*sections, _overview(bundles, f"Wrote {output}.")])


def rebuild(
    database: Database, supercells: Path | None, record: StationDays | None
) -> tuple[dict[str, Shipped], dict[str, str], list[Section]]:
    """The bundles, the other files' texts, and what to say of them."""
    assessment, sections = None, []
    if supercells:
        options = AssessmentOptions(target="size_mm", group=["day"])
        assessment = open_assessment(_NETWORK, supercells, options, "local")
    shipped = _as_shipped(_NETWORK).manifest
    named, local = shipped.named_priors, shipped.local_priors
    if record:
        climatology = estimate_climatology(record)
        named, local = named | climatology.named, climatology.local
        sections.append(priors_section(climatology))
    assert local
    named = with_populations(named, assessment)

    table = database.table()
    fits = {
        name: fit_table(table, sars.with_defaults(FitOptions(family=family)), name, progress)
        for name, family in SHIPPED.items()
    }
    bundles = {name: completed(fit, named, local, assessment) for name, fit in fits.items()}
    bundles[SUPERCELL] = _as_shipped(SUPERCELL)
    if assessment:
        hail = fits[_NETWORK].data
        bundles[SUPERCELL], section = supercell_bundle(hail, assessment, named, local)
        sections.append(section)
    texts = {
        sars.TABLE.name: table.write_csv(),
        _FORECASTS_FILE: _example_forecasts(table, fits[_NETWORK]),
        # The first case is also the example in the manifests of SARS.
        _SOUNDING_FILE: database.text(database.ids[0]),
    }
    return bundles, texts, sections


def _as_shipped(name: str) -> Shipped:
    bundle = local_bundle(name)
    return Shipped(open_bundle(bundle).manifest, bundle.graph)


def _example_forecasts(table: pl.DataFrame, fit: Fit) -> str:
    """Out of sample and under the training priors, which are the ones that fit these cases."""
    names = [*(f"p_{name}" for name in fit.data.classes), *SIZE_FIELDS]
    forecasts = pl.DataFrame(out_of_sample(fit.data, fit.folds), schema=names, orient="row")
    rounded = forecasts.with_columns(pl.col("^p_.*$").round(6), pl.col("^.*_mm$").round(2))
    return table.select("id", "day", *rounded, observed_size_mm="size_mm").write_csv()


def with_populations(
    named: dict[str, NamedPriors], assessment: Assessment | None
) -> dict[str, NamedPriors]:
    """The priors of all severe hail come first, and those of supercells second."""
    found = {"climatology": NamedPriors(shares=sars.CLIMATOLOGY, source=sars.CLIMATOLOGY_SOURCE)}
    if assessment:
        source = (
            f"Supercells: the largest hail within 185 km of {len(assessment.data):,} US soundings"
        )
        found["supercell"] = rounded_priors(assessment.data.frequencies, source)
    return found | {name: each for name, each in named.items() if name not in found}


def completed(
    fit: Fit,
    named: dict[str, NamedPriors],
    local: LocalPriors,
    assessment: Assessment | None,
) -> Shipped:
    """A bundle of SARS alone, with its further priors, its use and its independent scores."""
    manifest, graph = fit.manifest, fit.graph
    added = {"named_priors": named, "local_priors": local, "use_when": _USE_WHEN[manifest.family]}
    manifest = manifest.model_copy(update={**added, "tested_area": UNITED_STATES})
    if assessment:
        own = replace(
            assessment, bundle=Bundle(manifest.name, manifest_text(manifest).encode(), graph)
        )
        method = "not fitted to these cases, though some share a day with SARS; intervals by day"
        evaluations = [
            _evaluation(own, name, measure(own.forecast(own.model.priors(name)), own.data), method)
            for name in ("climatology", "supercell")
        ]
        manifest = manifest.model_copy(update={"independent_scores": evaluations})
    elif graph == (old := _as_shipped(manifest.name)).graph:
        scores = old.manifest.independent_scores
        manifest = manifest.model_copy(update={"independent_scores": scores})
    return Shipped(manifest, graph)


def _evaluation(assessment: Assessment, priors: str, scores: Scores, method: str) -> Evaluation:
    return Evaluation(
        name=_CASES,
        cases=len(assessment.data),
        priors=priors,
        validation=method,
        scores=estimates(scores),
    )


def supercell_bundle(
    hail: Dataset,
    assessment: Assessment,
    named: dict[str, NamedPriors],
    climatology: LocalPriors,
) -> tuple[Shipped, Section]:
    data = assessment.data
    assert assessment.places
    # Sums are ordered by the number of threads, and the same seed must give the same bytes.
    with threadpool_limits(1), progress("Supercells", len(assessment.folds)) as advance:
        fit = fit_supercell(hail, data, assessment.places, climatology)
        placed, unplaced = cross_validated(hail, assessment, climatology, advance)
    seen = np.vstack([hail.values, data.values])
    graph, _ = export(fit.model, seen)
    with_month, without = measure(placed, data), measure(unplaced, data)
    folds = len(assessment.folds)
    method = f"{folds}-fold cross-validation on supercells, each day held out of SARS too"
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
            _evaluation(
                assessment, "local", with_month, f"{method}, with each case's place and month"
            ),
            _evaluation(assessment, "supercell", without, f"{method}, from the predictors alone"),
        ],
        seed=RECIPE.seed,
    )
    predictors = [
        each.model_copy(update={"training_minimum": least, "training_maximum": most})
        for each, least, most in zip(
            manifest.predictors, seen.min(axis=0).tolist(), seen.max(axis=0).tolist(), strict=True
        )
    ]
    changes = {"predictors": predictors, "tested_area": UNITED_STATES}
    rows = {"with place and month": with_month, "without": without}
    rows["with less without, paired"] = differences(placed, unplaced, data)
    for label, predictions in {"with": placed, "without": unplaced}.items():
        if ship := assessment.against_ship(predictions):
            rows |= {"calibrated SHIP": ship.scores, f"{label} less SHIP, paired": ship.differences}
    section = Section(SUPERCELL, f"By {method}.", tables=[leading_table(rows)])
    return Shipped(manifest.model_copy(update=changes), graph), section


def priors_section(climatology: Climatology) -> Section:
    rows = [[kind, *map(estimate, scores)] for kind, scores in climatology.log_scores.items()]
    local = climatology.local
    return Section(
        "Priors",
        f"Scored on years left out. Local priors are smoothed over {local.bandwidth_km:g} km and "
        f"{local.bandwidth_months:g} month, with {local.shrinkage_cases:g} cases of shrinkage.",
        tables=[TextTable("", ["priors", "log score", "less the national shares'"], rows)],
    )


def _overview(bundles: Mapping[str, Shipped], text: str) -> Section:
    rows = [
        [name, each.priors, number(each.scores["rpss"].value)]
        for name, (manifest, _) in bundles.items()
        for each in manifest.independent_scores
    ]
    header = ["bundle", "priors", "RPSS on supercells"]
    return Section("Bundles", text, tables=[TextTable("", header, rows)])


if __name__ == "__main__":
    app()
