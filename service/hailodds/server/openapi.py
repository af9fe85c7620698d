"""The OpenAPI document: its examples, and what FastAPI cannot tell from a route's signature.

A route that computes takes the bare request. Its body may be JSON or any of several files, and is
too large for pydantic, and its query is spelled as flags are. Its option models describe it here.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from typing import Any

from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute
from pydantic import BaseModel, TypeAdapter
from pydantic.json_schema import models_json_schema

from hailodds.forecasting.schemas import ColumnsRequest, PredictRequest
from hailodds.options import Options, is_collection
from hailodds.server.calls import ANY_FILE, JSON
from hailodds.server.dispatch import KEY_HEADER
from hailodds.server.errors import MEDIA_TYPE, ProblemDocument
from hailodds.soundings.predictors import PREDICTORS
from hailodds.verification.kinds import KINDS
from hailodds.verification.schemas import VerifyRequest, request_of
from hailodds.version import __version__

_DODGE_CITY = {
    "id": "DDC",
    "mucape": 4181,
    "mu_mixing_ratio": 15.3,
    "t500": -9.6,
    "lapse_700_500": 7.5,
    "lapse_500_300": 7.1,
    "shear_0_3km": 23.4,
    "shear_0_6km": 19.4,
    "shear_0_9km": 26.8,
    "srh_0_3km": 325,
}

PREDICT = {
    "one case": {"cases": [_DODGE_CITY]},
    "own priors, and shear in knots": {
        "model": "sars-lda",
        "priors": {"coin": 0.5, "golf_ball": 0.3, "baseball": 0.2},
        "units": {"shear_0_6km": "kt"},
        "cases": [_DODGE_CITY | {"shear_0_6km": 37.7}],
    },
}
COLUMNS = {
    "two cases": {
        "columns": {name: [value, value] for name, value in _DODGE_CITY.items()}
        | {"id": ["DDC", "with less CAPE"], "mucape": [4181, 1500]}
    }
}
SOUNDING = {
    "an idealised profile": {
        "pressure_hpa": [970, 925, 850, 700, 600, 500, 400, 300, 250, 200, 150],
        "height_m": [350, 770, 1510, 3150, 4410, 5850, 7530, 9590, 10830, 12280, 14080],
        "temperature_c": [30, 26, 20, 10, 0, -10, -22, -38, -47, -56, -62],
        "dewpoint_c": [21, 19, 15, -2, -12, -25, -38, -52, None, None, None],
        "wind_direction_deg": [160, 175, 200, 230, 240, 250, 255, 260, 260, 260, 260],
        "wind_speed_m_s": [7, 11, 14, 17, 20, 24, 28, 32, 34, 33, 26],
    }
}
VERIFY = {
    "multiclass": {
        "kind": "multiclass",
        "classes": ["small", "medium", "large"],
        "edges": [35, 60],
        "forecasts": [
            [0.8, 0.15, 0.05],
            [0.5, 0.4, 0.1],
            [0.2, 0.5, 0.3],
            [0.1, 0.3, 0.6],
            [0.6, 0.3, 0.1],
            [0.3, 0.3, 0.4],
        ],
        "observations": [22, 44, 51, 70, 25, 64],
    },
    "binary": {
        "kind": "binary",
        "forecasts": [0.1, 0.3, 0.7, 0.9, 0.6, 0.2],
        "observations": [0, 0, 1, 1, 0, 1],
        "cost_loss": 0.2,
    },
    "ensemble": {
        "kind": "ensemble",
        "forecasts": [[20, 25, 40], [30, 45, 50], [15, 20, 25], [40, 60, 70]],
        "observations": [22, 51, 19, 44],
        "threshold": 35,
    },
    "quantile": {
        "kind": "quantile",
        "levels": [0.1, 0.5, 0.9],
        "forecasts": [[20, 25, 40], [30, 45, 50], [15, 20, 25], [40, 60, 70]],
        "observations": [22, 51, 19, 44],
    },
    "field": {
        "kind": "field",
        "forecasts": [[[0, 30, 0], [0, 0, 0], [0, 0, 0]]],
        "observations": [[[0, 0, 0], [0, 40, 0], [0, 0, 0]]],
        "threshold": 25,
        "windows": [1, 3],
    },
    "two systems": {
        "kind": "continuous",
        "systems": {"new": [25, 45, 20, 50], "old": [30, 35, 30, 35]},
        "observations": [22, 51, 19, 44],
    },
    "Finley's tornado forecasts of 1884": {
        "kind": "table",
        "classes": ["tornado", "none"],
        "counts": [[28, 23], [72, 2680]],
    },
}


Json = dict[str, Any]

_REFERENCE = "#/components/schemas/{model}"
_BINARY = {"schema": {"type": "string", "format": "binary"}}
_KEY = {
    "type": "apiKey",
    "in": "header",
    "name": KEY_HEADER,
    "description": "Needed only if the service was started with HAILODDS_API_KEY.",
}
_ERRORS = {
    400: "The body is not valid JSON.",
    401: "The service has a key, and the request did not give it.",
    404: "There is no model or diagram of that name.",
    406: "The reply cannot be given in a format that Accept allows.",
    408: "The body came too slowly.",
    413: "The request is past a limit, which `detail` names.",
    415: "The body's type or encoding is not one that is read.",
    422: "The input cannot be used; `errors` says where and why.",
    501: "The service lacks an extra; `detail` says what to install.",
    503: "The service cannot answer now; try again after Retry-After seconds.",
}


def described(
    json_body: type[Options] | None = None,
    examples: Mapping[str, Any] = {},
    *,
    path: Mapping[str, Any] = {},
    query: Sequence[type[Options]] = (),
    takes_file: bool = True,
    files: Sequence[str] = (),
) -> Json:
    """The arguments for a route's decorator. `files` are the types of its binary replies."""
    return {
        "responses": {200: {"content": dict.fromkeys(files, _BINARY)}} | errors(*_ERRORS),
        # Schemas would add a fifteenth to the start, so `document` makes them when it is asked.
        "openapi_extra": {
            "json_body": json_body,
            "examples": examples,
            "path": path,
            "query": query,
            "takes_file": takes_file,
        },
    }


def errors(*statuses: int) -> dict[int | str, Json]:
    content = {MEDIA_TYPE: _refer(ProblemDocument)}
    return {status: {"description": _ERRORS[status], "content": content} for status in statuses}


def document(routes: Iterable[APIRoute]) -> Json:
    kinds = {name: request_of(kind) for name, kind in KINDS.items()}
    referred: list[type[BaseModel]] = [ProblemDocument, *kinds.values()]
    copies = list(map(copy, routes))
    for route in copies:
        route.operation_id = route.name
        if inputs := route.openapi_extra:
            route.openapi_extra = _operation(**inputs)
            referred += filter(None, [inputs["json_body"]])
    summary = "Hail-size guidance and forecast verification."
    whole = get_openapi(title="hailodds", version=__version__, summary=summary, routes=copies)
    _, own = models_json_schema(
        [(each, "validation") for each in referred], ref_template=_REFERENCE
    )
    schemas = _with_typed_cases(own["$defs"]) | whole["components"]["schemas"]
    by_kind = {name: _REFERENCE.format(model=model.__name__) for name, model in kinds.items()}
    schemas[VerifyRequest.__name__] = {
        "oneOf": [{"$ref": reference} for reference in by_kind.values()],
        "discriminator": {"propertyName": "kind", "mapping": by_kind},
    }
    for name, schema in schemas.items():
        for field in schema.get("properties", {}).values():
            field.pop("title", None)  # client generators would name a class after each
            if name in own["$defs"]:
                _put_default_in_words(field)
    components = {"schemas": dict(sorted(schemas.items())), "securitySchemes": {"key": _KEY}}
    return whole | {"components": components}


def _put_default_in_words(field: Json) -> None:
    """Given a default, a generated client requires the field, or sends it against the query."""
    if (default := field.pop("default", None)) is not None:
        field["description"] = f"{field.get('description', '')} By default {json.dumps(default)}."


def _with_typed_cases(schemas: Json) -> Json:
    """Name the fields that we know. Users' models have others, so none is required."""
    known = {
        "id": (["string", "integer"], "Repeated in the forecast."),
        "latitude": (["number"], "Degrees north."),
        "longitude": (["number"], "Degrees east."),
        "time": (["string"], "ISO 8601, UTC by default."),
        **{name: (["number"], f"{each.label}, {each.unit}.") for name, each in PREDICTORS.items()},
    }
    case = schemas[PredictRequest.__name__]["properties"]["cases"]["items"]
    columns = schemas[ColumnsRequest.__name__]["properties"]["columns"]
    case["properties"], columns["properties"] = {}, {}
    for name, (types, description) in known.items():
        value = {"type": [*types, "null"]}
        case["properties"][name] = value | {"description": description}
        columns["properties"][name] = {"type": "array", "items": value, "description": description}
    schemas[PredictRequest.__name__]["properties"]["cases"]["items"] = {
        "$ref": _REFERENCE.format(model="Case")
    }
    return schemas | {"Case": case}


def _operation(
    json_body: type[Options] | None,
    examples: Mapping[str, Any],
    path: Mapping[str, Any],
    query: Sequence[type[Options]],
    takes_file: bool,
) -> Json:
    bodies: Json = {ANY_FILE: _BINARY} if takes_file else {}
    if json_body:
        named = {name: {"value": body} for name, body in examples.items()}
        bodies = {JSON: _refer(json_body) | {"examples": named}} | bodies
    in_path = [
        {"name": name, "in": "path", "required": True, "schema": TypeAdapter(shape).json_schema()}
        for name, shape in path.items()
    ]
    return {
        "parameters": in_path + [each for options in query for each in _parameters(options)],
        "requestBody": {"required": True, "content": bodies},
        "security": [{}, {"key": []}],
    }


def _refer(model: type[BaseModel]) -> Json:
    return {"schema": {"$ref": _REFERENCE.format(model=model.__name__)}}


def _parameters(options: type[Options]) -> Iterator[Json]:
    """No default is stated, because a client would send it even beside a JSON body."""
    properties = options.model_json_schema()["properties"]
    for name, field in options.model_fields.items():
        shape = properties[name].get("anyOf", [properties[name]])[0]
        shape = {key: shape[key] for key in shape if key not in ("default", "description", "title")}
        description = field.description or ""
        if is_collection(field.annotation):
            shape = {"type": "string"}
            description += " Separate items with commas, and write a mapping as key:value."
        yield {"name": name, "in": "query", "description": description, "schema": shape}
