"""Times written as text. Only those that start with the year are read: 01/02/2024 is two dates."""

import re
from datetime import UTC, datetime

TIME_ADVICE = "is not a time that starts with the year; write it as 2024-02-01 or 2024-02-01T21:00Z"
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)")
_COMPACT = re.compile(r"(\d{8})(\d\d(?:\d\d){0,2}Z?)")  # 2024020121, as model runs are named


def utc_time(text: str) -> datetime | None:
    """ISO 8601 and its common spellings. A time with no zone is in UTC."""
    text = text.upper().removesuffix("UTC").strip()
    if date := _YEAR_FIRST.match(text):
        text = f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}{text[date.end() :]}"
    elif compact := _COMPACT.fullmatch(text):
        text = "T".join(compact.groups())
    try:
        time = datetime.fromisoformat(text)
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def checked_utc_time(given: object) -> datetime:
    """The same, as the validator of an option."""
    if time := utc_time(str(given)):
        return time
    raise ValueError(TIME_ADVICE)


def iso_text(time: datetime | None) -> str | None:
    """A time in UTC as replies give it."""
    return time.isoformat(timespec="seconds").replace("+00:00", "Z") if time else None
