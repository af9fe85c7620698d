"""The Storm Prediction Center's SARS hail cases, from which the shipped models are made."""

from collections.abc import Mapping
from importlib.resources import files
from typing import Any, TypeVar

from hailodds.soundings.predictors import PREDICTORS
from hailodds_training.options import TableOptions

NAME = "sars"
TABLE = files(__name__) / "sars_hail.csv"
EDGES_MM = [35.0, 60.0]
CLASSES = ["coin", "golf_ball", "baseball"]
CLIMATOLOGY = {"coin": 0.577, "golf_ball": 0.311, "baseball": 0.112}

CLIMATOLOGY_SOURCE = (
    "US climatology: the largest hail of 3,851 station-days in SPC's reports of 2010, 2011, 2016 "
    "and 2022"
)
_CONDITIONAL_ON = "a storm that produces severe hail (at least 0.75 in, 19 mm)"
CREDIT = (
    "The SARS hail database of the NOAA/NWS Storm Prediction Center, in the public domain. "
    "Jewell, R., 2010: The Sounding Analog Retrieval System (SARS), 25th Conf. on Severe Local "
    "Storms."
)

_Options = TypeVar("_Options", bound=TableOptions)


def with_defaults(options: _Options) -> _Options:
    """Fill in what is known of this table, wherever no flag says otherwise."""
    given: Mapping[str, Any] = options.model_dump(exclude_unset=True)
    predictors = options.predictors or list(PREDICTORS)
    known: dict[str, Any] = {
        "target": "size_mm",
        "edges": EDGES_MM,
        "predictors": predictors,
        "group": ["day"],
        "units": {name: PREDICTORS[name].unit for name in predictors if name in PREDICTORS},
        "conditional_on": _CONDITIONAL_ON,
        "credit": CREDIT,
        "analogs": True,
    }
    if options.edges in (None, EDGES_MM):
        known["classes"] = CLASSES
        if "priors" not in given:
            priors = dict(zip(options.classes or CLASSES, CLIMATOLOGY.values(), strict=False))
            known |= {"priors": priors, "priors_source": CLIMATOLOGY_SOURCE}
    fields = type(options).model_fields
    return options.from_values({name: known[name] for name in known if name in fields} | {**given})
