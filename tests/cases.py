"""Inputs that tests in several folders use."""

from importlib.resources import files
from pathlib import Path

from hailodds.server.openapi import PREDICT

ROOT = Path(__file__).resolve().parents[1]
DODGE_CITY = PREDICT["one case"]["cases"][0]
SOUNDING_FILE = Path(str(files("hailodds_models") / "example_sounding.txt"))
FORECASTS_FILE = Path(str(files("hailodds_models") / "example_forecasts.csv"))
# Fitted to the temperature and the wind along the shear of SARS, with 4 reference cases.
CNN_BUNDLE = ROOT / "tests/fixtures/cnn"


def as_csv(cases):
    rows = [cases[0].keys(), *(case.values() for case in cases)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)
