"""One self-contained HTML page of text, tables and pictures. Every string is escaped."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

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
    svg: bytes
    caption: str = ""
    anchor: str = ""

    @property
    def address(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg).decode()}"


@dataclass(frozen=True)
class Section:
    """Shown in the order of its fields."""

    title: str
    text: str = ""
    warnings: Sequence[str] = ()
    tables: Sequence[TextTable] = ()
    pictures: Sequence[Picture] = ()


def render_page(title: str, sections: Sequence[Section], intro: str = "") -> str:
    return _template().render(title=title, sections=sections, intro=intro, version=__version__)


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hailodds.render"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html")
