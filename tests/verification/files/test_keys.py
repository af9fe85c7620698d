"""Rows are joined by what their keys mean. Each forecast is 1 above its own observation."""

from datetime import datetime, timedelta

import pytest

from hailodds import InputError
from tests.verification.files.samples import verify

ISO = "%Y-%m-%d %H:%M:%S"


def joined(folder, on, forecast, observed, *, days=15, zone="", shift_h=0):
    """The forecasts come in a file for each day, so most cannot show their own order."""
    times = [datetime(2024, 5, 1) + timedelta(hours=6 * step) for step in range(4 * days)]
    for day in range(days):
        rows = (f"{times[at]:{forecast}},{at + 1}\n" for at in range(4 * day, 4 * day + 4))
        (folder / f"day{day:02}.csv").write_text(f"{on},t\n" + "".join(rows))
    local = (time + timedelta(hours=shift_h) for time in times)
    rows = (f"{time:{observed}},{at},{zone}\n" for at, time in enumerate(local))
    (folder / "obs.csv").write_text(f"{on},obs,{'tz' if zone else 'note'}\n" + "".join(rows))
    report = verify(
        sorted(folder.iterdir()),
        kind="continuous",
        forecasts="t",
        observations="obs",
        on=on.split(","),
    )
    return report.n, report.scores["rmse"].value


@pytest.mark.parametrize(
    ("on", "forecast", "observed", "more"),
    [
        ("date", ISO, "%Y/%-m/%-d %-H:%M", {}),
        ("date", "%m/%d/%Y %I:%M %p", "%d.%m.%y %H:%M", {}),
        ("time", "%Y%m%d%H", "%d %b %Y %H:%M CDT", {"shift_h": -5}),
        ("time", ISO, ISO, {"zone": "America/Chicago", "shift_h": -5}),
        ("date,time", "%Y%m%d,%H%M", "%m/%d/%Y,%-H:%M", {}),
        ("date,time", "%Y-%m-%d,%H%M", "%Y-%m-%d,%H:%M", {"zone": "CST", "shift_h": -6}),
        ("date,time", "%Y-%m-%d,%H%M", "%Y-%m-%d,%H:%M CST", {"shift_h": -6}),
        ("date,clock", "%Y-%m-%d,%H:%M", "%Y-%m-%d,%H:%M+02:00", {"shift_h": 2}),
        ("date,time", "%Y-%m-%d,%-H", "%Y-%m-%d,%H:%M", {}),
        ("date,time", "%Y-%m-%d,%HZ", "%Y-%m-%d,%H", {"zone": "CST", "shift_h": -6}),
        ("date,hour", "%Y-%m-%d,%H", "%Y-%m-%d,%H:%M", {}),
    ],
)
def test_times_match_by_their_instant(tmp_path, on, forecast, observed, more):
    assert joined(tmp_path, on, forecast, observed, **more) == (60, 1)


def test_doubtful_dates_join_others_that_are_written_alike(tmp_path):
    assert joined(tmp_path, "date", "%m/%d/%Y %H:%M", "%-m/%-d/%Y %-H:%M", days=3) == (12, 1)


@pytest.mark.parametrize("forecast", [ISO, "%d.%m.%Y %H:%M"])
def test_doubtful_dates_are_not_guessed_from_another_spelling(tmp_path, forecast):
    with pytest.raises(InputError, match="could be day first or month first"):
        joined(tmp_path, "date", forecast, "%m/%d/%Y %H:%M", days=3)
