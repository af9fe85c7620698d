"""From raw predictors to the z-scores that every family sees, in numpy and in the graph."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from hailodds.arrays import Floats
from hailodds.errors import InputError, quote
from hailodds.models.graph import INPUT
from hailodds_training.dataset import Dataset
from hailodds_training.export import GraphBuilder
from hailodds_training.options import Preparation, Transform


@dataclass(frozen=True)
class Factor:
    """One predictor, transformed. A value under `floor` counts as `floor`, so none gives NaN."""

    name: str
    column: int
    transform: Transform | None
    floor: float

    def __str__(self) -> str:
        return f"{self.transform}({self.name})" if self.transform else self.name

    def of(self, values: Floats) -> Floats:
        column = values[:, self.column]
        if self.transform is None:
            return column
        column = np.maximum(column, self.floor)
        if self.transform == "sqrt":
            return np.sqrt(column)
        return np.log(column + 1 if self.transform == "log1p" else column)

    def compile(self, graph: GraphBuilder, values: str) -> str:
        column = graph.add("Gather", values, np.array([self.column]), axis=1)
        if self.transform is None:
            return column
        column = graph.add("Max", column, np.array(self.floor))
        if self.transform == "log1p":
            column = graph.add("Add", column, np.array(1.0))
        return graph.add("Sqrt" if self.transform == "sqrt" else "Log", column)


@dataclass(frozen=True)
class Indicator:
    """1 where a categorical predictor has the category numbered `index`, and otherwise 0."""

    name: str
    column: int
    index: int

    def __str__(self) -> str:
        return self.name

    def of(self, values: Floats) -> Floats:
        return np.equal(values[:, self.column], self.index).astype(np.float64)

    def compile(self, graph: GraphBuilder, values: str) -> str:
        column = graph.add("Gather", values, np.array([self.column]), axis=1)
        return graph.cast(graph.add("Equal", column, np.array(float(self.index))), np.float64)


Term = list[Factor | Indicator]


@dataclass(frozen=True)
class Features:
    """Each feature is a product of factors: usually of one. `fills` stand in for missing values."""

    predictors: list[str]
    terms: list[Term]
    means: Floats
    scales: Floats
    fills: Floats | None = None

    @property
    def names(self) -> list[str]:
        return ["*".join(map(str, term)) for term in self.terms]

    def of(self, values: Floats) -> Floats:
        if self.fills is not None:
            values = np.where(np.isnan(values), self.fills, values)
        terms = [reduce(np.multiply, (each.of(values) for each in term)) for term in self.terms]
        return (np.column_stack(terms) - self.means) * (1 / self.scales)

    def compile(self, graph: GraphBuilder, values: str = INPUT) -> str:
        if self.fills is not None:
            values = graph.add("Where", graph.add("IsNaN", values), self.fills, values)
        if self.names != self.predictors:
            terms = [
                reduce(
                    lambda a, b: graph.add("Mul", a, b),
                    [each.compile(graph, values) for each in term],
                )
                for term in self.terms
            ]
            values = graph.add("Concat", *terms, axis=1)
        # onnxruntime skips the Sub of a lone number that single precision would round to 0.
        operator, means = ("Sub", self.means) if len(self.means) > 1 else ("Sum", -self.means)
        return graph.add("Mul", graph.add(operator, values, means), 1 / self.scales)


def product_factors(options: Preparation) -> list[list[str]]:
    return [[name.strip() for name in product.split("*")] for product in options.products or []]


def check_features(data: Dataset, options: Preparation) -> None:
    """Refuse a transform or product that these cases do not allow."""
    products = product_factors(options)
    for flag, names in [("--transform", options.transform), *(("--products", p) for p in products)]:
        for name in names or ():
            data.require_predictor(name, flag)
            if name in data.categories:
                raise InputError(f"{quote(name)} holds categories, not numbers", flag)
    if any(len(names) < 2 for names in products):
        raise InputError("write each as two or more predictors joined by *", "--products")
    for name, transform in (options.transform or {}).items():
        least = np.fmin.reduce(data.columns([name]), axis=None)
        if least < 0 or (least == 0 and transform == "log"):
            advice = "use log1p or sqrt" if least == 0 else "leave it as it is"
            message = f"{name} goes down to {least:g}, too low for {transform}; {advice}"
            raise InputError(message, "--transform")


def typical_values(data: Dataset) -> Floats:
    """Each predictor's median or commonest category, among the cases that have one."""
    typical = []
    for name, column in zip(data.predictors, data.values.T, strict=True):
        known = column[~np.isnan(column)]
        if not len(known):
            raise InputError("has no value in any case; leave it out of --predictors", name)
        is_category = name in data.categories
        typical.append(np.bincount(known.astype(int)).argmax() if is_category else np.median(known))
    return np.array(typical, dtype=np.float64)


def filled(data: Dataset) -> Dataset:
    """With a typical value in each gap, which leaves the typical values as they were."""
    if not data.keeps_gaps:
        return data
    return replace(data, values=np.where(np.isnan(data.values), typical_values(data), data.values))


def fit_features(data: Dataset, alone: list[str], options: Preparation) -> Features:
    """The predictors in `alone`, then the products, each with its mean and spread in `data`."""
    named_terms = [[name] for name in alone] + product_factors(options)
    used = [name for name in data.predictors if any(name in term for term in named_terms)]
    data = data.with_predictors(used)
    terms: list[Term] = []
    for names in named_terms:
        if names[0] in data.categories:
            terms += ([each] for each in _indicators(data, names[0]))
        else:
            terms.append([_factor(data, name, options) for name in names])
    fills = typical_values(data) if data.keeps_gaps else None
    unscaled = Features(used, terms, np.zeros(len(terms)), np.ones(len(terms)), fills)
    raw = unscaled.of(data.values)
    return replace(unscaled, means=raw.mean(axis=0), scales=spreads(raw))


def spreads(values: Floats) -> Floats:
    """Each column's standard deviation, or 1 where it has none that can be divided by."""
    ranges = np.ptp(values, axis=0)
    # A power of two changes no digit, and keeps the squares of tiny values from underflowing.
    sizes = np.ldexp(1.0, np.frexp(ranges)[1])
    deviations = (values / sizes).std(axis=0) * sizes
    return np.where((ranges > 0) & (deviations >= np.finfo(float).tiny), deviations, 1)


def _factor(data: Dataset, name: str, options: Preparation) -> Factor:
    transform = (options.transform or {}).get(name)
    floor = float(data.columns([name]).min()) if transform == "log" else 0.0
    return Factor(name, data.predictors.index(name), transform, floor)


def _indicators(data: Dataset, name: str) -> list[Indicator]:
    """One for each category but the commonest, which also stands for those that no case has."""
    column = data.predictors.index(name)
    counts = np.bincount(data.values[:, column].astype(int))
    return [
        Indicator(f"{name}={data.categories[name][index]}", column, index)
        for index in np.flatnonzero(counts).tolist()
        if index != counts.argmax()
    ]
