"""Labels, units and days that inputs bring with them. Expected values are worked by hand."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from metpy.units import units

from hailodds import InputError
from hailodds.plots.page import report_page
from tests.verification.helpers import (
    CLASSES,
    assert_same,
    from_file,
    from_json,
    three_classes,
    verify,
)

OBSERVED = pd.Series([10.0, 20, 30, 40], list("abcd"), name="obs")
FORECAST = OBSERVED.rename("fc") + 1


def rmse(forecasts, observations, kind="continuous", **options):
    return verify(kind, forecasts, observations, **options).scores["rmse"].value


def test_every_role_is_aligned_by_its_labels():
    series = {
        "observations": OBSERVED,
        "weights": OBSERVED / 7,
        "reference": OBSERVED * 2,
        "by": OBSERVED > 10,
        "blocks": OBSERVED > 30,
    }
    systems = {"one": FORECAST, "two": FORECAST * 3}
    plain = {name: each.tolist() for name, each in series.items()}
    expected = verify("continuous", systems=systems, **plain, resamples=20)
    for wrap in (pd.Series, xr.DataArray):
        backwards = {name: wrap(each[::-1]) for name, each in series.items()}
        mixed = {"one": wrap(FORECAST), "two": wrap(systems["two"][::-1])}
        report = verify("continuous", systems=mixed, **backwards, resamples=20)
        assert_same(report, expected, ignoring=("conventions", "systems"))
        assert "weights put in the order of systems[one]" in report.conventions.conversions


def test_members_may_come_first_and_levels_in_any_order():
    members = xr.DataArray([FORECAST, FORECAST], {"m": [1, 2], "site": list("abcd")})
    assert rmse(members, xr.DataArray(OBSERVED.rename_axis("site")[::-1]), "ensemble") == 1
    index = pd.MultiIndex.from_product([["x", "y"], [1, 2]], names=["site", "lead"])
    assert rmse(FORECAST.set_axis(index), OBSERVED.set_axis(index).swaplevel()[::-1]) == 1


@pytest.mark.parametrize(
    ("observed", "message"),
    [
        (OBSERVED.set_axis(list("abce")), r"only one has 2 labels \(d, e\)"),
        (OBSERVED[:3], r"only one has 1 label \(d\)"),
        (OBSERVED.reset_index(drop=True), "to pair them by position"),
        (OBSERVED.set_axis(list("abcc")), "some repeat"),
    ],
)
def test_labels_that_do_not_match_are_refused(observed, message):
    with pytest.raises(InputError, match=message):
        rmse(FORECAST, observed)


def test_fields_are_aligned_by_their_coordinates_and_converted():
    grid = xr.DataArray(np.arange(12.0).reshape(3, 4), {"lat": [1, 2, 3], "lon": [-2, -1, 0, 1]})
    turned = grid.assign_coords(lon=grid.lon % 360).sortby("lon")[::-1].T
    forecast = ((grid + 1) / 10).assign_attrs(units="cm")
    assert rmse(forecast, turned.assign_attrs(units="mm"), "field") == pytest.approx(1)


@pytest.mark.parametrize(
    ("given", "wanted"), [("inch", "mm"), ("K", "degC"), ("knot", "m/s"), ("hour", "minute")]
)
def test_quantities_are_converted(given, wanted):
    forecast, observed = (units.Quantity(each.to_numpy(), wanted) for each in (FORECAST, OBSERVED))
    for wrap in (lambda quantity: quantity, xr.DataArray):
        report = verify("continuous", wrap(forecast.to(given)), wrap(observed))
        assert report.scores["rmse"].value == pytest.approx(1)
        assert report.conventions.conversions.startswith("forecasts from")


def test_units_that_agree_are_kept_and_those_that_cannot_are_refused():
    forecast, observed = (
        xr.DataArray(each, attrs={"units": "in"}) for each in (FORECAST, OBSERVED)
    )
    assert rmse(forecast, observed) == 1
    with pytest.raises(InputError, match="does not convert"):
        rmse(forecast.assign_attrs(units="K"), observed)


def test_the_variables_of_a_dataset_are_converted():
    dataset = xr.Dataset({"f": FORECAST / 10, "o": OBSERVED})
    dataset.f.attrs["units"], dataset.o.attrs["units"] = "cm", "mm"
    assert rmse("f", "o", data=dataset) == pytest.approx(1)
    assert rmse("f", "o", data=dataset[["f"]], against=dataset[["o"]], on="dim_0") == pytest.approx(
        1
    )


MEMBERS = "m1,m2,m_obs,month\n1,2,3,5\n2,3,4,6\n"


@pytest.mark.parametrize(
    "flags",
    [
        {"kind": "ensemble", "forecasts": "m1,M_OBS"},
        {"kind": "continuous", "systems": "m1,m_obs"},
        {"kind": "continuous", "forecasts": "m1", "reference": "m_obs"},
    ],
)
def test_the_observations_cannot_be_a_forecast(flags):
    with pytest.raises(InputError, match="is the observations"):
        from_file(MEMBERS, observations="m_obs", **flags)
    with pytest.raises(InputError, match="is the observations"):
        verify("ensemble", pd.concat([FORECAST, OBSERVED], axis=1), OBSERVED)


def test_the_report_lists_what_a_pattern_matched():
    report = from_file(MEMBERS, kind="ensemble", forecasts="m*", observations="m_obs")
    assert report.conventions.patterns == "m* in forecasts matched m1, m2, month"
    assert report.conventions.patterns in report_page(report)


@pytest.mark.parametrize("names", [CLASSES, ["cat0", "cat1", "cat2"]])
def test_class_columns_are_matched_by_name(names):
    rows, codes = three_classes(0, 30)
    own, other = ([f"{lead}_{name}" for name in names] for lead in ("p24", "p48"))
    frame = pd.DataFrame(np.hstack([rows, rows]), columns=own + other)
    frame["seen"] = np.array(CLASSES)[codes]
    for report in (
        verify("multiclass", own, "seen", reference=other[::-1], classes=CLASSES, data=frame),
        verify("multiclass", frame[own], frame.seen, reference=frame[other[::-1]], classes=CLASSES),
    ):
        assert report.differences["rps"].value == 0
        assert "the columns of reference matched by name" in report.conventions.conversions
    backwards = pd.DataFrame(rows, columns=CLASSES)[CLASSES[::-1]]
    assert verify("multiclass", backwards, frame.seen, classes=CLASSES).table == report.table


def clustered(days=20):
    generator = np.random.default_rng(0)
    errors = np.repeat(generator.normal(size=days), 6)
    times = pd.date_range("2024-05-01", periods=6 * days, freq="4h")
    return pd.DataFrame({"time": times, "f": errors + 5, "o": 5.0, "day": times.day_of_year})


def test_days_are_resampled_together_however_they_are_given():
    frame = clustered()
    days, frame = frame.pop("day"), frame
    indexed, text = frame.set_index("time").rename_axis(None), frame.to_csv(index=False)
    along = {"valid_time": ("case", frame.time)}
    expected = verify("continuous", frame.f, frame.o, blocks=days, resamples=50).scores
    options = {"kind": "continuous", "resamples": 50}
    names = options | {"forecasts": "f", "observations": "o"}
    for report in (
        from_file(text, **names),
        verify(**names, data=[frame[:45], frame[45:]]),
        verify(**names, data=indexed),
        verify(**names, data=frame[["time", "f"]], against=frame[["time", "o"]], on="time"),
        verify(forecasts=indexed.f, observations=indexed.o, **options),
        verify(forecasts=indexed.f.to_xarray(), observations=frame.o.tolist(), **options),
        verify(
            forecasts=xr.DataArray(frame.f.values, along, "case"), observations=frame.o, **options
        ),
    ):
        assert report.scores["bias"].low == pytest.approx(expected["bias"].low)
        assert "20 whole days" in report.conventions.bootstrap
    arrays = {"forecasts": frame.f.tolist(), "observations": frame.o.tolist()}
    for single in (
        from_file(text, **names, blocks="none"),
        from_json(options | arrays | {"blocks": "none"}),
        verify(forecasts=indexed.f, observations=indexed.o, blocks="none", **options),
    ):
        assert single.scores["bias"].standard_error < expected["bias"].standard_error / 2


def test_a_row_without_a_date_is_still_scored():
    frame = clustered()[["time", "f", "o"]]
    frame.loc[3, "time"] = None
    assert verify("continuous", "f", "o", data=frame).n == 120


def test_too_few_days_give_no_intervals():
    report = verify("continuous", "f", "o", data=clustered(4), resamples=None)
    assert (report.scores["bias"].low, report.conventions.resamples) == (None, 0)
    assert "4 is too few" in " ".join(report.warnings)


def test_months_are_in_the_order_of_the_year():
    report = verify("continuous", [1] * 4, [2] * 4, by=["May", "April", "aug", "June"])
    assert list(report.strata) == ["April", "May", "June", "aug"]


def test_a_polars_frame_is_held_to_the_same_rules():
    frame = pl.DataFrame({"a": [1.0, 2], "b": [3.0, 4], "seen": [0.0, 1]})
    with pytest.raises(InputError, match="'seen' is the observations"):
        verify("ensemble", frame, frame["seen"])
    report = verify("continuous", None, frame["seen"], systems=frame.drop("seen"))
    assert report.systems["b"].scores["bias"].value == 3


def test_an_unknown_unit_may_be_written_with_other_ornaments():
    def stated(unit):
        return xr.DataArray([1.0, 2], attrs={"units": unit})

    assert verify("continuous", stated("W m**-2"), stated("W m-2")).scores["mae"].value == 0
    with pytest.raises(InputError, match="does not convert"):
        verify("continuous", stated("MW"), stated("mW"))


@pytest.mark.parametrize(
    ("days", "files", "drawn"),
    [
        (range(950501, 950521), 1, "20 whole days"),
        (range(950501, 950521), 2, "20 whole days"),
        (range(1, 21), 1, "20 whole days"),
        (range(1, 21), 2, "from cases"),
        ([1, 2, 3, 4, 5] * 4, 1, "from cases"),
    ],
)
def test_numbered_days_are_days_unless_they_may_be_leads(days, files, drawn):
    frame = pl.DataFrame({"Day": np.repeat(days, 2), "f": np.arange(40.0), "o": 1.0})
    parts = list(frame.iter_slices(40 // files))
    report = verify("continuous", "f", "o", data=parts, resamples=10)
    assert drawn in report.conventions.bootstrap
