"""A sounding and its forecast as one image."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from hailodds.core.extras import require_extra
from hailodds.core.limits import Limits
from hailodds.forecasting.catalogue import FindModel
from hailodds.operations.predict import Forecaster
from hailodds.operations.predict_sounding import forecast_soundings
from hailodds.operations.sounding_input import read_request
from hailodds.operations.sounding_schemas import SoundingDiagramOptions
from hailodds.reports.names import ImageFormat
from hailodds.soundings.analysis import analyse


class Drawn(NamedTuple):
    image: bytes
    forecaster: Forecaster


def draw_sounding(
    content: bytes,
    options: SoundingDiagramOptions,
    find_model: FindModel,
    limits: Limits,
    *,
    image_format: ImageFormat,
    is_json: bool = False,
) -> Drawn:
    """Of several profiles, draw the one that `options` names, or else the one of largest hail."""
    require_extra("grid", "drawing a sounding", "metpy")
    soundings, options = read_request(content, options, limits, is_json=is_json)
    # Only now, so that a bad file is refused before the seconds that MetPy takes to import.
    from hailodds.reports.drawing import figure_bytes
    from hailodds.reports.sounding_briefing import CURVE_MM, Briefing, briefing_figure

    model = find_model(options.model)
    needed = {"exceed_mm": CURVE_MM if model.size_fields else None, "explain": False}
    forecaster = Forecaster(model, options.model_copy(update=needed), limits)
    forecasts: list[Any] = forecast_soundings(soundings, forecaster, limits)["forecasts"]
    chosen = max(range(len(forecasts)), key=lambda index: _threat(forecasts[index]))
    forecast = forecasts[chosen]
    analysis = analyse(soundings[chosen], limits, options.surface)
    briefing = Briefing(
        analysis,
        forecast,
        model.manifest.edges,
        model.manifest.conditional_on,
        source=f"hailodds, model {model.name}. Priors: {forecaster.priors.source}",
        is_what_if=bool(options.surface),
        chosen_from=len(forecasts),
    )
    return Drawn(figure_bytes(briefing_figure(briefing, options.display), image_format), forecaster)


def _threat(forecast: Mapping[str, Any]) -> tuple[bool, float, float]:
    """Profiles that support a storm come first, by hail size; the others go by CAPE."""
    if forecast["predictors"] is None:
        return False, 0, -1
    storms = forecast["status"] == "ok"
    size_mm = (forecast.get("expected_size_mm") or 0) if storms else 0
    return storms, size_mm, forecast["predictors"].get("mucape", 0)
