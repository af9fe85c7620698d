"""The commands. Each imports its work only when it is run."""

import gc
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

from typer import Exit, Option, echo
from typer.core import TyperGroup
from typer.main import get_command

from hailodds.cli.flags import new_app, reporting_errors
from hailodds.version import __version__

_COMMANDS = ("predict", "grid", "verify")  # each a function in the module of its name


class _Commands(TyperGroup):
    """A command's flags come from its feature's options, so even they are made on demand."""

    def list_commands(self, context: Any) -> list[str]:
        return [*self.commands, *_COMMANDS]

    def get_command(self, context: Any, name: str) -> Any:
        if name not in _COMMANDS:
            return super().get_command(context, name)
        alone = new_app("")
        alone.command()(resolve_name(f"hailodds.cli.{name}:{name}"))
        return get_command(alone)


app = new_app("Hail-size guidance and forecast verification.")


@app.callback(cls=_Commands, invoke_without_command=True)
def main(version: Annotated[bool, Option("--version", help="Print the version.")] = False) -> None:
    if version:
        echo(f"hailodds {__version__}")
        raise Exit


@app.command()
def serve(
    host: Annotated[str | None, Option(help="By default 127.0.0.1.")] = None,
    port: Annotated[int | None, Option(help="By default 8000.")] = None,
    workers: Annotated[int | None, Option(help="Server processes; by default 1.")] = None,
    models: Annotated[Path | None, Option(help="A folder of further bundles to serve.")] = None,
) -> None:
    """Run the HTTP service."""
    gc.disable()  # what the imports make lasts, and collecting it adds a tenth to the start
    from hailodds.server import app as server

    gc.freeze()
    gc.enable()
    flags = {"host": host, "port": port, "workers": workers, "models": models}
    with reporting_errors():
        server.serve({name: value for name, value in flags.items() if value is not None})
