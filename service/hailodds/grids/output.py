"""The fields of a forecast grid, as a CF data set and on disk."""

import errno
import json
import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import netCDF4
import numpy as np
import xarray as xr
from zarr import open_group

from hailodds.arrays import Floats, Integers
from hailodds.errors import InputError, count_of, listing
from hailodds.forecasting.forecasts import Forecaster
from hailodds.grids.chunks import BLOCK_COLUMNS, Singles
from hailodds.grids.grid import MADE_UP, Grid
from hailodds.grids.kernel import Columns
from hailodds.grids.kernel.column import CAUSES, Cause
from hailodds.models.graph import OCCURRENCE
from hailodds.models.model import Model
from hailodds.models.priors import Places, Priors
from hailodds.models.screening import STABLE_BELOW_J_KG, STATUS_NAMES, Status
from hailodds.models.sizes import exceedance_name
from hailodds.soundings.predictors import PREDICTORS
from hailodds.units import SIGNIFICANT_SIZE_MM
from hailodds.version import __version__

STATUS = "status"
CAUSE = "cause"
OUTSIDE_TRAINING = "outside_training"
PEAK_HOUR = "peak_hour"
HOURS_COVERED = "hours_covered"
FLAGS = {STATUS: STATUS_NAMES, CAUSE: [cause.name.lower() for cause in Cause]}


class Field(NamedTuple):
    name: str
    description: str
    unit: str  # "1" for a probability, and "" for a count or a flag


DAY_FIELD = Field(PEAK_HOUR, "The most dangerous hour of the day, UTC", "h")
_SIZE_FIELDS = [
    Field("expected_size_mm", "Expected size of the largest hail", "mm"),
    Field("size_low_mm", "Size of the largest hail, 10th percentile", "mm"),
    Field("size_high_mm", "Size of the largest hail, 90th percentile", "mm"),
    Field("p_significant", f"Chance of hail of {SIGNIFICANT_SIZE_MM:g} mm (2 in) or more", "1"),
]
_INDEX_FIELDS = [
    Field("mucin", "Convective inhibition of the most unstable parcel", "J/kg"),
    Field("ship", "Significant hail parameter", ""),
]


def _class_words(model: Model) -> dict[str, str]:
    """Such as "golf ball hail (35 to 60 mm)"."""
    words = {name: name.replace("_", " ") for name in model.classes}
    if not (edges := model.manifest.edges):
        return words
    between = (f"{low:g} to {high:g} mm" for low, high in pairwise(edges))
    spans = [f"under {edges[0]:g} mm", *between, f"{edges[-1]:g} mm or more"]
    return {name: f"{words[name]} hail ({span})" for name, span in zip(words, spans, strict=True)}


@dataclass(frozen=True)
class GridFields:
    """The fields that a model gives under its options. A call computes them for some columns."""

    model: Model
    priors: Priors
    exceed_mm: Sequence[float]

    def __post_init__(self) -> None:
        # Let the model refuse its options now, and not in the middle of a run.
        nothing = np.empty((0, len(self.model.predictor_names)))
        self.model.compute(nothing, self.model.as_column(self.priors.shares), self.exceed_mm)
        names = [field.name for field in self.fields]
        if repeated := {name for name in names if names.count(name) > 1}:
            raise InputError(f"two fields would be called {listing(repeated)}")

    @property
    def fields(self) -> list[Field]:
        classes = _class_words(self.model)
        chances = zip(self.model.output_names, classes.values(), strict=False)
        occurrence = self.model.manifest.occurrence
        local = classes if self.priors.local else {}
        return [
            *(Field(name, f"Chance of {words}", "1") for name, words in chances),
            *(field for field in _SIZE_FIELDS if field.name in self.model.size_fields),
            *([Field(OCCURRENCE, "Chance of severe hail", "1")] if occurrence else []),
            *(
                Field(exceedance_name(size), f"Chance of hail of {size:g} mm or more", "1")
                for size in self.exceed_mm
            ),
            *(Field(f"prior_{name}", f"Prior of {words}", "1") for name, words in local.items()),
            Field(OUTSIDE_TRAINING, "Number of predictors outside the training range", ""),
            *(Field(name, each.label, each.unit) for name, each in PREDICTORS.items()),
            *_INDEX_FIELDS,
            Field(CAUSE, "Why the column has no predictors", ""),
            Field(STATUS, "Whether the column has a forecast", ""),
        ]

    def _screen(self, columns: Columns) -> tuple[Floats, Integers]:
        """The model's predictors, and each status. An impossible value counts as missing."""
        model = self.model
        own = [list(PREDICTORS).index(name) for name in model.predictor_names]
        values = columns.predictors[:, own].astype(np.float64)
        possible = model.screen.is_possible(values)
        return values, np.where(possible | (columns.status > 0), columns.status, Status.MISSING)

    def __call__(self, columns: Columns, places: Places) -> Singles:
        values, status = self._screen(columns)
        ok = np.flatnonzero(status == Status.OK)
        outputs = self._outputs(values[ok], Places(*(each[ok] for each in places)))
        answered = np.isfinite(outputs).all(axis=0)
        status[ok[~answered]] = Status.MISSING
        forecast = np.full((len(outputs), len(status)), np.nan, np.float32)
        forecast[:, ok[answered]] = outputs[:, answered]
        cause = np.where(status == columns.status, columns.cause, Cause.VALUES)
        rows = [forecast, columns.predictors.T, columns.mucin, columns.ship, cause, status]
        return np.vstack(rows, dtype=np.float32)

    def _outputs(self, values: Floats, places: Places) -> Floats:
        model = self.model
        outside = model.screen.count_outside_training(values)
        outputs, shares, _ = model.compute_at(values, self.priors, places, self.exceed_mm)
        return np.vstack([outputs, *([] if shares is None else [shares]), outside])


_CF_UNITS = {"°C": "degC", "m²/s²": "m2 s-2", "": "1"}
_COMPRESSION = {"zlib": True, "complevel": 1, "shuffle": True}


def as_dataset(
    frame: xr.Dataset,
    dims: Sequence[Hashable],
    fields: Sequence[Field],
    values: Any,
    attributes: Mapping[str, str],
) -> xr.Dataset:
    """`values` is a numpy or Dask array with a row per field."""
    projections = [name for name, each in frame.items() if "grid_mapping_name" in each.attrs]
    mapping = {"grid_mapping": projections[0]} if projections else {}
    variables = {
        field.name: xr.Variable(
            dims,
            values[row].astype(np.int8) if field.name in FLAGS else values[row],
            _attributes(field) | mapping,
        )
        for row, field in enumerate(fields)
    }
    if taken := next((name for name in variables if name in frame.variables), None):
        raise InputError(f"the coordinate {taken} has the name of a forecast field")
    return frame.assign(variables).assign_attrs({key: v for key, v in attributes.items() if v})


def _attributes(field: Field) -> dict[str, Any]:
    if meanings := FLAGS.get(field.name):
        return {
            "long_name": field.description,
            "standard_name": "status_flag",
            "flag_values": np.arange(len(meanings), dtype=np.int8),
            "flag_meanings": " ".join(meanings),
        }
    definition = PREDICTORS.get(field.name)
    return {
        "long_name": definition.description if definition else field.description,
        "units": _CF_UNITS.get(field.unit, field.unit),
        "ancillary_variables": STATUS,
    }


def attributes_of(grid: Grid, forecaster: Forecaster) -> dict[str, str]:
    """How a forecast was made. `stored.py` reads these back."""
    model, priors = forecaster.model, forecaster.priors
    used = (f"{each.quantity.name}:{each.name}" for each in grid.readings.values())
    attributes = {
        "Conventions": "CF-1.12",
        "title": "Hail-size guidance" + (" for a made-up atmosphere" if grid.made_up else ""),
        "source": f"hailodds {__version__}",
        "history": f"Computed by hailodds {__version__} with the model {model.name}",
        "model": model.name,
        "bundle_sha256": model.sha256,
        "predictors": ",".join(model.predictor_names),
        "class_edges_mm": " ".join(map(str, model.manifest.edges or ())),
        "asked_priors": json.dumps(forecaster.options.priors),
        "priors": json.dumps(priors.shares),
        "priors_source": priors.source,
        "conditional_on": model.manifest.conditional_on,
        "input_variables": ",".join(used),
        "comment": "\n".join(grid.notes),
        MADE_UP: "true" if grid.made_up else "",
    }
    if area := model.manifest.tested_area:
        attributes["tested_in"] = area.name
    if occurrence := model.manifest.occurrence:
        attributes["occurrence_event"] = occurrence.event
        attributes["occurrence_conditional_on"] = occurrence.conditional_on
    return attributes


class Tally:
    """How many columns have each status, and each cause of having no predictors."""

    def __init__(self) -> None:
        self._counts = {name: np.zeros(len(meanings), np.intp) for name, meanings in FLAGS.items()}

    def add(self, fields: Mapping[str, Singles]) -> None:
        for name in self._counts.keys() & fields.keys():
            counts = self._counts[name]
            counts += np.bincount(np.ravel(fields[name]).astype(np.intp), minlength=len(counts))

    @property
    def columns(self) -> int:
        return int(self._counts[STATUS].sum())

    @property
    def all_missing(self) -> bool:
        return 0 < self.columns == int(self._counts[STATUS][Status.MISSING])

    def why_none(self) -> str:
        """The commonest reason for having no forecast."""
        commonest = self._counts[STATUS].argmax()
        if commonest == Status.STABLE:
            return f"the air is stable, with under {STABLE_BELOW_J_KG:g} J/kg of CAPE"
        if commonest == Status.HIGH_GROUND:
            return CAUSES[Cause.HIGH_GROUND]
        return CAUSES[Cause(Cause.VALUES + int(self._counts[CAUSE][Cause.VALUES :].argmax()))]

    def __str__(self) -> str:
        counts = zip(STATUS_NAMES, self._counts[STATUS].tolist(), strict=True)
        words = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts if count)
        return f"{count_of(self.columns, 'column')}: {words}"


Store = Callable[[Mapping[Hashable, int], Mapping[str, Singles]], None]


@contextmanager
def writing(
    dataset: xr.Dataset, horizontal: Sequence[Hashable], path: Path, *, zarr: bool
) -> Iterator[Store]:
    """Lay out the file of a lazy data set, and yield what stores one step's fields in it."""
    sizes = dataset[STATUS].sizes
    # Stored in the blocks that are computed, so that reading it back needs no scratch file.
    block = {dim: size if dim in horizontal[1:] else 1 for dim, size in sizes.items()}
    for dim in horizontal[:1]:
        block[dim] = min(max(BLOCK_COLUMNS // math.prod(block.values()), 1), sizes[dim])
    names = [name for name, each in dataset.data_vars.items() if each.chunks is not None]
    opening = _zarr_store if zarr else _netcdf_file
    with opening(dataset, path, names, tuple(block.values())) as arrays:

        def store(index: Mapping[Hashable, int], fields: Mapping[str, Singles]) -> None:
            place = tuple(index.get(dim, slice(None)) for dim in sizes)
            with _as_os_error():
                for name, values in fields.items():
                    arrays[name][place] = values.astype(dataset[name].dtype, copy=False)

        yield store


@contextmanager
def _as_os_error() -> Iterator[None]:
    """All that netCDF4 says of a failed write is "HDF error"."""
    try:
        yield
    except RuntimeError:
        raise OSError(errno.EIO, "the NetCDF output cannot be written; is the disk full?") from None


@contextmanager
def _netcdf_file(
    dataset: xr.Dataset, path: Path, names: list[Any], block: tuple[int, ...]
) -> Iterator[Any]:
    encoding = {name: {"chunksizes": block, **_COMPRESSION} for name in names if block}
    with _as_os_error():
        dataset.to_netcdf(path, engine="netcdf4", compute=False, encoding=encoding)
        file = netCDF4.Dataset(path, "r+")
    try:
        file.set_auto_maskandscale(False)
        for name in encoding:
            file[name].set_var_chunk_cache(size=0)  # or memory would grow with the file
        yield file
    finally:
        with _as_os_error():
            file.close()


@contextmanager
def _zarr_store(
    dataset: xr.Dataset, path: Path, names: list[Any], block: tuple[int, ...]
) -> Iterator[Any]:
    encoding = {name: {"chunks": block} for name in names}
    dataset.to_zarr(path, compute=False, encoding=encoding, safe_chunks=False, zarr_format=2)
    yield open_group(path, mode="r+")
