"""A request's data: as the caller gave it, and once its kind has read it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from hailodds.core.arrays import Labels
from hailodds.core.errors import InputError, TooLargeError, quote
from hailodds.core.limits import Limits
from hailodds.verification.cases import FORECASTS, Cases, Design, system_field
from hailodds.verification.columns import MAX_LABEL_CHARACTERS, ColumnReader
from hailodds.verification.labels import joined
from hailodds.verification.lists import check_length, length_of
from hailodds.verification.results import Sources

MAX_SYSTEMS = 50


@dataclass(frozen=True, kw_only=True)
class Data:
    """The arrays of a request, as the caller gave them."""

    forecasts: Any = None
    systems: Any = None
    observations: Any = None
    counts: Any = None
    weights: Any = None
    mask: Any = None
    reference: Any = None
    by: Any = None
    blocks: Any = None
    sources: Sources = field(default_factory=Sources)
    all_labels: Sequence[str] | None = None  # of every chunk, where labels name the classes

    def forecasts_by_field(self) -> dict[str, Any]:
        if self.systems is None:
            return {FORECASTS: self.forecasts}
        if self.forecasts is not None:
            raise InputError("give forecasts or systems, not both", "systems")
        if not isinstance(self.systems, Mapping) or not self.systems:
            raise InputError("must map each system's name to its forecasts", "systems")
        if len(self.systems) > MAX_SYSTEMS:
            raise TooLargeError(f"has {len(self.systems):,}; the limit is {MAX_SYSTEMS}", "systems")
        for name in self.systems:
            if not (isinstance(name, str) and 0 < len(name) <= MAX_LABEL_CHARACTERS):
                rule = f"a name is text of 1 to {MAX_LABEL_CHARACTERS} characters"
                raise InputError(f"{quote(name)} cannot name a system: {rule}", "systems")
        return {system_field(name): forecasts for name, forecasts in self.systems.items()}

    def common_length(self, limits: Limits) -> int:
        forecasts = self.forecasts_by_field()
        first = next(iter(forecasts))
        size = length_of(forecasts[first], first)
        limits.check("max_cases", size, "cases")
        columns = [*forecasts.items(), ("observations", self.observations)]
        for name in ("weights", "by", "blocks"):
            if (raw := getattr(self, name)) is not None:
                columns += [(name, part) for part in _parts(raw, name)]
        for name, raw in columns:
            check_length(raw, name, size, first)
        if not size:
            raise InputError("there are no cases", first)
        return size


class Classes(NamedTuple):
    names: list[str] | None
    order_is_known: bool = True


class Request(NamedTuple):
    """A request once read. `cases` still holds the rows that have a missing value."""

    cases: Cases
    classes: Classes
    weights_of: Literal["cases", "cells"] | None
    reference_is_fixed: bool = False
    strata: Mapping[str, list[str]] | None = None  # in the order of their codes, with their parts
    blocks: Sequence[str] = ()


def _parts(raw: Any, field: str) -> list[Any]:
    """The columns of a field that may have several."""
    return list(raw.values()) if isinstance(raw, Mapping) and raw and field != "weights" else [raw]


def read_design(
    data: Data, reader: ColumnReader, size: int, limits: Limits
) -> tuple[Design, dict[str, list[str]] | None, list[str]]:
    """The design, the strata and the names of the blocks."""

    def labels(field: str) -> tuple[Labels, dict[str, list[str]]]:
        columns = [reader.labels(part, field) for part in _parts(getattr(data, field), field)]
        if len(columns) > 1:
            return joined(columns)
        return columns[0], {name: [name] for name in columns[0].names if field == "by"}

    strata, parts = (None, None) if data.by is None else labels("by")
    limits.check("max_strata", len(parts or ()), "strata")
    weights = np.ones(size) if data.weights is None else reader.weights(data.weights)
    blocks = None if data.blocks is None else labels("blocks")[0]
    design = Design(
        weights=weights,
        strata=strata.codes if strata else None,
        blocks=blocks.codes if blocks else None,
    )
    return design, parts, blocks.names if blocks else []
