"""What FastAPI cannot tell from a route's signature, for its OpenAPI document.

A route that computes takes the bare request, because its body may be JSON or any of several files,
and is too large for pydantic. The models that check its options describe it here.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel, TypeAdapter
from pydantic.json_schema import models_json_schema

from hailodds.api import problems
from hailodds.api.admission import KEY_HEADER
from hailodds.api.calls import ANY_FILE, JSON
from hailodds.api.schemas import ProblemDocument
from hailodds.core.options import Options, is_collection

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
# Schemas are slow to make, so these wait until the document is asked for.
_referred_to: list[type[BaseModel]] = []
_queries: list[tuple[list[Json], Sequence[type[Options]]]] = []


def described(
    json_body: type[Options] | None = None,
    examples: Mapping[str, Any] = {},
    *,
    path: Mapping[str, Any] = {},
    query: Sequence[type[Options]] = (),
    files: Sequence[str] = (),
) -> Json:
    """The arguments for a route's decorator.

    A route with options in its `query` takes a file. `files` are the types of its binary replies.
    """
    bodies: Json = {ANY_FILE: _BINARY} if query else {}
    if json_body:
        named = {name: {"value": body} for name, body in examples.items()}
        bodies = {JSON: _refer(json_body) | {"examples": named}} | bodies
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": TypeAdapter(shape).json_schema()}
        for name, shape in path.items()
    ]
    _queries.append((parameters, query))
    return {
        "responses": {200: {"content": dict.fromkeys(files, _BINARY)}} | errors(*_ERRORS),
        "openapi_extra": {
            "parameters": parameters,
            "requestBody": {"required": True, "content": bodies},
            "security": [{}, {"key": []}],
        },
    }


def errors(*statuses: int) -> dict[int | str, Json]:
    content = {problems.MEDIA_TYPE: _refer(ProblemDocument)}
    return {status: {"description": _ERRORS[status], "content": content} for status in statuses}


def _refer(model: type[BaseModel]) -> Json:
    _referred_to.append(model)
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


class DocumentedApp(FastAPI):
    def openapi(self) -> Json:
        if self.openapi_schema:
            return self.openapi_schema
        while _queries:
            parameters, query = _queries.pop()
            parameters += (each for options in query for each in _parameters(options))
        document = super().openapi()
        _, referred = models_json_schema(
            [(model, "validation") for model in _referred_to], ref_template=_REFERENCE
        )
        schemas = dict(sorted((referred["$defs"] | document["components"]["schemas"]).items()))
        for schema in schemas.values():
            for field in schema.get("properties", {}).values():
                field.pop("title", None)  # client generators would name a class after each
        document["components"] = {"schemas": schemas, "securitySchemes": {"key": _KEY}}
        return document
