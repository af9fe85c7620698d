"""The key that identifies a case, the same however a file spells its times and numbers."""

import re
from collections.abc import Sequence
from functools import lru_cache

import polars as pl

from hailodds.core.times import utc_time
from hailodds.tables.table import Table

_JOINER = "\x1f"
_TIME = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d|(19|20)\d{6}(T\d+|(\d\d){0,3})Z?$")
_NUMBER = re.compile(r"(-?)\+?0*(\d+)(?:\.(\d*?)0*)?")


def keys_of(table: Table, names: Sequence[str], *, gaps_count: bool) -> pl.Series:
    """A key for each row. An empty cell makes it null, unless `gaps_count` as a value."""
    parts = []
    for name in names:
        codes, labels = table.labels([name], literal=True)
        spelled = pl.Series([*map(_canonical, labels), "" if gaps_count else None], dtype=pl.String)
        parts.append(spelled.gather(codes))
    return pl.select(pl.concat_str(parts, separator=_JOINER)).to_series()


@lru_cache(maxsize=2**16)  # each file of a season repeats its stations
def _canonical(label: str) -> str:
    if _TIME.match(label) and (time := utc_time(label)):
        return time.replace(tzinfo=None).isoformat(" ").removesuffix(" 00:00:00")
    if number := _NUMBER.fullmatch(label):  # station 03772 is 3772, and lead 6.0 is 6
        return f"{number[1]}{number[2]}.{number[3] or ''}".removesuffix(".")
    return label.casefold()


def readable(key: str) -> str:
    return key.replace(_JOINER, " ")
