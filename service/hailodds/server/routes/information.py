"""The routes that only tell: models, health and metrics."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import BaseModel, Field
from starlette.responses import PlainTextResponse

from hailodds.models.explain import public_example
from hailodds.models.manifest import Description, NamedPriors
from hailodds.models.model import Model
from hailodds.server.errors import UnavailableError
from hailodds.server.openapi import errors
from hailodds.server.pools import WorkerCounts
from hailodds.server.state import AppState
from hailodds.soundings.api import beyond_a_sounding
from hailodds.soundings.predictors import DEFINITIONS
from hailodds.version import __version__

router = APIRouter()


class ModelCard(Description):
    """What a bundle says of itself, under the name by which the service offers it.

    The shares of the named priors `local` are those of a case that has no place.
    """

    bundle_sha256: str = Field(description="The SHA-256 of manifest.json, as in each forecast.")
    takes_soundings: bool = Field(description="Whether a sounding gives all of its predictors.")
    prior_names: list[str] = Field(description="Every name that `priors` takes.")
    labels: dict[str, str] = Field(description="Short names of the predictors that we know.")


class ModelList(BaseModel):
    default: str = Field(description="The model that a request gets if it names none.")
    models: list[ModelCard]


class Status(BaseModel):
    status: str
    version: str


class Readiness(Status):
    worker_processes: WorkerCounts
    max_grid_bytes: int = Field(description="The largest model file that may be sent.")


async def _app_state(request: Request) -> AppState:
    state: AppState = request.scope["hailodds"]
    return state


State = Annotated[AppState, Depends(_app_state)]


@router.get("/health", tags=["service"])
async def health() -> Status:
    """The process is alive."""
    return Status(status="ok", version=__version__)


@router.get("/ready", tags=["service"], responses=errors(503))
async def ready(state: State) -> Readiness:
    """Every bundle is loaded and checked, and worker processes can be started."""
    if state.workers.fault:
        raise UnavailableError(state.workers.fault)
    return Readiness(
        status="ready",
        version=__version__,
        worker_processes=state.workers.counts(),
        max_grid_bytes=state.settings.max_grid_bytes,
    )


@router.get("/models", tags=["models"])
def list_models(state: State) -> ModelList:
    """The card of every model."""
    catalogue = state.catalogue
    return ModelList(default=catalogue.default, models=list(map(_card, catalogue.models.values())))


@router.get("/models/{name}", tags=["models"], responses=errors(404, 422))
def get_model(name: str, state: State) -> ModelCard:
    """A model's predictors, classes, priors, out-of-sample scores and credit."""
    return _card(state.catalogue.get(name))


@router.get("/metrics", tags=["service"], response_class=PlainTextResponse)
async def metrics(state: State) -> Response:
    """Requests, latency, cases and drift, for Prometheus."""
    text = state.metrics.exposition(state.catalogue)
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _card(model: Model) -> ModelCard:
    manifest, foreign = model.manifest, beyond_a_sounding(model)
    named = dict(manifest.named_priors)
    if local := manifest.local_priors:
        named["local"] = NamedPriors(shares=manifest.default_priors, source=local.source)
    described = {name: getattr(manifest, name) for name in Description.model_fields}
    return ModelCard(
        **described
        | {"name": model.name, "named_priors": named, "example": public_example(manifest)},
        bundle_sha256=model.sha256,
        takes_soundings=not foreign,
        prior_names=model.prior_names,
        labels={n: DEFINITIONS[n].label for n in model.predictor_names if n not in foreign},
    )
