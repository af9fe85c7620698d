"""Every error as an RFC 9457 problem document, and the one table of their statuses."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus

import msgspec
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Scope

from hailodds.errors import InputError, MissingExtraError, NotFoundError, Problem, TooLargeError
from hailodds.io.json import MalformedJsonError
from hailodds.server.calls import NotAcceptableError

MEDIA_TYPE = "application/problem+json"

_STATUSES: dict[type[InputError], int] = {
    MalformedJsonError: 400,
    NotFoundError: 404,
    NotAcceptableError: 406,
    TooLargeError: 413,
    MissingExtraError: 501,
    InputError: 422,
}


class UnavailableError(HTTPException):
    """The request is sound, and may succeed later."""

    def __init__(self, cause: str) -> None:
        super().__init__(503, cause, {"Retry-After": "2"})


class InputProblem(BaseModel):
    """One fault in the request, and where it is."""

    message: str
    field: str | None = Field(description="The option, predictor or column.")
    index: int | None = Field(description="The case or row, counted from 0.")
    id: str | None = Field(description="The case's id.")
    line: int | None = Field(description="The line of the file, counted from 1.")


class ProblemDocument(BaseModel):
    """An error, as RFC 9457 lays it out."""

    type: str
    title: str
    status: int
    detail: str
    request_id: str = Field(description="As in the X-Request-ID header and the service's log.")
    errors: list[InputProblem] = Field(description="The first 20 faults at most.")


def problem_response(scope: Scope, error: Exception) -> Response:
    problems: Sequence[Problem] = ()
    headers: Mapping[str, str] | None = None
    if isinstance(error, InputError):
        status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
        detail, problems = str(error), error.problems
        headers = {"Vary": "Accept"} if status == 406 else None
    elif isinstance(error, HTTPException):
        status, detail, headers = error.status_code, error.detail, error.headers
    else:
        status, detail = 500, "the service failed; its log has the cause under this request's id"
    document = {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "detail": detail,
        "request_id": scope["request_id"],
        "errors": problems,
    }
    return Response(msgspec.json.encode(document), status, headers, MEDIA_TYPE)


async def explain_error(request: Request, error: Exception) -> Response:
    return problem_response(request.scope, error)
