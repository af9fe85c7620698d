"""Small verifications of every kind, synthetic and seeded, and ways to read what shows them."""

from functools import cache
from html.parser import HTMLParser
from importlib.resources import files

import numpy as np
import polars as pl

import hailodds
from hailodds.render.score_tables import score_tables
from tests.verification import helpers

CLASSES = ["rain", "sleet", "snow"]
AWKWARD_NAMES = ["<script>alert(1)</script>", r"$\oops$ & $x^2$", "_雹\x07"]


def classes_request(names, size=200):
    generator = np.random.default_rng(0)
    probabilities = generator.dirichlet(np.full(len(names), 0.5), size)
    drawn = (probabilities.cumsum(axis=1)[:, :-1] < generator.random((size, 1))).sum(axis=1)
    return {
        "kind": "multiclass",
        "forecasts": probabilities,
        "observations": [names[index] for index in drawn],
        "classes": names,
    }


def _prediction_request():
    table = pl.read_csv(str(files("hailodds_models") / "example_forecasts.csv")).gather_every(8)
    sizes = ("expected_size_mm", "size_low_mm", "size_high_mm", "p_significant")
    forecasts = [
        {"probabilities": {name: row[f"p_{name}"] for name in ("coin", "golf_ball", "baseball")}}
        | {name: row[name] for name in sizes}
        for row in table.iter_rows(named=True)
    ]
    return {"forecasts": forecasts, "observations": table["observed_size_mm"].to_list()}


def request_of(kind):
    if kind in ("ensemble", "quantile", "field"):
        return helpers.request_of(kind) | {"reference": None}
    request = classes_request(CLASSES)
    rows, labels = request["forecasts"], np.array(request["observations"])
    outcomes = labels[:, None] == np.array(CLASSES)
    likeliest = [CLASSES[index] for index in rows.argmax(axis=1)]
    return {"kind": kind} | {
        "multiclass": lambda: request,
        "binary": lambda: {"forecasts": rows[:, 0], "observations": outcomes[:, 0]},
        "categorical": lambda: request | {"kind": kind, "forecasts": likeliest},
        "continuous": lambda: {"forecasts": rows[:, 0], "observations": rows[:, 0] + rows[:, 1]},
        "multilabel": lambda: {
            "forecasts": rows[:, :2],
            "observations": outcomes[:, :2],
            "classes": CLASSES[:2],
        },
        "prediction": _prediction_request,
        "table": lambda: {"counts": [[2680, 72], [23, 28]], "classes": ["none", "tornado"]},
    }[kind]()


@cache
def report_of(kind):
    return hailodds.verify(**request_of(kind), resamples=50)


def lines(axes, label):
    return [line for line in axes.lines if line.get_label().startswith(label)]


def points(axes, label):
    (line,) = lines(axes, label)
    return line.get_xydata()


def pairs(x, y):
    both = np.array([x, y], dtype=float).T
    return both[np.isfinite(both).all(axis=1)]


def table_of(report, title):
    table = next(table for table in score_tables(report) if table.title.startswith(title))
    return {row[0]: dict(zip(table.header, row, strict=True)) for row in table.rows}


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.addresses = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, [name for name, _ in attrs]))
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data.strip())
