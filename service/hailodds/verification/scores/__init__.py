"""The scores. Each module has their definitions, and the measure that computes them from sums.

In a measure's arrays the first axis is the resample, and NaN or ±∞ means undefined.
"""

from hailodds.verification.scores.classes import CLASSES
from hailodds.verification.scores.ensemble import ENSEMBLES
from hailodds.verification.scores.event import YES_NO
from hailodds.verification.scores.fractions import FIELDS
from hailodds.verification.scores.probability import PROBABILITY
from hailodds.verification.scores.quantiles import QUANTILES
from hailodds.verification.scores.values import VALUES

FAMILIES = (CLASSES, YES_NO, PROBABILITY, VALUES, ENSEMBLES, QUANTILES, FIELDS)
# A name that an event and a whole forecast share has one label and one direction.
SCORES = {score.name: score for family in FAMILIES for score in family.scores}
