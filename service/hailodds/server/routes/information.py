"""The routes that only tell: models, health and metrics."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.responses import PlainTextResponse

from hailodds.models.manifest import Description, NamedPriors
from hailodds.models.model import Model
from hailodds.server.openapi import errors
from hailodds.server.schemas import ModelCard, ModelList, Status
from hailodds.server.state import AppState
from hailodds.version import __version__

router = APIRouter()


async def _app_state(request: Request) -> AppState:
    state: AppState = request.scope["hailodds"]
    return state


Shared = Annotated[AppState, Depends(_app_state)]


@router.get("/health", tags=["service"])
async def health() -> Status:
    """The process is alive."""
    return Status(status="ok", version=__version__)


@router.get("/ready", tags=["service"])
async def ready() -> Status:
    """Every bundle is loaded and checked. Until then, the port is closed."""
    return Status(status="ready", version=__version__)


@router.get("/models", tags=["models"])
def list_models(state: Shared) -> ModelList:
    """The card of every model."""
    catalogue = state.catalogue
    return ModelList(default=catalogue.default, models=list(map(_card, catalogue.models.values())))


@router.get("/models/{name}", tags=["models"], responses=errors(404, 422))
def get_model(name: str, state: Shared) -> ModelCard:
    """A model's predictors, classes, priors, out-of-sample scores and credit."""
    return _card(state.catalogue.get(name))


@router.get("/metrics", tags=["service"], response_class=PlainTextResponse)
async def metrics(state: Shared) -> Response:
    """Requests, latency, cases and drift, for Prometheus."""
    text = state.metrics.exposition(state.catalogue)
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _card(model: Model) -> ModelCard:
    from hailodds.soundings.api import beyond_a_sounding
    from hailodds.soundings.predictors import PREDICTORS

    manifest, foreign = model.manifest, beyond_a_sounding(model)
    named = dict(manifest.named_priors)
    if local := manifest.local_priors:
        named["local"] = NamedPriors(shares=manifest.default_priors, source=local.source)
    described = {name: getattr(manifest, name) for name in Description.model_fields}
    return ModelCard(
        **described | {"name": model.name, "named_priors": named},
        bundle_sha256=model.sha256,
        takes_soundings=not foreign,
        prior_names=model.prior_names,
        labels={n: PREDICTORS[n].label for n in model.predictor_names if n not in foreign},
    )
