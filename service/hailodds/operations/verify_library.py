"""The Python functions of verification. They take the options of /verify as keyword arguments."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hailodds.core.errors import InputError
from hailodds.core.limits import local_limits
from hailodds.forecasting.catalogue import local_model
from hailodds.operations.verify import with_model_classes
from hailodds.operations.verify_schemas import TableVerifyOptions
from hailodds.verification.kinds import KINDS, Data
from hailodds.verification.options import KindName, VerifyOptions
from hailodds.verification.report import build_report
from hailodds.verification.results import Report

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

    from hailodds.operations.archives.inputs import Input

_LISTS_OF_NAMES = ("forecasts", "systems", "observations", "reference", "by", "blocks", "on")


def verify(
    *,
    kind: KindName,
    forecasts: Any = None,
    observations: Any = None,
    counts: Any = None,
    weights: Any = None,
    reference: Any = None,
    by: Any = None,
    blocks: Any = None,
    systems: Any = None,
    mask: Any = None,
    data: Any = None,
    against: Any = None,
    **options: Any,
) -> Report:
    """Score forecasts against observations, with bootstrap intervals, as POST /verify does.

    `kind` says what `forecasts` and `observations` are; kind table takes `counts` (rows observed).
    `systems` maps names to rival forecasts. `weights`, `by` (strata) and `blocks` (cases resampled
    together) have one entry per case. `reference` is a second forecast, or one fixed climatology.
    These may be lists, arrays, series or frames, matched by position, with None or NaN for missing
    values. Fields in xarray are matched by their dimensions and coordinates.

    With `data`, a pandas or polars frame, an xarray dataset, a file's path or a list of those, they
    name its columns instead. `against` then holds any separate observations, joined with `on`.

    docs/verification.md gives the other options, such as `classes`, `edges`, `threshold` and
    `resamples`. The result is a pydantic model. Bad input raises `InputError`.

    >>> report = verify(kind="binary", forecasts=[0.1, 0.8], observations=[0, 1])
    >>> round(report.events["event"].scores["brier"].value, 3)
    0.025
    """
    fields = {
        **{"forecasts": forecasts, "systems": systems, "observations": observations},
        **{"counts": counts, "weights": weights, "reference": reference, "mask": mask},
        **{"by": by, "blocks": blocks},
    }
    fields = {name: value for name, value in fields.items() if value is not None}
    options["kind"] = kind
    if isinstance(options.get("model"), PathLike):
        options["model"] = str(options["model"])
    if data is not None:
        return _verify_columns(data, against, fields | options)
    if against is not None or isinstance(observations, str):
        raise InputError("is required, to hold the columns that are named", "data")
    chosen = with_model_classes(VerifyOptions.from_values(options), local_model)
    if KINDS[chosen.kind].takes(chosen).forecasts == "grid" and _has_labelled_arrays(fields):
        from hailodds.operations.archives.grids import aligned_fields

        fields = aligned_fields(fields)
    return build_report(Data(**fields), chosen, local_limits())


def _has_labelled_arrays(fields: dict[str, Any]) -> bool:
    systems = fields["systems"].values() if isinstance(fields.get("systems"), Mapping) else ()
    return any(hasattr(each, "coords") for each in (fields.get("forecasts"), *systems))


def _verify_columns(data: Any, against: Any, options: dict[str, Any]) -> Report:
    from hailodds.operations.archives.scoring import verify_inputs

    scheduler = options.pop("scheduler", None)
    for name in options.keys() & _LISTS_OF_NAMES:
        options[name] = _names(options[name], name)
    chosen = TableVerifyOptions.from_values(options)
    inputs = _inputs(data, "data")
    observed = [] if against is None else _inputs(against, "against")
    return verify_inputs(
        inputs, chosen, local_model, local_limits(), against=observed, scheduler=scheduler
    )


def _names(given: Any, option: str) -> list[str] | None:
    """One name or several; for a fixed reference, also its numbers."""
    if given is None:
        return None
    if isinstance(given, Mapping) and option == "reference":
        return [f"{name}:{share}" for name, share in given.items()]
    if isinstance(given, str | int | float):
        return [str(given)]
    is_index = hasattr(given, "get_loc")  # as frame.columns is
    if not (is_index or isinstance(given, list | tuple | range)):
        raise InputError("must name a column of data, or a list of them", option)
    return list(map(str, given))


def _inputs(given: Any, argument: str) -> list["Input"]:
    from hailodds.operations.archives.inputs import Input

    several = isinstance(given, list | tuple)
    if several and not given:
        raise InputError("is an empty list", argument)
    return [
        Input(Path(each), str(each))
        if isinstance(each, str | PathLike)
        else Input(each, f"{argument}[{place}]" if several else argument)
        for place, each in enumerate(given if several else [given])
    ]


def scores_table(report: Report | Mapping[str, Any]) -> "pl.DataFrame":
    """A report's scores as a polars frame, with a row for each system, stratum, event and score.

    The report may be the JSON reply of /verify. For pandas:
    `pandas.DataFrame(scores_table(report).to_dicts())`.
    """
    import polars as pl

    from hailodds.verification.tidy import COLUMNS, tidy_scores

    return pl.DataFrame(tidy_scores(Report.model_validate(report)), schema=COLUMNS)


def diagram(report: Report | Mapping[str, Any], name: str, **options: Any) -> "Figure":
    """Draw one of a report's diagrams as a matplotlib figure; `savefig` writes PDF, SVG or PNG.

    The options are `width` and `height` in inches, `title` and, for the diagram strata, `score`.
    """
    from hailodds.operations.verify_output import diagram_named
    from hailodds.reports.diagrams import draw_diagram
    from hailodds.reports.names import FigureOptions

    look = FigureOptions.from_values(options)
    return draw_diagram(diagram_named(name), Report.model_validate(report), look)
