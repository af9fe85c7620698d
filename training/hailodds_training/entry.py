"""The `hailodds-train` command, which is installed even where its libraries are not."""

import sys

from hailodds.core.extras import MissingExtraError, require_extra
from hailodds.core.files import unwinding_on_sigterm
from hailodds_training import LIBRARIES


def main() -> None:
    try:
        require_extra("train", "hailodds-train", *LIBRARIES)
    except MissingExtraError as error:
        sys.exit(str(error))
    from hailodds_training.commands import app

    with unwinding_on_sigterm():
        app(prog_name="hailodds-train")
