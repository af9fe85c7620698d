"""The keys on which rows are joined, spelled alike however each file writes them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, date, timedelta
from functools import lru_cache
from itertools import permutations

import numpy as np
import polars as pl

from hailodds.io.table import Table, as_text, plain_heading
from hailodds.io.table_times import (
    date_orders,
    first_cell,
    holds_dates,
    parse_times,
    read_times,
    refuse_ambiguous,
    zone_heading,
)
from hailodds.times import Orders, is_clock, parse_clock, parse_time
from hailodds.verification.files.columns import has
from hailodds.verification.files.sources import Input, Job

_JOINER = "\x1f"
_BARE_HOUR = r"^([01]?\d|2[0-4])(\.0)?$"
_NUMBER = re.compile(r"(-?)\+?0*(\d+)(?:\.(\d*?)0*)?")


def keys_of(
    table: Table,
    names: Sequence[str],
    orders: Mapping[str, Orders],
    hours: Sequence[str],
    *,
    gaps_count: bool,
) -> pl.Series:
    """A key for each row. An empty cell makes it null, unless `gaps_count` as a value."""
    for column in table.columns(hours):
        clocks = as_text(column).str.replace(_BARE_HOUR, "${1}:00").alias(column.name)
        table = replace(table, frame=table.frame.with_columns(clocks))
    own = _open_orders(table, list(orders))
    settled = {table.columns([n])[0].name: each & orders[n] or each for n, each in own.items()}
    table = _in_utc(replace(table, date_orders=settled), names)
    parts = []
    for name in names:
        codes, labels = table.labels([name], literal=True)
        known = {}
        if holds_dates(table, name) or any(map(parse_time, labels[:1])):
            cells, times = parse_times(table, name)
            refuse_ambiguous(table, name, cells, times)
            known = {cell: _time_key(t) for cell, t in zip(cells.names, times, strict=True) if t}
        spelled = [known.get(label) or _canonical(label, name) for label in labels]
        parts.append(
            pl.Series([*spelled, "" if gaps_count else None], dtype=pl.String).gather(codes)
        )
    return pl.select(pl.concat_str(parts, separator=_JOINER)).to_series()


def readable(key: str) -> str:
    return key.replace(_JOINER, " ")


def _time_key(time: date) -> str:
    return str(time).removesuffix("+00:00").removesuffix(" 00:00:00")


@lru_cache(maxsize=2**16)  # each file of a season repeats its stations
def _canonical(label: str, heading: str) -> str:
    if number := _NUMBER.fullmatch(label):  # station 03772 is 3772, and lead 6.0 is 6
        return f"{number[1]}{number[2]}.{number[3] or ''}".removesuffix(".")
    if is_clock(label) and (clock := parse_clock(label)) and clock[1] in (None, UTC):
        hour, minute = divmod(clock[0] / timedelta(minutes=1), 60)  # 3:00 is 0300, or hour 3
        number_ = hour + minute / 60 if plain_heading(heading) == "hour" else 100 * hour + minute
        return f"{number_:.7g}"
    return label.casefold()


def _in_utc(table: Table, names: Sequence[str]) -> Table:
    """Apply the zones of a clock, or a column of zones that is no part of the key, to its times."""
    zone = zone_heading(table)
    firsts = zip(names, map(first_cell, table.columns(names)), strict=True)
    zoned = [n for n, cell in firsts if is_clock(cell) and (at := parse_clock(cell)) and at[1]]
    if not zoned and (not zone or has(names, zone)):
        return table
    dates = [name for name in names if holds_dates(table, name)]
    clock = next((n for n in names if has(["time", "hour", *zoned], n) and n not in dates), None)
    texts = {}
    if clock and len(dates) == 1:
        time = clock if has(["time", *zoned], clock) else None
        utc = np.datetime_as_string(read_times(table, date=dates[0], time=time).utc)
        whole = pl.Series(utc).replace("NaT", None)
        texts = {dates.pop(): whole.str.head(10), clock: whole.str.slice(11)}
    for name in dates:
        times = read_times(table, time=name)
        is_daily = has(["date", "day"], name) and (times.written == times.written.astype("M8[D]"))
        if not np.all(is_daily | np.isnat(times.written)):  # or else dates, written as midnights
            texts[name] = pl.Series(np.datetime_as_string(times.utc)).replace("NaT", None)
    columns = (text.alias(table.columns([name])[0].name) for name, text in texts.items())
    return replace(table, frame=table.frame.with_columns(columns))


def hour_keys(job: Job, on: Sequence[str]) -> list[str]:
    """The keys that one side writes as 12:00 or 1200, and the other as whole hours throughout."""

    def cells(files: Sequence[Input], name: str) -> Iterator[pl.Series]:
        tables = (source.first_batch(job.options, job.limits) for source in files)
        return (as_text(table.columns([name])[0]) for table in tables if table.has(name))

    return [
        name
        for name in (on if job.observed else ())
        for one, other in permutations((job.inputs, job.observed))
        if "time" in name.lower()
        and any(re.match(r"\d\d?:\d\d|\d{4}$|\d+Z", first_cell(c)) for c in cells(one[:1], name))
        and all(each.str.contains(_BARE_HOUR).all() for each in cells(other, name))
    ]


def settle_dates(job: Job, on: Sequence[str]) -> list[dict[str, Orders]]:
    """For each side, the order of day and month in its key's dates, such as 01/02/2024.

    Sides that write dates alike are taken to agree, and then any order joins the same rows.
    """
    sides = [_side_orders(files, on, job) for files in (job.inputs, job.observed) if files]
    for name in on:
        if all(name in orders for orders, _ in sides) and len({m[name] for _, m in sides}) == 1:
            shared = frozenset.intersection(*(orders[name] for orders, _ in sides))
            for orders, _ in sides if shared else ():
                orders[name] = frozenset({min(shared)})
    return [orders for orders, _ in sides]


def _side_orders(
    files: Sequence[Input], on: Sequence[str], job: Job
) -> tuple[dict[str, Orders], dict[str, str]]:
    """The orders that all these files leave open, and the mark between day and month."""
    first = files[0].first_batch(job.options, job.limits)
    orders = _open_orders(first, on)
    samples = map(first_cell, first.columns(list(orders)))
    marks = {n: re.sub(r"[^-/.]", "", cell)[:1] for n, cell in zip(orders, samples, strict=True)}
    for source in files[1:]:
        if any(len(each) > 1 for each in orders.values()):
            later = _open_orders(source.first_batch(job.options, job.limits), on)
            orders = {name: each & later.get(name, each) or each for name, each in orders.items()}
    return orders, marks


def _open_orders(table: Table, names: Sequence[str]) -> dict[str, Orders]:
    found = date_orders(table) if names else {}
    columns = {name: table.columns([name])[0].name for name in filter(table.has, names)}
    return {name: found[column] for name, column in columns.items() if column in found}
