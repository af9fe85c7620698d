"""The fields of a forecast grid, as a CF data set and on disk."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from hailodds.arrays import Floats, Integers
from hailodds.errors import InputError, listing, quote
from hailodds.grids.blocks import Region, Sink
from hailodds.grids.chunks import Singles
from hailodds.grids.grid import MADE_UP, Grid
from hailodds.grids.kernel import Columns
from hailodds.grids.kernel.column import Cause
from hailodds.models.graph import OCCURRENCE
from hailodds.models.model import Model
from hailodds.models.priors import Places, Priors
from hailodds.models.screening import STATUS_NAMES, Status
from hailodds.models.sizes import exceedance_name
from hailodds.options import suggestion
from hailodds.soundings.predictors import PREDICTORS
from hailodds.units import SIGNIFICANT_SIZE_MM
from hailodds.version import __version__

STATUS, CAUSE = "status", "cause"
_FLAGS = {STATUS: STATUS_NAMES, CAUSE: [cause.name.lower() for cause in Cause]}
OUTSIDE_TRAINING = "outside_training"


class Field(NamedTuple):
    name: str
    description: str
    unit: str  # "1" for a probability, and "" for a count or a flag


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

    def row_of(self, name: str | None) -> int:
        """The index of a field. By default, of the expected size or else the last class."""
        names = [field.name for field in self.fields]
        if name is None:
            return len(self.model.classes) - (not self.model.size_fields)
        if name not in names:
            raise InputError(f"there is no {quote(name)}; {suggestion(name, names)}", "field")
        return names.index(name)

    def screen(self, columns: Columns) -> tuple[Floats, Integers]:
        """The model's predictors, and each status. An impossible value counts as missing."""
        model = self.model
        own = [list(PREDICTORS).index(name) for name in model.predictor_names]
        values = columns.predictors[:, own].astype(np.float64)
        possible = model.screen.is_possible(values)
        return values, np.where(possible | (columns.status > 0), columns.status, Status.MISSING)

    def __call__(self, columns: Columns, places: Places) -> Singles:
        values, status = self.screen(columns)
        ok = np.flatnonzero(status == Status.OK)
        outputs = self._outputs(values[ok], Places(*(each[ok] for each in places)))
        answered = np.isfinite(outputs).all(axis=0)
        status[ok[~answered]] = Status.MISSING
        forecast = np.full((len(outputs), len(status)), np.nan, np.float32)
        forecast[:, ok[answered]] = outputs[:, answered]
        cause = causes_of(columns, status)
        rows: Any = [forecast, columns.predictors.T, columns.mucin, columns.ship, cause, status]
        return np.vstack(rows, dtype=np.float32)

    def _outputs(self, values: Floats, places: Places) -> Floats:
        model = self.model
        outside = model.screen.count_outside_training(values)
        outputs, _, shares = model.forecast(values, self.priors, places, self.exceed_mm)
        return np.vstack([outputs, *([] if shares is None else [shares]), outside])


def causes_of(columns: Columns, status: Integers) -> Integers:
    """The kernel's, except where it was the model that could not use the values."""
    return np.where(status == columns.status, columns.cause, Cause.VALUES)


_CF_UNITS = {"°C": "degC", "m²/s²": "m2 s-2", "": "1"}
_COMPRESSION = {"zlib": True, "complevel": 1, "shuffle": True}


def as_dataset(grid: Grid, forecast: GridFields, fields: Any) -> xr.Dataset:
    """`fields` is a numpy or Dask array with a row per field."""
    mapping = {"grid_mapping": next(iter(grid.frame))} if grid.frame.data_vars else {}
    variables = {
        field.name: xr.Variable(
            list(grid.sizes),
            fields[row].astype(np.int8) if field.name in _FLAGS else fields[row],
            _attributes(field) | mapping,
        )
        for row, field in enumerate(forecast.fields)
    }
    if taken := next((name for name in variables if name in grid.frame.variables), None):
        raise InputError(f"the coordinate {taken} has the name of a forecast field")
    return grid.frame.assign(variables).assign_attrs(_provenance(grid, forecast))


def _attributes(field: Field) -> dict[str, Any]:
    if meanings := _FLAGS.get(field.name):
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


def _provenance(grid: Grid, forecast: GridFields) -> dict[str, str]:
    model, priors = forecast.model, forecast.priors
    used = (f"{each.quantity.name}:{each.name}" for each in grid.readings.values())
    attributes = {
        "Conventions": "CF-1.12",
        "title": "Hail-size guidance" + (" for a made-up atmosphere" if grid.made_up else ""),
        "source": f"hailodds {__version__}",
        "history": f"Computed by hailodds {__version__} with the model {model.name}",
        "model": model.name,
        "bundle_sha256": model.sha256,
        "priors": json.dumps(priors.shares),
        "priors_source": priors.source,
        "conditional_on": model.manifest.conditional_on,
        "input_variables": ",".join(used),
        "comment": " ".join(grid.notes),
        MADE_UP: "true" if grid.made_up else "",
    }
    return {key: text for key, text in attributes.items() if text}


@contextmanager
def writing(dataset: xr.Dataset, path: Path, *, zarr: bool) -> Iterator[Sink]:
    """Lay out the file of a Dask-backed forecast, and yield the sink that fills it in."""
    names = [name for name, each in dataset.data_vars.items() if each.chunks is not None]
    block = tuple(max(sizes) for sizes in dataset[STATUS].chunks or ())
    with (_zarr_store if zarr else _netcdf_file)(dataset, path, names, block) as store:

        def write(region: Region, fields: Singles) -> None:
            for name, values in zip(names, fields, strict=True):
                store(name, region, values.astype(dataset[name].dtype))

        yield write


@contextmanager
def _netcdf_file(
    dataset: xr.Dataset, path: Path, names: list[Any], block: tuple[int, ...]
) -> Iterator[Any]:
    import netCDF4
    from xarray.backends.netCDF4_ import NETCDF4_PYTHON_LOCK

    encoding = {name: {"chunksizes": block, **_COMPRESSION} for name in names if block}
    dataset.to_netcdf(path, engine="netcdf4", compute=False, encoding=encoding)
    with netCDF4.Dataset(path, "r+") as file:
        file.set_auto_maskandscale(False)
        for name in encoding:
            file[name].set_var_chunk_cache(size=0)  # or memory would grow with the file

        def store(name: str, region: Region, values: Any) -> None:
            with NETCDF4_PYTHON_LOCK:  # other threads are reading, and the library is not safe
                file[name][region] = values

        yield store


@contextmanager
def _zarr_store(
    dataset: xr.Dataset, path: Path, names: list[Any], block: tuple[int, ...]
) -> Iterator[Any]:
    import zarr

    encoding = {name: {"chunks": block} for name in names}
    dataset.to_zarr(path, compute=False, encoding=encoding, safe_chunks=False, zarr_format=2)
    group: Any = zarr.open_group(path, mode="r+")
    arrays = {name: group[name] for name in names}
    yield lambda name, region, values: arrays[name].set_basic_selection(region, values)


class Summary:
    """A sink. For each column, `largest` is over all times and members, and `status` the best."""

    def __init__(self, grid: Grid, row: int) -> None:
        shape = [grid.sizes[dim] for dim in grid.horizontal]
        self.largest = np.full(shape, np.nan, np.float32)
        self.status = np.full(shape, Status.MISSING, np.int8)
        self.counts = np.zeros(len(Status), np.intp)
        self._row, self._steps = row, tuple(range(len(grid.extra)))

    def __call__(self, region: Region, fields: Singles) -> None:
        plane = region[len(self._steps) :]
        status = fields[-1].astype(np.int8)
        largest = np.fmax.reduce(fields[self._row], self._steps)
        self.largest[plane] = np.fmax(self.largest[plane], largest)
        self.status[plane] = np.minimum(self.status[plane], status.min(self._steps))
        self.counts += np.bincount(status.ravel(), minlength=len(Status))
