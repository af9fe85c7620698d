"""Fitting us-hail. variants.md lists what else was tried.

SARS teaches a small network which soundings favour large hail. Two regressions on its output then
give the size classes and the chance of severe hail, at the level of unselected thunderstorms. No
weight may change its sign, so far from the data the forecast levels off and never turns back.
"""

import hashlib
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from hailodds.arrays import Flags, Floats, Integers
from hailodds.geo import EARTH_RADIUS_KM, directions
from hailodds.models.graph import CLASS_SIZES, INPUT, OCCURRENCE, POSTERIORS, Graph
from hailodds.models.manifest import FORMAT_VERSION, Manifest, NamedPriors, Occurrence
from hailodds.models.priors import MONTHS, LocalPriors
from hailodds.models.registry import local_model
from hailodds.soundings.predictors import PREDICTORS
from hailodds_training import sars
from hailodds_training.export import GraphBuilder, checked_error
from hailodds_training.families import Linear
from hailodds_training.logits import fit_logits
from hailodds_training.sizes import class_quantiles_mm, fit_class_ridges
from scripts.climatology import StationDays, rounded_priors
from scripts.samples import Sample, Samples

NAME = "us-hail"
REQUIRED = ["mucape", "lapse_700_500", "shear_0_6km", "srh_0_3km"]
_NAMES = list(PREDICTORS)
_REQUIRED = np.array([_NAMES.index(name) for name in REQUIRED])
_DIRECT = _REQUIRED[:3]  # the regressions see these beside the network's output
# Every predictor enters as the square root of its distance above an origin.
_ORIGINS = np.array([{"t500": -273.15, "srh_0_3km": -1000}.get(name, 0.0) for name in _NAMES])
# Warm, moist air melts hail. More of anything else favours it.
_SIGNS = np.array([-1 if name in ("mu_mixing_ratio", "t500") else 1 for name in _NAMES])
_HIDDEN, _DECAY, _PENALTY = 4, 2, 3
_UNPENALISED = 30  # an indicator this large needs so small a weight that the penalty spares it
_BANDWIDTH_KM, _BANDWIDTH_MONTHS, _REACH_KM, _SHRINKAGE_CASES = 300, 1, 400, 3
_SIZE_TERMS = 2  # of `_site_terms`; the chance of severe hail takes all


@dataclass(frozen=True)
class Network:
    """From the predictors to the regressions' features."""

    least: Floats
    most: Floats
    fill: Linear  # from the required predictors' roots to all nine, for those that are absent
    hidden: Linear
    output: Linear  # the z-score of log size, in SARS
    direct: Linear

    def roots(self, values: Floats) -> Floats:
        roots = np.sqrt(values.clip(self.least, self.most) - _ORIGINS)
        return np.where(np.isnan(values), self.fill.of(roots[:, _REQUIRED]), roots)

    def filled(self, values: Floats) -> Floats:
        """For a model that needs all nine."""
        return np.where(np.isnan(values), self.roots(values) ** 2 + _ORIGINS, values)

    def of(self, values: Floats) -> Floats:
        roots = self.roots(values)
        index = self.output.of(expit(self.hidden.of(roots)))
        return np.hstack([index, index.clip(0), self.direct.of(roots)])

    def compile(self, graph: GraphBuilder) -> str:
        clipped = graph.add("Min", graph.add("Max", INPUT, self.least), self.most)
        roots = graph.add("Sqrt", graph.add("Sub", clipped, _ORIGINS))
        fills = self.fill.compile(graph, graph.add("Gather", roots, _REQUIRED, axis=1))
        roots = graph.add("Where", graph.add("IsNaN", INPUT), fills, roots)
        index = self.output.compile(graph, graph.add("Sigmoid", self.hidden.compile(graph, roots)))
        features = index, graph.add("Max", index, np.array(0.0)), self.direct.compile(graph, roots)
        return graph.add("Concat", *features, axis=1)


def fit_network(samples: Samples) -> Network:
    seen = np.vstack([each.data.values for each in samples])
    hail = samples.sars.data
    roots = np.sqrt(hail.values - _ORIGINS)
    whole = np.vstack([roots, np.sqrt(samples.supercells.data.values - _ORIGINS)])
    fill = np.linalg.lstsq(np.column_stack([whole[:, _REQUIRED], np.ones(len(whole))]), whole)[0]
    scales = _SIGNS / roots.std(axis=0)
    z_scores = Linear(np.diag(scales), -roots.mean(axis=0) * scales)
    assert hail.sizes_mm is not None
    logs = np.log(hail.sizes_mm)
    # More CAPE fills in more moisture, which would lower the forecast. So an optional predictor
    # enters less the part of its fill that works against a required one.
    weights = z_scores.weights.copy()
    weights[_REQUIRED] -= (fill[:-1] * scales).clip(max=0)
    inputs = Linear(weights, -roots.mean(axis=0) @ weights)
    hidden, output = _fit_rising(inputs.of(roots), (logs - logs.mean()) / logs.std())
    return Network(
        np.nanmin(seen, axis=0),
        np.nanmax(seen, axis=0),
        Linear(fill[:-1], fill[-1]),
        Linear(inputs.weights @ hidden.weights, hidden.of(inputs.biases)),
        output,
        Linear(z_scores.weights[:, _DIRECT], z_scores.biases[_DIRECT]),
    )


def _fit_rising(inputs: Floats, targets: Floats) -> tuple[Linear, Linear]:
    """One hidden layer, by least squares with weight decay, and with no negative weight."""
    width = inputs.shape[1]
    cuts = np.cumsum([width * _HIDDEN, _HIDDEN, _HIDDEN])
    is_weight = np.repeat([1, 0, 1, 0], [width * _HIDDEN, _HIDDEN, _HIDDEN, 1])

    def layers(parameters: Floats) -> tuple[Linear, Linear]:
        first, biases, last, bias = np.split(parameters, cuts)
        return Linear(first.reshape(width, _HIDDEN), biases), Linear(last[:, np.newaxis], bias)

    def loss(parameters: Floats) -> tuple[float, Floats]:
        hidden, output = layers(parameters)
        units = expit(hidden.of(inputs))
        errors = output.of(units)[:, 0] - targets
        back = np.outer(errors, output.weights) * units * (1 - units)
        slopes = [(inputs.T @ back).ravel(), back.sum(axis=0), errors @ units, [errors.sum()]]
        decay = _DECAY * is_weight * parameters
        return (errors @ errors + decay @ parameters) / 2, np.concatenate(slopes) + decay

    first = np.random.default_rng(0).uniform(0, 1, width * _HIDDEN)
    start = np.concatenate([first, np.linspace(-2, 2, _HIDDEN), np.ones(_HIDDEN), [-_HIDDEN / 2]])
    bounds = [(0 if weight else None, None) for weight in is_weight]
    return layers(minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-12).x)


class Geography:
    """What a record of hail days says of each site and month."""

    def __init__(self, record: StationDays) -> None:
        self._record, self.sites = record, record.sites
        self._positions = np.array([(site.latitude, site.longitude) for site in self.sites])
        self.years = np.unique(record.years).tolist()
        self.site_terms = cache(self._site_terms)

    def _site_terms(self, without_year: float | None = None) -> Floats:
        """By month (and then for the whole year), site and term."""
        record = self._record.take(self._record.years != without_year)
        tables = {(site.latitude, site.longitude): site.counts for site in record.sites}
        none = np.zeros((MONTHS, len(sars.CLASSES)))
        counts = np.array([tables.get(tuple(at), none) for at in self._positions.tolist()], float)
        counts *= len(self.years) / len(np.unique(record.years))
        apart = (np.subtract.outer(np.arange(MONTHS), np.arange(MONTHS)) + 6) % MONTHS - 6
        nearness = np.exp(-0.5 * (apart / _BANDWIDTH_MONTHS) ** 2)
        near = np.einsum("mn,snk->msk", np.vstack([nearness, nearness.mean(axis=0)]), counts)
        lifts = np.log(near / (record.counts / record.counts.sum()) + _SHRINKAGE_CASES)
        terms = [
            (lifts[..., -1] - lifts[..., 0]) / 2,  # how large its hail is
            np.log(near.sum(axis=2) + 1) - 2.5,  # how often it hails
            *((self._positions - [37, -95]) / [5, 10]).T,  # reports are likelier where people live
        ]
        return np.stack(np.broadcast_arrays(*terms), axis=2)

    def own_years(self, sample: Sample) -> list[tuple[float | None, Flags]]:
        """The rows of each year of the record, and then the rest.

        A case's own hail is in its year's record, so that year must not inform it.
        """
        groups: list[tuple[float | None, Flags]] = [(y, sample.years == y) for y in self.years]
        groups.append((None, ~np.isin(sample.years, self.years)))
        return [(year, rows) for year, rows in groups if rows.any()]

    def terms(self, sample: Sample) -> Floats:
        """By whether the month is known or not, case and term: averaged as the service does."""
        latitude, longitude, month = sample.places
        cosines = directions(latitude, longitude) @ directions(*self._positions.T).T
        weights = softmax(cosines * (EARTH_RADIUS_KM / _BANDWIDTH_KM) ** 2, axis=1)
        indices = np.stack([month.astype(np.intp) - 1, np.full(len(month), MONTHS)])
        terms = np.empty((*indices.shape, self.site_terms(None).shape[2]))
        for year, rows in self.own_years(sample):
            of_sites = self.site_terms(year)[indices[:, rows]]
            terms[:, rows] = np.einsum("ns,vnst->vnt", weights[rows], of_sites)
        return terms


class Regression(NamedTuple):
    """Ordinal: each term raises every class's odds against the one below alike."""

    logits: Linear  # of the network's features
    by_place: tuple[Linear, Linear]  # what the site terms add, with the month and without
    supercell: Floats  # what it adds that the storm is one

    def effects(self, site_terms: Floats) -> Floats:
        monthly, yearly = self.by_place
        terms = site_terms[..., : len(monthly.weights)]
        return np.concatenate([monthly.of(terms[:MONTHS]), yearly.of(terms[MONTHS:])])


def _fit_regression(
    features: Floats, places: Floats, labels: Integers, is_supercell: Flags
) -> Regression:
    """Each case counts three times: with place and month, with its place alone, and with neither.

    So one graph serves all three, and each has the right level.
    """
    ranks, (count, width) = np.arange(labels.max() + 1.0), features.shape
    ordinal = np.concatenate(
        [np.tile(features, (3, 1)), *(np.kron(np.eye(3)[:, [v]], places[v]) for v in (0, 1))], 1
    )
    flags = np.column_stack([np.eye(3)[:, :2].repeat(count, axis=0), np.tile(is_supercell, 3)])
    shifts = np.einsum("nf,kj->nkfj", flags, _UNPENALISED * np.eye(len(ranks))[:, 1:])
    terms = np.concatenate(
        [np.einsum("nt,k->nkt", ordinal, ranks), shifts.reshape(3 * count, len(ranks), -1)], axis=2
    )
    while True:
        fit = fit_logits(terms, np.tile(labels, 3), penalty=3 * _PENALTY)
        if not (falling := np.flatnonzero(fit.weights[:width] < -1e-6)).size:
            break
        terms[..., falling] = 0
    own, monthly, yearly, rest = np.split(fit.weights, width + places.shape[2] * np.arange(3))
    added = np.pad(_UNPENALISED * rest.reshape(3, -1), ((0, 0), (1, 0)))
    return Regression(
        Linear(np.outer(own.clip(0), ranks), fit.shifts),
        (Linear(np.outer(monthly, ranks), added[0]), Linear(np.outer(yearly, ranks), added[1])),
        added[2],
    )


@dataclass(frozen=True)
class UsHail:
    network: Network
    classes: Regression
    occurrence: Regression
    sizes: Linear
    storms: Sample
    geography: Geography

    def graph(self) -> bytes:
        graph = GraphBuilder()
        features = self.network.compile(graph)
        weights, biases = self.occurrence.logits
        log_odds = Linear(np.diff(weights), np.diff(biases))
        outputs = {
            POSTERIORS: graph.add("Softmax", self.classes.logits.compile(graph, features), axis=1),
            CLASS_SIZES: self.sizes.compile(graph, features),
            OCCURRENCE: graph.add("Sigmoid", log_odds.compile(graph, features)),
        }
        content = graph.finish(outputs, predictors=len(_NAMES), classes=len(sars.CLASSES))
        own = self.network.of(values := self.storms.data.values)
        expected = [softmax(self.classes.logits.of(own), 1), self.sizes.of(own)]
        served = Graph(content, sizes=True, occurrence=True).run(values)
        checked_error(served, [*expected, expit(log_odds.of(own))])
        return content

    def manifest(self, graph: bytes, without_year: float | None = None) -> Manifest:
        """All that a forecast needs. The classes, example and analogs are those of SARS."""
        severe, base = (
            self.storms.take(self.storms.is_severe).data,
            local_model("sars-mlp").manifest,
        )
        source = f"{len(severe):,} US thunderstorms with severe hail, not selected for its size"
        shares = rounded_priors(severe.frequencies, source).shares
        supercell = softmax(np.log(severe.frequencies) + self.classes.supercell)
        ranges = zip(self.network.least.tolist(), self.network.most.tolist(), strict=True)
        changes: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "name": NAME,
            "family": "blend",
            "settings": {"hidden": [_HIDDEN], "decay": _DECAY, "penalty": _PENALTY},
            "predictors": [
                dict(each)
                | {"training_minimum": least, "training_maximum": most}
                | {"optional": each.name not in REQUIRED}
                for each, (least, most) in zip(base.predictors, ranges, strict=True)
            ],
            **dict.fromkeys(
                ["training_frequencies", "fitted_frequencies", "default_priors"], shares
            ),
            "priors_source": source,
            "conditional_on": f"{base.conditional_on} within 185 km",
            "size_quantiles_mm": severe.by_class(class_quantiles_mm(severe)),
            "cases": len(severe),
            "occurrence": Occurrence(
                event="hail of 1 in (25.4 mm) or more within 40 km that day",
                conditional_on="a thunderstorm",
                frequency=round(float(self.storms.hailed.mean()), 4),
            ),
            "named_priors": {
                "climatology": NamedPriors(shares=sars.CLIMATOLOGY, source=sars.CLIMATOLOGY_SOURCE),
                "supercell": rounded_priors(
                    supercell, "Supercells: what being one adds to the same environment"
                ),
            },
            "local_priors": self._local_priors(list(shares.values()), without_year),
            "local_by_default": True,
            "graph_sha256": hashlib.sha256(graph).hexdigest(),
        }
        return Manifest.model_validate(dict(base) | changes)

    def _local_priors(self, shares: list[float], without_year: float | None) -> LocalPriors:
        terms = self.geography.site_terms(without_year)
        parts = [self.classes.effects(terms), np.diff(self.occurrence.effects(terms))]
        effects = np.concatenate(parts, axis=2).swapaxes(0, 1).round(3).tolist()
        return LocalPriors(
            source="what the place and month add to the environment, from how often and how large "
            f"it hailed nearby in {', '.join(map(str, self.geography.years))}",
            sites=[
                site.model_copy(update={"effects": own})
                for site, own in zip(self.geography.sites, effects, strict=True)
            ],
            bandwidth_km=_BANDWIDTH_KM,
            bandwidth_months=_BANDWIDTH_MONTHS,
            shrinkage_cases=_SHRINKAGE_CASES,
            reach_km=_REACH_KM,
            monthly_shares=[shares] * MONTHS,
            strength=0,  # the counts act through the effects alone
        )


def fit_us_hail(samples: Samples, geography: Geography) -> UsHail:
    """The supercells share in the slopes of size, and have a level of their own."""
    network, storms = fit_network(samples), samples.thunderstorms
    severe = storms.take(storms.is_severe)
    both = severe, samples.supercells
    classes = _fit_regression(
        np.vstack([network.of(each.data.values) for each in both]),
        np.concatenate([geography.terms(each)[..., :_SIZE_TERMS] for each in both], axis=1),
        np.concatenate([each.data.labels for each in both]),
        np.repeat([False, True], [len(each.data) for each in both]),
    )
    occurrence = _fit_regression(
        network.of(storms.data.values),
        geography.terms(storms),
        storms.hailed.astype(np.intp),
        np.zeros(len(storms.data), bool),
    )
    # Within a class, size follows the odds of the classes, and only upwards.
    order = Linear(classes.logits.weights[:, 1:2], np.zeros(1))
    scores = order.of(network.of(severe.data.values))
    slopes = fit_class_ridges(scores / scores.std(), severe.data).weights.clip(0) / scores.std()
    means = [
        (severe.data.sizes_mm - scores[:, 0] * slope)[rows].mean()
        for slope, rows in zip(slopes[0], severe.data.members.T, strict=True)
    ]
    sizes = Linear(order.weights @ slopes, np.array(means))
    return UsHail(network, classes, occurrence, sizes, storms, geography)
