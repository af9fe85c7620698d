"""Verifying, for HTTP, the command line and Python."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import msgspec
import numpy as np

from hailodds.arrays import Floats
from hailodds.errors import InputError, require_extra, shorten
from hailodds.io.detect import TableFormat, is_netcdf
from hailodds.io.json import decode, decode_bulk, split_body
from hailodds.io.netcdf import names_in
from hailodds.io.read import read_batches
from hailodds.limits import Limits, local_limits
from hailodds.models.registry import FindModel, local_model
from hailodds.verification.engine import build_report
from hailodds.verification.files import verify_inputs, with_model_classes
from hailodds.verification.files.sources import Input
from hailodds.verification.kinds import KINDS, Data
from hailodds.verification.options import KindName, VerifyOptions
from hailodds.verification.results import Report
from hailodds.verification.schemas import Forecasts, TableVerifyOptions, VerifyRequest

if TYPE_CHECKING:
    import polars as pl

    from hailodds.verification.files.sources import Input


_ROWS = msgspec.json.Decoder(list[tuple[float | None, ...] | None])


def verify_json(body: bytes, find_model: FindModel, limits: Limits) -> Report:
    options, bulk = split_body(body, VerifyRequest, VerifyOptions, limits)
    options = with_model_classes(options, find_model)
    return build_report(Data(**{name: _decode(name, bulk[name]) for name in bulk}), options, limits)


def _decode(field: str, raw: msgspec.Raw) -> Any:
    if field == "systems":
        systems = decode(raw, dict[str, msgspec.Raw] | None, field)
        return systems and {name: _system(name, each) for name, each in systems.items()}
    rows = _as_matrix(raw) if field in ("forecasts", "observations", "reference") else None
    return decode_bulk({field: raw}, VerifyRequest)[field] if rows is None else rows


def _system(name: str, raw: msgspec.Raw) -> Any:
    rows = _as_matrix(raw)
    return decode(raw, Forecasts, f"systems[{shorten(name)}]") if rows is None else rows


def _as_matrix(raw: msgspec.Raw) -> Floats | None:
    """Even rows of numbers become an array at once, so that only one field is ever in lists."""
    with suppress(ValueError, msgspec.DecodeError):
        rows = _ROWS.decode(raw)
        if gap := (None,) * len(next(filter(None, rows), ())):
            return np.array([gap if row is None else row for row in rows], dtype=np.float64)
    return None


_PREVIEW_ROWS = 5


def verify_table(
    stream: BinaryIO, options: TableVerifyOptions, find_model: FindModel, limits: Limits
) -> Report:
    with _upload(stream, limits) as source:
        return verify_inputs([source], options, find_model, limits)


def table_columns(
    stream: BinaryIO, containing: str | None, sheet: str | None, limits: Limits
) -> dict[str, Any]:
    """The headings and first rows of a table, or the variables of a NetCDF file."""
    with _upload(stream, limits) as source:
        if source.is_dataset:
            with source.dataset() as dataset:
                names = names_in(dataset)
            limits.check("max_columns", len(names), "variables")
            return {"columns": names, "rows": [], "sheet": None, "sheets": [], "warnings": []}
    table = next(read_batches(stream, [containing] if containing else [], limits, sheet=sheet))
    return {
        "columns": table.headings,
        "rows": table.first_rows(_PREVIEW_ROWS),
        "sheet": table.sheet,
        "sheets": list(table.sheets),
        "warnings": list(table.notes),
    }


@contextmanager
def _upload(stream: BinaryIO, limits: Limits) -> Iterator[Input]:
    start = stream.read(8)
    stream.seek(0)
    if not is_netcdf(start):
        yield Input(stream)
        return
    require_extra("grid", "reading NetCDF")
    from hailodds.io.netcdf import vet

    with tempfile.TemporaryDirectory(prefix="hailodds-") as folder:
        with (path := Path(folder, "upload.nc")).open("wb") as file:
            shutil.copyfileobj(stream, file)
        vet(path, limits)
        yield Input(path)


_LISTS_OF_NAMES = ("forecasts", "systems", "observations", "reference", "by", "blocks", "on")


def verify(
    *,
    kind: KindName,
    forecasts: Any = None,
    observations: Any = None,
    counts: Any = None,
    weights: Any = None,
    reference: Any = None,
    by: Any = None,
    blocks: Any = None,
    systems: Any = None,
    mask: Any = None,
    data: Any = None,
    against: Any = None,
    **options: Any,
) -> Report:
    """Score forecasts against observations, with bootstrap intervals, as POST /verify does.

    `kind` says what `forecasts` and `observations` are; kind table takes `counts` (rows observed).
    `systems` maps names to rival forecasts. `weights`, `by` (strata) and `blocks` (cases resampled
    together) have one entry per case. `reference` is a second forecast, or one fixed climatology.
    These may be lists, arrays, series or frames, matched by position, with None or NaN for missing
    values. Fields in xarray are matched by their dimensions and coordinates.

    With `data`, a pandas or polars frame, an xarray dataset, a file's path or a list of those, they
    name its columns instead. `against` then holds any separate observations, joined with `on`.

    docs/verification.md gives the other options, such as `classes`, `edges`, `threshold` and
    `resamples`. The result is a pydantic model. Bad input raises `InputError`.

    >>> report = verify(kind="binary", forecasts=[0.1, 0.8], observations=[0, 1])
    >>> round(report.events["event"].scores["brier"].value, 3)
    0.025
    """
    fields = {
        **{"forecasts": forecasts, "systems": systems, "observations": observations},
        **{"counts": counts, "weights": weights, "reference": reference, "mask": mask},
        **{"by": by, "blocks": blocks},
    }
    fields = {name: value for name, value in fields.items() if value is not None}
    options["kind"] = kind
    if isinstance(options.get("model"), PathLike):
        options["model"] = str(options["model"])
    if data is not None:
        return _verify_columns(data, against, fields | options)
    if against is not None or isinstance(observations, str):
        raise InputError("is required, to hold the columns that are named", "data")
    chosen = with_model_classes(VerifyOptions.from_values(options), local_model)
    if KINDS[chosen.kind].takes(chosen).forecasts == "grid" and _has_labelled_arrays(fields):
        from hailodds.verification.files.labelled import aligned_fields

        fields = aligned_fields(fields)
    return build_report(Data(**fields), chosen, local_limits())


def _has_labelled_arrays(fields: dict[str, Any]) -> bool:
    systems = fields["systems"].values() if isinstance(fields.get("systems"), Mapping) else ()
    return any(hasattr(each, "coords") for each in (fields.get("forecasts"), *systems))


def _verify_columns(data: Any, against: Any, options: dict[str, Any]) -> Report:
    from hailodds.verification.files import verify_inputs

    scheduler = options.pop("scheduler", None)
    for name in options.keys() & _LISTS_OF_NAMES:
        options[name] = _names(options[name], name)
    chosen = TableVerifyOptions.from_values(options)
    inputs = _inputs(data, "data")
    observed = [] if against is None else _inputs(against, "against")
    return verify_inputs(
        inputs, chosen, local_model, local_limits(), against=observed, scheduler=scheduler
    )


def _names(given: Any, option: str) -> list[str] | None:
    """One name or several; for a fixed reference, also its numbers."""
    if given is None:
        return None
    if isinstance(given, Mapping) and option == "reference":
        return [f"{name}:{share}" for name, share in given.items()]
    if isinstance(given, str | int | float):
        return [str(given)]
    is_index = hasattr(given, "get_loc")  # as frame.columns is
    if not (is_index or isinstance(given, list | tuple | range)):
        raise InputError("must name a column of data, or a list of them", option)
    return list(map(str, given))


def _inputs(given: Any, argument: str) -> list["Input"]:
    from hailodds.verification.files.sources import Input

    several = isinstance(given, list | tuple)
    if several and not given:
        raise InputError("is an empty list", argument)
    return [
        Input(Path(each), str(each))
        if isinstance(each, str | PathLike)
        else Input(each, f"{argument}[{place}]" if several else argument)
        for place, each in enumerate(given if several else [given])
    ]


def scores_table(report: Report | Mapping[str, Any]) -> "pl.DataFrame":
    """A report's scores as a polars frame, with a row for each system, stratum, event and score.

    The report may be the JSON reply of /verify. For pandas:
    `pandas.DataFrame(scores_table(report).to_dicts())`.
    """
    import polars as pl

    from hailodds.verification.tidy import COLUMNS, tidy_scores

    return pl.DataFrame(tidy_scores(Report.model_validate(report)), schema=COLUMNS)


def write_scores(report: Report, format_: TableFormat, sink: BinaryIO) -> None:
    from hailodds.io.table import Table
    from hailodds.io.write import write_table

    frame = scores_table(report)
    write_table([Table(frame, frame.columns)], format_, sink)
