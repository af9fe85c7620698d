"""What a browser loads: the page, its examples and the API's documentation. All of it is local."""

from collections.abc import Awaitable, Callable
from importlib.resources import files

from fastapi import FastAPI
from fastapi.openapi.docs import get_swagger_ui_html
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

_FRESH = {"Cache-Control": "no-cache"}  # so that an upgrade never mixes old and new scripts
_POLICY = _FRESH | {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; "
    "style-src 'self' 'unsafe-inline'; frame-src 'self' blob:"
}
_FILES = {
    "/": ("hailodds.server", "web/index.html"),
    "/favicon.ico": ("hailodds.server", "web/icon.svg"),  # browsers ask for it beside any reply
    "/examples/sounding.txt": ("hailodds_models", "example_sounding.txt"),
    "/examples/forecasts.csv": ("hailodds_models", "example_forecasts.csv"),
}


class _FreshFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_FRESH)
        return response


def _serving(package: str, name: str) -> Callable[[Request], Awaitable[Response]]:
    async def serve(_: Request) -> Response:
        return FileResponse(str(files(package) / name), headers=_POLICY)

    return serve


async def _docs(_: Request) -> Response:
    return get_swagger_ui_html(
        openapi_url="openapi.json",
        title="hailodds API",
        swagger_js_url="swagger/swagger-ui-bundle.js",
        swagger_css_url="swagger/swagger-ui.css",
        swagger_favicon_url="swagger/favicon-32x32.png",
        swagger_ui_parameters={"validatorUrl": None},
    )


def add_pages(app: FastAPI) -> None:
    for path, place in _FILES.items():
        app.add_route(path, _serving(*place), include_in_schema=False)
    app.add_route("/docs", _docs, include_in_schema=False)
    app.mount("/static", _FreshFiles(packages=[("hailodds.server", "web")]))
    app.mount("/swagger", StaticFiles(packages=[("fastapi_swagger", "resources")]))
