"""A file of many times is printed as each day's peak."""

import re

import pytest

from tests.cli.test_commands import run
from tests.soundings.samples import DEWPOINT, bufkit, changed, profile

MOIST, DRY = changed(0, DEWPOINT, 24), changed(slice(None), DEWPOINT, profile()[:, DEWPOINT] - 30)
# From 23 UTC back to 10 UTC. The day from 12 UTC peaks at 20 UTC; the one before is stable.
HOURS = [*[profile()] * 3, MOIST, *[profile()] * 7, profile()[:9], DRY, DRY]


def printed(folder, text, *flags):
    (folder / "oun.buf").write_text(text)
    return run("predict", folder / "oun.buf", *flags).stdout.partition("\n\n")[2].splitlines()


@pytest.mark.parametrize("model", ["us-hail", "sars-mlp"])
def test_each_day_takes_one_line(tmp_path, model):
    stable, peak, *_, rest = printed(tmp_path, bufkit(*HOURS), "--model", model)
    assert stable.startswith("OUN day from 1999-05-02 12 UTC (2 times): stable")
    assert peak.startswith("OUN day from 1999-05-03 12 UTC (12 times), peak at 20:00 UTC: ")
    assert rest == "--series lists all 14 forecasts, of which 1 could not be made."
    every = printed(tmp_path, bufkit(*HOURS), "--model", model, "--series")
    assert f"OUN 1999-05-03T20:00:00Z: {peak.partition(': ')[2]}" in every
    assert sum(" mm (" in line for line in every) == 11


def test_members_keep_their_own_peaks(tmp_path):
    text = bufkit(*HOURS[:4]) + bufkit(*HOURS[3:7])
    peaks = re.findall(r"member (\d).*peak at (\d\d)", "\n".join(printed(tmp_path, text)))
    assert peaks == [("0", "20"), ("1", "23")]
