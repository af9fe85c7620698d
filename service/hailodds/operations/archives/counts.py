"""A contingency table in a file."""

import numpy as np

from hailodds.core.arrays import Floats
from hailodds.core.errors import InputError, listing
from hailodds.core.limits import Limits
from hailodds.operations.archives.inputs import Input
from hailodds.operations.verify_schemas import COLUMN_OPTIONS, TableVerifyOptions
from hailodds.tables.table import Table
from hailodds.verification.labels import loose_spelling


def read_counts(source: Input, options: TableVerifyOptions, limits: Limits) -> tuple[Floats, Table]:
    """A column for each forecast class. A further column may label the observed rows."""
    for name in COLUMN_OPTIONS:
        if getattr(options, name) is not None:
            raise InputError(
                f"does not apply to kind {options.kind}, whose classes name the columns", name
            )
    if options.classes is None:
        raise InputError("is required, to name the columns of counts", "classes")
    table = source.table(options.classes, options, limits)
    counts = table.numbers(options.classes)
    counted = {column.name for column in table.columns(options.classes)}
    others = [column for column in table.frame if column.name not in counted]
    order = [table.frame.columns.index(column.name) for column in table.columns(options.classes)]
    if not others:
        # Unlabelled rows follow the file's own order of columns.
        return counts[np.argsort(np.argsort(order))] if len(counts) == len(order) else counts, table
    classes = list(map(loose_spelling, options.classes))
    for column in others:
        labels = [loose_spelling(str(label)) for label in column.head(len(classes) + 1)]
        if sorted(labels) == sorted(classes):
            return counts[[labels.index(name) for name in classes]], table
    raise InputError(f"no column labels the rows with exactly {listing(options.classes)}")
