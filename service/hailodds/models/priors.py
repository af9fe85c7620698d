"""Priors: given, named or local, and the correction of posteriors to them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hailodds.arrays import Floats, rounding_allowance
from hailodds.errors import InputError, listing, quote
from hailodds.models.local_priors import LocalPriors
from hailodds.models.manifest import Manifest
from hailodds.options import suggestion

# A posterior that underflowed to 0, times a prior of 0 for every other class, would give 0 ÷ 0.
_POSTERIOR_FLOOR = 1e-100


class Places(NamedTuple):
    """Each case's degrees north and east, and its month from 1 to 12. NaN is not known."""

    latitude: Floats
    longitude: Floats
    month: Floats


class Priors(NamedTuple):
    """With `local`, `shares` are those of the cases that it does not reach."""

    shares: dict[str, float]
    source: str
    local: LocalPriors | None = None
    needs_places: bool = False  # whether a case that has none is warned


def prior_names(manifest: Manifest) -> list[str]:
    """Every name that `priors` takes."""
    local = ["local"] if manifest.local_priors else []
    return ["training", *manifest.named_priors, *local] if manifest.classes else []


def choose_priors(manifest: Manifest, asked: Mapping[str, float] | str | None) -> Priors:
    def in_order(shares: Mapping[str, float]) -> dict[str, float]:
        return {name: shares[name] for name in manifest.classes}

    if asked is None and manifest.local_by_default and (local := manifest.local_priors):
        source = f"{manifest.priors_source}; for a case with a place and time, {local.source}"
        return Priors(in_order(manifest.default_priors), source, local)
    if asked is None:
        return Priors(in_order(manifest.default_priors), manifest.priors_source)
    if not manifest.classes:
        raise InputError("this model is a regression alone, with no classes to weigh", "priors")
    if not isinstance(asked, str):
        exclusive = manifest.task == "classes"
        return Priors(checked_shares(asked, manifest.classes, exclusive=exclusive), "the request")
    if asked == "training":
        return Priors(in_order(manifest.training_frequencies), "the training sample")
    if asked == "local" and (local := manifest.local_priors):
        return Priors(in_order(manifest.default_priors), local.source, local, needs_places=True)
    if named := manifest.named_priors.get(asked):
        return Priors(in_order(named.shares), named.source)
    advice = suggestion(asked, prior_names(manifest))
    raise InputError(f"this model has no priors named {quote(asked)}; {advice}", "priors")


def checked_shares(
    given: Mapping[str, float], classes: Sequence[str], *, exclusive: bool = True
) -> dict[str, float]:
    """Put a caller's priors in class order. Rounding is mended; anything more is refused."""
    if set(given) != set(classes):
        raise InputError(f"must name exactly the classes {listing(classes)}", "priors")
    if not all(0 <= share <= 1 for share in given.values()):
        raise InputError("each must be a fraction from 0 to 1", "priors")
    total = sum(given.values()) if exclusive else 1
    if abs(total - 1) > rounding_allowance(len(classes)):
        raise InputError(f"must sum to 1, not {total:.4g}", "priors")
    return {name: given[name] / round(total, 12) for name in classes}


def correct(posteriors: Floats, ratios: Floats) -> Floats:
    """Apply Bayes' rule to a row per case, and return a row per class.

    `ratios` has a row per class: its prior ÷ the frequency that the model was fitted on.
    """
    weighted: Floats = np.maximum(posteriors.T, _POSTERIOR_FLOOR, order="C")
    weighted *= ratios
    weighted /= np.add.reduce(weighted)
    return weighted


def correct_one(
    posteriors: list[float], shares: Mapping[str, float], fitted: Mapping[str, float]
) -> list[float]:
    """The same for one case. `shares` is in the order of the classes."""
    weighted = [
        max(posterior, _POSTERIOR_FLOOR) * (share / fitted[name])
        for posterior, (name, share) in zip(posteriors, shares.items(), strict=True)
    ]
    total = sum(weighted)
    return [weight / total for weight in weighted]


def correct_labels(posteriors: Floats, priors: Floats, fitted: Floats) -> Floats:
    """The same for labels, each against its own absence. `priors` and `fitted` have a row each."""
    present = np.maximum(posteriors.T, _POSTERIOR_FLOOR) * (priors / fitted)
    absent = np.maximum(1 - posteriors.T, _POSTERIOR_FLOOR) * ((1 - priors) / (1 - fitted))
    corrected: Floats = present / (present + absent)
    return corrected
