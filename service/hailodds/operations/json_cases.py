"""Names that have moved."""

from hailodds.operations.cases import Cases, decode_cases
from hailodds.operations.records import Record, as_dicts

__all__ = ["Cases", "Record", "as_dicts", "decode_cases"]
