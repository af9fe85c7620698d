"""`hailodds predict`: the forecasts of several files, as lines, a table or JSON."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeVar

import polars as pl
from typer import Exit, echo

from hailodds.cli.flags import BAD_INPUT, PredictFlags, print_error, reporting_errors
from hailodds.cli.forecast_lines import Lines, provenance_lines, stable_line
from hailodds.errors import InputError, count_of, listing, require_extra
from hailodds.forecasting.api import (
    Forecaster,
    cases_as_tables,
    forecast_records,
    forecast_tables,
    records_as_table,
)
from hailodds.forecasting.forecasts import Record, as_dicts
from hailodds.forecasting.inputs import decode_cases
from hailodds.forecasting.schemas import PredictOptions, PredictRequest, PredictTableOptions
from hailodds.io.detect import SUFFIXES
from hailodds.io.files import check_writable, staged
from hailodds.io.json import looks_like_json, split_body
from hailodds.io.table import Table
from hailodds.io.write import write_table
from hailodds.limits import Limits, local_limits
from hailodds.models.registry import local_model
from hailodds.render.terminal import printable, reading
from hailodds.soundings.api import forecast_sounding_file, holds_soundings
from hailodds.soundings.schemas import SoundingDiagramOptions, SoundingOptions

_START_BYTES = 2**10


class FileForecasts(NamedTuple):
    """A file's forecasts, batch by batch, in either of two forms."""

    forecaster: Forecaster
    records: Callable[[], Iterable[Sequence[Record]]]
    tables: Callable[[], Iterable[Table]]


def forecast_file(stream: BinaryIO, flags: PredictFlags, limits: Limits) -> FileForecasts:
    model = local_model(flags.model)
    if holds_soundings(stream, model):
        return _from_soundings(stream.read(), flags, limits)
    is_json = looks_like_json(stream.read(_START_BYTES))
    stream.seek(0)
    if is_json:
        return _from_json(stream.read(), flags, limits)
    options = flags.only(PredictTableOptions, "a table, whose columns say it")
    forecaster = Forecaster(model, options, limits)
    work = (stream, forecaster, options, limits)
    return FileForecasts(
        forecaster, partial(forecast_records, *work), partial(forecast_tables, *work)
    )


def _from_json(body: bytes, flags: PredictFlags, limits: Limits) -> FileForecasts:
    """The file is the body of a request. A flag takes the place of the same option in it."""
    options, bulk = split_body(body, PredictRequest, PredictOptions, limits)
    given = flags.only(PredictOptions, "cases in JSON").model_dump(exclude_unset=True)
    options = options.model_copy(update=given)
    forecaster = Forecaster(local_model(options.model), options, limits)
    cases = decode_cases(bulk.get("cases"), forecaster.model, limits)
    return FileForecasts(
        forecaster, partial(forecaster.batches, cases), partial(cases_as_tables, cases, forecaster)
    )


def _from_soundings(content: bytes, flags: PredictFlags, limits: Limits) -> FileForecasts:
    options = flags.only(SoundingOptions, "a sounding, whose format settles it")
    reply, forecaster = forecast_sounding_file(content, options, local_model, limits)
    records = reply["forecasts"]
    as_table = partial(records_as_table, records, forecaster.model, reply.get("exceed_mm"))
    return FileForecasts(forecaster, lambda: [records], lambda: [as_table()])


Batch = TypeVar("Batch")


class _Run:
    """Goes through the files. One that fails before its first forecast does not lose the rest."""

    def __init__(self, files: list[Path], options: PredictFlags, *, progress: bool) -> None:
        self.files, self.options, self._progress = files, options, progress
        self.forecasters: list[Forecaster] = []  # one for each file that was answered

    def batches(
        self, form: Callable[[FileForecasts], Iterable[Batch]]
    ) -> Iterator[tuple[Path, Batch]]:
        """Start, and exit at once if no file can be answered."""
        batches = chain.from_iterable(self._batches_of(file, form) for file in self.files)
        for first in batches:
            return chain([first], batches)
        raise Exit(BAD_INPUT)

    def _batches_of(
        self, file: Path, form: Callable[[FileForecasts], Iterable[Batch]]
    ) -> Iterator[tuple[Path, Batch]]:
        begun = False
        try:
            with reading(file, progress=self._progress) as stream:
                forecasts = forecast_file(stream, self.options, local_limits())
                for batch in form(forecasts):
                    if not begun:
                        self._admit(forecasts.forecaster)
                        begun = True
                    yield file, batch
            if not begun:
                raise InputError("has no cases")
            self._warn(file, forecasts.forecaster.warnings)
        except (InputError, OSError) as error:
            print_error(error, file)
            if begun:
                raise Exit(BAD_INPUT) from None

    def _warn(self, file: Path, warnings: list[str]) -> None:
        for warning in warnings:
            echo(printable(f"warning: {file}: {warning}"), err=True)
        if len(self.files) > 1:  # the first file's forecaster writes the one reply
            named = [printable(f"{file}: {warning}") for warning in warnings]
            warnings.clear()
            self.forecasters[0].warnings += named

    def provenance_lines(self) -> list[str]:
        first = self.forecasters[0]
        return provenance_lines(first.provenance(), local=first.priors.needs_places)

    def _admit(self, forecaster: Forecaster) -> None:
        if self.forecasters and forecaster.provenance() != self.forecasters[0].provenance():
            raise InputError("asks for another model or other priors than the files before it")
        self.forecasters.append(forecaster)


def run_predict(
    files: list[Path],
    options: PredictFlags,
    *,
    output: Path | None,
    diagram: Path | None,
    as_json: bool,
    overwrite: bool,
) -> None:
    if output is not None:
        _check_output(output, as_json=as_json, overwrite=overwrite)
    if diagram is not None:
        _draw(files, options, diagram, overwrite=overwrite)
    run = _Run(files, options, progress=output is not None or not sys.stdout.isatty())
    if output is not None:
        _write_file(run, output, as_json=as_json, overwrite=overwrite)
    elif as_json:
        _write_json(run, sys.stdout.buffer)
    else:
        _print_lines(run)
    if len(run.forecasters) < len(files):
        raise Exit(BAD_INPUT)


def _check_output(output: Path, *, as_json: bool, overwrite: bool) -> None:
    suffix = output.suffix.lower()
    if as_json and suffix in SUFFIXES.keys() - {".txt"}:
        raise InputError(
            f"a {suffix} file cannot hold JSON; leave out --json, or name a .json file"
        )
    if not as_json and suffix not in (*SUFFIXES, ".json"):
        raise InputError(f"must end in one of {listing([*SUFFIXES, '.json'])}", "output")
    check_writable(output, overwrite=overwrite)


def _draw(files: list[Path], flags: PredictFlags, path: Path, *, overwrite: bool) -> None:
    require_extra("grid", "drawing a sounding")
    from hailodds.plots.skewt import draw_briefing

    if len(files) > 1:
        raise InputError("is drawn for one sounding file at a time", "diagram")
    if path.suffix.lower() not in (".png", ".svg"):
        raise InputError("must end in .png or .svg", "diagram")
    options = flags.only(SoundingDiagramOptions, "a sounding, whose format settles it")
    with staged(path, overwrite=overwrite) as draft, reporting_errors(files[0]):
        image, _ = draw_briefing(
            files[0].read_bytes(),
            options,
            local_model,
            local_limits(),
            image_format="png" if path.suffix.lower() == ".png" else "svg",
        )
        draft.write_bytes(image)


def _write_file(run: _Run, output: Path, *, as_json: bool, overwrite: bool) -> None:
    suffix = ".json" if as_json else output.suffix.lower()
    with staged(output, overwrite=overwrite) as draft, draft.open("wb") as sink:
        if suffix == ".json":
            _write_json(run, sink)
        else:
            write_table(_as_one_table(run), SUFFIXES[suffix], sink)
    cases = sum(forecaster.cases for forecaster in run.forecasters)
    _print([*run.provenance_lines(), f"Wrote {count_of(cases, 'forecast')} to {output}"])


def _write_json(run: _Run, sink: BinaryIO) -> None:
    batches = run.batches(lambda forecasts: forecasts.records())
    sink.writelines(run.forecasters[0].json_pieces(batch for _, batch in batches))
    sink.write(b"\n")


def _as_one_table(run: _Run) -> Iterator[Table]:
    """Later files follow the first one's layout. With several, a column names each row's file."""
    first, rows = None, 0
    for file, table in run.batches(lambda forecasts: forecasts.tables()):
        if len(run.files) > 1:
            frame = table.typed()
            if "file" not in frame.columns:
                frame = frame.select(pl.lit(printable(str(file))).alias("file"), pl.all())
            first = first or Table(frame, frame.columns)
            with reporting_errors(file):
                if dict(frame.schema) != dict(first.frame.schema):
                    raise InputError("has other columns than the first file; write it apart")
            table = replace(first, frame=frame.select(map(frame.get_column, first.headings)))
        yield replace(table, first_row=rows)
        rows += len(table)


def _print_lines(run: _Run) -> None:
    batches = run.batches(lambda forecasts: forecasts.records())
    _print([*run.provenance_lines(), ""])
    wording = Lines(run.forecasters[0].provenance(), us_units=run.options.display == "us")
    rows, said_stable = dict.fromkeys(run.files, 0), False
    for file, batch in batches:
        prefix = f"{file.name}, " if len(run.files) > 1 else ""
        labelled = [
            (f"{prefix}{f'row {row}' if each['id'] is None else each['id']}", each)
            for row, each in enumerate(as_dicts(batch), rows[file] + 1)
        ]
        rows[file] += len(labelled)
        lines = []
        for stable, alike in groupby(labelled, lambda pair: pair[1]["status"] == "stable"):
            if stable:
                lines.append(stable_line([label for label, _ in alike], first=not said_stable))
                said_stable = True
            else:
                lines += (line for label, each in alike for line in wording.of(each, label))
        _print(lines)


def _print(lines: Sequence[str]) -> None:
    echo("\n".join(map(printable, lines)))
