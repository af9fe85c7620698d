"""The commands. Each imports its work only when it is run."""

import gc
from pathlib import Path
from typing import Annotated

from typer import Exit, Option, echo

from hailodds.cli.flags import new_app, reporting_errors
from hailodds.cli.grid import grid
from hailodds.cli.predict import predict
from hailodds.cli.verify import verify
from hailodds.version import __version__

app = new_app("Hail-size guidance and forecast verification.")


@app.callback(invoke_without_command=True)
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


app.command()(predict)
app.command()(grid)
app.command()(verify)
