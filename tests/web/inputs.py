"""Files and bundles for the page's tests."""

import json
import shutil

from tests.cases import ROOT
from tests.web.browsing import SHIPPED, SOUNDING

KEY = "only-for-this-test"
MARKUP = ["<img src=x onerror=alert(1)>", '$x^2$, "quoted"', "a:b <b>c</b>"]
# By hand, the Brier score of 1 mm or more is (0.01 + 0.04 + 0.16 + 0.49) ÷ 4 = 0.175.
RAIN = 'day,"chance, 24 h",rain_mm\n1,0.1,0\n2,0.8,3\n3,0.4,0\n4,0.3,1.5\n'


def bufkit(warmings, drying=0):
    """The example sounding, hour by hour, made warmer aloft. None spoils that hour's profile."""
    raw = SOUNDING.read_text().split("%RAW%")[1].split("%END%")[0]
    levels = [list(map(float, line.split(","))) for line in raw.strip().splitlines()]
    lines = ["SNPARM = PRES;HGHT;TMPC;DWPC;DRCT;SKNT"]
    for hour, warming in enumerate(warmings):
        lines += [f"STID = DDC TIME = 950523/{hour:02}00", "SLAT = 37.77 SLON = -99.97"]
        lines.append("PRES HGHT TMPC DWPC DRCT SKNT")
        for pressure, height, temperature, dewpoint, *wind in levels[
            : 5 if warming is None else None
        ]:
            temperature += warming if pressure < 600 and temperature > -999 else 0
            dewpoint -= drying if dewpoint > -999 else 0
            level = (pressure, height, temperature, dewpoint, *wind)
            lines.append(" ".join(f"{value:.2f}" for value in level))
    return "\n".join(lines) + "\n"


def write_bundles(folder):
    """A bundle of each task, and copies of a released one with other names and edges."""
    fixtures = ROOT / "tests" / "fixtures" / "bundles"
    for bundle in fixtures.glob("v2-*"):
        shutil.copytree(bundle, folder / bundle.name)
    original = (SHIPPED / "sars-lda" / "manifest.json").read_text()
    awkward = original
    for old, new in zip(json.loads(original)["classes"], MARKUP, strict=True):
        awkward = awkward.replace(json.dumps(old), json.dumps(new))
    unsized = {"edges": None, "size_quantiles_mm": None, "credit": "not stated"}
    radar = json.dumps(json.loads(original.replace("mucape", "vil")) | unsized)
    for name, manifest in {"awkward": awkward, "radar": radar, "retrained": original}.items():
        shutil.copytree(SHIPPED / "sars-lda", folder / name)
        (folder / name / "manifest.json").write_text(manifest)
    return folder
