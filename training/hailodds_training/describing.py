"""A fitted model's manifest."""

import hashlib
from importlib.metadata import version
from typing import Any

import numpy as np

from hailodds.core.arrays import Floats
from hailodds.core.options import explained
from hailodds.forecasting.manifest import FORMAT_VERSION, Manifest, Predictor
from hailodds.soundings.predictors import PREDICTORS
from hailodds_training.bundles import with_cases
from hailodds_training.dataset import Dataset
from hailodds_training.features import filled, typical_values
from hailodds_training.fitting import FittedModel
from hailodds_training.options import BundleOptions
from hailodds_training.sizes import SizeAlone, Sizes
from hailodds_training.stated_priors import GIVEN, default_priors

_LIBRARIES = ("hailodds", "numpy", "onnx", "onnxruntime", "scikit-learn", "sharplib", "skl2onnx")


def describe(
    model: FittedModel, graph: bytes, data: Dataset, options: BundleOptions, **fields: Any
) -> Manifest:
    """`fields` are the rest of the manifest: how the model was made, and how it scored."""
    inputs = data.with_predictors(model.features.predictors)

    def by_class(rows: Floats) -> dict[str, Any]:
        return dict(zip(data.classes, rows.tolist(), strict=True))

    sizes = model.sizes
    if isinstance(sizes, SizeAlone):
        fields["residual_quantiles_mm"] = sizes.residuals_mm.round(4).tolist()
        fields["smallest_size_mm"] = sizes.smallest_mm
    source = GIVEN if isinstance(options.priors, dict) else "the training sample"
    with explained():
        manifest = Manifest(
            format_version=FORMAT_VERSION,
            task=data.task,
            predictors=[_predictor(inputs, name) for name in inputs.predictors],
            classes=data.classes,
            training_frequencies=by_class(data.frequencies),
            fitted_frequencies=by_class(model.fitted_frequencies),
            default_priors=by_class(default_priors(data, options)),
            priors_source=options.priors_source or source,
            conditional_on=options.conditional_on or "a case like those in the training table",
            use_when=options.use_when,
            size_quantiles_mm=by_class(sizes.quantiles_mm) if isinstance(sizes, Sizes) else None,
            cases=len(data),
            example=_example(inputs, real=options.reference_cases > 0),
            credit=options.credit or "",
            libraries={library: version(library) for library in _LIBRARIES},
            graph_sha256=hashlib.sha256(graph).hexdigest(),
            **fields,
        )
    return with_cases(manifest, graph, data, most=options.reference_cases)


def _predictor(data: Dataset, name: str) -> Predictor:
    """A predictor is a sounding's only if its unit was stated: a name alone proves nothing."""
    known = PREDICTORS.get(name) if name in data.units else None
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


def _example(data: Dataset, *, real: bool) -> dict[str, float | str]:
    values = filled(data).values[0] if real else typical_values(data)
    return {
        name: data.categories[name][int(value)] if name in data.categories else value
        for name, value in zip(data.predictors, values.tolist(), strict=True)
    }
