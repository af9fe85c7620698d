"""Forecast verification. A request goes from `api` to `engine`, which returns `results`.

One of the `kinds` reads its `inputs` into `cases`, and chooses the measures in `scores`. These
reduce the cases to `sums`, with a row for each block that the `bootstrap` draws, so chunks and
strata merge by adding rows. `files` finds the inputs in tables and datasets, a chunk at a time.

Every command imports `schemas`, and so the scores. They use a plain `import scipy`, which loads a
subpackage on first use and so spares the other commands a third of a second.
"""
