"""The commands. Each imports its work only when it is run."""

import gc
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, echo

from hailodds.cli.flags import Overwrite, PredictFlags, new_app, reporting_errors, with_options
from hailodds.cli.grid import grid
from hailodds.cli.verify import verify
from hailodds.version import __version__

app = new_app("Hail-size guidance and forecast verification.")

AsJson = Annotated[bool, Option("--json", help="Print the reply that HTTP would give.")]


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


@app.command()
@with_options(PredictFlags)
def predict(
    files: Annotated[list[Path], Argument(help="Soundings, tables of predictors, or JSON.")],
    options: PredictFlags,
    output: Annotated[
        Path | None, Option(help="Write a .csv, .tsv, .xlsx, .parquet, .arrow or .json file.")
    ] = None,
    diagram: Annotated[
        Path | None, Option(help="Draw the sounding and its forecast in a .png or .svg file.")
    ] = None,
    json: AsJson = False,
    overwrite: Overwrite = False,
) -> None:
    """Forecast from each file. Here --model may also be a bundle's folder."""
    from hailodds.cli.predict import run_predict

    run_predict(files, options, output=output, diagram=diagram, as_json=json, overwrite=overwrite)


app.command()(grid)
app.command()(verify)
