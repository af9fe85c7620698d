"""Letting any stream take our text, such as the Windows-1252 of a redirect on Windows."""

import codecs
import io
import sys

_PLAIN = {"−": "-", "–": "-", "≥": ">=", "≤": "<=", "…": "...", "×": "x", "÷": "/", "’": "'"}


def _respell(error: UnicodeError) -> tuple[str, int]:
    """An escape would hide a minus sign, so our own symbols become their plain twins."""
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    return _PLAIN.get(character) or ascii(character)[1:-1], error.start + 1


def respell_what_cannot_be_encoded() -> None:
    codecs.register_error(__name__, _respell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=__name__)
