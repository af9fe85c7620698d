"""`hailodds verify`: from the files on the command line to a report."""

import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from hailodds.cli.flags import reporting_errors
from hailodds.cli.terminal import printable, reading
from hailodds.core.errors import InputError
from hailodds.core.limits import local_limits
from hailodds.forecasting.catalogue import local_model
from hailodds.operations.archives.inputs import Input
from hailodds.operations.archives.scoring import verify_inputs
from hailodds.operations.verify_schemas import TableVerifyOptions
from hailodds.verification.results import Report

_STANDARD_INPUT = Path("-")


def verify_files(
    files: list[Path], against: list[Path], options: TableVerifyOptions, scheduler: str | None
) -> Report:
    paths = [*files, *against]
    if paths.count(_STANDARD_INPUT) > 1:
        raise InputError("standard input can be read only once")
    only = paths[0] if len(paths) == 1 and paths != [_STANDARD_INPUT] else None
    with reporting_errors(only), ExitStack() as stack:
        inputs = [_input(path, stack) for path in paths]
        if only and not scheduler and inputs[0].is_plain_file:
            watched = stack.enter_context(reading(inputs[0].content, progress=True))
            inputs = [Input(watched, inputs[0].name)]
        return verify_inputs(
            inputs[: len(files)],
            options,
            local_model,
            local_limits(),
            against=inputs[len(files) :],
            scheduler=scheduler,
        )


def _input(path: Path, stack: ExitStack) -> Input:
    """A pipe is copied, because a file is read more than once."""
    if path != _STANDARD_INPUT and path.is_file():
        return Input(path.absolute(), printable(str(path)))
    is_standard = path == _STANDARD_INPUT
    pipe = sys.stdin.buffer if is_standard else stack.enter_context(path.open("rb"))
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hailodds-")), "input")
    with copy.open("wb") as file:
        shutil.copyfileobj(pipe, file)
    return Input(copy, "standard input" if is_standard else str(path))
