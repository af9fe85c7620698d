"""Writing a bundle, and what its manifest keeps of the training cases."""

from pathlib import Path

import numpy as np

from hailodds.core.errors import InputError
from hailodds.core.files import check_writable, staged
from hailodds.core.times import iso_text, utc_time
from hailodds.forecasting.bundle import GRAPH_FILE, MANIFEST_FILE, Bundle, open_bundle, read_bundle
from hailodds.forecasting.drift import training_deciles
from hailodds.forecasting.manifest import Manifest, ReferenceCases, manifest_text
from hailodds.forecasting.model import Model
from hailodds_training.dataset import Dataset
from hailodds_training.options import REFERENCE_CASES

_MOST_REFERENCE_VALUES = 100_000  # a wide table keeps fewer cases, so that its bundle opens fast


def as_served(manifest: Manifest, graph: bytes) -> Model:
    return open_bundle(Bundle(manifest.name, manifest_text(manifest).encode(), graph))


def with_cases(
    manifest: Manifest, graph: bytes, data: Dataset, *, most: int = REFERENCE_CASES
) -> Manifest:
    """Add the deciles of `data` and of its forecasts, and at `most` so many of its cases.

    The forecasts are under the default priors, so set those first. A reference case's id, station
    and time come from `data.tags`.
    """
    model = as_served(manifest, graph)
    data = data.with_predictors(model.predictor_names)
    count = min(most, len(data), _MOST_REFERENCE_VALUES // len(data.predictors))
    kept = np.sort(np.random.default_rng(manifest.seed).choice(len(data), count, replace=False))
    references = _reference_cases(data.take(kept)) if count else None
    deciles = training_deciles(model, data.values)
    return manifest.model_copy(update={**deciles, "reference_cases": references})


def _reference_cases(data: Dataset) -> ReferenceCases:
    tags = {name: column.tolist() for name, column in data.tags.items()}
    written = tags.get("time") or tags.get("date") or []
    times = [iso_text(utc_time(text or "")) for text in written]
    return ReferenceCases(
        values=np.where(np.isnan(data.values), np.array(None), data.values).tolist(),
        ids=tags.get("id"),
        times=times if any(times) else None,
        stations=tags.get("station"),
        sizes_mm=None if data.sizes_mm is None else data.sizes_mm.tolist(),
        labels=[data.classes[label] for label in data.labels] if data.task == "classes" else None,
    )


def check_bundle_writable(folder: Path, *, overwrite: bool) -> None:
    """Only a bundle is ever replaced, so that a slip such as `--output .` deletes nothing."""
    if folder.exists() and not (
        folder.is_dir() and {each.name for each in folder.iterdir()} <= {MANIFEST_FILE, GRAPH_FILE}
    ):
        raise InputError(f"{folder} is not a bundle, or holds other files too; name a new folder")
    check_writable(folder, overwrite=overwrite)


def save_bundle(manifest: Manifest, graph: bytes, folder: Path, *, overwrite: bool) -> None:
    """The folder appears whole, and only once the service's own checks have passed."""
    check_bundle_writable(folder, overwrite=overwrite)
    with staged(folder.resolve(), overwrite=overwrite) as draft:
        draft.mkdir()
        (draft / MANIFEST_FILE).write_bytes(manifest_text(manifest).encode())
        (draft / GRAPH_FILE).write_bytes(graph)
        open_bundle(read_bundle(draft))
