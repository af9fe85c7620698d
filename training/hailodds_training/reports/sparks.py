"""A histogram in a line of text."""

import math

_SPARKS = "·▁▂▃▄▅▆▇█"


def spark(amounts: list[float]) -> str:
    tallest = max(amounts) or 1
    return "".join(_SPARKS[math.ceil(each / tallest * (len(_SPARKS) - 1))] for each in amounts)
