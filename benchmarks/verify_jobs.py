"""One timed job of verify_speed.py, in a process of its own. Prints its result as JSON.

python -m benchmarks.verify_jobs JOB LIBRARY SIZE ROUNDS

Each job makes its seeded data, and returns a function that scores it and gives one number, by
which the libraries are checked against each other.
"""

import json
import resource
import sys
import time

import numpy as np
from scipy.ndimage import gaussian_filter

MEMBERS = 50
SIDE, THRESHOLDS, WINDOWS = 1000, [0.0, 1.0, 2.0], [1, 3, 5, 11, 21, 41, 81]
PEER_RESAMPLES = 20


def crps(library, size):
    generator = np.random.default_rng(0)
    observed, members = generator.normal(size=size), generator.normal(size=(size, MEMBERS))
    if library.startswith("hailodds"):
        from hailodds import verify

        options = {"kind": "ensemble", "resamples": None if "intervals" in library else 0}
        return lambda: (
            verify(forecasts=members, observations=observed, **options).scores["crps"].value
        )
    if library == "properscoring":
        from properscoring import _gufuncs, crps_ensemble  # noqa: F401, it fails without numba

        return lambda: crps_ensemble(observed, members).mean()
    if library == "scoringrules":
        from scoringrules import crps_ensemble

        return lambda: crps_ensemble(observed, members, estimator="qd", backend="numba").mean()
    from scores.probability import crps_for_ensemble
    from xarray import DataArray

    arrays = DataArray(members, dims=["case", "member"]), DataArray(observed, dims=["case"])
    return lambda: float(crps_for_ensemble(*arrays, "member"))


def fss(library, size):
    noise = np.random.default_rng(0).normal(size=(size, SIDE, SIDE))
    observed = 18 * gaussian_filter(noise, (0, 5, 5))
    forecasts = np.roll(observed, 12, axis=2)
    if library == "hailodds":
        from hailodds import verify

        def score():
            options = {"kind": "field", "threshold": THRESHOLDS, "windows": WINDOWS, "resamples": 0}
            report = verify(forecasts=forecasts, observations=observed, **options)
            return np.mean([entry.scores["fss"].value for entry in report.neighbourhoods])

        return score
    if library == "pysteps":
        from pysteps.verification.spatialscores import fss_accum, fss_compute, fss_init

        def one(threshold, window):
            sums = fss_init(threshold, window)
            for pair in zip(forecasts, observed, strict=True):
                fss_accum(sums, *pair)
            return fss_compute(sums)

    else:
        from scores.spatial import fss_2d
        from xarray import DataArray

        arrays = [DataArray(part, dims=["time", "y", "x"]) for part in (forecasts, observed)]

        def one(threshold, window):
            options = {"window_size": (window, window), "spatial_dims": ("y", "x")}
            return float(fss_2d(*arrays, event_threshold=threshold, zero_padding=True, **options))

    return lambda: np.mean(
        [one(threshold, window) for threshold in THRESHOLDS for window in WINDOWS]
    )


def classes(library, size):
    """Three classes with the default intervals; scikit-learn draws only `PEER_RESAMPLES`."""
    generator = np.random.default_rng(0)
    probabilities = generator.dirichlet([2, 1.2, 0.8], size)
    observed = generator.multinomial(1, probabilities).argmax(axis=1)
    if library == "scikit-learn":
        from benchmarks.peers.verifiers import with_scikit_learn

        def score():
            for rows in generator.integers(size, size=(PEER_RESAMPLES, size)):
                with_scikit_learn(probabilities[rows], observed[rows])
            return np.mean(probabilities.argmax(axis=1) == observed)

        return score
    from hailodds import verify

    request = {"kind": "multiclass", "forecasts": probabilities, "observations": observed}
    return lambda: verify(**request).scores["accuracy"].value


def main(job, library, size, rounds):
    prepare = {"crps": crps, "fss": fss, "classes": classes}[job]
    prepare(library, 1 if job == "fss" else 1000)()  # imports and compiling are not timed
    score, seconds = prepare(library, int(size)), []
    for _ in range(int(rounds)):
        started = time.process_time()
        value = score()
        seconds.append(time.process_time() - started)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(json.dumps({"seconds": min(seconds), "value": float(value), "peak_mb": peak_mb}))


if __name__ == "__main__":
    main(*sys.argv[1:])
