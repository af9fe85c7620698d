"""Telling the user how far a long job has come."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress

Advance = Callable[[], None]  # called after each step

_LOGGED_STEPS = 10


@contextmanager
def progress(task: str, steps: int) -> Iterator[Advance]:
    """A bar on standard error or, where that is a log, a line now and then once a job is slow."""
    console = Console(stderr=True, highlight=False)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        ticket = bar.add_task(task, total=steps)

        def advance() -> None:
            bar.advance(ticket)
            state = bar.tasks[0]
            due = state.completed % max(steps // _LOGGED_STEPS, 1) == 0
            if not console.is_terminal and due and (state.elapsed or 0) > 2:
                console.print(f"{task}: {state.completed:.0f} of {steps}")

        yield advance
