from functools import reduce

import numpy as np
import pytest

from hailodds.plausibility import Extent, must_be_inches, sentinels_in

CAPE = np.linspace(0, 6000, 200).tolist()


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ([0, 2.5, 60, 999, -999, np.nan], [-999, 999]),
        ([0, 5000, -999], [-999]),
        ([*CAPE, 9999, 999], [9999]),
        ([-300, 20, 40, 80, 150, 200, 250, 900, -999, -9999], [-9999, -999]),
        ([5520, 5700, 5880, 999], [999]),
        ([1, 2, np.float32(999.9)], [np.float32(999.9)]),
        ([1, 2, np.float32(9.96921e36)], [np.float32(9.96921e36)]),
        ([-999, -999], [-999]),
        ([985, 992, 999], []),
        ([999, 1004, 1021], []),
        ([100, 400, 600, 999], []),
        ([-80, -99, 300], []),
        ([20, 40, 99], []),
        ([999], []),
        ([np.nan, np.inf], []),
        ([], []),
    ],
)
def test_a_sentinel_is_far_from_the_rest_of_its_column(column, expected):
    assert sentinels_in(np.array(column, dtype=float)) == expected


@pytest.mark.parametrize("seed", range(20))
def test_parts_of_a_column_give_the_verdict_of_the_whole(seed):
    generator = np.random.default_rng(seed)
    rest = generator.uniform(0, generator.choice([50, 900, 8000]), 20)
    column = generator.permutation([*rest, 999, 999, -999, 9999])
    whole = reduce(Extent.joined, map(Extent.of, np.array_split(column, 12)))
    assert whole.sentinels() == sentinels_in(column)


def test_only_small_sizes_must_be_inches():
    assert [must_be_inches(size) for size in (0, 0.75, 8, 19, np.nan)] == [0, 1, 1, 0, 0]
