"""Fit the rule that continues a profile upward, and print it: python -m scripts.upper_air

Each temperature is regressed on the one below it and those at 500 and 300 hPa. Three other sets
were tried, with folds by day: the one below alone, with 500 hPa, and with 500 and 700 hPa. From a
top at 250 hPa, their errors at 150 hPa were 5.3, 3.8 and 3.8 K rms, against 3.5 K.
"""

from itertools import pairwise

import numpy as np

from hailodds.arrays import Floats
from hailodds.limits import Limits
from hailodds.soundings.profile import UPPER_HPA, clean
from scripts.sars_database import Database, download_wheel


def fitted(database: Database) -> Floats:
    profiles = [clean(database.sounding(case).read(Limits())) for case in database.ids]
    celsius = [each.temperatures_at([500, *UPPER_HPA]) for each in profiles]
    t500, *upper = np.transpose(celsius)
    rows = [
        np.linalg.lstsq(np.column_stack([np.ones_like(t500), t500, upper[0], below]), above)[0]
        for below, above in pairwise(upper)
    ]
    return np.round(rows, 3)


if __name__ == "__main__":
    print(fitted(Database(download_wheel())).tolist())
