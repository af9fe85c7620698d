"""Forecast verification. A request goes from `api` to `engine`, which returns `results`.

One of the `kinds` reads its `inputs` into `cases`, and chooses the measures in `scores`. These
reduce the cases to `sums`, with a row for each block that the `bootstrap` draws, so chunks and
strata merge by adding rows. `files` finds the inputs in tables and datasets, a chunk at a time.
"""
