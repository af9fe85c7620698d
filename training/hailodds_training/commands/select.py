"""`hailodds-train select`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from hailodds.cli.flags import Overwrite, with_options
from hailodds.core.files import check_writable
from hailodds_training.commands.shared import Html, Json, TableArgument, show
from hailodds_training.options import SelectOptions


@with_options(SelectOptions)
def select(
    table: TableArgument,
    options: SelectOptions,
    output: Annotated[Path | None, typer.Option(help="Write the chosen bundle here.")] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Processes; by default all cores.")
    ] = None,
    scheduler: Annotated[str | None, typer.Option(help="A Dask scheduler's address.")] = None,
    checkpoint: Annotated[
        Path, typer.Option(help="Where finished trials wait, in case the run is interrupted.")
    ] = Path(".hailodds-trials"),
    json: Json = False,
    html: Html = None,
    overwrite: Overwrite = False,
) -> None:
    """Choose a network's size and weight decay by bootstrap trials."""
    from hailodds_training.bundles import check_bundle_writable
    from hailodds_training.dataset import load, title_of
    from hailodds_training.fitting import check_fittable
    from hailodds_training.importance import importances
    from hailodds_training.progress import progress
    from hailodds_training.reports import fit_report, select_report
    from hailodds_training.selection import chosen_options, recipes_to_try, select
    from hailodds_training.stated_priors import default_priors, named_priors
    from hailodds_training.training import train, write_bundle
    from hailodds_training.trials import Runner
    from hailodds_training.validation import held_out

    if output:
        check_bundle_writable(output, overwrite=overwrite)
    check_writable(html, overwrite=overwrite)
    data, options = load(table, options)
    data = data.complete()
    check_fittable(data, options)
    for check in (default_priors, named_priors):
        check(data, options)  # a fault here must not wait until the trials have run
    recipes, runner = recipes_to_try(options), Runner(checkpoint, jobs, scheduler)
    with progress("Trials", len(recipes) * options.trials) as advance:
        trials, resumed = runner.run(data, recipes, options.trials, advance)
    selection = select(data, recipes, trials)
    notes = [*data.notes, *([f"resumed from {resumed:,} finished trials"] if resumed else [])]
    shown = select_report.sections(selection, notes, draw=bool(html))
    document = vars(selection) | {"notes": notes, "bundle": None}
    if output:
        chosen = chosen_options(selection, options)
        with progress("Folds", len(held_out(data, options.seed))) as advance:
            trained = train(data, chosen, output.resolve().name, advance)
        ranked = None
        if html:
            ranked = importances(data, trained.folds, ordered=options.ordered, seed=options.seed)
        shown += fit_report.sections(trained, replace(data, notes=()), ranked)
        document["bundle"] = fit_report.document(trained, data, ranked)
        write_bundle(trained, output, overwrite=overwrite)
    show(f"Selection on {title_of(table)}", shown, document, json, html)
    runner.forget(data, recipes, options.trials)
