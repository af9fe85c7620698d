"""Verifying, for HTTP, the command line and Python."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, Literal, Never

import msgspec
import numpy as np
import polars as pl

from hailodds.errors import InputError, require_extra, shorten
from hailodds.io.detect import TableFormat, is_netcdf
from hailodds.io.json import decode, split_body
from hailodds.io.netcdf import names_in, vet
from hailodds.io.read import read_batches
from hailodds.io.table import Table
from hailodds.io.write import write_table
from hailodds.limits import Limits, local_limits
from hailodds.models.registry import FindModel, local_model
from hailodds.verification.cases import system_field
from hailodds.verification.engine import accumulate, finish
from hailodds.verification.files.scoring import verify_inputs
from hailodds.verification.files.sources import Input as Input
from hailodds.verification.inputs import Data
from hailodds.verification.kinds import INPUTS, KINDS
from hailodds.verification.options import Operator, ScoringOptions
from hailodds.verification.pairing import aligned_cases, has_coords, with_own_units
from hailodds.verification.results import Report, Scored, scored_parts
from hailodds.verification.schemas import (
    Forecasts,
    KindCard,
    KindName,
    ScoreCard,
    TableVerifyOptions,
    VerifyCatalogue,
    VerifyOptions,
    VerifyRequest,
)
from hailodds.verification.scores import SCORES

_ROWS = msgspec.json.Decoder(list[tuple[float | None, ...] | None])


def verify_json(body: bytes, find_model: FindModel, limits: Limits) -> Report:
    options, bulk = split_body(body, VerifyRequest, VerifyOptions, limits)
    options = options.with_model_classes(find_model)
    # As Python objects the data are several times the size of their sums, so nothing keeps them.
    statistics = accumulate(
        Data(**{name: _decode(name, bulk[name]) for name in bulk}), options, limits
    )
    return finish(statistics, limits)


def _decode(field: str, raw: msgspec.Raw) -> Any:
    if field == "systems":
        systems = decode(raw, dict[str, msgspec.Raw] | None, field)
        return systems and {
            name: _decode_cases(each, Forecasts, system_field(shorten(name)))
            for name, each in systems.items()
        }
    decoder = _decode_cases if field in ("forecasts", "observations", "reference") else decode
    return decoder(raw, VerifyRequest.model_fields[field].annotation, field)


def _decode_cases(raw: msgspec.Raw, shape: Any, field: str) -> Any:
    """Even rows of numbers become an array at once, so that only one field is ever in lists."""
    with suppress(ValueError, msgspec.DecodeError):
        rows = _ROWS.decode(raw)
        if gap := (None,) * len(next(filter(None, rows), ())):
            return np.array([gap if row is None else row for row in rows], dtype=np.float64)
    return decode(raw, shape, field)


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
    with tempfile.TemporaryDirectory(prefix="hailodds-") as folder:
        with (path := Path(folder, "upload.nc")).open("wb") as file:
            shutil.copyfileobj(stream, file)
        vet(path, limits)
        yield Input(path)


_LISTS_OF_NAMES = ("forecasts", "systems", "observations", "reference", "by", "blocks", "on")


_DEFAULT = ScoringOptions.model_construct(kind="")


def verify(
    *,
    kind: KindName,
    forecasts: Any = None,
    observations: Any = None,
    counts: Any = None,
    systems: Any = None,
    reference: Any = None,
    weights: Any = None,
    mask: Any = None,
    by: Any = None,
    blocks: Any = None,
    classes: Sequence[str] | None = None,
    edges: Sequence[float] | None = None,
    threshold: float | Sequence[float] | None = None,
    operator: Operator = _DEFAULT.operator,
    cutoff: float | None = None,
    ordered: bool = _DEFAULT.ordered,
    bins: int | Sequence[float] | None = None,
    weighting: Literal["counts", "importance"] | None = None,
    resamples: int | None = None,
    confidence: float = _DEFAULT.confidence,
    seed: int = _DEFAULT.seed,
    cost_loss: float | None = None,
    missing: Sequence[float] | None = None,
    units: Mapping[str, str] | None = None,
    model: str | PathLike[str] | None = None,
    levels: Sequence[float] | None = None,
    windows: Sequence[int] | None = None,
    border: Literal["zeros", "inner"] | None = None,
    rank_by: str | None = None,
    data: Any = None,
    against: Any = None,
    on: str | Sequence[str] | None = None,
    across: str | None = None,
    within_hours: float | None = None,
    sheet: str | None = None,
    scheduler: str | None = None,
    **misspelled: Never,
) -> Report:
    """Score forecasts against observations, with bootstrap intervals, as POST /verify does.

    The inputs, from `forecasts` to `blocks`, may be lists, arrays, series or frames. They are
    matched by their labels where they have an index or coordinates, and else by position. None or
    NaN is a missing value. pint quantities and `units` attributes are converted to one unit.
    With `data`, the inputs name its columns instead.

    Args:
        kind: What the forecasts are: multiclass, binary, categorical, continuous, multilabel,
            prediction, table, ensemble, quantile or field.
        forecasts: One for each case: a probability, label, value, row of them, or 2-D field.
        observations: One for each case.
        counts: For kind table, in place of both: rows observed and columns forecast.
        systems: In place of `forecasts`, each system's name and its forecasts.
        reference: A second forecast of the same cases, or one fixed climatology.
        weights: One for each case, not negative. For fields, also a 2-D array of areas.
        mask: For fields, true where a cell is scored.
        by: Each case's stratum, or several such lists by name.
        blocks: Cases with the same label, such as a storm, are resampled together. By default
            days, where the cases have a date or a time; "none" takes single cases.
        classes: The class names, in order.
        edges: The values that separate the classes.
        threshold: The value that makes an event, or several in increasing order.
        operator: How values compare with edges and thresholds.
        cutoff: A probability at or above this is a yes. By default 0.5, or the most likely class.
        ordered: Whether the classes have an order.
        bins: The number of equal reliability bins, or their edges from 0 to 1.
        weighting: Whether a weight counts repeated cases or says how much one case matters.
        resamples: Bootstrap resamples; 0 for none. By default 1,000, if the budget allows.
        confidence: The level of the intervals.
        seed: The seed of the bootstrap.
        cost_loss: A user's cost ÷ loss ratio, to find their best cutoff.
        missing: Numbers that stand for a missing value, such as -999. By default the usual
            ones, where they are far from the rest of their column; [] keeps every number.
        units: The unit that an input is given in, as in {"forecasts": "percent"}.
        model: For kind prediction, the bundle that gives the classes and edges.
        levels: For kind quantile, the probability of each quantile, in increasing order.
        windows: For kind field, the odd widths of the neighbourhoods, in cells.
        border: For kind field, whether a window may reach past the grid (zeros) or not (inner).
        rank_by: The score that ranks `systems`. By default the kind's main loss.
        data: A pandas or polars frame, an xarray dataset, a file's path, or a list of those.
        against: The same, holding observations that are apart from the forecasts.
        on: The columns that identify a case, to join observations or gather a long table's rows.
        across: In a long table, the column that names each row's member, level or class.
        within_hours: How far from a field's time a hail report may be. By default 3.
        sheet: The sheet of a workbook.
        scheduler: The address of a Dask scheduler, on which to score the files.

    Returns:
        The reply of /verify, as a pydantic model whose fields have descriptions.

    Raises:
        InputError: For bad input or an unknown option, naming the field and the row.

    >>> report = verify(kind="binary", forecasts=[0.1, 0.8], observations=[0, 1])
    >>> round(report.events["event"].scores["brier"].value, 3)
    0.025
    """
    given = {name: value for name, value in locals().items() if value is not None}
    given |= given.pop("misspelled")
    if data is not None:
        return _verify_columns(given)
    if against is not None or isinstance(observations, str):
        raise InputError("is required, to hold the columns that are named", "data")
    inputs = {name: given.pop(name) for name in INPUTS if name in given}
    options = VerifyOptions.from_values(given).with_model_classes(local_model)
    limits = local_limits()
    return finish(accumulate(_paired(Data(**inputs), options), options, limits), limits)


def _paired(data: Data, options: VerifyOptions) -> Data:
    data, shape = with_own_units(data), KINDS[options.kind].input_shape(options).forecasts
    if shape != "grid":
        return aligned_cases(data, has_rows=shape == "row")
    if not any(map(has_coords, [*data.forecasts_by_field().values(), data.observations])):
        return data
    from hailodds.verification.files.labelled import aligned_fields

    return aligned_fields(data)


def _verify_columns(given: dict[str, Any]) -> Report:
    data, against, scheduler = (given.pop(name, None) for name in ("data", "against", "scheduler"))
    names = {name: _names(given[name], name) for name in _LISTS_OF_NAMES if name in given}
    options = TableVerifyOptions.from_values(given | names)
    inputs = _inputs(data, "data")
    observed = [] if against is None else _inputs(against, "against")
    return verify_local(inputs, options, against=observed, scheduler=scheduler)


def verify_local(
    inputs: Sequence[Input],
    options: TableVerifyOptions,
    *,
    against: Sequence[Input],
    scheduler: str | None,
) -> Report:
    """Files and frames of the caller's own, with the caller's models and limits."""
    limits = local_limits()
    return verify_inputs(inputs, options, local_model, limits, against=against, scheduler=scheduler)


def _names(given: Any, option: str) -> list[str]:
    """One name or several; for a fixed reference, also its numbers."""
    if isinstance(given, Mapping) and option == "reference":
        return [f"{name}:{share}" for name, share in given.items()]
    if isinstance(given, str | int | float):
        return [str(given)]
    is_index = hasattr(given, "get_loc")  # as frame.columns is
    if not (is_index or isinstance(given, list | tuple | range)):
        raise InputError("must name a column of data, or a list of them", option)
    return list(map(str, given))


def _inputs(given: Any, argument: str) -> list[Input]:
    several = isinstance(given, list | tuple)
    if several and not given:
        raise InputError("is an empty list", argument)
    return [
        Input(Path(each), str(each))
        if isinstance(each, str | PathLike)
        else Input(each, f"{argument}[{place}]" if several else argument)
        for place, each in enumerate(given if several else [given])
    ]


_SCORE_COLUMNS: dict[str, type] = {
    "system": str,
    "stratum": str,
    "event": str,
    "window": int,
    "interval": float,
    "score": str,
    "value": float,
    "standard_error": float,
    "low": float,
    "high": float,
    "undefined": str,
    "n": int,
    "reference": float,
    "difference": float,
    "difference_low": float,
    "difference_high": float,
}


def scores_table(report: Report | Mapping[str, Any]) -> pl.DataFrame:
    """A report's scores as a polars frame, with a row for each system, stratum, event and score.

    `stratum` is null for all cases pooled, and `event` for the whole forecast. The report may be
    the JSON reply of /verify. For pandas: `pandas.DataFrame(scores_table(report).to_dicts())`.
    """
    report, rows = Report.model_validate(report), []
    systems: dict[Any, Report] = report.systems or {None: report}
    for system, own in systems.items():
        for stratum, sample in [(None, own), *(own.strata or {}).items()]:
            lead = dict.fromkeys(_SCORE_COLUMNS) | {"system": system, "stratum": stratum}
            for part, scored in scored_parts(sample, report.conventions.operator):
                rows += [lead | part | {"n": sample.n} | _row(scored, n) for n in scored.scores]
    return pl.DataFrame(rows, schema=_SCORE_COLUMNS)


def _row(scored: Scored, name: str) -> dict[str, Any]:
    row = {"score": name, **dict(scored.scores[name])}
    if scored.reference_scores and (difference := (scored.differences or {}).get(name)):
        row |= {
            "reference": scored.reference_scores[name].value,
            "difference": difference.value,
            "difference_low": difference.low,
            "difference_high": difference.high,
        }
    return row


def write_scores(report: Report, format_: TableFormat, sink: BinaryIO) -> None:
    frame = scores_table(report)
    write_table([Table(frame, frame.columns)], format_, sink)


def catalogue() -> VerifyCatalogue:
    return VerifyCatalogue(
        scores={
            name: ScoreCard.model_validate(score, from_attributes=True)
            for name, score in SCORES.items()
        },
        kinds={
            name: KindCard(
                name=name,
                label=kind.label,
                forecasts=kind.shapes[0],
                observations=kind.shapes[1],
                forecasts_are=kind.forecasts_are,
                observations_are=kind.observations_are,
                options=list(kind.options),
            )
            for name, kind in KINDS.items()
        },
    )
