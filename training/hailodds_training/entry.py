"""The `hailodds-train` command, which is installed even where its libraries are not."""

import sys
from importlib.util import find_spec

from hailodds.core.files import unwinding_on_sigterm
from hailodds_training import LIBRARIES


def main() -> None:
    if not all(map(find_spec, LIBRARIES)):
        sys.exit("hailodds-train needs the train extra: pip install 'hailodds[train]'")
    from hailodds_training.commands import app

    with unwinding_on_sigterm():
        app(prog_name="hailodds-train")
