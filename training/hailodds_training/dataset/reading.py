"""From a table's columns to a data set."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hailodds.core.arrays import Floats, Integers, classify, interval_names
from hailodds.core.errors import InputError, listing, quote
from hailodds.core.options import suggestion
from hailodds.forecasting.manifest import Manifest, Task
from hailodds.soundings.predictors import PREDICTORS
from hailodds.tables.table import Table, as_text
from hailodds_training.dataset import labels
from hailodds_training.dataset.cases import Dataset
from hailodds_training.dataset.dates import date_columns, read_dates
from hailodds_training.dataset.numbers import read_numbers, read_sizes_mm
from hailodds_training.dataset.predictors import check_predictors, default_predictors, is_among
from hailodds_training.options import FitOptions, Preparation, TableOptions

_TAGS = ("id", "station", "time", "date")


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
    reserved, categorical = [*targets, *(options.group or []), *dated], list(layout.categories)
    table.columns([*reserved, *categorical])
    notes = [*table.notes, *([f"cases are dated by {listing(dated)}"] if dated else [])]
    names = options.predictors or default_predictors(table, reserved, categorical, notes)
    check_predictors(names, targets, categorical)
    has_sizes = bool(options.edges) or layout.task == "regression"
    units = _units(
        [n for n in names if n not in categorical], targets if has_sizes else [], options
    )

    values, categories = np.empty((len(table), len(names))), {}
    for place, name in enumerate(names):
        if name in categorical:
            found = labels.read_categories(table, name, layout.categories[name], options)
            values[:, place] = np.where(found.codes < 0, np.nan, found.codes)
            categories[name] = found.names
            notes += () if like else labels.rare_categories(name, found)
        else:
            values[:, place] = read_numbers(table, name, units.get(name), options, notes)
    sizes_mm = read_sizes_mm(table, targets[0], options, notes) if has_sizes else None
    codes, classes = _outcomes(table, targets, layout.task, sizes_mm, options)
    if isinstance(options, Preparation):
        labels.check_class_names(classes)
        notes += _advice(names, classes, options)
    groups = table.labels(options.group, literal=True) if options.group else None
    data = Dataset(
        predictors=names,
        units=units,
        classes=classes,
        values=values,
        labels=codes,
        sizes_mm=sizes_mm,
        groups=labels.sorted_labels(groups).codes if groups else None,
        notes=tuple(notes),
        categories=categories,
        keeps_gaps=layout.keeps_gaps,
        rows=np.arange(len(table)),
        tags=_tags(table, options.group or []),
        dates=read_dates(table, dated) if dated else None,
    )
    gappy = [name for name, column in zip(names, values.T, strict=True) if np.isnan(column).any()]
    gappy += targets if "the target" in data.missing() else []
    return data.with_notes(*table.gaps(gappy, options.missing))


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
    return {n: PREDICTORS[n].unit if n in PREDICTORS else given[n] for n in names if n in given}


def _outcomes(
    table: Table, targets: list[str], task: Task, sizes_mm: Floats | None, options: TableOptions
) -> tuple[Integers, list[str]]:
    if task == "multilabel":
        if options.edges:
            raise InputError("does not apply to --multilabel", "--edges")
        return labels.read_presence(table, targets, options), targets
    if task == "regression":
        return np.empty((len(table), 0), dtype=np.intp), []
    if sizes_mm is not None and options.edges:
        codes = np.where(np.isnan(sizes_mm), -1, classify(sizes_mm, options.edges))
        return codes, options.classes or interval_names(options.edges)
    codes, classes = labels.read_classes(table, targets[0], options)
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
    if options.ordered and len(classes) > 2 and guessed:
        yield f"RPS takes the order to be {listing(classes)}; see --classes and --no-ordered"
    if options.edges and "significant" in classes:
        yield (
            "tables of forecasts will give the class significant as p_class_significant, since "
            "p_significant is the chance of 2 in or more"
        )
    if set(names) <= PREDICTORS.keys() and (bare := set(names).difference(options.units or ())):
        yield f"to forecast from soundings, state the --units of {listing(sorted(bare))}"
