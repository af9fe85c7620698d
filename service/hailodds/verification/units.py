"""The units that the bootstrap draws: blocks, cases, or random groups of cases."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from hailodds.core.arrays import Floats, Integers
from hailodds.core.errors import TooLargeError
from hailodds.verification.sums import Matrix, sparse

MOST_CASE_UNITS = 5000
GROUPS = 1000
_MOST_FURTHER_SHARES = 5_000_000  # a row that counts for several cases is shared among groups

Columns = Sequence[NDArray[Any]]


@dataclass(frozen=True)
class Units:
    """In the order of their `keys`, so that draws do not depend on the order of rows or files.

    A block's key is its label. A case's is 0 and then its values, and identical cases are `copies`
    of one unit. A group's is its number and then zeros.
    """

    of: Literal["blocks", "cases"]
    keys: NDArray[Any]
    copies: Floats

    @property
    def count(self) -> int:
        return int(self.copies.sum())

    @property
    def is_pooled(self) -> bool:
        return self.of == "cases" and bool(self.keys[:, 0].any())


def of_blocks(codes: Integers, labels: Sequence[str]) -> tuple[Units, Matrix]:
    """The units, and the share of each row (a column of the matrix) that is in each."""
    present, places = np.unique(codes, return_inverse=True)
    keys, ranks = np.unique(np.array(labels, dtype=object)[present], return_inverse=True)
    return Units("blocks", keys, np.ones(len(keys))), _membership(ranks[places], len(keys))


def of_cases(columns: Columns, copies: Floats, seed: int) -> tuple[Units, Matrix]:
    return _gather([np.zeros(len(copies)), *columns], copies, seed)


def merged(parts: Sequence[Units], seed: int) -> tuple[Units, Matrix]:
    keys = np.concatenate([part.keys for part in parts])
    if parts[0].of == "blocks":
        return of_blocks(np.arange(len(keys)), keys.tolist())
    return _gather(list(keys.T), np.concatenate([part.copies for part in parts]), seed)


def _membership(units: Integers, count: int) -> Matrix:
    size = len(units)
    return sparse((np.ones(size), units, np.arange(size + 1)), shape=(count, size))


def _gather(columns: Columns, copies: Floats, seed: int) -> tuple[Units, Matrix]:
    """All cases go into groups, or none: groups that lacked some sort of case would vary more."""
    order, ranks = _rank_rows(columns)
    groups = columns[0].astype(np.intp) - 1
    is_costly = np.minimum(copies, GROUPS).sum() > len(copies) + _MOST_FURTHER_SHARES
    if groups.max() < 0 and (ranks[order[-1]] < MOST_CASE_UNITS or is_costly):
        return _distinct(columns, copies, ranks)
    if is_costly:
        raise TooLargeError(
            "these counts are too large to resample in parts; give blocks", "weights"
        )
    if copies.max() > 1:
        order = np.lexsort([copies, ranks])
    cases = order[groups[order] < 0]
    # With one seed for all chunks, their k-th cases, which are alike, would share a group.
    some = cases[:: len(cases) // GROUPS + 1]
    content = [zlib.crc32((column[some] + 0.0).tobytes()) for column in (*columns, copies)]
    generator = np.random.default_rng([seed, len(cases), *content])

    few, many = cases[copies[cases] <= GROUPS], cases[copies[cases] > GROUPS]
    singly, grouped = np.repeat(few, copies[few].astype(np.intp)), np.flatnonzero(groups >= 0)
    dealt = generator.multinomial(copies[many].astype(np.int64), np.full(GROUPS, 1 / GROUPS))
    row, group = np.nonzero(dealt)
    rows = np.concatenate([grouped, singly, many[row]])
    places = np.concatenate([groups[grouped], generator.integers(GROUPS, size=len(singly)), group])
    counts = np.append(np.ones(len(grouped) + len(singly)), dealt[row, group])

    is_filled = np.bincount(places) > 0
    keys = np.zeros((is_filled.sum(), len(columns)))
    keys[:, 0] = np.flatnonzero(is_filled) + 1
    entries = (counts / copies[rows], (is_filled.cumsum()[places] - 1, rows))
    return Units("cases", keys, np.ones(len(keys))), sparse(entries, shape=(len(keys), len(copies)))


def _distinct(columns: Columns, copies: Floats, ranks: Integers) -> tuple[Units, Matrix]:
    totals = np.bincount(ranks, copies).astype(np.float64)
    examples = np.empty(len(totals), dtype=np.intp)
    examples[ranks] = np.arange(len(ranks))
    keys = np.column_stack([column[examples] for column in columns])
    return Units("cases", keys, totals), _membership(ranks, len(totals))


def _rank_rows(columns: Columns) -> tuple[Integers, Integers]:
    """The order of np.lexsort, and each row's place among the distinct rows.

    Only the rows that tie in the last column need the others to be sorted.
    """
    order = columns[-1].argsort()
    starts = np.append(True, np.diff(columns[-1][order]) != 0)
    tied = np.flatnonzero(~(starts & np.append(starts[1:], True)))
    values = [column[order[tied]] for column in columns]
    within = np.lexsort(values)
    order[tied] = order[tied][within]
    for column in values:
        after, before = column[within[1:]], column[within[:-1]]
        starts[tied[1:]] |= (after != before) & ~(np.isnan(after) & np.isnan(before))
    ranks = np.empty(len(order), dtype=np.intp)
    ranks[order] = starts.cumsum() - 1
    return order, ranks
