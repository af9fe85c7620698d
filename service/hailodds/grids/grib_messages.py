"""Finding the fields of a GRIB file, and decoding one with ecCodes.

ecCodes trusts a header: given a damaged one it may abort, read outside the message or allocate
without bound. So the lengths and sizes are checked first, and damage raises ValueError.
"""

import re
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import eccodes
import numpy as np

from hailodds.arrays import Floats

_START, _END = re.compile(rb"GRIB...[\x01\x02]", re.S), b"7777"
_GAP_BYTES = 2**13  # for a bulletin's heading, or padding to a whole record
_FOLLOWERS = {0: [1], 1: [2, 3], 2: [3], 3: [4], 4: [5], 5: [6], 6: [7], 7: [2, 3, 4]}
_BITMAP, _EARLIER_BITMAP = 6, 254
_MOST_BITS = 60
_IS_THREAD_SAFE = "THREADS" in eccodes.codes_get_features(eccodes.CODES_FEATURES_ENABLED)
_LOCK = nullcontext() if _IS_THREAD_SAFE else threading.RLock()


def require(condition: object) -> None:
    if not condition:
        raise ValueError("the header contradicts itself")


class Header(NamedTuple):
    """The keys of an open field."""

    handle: int

    def get(self, key: str, kind: type | None = None) -> Any:
        """None if the field has no such key."""
        defined = eccodes.codes_is_defined(self.handle, key)
        return eccodes.codes_get(self.handle, key, kind) if defined else None

    def array(self, key: str) -> Any:
        return eccodes.codes_get_array(self.handle, key)

    def set(self, key: str, value: object) -> None:
        eccodes.codes_set(self.handle, key, value)


class Field(NamedTuple):
    """`spans` are the offset and length of each section. Fields may share all but the last four."""

    path: Path
    spans: tuple[tuple[int, int], ...]

    @contextmanager
    def opened(self) -> Iterator[Header]:
        with self.path.open("rb") as file:
            sections = [_read(file, *span) for span in self.spans]
        if len(sections) > 1:  # GRIB 2, as a message of this one field
            length = sum(map(len, sections)) + len(_END)
            sections = [sections[0][:8], length.to_bytes(8), *sections[1:], _END]
        with _LOCK:
            handle = eccodes.codes_new_from_message(b"".join(sections))
            try:
                yield Header(handle)
            finally:
                eccodes.codes_release(handle)

    def values(self) -> Floats:
        """With NaN where missing; as rows and columns, if the grid has them."""
        with self.opened() as header:
            _check_packing(header, self)
            header.set("missingValue", np.nan)
            values: Floats = eccodes.codes_get_values(header.handle)
            shape, by_column = shape_of(header), header.get("jPointsAreConsecutive")
            values = values.reshape(shape[::-1] if by_column else shape)
            if header.get("alternativeRowScanning"):
                values[1::2] = values[1::2, ::-1]
            return values.T if by_column else values


def shape_of(header: Header) -> tuple[int, ...]:
    points = header.get("numberOfDataPoints")
    if header.get("Ni") is None or eccodes.codes_is_missing(header.handle, "Ni"):
        require(header.get("gridType") == "healpix" or 0 < points <= header.array("pl").sum())
        return (points,)
    require(0 < points == header.get("Ni") * header.get("Nj"))
    return header.get("Nj"), header.get("Ni")


def _read(file: BinaryIO, offset: int, length: int) -> bytes:
    file.seek(offset)
    return file.read(length)


def fields_in(path: Path) -> Iterator[Field]:
    """Every field, to the file's last byte."""
    size, at = path.stat().st_size, 0
    with path.open("rb") as file:
        while at < size:
            gap = _read(file, at, _GAP_BYTES)
            found = _START.search(gap)
            skipped = gap[: found.start() if found else None].rstrip(b"\0")
            # What is skipped may be a message whose first bytes are damaged, or cut short.
            require(b"GRIB" not in skipped and not skipped.endswith(_END))
            if found is None:
                require(at + len(gap) == size)
                return
            at += found.start()
            is_first_edition = found[0][-1] == 1
            length = (
                _grib1_length(file, at)
                if is_first_edition
                else int.from_bytes(_read(file, at + 8, 8))
            )
            require(16 < length <= size - at and _read(file, at + length - 4, 4) == _END)
            for spans in [((at, length),)] if is_first_edition else _grib2_spans(file, at, length):
                yield Field(path, spans)
            at += length


def _grib1_length(file: BinaryIO, start: int) -> int:
    head, at = _read(file, start, 16), start + 8
    for _ in range(2 + (head[15] >> 6).bit_count()):  # the flags of the two optional sections
        at += (last := int.from_bytes(_read(file, at, 3)))
    length = int.from_bytes(head[4:7])
    if length >> 23 and last < 120:  # ECMWF counts a long message in units of 120 bytes
        return (length - 2**23) * 120 - last + 4
    require(at + len(_END) == start + length)
    return length


def _grib2_spans(file: BinaryIO, start: int, length: int) -> Iterator[tuple[tuple[int, int], ...]]:
    spans, bitmap = {0: (start, 16)}, None
    number, at, end = 0, start + 16, start + length - len(_END)
    while at < end:
        head = _read(file, at, 6)
        size = int.from_bytes(head[:4])
        require(head[4] in _FOLLOWERS[number] and 5 <= size <= end - at)
        number = head[4]
        spans[number] = at, size
        if number == _BITMAP and head[5] == 0:
            bitmap = at, size
        elif number == _BITMAP and head[5] == _EARLIER_BITMAP and bitmap:
            spans[number] = bitmap
        elif number == 7:
            yield tuple(span for _, span in sorted(spans.items()))
        at += size
    require(number == 7)


def _check_packing(header: Header, field: Field) -> None:
    bits = header.get("bitsPerValue") or 0
    require(bits <= _MOST_BITS or header.get("packingType") == "grid_ieee")
    if header.get("edition") == 1:
        return
    points, count = header.get("numberOfDataPoints"), header.get("numberOfValues")
    has_bitmap = header.get("bitMapIndicator", int) == 0
    require(count <= points <= 8 * (field.spans[-2][1] - 6) if has_bitmap else count == points)
    with field.path.open("rb") as file:
        data = _read(file, *field.spans[-1])[5:]
    packing = header.get("packingType")
    require(packing.startswith("grid_"))
    if packing == "grid_simple":
        require(count * bits <= 8 * len(data))
    elif packing == "grid_jpeg" and data.startswith(b"\xff\x4f"):
        width, height, left, top = struct.unpack_from(">4I", data, 8)
        require(width * height == count and left == top == 0)
    elif packing == "grid_png" and bits:
        width, height, depth, colour = struct.unpack_from(">2I2B", data, 16)
        depth *= {2: 3, 6: 4}.get(colour, 1)
        require(width * height == count and _bytes_for(depth) == _bytes_for(bits))
    elif packing.startswith("grid_complex") and header.get("numberOfGroupsOfDataValues"):
        _check_groups(header, data)


def _bytes_for(bits: int) -> int:
    return (bits + 7) // 8


def _check_groups(header: Header, data: bytes) -> None:
    """Complex packing starts with tables of each group's reference, width and length."""
    groups, count = header.get("numberOfGroupsOfDataValues"), header.get("numberOfValues")
    order = header.get("orderOfSpatialDifferencing") or 0
    octets = header.get("numberOfOctetsExtraDescriptors") or 0
    require(groups <= count and order <= 2 and octets <= 4)
    at = (order + 1) * octets * bool(order) + _bytes_for(groups * header.get("bitsPerValue"))
    tables = []
    for key in ("numberOfBitsUsedForTheGroupWidths", "numberOfBitsForScaledGroupLengths"):
        require((bits := header.get(key)) <= 32)
        packed = np.frombuffer(data, np.uint8, _bytes_for(groups * bits), at)
        digits = np.unpackbits(packed)[: groups * bits].reshape(groups, bits)
        tables.append(digits @ 2 ** np.arange(bits)[::-1])
        at += len(packed)
    widths = tables[0] + header.get("referenceForGroupWidths")
    lengths = tables[1] * header.get("lengthIncrementForTheGroupLengths")
    lengths += header.get("referenceForGroupLengths")
    lengths[-1] = header.get("trueLengthOfLastGroup")
    require(lengths.sum() == count and widths.max() <= 32)
    require(widths @ lengths <= 8 * (len(data) - at))
