"""`hailodds-train compare`."""

from hailodds.cli.flags import Overwrite, with_options
from hailodds.core.files import check_writable
from hailodds_training import sars
from hailodds_training.commands.shared import Html, Json, TableArgument, show
from hailodds_training.options import CompareOptions


@with_options(CompareOptions)
def compare(
    table: TableArgument,
    options: CompareOptions,
    json: Json = False,
    html: Html = None,
    overwrite: Overwrite = False,
) -> None:
    """Score families on the same folds, each paired with the best."""
    from hailodds_training.comparison import candidates, compare
    from hailodds_training.dataset import load, title_of
    from hailodds_training.fitting import check_fittable
    from hailodds_training.progress import progress
    from hailodds_training.reports.compare_report import sections
    from hailodds_training.sars.baselines import baselines
    from hailodds_training.validation import held_out

    check_writable(html, overwrite=overwrite)
    whole, options = load(table, options)
    data = whole.complete()
    check_fittable(data, options)
    folds = held_out(data, options.seed)
    in_use = baselines(whole, folds) if table == sars.NAME else {}
    steps = len(candidates(data, options)) * (len(folds) + 1) + len(in_use) + 1
    with progress("Comparing", steps) as advance:
        comparison = compare(data, options, in_use, advance)
    shown = sections(comparison, draw=bool(html))
    show(f"Comparison on {title_of(table)}", shown, comparison, json, html)
