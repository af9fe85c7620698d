"""Reports and images that show themselves in a notebook."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import ParamSpec

from hailodds.errors import listing
from hailodds.render.html import Section, TextTable, render_fragment, short_repr
from hailodds.render.numbers import estimate, headlines, interval_suffix, sample_size
from hailodds.render.score_tables import all_warnings, score_tables
from hailodds.verification import api, results
from hailodds.verification.scores import SCORES

_Arguments = ParamSpec("_Arguments")


class Image(bytes):
    """The content of a PNG or SVG file."""

    def _repr_png_(self) -> bytes | None:
        return bytes(self) if self.startswith(b"\x89PNG") else None

    def _repr_svg_(self) -> str | None:
        return None if self._repr_png_() else self.decode()

    def __repr__(self) -> str:
        return f"<{'PNG' if self._repr_png_() else 'SVG'} image of {len(self):,} bytes>"

    __str__ = __repr__


class Report(results.Report):
    """The reply of /verify. Each field has a description."""

    def _sections(self) -> list[Section]:
        tables = score_tables(self)
        if names := headlines(self.scores):
            rows = [[name, estimate(self.scores[name]), SCORES[name].label] for name in names]
            header = ["Score", f"Value{interval_suffix(self)}", "Meaning"]
            tables.insert(0, TextTable("", header, rows))
        text = f"Kind {self.kind}, {sample_size(self)}."
        if self.ranking:
            text += (
                f" By {self.ranked_by}, from the best: {listing(r.system for r in self.ranking)}."
            )
        folded = (replace(table, folded=place > 0) for place, table in enumerate(tables))
        return [Section("Verification", text, all_warnings(self), list(folded))]

    def __eq__(self, other: object) -> bool:
        """pydantic's own would tell it from the same report as read from JSON."""
        return isinstance(other, results.Report) and dict(self) == dict(other)

    def __repr__(self) -> str:
        return short_repr("Verification", self._sections())

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return render_fragment("Verification", self._sections())


def _shown(function: Callable[_Arguments, results.Report]) -> Callable[_Arguments, Report]:
    @wraps(function, assigned=["__doc__", "__name__", "__qualname__"])
    def call(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> Report:
        return Report.model_construct(**dict(function(*arguments, **keywords)))

    return call


verify = _shown(api.verify)
