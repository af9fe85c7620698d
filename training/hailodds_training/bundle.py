"""A fitted model's manifest and priors, and writing its bundle."""

import hashlib
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from itertools import compress
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from hailodds.arrays import Floats, Integers
from hailodds.errors import InputError, quote, refuse_rows
from hailodds.io.table import as_text
from hailodds.models.bundle import Bundle, open_bundle
from hailodds.models.drift import training_deciles
from hailodds.models.manifest import (
    FORMAT_VERSION,
    RESERVED_PRIORS,
    Manifest,
    NamedPriors,
    Occurrence,
    Predictor,
    ReferenceCases,
    manifest_text,
)
from hailodds.models.model import Model
from hailodds.models.priors import checked_shares
from hailodds.options import Name, as_input_error
from hailodds.soundings.predictors import DEFINITIONS
from hailodds.times import iso_text, utc_time
from hailodds_training.dataset import Dataset
from hailodds_training.features import spreads, typical_values
from hailodds_training.model import FittedModel
from hailodds_training.options import BundleOptions
from hailodds_training.reading import open_table
from hailodds_training.sizes import SizeAlone, Sizes

_MOST_REFERENCE_VALUES = 100_000  # a wide table keeps fewer cases, so that its bundle opens fast
_FEWEST_AVERAGED = 5
_BY_NAME = TypeAdapter(dict[Name, dict[Name, float]])
GIVEN = "given at training"
_LIBRARIES = ("hailodds", "numpy", "onnx", "onnxruntime", "scikit-learn", "sharplib", "skl2onnx")


def describe(
    model: FittedModel, graph: bytes, data: Dataset, options: BundleOptions, **fields: Any
) -> Manifest:
    """`fields` are the rest of the manifest: how the model was made, and how it scored."""
    inputs, hail = data.with_predictors(model.features.predictors), data.hail
    sizes, given = model.sizes, options.conditional_on or "a case like those in the training table"
    if model.occurrence:
        reach = data.reach or "as near in place and time as the training table's reports were"
        fields["occurrence"] = Occurrence(
            event=f"hail of 1 in (25.4 mm) or more {reach}",
            conditional_on=given,
            frequency=model.occurrence.fitted_frequencies[1],
        )
    if isinstance(sizes, SizeAlone):
        fields["residual_quantiles_mm"] = sizes.residuals_mm.round(4).tolist()
        fields["smallest_size_mm"] = sizes.smallest_mm
    source = GIVEN if isinstance(options.priors, dict) else "the training sample"
    with as_input_error():
        manifest = Manifest(
            format_version=FORMAT_VERSION,
            task=data.task,
            predictors=[_predictor(inputs, name) for name in inputs.predictors],
            classes=data.classes,
            training_frequencies=data.by_class(hail.frequencies),
            fitted_frequencies=data.by_class(model.fitted_frequencies),
            default_priors=data.by_class(default_priors(hail, options)),
            priors_source=options.priors_source or source,
            conditional_on=f"{given}, with hail" if data.misses.any() else given,
            use_when=options.use_when,
            size_quantiles_mm=data.by_class(sizes.quantiles_mm)
            if isinstance(sizes, Sizes)
            else None,
            cases=len(hail),
            example=example_of(inputs, options),
            credit=options.credit or "",
            libraries={library: version(library) for library in _LIBRARIES},
            graph_sha256=hashlib.sha256(graph).hexdigest(),
            **fields,
        )
    return with_cases(manifest, graph, data, options)


def _predictor(data: Dataset, name: str) -> Predictor:
    """A predictor is a sounding's only if its unit was stated: a name alone proves nothing."""
    known = DEFINITIONS.get(name) if name in data.units else None
    categories = data.categories.get(name)
    values = np.arange(len(categories)) if categories else data.columns([name])
    return Predictor(
        name=name,
        unit=data.units.get(name),
        description=known.description if known else name,
        minimum=known.minimum if known else None,
        maximum=known.maximum if known else None,
        training_minimum=np.nanmin(values),
        training_maximum=np.nanmax(values),
        categories=categories,
        fills_missing=data.keeps_gaps,
    )


def example_of(data: Dataset, options: BundleOptions) -> dict[str, float | str]:
    """The first case, if callers may see it, and otherwise a typical one."""
    given = (not np.isnan(column).all() for column in data.values.T)
    data = data.with_predictors(list(compress(data.predictors, given)))
    values = typical_values(data)
    if options.analogs and options.reference_cases:
        values = np.where(np.isnan(data.values[0]), values, data.values[0])
    return {
        name: data.categories[name][int(value)] if name in data.categories else value
        for name, value in zip(data.predictors, values.tolist(), strict=True)
    }


def as_served(manifest: Manifest, graph: bytes) -> Model:
    return open_bundle(Bundle(manifest.name, manifest_text(manifest).encode(), graph))


def with_cases(manifest: Manifest, graph: bytes, data: Dataset, options: BundleOptions) -> Manifest:
    """Add the deciles of `data` and of its forecasts, and what `explain` compares with.

    The forecasts are under the default priors, so set those first. An analog's id, station and
    time come from `data.tags`.
    """
    model = as_served(manifest, graph)
    data = data.with_predictors(model.predictor_names)
    deciles, references = training_deciles(model, data.values), None
    data = data.hail
    count = min(options.reference_cases, len(data), _MOST_REFERENCE_VALUES // len(data.predictors))
    if count and options.analogs:
        kept = np.random.default_rng(manifest.seed).choice(len(data), count, replace=False)
        references = _reference_cases(data.take(np.sort(kept)))
    elif count:
        references = _means(data, count)
    return manifest.model_copy(update={**deciles, "reference_cases": references})


def _reference_cases(data: Dataset) -> ReferenceCases:
    tags = {name: column.tolist() for name, column in data.tags.items()}
    written = tags.get("time") or tags.get("date") or []
    times = [iso_text(utc_time(text or "")) for text in written]
    return ReferenceCases(
        values=np.where(np.isnan(data.values), np.array(None), data.values).tolist(),
        ids=tags.get("id"),
        times=times if any(times) else None,
        stations=tags.get("station"),
        sizes_mm=None if data.sizes_mm is None else data.sizes_mm.tolist(),
        labels=[data.classes[label] for label in data.labels] if data.task == "classes" else None,
        are_analogs=True,
    )


def _means(data: Dataset, most: int) -> ReferenceCases:
    """Stand-ins for the cases: the means of groups of similar ones, which share no case."""
    known = np.ma.masked_invalid(data.values)
    whole = np.where(np.isnan(data.values), known.mean(axis=0).filled(0), data.values)
    fewest = max(_FEWEST_AVERAGED, -(-len(data) // most))
    means = []
    for rows in _halved(whole / spreads(whole), np.arange(len(data)), fewest):
        mean = known[rows].mean(axis=0).tolist()
        for place in np.flatnonzero([name in data.categories for name in data.predictors]):
            codes = known[rows, place].compressed().astype(np.intp)
            mean[place] = float(np.bincount(codes).argmax()) if len(codes) else None
        means.append(mean)
    return ReferenceCases(values=means)


def _halved(scaled: Floats, rows: Integers, fewest: int) -> Iterator[Integers]:
    """Split along the widest predictor, again and again, into groups of nearly equal size."""
    if len(rows) < 2 * fewest:
        yield rows
        return
    widest = scaled[rows].std(axis=0).argmax()
    for half in np.array_split(rows[scaled[rows, widest].argsort(kind="stable")], 2):
        yield from _halved(scaled, half, fewest)


def default_priors(data: Dataset, options: BundleOptions) -> Floats:
    if isinstance(options.priors, dict):
        return shares_in_order(options.priors, data, "priors")
    return data.frequencies


def shares_in_order(shares: Mapping[str, float], data: Dataset, field: str) -> Floats:
    try:
        in_order = checked_shares(shares, data.classes, exclusive=data.task == "classes")
    except InputError as error:
        raise InputError(error.problems[0].message, field) from None
    return np.array(list(in_order.values()))


def named_priors(data: Dataset, options: BundleOptions) -> dict[str, NamedPriors]:
    """From a table or, in Python, a mapping of names to shares."""
    if (given := options.named_priors) is None:
        return {}
    named: dict[str, NamedPriors] = {}
    try:
        for name, shares, source in _entries(given, data.classes):
            if name in (*RESERVED_PRIORS, *named) or {",", ":"} & set(name):
                rule = "differ from training, local and the others, and have no comma or colon"
                raise InputError(f"the name {quote(name)} must {rule}")
            in_order = data.by_class(shares_in_order(shares, data, quote(name)))
            named[name] = NamedPriors(shares=in_order, source=source or GIVEN)
    except InputError as error:
        raise InputError(str(error), "--named-priors") from None
    return named


def _entries(given: Any, classes: list[str]) -> Iterator[tuple[str, dict[str, float], str | None]]:
    if isinstance(given, Mapping):
        with as_input_error():
            mapping = _BY_NAME.validate_python(given)
        yield from ((name, shares, None) for name, shares in mapping.items())
        return
    table = open_table(given, ["name", *classes])
    names = [(name or "").strip() for name in as_text(table.columns(["name"])[0])]
    with table.located():
        refuse_rows(np.array([not name for name in names]), "name", lambda _: "is missing")
    has_sources = table.has("source")
    sources = as_text(table.columns(["source"])[0]) if has_sources else [None] * len(table)
    for name, row, source in zip(names, table.numbers(classes).tolist(), sources, strict=True):
        yield name, dict(zip(classes, row, strict=True)), source and source.strip()
