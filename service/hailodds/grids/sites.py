"""Named places, and their forecasts as a table or as the usual records."""

import io
import math
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from hailodds.arrays import Floats
from hailodds.errors import InputError, Problem, listing, refuse_rows
from hailodds.forecasting.forecasts import Forecaster
from hailodds.forecasting.inputs import Cases, check_degrees
from hailodds.forecasting.schemas import Provenance
from hailodds.geo import wrapped
from hailodds.grids.grid import Grid
from hailodds.grids.kernel.column import CAUSES, Cause
from hailodds.grids.outlooks import Fields, Member, Period
from hailodds.grids.output import CAUSE, HOURS_COVERED, OUTSIDE_TRAINING, PEAK_HOUR, STATUS
from hailodds.grids.points import Locator
from hailodds.grids.schemas import ColumnForecast
from hailodds.io.read import from_frame, read_table
from hailodds.io.table import Table, as_text
from hailodds.limits import Limits
from hailodds.models.graph import OCCURRENCE
from hailodds.models.priors import Places
from hailodds.models.screening import STABLE, STATUS_NAMES
from hailodds.models.sizes import SIZE_FIELDS, exceedance_name
from hailodds.soundings.predictors import cap_warnings

OFF_GRID = "outside_grid"  # the status of such a site, in a table
_HEADINGS = {
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "lon", "long", "lng"),
    "name": ("name", "site", "site_name", "station", "station_name", "city", "location", "id"),
}
_EXPLANATION = ("baseline_size_mm", "contributions_mm", "analogs")
_DECIMALS = 3  # of a predictor: further digits are single-precision noise


class Sites(NamedTuple):
    names: list[str]
    latitude: Floats
    longitude: Floats


def read_sites(given: Any, limits: Limits) -> Sites:
    """From a file, a frame, a table's text, or NAME,LAT,LON;NAME,LAT,LON."""
    wanted = [heading for headings in _HEADINGS.values() for heading in headings]
    try:
        if isinstance(given, Path):
            return _sites_in(read_table(io.BytesIO(given.read_bytes()), wanted, limits))
        if not isinstance(given, str):
            return _sites_in(from_frame(given))
        if "\n" not in given:
            given = "\n".join(["name,latitude,longitude", *given.split(";")])
        return _sites_in(read_table(io.BytesIO(given.encode(errors="replace")), wanted, limits))
    except InputError as error:
        raise type(error)(Problem(str(each), "sites") for each in error.problems) from None


def local_sites(given: Any) -> Any:
    """On a user's own machine, text that does not list positions is the name of a file."""
    is_name = isinstance(given, str) and (given.count(",") < 2 or Path(given[:200]).is_file())
    return Path(given) if is_name or isinstance(given, PathLike) else given


def _sites_in(table: Table) -> Sites:
    found = {key: next(filter(table.has, names), None) for key, names in _HEADINGS.items()}
    headings = [found[key] or key for key in ("latitude", "longitude")]
    latitude, longitude = table.numbers(headings).T
    with table.located():
        for key, degrees in (("latitude", latitude), ("longitude", longitude)):
            refuse_rows(np.isnan(check_degrees(degrees, key)), key, lambda _: "is missing")
    if not len(table):
        raise InputError("the table has no site")
    placing = {column.name for column in table.columns(headings)}
    others = [column for column in table.frame if column.name not in placing]
    named = table.columns([found["name"]]) if found["name"] else others
    names = as_text(named[0]).str.strip_chars().to_list() if named else [None] * len(table)
    places = zip(names, latitude, longitude, strict=True)
    return Sites(
        [name or f"{north:g},{east:g}" for name, north, east in places], latitude, longitude
    )


class SiteForecasts:
    """A receiver that keeps the fields of the column nearest to each site."""

    def __init__(self, sites: Sites, grid: Grid) -> None:
        latitudes, longitudes = grid.positions()
        self.sites = sites
        self.nearest = Locator(latitudes, longitudes).nearest(sites.latitude, sites.longitude)
        self._latitude = latitudes.ravel()[self.nearest.column].astype(float)
        self._longitude = wrapped(longitudes.ravel()[self.nearest.column].astype(float))
        self._frames: list[pl.DataFrame] = []

    def notes(self) -> list[str]:
        names = np.array(self.sites.names)[~self.nearest.inside]
        return [f"Outside the grid, and so not forecast: {listing(names)}."] * (len(names) > 0)

    @property
    def has_rows(self) -> bool:
        return bool(self._frames)

    def among_all(self, period: Period, member: Member, fields: Fields) -> None:
        """The receiver for fields of the whole grid."""
        self(period, member, {n: np.ravel(v)[self.nearest.column] for n, v in fields.items()})

    def __call__(self, period: Period, member: Member, fields: Fields) -> None:
        """`fields` are of the sites' columns alone."""
        if not period.chosen:
            return
        inside = self.nearest.inside
        labels: dict[str, Any] = {"time": period.time}
        if period.hours_covered is not None:
            labels[HOURS_COVERED] = period.hours_covered
        if member.number is not None:
            labels["member"] = member.number
        statuses = np.array(STATUS_NAMES)[np.broadcast_to(fields[STATUS], len(inside)).astype(int)]
        numbers = {n: np.where(inside, v, np.nan) for n, v in fields.items() if n != STATUS}
        columns = {
            "order": np.arange(len(inside)),
            "site": self.sites.names,
            "latitude": self.sites.latitude,
            "longitude": self.sites.longitude,
            "distance_km": np.where(inside, self.nearest.distance_km.round(1), np.nan),
            **{name: [label] * len(inside) for name, label in labels.items()},
            STATUS: np.where(inside, statuses, OFF_GRID),
            **numbers,
        }
        self._frames.append(pl.DataFrame(columns, schema_overrides={"time": pl.String}))

    def _rows(self) -> pl.DataFrame:
        rows = pl.concat(self._frames).sort("order", maintain_order=True).fill_nan(None)
        return rows.with_columns(pl.col(pl.Float32).cast(pl.Float64).round_sig_figs(6))

    def table(self) -> pl.DataFrame:
        """A row for each site, time or day, and member."""
        return self._rows().drop("order", CAUSE, strict=False)

    def records(
        self, provenance: Provenance, forecaster: Forecaster | None, *, named: bool
    ) -> list[ColumnForecast]:
        """Those of the sites on the grid. A `forecaster` adds its warnings and explanations."""
        rows = self._rows().filter(pl.col(STATUS) != OFF_GRID).to_dicts()
        records = [self._record(row, provenance, named=named) for row in rows]
        answered = [record for record in records if record[STATUS] == "ok"]
        if forecaster and forecaster.options.explain:
            for record in records:
                record |= dict.fromkeys(_EXPLANATION)
        if forecaster and answered:
            for record, own in zip(answered, _forecast(answered, forecaster), strict=True):
                record |= {key: own[key] for key in own.keys() & {"warnings", *_EXPLANATION}}
        for record, row in zip(records, rows, strict=True):
            if record[STATUS] == "ok":
                record["warnings"] = [*record["warnings"], *cap_warnings(row.get("mucin") or 0)]
        return records

    def _record(self, row: Mapping[str, Any], provenance: Provenance, *, named: bool) -> Any:
        is_ok, classes = row[STATUS] == "ok", provenance["classes"]
        chances = {name: row.get(f"p_class_{name}", row.get(f"p_{name}")) for name in classes}
        predictors = {name: row.get(name) for name in provenance["units"]}
        known = {name: round(v, _DECIMALS) for name, v in predictors.items() if v is not None}
        member = None if "member" not in row else f"member {row['member']}"
        record = {
            "id": " ".join(filter(None, [row["site"] * named, row["time"], member])) or None,
            "probabilities": chances if is_ok else None,
            "most_likely": max(chances, key=lambda n: chances[n] or 0, default=None)
            if is_ok
            else None,
            **{name: row[name] for name in (*SIZE_FIELDS, OCCURRENCE) if name in row},
            "warnings": list(_warnings(row)),
            STATUS: row[STATUS],
            "predictors": known or None,
            "time": row["time"],
            "latitude": round(self._latitude[row["order"]].item(), 4),
            "longitude": round(self._longitude[row["order"]].item(), 4),
            "distance_km": row["distance_km"],
            **{name: row[name] for name in ("member", PEAK_HOUR, HOURS_COVERED) if name in row},
        }
        if named:
            record["site"] = row["site"]
        if sizes_mm := provenance.get("exceed_mm"):
            record["p_exceed"] = [row.get(exceedance_name(s)) for s in sizes_mm] if is_ok else None
        if is_ok and classes and all(f"prior_{name}" in row for name in classes):
            record["priors"] = {name: row[f"prior_{name}"] for name in classes}
        return record


def _warnings(row: Mapping[str, Any]) -> Iterator[str]:
    if row[STATUS] == "stable":
        yield STABLE.reason
    elif row[STATUS] != "ok":
        usual = Cause.HIGH_GROUND if row[STATUS] == "high_ground" else Cause.VALUES
        yield CAUSES[Cause(int(row.get(CAUSE) or usual))]
    elif row.get(OUTSIDE_TRAINING):
        yield "some predictors are outside the training range"


def _forecast(records: list[Any], forecaster: Forecaster) -> list[Any]:
    names = forecaster.model.predictor_names
    values = [[(each["predictors"] or {}).get(n, math.nan) for n in names] for each in records]
    places = [
        (each["latitude"], each["longitude"], int(each["time"][5:7]) if each["time"] else math.nan)
        for each in records
    ]
    cases = Cases(range(len(records)), np.array(values), Places(*np.array(places).T))
    return forecaster.forecast(cases).to_dicts()
