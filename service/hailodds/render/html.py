"""Text, tables and pictures as a self-contained page, or for a notebook. All text is escaped."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from textwrap import shorten
from typing import Any

import jinja2

from hailodds.version import __version__


@dataclass(frozen=True)
class TextTable:
    """The first cell of a row names it. A `folded` table is detail, which a page shows closed."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    folded: bool = False


@dataclass(frozen=True)
class Picture:
    title: str
    figure: Any  # from `plots.style.new_figure`
    caption: str = ""
    anchor: str = ""

    @property
    def address(self) -> str:
        svg = self.figure._repr_svg_().encode()
        return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"


@dataclass(frozen=True)
class Section:
    """Shown in the order of its fields."""

    title: str
    text: str = ""
    warnings: Sequence[str] = ()
    tables: Sequence[TextTable] = ()
    pictures: Sequence[Picture] = ()


def render_page(title: str, sections: Sequence[Section], intro: str = "") -> str:
    page = _template("page.html")
    return page.render(title=title, sections=sections, intro=intro, version=__version__)


def render_fragment(title: str, sections: Sequence[Section]) -> str:
    """For a notebook, which has styles of its own. Pictures are left out."""
    return _template("fragment.html").render(title=title, sections=sections)


def short_repr(title: str, sections: Sequence[Section]) -> str:
    """The first section's words, and the head of a table of scores."""
    first, tables = sections[0], (table for each in sections for table in each.tables)
    scores = next((table.rows for table in tables if table.header[0].lower() == "score"), [])
    parts = [f"{title}.", shorten(first.text, 300)]
    parts += (f"{name} {value};" for name, value, *_ in scores[:3])
    return f"<{' '.join(parts).rstrip(';')}>"


@cache
def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hailodds.render"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(name)
