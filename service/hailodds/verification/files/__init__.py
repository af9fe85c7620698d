"""Verifying files and frames: telling how they hold their cases, and scoring them."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import PurePath

from hailodds.errors import InputError, require_extra
from hailodds.io.detect import NoRowsError
from hailodds.io.rows import expand
from hailodds.limits import Limits
from hailodds.models.registry import FindModel
from hailodds.verification.engine import accumulate
from hailodds.verification.files.chunks import Chunk, InputNotes, Task, report_of
from hailodds.verification.files.columns import has, is_long, named_columns, shape_of
from hailodds.verification.files.joins import matched_tasks
from hailodds.verification.files.sources import Input, named_apart
from hailodds.verification.files.tables import read_counts, wide_tasks
from hailodds.verification.inputs import Data
from hailodds.verification.kinds import KINDS
from hailodds.verification.results import Report
from hailodds.verification.schemas import TableVerifyOptions

_HEADER_ONLY_BYTES = 2**14


def verify_inputs(
    inputs: Sequence[Input],
    options: TableVerifyOptions,
    find_model: FindModel,
    limits: Limits,
    *,
    against: Sequence[Input] = (),
    scheduler: str | None = None,
) -> Report:
    """`against` holds the observations, as does any of `inputs` that has them and no forecasts."""
    options = _completed(options.with_model_classes(find_model))
    everything = named_apart([*inputs, *against])
    notes = InputNotes()
    tasks = _tasks(everything[: len(inputs)], everything[len(inputs) :], options, limits, notes)
    report = report_of(tasks, notes, limits, scheduler)
    report.sources.files[:] = [
        PurePath(each.name).name for each in everything if each.name and each.is_file
    ]
    return report


def _completed(options: TableVerifyOptions) -> TableVerifyOptions:
    shape = shape_of("forecasts", options)
    for name in ("mask", "within_hours") if shape != "grid" else ("across",):
        if getattr(options, name) is not None:
            raise InputError(f"does not apply to kind {options.kind}", name)
    if shape == "counts":
        return options
    # Where a model stands for the classes, its forecasts' columns are known.
    is_wide = any("*" in name for name in options.systems or ())
    if not options.forecasts and not is_wide and "model" in KINDS[options.kind].options:
        taken = KINDS[options.kind].extra_columns.values()  # a class may be called significant
        names = [f"p_class_{c}" if f"p_{c}" in taken else f"p_{c}" for c in options.classes or ()]
        options = options.model_copy(update={"forecasts": names})
    if not (options.forecasts or options.systems) or not options.observations:
        absent = "observations" if options.forecasts or options.systems else "forecasts"
        raise InputError("is required with a table, to name its column", absent)
    return options


def _tasks(
    inputs: list[Input],
    observed: list[Input],
    options: TableVerifyOptions,
    limits: Limits,
    notes: InputNotes,
) -> Iterable[Task]:
    shape = shape_of("forecasts", options)
    if shape == "counts":
        return (partial(_score_counts, each, options, limits) for each in [*inputs, *observed])
    if shape != "grid":
        inputs, observed = (_with_rows(each, options, limits, notes) for each in (inputs, observed))
    if len(inputs) > 1 and not observed:
        inputs, observed = _split(inputs, options, limits, thorough=bool(options.on))
    if shape == "grid":
        require_extra("grid", "verifying fields from files")
        from hailodds.verification.files.fields import field_tasks

        return field_tasks(inputs, observed, options, limits, notes)
    if observed or is_long(options):
        return matched_tasks(inputs, observed, options, limits, notes)
    if options.on:
        message = "applies to a long table, or to observations in another file, and here is neither"
        raise InputError(message, "on")
    return wide_tasks(inputs, options, limits)


def _with_rows(
    inputs: list[Input], options: TableVerifyOptions, limits: Limits, notes: InputNotes
) -> list[Input]:
    """A file with only a header does not stop a season. If all are so, reading one says it."""
    kept = []
    for source in inputs:
        try:
            if len(inputs) > 1 and source.size_bytes < _HEADER_ONLY_BYTES:
                source.headings(named_columns(options), options, limits)
            kept.append(source)
        except NoRowsError:
            notes.add([source.about("has no rows")])
    return kept or inputs


def _split(
    inputs: list[Input], options: TableVerifyOptions, limits: Limits, *, thorough: bool
) -> tuple[list[Input], list[Input]]:
    """The inputs with forecasts, and those with only observations."""
    forecasts, observations = options.forecasts or options.systems or [], options.observations or []

    def holds(source: Input) -> tuple[bool, bool]:
        if shape_of("forecasts", options) == "grid" and not source.is_dataset:
            return False, True  # hail reports, of which there may be none
        headings = source.headings(named_columns(options), options, limits)
        found = (expand(names, headings) for names in (forecasts, observations))
        has_forecasts, has_observations = (any(has(headings, n) for n in names) for names in found)
        return has_forecasts, has_observations

    if not thorough and all(holds(inputs[0])):  # spare a season of whole files a second reading
        return inputs, []
    is_observed = [holds(each) == (False, True) for each in inputs]
    if all(is_observed):
        return inputs, []
    sides: tuple[list[Input], list[Input]] = [], []
    for source, side in zip(inputs, is_observed, strict=True):
        sides[side].append(source)
    return sides


def _score_counts(source: Input, options: TableVerifyOptions, limits: Limits) -> Chunk:
    with source.named():
        counts, table = read_counts(source, options, limits)
        statistics = accumulate(Data(counts=counts), options, limits)
    return Chunk(statistics, list(map(source.about, table.notes)))
