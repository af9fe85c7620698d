"""Times as numpy holds them."""

from hailodds.core.times import utc_time
from hailodds.tables.table import Times

__all__ = ["Times", "epoch_seconds"]


def epoch_seconds(text: str) -> int | None:
    time = utc_time(text)
    return int(time.timestamp()) if time else None
