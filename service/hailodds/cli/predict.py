"""`hailodds predict`: the forecasts of several files, as lines, a table or JSON."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Annotated, BinaryIO, TypeVar

import polars as pl
from typer import Argument, Exit, Option, echo

from hailodds.cli.flags import (
    BAD_INPUT,
    AsJson,
    Overwrite,
    print_error,
    reporting_errors,
    with_options,
)
from hailodds.cli.forecast_lines import Lines, provenance_lines
from hailodds.errors import InputError, count_of, listing, printable, require_extra
from hailodds.forecasting.api import Answer, forecast_json, forecast_table, json_pieces
from hailodds.forecasting.forecasts import Forecaster
from hailodds.forecasting.schemas import ForecastOptions, PredictOptions, PredictTableOptions
from hailodds.io.detect import SUFFIXES
from hailodds.io.files import check_writable, staged
from hailodds.io.json import looks_like_json
from hailodds.io.table import Table
from hailodds.io.write import write_table
from hailodds.limits import Limits, local_limits
from hailodds.models.registry import local_model
from hailodds.render.terminal import reading
from hailodds.soundings.api import forecast_sounding_file, holds_soundings
from hailodds.soundings.schemas import SoundingDiagramOptions, SoundingOptions

_START_BYTES = 2**10
_A_SOUNDING = "a sounding, whose format settles it"

OptionsT = TypeVar("OptionsT", bound=ForecastOptions)
Batch = TypeVar("Batch")


class PredictFlags(SoundingDiagramOptions, PredictTableOptions):
    """The command takes tables and soundings alike."""

    def only(self, options: type[OptionsT], file_kind: str) -> OptionsT:
        """The options for one kind of file. A flag that it would ignore is refused."""
        given = self.model_dump(exclude_unset=True)
        for name in given.keys() - options.model_fields.keys() - {"display", "series"}:
            raise InputError(f"does not apply to {file_kind}", name)
        return options.from_values({n: given[n] for n in given if n in options.model_fields})


@with_options(PredictFlags)
def predict(
    files: Annotated[list[Path], Argument(help="Soundings, tables of predictors, or JSON.")],
    options: PredictFlags,
    output: Annotated[
        Path | None, Option(help="Write a .csv, .tsv, .xlsx, .parquet, .arrow or .json file.")
    ] = None,
    diagram: Annotated[
        Path | None, Option(help="Draw the sounding and its forecast in a .png or .svg file.")
    ] = None,
    json: AsJson = False,
    overwrite: Overwrite = False,
) -> None:
    """Forecast from each file. Here --model may also be a bundle's folder."""
    if output is not None:
        _check_suffix(output, as_json=json)
    inputs = [*files, *([Path(options.model)] if options.model else [])]
    for path in (output, diagram):
        check_writable(path, overwrite=overwrite, inputs=inputs)
    if diagram is not None:
        _draw(files, options, diagram, overwrite=overwrite)
    run = _Run(files, options, progress=output is not None or not sys.stdout.isatty())
    if output is not None:
        _write_file(run, output, as_json=json, overwrite=overwrite)
    elif json:
        _write_json(run, sys.stdout.buffer)
    else:
        _print_lines(run, every_time=options.series and diagram is None)
    if len(run.forecasters) < len(files):
        raise Exit(BAD_INPUT)


def _forecast_file(stream: BinaryIO, flags: PredictFlags, limits: Limits) -> Answer:
    if holds_soundings(stream, local_model(flags.model)):
        options = flags.only(SoundingOptions, _A_SOUNDING)
        return forecast_sounding_file(stream.read(), options, local_model, limits)
    is_json = looks_like_json(stream.read(_START_BYTES))
    stream.seek(0)
    if is_json:
        overrides = flags.only(PredictOptions, "cases in JSON")
        return forecast_json(stream.read(), local_model, limits, overrides)
    of_table = flags.only(PredictTableOptions, "a table, whose columns say it")
    return forecast_table(stream, of_table, local_model, limits)


class _Run:
    """Goes through the files. One that fails before its first forecast does not lose the rest."""

    def __init__(self, files: list[Path], options: PredictFlags, *, progress: bool) -> None:
        self.files, self.options, self._progress = files, options, progress
        self.forecasters: list[Forecaster] = []  # one for each file that was answered
        self.warnings: list[str] = []

    def batches(self, form: Callable[[Answer], Iterable[Batch]]) -> Iterator[tuple[Path, Batch]]:
        """Start, and exit at once if no file can be answered."""
        batches = chain.from_iterable(self._batches_of(file, form) for file in self.files)
        for first in batches:
            return chain([first], batches)
        raise Exit(BAD_INPUT)

    def _batches_of(
        self, file: Path, form: Callable[[Answer], Iterable[Batch]]
    ) -> Iterator[tuple[Path, Batch]]:
        begun = False
        try:
            with reading(file, progress=self._progress) as stream:
                answer = _forecast_file(stream, self.options, local_limits())
                for batch in form(answer):
                    if not begun:
                        self._admit(answer.forecaster)
                        begun = True
                    yield file, batch
            if not begun:
                raise InputError("has no cases")
            self._warn(file, answer.warnings)
        except (InputError, OSError) as error:
            print_error(error, file)
            if begun:
                raise Exit(BAD_INPUT) from None

    def _warn(self, file: Path, warnings: list[str]) -> None:
        for warning in warnings:
            named = printable(f"{file}: {warning}")
            echo(f"warning: {named}", err=True)
            self.warnings.append(named if len(self.files) > 1 else warning)

    def provenance_lines(self) -> list[str]:
        first = self.forecasters[0]
        return provenance_lines(first.provenance(), local=first.priors.local is not None)

    def _admit(self, forecaster: Forecaster) -> None:
        if self.forecasters and forecaster.provenance() != self.forecasters[0].provenance():
            raise InputError("asks for another model or other priors than the files before it")
        self.forecasters.append(forecaster)


def _check_suffix(output: Path, *, as_json: bool) -> None:
    suffix = output.suffix.lower()
    if as_json and suffix in SUFFIXES.keys() - {".txt"}:
        raise InputError(
            f"a {suffix} file cannot hold JSON; leave out --json, or name a .json file"
        )
    if not as_json and suffix not in (*SUFFIXES, ".json"):
        raise InputError(f"must end in one of {listing([*SUFFIXES, '.json'])}", "output")


def _draw(files: list[Path], flags: PredictFlags, path: Path, *, overwrite: bool) -> None:
    require_extra("grid", "drawing a sounding")
    from hailodds.plots.skewt import draw_briefing

    if len(files) > 1:
        raise InputError("is drawn for one sounding file at a time", "diagram")
    if path.suffix.lower() not in (".png", ".svg"):
        raise InputError("must end in .png or .svg", "diagram")
    options = flags.only(SoundingDiagramOptions, _A_SOUNDING)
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
    cases = sum(forecaster.tally.cases for forecaster in run.forecasters)
    _print([*run.provenance_lines(), f"Wrote {count_of(cases, 'forecast')} to {output}"])


def _write_json(run: _Run, sink: BinaryIO) -> None:
    batches = run.batches(lambda answer: answer.batches)
    provenance = run.forecasters[0].provenance()
    sink.writelines(json_pieces(provenance, (batch for _, batch in batches), run.warnings))
    sink.write(b"\n")


def _as_one_table(run: _Run) -> Iterator[Table]:
    """Later files follow the first one's layout. With several, a column names each row's file."""
    first, rows = None, 0
    for file, table in run.batches(lambda answer: answer.tables):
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


def _print_lines(run: _Run, *, every_time: bool) -> None:
    batches = run.batches(lambda answer: answer.batches)
    _print([*run.provenance_lines(), ""])
    wording = Lines(run.forecasters[0].provenance(), us_units=run.options.display == "us")
    rows = dict.fromkeys(run.files, 0)
    for file, batch in batches:
        prefix = f"{file.name}, " if len(run.files) > 1 else ""
        labelled = [
            (f"{prefix}{f'row {row}' if each['id'] is None else each['id']}", each)
            for row, each in enumerate(batch.to_dicts(), rows[file] + 1)
        ]
        rows[file] += len(labelled)
        is_timed = "station" in batch and not every_time  # soundings, and not cases
        peaks = wording.of_peaks([each for _, each in labelled], prefix) if is_timed else []
        _print(peaks or list(wording.of_all(labelled)))


def _print(lines: Sequence[str]) -> None:
    echo("\n".join(map(printable, lines)))
