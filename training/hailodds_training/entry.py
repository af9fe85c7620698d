"""The `hailodds-train` command, which is installed even where its libraries are not."""

import sys

from hailodds.errors import MissingExtraError, require_extra
from hailodds.io.files import unwinding_on_sigterm


def main() -> None:
    try:
        require_extra("train", "hailodds-train")
    except MissingExtraError as error:
        sys.exit(str(error))
    from hailodds_training.cli import app

    with unwinding_on_sigterm():
        app(prog_name="hailodds-train")
