"""A table of cases, read and checked for training."""

from hailodds_training.dataset.cases import Dataset
from hailodds_training.dataset.reading import load, open_table, read_dataset, title_of

__all__ = ["Dataset", "load", "open_table", "read_dataset", "title_of"]
