"""Writing openapi.json and docs/reference/ from the code. `make reference` runs this."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import typer
from fastapi.testclient import TestClient

from hailodds.cli.main import app as hailodds_command
from hailodds.limits import local_limits
from hailodds.plots.diagrams import DIAGRAMS
from hailodds.server.app import create_app
from hailodds.server.settings import Settings
from hailodds.verification.scores import FAMILIES
from hailodds.verification.scores.base import Family, ScoreDefinition
from hailodds.verification.scores.event import ECONOMIC_VALUE
from hailodds_training.cli import app as training_command

ROOT = Path(__file__).resolve().parents[1]
Schema = dict[str, Any]
Row = tuple[str, str, str]


def files() -> dict[Path, str]:
    """Each generated file, and what it should hold."""
    openapi = TestClient(create_app()).get("/openapi.json").json()
    pages = {
        "routes": _routes(openapi),
        "options": _options(),
        "settings": _settings(),
        "scores": _scores(),
    }
    notice = "<!-- `make reference` writes this page from the code. -->"
    return {
        ROOT / "openapi.json": json.dumps(openapi, indent=1) + "\n",
        **{
            ROOT / f"docs/reference/{name}.md": "\n\n".join([notice, *filter(None, parts)]) + "\n"
            for name, parts in pages.items()
        },
    }


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    cells = ([" ".join(cell.split()).replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def _routes(openapi: Schema) -> Iterator[str]:
    listed: dict[Row, str] = {}
    yield "# Routes"
    yield "Each route, and then the JSON objects. [The API](../api.md) has what all routes share."
    for path, methods in openapi["paths"].items():
        for method, route in methods.items():
            yield f"## {method.upper()} {path}"
            yield f"{route['summary']}. {route.get('description', '')}".strip()
            if "requestBody" in route:
                yield f"Takes {_media(route['requestBody']['content'])}."
            yield f"Gives {_media(route['responses']['200']['content'])}."
            if parameters := route.get("parameters"):
                rows = [_field(each["name"], each["schema"] | each) for each in parameters]
                yield from _new_rows(f"{method.upper()} {path}", rows, listed)
    yield "## Objects"
    for name, schema in openapi["components"]["schemas"].items():
        yield f"### {name}"
        yield schema.get("description", "")
        if "properties" in schema:
            rows = [_field(*each) for each in schema["properties"].items()]
            yield from _new_rows(name, rows, listed)
        else:
            yield f"One of {_type(schema)}."


def _new_rows(heading: str, rows: list[Row], listed: dict[Row, str]) -> Iterator[str]:
    """A table of the fields, but only the names of those that an earlier heading has."""
    if new := [row for row in rows if row not in listed]:
        yield _table(("Name", "Type", "Meaning"), new)
    for earlier in dict.fromkeys(listed[row] for row in rows if row in listed):
        names = ", ".join(row[0] for row in rows if listed.get(row) == earlier)
        anchor = earlier.lower().replace("/", "").replace(" ", "-")
        yield f"As in [{earlier}](#{anchor}): {names}."
    listed |= dict.fromkeys(new, heading)


def _media(content: dict[str, Schema]) -> str:
    return ", ".join(
        _type(each["schema"]) if "$ref" in each.get("schema", {}) else f"`{media_type}`"
        for media_type, each in content.items()
    )


def _field(name: str, schema: Schema) -> Row:
    meaning = schema.get("description", "")
    if schema.get("default") is not None:
        meaning += f" By default {json.dumps(schema['default'])}."
    return f"`{name}`", _type(schema), meaning


def _type(schema: Schema) -> str:
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return f"[{name}](#{name.lower()})"
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(dict.fromkeys(map(_type, choices)))
    if "enum" in schema or "const" in schema:
        return ", ".join(f"`{each}`" for each in schema.get("enum") or [schema["const"]])
    if schema.get("items"):
        return f"list of ({_type(schema['items'])})"
    if isinstance(schema.get("additionalProperties"), dict):
        return f"names to ({_type(schema['additionalProperties'])})"
    return str(schema.get("type", "any"))


def _options() -> Iterator[str]:
    yield "# Commands and options"
    yield (
        "An option has one name everywhere: the flag `--exceed-mm` is `exceed_mm` in JSON, in a "
        "query and in Python. [Routes](routes.md) has the fields of requests and replies."
    )
    for program, app in (("hailodds", hailodds_command), ("hailodds-train", training_command)):
        group: Any = typer.main.get_command(app)
        context = typer.Context(group)
        for name in group.list_commands(context):
            command = group.get_command(context, name)
            yield f"## {program} {name}"
            yield command.help
            rows = (
                (", ".join(f"`{flag}`" for flag in each.opts + each.secondary_opts), each.help)
                for each in command.params
                if each.help
            )
            yield _table(("Argument or flag", "Meaning"), rows)


def _settings() -> Iterator[str]:
    def row(name: str) -> Row:
        field = Settings.model_fields[name]
        shown = str(field.default).lower()
        return f"`HAILODDS_{name.upper()}`", shown or "none", field.description or ""

    local = local_limits().model_dump()
    yield "# Settings"
    yield "Each is an environment variable. The first four are also flags of `hailodds serve`."
    names = [name for name in Settings.model_fields if name not in local]
    yield _table(("Variable", "Default", "Meaning"), map(row, names))
    yield "## Limits"
    yield "A request past one of these gets 413 or 422, with the limit's name."
    yield _table(
        ("Variable", "Default", "Bounds", "Applies to"),
        ((*row(name), "HTTP" if local[name] == sys.maxsize else "all") for name in local),
    )


def _scores() -> Iterator[str]:
    yield "# Scores"
    yield (
        "Every score that a [verification](../verification.md) returns, and then its "
        "[diagrams](#diagrams). Means and counts are weighted if there are `weights`. A score "
        "that would divide by 0 or be infinite is null, and `undefined` says why."
    )
    value = Family(
        "Relative economic value", "In each event's `economic_value`.", (ECONOMIC_VALUE,)
    )
    header = ("Score", "Meaning", "Formula", "Range", "Perfect", "Better", "Synonyms", "Null if")
    # An event's scores come first, because the others are written in their symbols.
    for family in sorted([*FAMILIES, value], key=lambda each: "event's `scores`" not in each.notes):
        yield f"## {family.title}"
        yield family.notes
        yield _table(header, map(_score, family.scores))
    yield "## Diagrams"
    for name, diagram in DIAGRAMS.items():
        yield f"**{diagram.title}** (`{name}`) needs {diagram.need.words}. {diagram.reading}"


def _score(score: ScoreDefinition) -> tuple[str, ...]:
    return (
        f"`{score.name}`",
        f"{score.label}. {score.meaning}",
        score.formula,
        score.range,
        score.perfect or "–",
        score.better or "–",
        score.synonyms,
        "; or ".join(reason.words for reason in score.undefined) or "–",
    )


if __name__ == "__main__":
    for file, text in files().items():
        file.write_text(text, encoding="utf-8")
