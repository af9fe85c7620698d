"""Make the bundle us-hail again, and the manual's table of every shipped model's skill.

python -m scripts.rebuild_us_hail --thunderstorms T --supercells S --climatology C --sites P \
    --output rebuilt
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from threadpoolctl import threadpool_limits

from hailodds import verify
from hailodds.arrays import Floats
from hailodds.cli.flags import Overwrite, new_app, reporting_errors
from hailodds.io.files import check_writable, write_text
from hailodds.models.drift import training_deciles
from hailodds.models.manifest import Evaluation, Manifest
from hailodds.models.priors import LocalPriors
from hailodds.models.registry import local_model
from hailodds.models.sizes import SizeMixture
from hailodds.render.terminal import progress
from hailodds.verification.results import Scores
from hailodds_training import sars
from hailodds_training.bundle import as_served
from hailodds_training.crossval import FOLDS, in_table_order
from hailodds_training.dataset import Dataset
from hailodds_training.model import fit_model
from hailodds_training.options import Recipe
from hailodds_training.outputs import check_bundle_writable, save_bundle
from hailodds_training.scoring import Predictions, estimates, measure
from hailodds_training.sizes import class_quantiles_mm
from scripts.climatology import StationDays, averaged, read_station_days
from scripts.rebuild_models import SHIPPED, SUPERCELL
from scripts.samples import Sample, Samples, folds, read_samples
from scripts.supercell import fit_supercell
from scripts.us_hail import NAME, Geography, UsHail, fit_us_hail

TABLE_FILE = "skill.md"
UNPLACED, CLIMATOLOGY = f"{NAME} without place and time", "Local climatology alone"
_METHOD = f"{FOLDS}-fold cross-validation by day, across thunderstorms, supercells and SARS"
_CREDIT = (
    f"{sars.CREDIT} The supercell soundings are from the same database. The thunderstorms are "
    "NOAA's airport observations and SPC's mesoanalysis, as collected by Tirone et al. (2024). "
    "The hail of both is from the Storm Events Database of NOAA NCEI."
)
_SHARES = np.array(list(sars.CLIMATOLOGY.values()))
app = new_app("Rebuild the default model.")

Forecast = Callable[[Sample], Floats]  # a row per case, with the columns of `Model.output_names`
Forecasts = Mapping[str, list[Floats]]  # each method's, for each of the three samples


@app.command()
def main(
    output: Annotated[Path, typer.Option(help="A folder for the bundle and the table.")],
    thunderstorms: Annotated[
        Path, typer.Option(help="A table of storms, with size_185km_mm and size_40km_mm.")
    ],
    supercells: Annotated[Path, typer.Option(help="A table from cases.")],
    climatology: Annotated[Path, typer.Option(help="A table of day, station and largest_in.")],
    sites: Annotated[Path, typer.Option(help="Those stations' latitude and longitude.")],
    overwrite: Overwrite = False,
) -> None:
    """Fit us-hail, and cross-validate it beside the other shipped models."""
    # Sums are ordered by the number of threads, and the same cases must give the same bytes.
    with reporting_errors(), threadpool_limits(1):
        check_bundle_writable(output / NAME, overwrite=overwrite)
        check_writable(output / TABLE_FILE, overwrite=overwrite)
        samples = read_samples(thunderstorms, supercells, sites)
        record = read_station_days(climatology, sites)
        forecasts = cross_validated(samples, record, with_others=True)
        manifest, graph = bundle(fit_us_hail(samples, Geography(record)), samples, forecasts)
        save_bundle(manifest, graph, output / NAME, overwrite=overwrite)
        write_text(output / TABLE_FILE, table := skill_table(samples, forecasts), overwrite=True)
    typer.echo(table)


def cross_validated(samples: Samples, record: StationDays, *, with_others: bool) -> Forecasts:
    """Under each model's default options. Every model is fitted again inside each fold."""
    geography, splits = Geography(record), list(folds(samples))
    parts: dict[str, list[list[Floats]]] = defaultdict(lambda: [[] for _ in samples])
    with progress("Folds", len(splits)) as advance:
        for known, scored in splits:
            fit = fit_us_hail(known, geography)
            methods: dict[str, Forecast] = {
                NAME: partial(_served, fit, placed=True),
                UNPLACED: partial(_served, fit, placed=False),
                **(_other_systems(known, fit, record) if with_others else {}),
            }
            for name, forecast in methods.items():
                for own, sample, rows in zip(parts[name], samples, scored, strict=True):
                    own.append(forecast(sample.take(rows)))
            advance()
    by_sample = list(zip(*(scored for _, scored in splits), strict=True))
    return {
        name: list(map(in_table_order, own, map(list, by_sample))) for name, own in parts.items()
    }


def _served(fit: UsHail, sample: Sample, *, placed: bool) -> Floats:
    graph, groups = fit.graph(), fit.geography.own_years(sample)
    parts = []
    for year, rows in groups:
        model, cases = as_served(fit.manifest(graph, year), graph), sample.take(rows)
        places = cases.places if placed else None
        parts.append(model.forecast(cases.data.values, model.priors(None), places).numbers.T)
    return in_table_order(parts, [rows for _, rows in groups])


def _other_systems(known: Samples, fit: UsHail, record: StationDays) -> dict[str, Forecast]:
    """They need nine predictors, so the thunderstorms' other five are filled in as in us-hail."""
    local = local_model("sars-mlp").manifest.local_priors
    assert local

    def filled(sample: Sample) -> Dataset:
        return replace(sample.data, values=fit.network.filled(sample.data.values))

    def of_sars(family: str) -> Forecast:
        model = fit_model(known.sars.data, family, Recipe())
        return lambda sample: model.forecast(filled(sample), _SHARES)

    cells = fit_supercell(known.sars.data, known.supercells.data, known.supercells.places, local)
    return {
        CLIMATOLOGY: partial(_climatology, local, fit, record),
        SUPERCELL: lambda sample: cells.forecast(filled(sample), sample.places),
        **{name: of_sars(family) for name, family in SHIPPED.items()},
    }


def _climatology(local: LocalPriors, fit: UsHail, record: StationDays, sample: Sample) -> Floats:
    shares = np.empty((len(sample.data), len(_SHARES)))
    for year, rows in fit.geography.own_years(sample):
        others = LocalPriors(**dict(local) | {"sites": record.take(record.years != year).sites})
        shares[rows] = others.at(sample.take(rows).places, _SHARES).shares
    quantiles_mm = class_quantiles_mm(fit.storms.take(fit.storms.is_severe).data)
    means_mm = np.broadcast_to(quantiles_mm.mean(axis=1), shares.shape)
    return np.hstack([shares, SizeMixture(quantiles_mm).describe(shares.T, means_mm).T])


def size_scores(sample: Sample, forecasts: Floats, **options: int) -> Scores:
    data = sample.data.take(sample.is_severe)
    return measure(Predictions.from_forecast(forecasts[sample.is_severe], data), data, **options)


def occurrence_scores(storms: Sample, forecasts: Floats) -> Scores:
    report = verify(
        kind="binary",
        forecasts=forecasts[:, -1],
        observations=storms.hailed,
        blocks=storms.data.groups,
    )
    scores = report.events["event"].scores
    return {f"severe_hail_{name}": scores[name] for name in ("auc", "brier_skill")}


def bundle(fit: UsHail, samples: Samples, forecasts: Forecasts) -> tuple[Manifest, bytes]:
    manifest, storms = fit.manifest(graph := fit.graph()), samples.thunderstorms
    placed, unplaced = (
        size_scores(storms, forecasts[name][0]) | occurrence_scores(storms, forecasts[name][0])
        for name in (NAME, UNPLACED)
    )
    others = {
        "the same thunderstorms, without place and time": (manifest.cases, "training", unplaced),
        **{
            name: (len(samples[at].data), "local", size_scores(samples[at], forecasts[NAME][at]))
            for at, name in [(1, "supercell soundings, mostly model analyses"), (2, "SARS")]
        },
    }
    assert manifest.local_priors
    regions = averaged(manifest.local_priors, "the mean of this bundle's local priors")
    changes = {
        "named_priors": manifest.named_priors | regions,
        "use_when": "Any thunderstorm in the US. Give the place and time if you have them.",
        "validation": f"{_METHOD}, with each case's place and month",
        "scores": estimates(placed),
        "independent_scores": [
            Evaluation(name=name, cases=n, priors=priors, validation=_METHOD, scores=estimates(own))
            for name, (n, priors, own) in others.items()
        ],
        "credit": _CREDIT,
        "libraries": {name: version(name) for name in manifest.libraries},
        **training_deciles(as_served(manifest, graph), storms.data.values),
    }
    return manifest.model_copy(update=changes), graph


def skill_table(samples: Samples, forecasts: Forecasts) -> str:
    header = ["Model", "Thunderstorms: RPSS", "AUC", "Size bias, mm"]
    rows = [[*header, "Supercells: RPSS", "AUC", "SARS: RPSS", "AUC"], ["---", *["---:"] * 7]]
    for name, own in forecasts.items():
        scores = list(map(partial(size_scores, resamples=0), samples, own))
        cells = [
            f"{each[key].value:z.2f}" for each in scores for key in ("rpss", "significant_auc")
        ]
        cells.insert(2, f"{scores[0]['size_bias_mm'].value:z.0f}")
        model, space, rest = name.partition(" ")
        label = name if name == CLIMATOLOGY else f"`{model}`{space}{rest}"
        rows.append([label, *(cell.replace("-", "−") for cell in cells)])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


if __name__ == "__main__":
    app()
