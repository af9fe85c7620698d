"""Real forecasts, against the scores that their authors and other libraries published."""

import csv
from decimal import Decimal

import numpy as np
import pytest

from tests.verification.helpers import binary, from_file, values, verify

OUR_NAMES = {
    "rel": "brier_reliability",
    "res": "brier_resolution",
    "unc": "brier_uncertainty",
    "bss": "brier_skill",
    "mcb": "corp_miscalibration",
    "dsc": "corp_discrimination",
    "log": "log_score",
    "rps_over_K-1": "rps",
    "threat_score": "csi",
    "equitable_threat_score": "ets",
    "peirce_skill_score": "peirce",
    "heidke_skill_score": "heidke",
    "hit_rate": "pod",
    "hss": "heidke",
    "pss": "peirce",
}
TAMPERE = {"observations": "obs(mm)", "operator": ">", "missing": "-999,999"}
TAMPERE_24_H, TAMPERE_48_H = (f"p{h}_cat0,p{h}_cat1,p{h}_cat2" for h in (24, 48))


@pytest.fixture(scope="module")
def folder(shared_data):
    return shared_data / "verification"


def tampere_event(folder, hours, lowest_class, **options):
    rows = np.loadtxt(folder / "POP_3cat_2003.txt", skiprows=1)
    rows[np.abs(rows) == 999] = np.nan
    classes = rows[:, 4:7] if hours == "24h" else rows[:, 7:10]
    options = {"threshold": [0.2, 4.4][lowest_class - 1], "operator": ">"} | options
    return binary(classes[:, lowest_class:].sum(axis=1), rows[:, 3], **options)


def tampere(folder, case):
    hours, _, lowest_class = case.partition("_cat>=")
    if lowest_class:
        return values(tampere_event(folder, hours, int(lowest_class)).scores)
    report = from_file(
        (folder / "POP_3cat_2003.txt").read_bytes(),
        kind="multiclass",
        forecasts=TAMPERE_24_H if hours == "24h" else TAMPERE_48_H,
        edges="0.2,4.4",
        **TAMPERE,
    )
    assert (report.n, report.n_dropped) == (346, 19)
    return values(report.scores)


def event_in(path, **flags):
    return from_file(path.read_bytes(), kind="binary", **flags).events["event"]


def flares(folder, system):
    path = folder / "solar_flares_C1_common577.csv"
    return values(event_in(path, forecasts=system, observations="obs").scores)


def finley(folder, _):
    report = verify("table", counts=[[2680, 72], [23, 28]], classes=["none", "tornado"])
    return values(report.scores) | values(report.events["tornado"].scores)


def wilks_3x3(folder, _, forecasts="forecast", observations="observed"):
    report = from_file(
        (folder / "wilks_precip_type_3x3.csv").read_bytes(),
        kind="categorical",
        classes="freezing_rain,snow,rain",
        forecasts=forecasts,
        observations=observations,
        weights="count",
    )
    return values(report.scores)


def wilks_rps(folder, _):
    """Wilks gives the plain sum, which is K − 1 = 2 times ours."""
    return {
        f"f{number}_obs{seen + 1}": 2 * verify("multiclass", [row], [seen]).scores["rps"].value
        for number, row in ((1, [0.2, 0.5, 0.3]), (2, [0.2, 0.3, 0.5]))
        for seen in (0, 2)
    }


def wilks_reliability(folder, _):
    path = folder / "wilks_reliability.csv"
    forecast, frequency, use = np.loadtxt(path, delimiter=",", skiprows=1).T
    weights = np.concatenate([use * frequency, use * (1 - frequency)])
    event = binary(np.tile(forecast, 2), np.repeat([1, 0], len(use)), weights=weights)
    assert event.reliability.observed_frequency.value == pytest.approx(frequency)
    assert event.refinement.frequency == pytest.approx(use)
    return {"base_rate": event.reliability.climatology}


def mason_graham(folder, _):
    path = folder / "mason_graham_2002.csv"
    return {
        f"auc_{name}": event_in(path, forecasts=f"p_{name}", observations="obs").scores["auc"].value
        for name in ("ties", "no_ties")
    }


DATA_SETS = {
    "tampere": tampere,
    "flares_C1": flares,
    "finley": finley,
    "wilks_3x3": wilks_3x3,
    "wilks_rps": wilks_rps,
    "wilks_reliability": wilks_reliability,
    "mason_graham": mason_graham,
}


def as_printed(text):
    if text == "inf":
        return None
    half_a_digit = 0.5 * 10.0 ** Decimal(text).as_tuple().exponent
    return pytest.approx(float(text), abs=half_a_digit, rel=0)


def test_every_reference_value_to_its_printed_precision(folder):
    rows = list(csv.DictReader((folder / "reference_values.csv").read_text().splitlines()))
    assert {row["dataset"] for row in rows} == set(DATA_SETS)
    for row in rows:
        scores = DATA_SETS[row["dataset"]](folder, row["case"])
        ours = scores[OUR_NAMES.get(row["metric"], row["metric"])]
        for printed in filter(None, (row["published"], row["recomputed"])):
            assert ours == as_printed(printed), row


def test_transposing_a_table_changes_gerrity_but_not_heidke(folder):
    right = wilks_3x3(folder, None)
    transposed = wilks_3x3(folder, None, forecasts="observed", observations="forecast")
    assert right["gerrity"] == as_printed(".572")
    assert transposed["gerrity"] == as_printed(".530")
    assert transposed["heidke"] == pytest.approx(right["heidke"])


@pytest.mark.parametrize(("operator", "brier"), [(">", ".1445"), (">=", ".1468")])
def test_the_operator_decides_about_values_on_the_threshold(folder, operator, brier):
    event = tampere_event(folder, "24h", 1, operator=operator)
    assert event.scores["brier"].value == as_printed(brier)


def test_resampling_keeps_pairs_together(folder):
    brier = tampere_event(folder, "24h", 1, resamples=2000).scores["brier"]
    # scipy.stats.bootstrap on the 346 squared errors: the low percentile, and the high end of BCa.
    assert (brier.low, brier.high) == pytest.approx((0.1236, 0.1681), abs=0.002)


def test_tampere_24_hours_beats_48_on_the_days_that_both_have(folder):
    report = from_file(
        (folder / "POP_3cat_2003.txt").read_bytes(),
        kind="multiclass",
        forecasts=TAMPERE_24_H,
        reference=TAMPERE_48_H,
        edges="0.2,4.4",
        resamples="1000",
        **TAMPERE,
    )
    rows = np.loadtxt(folder / "POP_3cat_2003.txt", skiprows=1)
    rows = rows[(np.abs(rows) != 999).all(axis=1)]
    observed = rows[:, [3]] <= [0.2, 4.4]
    rps_24, rps_48 = (((rows[:, k : k + 2].cumsum(axis=1) - observed) ** 2).mean() for k in (4, 7))
    assert (report.n, report.n_dropped) == (len(rows), 365 - len(rows))
    assert report.differences["rps"].value == pytest.approx(rps_24 - rps_48)
    assert report.differences["rps"].high < 0


def test_temperatures_agree_with_verif(folder):
    content = (folder / "verif_raw.txt").read_bytes()
    scores = values(
        from_file(content, kind="continuous", forecasts="fcst", observations="obs").scores
    )
    assert scores["mae"] == as_printed("2.19675")
    assert scores["rmse"] == as_printed("2.68143")
    assert scores["bias"] == as_printed("-0.282492")
