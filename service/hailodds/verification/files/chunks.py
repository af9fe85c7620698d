"""Scoring chunks, here or on a Dask cluster, and merging them as they come."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from hailodds.cluster import connected
from hailodds.errors import InputError, count_of
from hailodds.limits import Limits
from hailodds.verification.engine import Statistics, finish, merge
from hailodds.verification.results import Report

_MERGED_AT_ONCE = 4
_NOTES_KEPT = 20


class Chunk(NamedTuple):
    statistics: Statistics
    notes: list[str]


Task = Callable[[], Chunk]


class InputNotes:
    """The first few of any number of notes."""

    def __init__(self) -> None:
        self._kept: dict[str, None] = {}
        self._others = 0

    def add(self, notes: Iterable[str]) -> None:
        for note in notes:
            if len(self._kept) < _NOTES_KEPT:
                self._kept[note] = None
            else:
                self._others += note not in self._kept

    def listed(self) -> list[str]:
        rest = f"and {count_of(self._others, 'more note')} on the input"
        return [*self._kept, *[rest] * bool(self._others)]


def report_of(
    tasks: Iterable[Task], notes: InputNotes, limits: Limits, scheduler: str | None
) -> Report:
    """Merge in the tasks' order, so that a cluster gives the same digits as one process."""
    chunks = (task() for task in tasks) if scheduler is None else _on_cluster(tasks, scheduler)
    held: list[Statistics] = []
    for statistics, found in chunks:
        notes.add(found)
        held.append(statistics)
        if len(held) > _MERGED_AT_ONCE:
            held = [merge(*held)]
    try:
        if not held:
            raise InputError("there is nothing to score")
        report = finish(merge(*held) if len(held) > 1 else held[0], limits)
    except InputError as error:  # the notes may well hold the reason
        causes = InputError("; ".join(notes.listed())).problems if notes.listed() else []
        raise type(error)([*error.problems, *causes]) from None
    report.warnings.extend(notes.listed())
    return report


def _on_cluster(tasks: Iterable[Task], address: str) -> Iterator[Chunk]:
    with connected(address) as client:
        futures = (client.submit(task, pure=False) for task in tasks)
        # Only so many run ahead, or their results would pile up.
        running = deque(islice(futures, 2 * max(sum(client.nthreads().values()), 1)))
        while running:
            yield running.popleft().result()
            running.extend(islice(futures, 1))
