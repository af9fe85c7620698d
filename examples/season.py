"""From a data frame to a served model, and on through a season, with no restart.

    python examples/season.py

Fits on SPC's hail cases before 2000, serves the bundle, forecasts and verifies 2000 to 2004,
recalibrates on those years and reloads. The years from 2005 test both versions.
"""

import io
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path

import polars as pl

import hailodds
import hailodds_training

PREDICTORS = ["mucape", "t500", "lapse_700_500", "shear_0_6km"]
CLASSES = ["coin", "golf_ball", "baseball"]
NAME = "ours"
WAIT_S = 120


class Service:
    def __init__(self, models: Path) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        command = [
            sys.executable,
            "-m",
            "hailodds",
            "serve",
            f"--port={port}",
            f"--models={models}",
        ]
        self.process = subprocess.Popen(command, env=os.environ | {"HAILODDS_ACCESS_LOG": "0"})

    def call(self, path: str, table: bytes | None = None) -> bytes:
        request = urllib.request.Request(self.url + path, table, {"Content-Type": "text/csv"})
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request, timeout=WAIT_S) as reply:
            return reply.read()

    def forecast(self, cases: pl.DataFrame) -> pl.DataFrame:
        reply = self.call(f"/predict?model={NAME}", cases.write_csv().encode())
        return pl.read_csv(io.BytesIO(reply))

    def checksum(self, other_than: str | None = None) -> str:
        """Wait until a bundle is being served that differs from the one before."""
        deadline = time.monotonic() + WAIT_S
        while time.monotonic() < deadline and self.process.poll() is None:
            with suppress(OSError):
                checksum = json.loads(self.call(f"/models/{NAME}"))["bundle_sha256"]
                if checksum != other_than:
                    return checksum
            time.sleep(0.1)
        raise RuntimeError("the service did not offer the bundle")


@contextmanager
def serving(models: Path) -> Iterator[Service]:
    service = Service(models)
    try:
        yield service
    finally:
        service.process.terminate()
        service.process.wait()


def verify(title: str, forecasts: pl.DataFrame, bundle: Path) -> pl.DataFrame:
    scores = hailodds.verify(
        data=forecasts, kind="prediction", model=bundle, observations="size_mm", blocks="day"
    ).scores
    rpss, bias = scores["rpss"], scores["bias"]
    print(
        f"{title}: {len(forecasts)} cases, RPSS {rpss.value:.2f} ({rpss.low:.2f} to "
        f"{rpss.high:.2f}), size bias {bias.value:+.1f} mm"
    )
    return forecasts


def main(models: Path) -> dict[str, pl.DataFrame]:
    """Return the last years' forecasts, from before and after the reload."""
    table = files("hailodds_training.sars") / "sars_hail.csv"
    cases = pl.read_csv(table.read_bytes()).select("id", "day", "year", "size_mm", *PREDICTORS)
    past, later = cases.filter(pl.col("year") < 2000), cases.filter(pl.col("year") >= 2005)
    season = cases.filter(pl.col("year").is_between(2000, 2004))
    bundle, columns = models / NAME, {"target": "size_mm", "group": "day"}

    hailodds_training.fit(
        past,
        output=bundle,
        edges=[35, 60],
        classes=CLASSES,
        predictors=PREDICTORS,
        family="logistic",
        **columns,
    )
    with serving(models) as service:
        first = service.checksum()
        verify("2000 to 2004, as fitted", service.forecast(season), bundle)
        before = verify("From 2005, as fitted", service.forecast(later), bundle)

        hailodds_training.calibrate(bundle, season, **columns).save(bundle, overwrite=True)
        service.process.send_signal(signal.SIGHUP)
        print(f"Reloaded: bundle {first[:8]} is now {service.checksum(other_than=first)[:8]}")
        after = verify("From 2005, recalibrated", service.forecast(later), bundle)
    return {"before": before, "after": after}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
