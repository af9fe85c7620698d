"""A forecast file that hailodds wrote, opened as a grid whose arrays are its fields."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import dask.array as da
import xarray as xr

from hailodds.errors import InputError, listing
from hailodds.forecasting.schemas import Provenance
from hailodds.grids.chunks import in_blocks
from hailodds.grids.grid import MADE_UP, Grid
from hailodds.grids.output import CAUSE, FLAGS, STATUS, Field
from hailodds.limits import Limits
from hailodds.soundings.predictors import PREDICTORS

_NEEDED = (STATUS, "mucape", "latitude", "longitude")


@dataclass(frozen=True, kw_only=True)
class StoredForecast(Grid):
    fields: list[Field]
    attributes: dict[str, str]

    @property
    def template(self) -> xr.Variable:
        return self.arrays["mucape"]

    def stacked(self, names: Sequence[str]) -> Any:
        """A Dask array of those fields. A flag that has no meaning counts as missing data."""
        rows = []
        for name in names:
            values = self.arrays[name].transpose(*self.sizes).data
            if name in (STATUS, CAUSE):
                known = da.isin(values, range(len(FLAGS[name])))
                values = da.where(known, values, FLAGS[name].index(_UNKNOWN[name]))
            rows.append(values.astype("float32"))
        return da.stack(rows).rechunk({0: -1})

    def provenance(self) -> Provenance:
        attributes = self.attributes
        priors = json.loads(attributes["priors"])
        used = attributes.get("predictors", ",".join(PREDICTORS)).split(",")
        provenance: Provenance = {
            "model": attributes["model"],
            "bundle_sha256": attributes["bundle_sha256"],
            "classes": list(priors),
            "priors": {name: float(share) for name, share in priors.items()},
            "priors_source": attributes.get("priors_source", ""),
            "conditional_on": attributes["conditional_on"],
            "units": {name: PREDICTORS[name].unit for name in used},
        }
        if "occurrence_event" in attributes:
            provenance["occurrence"] = {
                "event": attributes["occurrence_event"],
                "conditional_on": attributes["occurrence_conditional_on"],
            }
        sizes = [name.split("_")[2] for name in self.arrays if name.startswith("p_exceed_")]
        if sizes:
            provenance["exceed_mm"] = list(map(float, sizes))
        return provenance


_UNKNOWN = {STATUS: "missing", CAUSE: "values"}


def is_forecast(dataset: xr.Dataset) -> bool:
    return str(dataset.attrs.get("source")).startswith("hailodds") and "model" in dataset.attrs


def read_forecast(dataset: xr.Dataset, limits: Limits) -> StoredForecast:
    if absent := [name for name in _NEEDED if name not in dataset.variables]:
        raise InputError(f"this forecast file has lost {listing(absent)}")
    dataset = dataset.set_coords(["latitude", "longitude"])
    dims = dataset[STATUS].dims
    placed = {*dataset["latitude"].dims, *dataset["longitude"].dims}
    horizontal = tuple(dim for dim in dims if dim in placed)
    # A projection has no dimensions, and no more has a field of one column.
    fields = {
        str(name): array
        for name, array in dataset.data_vars.items()
        if set(array.dims) == set(dims) and "grid_mapping_name" not in array.attrs
    }
    if not dataset[STATUS].size or "mucape" not in fields or len(horizontal) < len(placed):
        raise InputError("this forecast file is empty, or its fields do not fit together")
    limits.check("max_cells", dataset[STATUS].size, "cells")
    attributes = {str(key): str(value) for key, value in dataset.attrs.items()}
    frame = dataset.drop_vars(list(fields)).drop_encoding().drop_attrs(deep=False).compute()
    for coordinate in frame.coords.values():
        if coordinate.dtype.kind == "f":
            coordinate.encoding["_FillValue"] = None
    stored = StoredForecast(
        arrays={
            name: in_blocks(array, horizontal, None).variable for name, array in fields.items()
        },
        readings={},
        pressures_hpa=None,
        frame=frame,
        extra=tuple(dim for dim in dims if dim not in horizontal),
        horizontal=horizontal,
        notes=attributes.get("comment", "").splitlines(),
        made_up=MADE_UP in attributes,
        fields=[_field(name, array) for name, array in fields.items()],
        attributes=attributes,
    )
    try:
        stored.provenance()
        json.loads(attributes.get("asked_priors", "null"))
        list(map(float, attributes.get("class_edges_mm", "").split()))
        range(24).index(int(attributes.get("daily", 0)))
    except (KeyError, ValueError, TypeError, AttributeError):
        raise InputError("this forecast file's attributes have been changed or lost") from None
    return stored


def _field(name: str, array: xr.DataArray) -> Field:
    if name in PREDICTORS:
        return Field(name, PREDICTORS[name].label, PREDICTORS[name].unit)
    unit = str(array.attrs.get("units", ""))
    is_count = unit == "1" and not name.startswith(("p_", "prior_"))
    return Field(name, str(array.attrs.get("long_name", name)), "" if is_count else unit)
