"""The log: one JSON object a line, on standard error."""

import logging
import sys
import traceback
from datetime import UTC, datetime

import msgspec


def write_log(level: str, **fields: object) -> None:
    """Write directly, because the logging module would add a fifth to a small request's time."""
    line = msgspec.json.encode({"time": datetime.now(UTC), "level": level, **fields})
    sys.stderr.write(line.decode() + "\n")


class JsonHandler(logging.Handler):
    """Puts what uvicorn and other libraries log into the same form."""

    def emit(self, record: logging.LogRecord) -> None:
        fields = {"message": record.getMessage()}
        if record.exc_info:
            fields["traceback"] = "".join(traceback.format_exception(record.exc_info[1]))
        write_log(record.levelname.lower(), **fields)


LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"json": {"class": "hailodds.server.logs.JsonHandler"}},
    "root": {"handlers": ["json"], "level": "WARNING"},
    "loggers": {"uvicorn": {"level": "INFO"}},
}
