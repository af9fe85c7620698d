"""Warnings whose counts add up over chunks."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, SupportsInt

from hailodds.core.errors import count_of

_MOST_EXAMPLES = 5


class _Sentence(NamedTuple):
    before: str
    noun: str | None
    after: str


@dataclass
class Notes:
    _counts: dict[_Sentence, tuple[int, list[str]]] = field(default_factory=dict)

    def say(self, text: str) -> None:
        self._add(_Sentence(text, None, ""), 0, ())

    def count(
        self,
        before: str,
        number: SupportsInt,
        after: str = "",
        *,
        noun: str = "row",
        examples: Iterable[str] = (),
    ) -> None:
        """Note `before`, so many rows, and `after`, unless there are none."""
        if int(number):
            self._add(_Sentence(before, noun, after), int(number), examples)

    def _add(self, sentence: _Sentence, number: int, examples: Iterable[str]) -> None:
        so_far, first = self._counts.get(sentence, (0, []))
        self._counts[sentence] = so_far + number, [*first, *examples][:_MOST_EXAMPLES]

    @classmethod
    def merged(cls, parts: Iterable["Notes"]) -> "Notes":
        whole = cls()
        for part in parts:
            for sentence, (number, examples) in part._counts.items():
                whole._add(sentence, number, examples)
        return whole

    def texts(self) -> list[str]:
        texts = []
        for (before, noun, after), (number, examples) in self._counts.items():
            more = ", …" if number > len(examples) else ""
            named = f" ({', '.join(examples)}{more})" if examples else ""
            texts.append(before + (count_of(number, noun) if noun else "") + named + after)
        return texts
