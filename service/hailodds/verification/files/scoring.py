"""Verifying files and frames: telling how they hold their cases, and merging their chunks."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import PurePath

from hailodds.cluster import connected
from hailodds.errors import InputError, quote, require_extra
from hailodds.io.detect import NoRowsError
from hailodds.io.rows import expand
from hailodds.limits import Limits
from hailodds.models.registry import FindModel
from hailodds.units import SEVERE_SIZE_MM
from hailodds.verification.engine import Statistics, finish, merge
from hailodds.verification.files.columns import has, is_long, shape_of
from hailodds.verification.files.joins import joined_tasks
from hailodds.verification.files.sources import Chunk, Input, InputNotes, Job, Task, named_apart
from hailodds.verification.files.tables import score_counts, wide_tasks
from hailodds.verification.kinds import KINDS
from hailodds.verification.results import Report
from hailodds.verification.schemas import TableVerifyOptions

_HEADER_ONLY_BYTES = 2**14
_MERGED_AT_ONCE = 4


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
    sides = everything[: len(inputs)], everything[len(inputs) :]

    def scored(options: TableVerifyOptions) -> tuple[Job, Statistics | None]:
        job = Job(*sides, options, limits, InputNotes())
        tasks = _tasks(job)
        chunks = (task() for task in tasks) if scheduler is None else _on_cluster(tasks, scheduler)
        return job, _merged(chunks, job.notes)

    job, statistics = scored(options)
    if statistics and (sentinels := statistics.findings.disputed_sentinels()):
        job, statistics = scored(options.settling(sentinels=sentinels))
    report = _finished(statistics, job)
    report.conventions.patterns = "; ".join(_patterns(report, options)) or None
    report.sources.files[:] = [
        PurePath(each.name).name for each in everything if each.name and each.is_file
    ]
    return report


def _patterns(report: Report, options: TableVerifyOptions) -> Iterator[str]:
    used = report.sources.columns
    for option in ("forecasts", "systems", "observations", "reference"):
        columns = [name for field in used if field.startswith(option) for name in used[field]]
        for pattern in getattr(options, option) or ():
            if (matched := expand([pattern], columns)) != [pattern] and "*" in pattern:
                yield f"{pattern} in {option} matched {', '.join(matched)}"


def _completed(options: TableVerifyOptions) -> TableVerifyOptions:
    shape = shape_of("forecasts", options)
    for name in ("mask", "within_hours") if shape != "grid" else ("across",):
        if getattr(options, name) is not None:
            raise InputError(f"does not apply to kind {options.kind}", name)
    if shape == "counts":
        return options
    if shape == "grid" and options.forecasts == ["p_severe_hail"] and not options.thresholds:
        options = options.model_copy(update={"threshold": SEVERE_SIZE_MM})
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


def _tasks(job: Job) -> Iterable[Task]:
    options = job.options
    shape = shape_of("forecasts", options)
    if shape == "counts":
        files = [*job.inputs, *job.observed]
        return (partial(score_counts, each, options, job.limits) for each in files)
    if shape != "grid":
        inputs, observed = (_with_rows(each, job) for each in (job.inputs, job.observed))
        job = replace(job, inputs=inputs, observed=observed)
    if len(job.inputs) > 1 and not job.observed:
        job = _with_observations_apart(job)
    if not job.observed:
        _refuse_observations_as_forecasts(options)
    if shape == "grid":
        require_extra("grid", "verifying fields from files")
        from hailodds.verification.files.fields import field_tasks

        return field_tasks(job)
    if job.observed or is_long(options):
        return joined_tasks(job)
    if options.on:
        message = "applies to a long table, or to observations in another file, and here is neither"
        raise InputError(message, "on")
    return wide_tasks(job.inputs, options, job.limits)


def _refuse_observations_as_forecasts(options: TableVerifyOptions) -> None:
    """A pattern leaves them out by itself."""
    for option in ("forecasts", "systems", "reference"):
        named = getattr(options, option) or []
        for name in expand(options.observations or [], named):
            if has(named, name):
                raise InputError(f"{quote(name)} is the observations, so is no forecast", option)


def _with_rows(inputs: Sequence[Input], job: Job) -> Sequence[Input]:
    """A file with only a header does not stop a season. If all are so, reading one says it."""
    kept = []
    for source in inputs:
        try:
            if len(inputs) > 1 and source.size_bytes < _HEADER_ONLY_BYTES:
                source.headings(job.options, job.limits)
            kept.append(source)
        except NoRowsError:
            job.notes.add([source.about("has no rows")])
    return kept or inputs


def _with_observations_apart(job: Job) -> Job:
    """Tell the inputs that have only observations from those with forecasts."""
    inputs, options = job.inputs, job.options
    forecasts, observations = options.forecasts or options.systems or [], options.observations or []

    def holds(source: Input) -> tuple[bool, bool]:
        if shape_of("forecasts", options) == "grid" and not source.is_dataset:
            return False, True  # hail reports, of which there may be none
        headings = source.headings(options, job.limits)
        found = (expand(names, headings) for names in (forecasts, observations))
        has_forecasts, has_observations = (any(has(headings, n) for n in names) for names in found)
        return has_forecasts, has_observations

    if not options.on and all(holds(inputs[0])):  # spare a season of whole files a second reading
        return job
    sides: tuple[list[Input], list[Input]] = [], []
    for source in inputs:
        sides[holds(source) == (False, True)].append(source)
    return replace(job, inputs=sides[0], observed=sides[1]) if sides[0] else job


def _merged(chunks: Iterable[Chunk], notes: InputNotes) -> Statistics | None:
    """Merge in the tasks' order, so that a cluster gives the same digits as one process."""
    held: list[Statistics] = []
    for statistics, found in chunks:
        notes.add(found)
        held.append(statistics)
        if len(held) > _MERGED_AT_ONCE:
            held = [merge(*held)]
    return merge(*held) if len(held) > 1 else next(iter(held), None)


def _finished(statistics: Statistics | None, job: Job) -> Report:
    notes = job.notes
    try:
        if statistics is None:
            raise InputError("there is nothing to score")
        report = finish(statistics, job.limits)
    except InputError as error:  # the notes may well hold the reason
        causes = InputError("; ".join(notes.listed())).problems if notes.listed() else []
        raise type(error)([*error.problems, *causes]) from None
    report.warnings.extend(notes.listed())
    return report


def _on_cluster(tasks: Iterable[Task], address: str) -> Iterator[Chunk]:
    with connected(address) as client:
        futures = (client.submit(task, pure=False) for task in tasks)
        # Only so many run ahead, or their results would pile up.
        running = deque(islice(futures, 2 * max(sum(client.nthreads().values()), 1)))
        while running:
            yield running.popleft().result()
            running.extend(islice(futures, 1))
