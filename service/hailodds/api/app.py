"""Putting the service together."""

from fastapi import FastAPI, Request
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from hailodds import __version__
from hailodds.api import forecasting, grids, information, verifying
from hailodds.api.observer import Observer
from hailodds.api.openapi import DocumentedApp
from hailodds.api.pages import add_pages
from hailodds.api.problems import explain_error, problem_response
from hailodds.api.settings import Settings
from hailodds.api.workshop import Workshop
from hailodds.core.errors import InputError
from hailodds.forecasting.catalogue import Catalogue


def create_app(settings: Settings | None = None, catalogue: Catalogue | None = None) -> Observer:
    """Load and check every bundle, and return the app that serves them."""
    settings = settings or Settings.from_environment()
    catalogue = catalogue or Catalogue.load(settings.models, settings.default_model)
    workshop = Workshop(settings, catalogue)
    app = _with_shortcut(_site(workshop))
    if origins := settings.cors_origins.replace(",", " ").split():
        app = CORSMiddleware(
            app, origins, allow_methods=["GET", "POST"], allow_headers=["*"], expose_headers=["*"]
        )
    return Observer(app, workshop)


def _site(workshop: Workshop) -> FastAPI:
    site = DocumentedApp(
        title="hailodds",
        version=__version__,
        summary="Hail-size guidance and forecast verification.",
        lifespan=workshop.running,
        exception_handlers=dict.fromkeys((InputError, HTTPException, Exception), explain_error),
        generate_unique_id_function=lambda route: route.name,
        separate_input_output_schemas=False,
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    for module in (forecasting, grids, verifying, information):
        site.include_router(module.router)
    add_pages(site)
    return site


def _with_shortcut(site: FastAPI) -> ASGIApp:
    """Skip FastAPI's middleware, routing and dependencies where a request is shortest.

    A case is then answered a third faster, and a sounding a sixth.
    """
    routes = {
        route.path: route
        for route in forecasting.router.routes
        if isinstance(route, APIRoute) and route.path in ("/predict", "/predict/sounding")
    }

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST" or scope["path"] not in routes:
            await site(scope, receive, send)
            return
        scope["route"] = route = routes[scope["path"]]
        try:
            response = await route.endpoint(Request(scope, receive))
        except (InputError, HTTPException) as error:
            response = problem_response(scope, error)
        await response(scope, receive, send)

    return app
