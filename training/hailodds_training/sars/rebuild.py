"""Making everything that the package ships. What is not given is kept from the shipped files."""

import io
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import polars as pl

from hailodds.io.files import check_writable, write_text
from hailodds.models.bundle import open_bundle
from hailodds.models.registry import DEFAULT_MODEL, local_bundle
from hailodds.models.sizes import SIZE_FIELDS
from hailodds.render.html import Section
from hailodds_training import sars
from hailodds_training.assessment.trial import open_trial
from hailodds_training.bundle import check_bundle_writable, save_bundle
from hailodds_training.crossval import FOLDS, out_of_sample
from hailodds_training.dataset import Dataset, read_dataset
from hailodds_training.fitting import Trained, train
from hailodds_training.options import FamilyName, FitOptions, TrialOptions
from hailodds_training.progress import Advance
from hailodds_training.sars import shipping
from hailodds_training.sars.climatology import estimate, read_station_days
from hailodds_training.sars.database import Database
from hailodds_training.sars.shipping import SUPERCELL, Shipped

SHIPPED: dict[str, FamilyName] = {"sars-mlp": "mlp", "sars-lda": "lda", "sars-qda": "qda"}

_FORECASTS_FILE = "example_forecasts.csv"
_SOUNDING_FILE = "example_sounding.txt"


@dataclass(frozen=True)
class Sources:
    supercells: Path | None = None
    climatology: tuple[Path, Path] | None = None  # the station-days, and their sites
    refit: bool = False  # the three bundles of SARS alone, whose answers would change

    @property
    def steps(self) -> int:
        return FOLDS * (len(SHIPPED) * self.refit + bool(self.supercells))


def check_rebuildable(folder: Path, table_path: Path, *, overwrite: bool) -> None:
    for name in (*SHIPPED, SUPERCELL):
        check_bundle_writable(folder / name, overwrite=overwrite)
    for path in (table_path, folder / _FORECASTS_FILE, folder / _SOUNDING_FILE):
        check_writable(path, overwrite=overwrite)


def rebuild(
    database: Database,
    sources: Sources,
    folder: Path,
    table_path: Path,
    advance: Advance,
    *,
    overwrite: bool,
) -> list[Section]:
    """Write nothing until every model has been trained and has passed its export check."""
    trial, sections = None, []
    if sources.supercells:
        options = TrialOptions(target="size_mm", group=["day"])
        trial = open_trial(DEFAULT_MODEL, sources.supercells, options, "local")
    bundles = {name: _as_shipped(name) for name in SHIPPED}
    named, local = (
        bundles[DEFAULT_MODEL].manifest.named_priors,
        bundles[DEFAULT_MODEL].manifest.local_priors,
    )
    if sources.climatology:
        climatology = estimate(read_station_days(*sources.climatology))
        named, local = named | climatology.named, climatology.local
        sections.append(shipping.priors_section(climatology))
    assert local
    named = shipping.with_populations(named, trial)

    table = database.table()
    text = table.write_csv()
    data = read_dataset(io.BytesIO(text.encode()), sars.with_defaults(FitOptions()))
    forecasts = (files("hailodds_models") / _FORECASTS_FILE).read_text()
    for name, family in SHIPPED.items():
        manifest, graph = bundles[name]
        if sources.refit:
            trained = train(data, sars.with_defaults(FitOptions(family=family)), name, advance)
            manifest, graph = trained.manifest, trained.graph
            if name == DEFAULT_MODEL:
                forecasts = _example_forecasts(table, data, trained)
        bundles[name] = shipping.completed(Shipped(manifest, graph), data, named, local, trial)
    if trial:
        bundles[SUPERCELL], section = shipping.supercell(data, trial, named, local, advance)
        sections.append(section)
    else:
        bundles[SUPERCELL] = _as_shipped(SUPERCELL)

    for name, (manifest, graph) in bundles.items():
        save_bundle(manifest, graph, folder / name, overwrite=overwrite)
    texts = {
        table_path: text,
        folder / _FORECASTS_FILE: forecasts,
        # The first case is also the example in the manifests of SARS.
        folder / _SOUNDING_FILE: database.text(database.ids[0]),
    }
    for path, content in texts.items():
        write_text(path, content, overwrite=overwrite)
    fitted = [*(SHIPPED if sources.refit else ()), *([SUPERCELL] if trial else ())]
    return [*sections, shipping.overview(bundles, fitted, f"Wrote {table_path} and {folder}.")]


def _as_shipped(name: str) -> Shipped:
    bundle = local_bundle(name)
    return Shipped(open_bundle(bundle).manifest, bundle.graph)


def _example_forecasts(table: pl.DataFrame, data: Dataset, trained: Trained) -> str:
    """Out of sample and under the training priors, which are the ones that fit these cases."""
    names = [*(f"p_{name}" for name in data.classes), *SIZE_FIELDS]
    figures = pl.DataFrame(out_of_sample(data, trained.folds), schema=names, orient="row")
    rounded = figures.with_columns(pl.col("^p_.*$").round(6), pl.col("^.*_mm$").round(2))
    return table.select("id", "day", *rounded, observed_size_mm="size_mm").write_csv()
