"""Commands whose flags are the fields of an `Options` model, and whose errors are plain lines."""

import functools
import inspect
import io
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic.fields import FieldInfo

from hailodds.errors import InputError, printable
from hailodds.options import Options, description_of, is_collection, is_switch

Command = Callable[..., None]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an output that exists.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the reply that HTTP would give.")]

BAD_INPUT = 2


class _App(typer.Typer):
    def __call__(self, *arguments: Any, **settings: Any) -> Any:
        # A redirect on Windows is in a code page that lacks some symbols and users' names.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        return super().__call__(*arguments, **settings)


def new_app(help: str) -> typer.Typer:
    return _App(
        help=help,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def print_error(error: InputError | OSError, file: Path | None) -> None:
    if isinstance(error, InputError):
        place, messages = file, list(map(str, error.problems))
    else:
        place, messages = error.filename or file, [error.strerror or str(error)]
    for message in messages:
        line = f"error: {place}: {message}" if place else f"error: {message}"
        typer.echo(printable(line), err=True)


@contextmanager
def reporting_errors(file: Path | None = None) -> Iterator[None]:
    """Print what the user can put right as a line per problem, and exit."""
    try:
        yield
    except BrokenPipeError:
        raise  # the reader, such as head, has had enough; typer exits quietly
    except (InputError, OSError) as error:
        print_error(error, file)
        raise typer.Exit(BAD_INPUT) from None


def with_options(model: type[Options]) -> Callable[[Command], Command]:
    """Give a command one flag for each field of `model`, gathered into its `options` argument."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            from hailodds.io.files import unwinding_on_sigterm

            with unwinding_on_sigterm(), reporting_errors():
                flags = {name: arguments.pop(name) for name in model.model_fields}
                command(options=model.from_pairs(_pairs(flags)), **arguments)

        own = [
            parameter.replace(kind=parameter.KEYWORD_ONLY)
            for name, parameter in inspect.signature(command, eval_str=True).parameters.items()
            if name != "options"
        ]
        parameters = [*(_flag(name, field) for name, field in model.model_fields.items()), *own]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _flag(name: str, field: FieldInfo) -> inspect.Parameter:
    flag = name.replace("_", "-")
    help_ = description_of(field)
    annotation: Any
    if is_switch(field.annotation):
        option = typer.Option(f"--{flag}/--no-{flag}" if field.default else f"--{flag}", help=help_)
        annotation = Annotated[bool | None, option]
    else:
        if not field.is_required() and field.default is not None:
            shown = field.default if isinstance(field.default, list) else [field.default]
            help_ += f"  [default: {','.join(map(str, shown))}]"
        metavar = "A,B,…" if is_collection(field.annotation) else "VALUE"
        option = typer.Option(f"--{flag}", help=help_, metavar=metavar)
        annotation = Annotated[list[str] | None, option]
    default = inspect.Parameter.empty if field.is_required() else None
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


def _pairs(flags: Mapping[str, list[str] | bool | None]) -> Iterator[tuple[str, str]]:
    return (
        (name, str(text))
        for name, given in flags.items()
        if given is not None
        for text in (given if isinstance(given, list) else [given])
    )
