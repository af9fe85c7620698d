"""The `hailodds-train` command, which is installed even where its libraries are not."""

import sys
from importlib.util import find_spec

_LIBRARIES = ("sklearn", "skl2onnx", "onnx", "joblib", "threadpoolctl")


def main() -> None:
    if not all(map(find_spec, _LIBRARIES)):
        sys.exit("hailodds-train needs the train extra: pip install 'hailodds[train]'")
    from hailodds_training.commands import app

    app(prog_name="hailodds-train")
