"""The manual's page of scores: python -m scripts.reference > docs/scores.md"""

from hailodds.verification.scores import FAMILIES
from hailodds.verification.scores.base import Family, ScoreDefinition
from hailodds.verification.scores.event import ECONOMIC_VALUE

_INTRO = """# Scores

Every score that a [verification](verification.md) returns. Means and counts are weighted if there
are `weights`. A score that would divide by 0 or be infinite is null, and `undefined` says why.
`python -m scripts.reference > docs/scores.md` writes this page from the definitions
that the service uses."""
_VALUE = Family("Relative economic value", "In each event's `economic_value`.", (ECONOMIC_VALUE,))
_HEADER = ("Score", "Meaning", "Formula", "Range", "Perfect", "Better", "Synonyms", "Null if")


def manual() -> str:
    parts = [_INTRO]
    # An event's scores come first, because the others are written in their symbols.
    for family in sorted(
        [*FAMILIES, _VALUE], key=lambda each: "event's `scores`" not in each.notes
    ):
        rows = [_HEADER, ("---",) * len(_HEADER), *map(_cells, family.scores)]
        table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        parts += [f"## {family.title}", family.notes, table]
    return "\n\n".join(parts)


def _cells(score: ScoreDefinition) -> tuple[str, ...]:
    return (
        f"`{score.name}`",
        f"{score.label}. {score.meaning}",
        score.formula.replace("|", r"\|"),
        score.range,
        score.perfect or "–",
        score.better or "–",
        score.synonyms,
        "; or ".join(reason.words for reason in score.undefined) or "–",
    )


if __name__ == "__main__":
    print(manual())
