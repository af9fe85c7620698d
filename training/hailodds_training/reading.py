"""From a file or a frame to a data set."""

import re
from collections.abc import Collection, Iterator
from itertools import compress
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from hailodds.arrays import (
    Floats,
    Integers,
    Labels,
    as_number,
    classify,
    interval_names,
    loose_spelling,
    without_sentinels,
)
from hailodds.errors import InputError, count_of, listing, quote, refuse_rows, require_extra
from hailodds.io.read import from_frame, read_table
from hailodds.io.table import Table, as_text, plain_heading
from hailodds.io.table_times import dates_from, day_columns, days_of, read_times
from hailodds.limits import local_limits
from hailodds.models.manifest import ESCAPED_IN_JSON, Manifest, Task
from hailodds.models.screening import CAPE_SENTINELS
from hailodds.options import suggestion
from hailodds.plausibility import must_be_inches, sentinels_in
from hailodds.soundings.predictors import CHANNELS, DEFINITIONS, PREDICTORS, PROFILE_COLUMNS
from hailodds.units import convert
from hailodds_training import sars
from hailodds_training.dataset import Dataset
from hailodds_training.options import (
    CompareOptions,
    FitOptions,
    ImportOptions,
    Preparation,
    TableOptions,
    flag_of,
)

_Options = TypeVar("_Options", bound=TableOptions)
_REACH = ("radius_km", "window_hours")
# The size and the count of reports are known only after the storm, and SHIP is the baseline.
_NO_PREDICTORS = ("time", "day", "latitude", "longitude", "ship", "size_mm", "reports", *_REACH)
_IN_PARTS = ["year", "month", "day"]
_YES_NO = {"0": 0, "false": 0, "no": 0, "1": 1, "true": 1, "yes": 1}
_MOST_CATEGORIES = 200
_RARE = 3
_LARGEST_VALUE = 1e15  # the service refuses more
# Anything meant as a number, however it is spelled, but not a date such as 23.05.1995.
_MEANT_AS_NUMBER = re.compile(r"(?!\d\d?\.\d\d?\.\d)[-+−(]?[.,]?\d[\d.,\s']*([eE][-+]?\d+)?[-)%]?")
# What pandas, Dask, Spark, polars and R call a column of row numbers. A predictor could have one
# of the second kind of name, so there the values decide.
_ALWAYS_ROW_NUMBERS = re.compile(r"\s*|Unnamed: [\d.]+|__(index_level_\d+|null_dask_index)__")
_OFTEN_ROW_NUMBERS = re.compile(
    r"X(\.\d+)?|(X|V)1|\.\.\.\d+|_c0|(?i:index|idx|level_\d+|column_?1|row[ _.]?(id|nr|names?)?)"
)
_FEWEST_TO_COUNT = 20  # fewer values than this may well run 1, 2, 3 by chance
_TAGS = ("id", "station", "time", "date")
_OF_CLASSES = {"edges", "classes", "priors", "priors_source"}


def load(source: Any, options: _Options) -> tuple[Dataset, _Options]:
    """Read a path or a frame. What is known of sars, or of a table of cases, joins the options."""
    channels = _channels(options)
    if is_sars(source):
        options = _with_sars_defaults(options)
    wanted = [*target_columns(options), *(options.group or []), *(options.predictors or [])]
    table = open_table(source, wanted, options.sheet)
    if channels:
        levels = _levels(table, channels)
        options = options.model_copy(update={"channels": channels, "predictors": levels})
    options = with_case_defaults(table, options)
    data = to_dataset(table, options)
    if not _lacks_order(data, options):
        return data, options
    if "ordered" in options.model_fields_set:
        raise InputError(f"is needed, to give the order of {listing(data.classes)}", "--classes")
    note = "the classes are taken to have no order, so there is no RPS; --classes gives them one"
    return data.with_notes(note), options.model_copy(update={"ordered": False})


def _channels(options: TableOptions) -> list[str]:
    """Those that the family cnn will read, if it is to be fitted."""
    if isinstance(options, FitOptions):
        wanted = options.family == "cnn" and options.task != "regression"
    elif isinstance(options, CompareOptions):
        wanted = "cnn" in options.families if options.families else bool(options.channels)
    else:
        return []
    if not wanted:
        return []
    require_extra("deep", "the family cnn")
    for name in ("predictors", "categorical", "products", "drop_collinear"):
        if getattr(options, name):
            raise InputError("does not apply to cnn, which reads whole --channels", flag_of(name))
    return options.channels or list(CHANNELS)


def _levels(table: Table, channels: list[str]) -> list[str]:
    """The columns a_0, a_1, … of each channel in turn, up to the highest level that any has."""
    found = (re.fullmatch(r"(.+)_([0-9]{1,4})", heading.strip()) for heading in table.headings)
    top = max([1, *(int(each[2]) for each in found if each and is_among(each[1], channels))])
    names = [f"{channel}_{level}" for channel in channels for level in range(top + 1)]
    if absent := next((name for name in names if not table.has(name)), None):
        raise InputError(
            f"the table has no column {quote(absent)}. Every channel needs the same levels, "
            "numbered from 0, as cases --profiles writes them",
            "--channels",
        )
    return names


def _lacks_order(data: Dataset, options: TableOptions) -> bool:
    """The alphabet is no order. Numbers have their own, and two classes score alike either way."""
    ordered = isinstance(options, Preparation | ImportOptions) and options.ordered
    guessed = ordered and data.task == "classes" and not (options.classes or options.edges)
    return guessed and len(data.classes) > 2 and None in map(as_number, data.classes)


def open_table(source: Any, wanted: list[str], sheet: str | None = None) -> Table:
    if not isinstance(source, str | PathLike):
        if sheet is not None:
            raise InputError("applies only to a workbook", "sheet")
        if not hasattr(source, "columns"):
            kind = type(source).__name__
            raise InputError(f"must be a path, or a pandas or polars frame, not a {kind}", "table")
        return from_frame(source)
    with (sars.TABLE if is_sars(source) else Path(source)).open("rb") as stream:
        return read_table(cast(BinaryIO, stream), wanted, local_limits(), sheet=sheet)


def title_of(source: Any) -> str:
    """A file's name need not be text that a page can hold."""
    if not isinstance(source, str | PathLike):
        return "a data frame"
    return Path(source).name.encode(errors="replace").decode()


def is_sars(source: Any) -> bool:
    return isinstance(source, str) and source == sars.NAME


def _with_sars_defaults(options: _Options) -> _Options:
    known = sars.with_defaults(options)
    if not (isinstance(options, FitOptions) and options.regression):
        return known
    values = known.model_dump(exclude_unset=True, exclude=_OF_CLASSES)
    return known.from_values(values | options.model_dump(exclude_unset=True))


def _is_of_cases(table: Table) -> bool:
    headings = set(table.headings)
    return {"size_mm", "reports"} <= headings and not headings.isdisjoint(PREDICTORS)


def with_case_defaults(table: Table, options: _Options) -> _Options:
    """Its predictors' units, wherever no flag says otherwise."""
    known = DEFINITIONS if _is_of_cases(table) else PROFILE_COLUMNS  # whose names are ours alone
    names = set(options.predictors or PREDICTORS.keys() & table.headings)
    names -= {options.target, *(options.group or [])}
    units = {name: each.unit for name, each in known.items() if name in names}
    return options.model_copy(update={"units": units | (options.units or {})}) if units else options


class _Layout(NamedTuple):
    task: Task
    categories: dict[str, list[str] | None]  # None: those that the table has
    keeps_gaps: bool


def target_columns(options: TableOptions, like: Manifest | None = None) -> list[str]:
    if options.target is None:
        raise InputError("is required: name the column to predict", "--target")
    if (like or options).task != "multilabel":
        return [options.target]
    names = [name.strip() for name in options.target.split(",")]
    if like and len(names) != len(like.classes):
        raise InputError(f"must name a column for each of {listing(like.classes)}", "--target")
    return names


def to_dataset(table: Table, options: TableOptions, like: Manifest | None = None) -> Dataset:
    """With `like`, the task, the categories and the treatment of gaps are that bundle's."""
    layout, targets = _layout(options, like), target_columns(options, like)
    dated = []
    if isinstance(options, FitOptions) and options.holdout_after:
        dated = date_columns(table, options.date_column)
    group, by_days = _group_columns(table, options, targets)
    reserved, categorical = [*targets, *group, *dated], list(layout.categories)
    table.columns([*reserved, *categorical])
    notes = [*table.notes, *([f"cases are dated by {listing(dated)}"] if dated else [])]
    if by_days:
        notes.append(
            f"folds and intervals keep each day together, going by {listing(map(quote, group))}; "
            "--group none turns that off"
        )
    names = options.predictors or default_predictors(table, reserved, categorical, notes)
    check_predictors(names, targets, categorical)
    has_sizes = bool(options.edges) if layout.task == "classes" else layout.task == "regression"
    units = _units(
        [n for n in names if n not in categorical], targets if has_sizes else [], options
    )

    values, categories = np.empty((len(table), len(names))), {}
    for place, name in enumerate(names):
        if name in categorical:
            found = read_categories(table, name, layout.categories[name], options, notes)
            values[:, place] = np.where(found.codes < 0, np.nan, found.codes)
            categories[name] = found.names
            notes += () if like else rare_categories(name, found)
        else:
            values[:, place] = read_numbers(table, name, units.get(name), options, notes)
    sizes_mm = read_sizes_mm(table, targets[0], options, notes) if has_sizes else None
    codes, classes = _outcomes(table, targets, layout.task, sizes_mm, options, notes)
    if isinstance(options, Preparation):
        check_class_names(classes)
        notes += _advice(names, classes, options)
    return Dataset(
        predictors=names,
        units=units,
        classes=classes,
        values=values,
        labels=codes,
        sizes_mm=sizes_mm,
        groups=_groups(table, group, notes, by_days=by_days) if group else None,
        grouped_by=" and ".join(group) or None,
        by_days=by_days,
        has_misses=sizes_mm is not None and _has_misses(sizes_mm, codes, like),
        reach=_reach(table),
        notes=tuple(notes),
        categories=categories,
        keeps_gaps=layout.keeps_gaps,
        rows=np.arange(len(table)),
        tags=_tags(table, group),
        dates=read_dates(table, dated) if dated else None,
    )


def _group_columns(
    table: Table, options: TableOptions, targets: list[str]
) -> tuple[list[str], bool]:
    """The columns that mark related cases, and whether they are the table's days, found unasked."""
    if options.group:
        is_off = [name.casefold() for name in options.group] == ["none"]
        return [] if is_off else options.group, False
    found = day_columns(table)
    # A table may number its own days, such as storm days, and those come before its times.
    is_dated = len(found) == len(_IN_PARTS) or is_among("date", found)
    if table.has("day") and not (is_dated or is_among("day", options.predictors or [])):
        found = ["day"]
    found = [] if any(is_among(name, targets) for name in found) else found
    return found, bool(found)


def _groups(table: Table, columns: list[str], notes: list[str], *, by_days: bool) -> Integers:
    if not by_days:
        return sorted_labels(table.labels(columns, literal=True)).codes
    codes, days = sorted_labels(days_of(table, columns))
    if undated := np.count_nonzero(codes < 0):
        notes.append(f"the {count_of(undated, 'case')} with no date count as one day")
    return np.where(codes < 0, len(days), codes)


def _has_misses(sizes_mm: Floats, labels: Integers, like: Manifest | None) -> bool:
    """Not where a size of 0 has a class to itself, or is among the bundle's own sizes."""
    if like:
        own_mm = [row[0] for row in (like.size_quantiles_mm or {}).values()]
        is_size = not min(own_mm, default=like.smallest_size_mm)
    else:
        is_size = labels.ndim == 1 and not sizes_mm[labels == 0].any()
    return bool((sizes_mm == 0).any()) and not is_size


def _reach(table: Table) -> str | None:
    """What `cases --keep-misses` wrote of its matching. An empty window is the whole day."""
    if not (_is_of_cases(table) and all(map(table.has, _REACH))):
        return None
    reaches = np.unique(np.nan_to_num(table.numbers(_REACH), nan=-1), axis=0)
    phrases = (
        f"within {km:g} km " + ("that day" if hours < 0 else f"and {hours:g} h")
        for km, hours in reaches
    )
    return " or ".join(phrases)


def _layout(options: TableOptions, like: Manifest | None) -> _Layout:
    if like:
        fills = all(each.fills_missing for each in like.predictors)
        return _Layout(
            like.task, {p.name: p.categories for p in like.predictors if p.categories}, fills
        )
    if isinstance(options, Preparation):
        return _Layout(options.task, dict.fromkeys(options.categorical or []), options.fill_missing)
    return _Layout(options.task, {}, keeps_gaps=False)


def _units(names: list[str], sizes: list[str], options: TableOptions) -> dict[str, str]:
    """A sounding's predictor is kept in the unit that soundings give it in."""
    given, known = options.units or {}, [*names, *sizes]
    if unknown := next((name for name in given if name not in known), None):
        raise InputError(f"{quote(unknown)} is not in use; {suggestion(unknown, known)}", "--units")
    return {n: DEFINITIONS[n].unit if n in DEFINITIONS else given[n] for n in names if n in given}


def _outcomes(
    table: Table,
    targets: list[str],
    task: Task,
    sizes_mm: Floats | None,
    options: TableOptions,
    notes: list[str],
) -> tuple[Integers, list[str]]:
    if task == "multilabel":
        if options.edges:
            raise InputError("does not apply to --multilabel", "--edges")
        return read_presence(table, targets, options, notes), targets
    if task == "regression":
        return np.empty((len(table), 0), dtype=np.intp), []
    if sizes_mm is not None and options.edges:
        codes = np.where(np.isnan(sizes_mm), -1, classify(sizes_mm, options.edges))
        return codes, options.classes or interval_names(options.edges)
    codes, classes = read_classes(table, targets[0], options, notes)
    if len(classes) < 2:
        raise InputError("must have at least two classes", targets[0])
    return codes, classes


def _tags(table: Table, groups: list[str]) -> dict[str, NDArray[np.object_]]:
    """The columns that say which case a row is. One that is repeated says nothing."""
    usual = [tag for tag in _TAGS if sum(is_among(each, [tag]) for each in table.headings) == 1]
    names = [*usual, *(name for name in groups if not is_among(name, usual))]
    return dict(zip(names, (as_text(c).to_numpy() for c in table.columns(names)), strict=True))


def _advice(names: list[str], classes: list[str], options: Preparation) -> Iterator[str]:
    """What a model of this table would lack, for want of a flag."""
    guessed = options.task == "classes" and not (options.classes or options.edges)
    if options.ordered and len(classes) > 2 and guessed and None not in map(as_number, classes):
        yield f"RPS takes the order to be {listing(classes)}; see --classes and --no-ordered"
    if options.edges and "significant" in classes:
        yield (
            "tables of forecasts will give the class significant as p_class_significant, since "
            "p_significant is the chance of 2 in or more"
        )
    if set(names) <= PREDICTORS.keys() and (bare := set(names).difference(options.units or ())):
        yield f"to forecast from soundings, state the --units of {listing(sorted(bare))}"


def date_columns(table: Table, named: list[str] | None) -> list[str]:
    if found := named or day_columns(table):
        return found
    message = "needs dates such as 2024-05-21 under date, day or time; or give --date-column"
    raise InputError(message, "--holdout-after")


def read_dates(table: Table, columns: list[str]) -> NDArray[np.datetime64]:
    """Days in UTC, or years where the table has nothing finer."""
    if len(columns) >= len(_IN_PARTS):
        times = dates_from(table, *table.numbers(columns[: len(_IN_PARTS)]).T)
        return times.astype("datetime64[D]")
    codes, cells = table.labels(columns)
    if all(re.fullmatch(r"[0-9]{4}(\.0)?", cell) for cell in cells):
        return np.array([*(cell[:4] for cell in cells), "NaT"], dtype="datetime64[Y]")[codes]
    day = columns[0] if len(columns) > 1 else None
    return read_times(table, time=columns[-1], date=day).utc.astype("datetime64[D]")


def sorted_labels(labels: Labels) -> Labels:
    """Number the labels in sorted order, merging those that differ only as 1.0 and 1, A and a."""
    spellings = list(map(loose_spelling, labels.names))
    shown = {
        spelling: spelling if as_number(name) is not None else name
        for name, spelling in sorted(zip(labels.names, spellings, strict=True))
    }
    order = sorted(shown, key=lambda each: (as_number(each) is None, as_number(each) or 0, each))
    ranks = {spelling: rank for rank, spelling in enumerate(order)}
    recoded = np.array([*(ranks[spelling] for spelling in spellings), -1])
    return Labels(recoded[labels.codes], [shown[spelling] for spelling in order])


def _labels(
    table: Table, column: str, known: Collection[str], options: TableOptions, notes: list[str]
) -> Labels:
    """A column's labels, but for numbers that mean missing. One of `known` is no sentinel."""
    codes, seen = table.labels([column])
    kept = set() if options.missing else set(map(loose_spelling, known))
    numbers = np.array([None if loose_spelling(n) in kept else as_number(n) for n in seen], float)
    missing = sentinels_in(numbers) if options.missing is None else options.missing
    marked = np.isnan(without_sentinels(numbers, missing)) & ~np.isnan(numbers)
    if marked.any() or (codes < 0).any():
        notes += table.gaps([column], missing)
    recoded = np.append(np.where(marked, -1, np.cumsum(~marked) - 1), -1)
    return Labels(recoded[codes], list(compress(seen, ~marked)))


def _recoded(
    table: Table, column: str, found: Labels, places: dict[str, int], allowed: str
) -> Integers:
    """Each cell's entry in `places`, however it is spelled; −1 where it is missing."""
    codes, seen = found
    known = {loose_spelling(name): place for name, place in places.items()}
    unknown = -2
    recoded = np.array([*(known.get(loose_spelling(name), unknown) for name in seen), -1])[codes]
    with table.located():
        refuse_rows(
            recoded == unknown, column, lambda row: f"{quote(seen[codes[row]])} is not {allowed}"
        )
    return recoded


def _named(table: Table, column: str, found: Labels, names: list[str], whose: str) -> Labels:
    places = {name: place for place, name in enumerate(names)}
    allowed = f"one of {whose}, {listing(names)}"
    return Labels(_recoded(table, column, found, places, allowed), names)


def read_classes(table: Table, target: str, options: TableOptions, notes: list[str]) -> Labels:
    found = _labels(table, target, options.classes or [], options, notes)
    names = options.classes or sorted_labels(found).names
    if len(names) > local_limits().max_classes:
        raise InputError(f"has {len(names):,} labels; if they are sizes, give --edges", target)
    return _named(table, target, found, names, "--classes")


def read_presence(
    table: Table, targets: list[str], options: TableOptions, notes: list[str]
) -> Integers:
    """A column for each label: 1 where it occurred, and 0 where it did not."""
    local_limits().check("max_classes", len(targets), "labels")
    allowed = "0 or 1, false or true, no or yes"
    found = {name: _labels(table, name, [], options, notes) for name in targets}
    return np.column_stack(
        [_recoded(table, name, found[name], _YES_NO, allowed) for name in targets]
    )


def read_categories(
    table: Table, column: str, names: list[str] | None, options: TableOptions, notes: list[str]
) -> Labels:
    found = _labels(table, column, names or [], options, notes)
    names = names or sorted_labels(found).names
    if len(names) > _MOST_CATEGORIES:
        message = f"has {len(names):,} categories, and the most is {_MOST_CATEGORIES}; merge some"
        raise InputError(message, column)
    return _named(table, column, found, names, "the bundle's categories")


def rare_categories(column: str, found: Labels) -> Iterator[str]:
    """A typing slip makes a category of its own."""
    counts = np.bincount(found.codes[found.codes >= 0], minlength=len(found.names))
    if rare := [quote(name) for name, n in zip(found.names, counts, strict=True) if n < _RARE]:
        yield f"{column} has categories with fewer than {_RARE} cases: {listing(rare)}"


def check_class_names(classes: list[str]) -> None:
    """A class's probability goes in the column p_<class>, which must be its own."""
    headings = [plain_heading(f"p_{name}") for name in classes]
    if alike := [n for n, h in zip(classes, headings, strict=True) if headings.count(h) > 1]:
        raise InputError(f"{listing(alike)} would head the same column; rename one", "--classes")


def without_missing(
    table: Table, name: str, values: Floats, missing: list[float] | None, notes: list[str]
) -> Floats:
    """NaN for the numbers in `missing` or, if it is not given, for sentinels. All are counted."""
    always = [each for each in CAPE_SENTINELS if name == "mucape" and each in values]
    if missing is None and (missing := sorted({*sentinels_in(values), *always})):
        shown = listing(f"{each:g}" for each in missing)
        notes.append(f"in {name}, {shown} is taken to mean missing; --missing '' keeps it")
    known = without_sentinels(values, missing)
    notes += table.gaps([name], missing) if np.isnan(known).any() else ()
    return known


def read_numbers(
    table: Table, name: str, unit: str | None, options: TableOptions, notes: list[str]
) -> Floats:
    # True and false are 1 and 0, but never of a quantity that has a unit.
    cells = table.numbers([name], booleans=not unit and name not in PREDICTORS)[:, 0]
    values = without_missing(table, name, cells, options.missing, notes)
    least, most = -_LARGEST_VALUE, _LARGEST_VALUE
    if unit and (given := (options.units or {}).get(name)):
        values = convert(values, given=given, wanted=unit, field=name)
        if name in DEFINITIONS:
            least, most = DEFINITIONS[name].minimum, DEFINITIONS[name].maximum
    with table.located():
        refuse_rows(
            (values < least) | (values > most),
            name,
            lambda row: _impossible(values[row], f"from {least:g} to {most:g}"),
        )
    return values


def read_sizes_mm(table: Table, target: str, options: TableOptions, notes: list[str]) -> Floats:
    sizes_mm = read_numbers(table, target, "mm", options, notes)
    with table.located():
        refuse_rows(sizes_mm < 0, target, lambda row: _impossible(sizes_mm[row], "0 or more"))
    largest = np.fmax.reduce(sizes_mm)
    if must_be_inches(largest) and target not in (options.units or {}):
        raise InputError(
            f"the largest {target} is {largest:g}, too small for hail in mm; give its unit, as in "
            f"{target}:in, or {target}:mm to take it as it is",
            "--units",
        )
    return sizes_mm.round(9)  # so that 1.5 in is 38.1 mm


def _impossible(value: float, allowed: str) -> str:
    return f"{value:g} is impossible; it must be {allowed}, or be named in --missing"


def is_among(heading: str, names: list[str]) -> bool:
    return plain_heading(heading) in map(plain_heading, names)


def default_predictors(
    table: Table, reserved: list[str], categorical: list[str], notes: list[str]
) -> list[str]:
    """Columns that are mostly numbers count, so that a typing slip is reported, not skipped."""
    names: list[str] = []
    texts: list[str] = []
    counters: list[str] = []
    describing = [n for n in _NO_PREDICTORS if n in table.headings] if _is_of_cases(table) else []
    unasked = [n for n in describing if not is_among(n, [*reserved, *categorical])]
    headings = [heading for heading in table.headings if heading not in PROFILE_COLUMNS]
    if len(headings) < len(table.headings):
        notes.append("the profile's columns are not predictors; --family cnn reads them")
    for heading in headings:
        if _ALWAYS_ROW_NUMBERS.fullmatch(heading) or is_among(heading, [*reserved, *unasked, "id"]):
            continue
        if is_among(heading, categorical):
            names += (name for name in categorical if is_among(name, [heading]))
            continue
        codes, cells = table.labels([heading])
        codes = codes[codes >= 0]
        numeric = np.array([bool(_MEANT_AS_NUMBER.fullmatch(cell)) for cell in cells], dtype=bool)
        if not (len(codes) and numeric[codes].mean() > 0.5):
            texts.append(heading)
        elif _numbers_the_rows(heading, np.array(list(map(_whole_number, cells)))[codes]):
            counters.append(heading)
        else:
            names.append(heading)
    if unasked:
        notes.append(f"not predictors, unless --predictors names them: {listing(unasked)}")
    if texts:
        notes.append(f"not predictors, since they are not numbers: {listing(texts)}")
    if counters:
        notes.append(f"not predictors, since they number the rows: {listing(counters)}")
    if not names:
        raise InputError("the table has no other column of numbers to predict from")
    return names


def _whole_number(cell: str) -> float:
    return float(cell) if re.fullmatch(r"[0-9]+(\.0*)?", cell) else np.nan


def _numbers_the_rows(heading: str, values: Floats) -> bool:
    """Under a telling name they may have been filtered, shuffled or joined end to end."""
    if np.isnan(values).any():
        return False
    steps = np.diff(values) == 1
    if _OFTEN_ROW_NUMBERS.fullmatch(heading):
        return len(np.unique(values)) == len(values) or bool(steps.mean() > 0.5)
    return len(values) >= _FEWEST_TO_COUNT and values[0] <= 1 and bool(steps.all())


def check_predictors(names: list[str], targets: list[str], categorical: list[str]) -> None:
    if unfit := [name for name in names if is_among(name, [*targets, "id"])]:
        raise InputError(f"{listing(unfit)} cannot be a predictor", "--predictors")
    if unfit := [name for name in categorical if name not in names]:
        raise InputError(f"{listing(unfit)} must be among the predictors", "--categorical")
    if unfit := list(filter(ESCAPED_IN_JSON.search, names)):
        raise InputError(
            f"rename {listing(unfit)}: a predictor's name cannot have a quotation mark, "
            "backslash or line break"
        )
