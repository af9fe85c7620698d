"""`hailodds-train calibrate`."""

from hailodds.cli.flags import Overwrite, with_options
from hailodds_training.assessment.options import CalibrateOptions
from hailodds_training.commands.evaluate import BundleArgument
from hailodds_training.commands.shared import BundleFolder, Html, Json, TableArgument, print_report


@with_options(CalibrateOptions)
def calibrate(
    bundle: BundleArgument,
    table: TableArgument,
    options: CalibrateOptions,
    output: BundleFolder,
    json: Json = False,
    html: Html = None,
    overwrite: Overwrite = False,
) -> None:
    """Recalibrate a bundle's probabilities and sizes on your cases, as a new bundle."""
    from hailodds_training.assessment.calibration import calibrate_table

    print_report(*calibrate_table(bundle, table, options, output, html, overwrite), json)
