"""Forecast verification: arrays in, typed results out, no I/O.

One of `kinds` reads the request into `cases`. `statistics` has the kind's `measures` reduce them
to `sums`, a row for each of the `units` that the bootstrap draws; chunks and strata merge by adding
rows. `report` and `sample` then weigh the rows as `bootstrap` says, and `summary` turns those draws
into the values and intervals of `results`.
"""


# Verifying files and frames: from named columns and variables to the engine's arrays.
#
# `scoring` plans the chunks. Nothing here names a kind: each says in `takes` what shapes it needs.
